"""What a model remembers of its training rows, so that later rows can be held against them."""

from dataclasses import dataclass

import numpy as np

from fastboot._data.arrays import Doubles
from fastboot._data.coding import ColumnCode
from fastboot._data.dataset import Dataset
from fastboot._data.targets import Task

_N_BINS = 10
# Evenly spaced rows place the edges of a long table's bins well enough.
_MOST_SORTED = 20_000


@dataclass(frozen=True)
class ColumnSummary:
    """`shares` of the rows' weight: in each level and then any pooled ones, or in each bin. `missing` is the rest.

    A number's bin i lies above `edges[i - 1]`, and at most at `edges[i]`. `span` is its least and greatest value.
    """

    missing: float
    shares: tuple[float, ...]
    edges: tuple[float, ...] = ()
    span: tuple[float, float] | None = None


def summarise(dataset: Dataset) -> tuple[ColumnSummary, ...]:
    shares = dataset.weights / dataset.weights.sum()
    columns = zip(dataset.coding.columns, dataset.features.values.T, strict=True)
    return tuple(_summary(code, np.ascontiguousarray(values), shares) for code, values in columns)


def headline_scores(scores: Doubles, task: Task) -> Doubles:
    """(n_rows,) from probabilities or values: that of the positive class, the highest of many, or the value."""
    if not task.n_classes:
        return scores
    return scores[:, task.positive] if task.n_classes == 2 else scores.max(axis=1)


def summarise_scores(scores: Doubles, weights: Doubles, task: Task) -> ColumnSummary:
    return _summary(ColumnCode("score", None, False), headline_scores(scores, task), weights / weights.sum())


def _summary(code: ColumnCode, values: Doubles, shares: Doubles) -> ColumnSummary:
    absent = np.isnan(values)
    missing, counted = min(float(shares[absent].sum()), 1.0), ~absent & (shares > 0)
    values, shares = values[counted], shares[counted]
    if code.levels is not None:
        totals = np.bincount(values.astype(np.intp), shares, len(code.levels) + code.pooled)
        return ColumnSummary(missing, tuple(totals.astype(float).tolist()))
    if not len(values):
        return ColumnSummary(missing, ())
    some = np.sort(values[:: 1 + len(values) // _MOST_SORTED])
    edges = np.unique(some[(np.arange(1, _N_BINS) * len(some) - 1) // _N_BINS])
    edges = edges[edges < values.max()]
    totals = np.bincount(edges.searchsorted(values), shares, len(edges) + 1)
    span = float(values.min()), float(values.max())
    return ColumnSummary(missing, tuple(totals.tolist()), tuple(edges.tolist()), span)
