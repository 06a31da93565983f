"""The memory that training takes, apart from its results. `python bench/cluster.py` checks it against a measurement."""

from collections.abc import Sequence

import numpy as np

from fastboot._data import Dataset
from fastboot._families import Family
from fastboot.resampling import Plan

# A row's target, weight, counts and place, in the kernels' sample and in the plan.
_BYTES_BESIDE_CELLS = 48
# In a table of so few cells, it is not worth drawing a resample to count its rows.
_FEW_CELLS = 2**18


def working_bytes(dataset: Dataset, families: Sequence[Family], plan: Plan, n_lanes: int) -> tuple[int, int]:
    """The bytes of the table, and those of the resample that a thread holds in each of its lanes."""
    values, n_rows = dataset.features.values, dataset.n_rows
    derived = {name: size for family in families for name, size in family.table_bytes(dataset).items()}
    row_bytes = max(family.row_bytes(dataset) for family in families)
    n_drawn = n_rows if values.size <= _FEW_CELLS else int(np.count_nonzero(plan.counts(0, 1)))
    return values.nbytes + sum(derived.values()), n_lanes * n_drawn * row_bytes + _BYTES_BESIDE_CELLS * n_rows
