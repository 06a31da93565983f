"""A model reads new rows as it read the old: alone or among others, in any format, in Python or at the command line."""

import io
import json
import re
import warnings
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fastboot as fb
from fastboot.exceptions import DataWarning
from fastboot.tables import read_inputs, read_table

N_ROWS = 200
rng = np.random.default_rng(0)
AMOUNTS, SHARES = rng.uniform(100, 9000, N_ROWS), rng.uniform(0, 100, N_ROWS)
X_VALUES = rng.integers(0, 9, N_ROWS)
PLACE = re.compile(r"on line \d+|in row \d+ \(counting from 0\)")
LINEAR = fb.Learner(fb.Network(()))


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def trained(cells, **options):
    cells = np.resize(cells, N_ROWS)
    y = 10 * (pd.factorize(cells, sort=True)[0] + X_VALUES) + np.arange(N_ROWS) % 37
    text = pd.DataFrame({"v": cells, "x": X_VALUES, "y": y}).to_csv(index=False, sep="\t")
    with warnings.catch_warnings(action="ignore"):
        table = read_table(io.StringIO(text), **options)
    return fb.fit(table.X, table.y, LINEAR)


def as_format_1(model):
    return replace(
        model, _coding=replace(model._coding, spellings=False), _provenance=type(model._provenance)()
    )


def workbook(cells, style="General"):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["v", "x"])
    for row, cell in enumerate(cells, 2):
        book.active.append([cell, 1])
        book.active.cell(row, 1).number_format = style
    book.save(file)
    return file.getvalue()


@pytest.fixture
def command(cli, tmp_path):
    """The predictions for a file's content, or None if it is refused, and what was said."""

    def run(model, content, *flags):
        model.save(tmp_path / "model.npz")
        (tmp_path / "new").write_bytes(content.encode() if isinstance(content, str) else content)
        status, out, err = cli("predict", tmp_path, tmp_path / "new", "--json", *flags)
        return None if status else json.loads(out)["predictions"], err

    return run


@pytest.fixture
def both(command):
    """As `command` for cells of the column v, having checked that Python answers and warns alike."""

    def run(model, cells):
        frame = pd.DataFrame({"v": cells, "x": 1})
        answer, err = command(model, frame.to_csv(index=False, sep="\t"))
        with warnings.catch_warnings(record=True, action="always") as caught:
            if answer is None:
                with pytest.raises(ValueError, match="'v'"):
                    model.predict(frame)
            else:
                assert model.predict(frame).tolist() == answer
                told = "".join(f"warning: {one.message}\n" for one in caught)
                assert PLACE.sub("", told) == PLACE.sub("", err)
        return answer, err

    return run


def expected(model, values):
    with warnings.catch_warnings(action="ignore"):
        return model.predict(pd.DataFrame({"v": values, "x": 1})).tolist()


@pytest.mark.parametrize(
    ("old", "cells", "values"),
    [
        (map(german, AMOUNTS), ["4.500", "950,50", "1.234,5", "300"], [4500, 950.5, 1234.5, 300]),
        (map("{:,.2f}".format, AMOUNTS), ["4,500", "950.50", "1,234.5"], [4500, 950.5, 1234.5]),
        (map(german, AMOUNTS), ["950.50", "4500"], [950.5, 4500]),
        (AMOUNTS, ["4.5E3", "2e2", "-"], [4500, 200, np.nan]),
        (AMOUNTS, ["950,50", "1.234,5"], [950.5, 1234.5]),
        (map("{:.1f} kg".format, SHARES), ["40 KG", "50", "60kg", "n/a"], [40, 50, 60, np.nan]),
        (map("${:,.2f}".format, AMOUNTS), ["USD 4,500", " $-  ", "$900"], [4500, 0, 900]),
        ([*SHARES[:30].round(1), "unknown", "12k"], ["Unknown", "12k", "40"], [np.nan, np.nan, 40]),
        ([True, False], ["1", "0", "TRUE", "no", "1.0"], ["True", "False", "True", "False", "True"]),
        (["yes", "no"], ["True", "0", "Y"], ["yes", "no", "yes"]),
        ([0, 1], ["True", "FALSE", "yes", "1"], [1, 0, 1, 1]),
        (["clerk", "Baker", ""], [" clerk", "BAKER ", "NA", "?"], ["clerk", "Baker", None, None]),
        (["007", "A1", "B2"], ["7", "a1"], ["007", "A1"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) and isinstance(value[0], str) else "",
)
def test_a_cell_means_the_same_alone_and_among_others(old, cells, values, both):
    model = trained(list(old))
    assert both(model, cells)[0] == expected(model, values)
    assert [both(model, [cell])[0][0] for cell in cells] == expected(model, values)
    assert [model.predict({"v": cell, "x": 1})[0] for cell in cells] == expected(model, values)


def test_the_range_of_training_tells_a_decimal_comma_from_thousands(both):
    model = trained(SHARES.round(2))
    assert both(model, ["52,345", "7,5"]) == (expected(model, [52.345, 7.5]), "")
    answer, said = both(model, ["52,345"])
    assert answer == expected(model, [52.345])
    assert "--decimal" in said


def test_neighbours_that_show_another_mark_get_a_refusal(both, command):
    model = trained(list(map(german, AMOUNTS)))
    answer, said = both(model, ["4.500", "950.25"])
    assert answer is None
    assert "'4.500' on line 2" in said
    assert command(model, "v,x\n4.500,1.5\n")[0] is None
    assert command(model, "v,x\n4.500,1\n950.25,1\n", "--decimal", "point")[0] == expected(
        model, [4.5, 950.25]
    )


def test_true_numbers_need_no_mark(command):
    pytest.importorskip("pyarrow")
    model, values = trained(list(map(german, AMOUNTS))), [104.125, 950.5]
    for content in (workbook(values), pd.DataFrame({"v": values, "x": 1}).to_parquet()):
        assert command(model, content) == (expected(model, values), "")


def test_a_workbook_s_typed_numbers_leave_its_true_ones_alone(command):
    model = trained(AMOUNTS)
    assert command(model, workbook([104.125, "950,5"])) == (expected(model, [104.125, 950.5]), "")
    assert "'4.500' on line 2" in command(model, workbook(["4.500", "950,5"]))[1]


@pytest.mark.parametrize(
    ("old", "value"), [(map("{:.1f}%".format, SHARES), 57), (SHARES, 57), (SHARES / 100, 0.57)]
)
def test_a_percentage_in_any_format(old, value, both, command):
    model = trained(list(old))
    assert both(model, ["57%"])[0] == command(model, workbook([0.57], "0%"))[0] == expected(model, [value])


def test_fractions_for_percentages_are_named(both):
    model = trained(list(map("{:.1f}%".format, SHARES / 12)))
    for cells in ([0.072, 0.024], ["7.2%", "0.024"]):
        assert "multiply it by 100" in both(model, cells)[1]
    assert both(model, ["0.1%"])[1] == both(model, [7.2, 0.1])[1] == ""


def test_another_unit_in_a_workbook_or_in_another_case(command, both):
    model = trained(list(map("${:.2f}".format, AMOUNTS)))
    assert command(model, workbook([950.5], '_("$"* #,##0.00_)')) == (expected(model, [950.5]), "")
    assert "in '$' in training" in command(model, workbook([950.5], "[$€-2] #,##0.00"))[1]
    assert both(trained(list(map("{:.2f} mW".format, AMOUNTS))), ["500 MW"])[0] is None


def test_points_that_may_group_thousands_are_named(command):
    assert "--decimal comma" in command(trained(AMOUNTS - 100), "v;x\n4.500;1\n")[1]


def test_a_level_that_pandas_takes_for_missing_is_named():
    model = trained(["None", "Low", "High"])
    with pytest.warns(DataWarning, match="'None', pandas needs keep_default_na=False"):
        model.predict(pd.read_csv(io.StringIO("v,x\nNone,1\nLow,1\n")))


def test_gaps_in_a_file_of_one_column(command):
    model, rows = (
        fb.fit(pd.DataFrame({"v": SHARES}), AMOUNTS),
        pd.DataFrame({"v": [1, np.nan, 3, np.nan, np.nan]}),
    )
    rows.to_excel(book := io.BytesIO(), index=False)
    for content in (rows.to_csv(index=False) + "\n\n", book.getvalue()):
        assert len(command(model, content)[0]) == 5


def test_what_is_no_row_is_named(command):
    model = trained(SHARES)
    assert "line 3 was left out as a comment" in command(model, "id,v,x\na,1,1\n#2,2\nb,3,1\n")[1]
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["v", "x"], [1, 1], [], [2, 2]):
        book.active.append(row)
    book.save(file)
    assert "row 3 of the sheet is empty" in command(model, file.getvalue())[1]


def test_another_unit_is_named(both):
    model = trained(list(map("{:.1f} kg".format, SHARES)))
    answer, said = both(model, ["90 lb"])
    assert answer is None
    assert "in 'kg' in training, but holds '90 lb'" in said
    answer, said = both(model, ["90 lb", "40 kg", "50"])
    assert answer == expected(model, [np.nan, 40, 50])
    assert "'kg'" in said
    with warnings.catch_warnings(action="ignore"):
        rows = read_inputs(io.StringIO("v,x\n90 lb,1\n"), {"v": "numeric", "x": "numeric"})
    with pytest.raises(ValueError, match="in 'kg' in training, but is in 'lb'"):
        model.predict(rows)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (SHARES * 88.4, "'v' lies mostly outside"),
        (SHARES / 88.4, "'v' lies mostly outside"),
        ([500], "'v' lies mostly outside"),
        ([SHARES.min() / 1000], "'v' lies mostly outside"),
        ([np.nan] * 3, "'v' is empty"),
        (np.append(SHARES, 1e6), ""),
        (SHARES[SHARES < 15], ""),
        ([101], ""),
        ([np.nan], ""),
    ],
)
def test_a_column_unlike_training_is_named(cells, message, both):
    said = both(trained(SHARES), cells)[1]
    assert message in said
    assert said.count("warning") == bool(message)


def test_the_words_for_missing_are_kept(both):
    model = trained([*SHARES[:20], -999, "-"], missing=-999, not_missing="-")
    assert both(model, ["-999", "-999.0", "-", "5"]) == (expected(model, [np.nan, np.nan, 0, 5]), "")
    assert both(model, [-999, 5]) == (expected(model, [np.nan, 5]), "")


def test_a_code_that_the_frame_has_gained_is_not_missing():
    table = read_table(io.StringIO("v,y\n" + "0,a\n5,b\n7,b\n6,a\n" * 9), missing=0)
    model = fb.fit(X := table.X.assign(flag=(table.y == "a") * 1.0), table.y)
    assert model.predict(X).tolist() == table.y.tolist()


def test_the_order_of_day_and_month_is_kept(both):
    model = trained(pd.date_range("2020-01-01", periods=N_ROWS).strftime("%d/%m/%Y"), keep="v")
    assert both(model, ["01/02/2020"]) == (expected(model, pd.to_datetime(["2020-02-01"])), "")
    assert both(model, ["01/02/2020", "01/13/2020"])[0] is None


def test_an_order_that_only_the_new_dates_show_is_named(both):
    model = trained(pd.date_range("2020-01-01", periods=N_ROWS).strftime("%Y-%m-%d"), keep="v")
    assert both(model, ["03/04/2020"])[0] is None
    assert "with the month first" in both(model, ["03/04/2020", "04/25/2020"])[1]


def test_names_match_in_python_as_in_a_file():
    model = trained(SHARES)
    assert model.predict(pd.DataFrame({" V": [5], "X ": [1]})).tolist() == expected(model, [5])
    with pytest.raises(ValueError, match=r"lacks columns .* 'v'"):
        model.predict({" V": 5, "V": 6, "x": 1})


@pytest.mark.parametrize(
    "rows",
    [
        ["Ann,unknown,", "Bob,2,2", "Cy,3,4", "Di,2,4"],
        ["Bob,2,2", "Cy,3,4", "Di,2,4", "Total,1,4"],
        ["Bob,2,2", "Cy,3,4", "Di,2,4", "Ann Lee,,"],
        ["Bob,2,2", ",,", "Di,2,4", ",,"],
    ],
    ids=lambda rows: rows[-1],
)
def test_one_row_out_for_each_row_in(rows, command):
    model, text = trained(SHARES), "\n".join(["name,v,x", *rows, ""])
    frame = pd.read_csv(io.StringIO(text))
    with warnings.catch_warnings(action="ignore"):
        answer = model.predict(frame).tolist()
        assert model.predict(read_inputs(io.StringIO(text), model)).tolist() == answer
    frame.to_excel(book := io.BytesIO(), index=False)
    assert command(model, text)[0] == command(model, book.getvalue(), "--copy", "name")[0] == answer
    assert len(answer) == 4


def test_a_spreadsheet_s_padding_is_no_row(command):
    answer, said = command(trained(SHARES), "v,x\n1,1\n,\n,\n")
    assert len(answer) == 1
    assert "line 3 and the rest" in said


def test_totals_are_no_case_to_be_scored(cli, tmp_path):
    trained(SHARES).save(tmp_path / "model.npz")
    rows = "".join(f"n{row},{row},1,{row % 5}\n" for row in range(30))
    (tmp_path / "new.csv").write_text(f"name,v,x,y\n{rows}Total,435,30,60\n")
    assert (
        json.loads(cli("validate", tmp_path, tmp_path / "new.csv", "--target", "y", "--json")[1])["n_rows"]
        == 30
    )


def test_a_model_of_format_1_reads_files_as_it_did(command):
    model = as_format_1(trained(list(map(german, AMOUNTS))))
    for content, values in [
        ("v\tx\n4.500\t1\n", [4.5]),
        ("v\tx\n4.500\t1\n950,50\t1\n", [4500, 950.5]),
        ("v,x\n90 lb,1\n", [90]),
        ("v,x\n$1,1\n$2,1\n$3,1\n$-,1\n", [1, 2, 3, np.nan]),
        ("n,v,x\na,1,1\nb,2,1\nc,3,1\nTotal,6,3\n", [1, 2, 3]),
        (workbook([0.57], "0%"), [0.57]),
    ]:
        assert command(model, content)[0] == expected(model, values)
    with warnings.catch_warnings(action="ignore"):
        rows = read_inputs(io.BytesIO(workbook([0.57], "0%")), {"v": "numeric", "x": "numeric"})
    with pytest.warns(DataWarning, match=r"read_inputs\(file, model\)"):
        model.predict(rows)


@pytest.mark.parametrize("name", ["collect", "toarray", "column_names", "to_pandas", "attrs", "iloc"])
def test_a_column_may_have_the_name_of_a_method(name):
    X = pd.DataFrame({name: SHARES, "to_pandas ": AMOUNTS, "column_names ": X_VALUES})
    model = fb.fit(X, SHARES > 50)
    assert model.predict(X.iloc[0])[0] == model.predict(X)[0] == (SHARES[0] > 50)
