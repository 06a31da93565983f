"""The inputs of an ONNX graph, and their coding."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

import numpy as np

from fastboot._arrays import MAX_VALUE
from fastboot._cells import missing_codes
from fastboot._data import DATE, Coding, ColumnCode, ColumnSummary
from fastboot._faults import warn
from fastboot._onnx.graph import Graph, Value
from fastboot._onnx.levels import level_numbers
from fastboot._onnx.times import level_in_cycle, local_seconds, read_date, read_days
from fastboot.exceptions import FastbootWarning

_Span = tuple[float, float] | None
# Declares a column's input by its name, and gives the (n_rows,) numbers that it stands for.
Reading = Callable[[Graph, str, ColumnCode, Coding, _Span], Value]


def input_names(coding: Coding, outputs: Collection[str]) -> list[str]:
    """The columns' own, but ONNX allows no empty name, and no input with an output's name."""
    names, forbidden = list(coding.names), {"", *outputs}
    for position, column in enumerate(names.copy()):
        if column in forbidden:
            while names[position] in forbidden or names.count(names[position]) > 1:
                names[position] += "_"
            warn(
                f"an ONNX input cannot be named {column!r}, so that column's input is {names[position]!r}",
                FastbootWarning,
            )
    return names


def what_it_takes(code: ColumnCode) -> str:
    if code.levels is not None:
        return 'a level as text; "" for missing'
    return f"{unit_of(code) or 'a number'}; NaN for missing"


def unit_of(code: ColumnCode) -> str | None:
    """How a numeric column that did not arrive as numbers is counted."""
    if code.clock.is_wall:
        return "days since 1970-01-01 00:00, by the local clock"
    if code.spelling.unit == "%":
        return "a percentage, as 50 for 50%"
    if code.time:
        return "days since 1970-01-01 00:00 UTC" if code.time == DATE else "days"
    return "1 for true and 0 for false" if code.boolean else None


def read_raw(graph: Graph, name: str, code: ColumnCode, coding: Coding, span: _Span) -> Value:
    """As an ONNX runtime is given a column: a level as text, and anything else as a number."""
    column = graph.input(name, np.float64 if code.levels is None else str, ["n"], what_it_takes(code))
    if code.levels is not None:
        return level_numbers(column, code, coding)
    return read_days(column, code, span) if code.time else column


def read_parsed(graph: Graph, name: str, code: ColumnCode, coding: Coding, span: _Span) -> Value:
    """For a host that reads text itself: a level as its number, and a date in the parts that `read_date` takes."""
    if code.time == DATE:
        return read_date(graph.input(name, np.float64, ["n", 5]), code)
    column = graph.input(name, np.float64, ["n"])
    return read_days(column, code, span) if code.time else column


def encode(
    graph: Graph, coding: Coding, names: list[str], summaries: Sequence[ColumnSummary], read: Reading
) -> Value:
    """Declare the inputs, and return (n_rows, n_columns) what `Coding.encode` makes of them."""
    columns = []
    for position, (code, name) in enumerate(zip(coding.given, names, strict=True)):
        column = read(graph, name, code, coding, summaries[position].span if summaries else None)
        codes = (*code.spelling.missing_codes, *code.other_codes)
        if codes and code.levels is None and not code.time:
            column = column.replaced(_code_numbers(column, codes) > 0, np.nan)
        columns.append(column)
    columns = [
        column if code.levels is None else column.as_levels(len(code.levels))
        for code, column in zip(coding.columns, _derive(coding, columns), strict=True)
    ]
    values = graph("Concat", *(column.as_column() for column in columns), axis=1)
    has_codes = np.array([code.levels is None and not code.time for code in coding.columns])
    for number in missing_codes(coding.missing_words, "."):
        values = values.replaced(values.equals(number) & has_codes, np.nan)
    return values.refusing(abs(values) > MAX_VALUE, f"a number is infinite, or larger than {MAX_VALUE:g}")


def _derive(coding: Coding, given: list[Value]) -> list[Value]:
    """As `Coding.from_given`, on a (n_rows,) value for each column."""
    columns, seconds = given.copy(), dict[int, Value]()
    for code, position in list(zip(coding.columns, coding.sources.tolist(), strict=True))[len(given) :]:
        source = coding.columns[position]
        if code.is_cycle:
            seconds[position] = seconds.get(position) or local_seconds(given[position], source.clock)
            columns.append(level_in_cycle(code, seconds[position]))
        else:
            columns.append(numbers := _code_numbers(given[position], source.spelling.special_codes))
            columns[position] = given[position].replaced(numbers > 0, np.nan)
    return columns


def _code_numbers(column: Value, codes: Sequence[float]) -> Value:
    """Which of the `codes` each cell is, counting from 1, or else 0. The model compares them in float32."""
    are_equal = column.cast(np.float32).as_column().equals(np.array(codes, np.float32))
    return (are_equal.cast() * np.arange(1.0, len(codes) + 1)).sum(axis=1)
