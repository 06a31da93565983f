"""Measures of counts and amounts: deviance, the Gini index of the Lorenz curve, and observed over expected.

Each function returns (B or 1,) values, or (B or 1, n) for the losses of rows.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from fastboot._arrays import Array, Doubles, Indices
from fastboot._outcomes import GAMMA, TWEEDIE, unit_deviances, with_exposure
from fastboot._primitives import ranking
from fastboot.exceptions import InputError
from fastboot.measures._arrays import ratio
from fastboot.measures._predictions import Predictions


class RatePredictions(Predictions):
    """Its `y` and `scores` are totals, and `rates` (B or 1, n) are the scores per unit of `exposure` (n,).

    `power` is that of the deviance. Gamma's is undefined at 0, so rows that have any are judged by Tweedie's.
    """

    exposure: Doubles
    rates: Doubles
    power: float
    _task: str

    def __init__(self, task: str, power: float, targets: Array, rates: Doubles, **fields: Any) -> None:
        exposure = np.ascontiguousarray(targets["exposure"])
        super().__init__(np.ascontiguousarray(targets["total"]), rates * exposure, **fields)
        if power == GAMMA and (exposure[self.y == 0] > 0).any():
            power = TWEEDIE
        vars(self).update(exposure=exposure, rates=rates, power=power, _task=task)

    @property
    def task(self) -> str:
        return self._task

    def replace(self, **changes: Any) -> Predictions:
        return super().replace(**changes) if changes.keys() & {"y", "scores"} else self._sharing(**changes)

    @property
    def _targets(self) -> Array:
        return with_exposure(self.y, self.exposure)

    @property
    def _predicted(self) -> Doubles:
        return self.rates

    def _predicting(self, predicted: Doubles, **changes: Any) -> Predictions:
        fields = {"weights": self.weights, "networks": self.networks} | changes
        return RatePredictions(self.task, self.power, self._targets, predicted, **fields)

    def _take(self, rows: Indices, y: Array | None = None, **changes: Any) -> Predictions:
        weights = self._row_weights[0, rows]
        return RatePredictions(
            self.task, self.power, self._targets[rows], self.rates[:, rows], weights=weights
        )

    @cached_property
    def _null(self) -> tuple[Doubles, Doubles, Doubles]:
        """(B or 1,) the rate that has the least deviance, that deviance, and the mean of exposure^(2 - power)."""
        factors = self.exposure ** (2 - self.power)
        sizes = self._mean(factors)
        rates = ratio(self._mean(factors * self.y / np.where(self.exposure > 0, self.exposure, 1)), sizes)
        # Any one rate's deviance exceeds the least by that between the two rates, which spares a pass for each weight.
        usual = self.y.sum() / self.exposure.sum()
        excess = sizes * unit_deviances(rates, usual, self.power)
        return rates, self._mean(_deviances(self, usual * self.exposure, self.power)) - excess, sizes


def _as_rates(predictions: Predictions) -> RatePredictions:
    assert isinstance(predictions, RatePredictions)
    return predictions


def _deviances(predictions: Predictions, expected: Array, power: float) -> Doubles:
    """A row that expects nothing and has nothing, as without exposure, has none."""
    return np.where((expected == 0) & (predictions.y == 0), 0, unit_deviances(predictions.y, expected, power))


def deviance_rows(predictions: Predictions, power: float | None = None) -> Doubles:
    if power is None:
        shared = _as_rates(predictions)._shared
        if "deviances" not in shared:
            shared["deviances"] = _deviances(predictions, predictions.scores, _as_rates(predictions).power)
        found: Doubles = shared["deviances"]
        return found
    is_undefined = (
        (predictions.y <= 0) if power == GAMMA else (predictions.y < 0)
    ) & predictions._weights.any(axis=0)
    if is_undefined.any():
        row = int(is_undefined.argmax())
        raise InputError(
            f"deviance({power:g}) is undefined where y is {predictions.y[row]:g}, as in row {row} (counting from 0)"
        )
    return _deviances(predictions, predictions.scores, power)


def deviance(predictions: Predictions, power: float | None = None) -> Doubles:
    return predictions._mean(deviance_rows(predictions, power))


def deviance_chance(predictions: Predictions, power: float | None = None) -> Doubles:
    """Over all pairs of one row's total and any row's rate."""
    if power is not None:
        exposure = (
            predictions.exposure if isinstance(predictions, RatePredictions) else np.ones(len(predictions.y))
        )
        rates = predictions.scores / np.where(exposure > 0, exposure, 1)
        targets = with_exposure(predictions.y, exposure)
        predictions = RatePredictions("amount", power, targets, rates, weights=predictions.weights)
    given = _as_rates(predictions)
    rates, null, sizes = given._null
    return null + sizes * given._mean(unit_deviances(rates[:, None], given.rates, given.power))


def explained(predictions: Predictions, chance: bool = False) -> Doubles:
    null = _as_rates(predictions)._null[1]
    return 1 - ratio(
        (deviance_chance if chance else deviance)(predictions), np.where(null > 1e-12, null, np.nan)
    )


def gini(predictions: Predictions) -> Doubles:
    """Twice the area between the diagonal and the Lorenz curve, which is the ROC curve of totals against exposure."""
    given = _as_rates(predictions)
    rows = np.flatnonzero(given.y)
    weights = np.hstack([given._weights * given.exposure, given._weights[:, rows] * given.y[rows]])
    is_total = (np.arange(weights.shape[1]) >= len(given.y)).view(np.uint8)
    rates = np.ascontiguousarray(np.hstack([given.rates, given.rates[:, rows]]))
    return 2 * ranking.rank_summary("auc", 1.0, rates, is_total, np.ascontiguousarray(weights)) - 1


def observed_over_expected(predictions: Predictions) -> Doubles:
    expected = predictions._mean(predictions.scores)
    return ratio(predictions._mean(predictions.y), np.where(expected > 0, expected, np.nan))
