"""The threshold rule: the shifts of the log-scores whose decisions a measure likes best."""

from __future__ import annotations

from functools import cache

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._primitives import ranking
from fastboot.measures._arrays import some
from fastboot.measures._measure import Lookup, Measure
from fastboot.measures._parse import MeasureLike, get_measure
from fastboot.measures._predictions import LOG_ZERO, Predictions

_CUTS_PER_BATCH = 2**15  # Small enough for a batch's tables to stay in the cache.
# Larger batches of a long table pay when they share a sort, but each cut takes 100 bytes.
_SHARED_CUTS = 2**18
_TABLE_GRID = 256
_FUNCTION_GRID = 64
_CELLS_PER_STEP = 2**18
_MAX_SWEEPS = 10
_TIE = 1e-13
_ROUNDING = 1e-11

# The values of the parts of a measure that no threshold changes, (B,) each.
Fixed = dict[Measure, Doubles]


def best_shifts(measure: MeasureLike, predictions: Predictions) -> Doubles:
    """Find, for each network, the decision threshold that is best by a measure.

    A threshold is given as a shift of the log-scores, which also serves for many classes. With two classes, class 1 is
    predicted when logit(score of class 1) + shift > 0. With many, the class with the largest log(score) + shift is.

    Parameters
    ----------
    measure : str, callable or Measure
        The measure whose `Measure.merit` is maximised, such as "f1" or "precision, recall>=0.9".
    predictions : Predictions
        The scores of one or more classifiers, with the weights of the rows. Any decisions in it are ignored.

    Returns
    -------
    ndarray of shape (n_networks, 1) for two classes, else (n_networks, n_classes)
        Finite shifts, which `Predictions.with_shifts` applies.

    Raises
    ------
    ValueError
        If the predictions are those of a regression, or the measure cannot judge them.

    Notes
    -----
    With two classes, every threshold is tried. The one returned lies midway between neighbouring logits of rows that
    have weight, and is the middle one if several tie. If your own function reads the decisions, or the measure reads
    costs that differ by row, only 64 quantiles are tried, spread evenly over both classes.

    With many classes, one class's shift is moved at a time, over up to 256 values. The search starts once from the
    default rule and once from the shifts that equalise the classes, and finds a local optimum.

    If no threshold changes the measure (`Measure.uses_decisions` is False), or it is undefined at all of them, the
    shifts are those of the default rule: the least expected cost, or the highest score if the scores only rank. With
    many classes, shifts can express that rule only if each class has one cost for all its mistakes; otherwise keep the
    default decisions.

    Examples
    --------
    The usual threshold of 0.5 misses a positive row, and a lower one finds it:

    >>> from fastboot.measures import Predictions, best_shifts, get_measure
    >>> predictions = Predictions.from_logits([0, 0, 1, 1], [[-4.0, -3.0, -1.0, 2.0]])
    >>> shifts = best_shifts("f1", predictions)
    >>> shifts
    array([[2.]])
    >>> f1 = get_measure("f1")
    >>> f1(predictions).round(2), f1(predictions.with_shifts(shifts))
    (array([0.67]), array([1.]))
    """
    measure = get_measure(measure)
    measure._check_predictions(predictions)
    predictions._require_classes("threshold")
    predictions = predictions if predictions._decisions is None else predictions.replace(decisions=None)
    shifts = np.tile(_default_shifts(predictions), (predictions.n_networks, 1))
    if not measure.uses_decisions:
        return shifts
    singles = measure._singles()
    fixed = {single: single(predictions) for single in singles if not single.uses_decisions}
    by_table = all(single._is_tabled(predictions.row_costs) for single in singles - fixed.keys())
    if predictions.n_classes == 2 and by_table:
        found = _exact_shifts(measure, predictions, fixed)[:, None]
        return np.where(np.isnan(found) | predictions._undefined[:, None], shifts, found)
    for network in predictions._defined:
        shifts[network] = _Search(measure, predictions, network, fixed, by_table).run(shifts[network])
    return shifts


def _default_shifts(predictions: Predictions) -> Doubles:
    costs = predictions._rule_costs
    regrets = (costs.sum(axis=1) - len(costs) * np.diag(costs)) / (len(costs) - 1)
    with np.errstate(divide="ignore"):
        logs = np.maximum(np.log(np.maximum(regrets, 0)), 2 * LOG_ZERO)
    return logs[1:] - logs[0] if len(costs) == 2 else logs - logs.max()


def _middle_of_best(merits: Doubles) -> Indices:
    """For (B, n_cuts) merits, the middle one of the best cuts; -1 where all are NaN."""
    best = np.fmax.reduce(merits, axis=1, keepdims=True)
    tied = merits >= best - _TIE * np.abs(np.nan_to_num(best, posinf=0, neginf=0))
    counts = np.count_nonzero(tied, axis=1)
    indices = np.append(np.flatnonzero(tied) % merits.shape[1], -1)
    return np.where(counts > 0, indices[np.cumsum(counts) - counts + counts // 2], -1)


def _between(lower: Doubles, upper: Doubles) -> Doubles:
    """A cut with lower <= cut < upper, even if the two are neighbouring floats."""
    middle = lower / 2 + upper / 2
    return np.where(middle < upper, middle, lower)


def _margin(ends: Doubles) -> Doubles:
    """A cut beyond all rows is placed as if one more row lay this far beyond the last."""
    return np.maximum(2, 1e-9 * np.abs(ends))


def _exact_shifts(measure: Measure, predictions: Predictions, fixed: Fixed) -> Doubles:
    """(B,) best shifts for two classes; NaN where the measure is never defined."""
    all_logits, is_one = predictions._log_scores[..., 0], predictions.y.astype(np.uint8)
    shifts = np.empty(predictions.n_networks)
    size = max(1, _CUTS_PER_BATCH // len(is_one))
    if len(all_logits) == 1:
        size = max(size, min(16, _SHARED_CUTS // len(is_one)))
    for start in range(0, len(shifts), size):
        batch = slice(start, start + size)
        logits = some(all_logits, batch)
        true_positives, false_positives, rows, last = ranking.cumulative_weights(
            logits, is_one, some(predictions._weights, batch)
        )
        width = last.max() + 1
        constants = {single: values[batch, None] for single, values in fixed.items()}
        tables = _tables_at_cuts(true_positives[:, :width], false_positives[:, :width])
        merits = _table_merits(measure, predictions, tables, constants)
        cut = _middle_of_best(np.where(np.arange(width) <= last[:, None], merits, np.nan))
        sides = np.take_along_axis(
            rows, np.clip(cut[:, None] + [0, 1], 1, np.maximum(last, 1)[:, None]), axis=1
        )
        upper, lower = np.take_along_axis(logits, sides.astype(np.intp), axis=1).T
        upper, lower = upper + (cut == 0) * _margin(upper), lower - (cut == last) * _margin(lower)
        shifts[batch] = np.where(cut < 0, np.nan, 0 - _between(lower, upper))
    return shifts


def _tables_at_cuts(true_positives: Doubles, false_positives: Doubles) -> Doubles:
    # Cells first in memory, so that the formulas run along whole rows of cuts.
    cells = np.empty((2, 2, *true_positives.shape))
    cells[0, 1], cells[1, 1] = false_positives, true_positives
    np.subtract(false_positives[:, -1:], false_positives, out=cells[0, 0])
    np.subtract(true_positives[:, -1:], true_positives, out=cells[1, 0])
    return np.moveaxis(cells, (0, 1), (2, 3))


def _table_merits(measure: Measure, predictions: Predictions, tables: Doubles, fixed: Fixed) -> Doubles:
    positive, costs = predictions.positive, predictions.costs
    return _merits(measure, fixed, lambda single: single._from_tables(tables, positive, costs))


def _merits(measure: Measure, fixed: Fixed, lookup: Lookup) -> Doubles:
    """`lookup` is asked only for the parts that are not `fixed`, and once for each."""
    return measure._merit(cache(lambda single: fixed[single] if single in fixed else lookup(single)))


class _Search:
    """Coordinate search for one network: each step moves one class's shift to the best cut of a grid."""

    def __init__(
        self, measure: Measure, predictions: Predictions, network: int, fixed: Fixed, by_table: bool
    ) -> None:
        scores, weights = predictions._of_network(network)
        rows = np.flatnonzero(weights)
        logs = predictions._log_scores[network % len(predictions._log_scores), rows]
        self.measure, self.by_table = measure, by_table
        self.fixed = {single: values[network, None] for single, values in fixed.items()}
        self.rows = predictions.replace(
            y=predictions.y[rows],
            scores=scores[None, rows],
            weights=weights[rows],
            row_costs=predictions._costs_of(rows),
        )
        self.logs = logs if predictions.n_classes > 2 else np.hstack([np.zeros_like(logs), logs])
        self.class_shares = 1 / np.bincount(self.rows.y)[self.rows.y]
        affordable = int(np.clip(_CELLS_PER_STEP // predictions.n_classes**2, 16, _TABLE_GRID))
        self.grid = affordable if by_table else _FUNCTION_GRID

    def run(self, default: Doubles) -> Doubles:
        if self.rows.n_classes == 2:
            return self._step(np.append(0, default), 1)[0][1:]
        # Measures that average over classes are flat around the default rule when a rare class is never
        # decided, so the shifts that equalise the classes are a second start.
        shares = self.rows._shares[0]
        equalised = -np.log(np.where(shares > 0, shares, 1))
        (shifts, merit), (other, other_merit) = self._climb(default), self._climb(equalised)
        return other if other_merit > merit else shifts

    def _climb(self, shifts: Doubles) -> tuple[Doubles, float]:
        decisions = np.argmax(self.logs + shifts, axis=1)[None]
        best = float(np.fmax(self._merits_of(decisions)[0], -np.inf))
        n_classes, unchanged = self.rows.n_classes, 0
        for step in range(_MAX_SWEEPS * n_classes):
            moved, merit = self._step(shifts, step % n_classes)
            if merit - best > _TIE * abs(merit):
                shifts, best, unchanged = moved, merit, 0
            unchanged += 1
            if unchanged > n_classes:
                break
        return shifts, best

    def _step(self, shifts: Doubles, number: int) -> tuple[Doubles, float]:
        others = self.logs + shifts
        others[:, number] = -np.inf
        rivals = np.argmax(others, axis=1)
        leads = self.logs[:, number] - others[np.arange(len(rivals)), rivals]
        cuts, passed = self._cuts(leads)
        if self.by_table:
            tables = self._tables(number, rivals, passed, len(cuts))
            merits = _table_merits(self.measure, self.rows, tables, self.fixed)
        else:
            merits = np.concatenate(
                [self._merits_of(np.where(leads > cut, number, rivals)[None]) for cut in cuts]
            )
        best = _middle_of_best(merits[None])[0]
        if best < 0:
            return shifts, np.nan
        return np.where(np.arange(len(shifts)) == number, -cuts[best], shifts), float(merits[best])

    def _cuts(self, leads: Doubles) -> tuple[Doubles, Indices]:
        """Rising cuts, and how many lie below each lead.

        A grid is even in each class's quantiles, lest it step over a rare class.
        """
        order = np.argsort(leads)
        levels, passed = leads[order], np.empty_like(order)
        levels = np.concatenate(
            [levels[:1] - _margin(levels[:1]), levels, levels[-1:] + _margin(levels[-1:])]
        )
        # Leads that differ only by rounding are ties: a cut between them would not survive being applied.
        is_cut = np.diff(levels) > _ROUNDING * (1 + np.abs(levels[1:]))
        places, passed[order] = np.flatnonzero(is_cut), np.cumsum(is_cut[:-1])
        if len(places) > self.grid:
            mass = np.cumsum(np.bincount(passed, self.class_shares))
            is_kept = np.zeros(len(places), bool)
            is_kept[np.searchsorted(mass, np.linspace(0, mass[-1], self.grid))] = True
            places, passed = places[is_kept], np.cumsum(is_kept)[passed - 1]
        return _between(levels[places], levels[places + 1]), passed

    def _tables(self, number: int, rivals: Indices, passed: Indices, n_cuts: int) -> Doubles:
        """(n_cuts, K, K) tables. A row goes to class `number` at its first `passed` cuts, then its rival."""
        n_classes = self.rows.n_classes
        cells = (passed * n_classes + self.rows.y) * n_classes + rivals
        counts = np.bincount(cells, self.rows._weights[0], (n_cuts + 1) * n_classes**2)
        blocks = counts.reshape(-1, n_classes, n_classes)
        tables = np.cumsum(blocks[:-1], axis=0, dtype=np.float64)
        tables[:, :, number] = np.cumsum(blocks[:0:-1].sum(axis=2), axis=0)[::-1]
        return tables

    def _merits_of(self, decisions: Indices) -> Doubles:
        decided = self.rows.replace(decisions=decisions)
        return _merits(self.measure, self.fixed, lambda single: single._compute(decided))
