"""A kept column of dates is read as the dates that were written, or refused."""

import io

import numpy as np
import pandas as pd
import pytest

from fastboot.tables import read_inputs
from tests.tables.sample import FRAME, N_ROWS, cells, lines, read, text, warned, workbook

_rng = np.random.default_rng(1)
DAYS = pd.Series(pd.Timestamp("1950-01-01") + pd.to_timedelta(_rng.integers(0, 30_000, N_ROWS), "D"))
DAYS[7] = pd.NaT
CLOCKS = pd.Series(pd.to_timedelta(_rng.integers(0, 86_400, N_ROWS), "s"))
TIMES = DAYS + CLOCKS


def dated(column):
    return pd.concat([pd.Series(column, name="seen"), FRAME], axis="columns")


def new(content, kind="date", **options):
    file = io.BytesIO(
        content if isinstance(content, bytes) else lines("seen;x", *(f"{c};1" for c in content)).encode()
    )
    return read_inputs(file, {"seen": kind}, **options)["seen"].tolist()


def assert_read(content, expected, kind="date"):
    table = read(content, keep="seen")
    assert (table.columns["seen"], list(table.levels), table.warnings) == (kind, ["home town"], ())
    assert f"2 numeric, 1 {kind}, 1 categorical" in repr(table)
    assert table.X["seen"].tolist() == new(content, kind) == expected.tolist()


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        *((form, DAYS) for form in ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%Y%m%d")),
        *((form, DAYS) for form in ("%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%B %d, %Y")),
        *((form, DAYS.dt.to_period("M").dt.start_time) for form in ("%Y-%m", "%b %Y")),
        *((form, TIMES) for form in ("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S UTC", "%m/%d/%Y %I:%M:%S %p")),
        ("%Y-%m-%d %H:%M:%S+02:00", TIMES - pd.Timedelta(hours=2)),
    ],
)
def test_spellings(form, expected):
    assert_read(text(dated(TIMES.dt.strftime(form))).encode(), expected)


def test_excel():
    assert_read(workbook(data=cells(dated(TIMES))), TIMES)


def test_parquet():
    pytest.importorskip("pyarrow")
    zoned = TIMES.dt.as_unit("ns").dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    for column, expected in ((TIMES, TIMES), (zoned, TIMES), (DAYS.dt.date, DAYS)):
        assert_read(dated(column).to_parquet(), expected)


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_parquet_durations(unit):
    pytest.importorskip("pyarrow")
    spans = (TIMES - DAYS).dt.as_unit(unit)
    content = dated(spans).to_parquet()
    assert_read(content, spans, "duration")
    assert read(content).columns["seen"] == "duration"
    # A model of format 1 was trained on the bare counts.
    assert new(content, "numeric")[0] == spans[0] / pd.Timedelta(1, unit)


def test_durations_as_text():
    assert_read(text(dated((DAYS[0] + CLOCKS).dt.time)).encode(), CLOCKS, "duration")
    words = ["3 days", "1 day, 2:00:00", "-1 day, 23:00:00", "-1 days +23:00:00", "36:30:00"]
    assert new(words, "duration") == [pd.Timedelta(hours=hours) for hours in (72, 26, -1, -1, 36.5)]
    for word in ("3", "P1M", "2020-01-31"):
        with pytest.raises(ValueError, match=f"'{word}' on line 3, which is no duration"):
            new(["3 days", word], "duration")


def test_dates_are_left_out_or_categories_unless_kept():
    content = text(dated(DAYS))
    assert warned(read(content), "--keep seen uses it")
    assert read(content, keep="seen", categorical="seen").columns["seen"] == "categorical"


@pytest.mark.parametrize(
    ("usual", "odd", "fault"),
    [
        ("01/01/20{}", "01/02/2020", "the day or the month first"),
        ("13/01/20{}", "01/13/2020", "not written as"),
        ("13/01/20{}", "01.02.2020", "not written as"),
        ("20{}-01-01", "13/02/2020", "not written as"),
        *(("20{}-01-01", odd, "is no date") for odd in ("2021-02-29", "soon", "now", "2020-01-01 25:00")),
        *(("20{}-01-01", odd, "is no date") for odd in ("43831", "2020131", "2020-01-01 10:00 EST")),
        ("2020-01-01", "soon", "is no date"),
        ("20{}-01-01", "2020111 10:00", "is no date"),
        ("13/01/20{}", "13/01/20", "four digits"),
        ("20{}0101", "20210229", "is no date"),
    ],
)
def test_nothing_is_guessed(usual, odd, fault):
    words = [odd if row == 3 else usual.format(10 + row) for row in range(N_ROWS)]
    message = f"column 'seen' holds '{odd}' on line 5, which .*{fault}.*YYYY-MM-DD"
    with pytest.raises(ValueError, match=message + ", or give --categorical seen"):
        read(text(dated(words)), keep="seen")
    with pytest.raises(ValueError, match=message + "$"):
        new(words)


def test_a_word_among_compact_dates_must_be_declared():
    content = text(dated(DAYS.dt.strftime("%Y%m%d").fillna("soon")))
    with pytest.raises(ValueError, match=r"'seen' holds dates.*'soon'.*line 9.*--missing"):
        read(content, keep="seen")
    assert read(content, keep="seen", missing="soon").X["seen"].tolist() == DAYS.tolist()


def test_missing_cells_and_a_lone_date():
    assert new(["", "-", "soon"], missing="soon") == new(["", "NA", "?"], "duration") == [pd.NaT] * 3
    assert new(["05/05/2020"]) == new(["20200505.0"]) == [pd.Timestamp(2020, 5, 5)]


def test_years_of_two_digits_are_kept_as_categories_as_in_the_first_release():
    words = [f"03/2{row % 4}/20" for row in range(N_ROWS)]
    table = read(text(dated(words)), keep="seen")
    assert warned(table, "'seen' holds dates with years of two digits", "read as categories")
    assert table.X["seen"].tolist() == words
