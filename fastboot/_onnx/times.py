"""Dates and durations in an ONNX graph, and the cycles of dates."""

from __future__ import annotations

from functools import partial

import numpy as np

from fastboot._arrays import Doubles
from fastboot._cells import FIRST_DAY, LAST_DAY, LIMIT_DAYS
from fastboot._data import DATE, HOUR, SECONDS_A_DAY, WEEKDAY, Clock, ColumnCode
from fastboot._onnx.graph import Graph, Operand

# What NumPy's and pandas' NaT becomes as a number.
_NOT_A_TIME = float(np.iinfo(np.int64).min)
# Past 9999-12-31, so a larger number is in another unit.
_MOST_DAYS = 3e6
# From 1973 to 2216, no number is a date in two of these units, and none reads as YYYYMMDD.
_UNITS_A_DAY = tuple(SECONDS_A_DAY * 1000.0**power for power in range(4))
_EARLIEST_TOLD, _LATEST_TOLD = 1_200.0, 90_000.0
_FIRST_OF_0001, _LAST_OF_9999 = -719_162.0, 2_932_896.0


def read_days(graph: Graph, column: str, code: ColumnCode, span: tuple[float, float] | None) -> str:
    """The days of a (n_rows,) column of times. `span` is their range in training, if that is known."""
    days = graph("Where", graph("Equal", column, _NOT_A_TIME), np.nan, column)
    # Near 1970, a date in milliseconds is another date in seconds.
    if code.time == DATE and span is not None and _EARLIEST_TOLD <= span[0] <= span[1] <= _LATEST_TOLD:
        placeholders = [_FIRST_OF_0001, *sorted(LIMIT_DAYS), *code.spelling.missing_codes]
        days = _from_any_unit(graph, days, placeholders if code.has_placeholders else [])
    if code.time == DATE:
        days = _from_compact(graph, days, code.clock)
    unit = "days since 1970-01-01" if code.time == DATE else "days"
    reason = f"column {code.name!r} takes a {code.time} as {unit}, but holds a number too large for that"
    days = graph.refusing(days, graph("Greater", graph("Abs", days), _MOST_DAYS), reason)
    if not code.has_placeholders:
        return days
    is_far = graph("Or", graph("Less", days, FIRST_DAY), graph("GreaterOrEqual", days, LAST_DAY))
    is_listed = _is_among(graph, graph("Floor", days), [*sorted(LIMIT_DAYS), *code.spelling.missing_codes])
    return graph("Where", graph("Or", is_far, is_listed), np.nan, days)


def _is_among(graph: Graph, column: str, numbers: list[float]) -> str:
    are_equal = graph(
        "Equal", graph("Unsqueeze", column, np.array([1], np.int64)), np.array(numbers, np.float64)
    )
    return graph("Greater", graph.sum(graph.cast(are_equal), axis=1), 0.0)


def _from_any_unit(graph: Graph, numbers: str, placeholders: list[float]) -> str:
    """Seconds since 1970, or finer units, as a data frame's dates become when they are cast to numbers."""
    days = numbers
    # The coarsest comes last, as the seconds of 9999-12-31 are the milliseconds of a day in 1978.
    for units in reversed(_UNITS_A_DAY):
        converted = graph("Div", numbers, units)
        fits = graph("Equal", graph.held(converted, _EARLIEST_TOLD, _LATEST_TOLD), converted)
        fits = graph("Or", fits, graph("Less", graph("Abs", graph("Sub", converted, _LAST_OF_9999)), 1.1))
        for is_exact in (True, False):
            # Any small number lies within a day of 1970 in some unit, so there only midnight will do.
            if listed := [day for day in placeholders if (abs(day) <= 1) == is_exact]:
                is_listed = _is_among(graph, converted if is_exact else graph("Floor", converted), listed)
                fits = graph("Or", fits, is_listed)
        days = graph("Where", fits, converted, days)
    return days


def _from_compact(graph: Graph, numbers: str, clock: Clock) -> str:
    """Dates such as 20211227, which are too large for days and too small for seconds. They begin at local midnight."""
    year, months = _quotient(graph, numbers, 10_000), _quotient(graph, numbers, 100)
    month, day = _remainder(graph, months, 100), _remainder(graph, numbers, 100)
    count = graph("Add", graph("Mul", year, 12.0), month)
    days = graph("Add", _first_of_month(graph, count), graph("Sub", day, 1.0))
    fits = graph("Less", days, _first_of_month(graph, graph("Add", count, 1.0)))
    for part, low, high in ((year, 1000.0, 9999.0), (month, 1.0, 12.0), (day, 1.0, 31.0)):
        fits = graph("And", fits, graph("Equal", graph.held(graph("Floor", part), low, high), part))
    if any(clock.offsets):
        seconds = graph("Mul", days, float(SECONDS_A_DAY))
        seconds = graph("Sub", seconds, _ahead(graph, seconds, clock.local_changes, clock.offsets))
        days = graph("Div", seconds, float(SECONDS_A_DAY))
    return graph("Where", fits, days, numbers)


def _first_of_month(graph: Graph, count: str) -> str:
    """The days since 1970 of the month that has the `count` 12 * year + month. Years here begin in March."""
    count = graph("Sub", count, 3.0)
    year, month = _quotient(graph, count, 12), _remainder(graph, count, 12)
    leap_days = graph("Sub", _quotient(graph, year, 4), _quotient(graph, year, 100))
    in_year = _quotient(graph, _line(graph, month, 153, 2), 5)
    return graph("Sum", _line(graph, year, 365, -719_468), leap_days, _quotient(graph, year, 400), in_year)


def _quotient(graph: Graph, value: str, divisor: int) -> str:
    return graph("Floor", graph("Div", value, float(divisor)))


def _remainder(graph: Graph, value: str, divisor: int) -> str:
    return graph("Sub", value, graph("Mul", _quotient(graph, value, divisor), float(divisor)))


def _line(graph: Graph, value: str, slope: int, intercept: int) -> str:
    return graph("Add", graph("Mul", value, float(slope)), float(intercept))


def _ahead(graph: Graph, seconds: str, changes: Doubles, offsets: tuple[int, ...]) -> Operand:
    if not len(changes):
        return float(offsets[0])
    cells = graph("Unsqueeze", seconds, np.array([1], np.int64))
    have_come = graph.cast(graph("GreaterOrEqual", cells, changes))
    steps = graph("Mul", have_come, np.diff(offsets).astype(np.float64))
    return graph("Add", graph.sum(steps, axis=1), float(offsets[0]))


def local_seconds(graph: Graph, days: str, clock: Clock) -> str:
    """As `Clock.seconds`."""
    seconds = graph("Round", graph("Mul", days, float(SECONDS_A_DAY)))
    return graph("Add", seconds, _ahead(graph, seconds, np.array(clock.changes, np.float64), clock.offsets))


def places_in_cycle(graph: Graph, code: ColumnCode, seconds: str) -> str:
    """As the function of that name on arrays. Float64 holds every whole number here exactly, and keeps NaN."""
    quotient, remainder, line = partial(_quotient, graph), partial(_remainder, graph), partial(_line, graph)
    days = quotient(seconds, SECONDS_A_DAY)
    if code.part == HOUR:
        steps, period = quotient(seconds, 3600), 24
    elif code.part == WEEKDAY:
        steps, period = graph("Add", days, 3.0), 7
    else:
        # Neri and Schneider's Euclidean affine functions, in years that begin in March of the year 0.
        in_century = quotient(remainder(line(days, 4, 4 * 719_468 + 3), 146_097), 4)
        in_year = quotient(remainder(line(in_century, 4, 3), 1_461), 4)
        steps, period = quotient(line(in_year, 5, 308), 153), 12
    return quotient(graph("Mul", remainder(steps, period), float(len(code.levels or ()))), period)
