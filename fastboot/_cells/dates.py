"""Read a column as dates or durations, or refuse where that would take a guess."""

import re
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from fastboot._cells.placeholders import without_placeholders
from fastboot._cells.texts import Texts
from fastboot._cells.words import Where, shown, word_key
from fastboot.exceptions import InputError

# No form has a year of two digits: neither its century nor its place could be told.
_FORMS = (
    *(
        mark.join(parts)
        for parts in (("%Y", "%m", "%d"), ("%d", "%m", "%Y"), ("%m", "%d", "%Y"))
        for mark in "-/."
    ),
    *("%Y-%m", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y"),
)
_DAY_AND_CLOCK = re.compile(r"(?=.*\d{4})(.+?)(?:(?:,?[ T]|(?<=\d{4}):)(\d\d?:\d\d.*?)(?: UTC)?)?")
_ISO = re.compile(r"[1-9]\d{3}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?", re.ASCII)
# A quarter, Stata's month, and pandas' week.
_PERIOD = re.compile(r"(\d{4})[ -]?Q([1-4])|(\d{4})M(0?[1-9]|1[0-2])|(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d")
# What databases write for no date, though no calendar has it.
_NO_DATE = re.compile(
    r"(0|0{1,4}([-/.]?0{1,4}){2}|9{2,4}([-/.]?9{2,4}){2}|9999[-/.]?00[-/.]?00)([ T][0:.]+Z?)?|-?INFINITY"
)
_CYCLE_YEARS, _CYCLE = 400, np.timedelta64(146_097, "D")  # after which the calendar repeats
_TWELVE_HOURS = re.compile(r"(0?[1-9]|1[0-2])(:\S+) ?([AP])M")
_DAY_FIRST, _MONTH_FIRST = (
    np.array([bool(re.match(start, form)) for form in _FORMS]) for start in ("%d.%m", "%m.%d")
)
_PART = r"\d+(\.\d+)? ?(days?|d|hours?|hrs?|h|minutes?|min|m|seconds?|sec|s)"
_DURATION = re.compile(
    rf"-?{_PART}( ?{_PART}){{0,3}}|(\d+ days? \+?|-\d+ days? \+)?\d+:[0-5]\d(:[0-5]\d(\.\d+)?)?"
    r"|p(?=.)(\d+d)?(t(?=.)(\d+h)?(\d+m)?(\d+(\.\d+)?s)?)?"
)
# These alone may as well be times of day, or metres, or the name of a level.
_DOUBTFUL_DURATION = re.compile(rf"([01]?\d|2[0-4]):.*|\d+:\d\d|-?{_PART}|p\d+d")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.])\d\d?\2(\d{4}|\d\d)|(19|20)\d\d-(0\d|1[0-2])"
    rf"|(\d\d?\.?[ /-]?)?{_MONTH}\.?[ /-]?(\d\d?,? )?(\d{{4}}|\d\d))([ T:]\d\d?:\d\d.*)?"
    r"|\d\d?:\d\d:\d\d(\.\d+)?( ?[AP]M)?|(19|20)\d\d([ -]?Q[1-4]|M(0?[1-9]|1[0-2]))|\d{4}-\d\d-\d\d/\d{4}-\d\d-\d\d",
    re.IGNORECASE,
)
_DATE_OR_CLOCK = re.compile(rf"{_DATE.pattern}|\d+:[0-5]\d( ?[AP]M)?", re.IGNORECASE)
_COMPACT_PLACEHOLDERS = (
    *(0, 1_01_01, 1000_01_01, 1753_01_01, 1800_01_01, 1899_12_30, 1899_12_31, 9999_00_00, 9999_99_99),
    *(
        year * 10_000 + day
        for year in (2199, 2200, 2262, 2500, 2999, 3000, 3999, 4000, 4712, 5999, 8888, 9000, 9998, 9999)
        for day in (1_01, 9_09, 12_30, 12_31)
    ),
)
_ENOUGH_VALUES = 20  # fewer arise by chance
_ADVICE = "(--missing WORD reads a word as missing)"


def lack_centuries(cells: object) -> bool:
    """Say whether every one of some words is a date whose year has two digits."""
    words = cells.words if isinstance(cells, Texts) else []
    return bool(words) and all(
        _DATE.fullmatch(word) and not re.search(r"\d{4}|^\d+:", word) for word in words
    )


def look_like_dates(cells: list[str] | NDArray[np.float64], share: float) -> bool:
    """Say whether this `share` of some different words are dates or times of day, or all of some numbers are."""
    if isinstance(cells, list):
        # A few such as 09:00 are the levels of a shift.
        form, words = (
            _DATE_OR_CLOCK if len(cells) > _ENOUGH_VALUES else _DATE,
            cells[:: len(cells) // 500 + 1],
        )
        return sum(bool(form.fullmatch(word)) for word in words) >= share * len(words)
    if len(cells) < _ENOUGH_VALUES or (cells[0] < 1900_01_01 and cells[0] not in _COMPACT_PLACEHOLDERS):
        return False
    cells = cells[~np.isin(cells, _COMPACT_PLACEHOLDERS)]
    if len(cells) < _ENOUGH_VALUES or cells.min() < 1900_01_01 or cells.max() > 2100_12_31:
        return False
    month, day = cells // 100 % 100, cells % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (day % 1 == 0)).all())


def _day_and_clock(word: str) -> tuple[str, str]:
    """Split a cell, with a month's name set off by spaces and the clock in 24 hours."""
    if period := _PERIOD.fullmatch(key := word_key(word).upper()):
        key = period[5] or f"{period[1] or period[3]}-{period[4] or 3 * int(period[2]) - 2:0>2}-01"
    if not (found := _DAY_AND_CLOCK.fullmatch("00010101" if key == "10101" else key)):
        return "", ""
    day, clock = found[1], found[2] or "00:00"
    if day.isdigit() and len(day) != 8:  # pandas would take 2020111 for a day in November
        return "", ""
    if re.search("[A-Z]", day):
        day = " ".join(re.findall(r"\d+|[A-Z]+", day))
    return day, _in_24_hours(clock)


def _in_24_hours(clock: str) -> str:
    half = _TWELVE_HOURS.fullmatch(clock.upper())
    return f"{int(half[1]) % 12 + 12 * (half[3] == 'P')}{half[2]}" if half else clock


def _readings(days: NDArray[Any]) -> NDArray[np.datetime64]:
    """(n_forms, n_days). Before release 3, pandas knows only the years 1677 to 2262, so others are moved there."""
    cycles, near = np.zeros(len(days), np.int64), days.copy()
    for place, day in enumerate(days):
        if (year := re.search(r"\d{4}", day)) and not "1800" <= year[0] < "2200":
            cycles[place], rest = divmod(int(year[0]) - 1800, _CYCLE_YEARS)
            near[place] = day.replace(year[0], str(1800 + rest), 1)
    return np.array([_parsed(near, form) for form in _FORMS]) + cycles * _CYCLE


def _parsed(words: NDArray[Any], form: str) -> NDArray[np.datetime64]:
    import pandas as pd

    times = pd.to_datetime(words, format=form, errors="coerce", utc=True)
    return times.tz_convert(None).to_numpy().astype("datetime64[us]")


def _refuse(where: Where, texts: Texts, faulty: NDArray[np.bool_], fault: str) -> NoReturn:
    row = int(np.append(faulty, False)[texts.codes].argmax())
    raise InputError(f"{where} holds {shown(texts.words[texts.codes[row]])} {where.row(row)}, which {fault}")


def _duration_key(word: str) -> str:
    """Python writes "-1 day, 23:00:00" for what pandas knows as "-1 day +23:00:00"."""
    key = _in_24_hours(word_key(word).replace(", ", " +"))
    return key if key.startswith("-") else key.replace("+", "")


def are_durations(words: list[str]) -> bool:
    """Say whether all the words are durations, and some can be nothing else."""
    return all(_DURATION.fullmatch(_duration_key(word)) for word in words) and not all(
        _DOUBTFUL_DURATION.fullmatch(_duration_key(word)) for word in words
    )


def read_durations(where: Where, texts: Texts, also: str = "") -> NDArray[np.timedelta64]:
    """Return (n_rows,) durations. `also` ends an error with another way out."""
    import pandas as pd

    keys = [key if _DURATION.fullmatch(key) else "NaT" for key in map(_duration_key, texts.words)]
    keys = [key.upper() if key[0] == "p" else key + ":00" * (key.count(":") == 1) for key in keys]
    spans = pd.to_timedelta(
        [re.sub(r"d\b", "D", key.replace("hrs", "h")) for key in keys], errors="coerce"
    ).to_numpy()
    if (unread := np.isnat(spans)).any():
        _refuse(
            where, texts, unread, f"is no duration {_ADVICE}; write the durations as 3 days 04:30:00{also}"
        )
    return np.append(spans, np.timedelta64("NaT", "us"))[texts.codes]


def read_dates(
    where: Where,
    texts: Texts,
    day_first: bool | None = None,
    also: str = "",
    warnings: list[str] | None = None,
) -> tuple[NDArray[np.datetime64], bool | None]:
    """Return (n_rows,) dates in UTC, and whether the day comes before the month, if the cells say so.

    `day_first` is what they said in training. `also` ends an error with another way out. `warnings` is for
    new rows.
    """
    import pandas as pd

    def refuse(faulty: NDArray[np.bool_], fault: str) -> NoReturn:
        _refuse(where, texts, faulty, f"{fault}; write the dates as YYYY-MM-DD{also}")

    # Most dates are written so, and NumPy reads them a hundred times as fast.
    if all(map(_ISO.fullmatch, texts.words)):
        with suppress(ValueError):
            return np.array([*texts.words, "NaT"], "datetime64[us]")[texts.codes], None
    if any(_NO_DATE.fullmatch(word.strip().upper()) for word in texts.words):
        texts = texts.without(lambda word: bool(_NO_DATE.fullmatch(word.strip().upper())))
    cells = np.array([_day_and_clock(word) for word in texts.words], dtype=object).reshape(-1, 2)
    codes, days = pd.factorize(cells[:, 0])
    readings = _readings(days)
    fits: NDArray[Any] = ~np.isnat(readings)
    clocks = _parsed("1970-01-01 " + cells[:, 1], "ISO8601") - np.datetime64("1970-01-01")
    if (unread := ~fits[:, codes].any(axis=0) | np.isnat(clocks)).any():
        refuse(unread, f"is no date with a year of four digits {_ADVICE}")
    if not fits.all(axis=1).any():
        # A program may have put in 9999-12-31, however the others are written.
        own = readings[fits.argmax(axis=0), np.arange(len(days))]
        alien = np.isnat(without_placeholders(own))
        readings[:, alien], fits[:, alien] = own[alien], True
    if not (forms := fits.all(axis=1)).any():
        refuse(~fits[fits.sum(axis=1).argmax(), codes], "is not written as the column's other dates are")
    either = (fits[_DAY_FIRST] & fits[_MONTH_FIRST] & (readings[_DAY_FIRST] != readings[_MONTH_FIRST])).any(
        axis=0
    )
    if either.any() and day_first is not None:
        forms &= _DAY_FIRST if day_first else _MONTH_FIRST
        if not forms.any():
            first = "day" if day_first else "month"
            refuse(either[codes], f"had the {first} first in training, but is among dates that have not")
    if either.any() and forms.sum() > 1:
        refuse(either[codes], "may have the day or the month first, and no other cell says which")
    form = forms.argmax()
    if either.any() and day_first is None and warnings is not None:
        warnings.append(
            f"{where} was read with the {'day' if _DAY_FIRST[form] else 'month'} first, as some of its dates show; "
            "the model knows no order, so dates as YYYY-MM-DD are safer"
        )
    says = forms.sum() == 1 and (_DAY_FIRST | _MONTH_FIRST)[form]
    dates = np.append(readings[form, codes] + clocks, np.datetime64("NaT", "us"))[texts.codes]
    return dates, bool(_DAY_FIRST[form]) if says else None


def read_new_times(
    where: Where, texts: Texts, are_spans: bool, day_first: bool | None, warnings: list[str]
) -> NDArray[Any]:
    """Read a column that a model knows as durations, or as dates."""
    return read_durations(where, texts) if are_spans else read_dates(where, texts, day_first, "", warnings)[0]
