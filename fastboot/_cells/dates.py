"""Read a column of text as dates or durations, or refuse where that would take a guess."""

import re
from collections import Counter
from contextlib import suppress
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Flags
from fastboot._cells.number_column import Numbers
from fastboot._cells.placeholder_dates import without_placeholders
from fastboot._cells.text_column import Texts
from fastboot._cells.words import MissingWords, Where, shown, word_key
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
_DAY_FIRST = np.array([bool(re.match("%d.%m", form)) for form in _FORMS])
_MONTH_FIRST = np.array([bool(re.match("%m.%d", form)) for form in _FORMS])
_PART = r"\d+(\.\d+)? ?(days?|d|hours?|hrs?|h|minutes?|min|m|seconds?|sec|s)"
_DURATION = re.compile(
    rf"-?{_PART}( ?{_PART}){{0,3}}|(\d+ days? \+?|-\d+ days? \+)?\d+:[0-5]\d(:[0-5]\d(\.\d+)?)?"
    r"|p(?=.)(\d+d)?(t(?=.)(\d+h)?(\d+m)?(\d+(\.\d+)?s)?)?"
)
# A column of only these may as well be times of day, or metres, or the name of a level.
_AMBIGUOUS_DURATION = re.compile(rf"([01]?\d|2[0-4]):.*|\d+:\d\d|-?{_PART}|p\d+d")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.])\d\d?\2(\d{4}|\d\d)|(19|20)\d\d-(0\d|1[0-2])"
    rf"|(\d\d?\.?[ /-]?)?{_MONTH}\.?[ /-]?(\d\d?,? )?(\d{{4}}|\d\d))([ T:]\d\d?:\d\d.*)?"
    r"|\d\d?:\d\d:\d\d(\.\d+)?( ?[AP]M)?|(19|20)\d\d([ -]?Q[1-4]|M(0?[1-9]|1[0-2]))|\d{4}-\d\d-\d\d/\d{4}-\d\d-\d\d",
    re.IGNORECASE,
)
_DATE_OR_CLOCK = re.compile(rf"{_DATE.pattern}|\d+:[0-5]\d( ?[AP]M)?", re.IGNORECASE)
_YEAR_OR_HOUR = re.compile(r"\d{4}|^\d+:")
# Numbers in the form YYYYMMDD that stand for no date.
_COMPACT_PLACEHOLDERS = (
    *(0, 1_01_01, 1000_01_01, 1753_01_01, 1800_01_01, 1899_12_30, 1899_12_31, 9999_00_00, 9999_99_99),
    *(
        year * 10_000 + day
        for year in (2199, 2200, 2262, 2500, 2999, 3000, 3999, 4000, 4712, 5999, 8888, 9000, 9998, 9999)
        for day in (1_01, 9_09, 12_30, 12_31)
    ),
)
_OFFSET = re.compile(r"\d:\d\d(?:[.,]\d+)? ?(?:Z|UTC|([+-])(\d\d?):?(\d\d)?(?: UTC)?)\s*$", re.IGNORECASE)
_ENOUGH_VALUES = 20  # fewer arise by chance
_ADVICE = "(--missing WORD reads a word as missing)"


def lack_centuries(words: list[str]) -> bool:
    """Whether every word is a date whose year has two digits."""
    return bool(words) and all(_DATE.fullmatch(word) and not _YEAR_OR_HOUR.search(word) for word in words)


def look_like_dates(cells: list[str] | Doubles, share: float) -> bool:
    """Whether at least this `share` of distinct words are dates or times of day, or all numbers are as 20200131."""
    if isinstance(cells, list):
        # A few such as 09:00 are the levels of a shift.
        form = _DATE_OR_CLOCK if len(cells) > _ENOUGH_VALUES else _DATE
        words = cells[:: len(cells) // 500 + 1]
        return sum(bool(form.fullmatch(word)) for word in words) >= share * len(words)
    if len(cells) < _ENOUGH_VALUES or cells.max() < 1900_01_01:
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


def _readings(days: Array) -> NDArray[np.datetime64]:
    """(n_forms, n_days) each day read in each of `_FORMS`, with NaT where it does not fit.

    Before release 3, pandas knows only the years 1677 to 2262, so others are moved there and back.
    """
    cycles, near = np.zeros(len(days), np.int64), days.copy()
    for index, day in enumerate(days):
        if (year := re.search(r"\d{4}", day)) and not "1800" <= year[0] < "2200":
            cycles[index], rest = divmod(int(year[0]) - 1800, _CYCLE_YEARS)
            near[index] = day.replace(year[0], str(1800 + rest), 1)
    return np.array([_parsed(near, form) for form in _FORMS]) + cycles * _CYCLE


def _parsed(words: Array, form: str) -> NDArray[np.datetime64]:
    import pandas as pd

    times = pd.to_datetime(words, format=form, errors="coerce", utc=True)
    return times.tz_convert(None).to_numpy().astype("datetime64[us]")


def _refuse(where: Where, texts: Texts, faulty: Flags, fault: str) -> NoReturn:
    row = int(texts.by_row(faulty, False).argmax())
    raise InputError(f"{where} holds {shown(texts.words[texts.codes[row]])} {where.row(row)}, which {fault}")


def _duration_key(word: str) -> str:
    """Python writes "-1 day, 23:00:00" for what pandas knows as "-1 day +23:00:00"."""
    key = _in_24_hours(word_key(word).replace(", ", " +"))
    return key if key.startswith("-") else key.replace("+", "")


def are_durations(words: list[str]) -> bool:
    """Say whether all the words are durations, and some can be nothing else."""
    all_fit = all(map(_DURATION.fullmatch, map(_duration_key, words)))
    return all_fit and not all(map(_AMBIGUOUS_DURATION.fullmatch, map(_duration_key, words)))


def read_durations(where: Where, texts: Texts, advice: str = "") -> NDArray[np.timedelta64]:
    """Return (n_rows,) durations. `advice` is added to the message of an error."""
    import pandas as pd

    spans = pd.to_timedelta(list(map(_duration_for_pandas, texts.words)), errors="coerce").to_numpy()
    if (unread := np.isnat(spans)).any():
        fault = f"is no duration {_ADVICE}; write the durations as 3 days 04:30:00{advice}"
        _refuse(where, texts, unread, fault)
    return texts.by_row(spans, np.timedelta64("NaT", "us"))


def _duration_for_pandas(word: str) -> str:
    if not _DURATION.fullmatch(key := _duration_key(word)):
        return "NaT"
    if key.startswith("p"):
        return key.upper()
    return re.sub(r"d\b", "D", (f"{key}:00" if key.count(":") == 1 else key).replace("hrs", "h"))


def plain_dates(texts: Texts) -> NDArray[np.datetime64] | None:
    """Return (n_rows,) dates if all are as 2020-01-31 09:30. Most are, and NumPy reads them a hundred times as fast."""
    if all(map(_ISO.fullmatch, texts.words)):
        with suppress(ValueError):
            return np.array([*texts.words, "NaT"], "datetime64[us]")[texts.codes]
    return None


def read_dates(
    where: Where,
    texts: Texts,
    day_first: bool | None = None,
    advice: str = "",
    warnings: list[str] | None = None,
) -> tuple[NDArray[np.datetime64], bool | None]:
    """Return (n_rows,) dates in UTC, and whether the day comes before the month, if the cells show it.

    `day_first` is what training showed. `advice` is added to the message of an error. `warnings` is for new rows.
    """
    import pandas as pd

    def refuse(faulty: Flags, fault: str) -> NoReturn:
        _refuse(where, texts, faulty, f"{fault}; write the dates as YYYY-MM-DD{advice}")

    if (dates := plain_dates(texts)) is not None:
        return dates, None
    if any(_NO_DATE.fullmatch(word.strip().upper()) for word in texts.words):
        texts = texts.without(lambda word: bool(_NO_DATE.fullmatch(word.strip().upper())))
    cells = np.array([_day_and_clock(word) for word in texts.words], dtype=object).reshape(-1, 2)
    codes, days = pd.factorize(cells[:, 0])
    readings = _readings(days)
    fits: Array = ~np.isnat(readings)
    clocks = _parsed("1970-01-01 " + cells[:, 1], "ISO8601") - np.datetime64("1970-01-01")
    if (unread := ~fits[:, codes].any(axis=0) | np.isnat(clocks)).any():
        refuse(unread, f"is no date with a year of four digits {_ADVICE}")
    if not fits.all(axis=1).any():
        # A program may have put in 9999-12-31, however the others are written.
        any_reading = readings[fits.argmax(axis=0), np.arange(len(days))]
        is_placeholder = np.isnat(without_placeholders(any_reading))
        readings[:, is_placeholder], fits[:, is_placeholder] = any_reading[is_placeholder], True
    if not (forms := fits.all(axis=1)).any():
        refuse(~fits[fits.sum(axis=1).argmax(), codes], "is not written as the column's other dates are")
    orders_differ = readings[_DAY_FIRST] != readings[_MONTH_FIRST]
    ambiguous = (fits[_DAY_FIRST] & fits[_MONTH_FIRST] & orders_differ).any(axis=0)
    if ambiguous.any() and day_first is not None:
        forms &= _DAY_FIRST if day_first else _MONTH_FIRST
        if not forms.any():
            first = "day" if day_first else "month"
            refuse(ambiguous[codes], f"had the {first} first in training, but is among dates that have not")
    if ambiguous.any() and forms.sum() > 1:
        refuse(ambiguous[codes], "may have the day or the month first, and no other cell says which")
    form = forms.argmax()
    if ambiguous.any() and day_first is None and warnings is not None:
        warnings.append(
            f"{where} was read with the {'day' if _DAY_FIRST[form] else 'month'} first, as some of its dates show; "
            "the model knows no order, so dates as YYYY-MM-DD are safer"
        )
    shows_order = forms.sum() == 1 and (_DAY_FIRST | _MONTH_FIRST)[form]
    dates = texts.by_row(readings[form, codes] + clocks, np.datetime64("NaT", "us"))
    return dates, bool(_DAY_FIRST[form]) if shows_order else None


def time_texts(where: Where, column: Numbers | Texts, missing: MissingWords) -> Texts:
    """A column of dates or durations as text, without its missing cells."""
    if isinstance(column, Numbers) and len(column.stray_rows):
        raise InputError(f"{where} holds dates, but has {column.strays(where)}; name a word with --missing")
    texts = column if isinstance(column, Texts) else column.as_compact_dates()
    return texts.without_missing(missing)


def read_new_times(
    where: Where, texts: Texts, is_duration: bool, day_first: bool | None, warnings: list[str]
) -> Array:
    """Read new rows of a column that held durations, or dates, in training."""
    if is_duration:
        return read_durations(where, texts)
    return read_dates(where, texts, day_first, warnings=warnings)[0]


def _seconds_ahead(word: str) -> float:
    if not (found := _OFFSET.search(word)):
        return np.nan
    return (-60 if found[1] == "-" else 60) * (60 * int(found[2] or 0) + int(found[3] or 0))


def written_offsets(texts: Texts) -> Doubles:
    """Return (n_rows,) seconds ahead of UTC, as in 09:30+01:00, with NaN for a cell that does not say."""
    return np.array([*map(_seconds_ahead, texts.words), np.nan])[texts.codes]


def usual_offset(texts: Texts) -> int | None:
    """Return the commonest offset in seconds, or None if most cells have none."""
    sample = texts.words[:: len(texts.words) // 2000 + 1]
    offsets = Counter(None if np.isnan(ahead) else int(ahead) for ahead in map(_seconds_ahead, sample))
    return max(offsets, key=offsets.__getitem__, default=None)
