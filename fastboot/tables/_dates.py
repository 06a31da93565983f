"""Read a column as dates or durations, or refuse where that would take a guess."""

import re
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from fastboot.tables._columns import Column, Numbers, Texts
from fastboot.tables._words import MissingWords, shown, word_key

# No form has a year of two digits: neither its century nor its place could be told.
_FORMS = (
    *(
        mark.join(parts)
        for parts in (("%Y", "%m", "%d"), ("%d", "%m", "%Y"), ("%m", "%d", "%Y"))
        for mark in "-/."
    ),
    *("%Y-%m", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y"),
)
_DAY_AND_CLOCK = re.compile(r"(?=.*\d{4})(.+?)(?:,?[ T](\d\d?:\d\d.*?)(?: UTC)?)?")
_TWELVE_HOURS = re.compile(r"(0?[1-9]|1[0-2])(:\S+) ?([AP])M")
_DURATION = re.compile(r"-?\d+ days?|(\d+ days? \+?|-\d+ days? \+)?\d+:[0-5]\d:[0-5]\d(\.\d+)?")


def _texts(column: Column, missing: MissingWords) -> Texts:
    if isinstance(column, Numbers):
        values, codes = np.unique(column.values, return_inverse=True)
        column = Texts(codes, [f"{value:.0f}" if value == value else "" for value in values.tolist()])
    return column.renamed([None if missing.in_numbers(word) else word for word in column.words])


def _day_and_clock(word: str) -> tuple[str, str]:
    """Split a cell, with a month's name set off by spaces and the clock in 24 hours."""
    if not (found := _DAY_AND_CLOCK.fullmatch(word_key(word).upper())):
        return "", ""
    day, clock = found[1], found[2] or "00:00"
    if day.isdigit() and len(day) != 8:  # pandas would take 2020111 for a day in November
        return "", ""
    if re.search("[A-Z]", day):
        day = " ".join(re.findall(r"\d+|[A-Z]+", day))
    if half := _TWELVE_HOURS.fullmatch(clock):
        clock = f"{int(half[1]) % 12 + 12 * (half[3] == 'P')}{half[2]}"
    return day, clock


def _parsed(words: NDArray[Any], form: str) -> NDArray[np.datetime64]:
    import pandas as pd

    times = pd.to_datetime(words, format=form, errors="coerce", utc=True)
    return times.tz_convert(None).to_numpy().astype("datetime64[us]")


def read_times(
    name: str,
    column: Column,
    lines: NDArray[np.int64],
    missing: MissingWords,
    *,
    durations: bool,
    also: str = "",
) -> NDArray[Any]:
    """Return (n_rows,) datetime64 in UTC, or timedelta64. `also` ends an error with another way out."""
    import pandas as pd

    texts = _texts(column, missing)

    def refuse(faulty: NDArray[np.bool_], fault: str) -> NoReturn:
        row = np.append(faulty, False)[texts.codes].argmax()
        cell = shown(texts.words[texts.codes[row]])
        way = "the durations as 3 days 04:30:00" if durations else "the dates as YYYY-MM-DD"
        raise ValueError(
            f"column {name!r} holds {cell} on line {lines[row]}, which {fault}; write {way}{also}"
        )

    unreadable = "(--missing WORD reads a word as missing)"
    if isinstance(column, Numbers) and len(column.stray_rows):
        raise ValueError(f"column {name!r} holds dates, but has {column.strays(lines)} {unreadable}")
    if durations:
        # Python writes "-1 day, 23:00:00" for what pandas knows as "-1 day +23:00:00".
        words = [word_key(word).replace(", ", " +") for word in texts.words]
        words = [word.replace("+", "") if word[0] != "-" else word for word in words]
        spans = pd.to_timedelta(
            [word if _DURATION.fullmatch(word) else "NaT" for word in words], errors="coerce"
        )
        if spans.hasnans:
            refuse(np.isnat(spans.to_numpy()), f"is no duration {unreadable}")
        return np.append(spans.to_numpy(), np.timedelta64("NaT", "us"))[texts.codes]

    cells = np.array([_day_and_clock(word) for word in texts.words], dtype=object).reshape(-1, 2)
    codes, days = pd.factorize(cells[:, 0])
    readings = np.array([_parsed(days, form) for form in _FORMS])  # (n_forms, n_days)
    fits = ~np.isnat(readings)
    clocks = _parsed("1970-01-01 " + cells[:, 1], "ISO8601") - np.datetime64("1970-01-01")
    if (unread := ~fits.any(axis=0)[codes] | np.isnat(clocks)).any():
        refuse(unread, f"is no date with a year of four digits {unreadable}")
    if not len(readings := readings[fits.all(axis=1)]):
        refuse(~fits[fits.sum(axis=1).argmax(), codes], "is not written as the column's other dates are")
    if (ambiguous := (readings != readings[0]).any(axis=0)).any():
        refuse(ambiguous[codes], "may have the day or the month first, and no other cell says which")
    return np.append(readings[0, codes] + clocks, np.datetime64("NaT", "us"))[texts.codes]
