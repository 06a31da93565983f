"""Synthetic rows that are distributed as the training rows were, from the summaries that a model keeps."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._data import Coding, ColumnSummary

# Where a file has no means, that of a tail is taken to lie so far along it.
_TAIL_MEAN = 0.2
# A mean within the first share of its bin from an end is that of a few wild values, and within the second of none.
_WILD, _HEAPED = 0.05, 1e-12


def fixed_order(n: int, *address: int) -> Indices:
    """A shuffle of range(n) that no version of NumPy changes."""
    return np.argsort(np.random.PCG64(address).random_raw(n), kind="stable")


def background_rows(
    coding: Coding, summaries: Sequence[ColumnSummary], n_rows: int, number: int, *, independent: bool = False
) -> Doubles:
    """(n_rows, n_columns) coded values. Each `number` gives other rows.

    Each column runs evenly through its quantiles. Unless `independent`, the columns go together as their loadings say,
    by a Gaussian copula.
    """
    has_loadings = not independent and len({len(summary.loadings) for summary in summaries}) == 1
    loadings = np.array([summary.loadings if has_loadings else () for summary in summaries]).clip(-1, 1)
    ranks = _ranks(loadings, n_rows, number)
    rows = np.column_stack([_quantiles(summary, n_rows) for summary in summaries])
    rows = np.take_along_axis(rows, ranks, axis=0)
    for column, (code, source) in enumerate(zip(coding.columns, coding.sources, strict=True)):
        if code.source is not None and not code.is_cycle:
            # The user's own column lacks a value wherever it holds a special code.
            gaps = np.flatnonzero(np.isnan(rows[:, source]))
            codes = np.sort(rows[:, column])[n_rows - len(gaps) :]
            rows[:, column], rows[gaps, column] = 0, codes
    return rows


def _ranks(loadings: Doubles, n_rows: int, number: int) -> Indices:
    """(n_rows, n_columns) after Iman and Conover (1982)."""
    n_columns, n_factors = loadings.shape
    orders = [fixed_order(n_rows, 0, number, c) for c in range(n_columns + n_factors)]
    draws = _normal_quantiles(n_rows)[np.array(orders)]
    # So few rows would show correlations by chance. Not by BLAS, whose sums depend on its threads.
    for column in range(1, min(len(draws), n_rows // 2)):
        earlier, draw = draws[:column], draws[column]
        rest = draw - np.einsum("c,cr->r", np.einsum("cr,r->c", earlier, draw), earlier)
        if (length := np.sqrt((rest**2).sum())) > 1e-6:
            draws[column] = rest / length
    uniqueness = np.sqrt(np.maximum(1 - (loadings**2).sum(axis=1), 0))
    scores = np.einsum("cf,fr->rc", loadings, draws[:n_factors]) + uniqueness * draws[n_factors:].T
    return scores.argsort(axis=0, kind="stable").argsort(axis=0)


@lru_cache(16)
def _normal_quantiles(n: int) -> Doubles:
    """Scaled to a length of 1."""
    quantiles = np.array([NormalDist().inv_cdf((rank + 0.5) / n) for rank in range(n)])
    return quantiles / (np.sqrt((quantiles**2).sum()) or 1)


def _quantiles(summary: ColumnSummary, n_rows: int) -> Doubles:
    """Rising, and then the missing cells."""
    bins = np.cumsum(summary.shares).searchsorted((np.arange(n_rows) + 0.5) / n_rows, side="right")
    values, bins = np.full(n_rows, np.nan), bins[bins < len(summary.shares)]
    values[: len(bins)] = bins if summary.span is None else _within_bins(summary, summary.span, bins)
    return values


def _within_bins(summary: ColumnSummary, span: tuple[float, float], bins: Indices) -> Doubles:
    """A bin's values have a beta distribution with their own mean, one of whose two parameters is 1."""
    ends = np.array([span[0], *summary.edges, span[1]])
    low, high = ends[:-1].copy(), ends[1:]
    # A count, or a column of 0 and 1, has nothing between its whole numbers.
    is_whole = bool((ends == np.round(ends)).all())
    low[1:] = np.minimum(low[1:] + is_whole, high[1:])
    along = np.full(len(low), 0.5)
    if len(summary.means) == len(low):
        np.divide(summary.means - low, high - low, out=along, where=high > low)
    elif summary.edges:
        along[[0, -1]] = 1 - _TAIL_MEAN, _TAIL_MEAN
    low, high, along = low[bins], high[bins], along[bins]
    # From the end further from the mean, they thin out much like a normal tail. From the nearer, they heap up there.
    from_high = (along > 0.5) == (np.minimum(along, 1 - along) < _WILD)
    reach = np.where(from_high, 1 - along, along)
    counts, ranks_in_bin = np.bincount(bins)[bins], np.arange(len(bins)) - bins.searchsorted(bins)
    ranks_in_bin = np.where(from_high, counts - 1 - ranks_in_bin, ranks_in_bin)
    # Each row takes the mean of its slice of the bin.
    power = 1 / np.maximum(reach, _HEAPED)
    steps = (((ranks_in_bin + 1) / counts) ** power - (ranks_in_bin / counts) ** power) * counts
    steps *= np.where(reach > _HEAPED, reach, 0) * (high - low)
    values = np.where(from_high, high - steps, low + steps)
    return np.round(values) if is_whole else values
