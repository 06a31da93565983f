"""A budget of rows spread over the range of a numeric target (Dupret & Koda 2000, section 5.1)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Doubles
from fastboot.theory._problem import read_counts, read_size


def taken_below(below: NDArray[Any], n_rows: int, size: int) -> Doubles:
    """Return how many to take of the `below` rows under a threshold: Eq 58, clipped by Eqs 23-24."""
    free = size / 2 - n_rows / 4 + below / 2
    return np.clip(free, np.maximum(0, size - n_rows + below), np.minimum(size, below))


def regression_allocation(counts: Sequence[int] | NDArray[Any], size: int) -> Doubles:
    """Return how many of `size` distinct rows to take from each bin of the target, (n_bins,).

    `counts` holds the rows of each bin, in rising order of the target. This is Eq 60 with the clipping
    that makes it total `size`; amounts need not be whole. The centre is taken at half rate. With a budget
    over half the rows, both tails are kept whole. **With a budget under half, both tails are dropped**,
    so a model trained on the result has seen no extreme target.
    """
    bins, rows = read_counts(counts)
    if any(isinstance(name, str) for name in bins):
        raise TypeError(f"counts must be a list, as names do not give the order of the bins, got {counts!r}")
    size = read_size(size, rows)
    return np.diff(taken_below(np.cumsum(rows), int(rows.sum()), size), prepend=0)
