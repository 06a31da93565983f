"""The memory that training takes, apart from its results. `python bench/cluster.py` checks it against a measurement."""

from collections.abc import Sequence

import numpy as np

from fastboot._data import Dataset
from fastboot._training.recipe import NetworkRecipe, Recipe
from fastboot.resampling import Plan

# A row's target, weight, counts and place, in the kernels' sample and in the plan.
_BYTES_BESIDE_CELLS = 48
# So few cells are not worth drawing a resample to count them.
_FEW_CELLS = 2**18


def working_bytes(dataset: Dataset, recipes: Sequence[Recipe], plan: Plan, n_lanes: int) -> tuple[int, int]:
    """The bytes of the table, and those of the resample that a thread holds in each of its lanes."""
    values, n_rows = dataset.features.values, dataset.n_rows
    kinds = {one.network.inputs if isinstance(one, NetworkRecipe) else None for one in recipes}
    table = values.nbytes
    if "standard" in kinds and not dataset.coding.is_plain:
        table += 8 * n_rows * dataset.n_inputs
    if kinds - {"standard", None}:
        table += 4 * values.size  # The order of each column.

    def row_bytes(kind: str | None) -> int:
        """A network's cells are float32. Trees and estimators take a float64 copy of the drawn rows."""
        if kind is None:
            return 8 * values.shape[1]
        inputs = dataset.inputs_of(kind)
        return 4 * (dataset.n_inputs if inputs is None else len(inputs.cell_owners))

    n_drawn = n_rows if values.size <= _FEW_CELLS else int(np.count_nonzero(plan.counts(0, 1)))
    return table, n_lanes * n_drawn * max(map(row_bytes, kinds)) + _BYTES_BESIDE_CELLS * n_rows
