"""Recognise the dates, durations and zero-padded codes that a file or a frame holds as text or as numbers."""

import re
from typing import Any

import numpy as np

from fastboot._arrays import Array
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
from fastboot.exceptions import InputError

# Of a column's different words, so many must be dates. If it was asked for, half are enough, so that a few dates with
# a slip among them get an error and do not become levels.
_DATES, _DATES_IF_KEPT = 0.9, 0.5
# Codes take up under one in so many of the numbers in their range.
_SPARSE = 5


def are_padded_codes(column: Numbers) -> bool:
    """Whether whole numbers have leading zeros, as postcodes do, and are not just counts in a field of fixed width."""
    if not (padded := column.examples.get("padded")) or (column.values > np.floor(column.values)).any():
        return False
    distinct = np.unique(column.values[~np.isnan(column.values)])
    fill_the_width = distinct[-1] >= 10 ** (len(padded) - 1)
    are_sparse, repeat = np.ptp(distinct) > _SPARSE * len(distinct), 2 * len(distinct) < len(column.values)
    return bool(fill_the_width and are_sparse and repeat)


def time_variable(name: str, times: Array, **others: Any) -> Variable:
    """The variable of datetime64 or timedelta64 `times`."""
    read = times_in(name, times)
    assert read
    return Variable(name, read.kind, read.days, cells=times, **others)


def _read_times(where: Where, texts: Texts, is_duration: bool, advice: str) -> tuple[Array, Spelling]:
    # A time of day is the duration since midnight.
    if is_duration or re.match(r"\d+:", texts.words[texts.counts().argmax()]):
        return read_durations(where, texts, advice), Spelling()
    dates, day_first = read_dates(where, texts, advice=advice)
    return without_placeholders(dates), Spelling(day_first=day_first, utc_offset=usual_offset(texts))


def time_texts(where: Where, column: Numbers | Texts, missing: MissingWords) -> Texts:
    """A column of dates or durations as text, without its missing cells."""
    if isinstance(column, Numbers) and len(column.stray_rows):
        raise InputError(f"{where} holds dates, but has {column.strays(where)}; name a word with --missing")
    texts = column if isinstance(column, Texts) else column.as_compact_dates()
    return texts.without(missing.in_numbers)


def parse_times(
    where: Where, column: Numbers | Texts, missing: MissingWords, is_kept: bool, advice: str = ""
) -> Variable | None:
    """Read it as dates, times of day or durations, if it holds those.

    Dates that cannot be read without a guess stay text, to be left out. If the column `is_kept` they are an error,
    to whose message `advice` is added.
    """
    words = column.words if isinstance(column, Texts) else []
    cells = words if isinstance(column, Texts) else column.values[~np.isnan(column.values)]
    is_duration = are_durations(words)
    if not is_duration and not (len(cells) and look_like_dates(cells, _DATES_IF_KEPT if is_kept else _DATES)):
        return None
    if is_kept and lack_centuries(words):
        return None
    try:
        times, spelling = _read_times(where, time_texts(where, column, missing), is_duration, advice)
        return time_variable(where.name, times, spelling=spelling, is_parsed_date=not is_duration)
    except ValueError:
        if is_kept or is_duration:
            raise
    texts = column if isinstance(column, Texts) else column.as_compact_dates()
    return Variable.of_texts(where.name, texts, is_parsed_date=True)
