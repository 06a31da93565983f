"""Dividing rows into bins of about equal weight."""

import numpy as np

from fastboot._arrays import Doubles, Indices


def quantile_edges(values: Doubles, weights: Doubles, n_bins: int) -> Doubles:
    """The greatest value of each bin but the last. Equal values stay together, so there may be fewer bins."""
    distinct, numbers = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return distinct[:0]
    running = np.bincount(numbers, weights).cumsum()
    # Rounding in the running sum must not move a row that ends a bin exactly.
    ends = running.searchsorted(running[-1] * (np.arange(1, n_bins) / n_bins - 1e-12))
    return distinct[np.unique(np.minimum(ends, len(distinct) - 2))]


def quantile_bins(values: Doubles, weights: Doubles, n_bins: int) -> Indices:
    """(n_rows,) each row's bin, numbered from the lowest without gaps."""
    return quantile_edges(values, weights, n_bins).searchsorted(values)
