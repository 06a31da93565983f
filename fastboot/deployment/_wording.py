"""An equation for people: its rows in the CSV file, and its printed form. Both show the same digits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Coding, ColumnCode
from fastboot._display import Cells, Passage, Verbatim
from fastboot._onnx import unit_of
from fastboot._text import printable
from fastboot.deployment._points import ColumnPoints, Curve, Equation, LevelPoints, Line

_MOST_PRINTED_LEVELS = 30
_UNLISTED = {"other": "(any other)", "missing": "(missing)"}


class Entry(NamedTuple):
    """One row of the table."""

    column: str | None
    term: str
    value: str | float | None = None
    points: Doubles | None = None


class _Column(NamedTuple):
    """A column as the table shows it. `codes` are the points of its special codes, which are no column there."""

    code: ColumnCode
    points: ColumnPoints
    unit: str | None
    codes: dict[float, Doubles]


def _columns(equation: Equation, coding: Coding) -> list[_Column]:
    columns: list[_Column] = []
    for code, points, place in zip(coding.columns, equation.columns, coding.sources, strict=True):
        if code.source is None:
            columns.append(_Column(code, points, unit_of(code), {}))
        elif code.is_cycle:
            clock = coding.columns[place].clock
            unit = "by the local clock" if clock.is_wall else f"in the time zone {clock.name}"
            columns.append(_Column(code, points, unit, {}))
        elif isinstance(points, LevelPoints):
            # The model takes such a cell as missing, and adds the points of its code.
            source = columns[place]
            for number, own in zip(source.code.spelling.special_codes, points.points[1:], strict=False):
                source.codes[number] = np.array([float(f"{x:.15g}") for x in source.points.missing + own])
    return columns


def entries(equation: Equation, coding: Coding) -> Iterator[Entry]:
    yield Entry(None, "intercept", None, equation.intercept)
    for column in _columns(equation, coding):
        yield from _entries_of(column)
    for term, limit in zip(("total_lower", "total_upper"), equation.limits or (), strict=False):
        if np.isfinite(limit):
            yield Entry(None, term, limit)
    yield from (Entry(None, "means_missing", word) for word in coding.missing)


def _entries_of(column: _Column) -> Iterator[Entry]:
    code, own, unit, codes = column
    if code.source is not None:
        yield Entry(code.name, "source", code.source)
    if unit:
        yield Entry(code.name, "unit", unit)
    yield from (Entry(code.name, "means_missing", number) for number in code.spelling.missing_codes)
    if code.other_codes:
        yield Entry(code.name, "other_codes", "any of " + " ".join(map(digits, code.other_codes)))
    yield from (Entry(code.name, "code", *pair) for pair in codes.items())
    if isinstance(own, Line):
        yield Entry(code.name, "per_unit", None, own.per_unit)
        yield from (
            Entry(code.name, *pair) for pair in zip(("lower", "upper"), own.limits or (), strict=False)
        )
    elif isinstance(own, Curve):
        yield from (
            Entry(code.name, "knot", *pair) for pair in zip(own.knots.tolist(), own.points, strict=True)
        )
    else:
        yield from (
            Entry(code.name, "level", *pair) for pair in zip(code.levels or (), own.points[:-2], strict=True)
        )
        if not code.is_cycle:
            yield Entry(code.name, "other", None, own.points[-2])
    yield Entry(code.name, "missing", None, own.missing)


def digits(value: float) -> str:
    """All that tell the value from its neighbours."""
    return repr(float(value)).removesuffix(".0")


def printed(equation: Equation, coding: Coding, suffixes: Sequence[str]) -> list[Passage]:
    """Each total's equation, and then the tables of the columns that are not lines. `suffixes` name the totals."""
    columns = _columns(equation, coding)
    sums = [
        Verbatim(_sum(f"total{suffix}", place, equation, columns)) for place, suffix in enumerate(suffixes)
    ]
    heads = [f"points{suffix}" for suffix in suffixes]
    return [*sums, *(_lookup(column, heads) for column in columns if not isinstance(column.points, Line))]


def _sum(total: str, place: int, equation: Equation, columns: list[_Column]) -> str:
    terms = []
    for code, own, unit, codes in columns:
        name, notes = printable(code.name), [unit] if unit else []
        notes += [f"{digits(number)} is missing" for number in code.spelling.missing_codes]
        if not isinstance(own, Line):
            terms.append((f"+ points for {name}", notes))
            continue
        notes += [] if own.limits is None else ["held within " + " and ".join(map(digits, own.limits))]
        notes.append(f"if missing, add {digits(own.missing[place])} instead")
        notes += [f"if {digits(number)}, add {digits(codes[number][place])} instead" for number in codes]
        slope = own.per_unit[place]
        terms.append((f"{'-' if slope < 0 else '+'} {digits(abs(slope))} * {name}", notes))
    width = max(len(term) for term, _ in terms)
    lines = [f"    {term:{width}}  ({'; '.join(notes)})" if notes else f"    {term}" for term, notes in terms]
    low, high = equation.limits or (-np.inf, np.inf)
    if np.isfinite([low, high]).all():
        lines.append(f"    and then held within {digits(low)} and {digits(high)}")
    elif equation.limits is not None:
        lines.append(
            f"    and then at least {digits(low)}"
            if low > -np.inf
            else f"    and then at most {digits(high)}"
        )
    return "\n".join([f"{total} = {digits(equation.intercept[place])}", *lines])


def _lookup(column: _Column, heads: Sequence[str]) -> Cells:
    code, rows = column.code, []
    for _, term, value, points in _entries_of(column):
        if points is not None:
            label = (
                _UNLISTED[term]
                if value is None
                else printable(value)
                if isinstance(value, str)
                else digits(value)
            )
            rows.append([f"{label} (a code)" if term == "code" else label, *map(digits, points)])
    if (n_more := len(code.levels or ()) - _MOST_PRINTED_LEVELS) > 1:
        rows[_MOST_PRINTED_LEVELS:-2] = [[f"({n_more:,} more levels in the file)", *[""] * len(heads)]]
    return [printable(code.name), *heads], rows
