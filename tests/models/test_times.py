"""Dates and durations of every library become the days that plain Python counts."""

import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot._data import Coding

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

DAY, ROME = timedelta(days=1), ZoneInfo("Europe/Rome")
# The last two are the same time on Rome's clocks, on the night that they went back.
NAIVE = [
    *(None, datetime(1931, 5, 6, 7, 8, 9), datetime(1969, 12, 31, 23, 59, 59)),
    *(datetime(2020, 10, 25, 0, 30), datetime(2020, 10, 25, 1, 30)),
]
AWARE = [time and time.replace(tzinfo=UTC).astimezone(ROME) for time in NAIVE]
DATES = [None, date(1931, 5, 1), date(2020, 2, 1)]
SPANS = [None, timedelta(seconds=-1), timedelta(days=-3, seconds=7), timedelta(days=400, seconds=11)]
UNITS = ("s", "ms", "us", "ns")


def objects(cells):
    return pd.Series(cells, dtype=object)


def arrow(cells, kind):
    return [pa.array(cells, kind), pd.Series(pd.arrays.ArrowExtensionArray(pa.array(cells, kind)))]


INSTANTS = [
    *(np.array(NAIVE, f"M8[{unit}]") for unit in UNITS),
    *(pd.Series(NAIVE).dt.as_unit(unit).dt.tz_localize("UTC").dt.tz_convert(ROME) for unit in UNITS),
    *(pl.Series(NAIVE, dtype=pl.Datetime(unit)) for unit in UNITS[1:]),
    pl.Series(NAIVE).dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Rome"),
    *arrow(NAIVE, pa.timestamp("ms")),
    *arrow(NAIVE, pa.timestamp("ns", "Europe/Rome")),
    *map(objects, (NAIVE, AWARE, [*map(pd.Timestamp, AWARE)], [np.datetime64(t, "s") for t in NAIVE])),
]
WHOLE_DAYS = [
    *(np.array(DATES, f"M8[{unit}]") for unit in ("M", "D", "h", "30m")),
    *(pl.Series(DATES), *arrow(DATES, pa.date32()), *arrow(DATES, pa.date64()), objects(DATES)),
    pd.Series(pd.PeriodIndex(DATES, freq="M")),
    objects(list(pd.PeriodIndex(DATES, freq="M"))),
]
DURATIONS = [
    *(np.array(SPANS, f"m8[{unit}]") for unit in UNITS),
    *(pd.Series(SPANS), pl.Series(SPANS), *arrow(SPANS, pa.duration("s"))),
    *map(objects, (SPANS, [*map(pd.Timedelta, SPANS)], list(np.array(SPANS, "m8[s]")))),
]


def table(column):
    if isinstance(column, np.ndarray):
        return column[:, None]
    make = {pd.Series: pd.DataFrame, pl.Series: pl.DataFrame}.get(type(column), pa.table)
    return make({"0": column})


def coded(trained, new):
    return Coding.learn(table(trained)).encode(table(new))[:, 0]


@pytest.mark.parametrize(
    ("columns", "kind", "spans"),
    [
        (INSTANTS, "date", [time - datetime(1970, 1, 1) for time in NAIVE[1:]]),
        (WHOLE_DAYS, "date", [day - date(1970, 1, 1) for day in DATES[1:]]),
        (DURATIONS, "duration", SPANS[1:]),
    ],
)
def test_every_type_gives_the_same_days(columns, kind, spans):
    first = coded(columns[0], columns[0])
    np.testing.assert_allclose(first, [np.nan, *(span / DAY for span in spans)], rtol=1e-15)
    for column in columns:
        (code,) = Coding.learn(table(column)).columns
        assert (code.time, code.levels, code.marks_missing) == (kind, None, True)
        np.testing.assert_array_equal(coded(column, column), first)


@pytest.mark.parametrize(
    ("column", "days"),
    [
        (np.array(["2400-12-31"], "M8[D]"), (date(2400, 12, 31) - date(1970, 1, 1)).days),
        (objects([datetime(1200, 1, 1)]), (date(1200, 1, 1) - date(1970, 1, 1)).days),
        (np.array([10**18], "M8[as]"), 1 / 86_400),
        (np.array([-5], "m8[ns]"), -5e-9 / 86_400),
        (np.array([2], "m8[W]"), 14),
        (np.array([1], "m8[Y]"), 365.2425),
    ],
)
def test_far_dates_and_odd_units(column, days):
    assert coded(column, column)[0] == pytest.approx(days, rel=1e-15, abs=0)


def test_new_dates_may_be_iso_text_or_a_category():
    text = [time and time.isoformat() for time in AWARE]
    for new in (
        pd.Series(text),
        pl.Series(text),
        pd.Series(NAIVE, dtype="category"),
        objects(NAIVE[:2] + text[2:]),
    ):
        np.testing.assert_array_equal(coded(WHOLE_DAYS[0], new), coded(INSTANTS[0], INSTANTS[0]))
    assert coded(WHOLE_DAYS[0], np.array(["1970-02", "19700103", "1970-01-02 12:00Z"])).tolist() == [
        31,
        2,
        1.5,
    ]


@pytest.mark.parametrize("trained", [INSTANTS[0], DURATIONS[0], pd.Series([1.0, 2.0]), pd.Series(["a", "b"])])
def test_a_column_of_missing_cells_may_have_any_type(trained):
    for new in (np.array([np.nan]), objects([None]), pl.Series([None]), pd.Series([pd.NaT]), pa.nulls(1)):
        assert np.isnan(coded(trained, new)).all()


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        *((objects(DATES[1:]), new) for new in (np.array([1.5]), pd.Series([43861]), pd.Series([True]))),
        *((objects(DATES), new) for new in (pd.Series(SPANS), objects(SPANS))),
        *((objects(DATES), pd.Series([t])) for t in ("01/02/2020", "now", "2020-02-30", "1601011200000")),
        *((objects(SPANS), new) for new in (pd.Series(NAIVE), pd.Series([3]), pd.Series(["2020-01-31"]))),
        *((pd.Series([1.0, 2.0]), new) for new in (pd.Series(NAIVE), objects(DATES), pl.Series(SPANS))),
        (pd.Series(["a", "b"]), pd.Series(NAIVE)),
    ],
)
def test_another_kind_than_in_training_is_refused(trained, new):
    with pytest.raises(ValueError, match=r"column '?0'? of X .* in training, but holds"):
        coded(trained, new)


@pytest.mark.parametrize("other", [3, "soon", DAY])
def test_dates_among_other_cells_are_refused(other):
    for cells in ([DATES[1], other], [other, DATES[1]]):
        with pytest.raises(TypeError, match="column '0' of X holds"):
            Coding.learn(table(objects(cells)))


def test_categories_and_text_stay_categories():
    for column in (pd.Series(DATES * 3, dtype="category"), pd.Series([None, "1931-05-01", "2020-02-01"] * 3)):
        (code,) = Coding.learn(table(column)).columns
        assert (code.time, code.levels) == (None, ("1931-05-01", "2020-02-01"))


def test_a_saved_model_predicts_as_one_fitted_to_the_days(tmp_path):
    days = np.random.default_rng(0).integers(0, 20_000, 40)
    dated, plain = pd.DataFrame({"t": days.astype("M8[D]")}), pd.DataFrame({"t": days})
    fb.fit(dated, days > 9000, rng=0).save(tmp_path / "model.npz")
    expected = fb.fit(plain, days > 9000, rng=0).predict_proba(plain)
    np.testing.assert_array_equal(fb.load(tmp_path / "model.npz").predict_proba(dated), expected)


def test_dates_need_no_pandas():
    code = (
        "import sys, numpy as np, fastboot as fb;"
        "fb.fit(np.arange(20).astype('M8[D]')[:, None], [0, 1] * 10).predict([['1970-01-05']]);"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
