"""Which columns become inputs, target and groups, and what is said about them."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.exceptions import DataWarning
from fastboot.tables import read_table
from tests.tables.sample import CLEAN, FRAME, HEADER, ROWS, lines, read, text, warned

N_ROWS = 300
rng = np.random.default_rng(2)
SORTED = pd.DataFrame({"x": rng.normal(size=N_ROWS).round(3), "y": np.repeat(["a", "b"], [210, 90])})
SHUFFLED = rng.permutation(N_ROWS)


def with_column(name, values, frame=SORTED, **options):
    return read(text(pd.concat([pd.Series(values, name=name), frame], axis="columns")), **options)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(N_ROWS), "row number"),
        ("n", SHUFFLED + 500, "row number"),
        ("n", np.cumsum(rng.integers(1, 9, N_ROWS)), "row number"),
        ("PatientID", SHUFFLED * 977, "identifier"),
        ("who", [f"P{number}" for number in SHUFFLED], "identifier"),
        ("customer_id", SHUFFLED // 5, "repeated subject"),
        ("who", [f"P{number // 5}" for number in range(N_ROWS)], "repeated subject"),
        ("site", ["Rome"] * N_ROWS, "constant"),
        ("site", [3] * N_ROWS, "constant"),
        *(
            ("seen", pd.date_range("2020-01-01", periods=N_ROWS).strftime(form)[SHUFFLED], "date")
            for form in ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%Y-%m-%dT%H:%M:%S", "%Y%m%d")
        ),
    ],
)
def test_unfit_column_is_left_out_until_kept(name, values, reason):
    table = with_column(name, values)
    assert table.left_out == {name: reason}
    assert list(table.X) == ["x"]
    assert warned(table, repr(name), "--keep")
    assert list(with_column(name, values, keep=name).X) == [name, "x"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", rng.choice(10**6, N_ROWS, replace=False)),
        ("age", np.sort(rng.integers(20, 80, N_ROWS))[SHUFFLED]),
        ("paid", rng.integers(0, 500, N_ROWS)),
        ("region_id", rng.integers(0, 4, N_ROWS)),
        ("state", [f"S{number % 40}" for number in SHUFFLED]),
        ("tick", rng.choice(["x", ""], N_ROWS)),
        ("band", rng.choice(["10-14", "15-19", "0-4"], N_ROWS)),
        ("strong", (SORTED["y"] == "b") * 2.5 + rng.normal(size=N_ROWS)),
    ],
)
def test_ordinary_column_is_used_without_a_word(name, values):
    table = with_column(name, values)
    assert (list(table.X), table.warnings) == ([name, "x"], ())


@pytest.mark.parametrize(
    "values",
    [
        SORTED["y"].map({"a": "open", "b": "closed"}),
        (SORTED["y"] == "b") + rng.uniform(0, 0.9, N_ROWS),
        np.where(SORTED["y"] == "b", rng.normal(size=N_ROWS), np.nan),
    ],
)
def test_column_that_gives_the_class_away(values):
    table = with_column("leak", np.asarray(values))
    with pytest.warns(DataWarning, match="--keep leak"):
        assert fb.fit(table.X, table.y).columns == ["x"]
    table = with_column("leak", np.asarray(values), keep="leak")
    with pytest.warns(DataWarning, match="'leak' all but gives the outcome away"):
        assert fb.fit(table.X, table.y).columns == ["leak", "x"]


def test_column_that_gives_a_quantity_away():
    table = with_column("leak", np.exp(SORTED["x"]).to_numpy(), target="x")
    with pytest.warns(DataWarning, match="'leak' gives the outcome away"):
        assert fb.fit(table.X, table.y).columns == ["y"]
    assert not with_column("fair", SORTED["x"].to_numpy() + rng.normal(size=N_ROWS) / 3, target="x").warnings


def test_stray_words_among_numbers():
    content = lines(HEADER, *ROWS[:3], "about 40,1,none,ill", *ROWS[3:])
    table = read(content)
    assert np.flatnonzero(table.X["age"].isna()).tolist() == [3]
    assert warned(table, "'age'", "line 5", "--missing")
    assert not read(content, missing="About 40").warnings
    assert "about 40" in read(content, categorical="age").levels["age"]


def test_a_few_numbers_and_a_word_are_levels():
    assert with_column("doors", rng.choice(["2", "4", "5more"], N_ROWS)).levels["doors"] == [
        "2",
        "4",
        "5more",
    ]
    assert with_column("day", ["0"] * 295 + ["a"] * 5).levels["day"] == ["0", "a"]
    assert with_column("sign", rng.choice(["+", "-"], N_ROWS)).levels["sign"] == ["+", "-"]


def test_declared_missing_and_not_missing():
    assert with_column("z", [-999.0, 1.5, 2.5] * 100, missing=-999).X["z"].isna().sum() == 100
    assert with_column("z", ["NA", "EU", "AS"] * 100).levels["z"] == ["AS", "EU"]
    assert with_column("z", ["NA", "EU", "AS"] * 100, not_missing="na").levels["z"] == ["AS", "EU", "NA"]


def test_rows_without_a_target_are_counted_and_leave_no_level():
    table = read(lines(HEADER, "30,1,Rome,", ",,,", *ROWS, "31,2,none,NA"))
    assert (table.n_rows, table.n_dropped) == (60, 2)
    assert "Rome" not in table.levels["home town"]
    assert "2 more dropped" in str(table)


@pytest.mark.parametrize(
    ("values", "task", "taken", "kind"),
    [
        ([0, 1] * 30, "auto", "classification", "i"),
        (["1.0", "2"] * 30, "auto", "classification", "i"),
        ([1, 2, 3] * 20, "regression", "regression", "f"),
        (list(range(30)) * 2, "auto", "regression", "f"),
        (list(range(30)) * 2, "classification", "classification", "i"),
        ([True, False] * 30, "auto", "classification", "U"),
        (["30 days", "60 days"] * 30, "auto", "classification", "U"),
    ],
)
def test_task(values, task, taken, kind):
    table = read(text(FRAME.assign(outcome=values)), task=task)
    assert (table.task, table.y.dtype.kind) == (taken, kind)
    assert table.y.tolist() == [str(value) if kind == "U" else float(value) for value in values]


def test_groups_keep_every_digit():
    codes = [str(10**18 + number // 3) for number in range(N_ROWS)]
    table = with_column("who", codes, groups="WHO")
    assert table.groups.tolist() == codes
    assert (list(table.X), table.warnings) == (["x"], ())


def test_columns_by_position_and_loose_name():
    table = read(CLEAN, target="first", drop=[-1, " HOME_town"])
    assert (table.target, list(table.X)) == ("age", ["dose"])


def test_repeated_names():
    content = lines("x,x,X,outcome", *ROWS)
    assert list(read(content).X) == ["x", "x (2)", "X"]
    with pytest.raises(ValueError, match="could be columns 1 and 2"):
        read(content, target="x")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN, {"target": "outcom"}, "did you mean 'outcome'"),
        (CLEAN, {"target": 0}, "count from 1 to 4"),
        (CLEAN, {"drop": "outcome"}, "both --target and --drop"),
        (CLEAN, {"drop": [1, 2, 3]}, "no input column"),
        (CLEAN, {"groups": "dose"}, "--groups 'dose' is missing in 5 rows, first on line 7"),
        (CLEAN, {"task": "regression"}, "holds 'ill' on line"),
        (CLEAN, {"task": "guess"}, "task must be one of"),
        (CLEAN, {"encoding": "rot13"}, "encoding must be"),
        (CLEAN, {"separator": "ab"}, "separator must be"),
        (CLEAN, {"sheet": 1}, "not an Excel workbook"),
        (lines(*ROWS), {"target": "outcome"}, "seems to have no header"),
        (CLEAN.replace("ill", "well"), {}, "holds only 'well'"),
        (lines(HEADER, *ROWS, "old,1,none,ill"), {"target": "age"}, "'old'; first on line 62.* --missing"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_bad_request(content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_wrong_types_and_absent_files(tmp_path):
    for options in ({"target": 1.5}, {"header": "no"}, {"drop": [None]}):
        with pytest.raises(TypeError, match=next(iter(options))):
            read(CLEAN, **options)
    with pytest.raises(TypeError, match="source"):
        read_table(FRAME)
    with pytest.raises(FileNotFoundError, match="no file"):
        read_table(tmp_path / "absent.csv")


def test_each_warning_is_given_once():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = with_column("n", np.arange(N_ROWS))
    assert [(str(warning.message), warning.category) for warning in caught] == [
        (table.warnings[0], DataWarning)
    ]


def test_account_of_what_was_read():
    table = read(CLEAN)
    n_ill = int((FRAME["outcome"] == "ill").sum())
    assert str(table).splitlines() == [
        "the open file: 60 rows",
        "  inputs    2 numeric, 1 categorical (home town); 5 missing cells",
        f"  target    outcome, 2 classes (ill: {n_ill}, well: {60 - n_ill})",
    ]
    assert json.loads(json.dumps(table.to_dict()))["classes"] == {"ill": n_ill, "well": 60 - n_ill}
