"""Dates and durations in an ONNX graph, and the cycles of dates."""

from __future__ import annotations

import numpy as np

from fastboot._arrays import Doubles
from fastboot._cells import FIRST_DAY, LAST_DAY, LIMIT_DAYS
from fastboot._data import DATE, HOUR, SECONDS_A_DAY, WEEKDAY, Clock, ColumnCode
from fastboot._onnx.graph import Operand, Value

# What NumPy's and pandas' NaT becomes as a number.
_NOT_A_TIME = float(np.iinfo(np.int64).min)
# Past 9999-12-31, so a larger number is in another unit.
_MOST_DAYS = 3e6
# From 1973 to 2216, no number is a date in two of these units, and none reads as YYYYMMDD.
_UNITS_A_DAY = tuple(SECONDS_A_DAY * 1000.0**power for power in range(4))
_EARLIEST_DAY, _LATEST_DAY = 1_200.0, 90_000.0
_FIRST_OF_0001, _LAST_OF_9999 = -719_162.0, 2_932_896.0
# From 1 March of the year 0.
_DAYS_BEFORE_1970 = 719_468


def read_days(column: Value, code: ColumnCode, span: tuple[float, float] | None) -> Value:
    """The days of a (n_rows,) column of times. `span` is their range in training, if that is known."""
    days = column.replaced(column.equals(_NOT_A_TIME), np.nan)
    placeholders = [*sorted(LIMIT_DAYS), *code.spelling.missing_codes]
    # Near 1970, a date in milliseconds is another date in seconds.
    if code.time == DATE and span is not None and _EARLIEST_DAY <= span[0] <= span[1] <= _LATEST_DAY:
        days = _from_any_unit(days, [_FIRST_OF_0001, *placeholders] if code.has_placeholders else [])
    if code.time == DATE:
        days = _from_compact(days, code.clock)
    unit = "days since 1970-01-01" if code.time == DATE else "days"
    reason = f"column {code.name!r} takes a {code.time} as {unit}, but holds a number too large for that"
    return _without_placeholders(days.refusing(abs(days) > _MOST_DAYS, reason), code)


def read_date(parts: Value, code: ColumnCode) -> Value:
    """As `ColumnCode.read_days`, from (n_rows, 5): year, month, day, seconds, and the offset from UTC or NaN."""
    year, month, day, time, offset = (parts.columns([place]).sum(axis=1) for place in range(5))
    graph, clock, count = parts.graph, code.clock, year * 12 + month
    date = _first_of_month(count) + (day - 1)
    is_wrong = (month < 1) | (month > 12) | (day < 1) | (date >= _first_of_month(count + 1))
    local = (
        date.refusing(is_wrong, f"column {code.name!r} holds a day that no calendar has") * SECONDS_A_DAY
        + time
    )
    has_no_zone = graph("IsNaN", offset)
    utc = local - offset.replaced(has_no_zone, 0)

    def in_days(seconds: Value) -> Value:
        # In two parts, as the model does, or a last bit might send a row down a tree's other branch.
        return _without_placeholders(seconds // SECONDS_A_DAY + seconds % SECONDS_A_DAY / SECONDS_A_DAY, code)

    if clock == Clock():
        return in_days(utc)
    by_clock = local
    if not clock.is_wall:
        by_clock = utc.replaced(has_no_zone, local - _utc_offset(local, clock.local_changes, clock.offsets))
    return in_days(by_clock).replaced(graph("IsNaN", in_days(utc)), np.nan)


def _without_placeholders(days: Value, code: ColumnCode) -> Value:
    if not code.has_placeholders:
        return days
    placeholders = [*sorted(LIMIT_DAYS), *code.spelling.missing_codes]
    return days.replaced((days < FIRST_DAY) | (days >= LAST_DAY) | _is_among(days // 1, placeholders), np.nan)


def _is_among(column: Value, numbers: list[float]) -> Value:
    return column.as_column().equals(np.array(numbers, np.float64)).cast().sum(axis=1) > 0


def _from_any_unit(numbers: Value, placeholders: list[float]) -> Value:
    """Seconds since 1970, or finer units, as a data frame's dates become when they are cast to numbers."""
    days = numbers
    # The coarsest comes last, as the seconds of 9999-12-31 are the milliseconds of a day in 1978.
    for units in reversed(_UNITS_A_DAY):
        converted = numbers / units
        fits = converted.clip(_EARLIEST_DAY, _LATEST_DAY).equals(converted)
        fits |= abs(converted - _LAST_OF_9999) < 1.1
        # Any small number lies within a day of 1970 in some unit, so there only midnight will do.
        if near_1970 := [day for day in placeholders if abs(day) <= 1]:
            fits |= _is_among(converted, near_1970)
        if others := [day for day in placeholders if abs(day) > 1]:
            fits |= _is_among(converted // 1, others)
        days = days.replaced(fits, converted)
    return days


def _from_compact(numbers: Value, clock: Clock) -> Value:
    """Dates such as 20211227, which are too large for days and too small for seconds. They begin at local midnight."""
    year, month, day = numbers // 10_000, numbers // 100 % 100, numbers % 100
    count = year * 12 + month
    days = _first_of_month(count) + (day - 1)
    fits = days < _first_of_month(count + 1)
    for part, low, high in ((year, 1000, 9999), (month, 1, 12), (day, 1, 31)):
        fits &= (part // 1).clip(low, high).equals(part)
    if any(clock.offsets):
        seconds = days * SECONDS_A_DAY
        days = (seconds - _utc_offset(seconds, clock.local_changes, clock.offsets)) / SECONDS_A_DAY
    return numbers.replaced(fits, days)


def _first_of_month(count: Value) -> Value:
    """The days since 1970 of the month that has the `count` 12 * year + month. Years here begin in March."""
    year, month = (count - 3) // 12, (count - 3) % 12
    leap_days = year // 4 - year // 100 + year // 400
    return year * 365 - _DAYS_BEFORE_1970 + leap_days + (month * 153 + 2) // 5


def _utc_offset(seconds: Value, changes: Doubles, offsets: tuple[int, ...]) -> Operand:
    if not len(changes):
        return offsets[0]
    have_come = (seconds.as_column() >= changes).cast()
    return (have_come * np.diff(offsets).astype(np.float64)).sum(axis=1) + offsets[0]


def local_seconds(days: Value, clock: Clock) -> Value:
    """As `Clock.seconds`."""
    seconds = days.graph("Round", days * SECONDS_A_DAY)
    return seconds + _utc_offset(seconds, np.array(clock.changes, np.float64), clock.offsets)


def level_in_cycle(code: ColumnCode, seconds: Value) -> Value:
    """As in `_data/coding/cycles.py`. Float64 holds every whole number here exactly, and keeps NaN."""
    days = seconds // SECONDS_A_DAY
    if code.part == HOUR:
        steps, period = seconds // 3600, 24
    elif code.part == WEEKDAY:
        steps, period = days + 3, 7
    else:
        # Neri and Schneider's Euclidean affine functions, in years that begin in March of the year 0.
        in_century = ((days + _DAYS_BEFORE_1970) * 4 + 3) % 146_097 // 4
        in_year = (in_century * 4 + 3) % 1_461 // 4
        steps, period = (in_year * 5 + 308) // 153, 12
    return steps % period * len(code.levels or ()) // period
