"""Measures of (..., K, K) confusion tables, true classes as rows (Khalid 2008, section 4.2)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot.measures._arrays import ratio


class _Cells(NamedTuple):
    """One class against the rest: true positives, false negatives, false positives and true negatives."""

    tp: Doubles
    fn: Doubles
    fp: Doubles
    tn: Doubles


def _two_class_cells(tables: Doubles, positive: int) -> _Cells:
    yes, no = positive, 1 - positive
    return _Cells(tables[..., yes, yes], tables[..., yes, no], tables[..., no, yes], tables[..., no, no])


def _cells_by_class(tables: Doubles) -> _Cells:
    """Each cell is (..., K)."""
    tp, actual = np.diagonal(tables, axis1=-2, axis2=-1), tables.sum(axis=-1)
    fp = tables.sum(axis=-2) - tp
    others = actual.sum(axis=-1, keepdims=True) - actual
    return _Cells(tp, actual - tp, fp, np.maximum(others - fp, 0))


def _per_class(rate: Callable[[_Cells], Doubles], tables: Doubles, positive: int) -> Doubles:
    """The positive class's rate, or the mean over those of many classes for which it is defined."""
    if tables.shape[-1] == 2:
        return rate(_two_class_cells(tables, positive))
    rates = rate(_cells_by_class(tables))
    return ratio(np.nansum(rates, axis=-1), np.count_nonzero(~np.isnan(rates), axis=-1))


def _recall(cells: _Cells) -> Doubles:
    return ratio(cells.tp, cells.tp + cells.fn)


def _specificity(cells: _Cells) -> Doubles:
    return ratio(cells.tn, cells.tn + cells.fp)


def mean_cost(tables: Doubles, costs: Doubles) -> Doubles:
    if tables.shape[-1] > 2:
        return ratio((tables * costs).sum(axis=(-2, -1)), tables.sum(axis=(-2, -1)))
    # The threshold search calls this on millions of tables, where sums over axes of length 2 are slow.
    cells = [tables[..., true, decided] for true, decided in np.ndindex(2, 2)]
    paid = sum(price * cell for price, cell in zip(costs.flat, cells, strict=True) if price)
    return ratio(paid, cells[0] + cells[1] + cells[2] + cells[3])


def recall(tables: Doubles, positive: int, costs: Doubles) -> Doubles:
    return _per_class(_recall, tables, positive)


def specificity(tables: Doubles, positive: int, costs: Doubles) -> Doubles:
    return _per_class(_specificity, tables, positive)


def precision(tables: Doubles, positive: int, costs: Doubles) -> Doubles:
    return _per_class(lambda cells: ratio(cells.tp, cells.tp + cells.fp), tables, positive)


def fbeta(tables: Doubles, positive: int, costs: Doubles, beta: float) -> Doubles:
    def rate(cells: _Cells) -> Doubles:
        weighted = (1 + beta**2) * cells.tp
        return ratio(weighted, weighted + beta**2 * cells.fn + cells.fp)

    return _per_class(rate, tables, positive)


def balanced_accuracy(tables: Doubles, positive: int, costs: Doubles) -> Doubles:
    if tables.shape[-1] > 2:
        return recall(tables, positive, costs)
    cells = _two_class_cells(tables, positive)
    return (_recall(cells) + _specificity(cells)) / 2


def gmean(tables: Doubles, positive: int, costs: Doubles) -> Doubles:
    if tables.shape[-1] > 2:
        return np.prod(_recall(_cells_by_class(tables)) ** (1 / tables.shape[-1]), axis=-1)
    cells = _two_class_cells(tables, positive)
    return np.sqrt(_recall(cells) * _specificity(cells))


def mcc(tables: Doubles, positive: int, costs: Doubles) -> Doubles:
    if tables.shape[-1] == 2:
        tp, fn, fp, tn = _two_class_cells(tables, positive)
        covariance = tp * tn - fn * fp
        spread = (tp + fn) * (fp + tn) * (tp + fp) * (fn + tn)
    else:
        actual, decided = tables.sum(axis=-1), tables.sum(axis=-2)
        correct = np.trace(tables, axis1=-2, axis2=-1)
        covariance = correct * actual.sum(axis=-1) - (actual * decided).sum(axis=-1)
        spread = _unlike_pairs(actual) * _unlike_pairs(decided)
    return np.clip(ratio(covariance, np.sqrt(np.where(spread > 0, spread, np.nan))), -1, 1)


def _unlike_pairs(counts: Doubles) -> Doubles:
    """Written so that it is exactly 0 when one class holds everything."""
    return (counts * (counts.sum(axis=-1, keepdims=True) - counts)).sum(axis=-1)


def independent(tables: Doubles) -> Doubles:
    """The tables with the same margins in which decisions are unrelated to labels."""
    actual, decided = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    return actual * ratio(decided, decided.sum(axis=-1, keepdims=True))
