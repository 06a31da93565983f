"""An equation as a table: its rows in the CSV file, and its printed form. Both show the same digits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Coding, ColumnCode
from fastboot._display import Cells, Passage, Verbatim
from fastboot._onnx import unit_of
from fastboot._text import printable
from fastboot.deployment._equation import ColumnPoints, Curve, Equation, LevelPoints, Line

MOST_PRINTED_LEVELS = 30
_UNLISTED = {"other": "(any other)", "missing": "(missing)"}


class Entry(NamedTuple):
    """One row of the table. Only a rate or a hazard has a `ratio`."""

    column: str | None
    term: str
    value: str | float | None = None
    points: Doubles | None = None
    ratio: Doubles | None = None


class TableColumn(NamedTuple):
    """A column as the table shows it. `codes` are the points of its special codes, which are no column there."""

    code: ColumnCode
    points: ColumnPoints
    unit: str | None
    codes: dict[float, Doubles]


def unit_in_table(code: ColumnCode, coding: Coding) -> str | None:
    if not code.is_cycle:
        return unit_of(code)
    clock = coding.columns[coding.names.index(str(code.source))].clock
    return "by the local clock" if clock.is_wall else f"in the time zone {clock.name}"


def table_columns(equation: Equation, coding: Coding) -> list[TableColumn]:
    columns: list[TableColumn] = []
    for code, points, index in zip(coding.columns, equation.columns, coding.sources, strict=True):
        if code.source is None or code.is_cycle:
            columns.append(TableColumn(code, points, unit_in_table(code, coding), {}))
        elif isinstance(points, LevelPoints):
            # The model takes such a cell as missing, and adds the points of its code.
            source = columns[index]
            for number, extra in zip(source.code.spelling.special_codes, points.points[1:], strict=False):
                source.codes[number] = np.array([float(f"{x:.15g}") for x in source.points.missing + extra])
    return columns


def column_entries(equation: Equation, coding: Coding) -> Iterator[Entry]:
    for column in table_columns(equation, coding):
        yield from (Entry(column.code.name, *term) for term in terms_of(column))


def entries(equation: Equation, coding: Coding, of_columns: Iterable[Entry]) -> Iterator[Entry]:
    yield Entry(None, "intercept", None, equation.intercept)
    yield from of_columns
    for term, limit in zip(("total_lower", "total_upper"), equation.limits or (), strict=False):
        if np.isfinite(limit):
            yield Entry(None, term, limit)
    yield from (Entry(None, "means_missing", word) for word in coding.missing)


def reading_terms(code: ColumnCode, unit: str | None) -> Iterator[tuple[str, str | float]]:
    """Yield the `term` and `value` of the rows that say how a column's cells are read."""
    if code.source is not None:
        yield "source", code.source
    if unit:
        yield "unit", unit
    yield from (("means_missing", number) for number in code.spelling.missing_codes)
    if code.other_codes:
        yield "other_codes", "any of " + " ".join(map(digits, code.other_codes))


def terms_of(column: TableColumn) -> Iterator[tuple[str, str | float | None, Doubles | None]]:
    """Yield the `term`, `value` and `points` of each of its rows."""
    code, points, unit, codes = column
    yield from ((*term, None) for term in reading_terms(code, unit))
    yield from (("code", *pair) for pair in codes.items())
    if isinstance(points, Line):
        yield "per_unit", None, points.per_unit
        if points.limits is not None:
            yield from (("lower", points.limits[0], None), ("upper", points.limits[1], None))
    elif isinstance(points, Curve):
        yield from (("knot", *pair) for pair in zip(points.knots.tolist(), points.points, strict=True))
    else:
        yield from (("level", *pair) for pair in zip(code.levels or (), points.points[:-2], strict=True))
        if not code.is_cycle:
            yield "other", None, points.points[-2]
    yield "missing", None, points.missing


def digits(value: float) -> str:
    """The shortest decimal that reads back as the same float."""
    return repr(float(value)).removesuffix(".0")


def printed(equation: Equation, coding: Coding, suffixes: Sequence[str]) -> list[Passage]:
    """Each total's equation, and then the tables of the columns that are not lines. `suffixes` name the totals."""
    columns = table_columns(equation, coding)
    formulas = [_formula(f"total{suffix}", index, equation, columns) for index, suffix in enumerate(suffixes)]
    headings = [f"points{suffix}" for suffix in suffixes]
    lookups = [_lookup(column, headings) for column in columns if not isinstance(column.points, Line)]
    return [*map(Verbatim, formulas), *lookups]


def _formula(total: str, index: int, equation: Equation, columns: list[TableColumn]) -> str:
    """The sum for the total of that name, which is at that `index` among the totals."""
    terms = []
    for code, points, unit, codes in columns:
        name, notes = printable(code.name), [unit] if unit else []
        notes += [f"{digits(number)} is missing" for number in code.spelling.missing_codes]
        if not isinstance(points, Line):
            terms.append((f"+ points for {name}", notes))
            continue
        if points.limits is not None:
            notes.append(limits_in_words(*points.limits))
        notes.append(f"if missing, add {digits(points.missing[index])} instead")
        notes += [f"if {digits(number)}, add {digits(codes[number][index])} instead" for number in codes]
        slope = points.per_unit[index]
        terms.append((f"{'-' if slope < 0 else '+'} {digits(abs(slope))} * {name}", notes))
    width = max(len(term) for term, _ in terms)
    lines = [f"    {term:{width}}  ({'; '.join(notes)})" if notes else f"    {term}" for term, notes in terms]
    if equation.limits is not None:
        lines.append(f"    and then {limits_in_words(*equation.limits)}")
    return "\n".join([f"{total} = {digits(equation.intercept[index])}", *lines])


def limits_in_words(low: float, high: float) -> str:
    if np.isfinite([low, high]).all():
        return f"held within {digits(low)} and {digits(high)}"
    return f"at least {digits(low)}" if low > -np.inf else f"at most {digits(high)}"


def _lookup(column: TableColumn, headings: Sequence[str]) -> Cells:
    code, rows = column.code, []
    for term, value, points in terms_of(column):
        if points is not None:
            rows.append([term_label(term, value), *map(digits, points)])
    if (n_more := len(code.levels or ()) - MOST_PRINTED_LEVELS) > 1:
        rows[MOST_PRINTED_LEVELS:-2] = [[f"({n_more:,} more levels in the file)", *[""] * len(headings)]]
    return [printable(code.name), *headings], rows


def term_label(term: str, value: str | float | None) -> str:
    if value is None:
        return _UNLISTED[term]
    if isinstance(value, str):
        return printable(value)
    return f"{digits(value)} (a code)" if term == "code" else digits(value)
