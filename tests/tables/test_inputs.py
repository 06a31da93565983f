"""Files of new rows for a trained model."""

import io

import numpy as np
import pytest

import fastboot as fb
from fastboot.exceptions import DataWarning
from fastboot.tables import read_inputs
from tests.tables.sample import CLEAN, FRAME, HEADER, ROWS, assert_inputs, lines, read, text

TRAINED = read(CLEAN)


def inputs(content, table=TRAINED, **options):
    return read_inputs(io.StringIO(content), table.columns, table.levels, **options)


def test_columns_are_matched_by_name():
    frame = FRAME.assign(note="x").iloc[:, ::-1].rename(columns=lambda name: f" {name.upper()}")
    X = inputs(text(frame))
    assert list(X) == list(TRAINED.X)
    assert_inputs(X)


def test_absent_and_repeated_columns_are_named():
    with pytest.raises(ValueError, match="lacks 2 columns that the model needs: 'age', 'home town'"):
        inputs(text(FRAME[["dose", "outcome"]]))
    with pytest.raises(ValueError, match="more than one column 'age'"):
        inputs(lines("age,dose,home town,age", *ROWS))


@pytest.mark.parametrize("row", ["41,2.5, NEW  york,", "41,2.5,New York,ill"])
def test_one_row(row):
    assert inputs(lines(HEADER, row)).to_numpy().tolist() == [[41, 2.5, "New York"]]


def test_rows_that_training_would_drop_are_kept_in_order():
    X = inputs(lines(HEADER, "1,1,none,", ",,,", "1,1,none,", "NA,NA,NA,NA", "5,,,"))
    np.testing.assert_array_equal(X["age"], [1, np.nan, 1, np.nan, 5])


def test_one_column_with_spaces_commas_and_gaps():
    X = read_inputs(io.StringIO("dose\n1,5\n\n2,25\n"), {"dose": "numeric"})
    np.testing.assert_array_equal(X["dose"], [1.5, np.nan, 2.25])
    X = read_inputs(io.StringIO("home town\nNew York\n"), {"home town": "categorical"})
    assert X["home town"].tolist() == ["New York"]


def test_levels_that_look_like_numbers_or_missing():
    content = io.StringIO("code,x\n2.0,1\n7,1\nNA,1\n,1\n")
    X = read_inputs(content, {"code": "categorical"}, {"code": ["007", "2", "NA", "5more"]})
    assert X["code"].cat.add_categories("gap").fillna("gap").tolist() == ["2", "007", "NA", "gap"]


def test_new_level_is_kept_and_named():
    with pytest.warns(DataWarning, match="never saw: 'Rome'"):
        assert inputs(lines(HEADER, "1,1,Rome,"))["home town"].tolist() == ["Rome"]


def test_words_in_a_numeric_column():
    with pytest.raises(ValueError, match=r"'age' is numeric in the model .*'old'; first on line 2"):
        inputs(lines(HEADER, "old,1,none,"))
    with pytest.warns(DataWarning, match="1 word .*line 2"):
        assert inputs(lines(HEADER, "old,1,none,", *ROWS))["age"].isna().sum() == 1


@pytest.mark.parametrize(
    "order",
    [
        ["age", "dose", "home town", "outcome"],
        ["outcome", "age", "dose", "home town"],
        ["id", "age", "dose", "home town", "outcome"],
        ["outcome", "age", "dose", "home town", "id"],
        ["age", "outcome", "id", "dose", "home town"],
    ],
)
def test_headerless_file_with_and_without_its_target(order):
    frame = FRAME.assign(id=[f"P{number}" for number in range(60)])[order]
    table = read(text(frame, header=False), target=order.index("outcome") + 1)
    for new in (frame, frame.drop(columns="outcome"), FRAME.drop(columns="outcome")):
        assert_inputs(inputs(text(new, header=False), table, target=table.target))
        for row in (0, 5):
            one = inputs(text(new.iloc[[row]], header=False), table, target=table.target)
            assert one.astype(object).equals(table.X.iloc[[row]].astype(object).reset_index(drop=True))
    with pytest.raises(ValueError, match="has 2 columns"):
        inputs("1,2\n", table)


def test_headerless_file_for_a_model_with_names_must_be_declared():
    content = text(FRAME.drop(columns="outcome"), header=False)
    with pytest.raises(ValueError, match="--no-header"):
        inputs(content)
    assert_inputs(inputs(content, header=False))


@pytest.mark.parametrize(
    ("content", "expected", "flag"),
    [
        ("a,b,c\n2,0,1\n5,6,7\n", [[2, 0, 1], [5, 6, 7]], None),
        ("5,6,7\n0,1,2\n8,9,9\n", [[5, 6, 7], [0, 1, 2], [8, 9, 9]], None),
        ("2,0,1\n5,6,7\n", [[2, 0, 1], [5, 6, 7]], "--header"),
        ("0,1,2\n5,6,7\n", [[5, 6, 7]], "--no-header"),
        ("y,2,0,1\n1,5,6,7\n", [[6, 7, 5]], None),
    ],
)
def test_the_numbers_of_an_arrays_columns_may_be_a_header_or_a_row(
    tmp_path, recwarn, content, expected, flag
):
    X = np.random.default_rng(0).normal(size=(30, 3))
    (tmp_path / "new.csv").write_text(content)
    assert read_inputs(tmp_path / "new.csv", fb.fit(X, X[:, 0])).to_numpy().tolist() == expected
    assert [str(one.message).split()[-1] for one in recwarn] == [flag] * bool(flag)
