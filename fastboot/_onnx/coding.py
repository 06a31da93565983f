"""The inputs of an ONNX graph, and their coding."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from fastboot._arrays import MAX_VALUE
from fastboot._cells import missing_codes
from fastboot._checks import listing
from fastboot._data import DATE, Coding, ColumnCode, ColumnSummary
from fastboot._faults import warn
from fastboot._onnx.graph import Graph, Value
from fastboot._onnx.levels import level_numbers
from fastboot._onnx.times import level_in_cycle, local_seconds, read_days
from fastboot.exceptions import FastbootWarning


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


def encode(graph: Graph, coding: Coding, names: list[str], summaries: Sequence[ColumnSummary] = ()) -> Value:
    """Declare the inputs, and return (n_rows, n_columns) what `Coding.encode` makes of them."""
    if blank := [code.name for code in coding.given if "" in (code.levels or ())]:
        warn(
            f'the empty text is a level of {listing(blank)}, but the ONNX graph takes "" as missing, and so '
            "differs from the model on such rows; train it again, as blank text is now missing there too",
            FastbootWarning,
        )
    columns = []
    for position, (code, name) in enumerate(zip(coding.given, names, strict=True)):
        column = graph.input(name, np.float64 if code.levels is None else str, ["n"], what_it_takes(code))
        if code.levels is not None:
            column = level_numbers(column, code, coding)
        elif code.time:
            column = read_days(column, code, summaries[position].span if summaries else None)
        elif codes := (*code.spelling.missing_codes, *code.other_codes):
            column = column.replaced(_code_numbers(column, codes) > 0, np.nan)
        columns.append(column)
    values = graph("Concat", *(column.as_column() for column in _derive(coding, columns)), axis=1)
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
