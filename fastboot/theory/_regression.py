"""A budget of rows spread over the range of a numeric target (Dupret & Koda 2000, section 5.1)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot.exceptions import InputTypeError
from fastboot.theory._problem import read_counts, read_size


def taken_below(below: Array, n_rows: int, size: int) -> Doubles:
    """Return how many to take of the `below` rows under a threshold: Eq 58, clipped by Eqs 23-24."""
    unconstrained = size / 2 - n_rows / 4 + below / 2
    return np.clip(unconstrained, np.maximum(0, size - n_rows + below), np.minimum(size, below))


def regression_allocation(counts: Sequence[int] | Array, size: int) -> Doubles:
    """Spread a budget of distinct rows over the range of a quantity that is to be predicted.

    Half of the rows in the centre of the range are taken. With a budget of over half the rows, both tails are kept
    whole. **With a budget of under half, both tails are dropped**, so a model trained on the result has seen no extreme
    target.

    Parameters
    ----------
    counts : array of shape (n_bins,)
        The rows in each bin of the target, in rising order of the target.
    size : int
        The budget, m: the number of distinct rows to train on. It cannot exceed the sum of `counts`.

    Returns
    -------
    array of shape (n_bins,)
        How many rows to take from each bin. They sum to `size`, and need not be whole.

    See Also
    --------
    fastboot.resampling.TargetBudget : Draw such rows from a table.

    Notes
    -----
    Of the Q rows below any threshold, among N in all, ``clip(m/2 - N/4 + Q/2, max(0, m - N + Q), min(m, Q))`` are
    taken. Each tail is so ``|m - N/2|`` rows long. The clipping is not in the paper, whose bins would total N/2
    whatever the budget.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    Section 5.1, Eqs 58-60.

    Examples
    --------
    >>> from fastboot.theory import regression_allocation
    >>> deciles = [10] * 10
    >>> for size in (20, 50, 80):
    ...     print(regression_allocation(deciles, size).astype(int).tolist())
    [0, 0, 0, 5, 5, 5, 5, 0, 0, 0]
    [5, 5, 5, 5, 5, 5, 5, 5, 5, 5]
    [10, 10, 10, 5, 5, 5, 5, 10, 10, 10]
    """
    bins, rows = read_counts(counts)
    if any(isinstance(name, str) for name in bins):
        raise InputTypeError(f"counts must be a list, as names do not order the bins, got {counts!r}")
    size = read_size(size, rows)
    return np.diff(taken_below(np.cumsum(rows), int(rows.sum()), size), prepend=0)
