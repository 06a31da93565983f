"""An equation for people: its rows in the CSV file, and its printed form. Both show the same digits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fastboot._data import Coding, ColumnCode, Doubles
from fastboot._display import Cells, Passage, Verbatim
from fastboot._storage import unit_of
from fastboot._text import printable
from fastboot.deployment._points import ColumnPoints, Curve, Equation, Line

_MOST_PRINTED_LEVELS = 30
_UNLISTED = {"other": "(any other)", "missing": "(missing)"}


class Entry(NamedTuple):
    """One row of the table."""

    column: str | None
    term: str
    value: str | float | None = None
    points: Doubles | None = None


def entries(equation: Equation, coding: Coding) -> Iterator[Entry]:
    yield Entry(None, "intercept", None, equation.intercept)
    for code, points in zip(coding.columns, equation.columns, strict=True):
        yield from _entries_of(code, points)
    if equation.limits is not None:
        yield from map(Entry, (None, None), ("total_lower", "total_upper"), equation.limits)
    yield from (Entry(None, "means_missing", word) for word in coding.missing)


def _entries_of(code: ColumnCode, own: ColumnPoints) -> Iterator[Entry]:
    if unit := unit_of(code):
        yield Entry(code.name, "unit", unit)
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
        yield Entry(code.name, "other", None, own.points[-2])
    yield Entry(code.name, "missing", None, own.missing)


def digits(value: float) -> str:
    """All that tell the value from its neighbours."""
    return repr(float(value)).removesuffix(".0")


def printed(equation: Equation, coding: Coding, suffixes: Sequence[str]) -> list[Passage]:
    """Each total's equation, and then the tables of the columns that are not lines. `suffixes` name the totals."""
    columns = list(zip(coding.columns, equation.columns, strict=True))
    sums = [
        Verbatim(_sum(f"total{suffix}", place, equation, columns)) for place, suffix in enumerate(suffixes)
    ]
    heads = [f"points{suffix}" for suffix in suffixes]
    return [*sums, *(_lookup(code, own, heads) for code, own in columns if not isinstance(own, Line))]


def _sum(total: str, place: int, equation: Equation, columns: list[tuple[ColumnCode, ColumnPoints]]) -> str:
    terms = []
    for code, own in columns:
        name, remarks = printable(code.name), list(filter(None, [unit_of(code)]))
        if not isinstance(own, Line):
            terms.append((f"+ points for {name}", remarks))
            continue
        remarks += [] if own.limits is None else ["held within " + " and ".join(map(digits, own.limits))]
        remarks.append(f"if missing, add {digits(own.missing[place])} instead")
        slope = own.per_unit[place]
        terms.append((f"{'-' if slope < 0 else '+'} {digits(abs(slope))} * {name}", remarks))
    width = max(len(term) for term, _ in terms)
    lines = [
        f"    {term:{width}}  ({'; '.join(remarks)})" if remarks else f"    {term}" for term, remarks in terms
    ]
    if equation.limits is not None:
        lines.append("    and then held within " + " and ".join(map(digits, equation.limits)))
    return "\n".join([f"{total} = {digits(equation.intercept[place])}", *lines])


def _lookup(code: ColumnCode, own: ColumnPoints, heads: Sequence[str]) -> Cells:
    rows = []
    for _, term, value, points in _entries_of(code, own):
        if points is not None:
            label = (
                _UNLISTED[term]
                if value is None
                else printable(value)
                if isinstance(value, str)
                else digits(value)
            )
            rows.append([label, *map(digits, points)])
    if (n_more := len(code.levels or ()) - _MOST_PRINTED_LEVELS) > 1:
        rows[_MOST_PRINTED_LEVELS:-2] = [[f"({n_more:,} more levels in the file)", *[""] * len(heads)]]
    return [printable(code.name), *heads], rows
