"""Each type of column in pandas and polars gives the same numbers as plain Python values."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot._data import Coding
from fastboot.exceptions import DataWarning

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

RNG = np.random.default_rng(0)
X = RNG.normal(size=50).tolist()
Y = ["yes" if x > 0 else "no" for x in X + np.random.default_rng(1).normal(size=50)]
WORDS = [None, *RNG.choice(["a", "b", "c"], 49).tolist()]
WHOLE = [None, *RNG.integers(0, 5, 49).tolist()]
BOOLEAN_WORDS = [None, *(RNG.random(49) > 0.5).tolist()]

TYPES = [
    *((pd, WORDS, dtype) for dtype in (None, object, "string", "category", pd.ArrowDtype(pa.string()))),
    *((pl, WORDS, dtype) for dtype in (pl.String, pl.Categorical, pl.Enum(["z", "c", "b", "a"]))),
    *((pd, WHOLE, dtype) for dtype in (None, "Int64", "Float64", "int8[pyarrow]")),
    *((pl, WHOLE, dtype) for dtype in (pl.UInt8, pl.Int128, pl.Float32, pl.Decimal(10, 2))),
    *((pd, BOOLEAN_WORDS, dtype) for dtype in (None, "boolean", "bool[pyarrow]")),
    (pl, BOOLEAN_WORDS, pl.Boolean),
    (pd, [None] * 50, None),
    (pl, [None] * 50, pl.Null),
]


@pytest.mark.parametrize(("library", "cells", "dtype"), TYPES, ids=[f"{t[0].__name__}-{t[2]}" for t in TYPES])
def test_a_column_type_gives_the_numbers_of_plain_values(library, cells, dtype):
    plain = list(zip(X, cells, strict=True))
    frame = library.DataFrame({"x": X, "c": library.Series(cells, dtype=dtype)})
    y, reordered = library.Series(Y), frame[["c", "x"]]
    model = fb.fit(frame, y, keep="c")
    expected = fb.fit(plain, Y).predict_proba(plain)
    np.testing.assert_array_equal(model.predict_proba(reordered), expected)
    np.testing.assert_array_equal(model.predict_proba(reordered[:1]), expected[:1])
    scheme = fb.resampling.Bootstrap(3)
    np.testing.assert_array_equal(
        fb.fit_networks(frame, y, resampling=scheme, keep="c").predict_proba(reordered),
        fb.fit_networks(plain, Y, resampling=scheme).predict_proba(plain),
    )


def test_levels_are_coded_as_dummies_with_the_average_for_a_gap():
    coding = fb.fit(pd.DataFrame({"c": WORDS}), Y)._coding
    np.testing.assert_array_equal(
        coding.expand(coding.encode(pl.DataFrame({"c": ["c", None, "a"]}))),
        [[0, 0, 1, 0], [np.nan] * 3 + [1], [1, 0, 0, 0]],
    )


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["yes", "no", "maybe"])], ids=str)
def test_polars_labels_and_groups(dtype):
    frame = pl.DataFrame({"x": X})
    fits = fb.fit_networks(frame, pl.Series(Y, dtype=dtype), groups=pl.Series(range(50)) // 2)
    assert fits.classes.tolist() == ["no", "yes"]
    with pytest.raises(ValueError, match="y is missing in row 49"):
        fb.fit(frame, pl.Series([*Y[1:], None], dtype=dtype))


def test_a_model_takes_any_library_s_frame():
    columns = {"x": X, "c": WORDS, "b": BOOLEAN_WORDS}
    model = fb.fit(pl.DataFrame(columns), Y)
    for frame in (pd.DataFrame(columns, index=[7] * 50), pa.table(columns)):
        np.testing.assert_array_equal(model.predict_proba(frame), model.predict_proba(pl.DataFrame(columns)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("spelt", "parsed"), [(["07", "10"], [7, 10]), (["FALSE", "TRUE"], [False, True])])
def test_levels_that_a_parser_turned_into_numbers_are_found(spelt, parsed):
    model = fb.fit(pd.DataFrame({"c": spelt * 10}), ["a", "b"] * 10)
    assert model.predict(pd.DataFrame({"c": parsed})).tolist() == ["a", "b"]


def test_text_is_never_matched_by_value_and_a_new_level_is_named():
    model = fb.fit(pd.DataFrame({"code": ["1.1", "2.1"] * 10}, dtype="category"), ["a", "b"] * 10)
    with pytest.warns(DataWarning, match=r"'code'.*never saw.*'1\.10'") as caught:
        assert model.predict_proba(pd.DataFrame({"code": ["1.10"]}))[0, 0] == pytest.approx(0.5, abs=0.1)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("cell", [[1, 2], {"a": 1, "b": 2}], ids=str)
def test_a_column_of_another_type_is_named(cell):
    with pytest.raises(TypeError, match="column 'c' of X holds"):
        fb.fit(pl.DataFrame({"x": X, "c": [cell] * 50}), Y)


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match=r"X\.collect\(\)"):
        fb.fit(pl.LazyFrame({"x": X}), Y)


def coded(column):
    make = pl.DataFrame if isinstance(column, pl.Series) else pd.DataFrame
    table = pa.table({"c": column}) if isinstance(column, pa.Array | pa.ChunkedArray) else make({"c": column})
    return (coding := Coding.learn(table)).columns[0], coding.encode(table)[:, 0]


def arrow(array):
    return [array, pd.Series(pd.arrays.ArrowExtensionArray(array))]


def test_every_library_s_codes_are_categories():
    cells = [30, None, 10, 20] * 4
    chunks = pa.chunked_array([pa.array(part).dictionary_encode() for part in (cells[:3], cells[3:])])
    text = [cell and str(cell) for cell in cells]
    types = pl.String, pl.Categorical, pl.Enum(["30", "20", "10", "unused"])
    for column in (
        *arrow(chunks),
        *arrow(pa.array(text).dictionary_encode()),
        *arrow(pa.array(text, pa.large_string())),
        *(pl.Series(text, dtype=dtype) for dtype in types),
    ):
        code, places = coded(column)
        assert code.levels == ("10", "20", "30")
        np.testing.assert_array_equal(places, [2, np.nan, 0, 1] * 4)


def test_a_time_of_day_is_the_duration_since_midnight():
    cells = [datetime.time(6), None, datetime.time(18, 0, 36)]
    for column in (pd.Series(cells), pl.Series(cells), *arrow(pa.array(cells))):
        code, days = coded(column)
        assert code.time == "duration"
        np.testing.assert_allclose(days, [0.25, np.nan, 0.75 + 1 / 2400])


def test_uuids_are_levels_and_decimals_are_numbers():
    keys = [uuid.UUID(int=255), uuid.UUID(int=254)] * 3
    for column in (
        pd.Series(keys),
        pl.Series(keys, dtype=pl.Object),
        *arrow(pa.array([k.bytes for k in keys], pa.uuid())),
    ):
        assert coded(column)[0].levels == (str(keys[1]), str(keys[0]))
    cells = [Decimal("1.50"), None, Decimal("-2.25")]
    for column in (pd.Series(cells), pl.Series(cells), *arrow(pa.array(cells))):
        np.testing.assert_array_equal(coded(column)[1], [1.5, np.nan, -2.25])


@pytest.mark.parametrize("cell", [[1, 2], ["a"], {"a": 1}], ids=str)
def test_nested_cells_are_refused_by_name(cell):
    for column in (pd.Series([cell] * 4), pl.Series([cell] * 4), *arrow(pa.array([cell] * 4))):
        with pytest.raises(TypeError, match="column 'c' of X holds"):
            coded(column)
