"""The inputs of an ONNX graph, and their coding."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from fastboot._cells import missing_codes
from fastboot._checks import listing
from fastboot._data import DATE, MAX_VALUE, Coding, ColumnCode
from fastboot._faults import warn
from fastboot._storage.onnx_graph import ML, Graph
from fastboot.exceptions import FastbootWarning


def input_names(coding: Coding, outputs: Collection[str]) -> list[str]:
    """The columns' own, but ONNX allows no empty name, and no input with an output's name."""
    names, forbidden = [code.name for code in coding.columns], {"", *outputs}
    for place, column in enumerate(names.copy()):
        if column in forbidden:
            while names[place] in forbidden or names.count(names[place]) > 1:
                names[place] += "_"
            warn(
                f"an ONNX input cannot be named {column!r}, so that column's input is {names[place]!r}",
                FastbootWarning,
            )
    return names


def what_it_takes(code: ColumnCode) -> str:
    if code.levels is not None:
        return 'a level as text; "" for missing'
    return f"{unit_of(code) or 'a number'}; NaN for missing"


def unit_of(code: ColumnCode) -> str | None:
    """How a numeric column that did not arrive as numbers is counted."""
    if code.time:
        return "days since 1970-01-01 00:00 UTC" if code.time == DATE else "days"
    return "1 for true and 0 for false" if code.boolean else None


def encode(graph: Graph, coding: Coding, names: list[str]) -> str:
    """Declare the inputs, and return (n_rows, n_columns) what `Coding.encode` makes of them."""
    if blank := [code.name for code in coding.columns if "" in (code.levels or ())]:
        warn(
            f'the empty text is a level of {listing(blank)}, but the ONNX graph takes "" as missing, and so '
            "differs from the model on such rows; rename that level, or make it missing, and train again",
            FastbootWarning,
        )
    columns, across = [], graph.constant(np.array([1], np.int64))
    for code, name in zip(coding.columns, names, strict=True):
        column = graph.input(name, np.float64 if code.levels is None else str, ["n"], what_it_takes(code))
        if code.levels is not None:
            column = _places(graph, column, code, coding.missing)
        columns.append(graph("Unsqueeze", column, across))
    values = graph("Concat", *columns, axis=1)
    has_codes = np.array([code.levels is None and not code.time for code in coding.columns])
    for number in missing_codes(coding.missing_words, "."):
        values = graph("Where", graph("And", graph("Equal", values, number), has_codes), np.nan, values)
    is_absurd = graph("Greater", graph("Abs", values), MAX_VALUE)
    return graph.refusing(values, is_absurd, f"a number is infinite, or larger than {MAX_VALUE:g}")


def _places(graph: Graph, column: str, code: ColumnCode, missing: tuple[str, ...]) -> str:
    """As `ColumnCode.values`. Float32 holds every place exactly."""
    levels = code.levels or ()
    places = {level: float(place) for place, level in enumerate(levels)} | dict.fromkeys(
        ("", *missing), np.nan
    )
    found = graph(
        "LabelEncoder",
        column,
        domain=ML,
        keys_strings=np.array([level.encode() for level in places], object),
        values_floats=np.array(list(places.values()), np.float32),
        default_float=float(len(levels) if code.pooled else -1),
    )
    return graph.cast(found)
