"""Measures of censored times. Each function returns (B or 1,) values.

At the horizon a row has had the event or has not, or is censored and unknown. Rows that are known are weighted by the
inverse of their probability of being uncensored, so that every measure of two classes allows for censoring. That
probability is Kaplan-Meier's, within each stratum of censoring, just before the row's time.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Indices
from fastboot._outcomes import Survival
from fastboot._primitives import ranking
from fastboot.measures._arrays import ratio
from fastboot.measures._predictions import Predictions

# The integrated Brier score is the trapezoid rule's, on so many equal steps to the horizon.
_N_STEPS = 40
_ROWS_IN_CACHE = 1024


class CensoredPredictions(Predictions):
    """Two classes, for whether the event has happened by the horizon of the `outcome`.

    `weights` are the rows' own. `_weights`, which the measures of classes read, allow for censoring.
    """

    outcome: Survival
    _censored: Array
    _curves: Doubles

    def __init__(self, outcome: Survival, targets: Array, predicted: Doubles, **fields: Any) -> None:
        vars(self).update(outcome=outcome, _censored=targets, _curves=predicted)
        fields = dict[str, Any](positive=1, costs=outcome.decision.costs) | fields
        super().__init__(outcome.strata(targets), outcome.probabilities(predicted), **fields)

    @property
    def task(self) -> str:
        return self.outcome.task

    def replace(self, **changes: Any) -> Predictions:
        if changes.keys() & {"y", "scores"}:
            return super().replace(**{"weights": self._weights} | changes)
        return self._sharing(**changes)

    @property
    def _targets(self) -> Array:
        return self._censored

    @property
    def _predicted(self) -> Doubles:
        return self._curves

    def _predicting(self, predicted: Doubles, **changes: Any) -> Predictions:
        fields = {name: getattr(self, name) for name in ("weights", "costs", "row_costs", "networks")}
        return CensoredPredictions(
            changes.pop("outcome", self.outcome), self._censored, predicted, **fields | changes
        )

    def _weighted_as(self, other: Predictions) -> Predictions:
        weighted = super()._weighted_as(other)
        vars(weighted)["_weights"] = other._weights
        return weighted

    def _take(self, rows: Indices, y: Array | None = None, **changes: Any) -> Predictions:
        fields = {"weights": self._row_weights[0, rows], "decisions": self.decisions[:, rows]}
        fields |= {"costs": self.costs, "row_costs": self._costs_of(rows)}
        return CensoredPredictions(self.outcome, self._censored[rows], self._curves[:, rows], **fields)

    @cached_property
    def _weights(self) -> Doubles:
        kernel, _, cuts = self._in_order()
        return kernel.inverse_probabilities(self._row_weights, cuts[:0])[0]

    @property
    def _grid(self) -> Doubles:
        return np.linspace(0, self.outcome.horizon, _N_STEPS + 1)

    def _in_order(self) -> tuple[ranking.CensoredRows, NDArray[np.int32], NDArray[np.int32]]:
        """A kernel, the order of the rows, and how many of them have ended at each time of the grid.

        A row that is censored at a time was still followed then.
        """
        if "sorted" not in self._shared:
            times, events = self._censored["time"], self._censored["event"]
            order = np.lexsort(((np.minimum(events, 2) - 1) % 3, times)).astype(np.int32)
            times, kinds = times[order], np.minimum(events[order], 2)
            cuts = times[kinds > 0].searchsorted(self._grid, "right") + times[kinds == 0].searchsorted(
                self._grid
            )
            self._shared["sorted"] = (
                order,
                times,
                kinds,
                self._censored["stratum"][order],
                cuts.astype(np.int32),
            )
        order, times, kinds, strata, cuts = self._shared["sorted"]
        return ranking.CensoredRows(order, times, kinds, strata, cuts[-1]), order, cuts

    def _row_mean(self, values: Doubles) -> Doubles:
        """Over all rows, for what is known of a censored one too."""
        return ranking.weighted_means(np.ascontiguousarray(values), self._row_weights)


def _as_censored(predictions: Predictions) -> CensoredPredictions:
    assert isinstance(predictions, CensoredPredictions)
    return predictions


def concordance(is_uno: bool, predictions: Predictions) -> Doubles:
    given = _as_censored(predictions)
    if "ranks" not in given._shared:
        ranks = [np.unique(risks, return_inverse=True)[1] for risks in given._score_of(1)]
        given._shared["ranks"] = np.array(ranks, np.int32)
    return given._in_order()[0].concordance(given._shared["ranks"], given._row_weights, is_uno)


def calibration_slope(predictions: Predictions) -> Doubles:
    given = _as_censored(predictions)
    predictors = np.nan_to_num(np.log(-np.log1p(-given._score_of(1).clip(1e-15, 1 - 1e-15))))
    return given._in_order()[0].cox_slopes(
        predictors - np.median(predictors, axis=1, keepdims=True), given._row_weights
    )


def observed_over_expected(predictions: Predictions) -> Doubles:
    """The weighted share of events is Kaplan-Meier's risk or, with competing events, Aalen-Johansen's."""
    expected = _as_censored(predictions)._row_mean(predictions._score_of(1))
    return ratio(predictions._shares[:, 1], np.where(expected > 0, expected, np.nan))


def _over_time(values: Doubles) -> Doubles:
    return (values[..., 1:] + values[..., :-1]).sum(axis=-1) / (2 * _N_STEPS)


def _brier_terms(given: CensoredPredictions, network: int) -> tuple[Doubles, list[tuple[Indices, Doubles]]]:
    """Each row's squared error over the times after its end; and for each stratum, its rows' at each earlier time."""
    _, order, cuts = given._in_order()
    curves, ranks, grid = given._curves[network], np.argsort(order), given._grid
    ended, followed = np.empty(len(curves)), np.empty((len(curves), len(grid)))
    for start in range(0, len(curves), _ROWS_IN_CACHE):
        rows = slice(start, start + _ROWS_IN_CACHE)
        # The null model has one curve for all rows.
        risks = given.outcome.risks(curves[rows] if curves.strides[0] else curves[:1], grid)
        has_ended = ranks[rows, None] < cuts
        squares = np.square(risks - has_ended * given.y[rows, None])
        ended[rows], followed[rows] = _over_time(squares * has_ended), squares * ~has_ended
    strata = given._censored["stratum"]
    members = [np.flatnonzero(strata == stratum) for stratum in range(strata.max() + 1)]
    return ended, [(rows, followed[rows]) for rows in members]


def integrated_brier(predictions: Predictions) -> Doubles:
    given = _as_censored(predictions)
    (kernel, _, cuts), weights, values = given._in_order(), given._row_weights, []
    known, inverses = kernel.inverse_probabilities(weights, cuts)
    is_single = len(given._curves) == 1
    for network in range(len(given._curves)):
        ended, followed = terms = given._shared.get("brier terms") or _brier_terms(given, network)
        if is_single:
            given._shared["brier terms"] = terms
        own = slice(None) if is_single else [network % len(weights)]
        total = (known[own] * ended).sum(axis=1)
        for stratum, (rows, squares) in enumerate(followed):
            total += _over_time(
                np.einsum("bn,nt->bt", weights[own][:, rows], squares) * inverses[own][..., stratum]
            )
        values.append(ratio(total, weights[own].sum(axis=1)))
    return np.concatenate(values)


def integrated_brier_chance(predictions: Predictions) -> Doubles:
    given, values = _as_censored(predictions), np.full(predictions.n_networks, np.nan)
    has_happened = given.y[:, None] * (given._censored["time"][:, None] <= given._grid)
    for network in given._defined:
        known, weights = (each[network % len(each)] for each in (given._weights, given._row_weights))
        observed = np.average(has_happened, axis=0, weights=known)
        risks = given.outcome.risks(given._curves[network % len(given._curves)], given._grid)
        gaps = np.average(np.square(np.nan_to_num(risks) - observed), axis=0, weights=weights)
        values[network] = _over_time(observed * (1 - observed) + gaps)
    return values
