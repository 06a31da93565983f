"""Costs that are read from a column, such as the amount of each loan."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles
from fastboot._data.coding import Coding
from fastboot._data.memory import require_memory
from fastboot._outcomes import Costs, Labels, cost_matrix
from fastboot.exceptions import InputError


def named_columns(costs: Costs, coding: Coding) -> dict[Any, int]:
    """For each key of `costs` whose value is a column's name, that column's position."""
    pairs = costs.items() if isinstance(costs, Mapping) else ()
    return {key: coding.numeric(f"costs[{key!r}]", name) for key, name in pairs if isinstance(name, str)}


def cost_columns(costs: Any, named: Mapping[Any, int], classes: Labels) -> NDArray[np.int32]:
    """(n_classes, n_classes) the column that each cost is read from, or -1."""
    # Which key settles which cell is `cost_matrix`'s to say, and it gives 1 to those that no key does.
    marks = cost_matrix({key: named.get(key, -1) + 2 for key in costs}, classes)
    return np.maximum(marks - 2, -1).astype(np.int32)


def amounts(values: Doubles, column: int, coding: Coding | None) -> Doubles:
    """(n_rows,) one column of `values`, fit to serve as costs."""
    found = values[:, column]
    if not (found >= 0).all():
        row, name = int((found >= 0).argmin()), coding.columns[column].name if coding else column
        fault = "missing" if np.isnan(found[row]) else f"negative ({found[row]:g})"
        raise InputError(f"column {name!r} holds costs, but is {fault} in row {row} (counting from 0)")
    return found


def costs_of_rows(
    costs: Doubles, columns: NDArray[np.int32], values: Doubles, coding: Coding | None
) -> Doubles:
    """(n_rows, n_classes, n_classes): `costs`, with each row's own in the cells that have `columns`."""
    require_memory(len(values) * costs.nbytes, f"the costs of {len(values):,} rows")
    found = np.tile(costs, (len(values), 1, 1))
    for column in np.unique(columns[columns >= 0]).tolist():
        found[:, columns == column] = amounts(values, column, coding)[:, None]
    return found
