"""Strata of censoring, for where it depends on the columns.

Kaplan-Meier's weights take a censored row to be like all that are still followed. If high risks drop out sooner, that
biases every score. Rows are then put in strata of like censoring, and a censored one stands for its own stratum alone.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles, Flags
from fastboot._data.features import Features
from fastboot._outcomes import Outcome, Survival

# Censoring must depend on the columns, and go with the risk, by so many standard errors. Otherwise it does no harm.
_CLEAR_Z, _RELATED_Z = 3.0, 2.5
_ROWS_PER_STRATUM, _MOST_STRATA, _FEWEST_AT_HORIZON = 60, 10, 5
_CENSORED_PER_INPUT, _MOST_INPUTS, _MOST_LEVELS, _MOST_ROWS = 10, 30, 10, 20_000
# Where a smaller share is censored before the horizon, hardly any weight is at stake.
_FEW_CENSORED = 0.1


class _Ends(NamedTuple):
    """Martingale residuals under one hazard for all rows, and each row's cumulative hazard."""

    residuals: Doubles
    exposures: Doubles

    @classmethod
    def of(cls, times: Doubles, has_ended: Flags) -> _Ends:
        numbers = np.unique(times, return_inverse=True)[1]
        at_risk = np.bincount(numbers)[::-1].cumsum()[::-1]
        exposures = (np.bincount(numbers, has_ended) / at_risk).cumsum()[numbers]
        return cls(has_ended - exposures, exposures)

    def scores(self, inputs: Doubles) -> tuple[Doubles, Doubles]:
        """The log-rank scores of the `inputs`, and their covariance if none has an effect."""
        centred = inputs - self.exposures @ inputs / max(self.exposures.sum(), 1e-12)
        return self.residuals @ centred, (centred.T * self.exposures) @ centred + 1e-6 * np.eye(
            inputs.shape[1]
        )

    def z(self, inputs: Doubles) -> Doubles:
        centred = inputs - self.exposures @ inputs / max(self.exposures.sum(), 1e-12)
        return self.residuals @ centred / np.sqrt(self.exposures @ centred**2 + 1e-6)


def _inputs(features: Features, rows: Array) -> Doubles:
    """Numbers without their wildest values, and the commonest levels."""
    assert features.coding is not None
    parts = []
    for code, cells in zip(features.coding.columns, features.values.T, strict=True):
        if not len(known := cells[rows][~np.isnan(cells[rows])]):
            continue
        if code.levels is None:
            filled = np.where(
                np.isnan(cells), np.median(known), cells.clip(*np.quantile(known, [0.01, 0.99]))
            )
            parts.append(((filled - known.mean()) / (filled[rows].std() or 1))[:, None])
        else:
            levels, counts = np.unique(known, return_counts=True)
            parts.append(cells[:, None] == levels[np.argsort(-counts, kind="stable")[1:_MOST_LEVELS]])
    return np.hstack([np.empty((len(features), 0)), *parts])


def _censoring_scores(targets: Array, features: Features, rows: Array, horizon: float) -> Doubles | None:
    """(n_rows,) a first Newton step of Cox's model of censoring before the horizon; None if it does not matter."""
    times, events = np.minimum(targets["time"][rows], horizon), targets["event"][rows]
    is_censored = (events == 0) & (times < horizon)
    n_inputs = min(int(is_censored.sum()) // _CENSORED_PER_INPUT, _MOST_INPUTS)
    if not n_inputs or is_censored.mean() < _FEW_CENSORED or not (inputs := _inputs(features, rows)).size:
        return None
    censoring, n_candidates = _Ends.of(times, is_censored), inputs.shape[1]
    sizes = np.abs(censoring.z(inputs[rows]))
    inputs = inputs[:, np.argsort(-sizes, kind="stable")[:n_inputs]]
    scores, covariance = censoring.scores(inputs[rows])
    coefficients = np.linalg.solve(covariance, scores)
    # Wilson and Hilferty's normal form of the chi-squared; and the largest of the inputs' own statistics.
    spread = 2 / (9 * n_candidates)
    jointly = ((scores @ coefficients / n_candidates) ** (1 / 3) - 1 + spread) / spread**0.5
    if jointly < _CLEAR_Z and sizes.max() ** 2 < _CLEAR_Z**2 + 2 * np.log(2 * n_candidates):
        return None
    predictor = inputs @ coefficients
    has_ended = targets["time"][rows] <= horizon
    risks = (_Ends.of(times, has_ended & kind) for kind in (events == 1, events > 1))
    return predictor if max(abs(ends.z(predictor[rows, None])[0]) for ends in risks) > _RELATED_Z else None


def with_censoring_strata(outcome: Outcome, targets: Array, features: Features, weights: Doubles) -> Array:
    """Return the targets. Strata are merged, from the most censored down, until each has rows at the horizon."""
    if not isinstance(outcome, Survival):
        return targets
    rows = np.flatnonzero(weights)
    predictor = _censoring_scores(targets, features, rows[:: 1 + len(rows) // _MOST_ROWS], outcome.horizon)
    if predictor is None:
        return targets
    predictor = predictor.astype(
        np.float32
    )  # Rows with the same inputs must tie, however the product was rounded.
    n_strata = int(np.clip(len(rows) // _ROWS_PER_STRATUM, 2, _MOST_STRATA))
    cuts = np.quantile(predictor[rows], np.arange(1, n_strata) / n_strata, method="inverted_cdf")
    strata = np.unique(cuts).searchsorted(predictor)
    n_followed = np.bincount(strata[rows], targets["time"][rows] >= outcome.horizon, strata.max() + 1)
    merged, number, n_so_far = np.zeros(len(n_followed), np.int32), 0, 0
    for stratum in reversed(range(len(n_followed))):
        merged[stratum], n_so_far = number, n_so_far + n_followed[stratum]
        if n_so_far >= _FEWEST_AT_HORIZON:
            number, n_so_far = number + 1, 0
    if number < 2:
        return targets
    targets = targets.copy()
    targets["stratum"] = np.minimum(merged, number - 1)[strata]
    return targets


def describe_censoring(outcome: Outcome, targets: Array) -> str:
    """A sentence, if there are strata."""
    if not isinstance(outcome, Survival) or (n_strata := len(np.unique(targets["stratum"]))) == 1:
        return ""
    return (
        "Censoring depends on the columns and goes with the risk, so the scores allow for it within "
        f"{n_strata} strata of rows that are censored alike."
    )
