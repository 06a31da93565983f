"""From a column of text or of numbers to what it stands for. Files and frames both come this way."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import (
    MissingWords,
    Numbers,
    Spelling,
    Texts,
    Where,
    are_durations,
    lack_centuries,
    look_like_dates,
    read_dates,
    read_durations,
    usual_offset,
    without_placeholders,
)
from fastboot._data.frames.times import times_in
from fastboot._data.screening.variables import Variable

# Of a column's different words, so many must be dates. If it was asked for, half are enough, so that a few dates with
# a slip among them get an error and do not become levels.
_DATES, _DATES_IF_KEPT = 0.9, 0.5
# Codes take up under one in so many of the numbers in their range.
_SPARSE = 5


def are_padded_codes(column: Numbers) -> bool:
    """Whether whole numbers have leading zeros, as postcodes do, and are not just counts in a field of fixed width."""
    if not (padded := column.signs.get("padded")) or (column.values > np.floor(column.values)).any():
        return False
    distinct = np.unique(column.values[~np.isnan(column.values)])
    fill_the_width = distinct[-1] >= 10 ** (len(padded) - 1)
    return bool(
        fill_the_width
        and np.ptp(distinct) > _SPARSE * len(distinct)
        and 2 * len(distinct) < len(column.values)
    )


def of_times(name: str, times: NDArray[Any], spelling: Spelling, is_written_date: bool = False) -> Variable:
    """Of datetime64 or timedelta64 `times`."""
    read = times_in(name, times)
    assert read
    return Variable(
        name, read.kind, read.days, spelling=spelling, cells=times, is_written_date=is_written_date
    )


def _read_times(where: Where, texts: Texts, are_spans: bool, also: str) -> tuple[NDArray[Any], Spelling]:
    # A time of day is the duration since midnight.
    if are_spans or re.match(r"\d+:", texts.words[texts.counts().argmax()]):
        return read_durations(where, texts, also), Spelling()
    dates, day_first = read_dates(where, texts, also=also)
    return without_placeholders(dates), Spelling(day_first=day_first, utc_offset=usual_offset(texts))


def time_texts(where: Where, column: Numbers | Texts, missing: MissingWords) -> Texts:
    texts = column if isinstance(column, Texts) else column.compact_dates(where)
    return texts.without(missing.in_numbers)


def written_times(
    where: Where, column: Numbers | Texts, missing: MissingWords, is_kept: bool, also: str = ""
) -> Variable | None:
    """Read it as dates, times of day or durations, if it holds those.

    Dates that cannot be read without a guess stay text, to be left out; if the column `is_kept`, they are an error,
    which `also` ends with another way out.
    """
    are_spans = isinstance(column, Texts) and bool(column.words) and are_durations(column.words)
    cells = column.words if isinstance(column, Texts) else column.values[~np.isnan(column.values)]
    if not are_spans and not (len(cells) and look_like_dates(cells, _DATES_IF_KEPT if is_kept else _DATES)):
        return None
    if is_kept and lack_centuries(column):
        return None
    with suppress(*[] if is_kept or are_spans else [ValueError]):
        times, spelling = _read_times(where, time_texts(where, column, missing), are_spans, also)
        return of_times(where.name, times, spelling, is_written_date=not are_spans)
    texts = (
        column
        if isinstance(column, Texts)
        else replace(column, stray_rows=np.empty(0, np.intp)).compact_dates(where)
    )
    return Variable.of_texts(where.name, texts, is_written_date=True)
