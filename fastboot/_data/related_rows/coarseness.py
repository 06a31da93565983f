"""The chance that a row is repeated merely because the columns have few values.

Columns depend on each other, so the product of their values' shares is far too low a guess. But coarseness that
repeats a row also makes rows that nearly repeat it, and copying makes none. So the chance is read from the nearest
different rows: each might have been a repeat, had it agreed in the cells where it differs.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Places

_MOST_NEIGHBOURS = 500


def occupancy(column: NDArray[Any]) -> float:
    """How much of the column's grid its values fill: 1 for levels or ages, and nearly 0 for a measurement."""
    gaps = np.diff(np.unique(column[~np.isnan(column)]))
    return float(gaps.min() / np.median(gaps)) if len(gaps) else 1.0


def expected_repeats(values: Doubles, at: Places, occupancies: Doubles) -> tuple[Doubles, Doubles]:
    """For the rows `at` of the distinct rows `values`: by their neighbours, and if columns were independent.

    The first adds up the estimates of all the nearest rows, and so errs high, the more so the more columns there are.
    """
    n_rows, codes, shares = len(values), [], []
    for column, filled in zip(values.T, occupancies, strict=True):
        _, numbers, counts = np.unique(column, return_inverse=True, return_counts=True)
        codes.append(numbers.astype(np.min_scalar_type(len(counts))))
        # A value that no other row has may still come again, if there are few others that it could be.
        shares.append(np.maximum(counts[numbers[at]] - 1, filled) / max(n_rows - 1, 1))
    logs = np.log(np.maximum(shares, 1e-300)).T
    table = np.array(codes)
    near = np.zeros(len(at))
    for place, row in enumerate(at):
        differs = table != table[:, [row]]
        distances = differs.sum(axis=0, dtype=np.min_scalar_type(len(table)))
        if distances.any():
            nearest = np.flatnonzero(distances == distances[distances > 0].min())
            some = nearest[:: 1 + len(nearest) // _MOST_NEIGHBOURS]
            near[place] = len(nearest) * np.exp((logs[place, :, None] * differs[:, some]).sum(axis=0)).mean()
    return near, n_rows * np.exp(logs.sum(axis=1))
