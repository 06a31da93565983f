"""The distribution of each column in training, as a histogram, against which later rows are checked for drift."""

from dataclasses import dataclass, replace

import numpy as np

from fastboot._arrays import Array, Doubles, Integers
from fastboot._data.coding.column_code import ColumnCode
from fastboot._data.dataset import Dataset
from fastboot._data.training_record.dependence import factor_loadings
from fastboot._outcomes import Outcome

_N_BINS = 10
# Where one value fills most of a column, the others get up to so many bins, of at least so many rows.
_BINS_BESIDE_HEAP, _FEWEST_PER_BIN = 5, 10
# Evenly spaced rows place the edges of a long table's bins well enough.
_MOST_SORTED = 20_000
# In standard deviations of the predictions.
_NEAR_A_BOUND = 0.1
# Chance hardly moves the shares of so many groups, however alike their rows are.
_MANY_GROUPS = 20_000

_GroupNumbers = Integers | None


@dataclass(frozen=True)
class ColumnSummary:
    """`shares` of the rows' weight: in each level and then any pooled ones, or in each bin. `missing` is the rest.

    A number's bin i lies above `edges[i - 1]`, and at most at `edges[i]`. `span` is its least and greatest value.
    The edges are deciles, unless most cells hold one value: that gets a bin to itself, and the others are cut in five.
    `means` are those of the bins. `loadings` say how it goes with the other columns, as `factor_loadings` describes.
    `effective_rows` is as many independent rows of equal weight as would fix the shares as well; 0 if unknown.
    """

    missing: float
    shares: tuple[float, ...]
    edges: tuple[float, ...] = ()
    span: tuple[float, float] | None = None
    means: tuple[float, ...] = ()
    loadings: tuple[float, ...] = ()
    effective_rows: float = 0

    @staticmethod
    def effective_rows_of(bins: Integers, shares: Doubles, groups: _GroupNumbers) -> float:
        """Kish's effective sample size, over the mean design effect of the `groups` on the `bins` (Rao and Scott).

        Each is (n_rows,), and the `shares` sum to 1. A column that varies freely within groups loses nothing by them.
        """
        of_rows = 1 / float(shares @ shares)
        if groups is None:
            return of_rows
        sizes = np.bincount(groups, shares)
        if (of_groups := 1 / float(sizes @ sizes)) >= _MANY_GROUPS:
            return of_groups
        totals = np.bincount(bins, shares)
        pairs, inverse = np.unique(groups.astype(np.int64) * len(totals) + bins, return_inverse=True)
        squares = np.bincount(inverse, shares) ** 2 / np.maximum(totals[pairs % len(totals)], 1e-300)
        if (scatter := squares.sum() - 1 / of_groups) <= 1e-12:
            return of_rows
        corrected = (np.count_nonzero(totals) - 1) * (1 - 1 / of_groups) / scatter
        return float(np.clip(corrected, of_groups, of_rows))


def summarise(dataset: Dataset) -> tuple[ColumnSummary, ...]:
    shares, values = dataset.weights / dataset.weights.sum(), dataset.features.values
    columns = zip(dataset.coding.columns, values.T, factor_loadings(values, shares), strict=True)
    return tuple(
        replace(_summary(code, np.ascontiguousarray(cells), shares, dataset.rows.groups), loadings=loadings)
        for code, cells, loadings in columns
    )


def summarise_scores(scores: Doubles, weights: Doubles, outcome: Outcome) -> ColumnSummary:
    """Values at or near a bound of 0 share one bin.

    One fit predicts 0 for a row to which an average of many gives a little more, and that is no drift.
    """
    values, shares, (low, high) = outcome.headline(scores), weights / weights.sum(), outcome.bounds
    edges = None
    if np.isfinite([low, high]).any() and len(known := values[(shares > 0) & np.isfinite(values)]):
        margin = _NEAR_A_BOUND * known.std()
        edges = _edges(known.clip(low + margin, high - margin))
        if np.mean(known > high - margin) > 1 / _N_BINS:
            # A bin includes its upper edge, so values that were gathered at the top have none below them yet.
            edges = np.union1d(edges, high - margin)
    return _summary(ColumnCode("score", None, False), values, shares, None, edges)


def with_thinner_tails(
    summary: ColumnSummary, held_out: Doubles, own: Doubles, weights: Doubles
) -> ColumnSummary:
    """Correct a `summary` of held-out scores by the whole model's `own`, of the same sample of training rows.

    A held-out score is the mean of fewer fits than a new row's, and so has wider tails, which would pass for drift.
    Overfitting only widens the tails of the model's own scores, so where those are thinner, new rows' are too.
    """
    # The scores of discrete columns fall wholly on one side of an edge, and show nothing of the tails.
    if not summary.edges or 2 * len(np.unique(own)) < len(own):
        return summary
    edges, below = np.array(summary.edges), np.cumsum(summary.shares)[:-1]
    changes = (weights / weights.sum()) @ (1.0 * (own[:, None] <= edges) - (held_out[:, None] <= edges))
    is_thinner = np.where(below < 0.5, changes < 0, changes > 0)
    total = sum(summary.shares)
    below = np.maximum.accumulate((below + changes * is_thinner).clip(0, total))
    return replace(summary, shares=floats(np.diff(below, prepend=0, append=total)))


def floats(values: Array) -> tuple[float, ...]:
    """An array in the form in which a model file stores it."""
    return tuple(map(float, values))


def _quantiles(values: Doubles, n_bins: int) -> Doubles:
    ordered = np.sort(values[:: 1 + len(values) // _MOST_SORTED])
    return ordered[(np.arange(1, n_bins) * len(ordered) - 1) // n_bins]


def _edges(values: Doubles) -> Doubles:
    edges = _quantiles(values, _N_BINS)
    median = edges[len(edges) // 2]
    if 2 * len(rest := values[values != median]) < len(values):
        n_bins = min(len(rest) // _FEWEST_PER_BIN, _BINS_BESIDE_HEAP)
        edges = np.append(_quantiles(rest, max(n_bins, 1)), median)
        if len(below := rest[rest < median]):
            edges = np.append(edges, below.max())
    return np.unique(edges[edges < values.max()])


def _summary(
    code: ColumnCode, values: Doubles, shares: Doubles, groups: _GroupNumbers, edges: Doubles | None = None
) -> ColumnSummary:
    absent = np.isnan(values)
    missing, counted = min(float(shares[absent].sum()), 1.0), ~absent & (shares > 0)
    if code.levels is not None:
        # The rows of a recalibration may have levels that the model lacks. Their share is what the others leave.
        counted &= values >= 0
    values, weights = values[counted], shares[counted]
    if code.levels is not None:
        bins = values.astype(np.intp)
        totals = np.bincount(bins, weights, len(code.levels) + code.pooled)
        summary = ColumnSummary(missing, floats(totals))
    elif not len(values):
        bins, summary = np.zeros(0, np.intp), ColumnSummary(missing, ())
    else:
        edges = _edges(values) if edges is None else edges
        bins = edges.searchsorted(values)
        totals, span = np.bincount(bins, weights, len(edges) + 1), (float(values.min()), float(values.max()))
        means = np.bincount(bins, weights * values, len(totals)) / np.maximum(totals, 1e-300)
        summary = ColumnSummary(missing, floats(totals), floats(edges), span, floats(means))
    all_bins = np.full(len(shares), len(summary.shares))
    all_bins[counted] = bins
    return replace(summary, effective_rows=ColumnSummary.effective_rows_of(all_bins, shares, groups))
