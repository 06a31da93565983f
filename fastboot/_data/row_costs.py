"""Costs that are read from a column, such as the amount of each loan."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles
from fastboot._data.coding.coding import Coding
from fastboot._data.memory import require_memory
from fastboot._outcomes import Classification, Costs, Outcome, Survival, cost_matrix
from fastboot.exceptions import InputError


def cost_names(costs: Costs) -> dict[Any, str]:
    """The entries of `costs` whose value is a column's name."""
    pairs = costs.items() if isinstance(costs, Mapping) else ()
    return {key: name for key, name in pairs if isinstance(name, str)}


def fixed_costs(costs: Costs) -> Costs:
    """With 1 for each that names a column, to serve until the columns are coded."""
    return {**costs, **dict.fromkeys(cost_names(costs), 1)} if isinstance(costs, Mapping) else costs


def with_cost_columns(
    outcome: Outcome, costs: Any, values: Doubles, coding: Coding, weights: Doubles
) -> Outcome:
    """Give its `Decision` the columns that `costs` names, and their means over the coded `values`."""
    columns = {key: coding.numeric(f"costs[{key!r}]", name) for key, name in cost_names(costs).items()}
    if not (columns and isinstance(outcome, Classification | Survival)):
        return outcome
    means = {
        key: np.average(_amounts(values, column, coding), weights=weights) for key, column in columns.items()
    }
    matrix = cost_matrix({**costs, **means}, outcome.decided_classes)
    # Which key settles which cell is `cost_matrix`'s to say, and it gives 1 to those that no key does.
    marks = cost_matrix({key: columns.get(key, -1) + 2 for key in costs}, outcome.decided_classes)
    cost_columns = np.maximum(marks - 2, -1).astype(np.int32)
    return replace(outcome, decision=replace(outcome.decision, costs=matrix, cost_columns=cost_columns))


def _amounts(values: Doubles, column: int, coding: Coding | None) -> Doubles:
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
        found[:, columns == column] = _amounts(values, column, coding)[:, None]
    return found
