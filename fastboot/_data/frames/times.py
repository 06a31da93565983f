"""Dates and durations, of any library and unit, as days. Dates count from 1970 in UTC."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from fastboot._arrays import Array, Doubles, as_array, is_missing, is_number
from fastboot._cells import MissingWords, Texts, Where, iso_date, plain_dates, read_new_times, written_offsets
from fastboot._data.frames.clock import EPOCH
from fastboot._data.warning import collected_warnings
from fastboot.exceptions import InputError, InputTypeError

DATE, DURATION = "date", "duration"

_PER_DAY = {"s": 86_400, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


@dataclass(frozen=True)
class Times:
    """A column of dates or of durations: (n_rows,) `days`, with NaN for missing."""

    days: Doubles
    kind: str


def time_array(column: Any) -> Array:
    """As `as_array`, but without a Python object for each cell where pandas would make one."""
    dtype = column.dtype
    if hasattr(dtype, "pyarrow_dtype") and dtype.kind in "mM":
        column = column.array.__arrow_array__()
    elif getattr(dtype, "tz", None) is not None:
        column = column.dt.tz_convert(None)
    elif type(dtype).__name__ == "PeriodDtype":
        column = column.dt.start_time
    return as_array("X", column)


def zone_of(column: Any) -> tzinfo | None:
    """The time zone of a column of dates, if it has one."""
    dtype = getattr(column.dtype, "pyarrow_dtype", column.dtype)
    zone = getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None)
    if str(dtype).lower() == "object":
        zone = getattr(next((cell for cell in column if not is_missing(cell)), None), "tzinfo", None)
    if not isinstance(zone, str):
        return zone
    return datetime.strptime(zone, "%z").tzinfo if zone[0] in "+-" else ZoneInfo(zone)


def _array_days(values: Array) -> Doubles:
    """Whole days and the rest are found exactly, so that the unit leaves no trace in the rounding."""
    unit, kind = np.datetime_data(values.dtype)[0], values.dtype.kind
    if unit in ("ns", "ps", "fs", "as"):
        # A date in float64 days can hardly tell microseconds apart, and Python's own dates stop there.
        unit = "us" if kind == "M" else "ns"
    elif unit not in _PER_DAY:
        unit = "s"
    whole, rest = np.divmod(values.astype(f"{kind}8[{unit}]").astype(np.int64), _PER_DAY[unit])
    days = whole + rest / _PER_DAY[unit]
    # Just below zero, the sum above would lose a short duration's digits.
    days = np.where(whole == -1, (rest - _PER_DAY[unit]) / _PER_DAY[unit], days)
    return np.where(np.isnat(values), np.nan, days)


def _kind_of(cell: Any) -> str | None:
    if isinstance(cell, date | np.datetime64) or type(cell).__name__ == "Period":
        return DATE
    return DURATION if isinstance(cell, timedelta | np.timedelta64 | time) else None


def _cell_days(cell: Any) -> float:
    """The same sums as `_array_days`, for one date or duration. A time of day is the duration since midnight."""
    if isinstance(cell, time):
        cell = datetime.combine(date.min, cell, None) - datetime.min
    if type(cell).__name__ == "Period":
        cell = cell.start_time
    if hasattr(cell, "asm8"):  # pandas' own, in UTC
        cell = cell.asm8
    if isinstance(cell, np.generic):
        return float(_array_days(np.array([cell]))[0])
    if isinstance(cell, datetime):
        cell = (cell.replace(tzinfo=UTC) if cell.utcoffset() is None else cell) - EPOCH
    elif isinstance(cell, date):
        cell -= EPOCH.date()
    day = timedelta(days=1)
    return float(cell / day if cell.days == -1 else cell.days + cell % day / day)


def times_in(what: str, values: Array) -> Times | None:
    """Return a column as days if it holds dates or durations."""
    if values.dtype.kind in "mM":
        return Times(_array_days(values), DATE if values.dtype.kind == "M" else DURATION)
    if values.dtype.kind != "O":
        return None
    first = next((cell for cell in values if hasattr(cell, "__len__") or not is_missing(cell)), None)
    if (kind := _kind_of(first)) is None:
        return None
    for cell in values:
        if _kind_of(cell) != kind and (hasattr(cell, "__len__") or not is_missing(cell)):
            raise InputTypeError(f"{what} holds both {kind}s and {cell!r}")
    return Times(np.array([np.nan if is_missing(cell) else _cell_days(cell) for cell in values]), kind)


def _with_compact_dates(cells: list[Any]) -> list[Any]:
    """Numbers such as 20211227 become text. Among them, and only there, 0 is no date."""
    are_compact = [is_number(cell) and 1e7 <= cell < 1e8 and cell % 1 == 0 for cell in cells]
    if not any(are_compact):
        return cells
    return [
        f"{cell:.0f}" if is_compact or (is_number(cell) and cell == 0) else cell
        for cell, is_compact in zip(cells, are_compact, strict=True)
    ]


def days_in(
    what: str, where: Where, values: Array | Texts, kind: str, missing: MissingWords, day_first: bool | None
) -> tuple[Doubles, Doubles]:
    """Read a column that was of this `kind` in training. Its text is read as in a file.

    Also return the seconds by which each cell says that it is ahead of UTC, or NaN.
    """
    rows: Array | slice = slice(None)
    if isinstance(values, Texts):
        if kind == DATE and not missing.declared and (dates := plain_dates(values)) is not None:
            values = dates
        else:  # each word is read once
            rows, values = values.codes, np.array([*values.words, None], object)
    offsets = np.full(len(values), np.nan)
    if values.dtype.kind in "mM" and values.ndim == 1:
        if _kind_of(values[0]) != kind and not np.isnat(values).all():
            raise InputError(f"{what} held {kind}s in training, but holds {_kind_of(values[0])}s")
        return _array_days(values), offsets
    days, codes, words = np.full(len(values), np.nan), np.full(len(values), -1), dict[str, int]()
    for row, cell in enumerate(_with_compact_dates(values.tolist()) if kind == DATE else values.tolist()):
        may_be_iso = isinstance(cell, str) and kind == DATE and not missing.is_declared(cell)
        read = iso_date(cell) if may_be_iso else cell
        if _kind_of(read) == kind and not is_missing(read):
            days[row] = _cell_days(read)
            if isinstance(read, datetime) and (ahead := read.utcoffset()) is not None:
                offsets[row] = ahead.total_seconds()
        elif isinstance(cell, str):
            codes[row] = words.setdefault(cell, len(words))
        elif hasattr(cell, "__len__") or not is_missing(cell):
            way = "dates, or text such as '2020-01-31'" if kind == DATE else "durations, such as timedelta64"
            raise InputError(f"{what} held {kind}s in training, but holds {cell!r}; pass {way}")
    days, offsets, codes = days[rows], offsets[rows], codes[rows]
    if words and (texts := Texts(codes, list(words)).without_missing(missing)).words:
        try:
            with collected_warnings() as warnings:
                times = read_new_times(where, texts, kind == DURATION, day_first, warnings)
        except ValueError as error:
            fault = str(error).removeprefix(str(where))
            raise InputError(f"{what} held {kind}s in training, but{fault}") from None
        days[texts.filled] = _array_days(times)[texts.filled]
        offsets[texts.filled] = written_offsets(texts)[texts.filled]
    return days, offsets
