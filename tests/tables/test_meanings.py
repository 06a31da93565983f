"""A cell is read as its owner meant it, or a warning names the flag that settles it."""

import bz2
import datetime
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fastboot.exceptions import DataWarning
from fastboot.tables import read_table
from tests.real_tables import table_path
from tests.tables.sample import CLEAN, FRAME, assert_clean, lines, read, text, warned

N_ROWS = 120
rng = np.random.default_rng(3)
BASE = pd.DataFrame({"x": np.arange(N_ROWS) % 7, "y": rng.choice(["a", "b"], N_ROWS)})
AGES = rng.integers(18, 90, N_ROWS)
SOME = np.arange(N_ROWS) % 10 == 3


def column(cells, sep=",", **options):
    return read(text(BASE.assign(v=np.resize(cells, N_ROWS))[["x", "v", "y"]], sep=sep), **options)


def sheet(cells, style="General", merged=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["x", "v", "y"])
    for row, (x, y) in enumerate(BASE.to_numpy().tolist()):
        book.active.append([x, cells[row % len(cells)], y])
        book.active.cell(row + 2, 2).number_format = style
    for area in merged:
        book.active.merge_cells(area)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "cells",
    [
        (" $(1,324.25)", " $-   ", " $2,100.50 "),
        ("($1,324.25)", "$ - ", "$ 2,100.50"),
        ("-$1,324.25", "$0.00", "+$2,100.50"),
        ("$-1,324.25", "0", "$2,100.50"),
        ("-1.324,25 €", " - €", "2.100,50 EUR"),
        ("(1 324,25) €", "0,- €", "€ 2 100,50"),
        ("CHF -1'324.25", "CHF 0.-", "CHF 2'100.50"),
        ("-R$ 1.324,25", "R$ -", "R$ 2.100,50"),
        ("USD 1,324.25-", "$0", "US$2,100.50"),
    ],
    ids=lambda cells: cells[0],
)
def test_money(cells):
    assert column(cells).X["v"][:3].tolist() == [-1324.25, 0, 2100.5]


def test_a_dash_for_no_cents_is_no_minus():
    assert column(["5.-", "7.50"]).X["v"][:2].tolist() == [5, 7.5]


def test_a_bare_dash_among_amounts_may_be_zero():
    cells = ["(1,324.25)", " -  ", "2,100.50"]
    assert warned(column(cells), "'v'", "--not-missing=-")
    assert column(cells, not_missing="-").X["v"][:3].tolist() == [-1324.25, 0, 2100.5]
    assert not column(["1.5", "-", "2.5"]).warnings


def test_levels_of_a_letter_and_digits_are_no_money():
    assert column(["A11", "A12", "R13"]).levels["v"] == ["A11", "A12", "R13"]


def test_a_unit_in_the_singular_and_in_another_case():
    assert column(["1 day", "2 days", "3 Days"]).X["v"][:3].tolist() == [1, 2, 3]
    assert column(["1 car", "2 cars"] * 59 + ["3 to 4", "more than 4"]).columns["v"] == "categorical"


@pytest.mark.parametrize(("sep", "group"), [("\t", "."), (",", "."), ("|", "."), (",", ",")])
def test_thousands_that_could_be_decimals(sep, group):
    cells = [f"{value:,}".replace(",", group) for value in (950, 4500, 1234, 12_000)]
    table, flag = column(cells, sep), {".": "comma", ",": "point"}[group]
    assert warned(table, "line 3", "--decimal")
    table = column(cells, sep, decimal=flag)
    assert (table.X["v"][:4].tolist(), table.warnings) == ([950, 4500, 1234, 12_000], ())


def test_thousands_beside_a_column_that_shows_the_mark():
    assert warned(
        read(lines("x\tv\ty", *["0.5\t950\ta", "0.25\t4.500\tb"] * 9)), "'4.500'", "--decimal comma"
    )
    assert not read(lines("x\tv\ty", *["0.5\t950\ta", "0.25\t4.125\tb", "1.5\t4.5\tb"] * 3)).warnings


@pytest.mark.parametrize("form", ["text", "late", "workbook"])
def test_leading_zeros(form):
    content = {
        "text": lambda: text(BASE.assign(v=["02134", "94110"] * 60)),
        "late": lambda: text(pd.concat([BASE] * 10).assign(v=["94110", "10001"] * 599 + ["02134"] * 2)),
        "workbook": lambda: sheet([2134, 94110], "00000"),
    }[form]()
    for table in (read(content, target="y"), read(content, target="y", categorical="v")):
        assert (table.levels["v"][0], table.warnings) == ("02134", ())


def test_counts_in_a_field_of_fixed_width_are_numbers():
    assert column([f"{age:03}" for age in AGES]).X["v"].tolist() == AGES.tolist()


@pytest.mark.parametrize("code", [-999, -99, -9999, 999, 9999, 99_999, 999.9, 9998, -1, -9])
def test_a_code_for_missing(code):
    table = column(np.where(SOME, code, AGES))
    assert table.X["v"].isna().tolist() == SOME.tolist()
    assert warned(table, "'v'", "12 rows", "--keep v")
    assert (column(np.where(SOME, code, AGES), keep="v").X["v"] == code).sum() == 12
    table = column(np.where(SOME, code, AGES), missing=code)
    assert (table.X["v"].isna().tolist(), table.warnings) == (SOME.tolist(), ())


@pytest.mark.parametrize(
    ("codes", "others"),
    [
        ([99], AGES % 48 + 18),
        ([9], AGES % 5 + 1),
        ([777, 999], AGES),
        ([-999, 999], AGES),
        ([9999], AGES * 55),
        ([-999], (AGES - 50) * 8),
    ],
)
def test_a_code_that_many_rows_have(codes, others):
    table = column(np.where(SOME, np.resize(np.repeat(codes, 10), N_ROWS), others))
    assert table.X["v"].isna().tolist() == SOME.tolist()


def test_special_codes_stay_for_the_model_to_tell_apart():
    cells = np.where(SOME, np.resize(np.repeat([-7, -8, -9], 10), N_ROWS), AGES)
    table = column(cells)
    assert table.X["v"].tolist() == cells.tolist()
    assert warned(table, "-9, -8 and -7", "an effect of its own")


def test_a_format_that_some_cells_lack():
    assert column(["45%", "0.25", "60%"]).X["v"][:3].tolist() == [45, 25, 60]
    assert column(["45%", "25", "60%"]).X["v"][:3].tolist() == [45, 25, 60]
    assert column(["$45", "25", "30"]).X["v"][:3].tolist() == [45, 25, 30]
    assert warned(column(["45%", "0.25", "60%"]), "'0.25'", "multiplied by 100")


def test_a_code_among_a_workbook_s_percentages():
    content = sheet([0.45, -999, 0.6], "0%")
    assert read(content).X["v"].isna().sum() == 40
    assert read(content, missing=-999).X["v"].isna().sum() == 40


def test_quotes_around_the_header_or_a_number():
    assert list(read(lines("'x 1','v','y'", *["1,2,a", "3,4,b"] * 5), target="y").X) == ["x 1", "v"]
    assert read(lines("x,v,y", *["1,2,a", "3,'4',b"] * 5)).X["v"].tolist() == [2, 4] * 5


def test_a_code_among_few_levels_and_in_the_target():
    assert column(np.where(SOME, 99, AGES % 4)).X["v"].max() == 3
    assert column(np.where(SOME, -999, AGES), target="v").y.tolist() == AGES[~SOME].tolist()
    assert column(np.where(SOME, -999, AGES), target="v", keep="v").n_rows == N_ROWS


@pytest.mark.parametrize(
    "cells",
    [np.where(SOME, 99, AGES + 7), AGES % 3 - 1, np.where(SOME, 999, AGES * 11), AGES - AGES.min() - 1],
)
def test_the_end_of_a_range_is_no_code(cells):
    assert not column(cells).warnings


@pytest.mark.parametrize(
    ("word", "others"), [("NA", ["EU", "APAC"]), ("Na", ["K", "Ca"]), ("NA", ["Europe", "Asia", ""])]
)
def test_a_level_that_spells_missing(word, others):
    assert warned(column([word, *others]), f"--not-missing {word}")
    assert word in column([word, *others], not_missing=word).levels["v"]
    assert not column([word, *others], missing=word).warnings


@pytest.mark.parametrize("others", [["M", "F"], ["red", "green"]])
def test_na_as_r_writes_it(others):
    assert not column(["NA", *others]).warnings


def test_levels_that_differ_by_case():
    cells = ["AA", "Aa", "aa", " aa "]
    assert column(cells).levels["v"] == ["AA", "Aa", "aa"]
    assert warned(column([*cells, "B"]), "several spellings", "--categorical v")
    assert column([*cells, "B"], categorical="v").levels["v"] == ["AA", "Aa", "B", "aa"]
    header = "@relation r", "@attribute g {AA,Aa,aa}", "@attribute y {p,q}", "@data"
    assert read(lines(*header, "AA,p", "Aa,q", "aa,p")).levels["g"] == ["AA", "Aa", "aa"]


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#WERT!"])
def test_spreadsheet_errors_are_missing(error):
    assert column([error, "red", "green"]).levels["v"] == ["green", "red"]
    assert read(sheet([error, 1.5, 2.5])).X["v"].isna().sum() == 40


@pytest.mark.parametrize(
    "cells",
    [
        ["0 days 01:30:00", "1 days 02:00:00"],
        ["1:30:00", "1 day, 2:00:00"],
        ["01:30:00", "26:00:00"],
        ["PT1H30M", "P1DT2H"],
        ["1h 30m", "1d 2h"],
        ["1 hour 30 minutes", "26 hrs"],
        [datetime.timedelta(hours=1.5), datetime.timedelta(hours=26)],
    ],
    ids=lambda cells: str(cells[1]),
)
def test_durations(cells):
    table = column(cells) if isinstance(cells[0], str) else read(sheet(cells, "[h]:mm:ss"))
    assert (table.X["v"][:2].tolist(), table.warnings) == ([pd.Timedelta(hours=n) for n in (1.5, 26)], ())


def test_a_workbook_s_short_durations():
    assert read(sheet([datetime.timedelta(minutes=n) for n in (5, 90)], "[h]:mm")).columns["v"] == "duration"


def test_minutes_and_seconds_need_a_flag():
    cells = [f"{number % 40}:{number % 60:02}" for number in range(N_ROWS // 3)]
    assert warned(column(cells), "--keep v")
    assert column(cells, keep="v").X["v"][:40].is_monotonic_increasing
    assert column(["09:00", "17:00"]).columns["v"] == "categorical"


@pytest.mark.parametrize(("style", "expected"), [("0.0%", [57, 7, 100]), ('0.00"%"', [0.57, 0.07, 1])])
def test_a_percentage_in_a_workbook_is_what_it_shows(style, expected):
    assert read(sheet([0.57, 0.07, 1], style)).X["v"][:3].tolist() == expected


def test_a_merged_cell_is_in_each_of_its_rows():
    areas = [f"B{top}:B{top + 29}" for top in (2, 32, 62, 92)]
    table = read(sheet([level if row == 0 else None for level in "NSEW" for row in range(30)], merged=areas))
    assert (table.X["v"].tolist(), table.warnings) == (list(np.repeat(list("NSEW"), 30)), ())


def test_formulas_with_no_saved_value():
    assert warned(read(sheet(["=A2*2", 1.5, 2.5])), "40 formulas", "B2")
    with pytest.warns(DataWarning, match="120 formulas"), pytest.raises(ValueError, match="has no values"):
        read(sheet(["=A2*2"]), target="v")


@pytest.mark.parametrize("index", [None, "patient"])
def test_the_index_of_a_frame_is_no_input(index):
    pytest.importorskip("pyarrow")
    content = FRAME.set_axis(pd.Index(rng.normal(size=60), name=index)).to_parquet()
    table = read(content)
    assert_clean(table)
    assert table.left_out == ({index: "index"} if index else {})
    if index:
        assert len(set(read(content, groups=index).groups)) == 60


def test_integer_categories_in_parquet():
    pytest.importorskip("pyarrow")
    assert read(BASE.astype({"x": "category"}).to_parquet()).levels == {"x": list("0123456")}


ARFF = "@relation r", "@attribute a numeric % in mm", "@attribute b {50%,it's}", "@attribute c {x,y}", "@data"


def test_weights_in_arff():
    content = lines(*ARFF, "1.5,50%,x,{2}", "{0 2.5, 2 y}, {0.5}", "3.5,it's,y", "4,it's,x {3}")
    table = read(content)
    assert (list(table.X), table.y.tolist()) == (["a", "b"], list("xyyx"))
    assert warned(table, "--weights 'instance weight'")
    assert read(content, weights="instance weight").sample_weight.tolist() == [2, 0.5, 1, 3]


def test_comments_in_arff():
    table = read(lines(*ARFF, "1.5,50%,x%first, it's", "2.5,it's,y % isn't", "% 'a", "3.5,50%,'x'%"))
    assert (table.X["b"].tolist(), table.y.tolist()) == (["50%", "it's", "50%"], list("xyx"))


@pytest.mark.parametrize(
    "cells",
    [
        ["'90s'", "old"] * 55 + ["p, q"] * 10,
        ["'90s'", "old"],
        ["'tis", "dogs'", "O'Brien"],
        ["5'", "5'11\"", "6'"],
    ],
    ids=lambda cells: cells[-1],
)
def test_apostrophes_are_not_quotes(cells):
    assert column(cells).X["v"].tolist() == np.resize(cells, N_ROWS).tolist()


def test_apostrophes_in_two_cells_do_not_join_them():
    table = read(lines("a,n,b,y", *["'tis,1,dogs',p", "is,2,cats,q"] * 9))
    assert table.levels == {"a": ["'tis", "is"], "b": ["cats", "dogs'"]}


@pytest.mark.parametrize(
    "long", ["word, " * 50_000, "1" * 300_000, "1 " * 150_000 + "x", "'a," * 100_000], ids=len
)
def test_a_very_long_cell(long):
    notes = [long if row == 2 else f"note {row}" for row in range(60)]
    assert_clean(read(text(pd.concat([pd.Series(notes, name="note"), FRAME], axis="columns"))))


@pytest.mark.parametrize("level", [1, 5])
def test_bzip2_at_any_level(level):
    assert_clean(read(bz2.compress(CLEAN.encode(), level)))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-32-le"])
@pytest.mark.parametrize("word", ["£", "µg", "™", "São"])
def test_one_odd_letter_late_in_a_file(encoding, word):
    table = read(lines("BMI,v,y", *["1,x,a", "2,z,b"] * 30_000, f"1,{word},a").encode(encoding))
    assert word in table.levels["v"]
    assert warned(table, "--encoding") == (encoding == "cp1252")


def test_another_code_page_is_named():
    assert warned(read(CLEAN.replace("Zürich", "Москва").encode("cp1251")), "--encoding", "cp1251")


def test_a_wide_table_against_pandas():
    frame = pd.DataFrame(np.where(rng.random((30, 700)) < 0.05, np.nan, rng.normal(size=(30, 700)).round(4)))
    table = read(text(frame.add_prefix("g").assign(y=BASE["y"])))
    pd.testing.assert_frame_equal(table.X, frame.add_prefix("g"))


def test_no_clean_table_raises_a_doubt():
    told = {
        path.name: read_table(path).warnings
        for path in table_path("arena/index.json").parent.glob("*.csv.gz")
    }
    doubts = [
        (name, one) for name in told for one in told[name] if re.search("read as missing|--decimal|code", one)
    ]
    assert (len(told), doubts) == (25, [])
