"""Counts and amounts: Tweedie deviance on a log link, with exposure.

Targets are records of a `total` and its `exposure`. Predictions are rates, per unit of exposure, so no fit needs to
know a row's exposure: only the loss and the measures multiply by it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fastboot._arrays import (
    Array,
    Doubles,
    Flags,
    Indices,
    Integers,
    VectorLike,
    as_vector,
    described,
    not_negative,
)
from fastboot._npz import Checked, require
from fastboot._outcomes.follow_up import as_days
from fastboot._outcomes.outcome import MeasureUse, Outcome, Wording
from fastboot._outcomes.recalibration import CalibrationFit, Prior, Recalibration
from fastboot._outcomes.regression import quantile_strata, quantities
from fastboot.exceptions import InputError

POISSON, TWEEDIE, GAMMA = 1.0, 1.5, 2.0
DEVIANCES = {POISSON: "Poisson", TWEEDIE: "Tweedie", GAMMA: "gamma"}
# A log link turns a wild input into a huge prediction. None is further than these factors beyond the rates of training.
_ABOVE_HIGHEST, _BELOW_LOWEST = 10, 1e-6


def unit_deviances(observed: Array, expected: Array, power: float) -> Doubles:
    """Tweedie's, for a `power` from 1 to 2. It is infinite where an event that had no chance took place."""
    y, mean = observed, np.maximum(expected, 0, dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if power == POISSON:
            halves = np.where(y > 0, y * np.log(y / mean), 0) + mean - y
        elif power == GAMMA:
            halves = np.where(mean > 0, np.log(mean / y) + y / mean - 1, np.inf)
        else:
            cross = np.where(y > 0, y * mean ** (1 - power), 0)
            halves = (y ** (2 - power) / (1 - power) + mean ** (2 - power)) / (2 - power) - cross / (
                1 - power
            )
    return 2 * np.maximum(halves, 0)


def with_exposure(totals: Doubles, exposures: Doubles) -> Array:
    targets = np.empty(len(totals), [("total", np.float64), ("exposure", np.float64)])
    targets["total"], targets["exposure"] = totals, exposures
    return targets


def read_exposure(exposure: VectorLike, n_rows: int) -> Doubles:
    """One number may serve all rows. Durations are in days."""
    name = described("exposure", exposure)
    if getattr(getattr(exposure, "dtype", None), "kind", "") == "m":
        exposure = as_days(np.asarray(exposure))
    if isinstance(exposure, int | float | np.number):
        exposure = np.full(n_rows, exposure)
    return not_negative(name, quantities(name, as_vector(name, exposure, n_rows)))


@dataclass(frozen=True, eq=False)
class Rate(Outcome):
    """`power` is that of the variance function. Predictions are held within `limits`."""

    power: float
    limits: tuple[float, float]
    has_exposure: bool

    measured_as = frozenset({"regression", "count", "amount"})
    is_categorical, is_standardised = False, True
    link, loss = "log", "deviance"
    plots = (
        "lorenz_curve",
        "lift_chart",
        "double_lift_chart",
        "observed_over_expected",
        "predicted_against_actual",
    )
    skill = ("gini", 0.0)
    bounds = (0.0, np.inf)
    has_prediction_intervals = is_balanced = is_noisy = True
    power_without_zeros: ClassVar[float]
    power_with_zeros: ClassVar[float]

    @classmethod
    def read(
        cls,
        values: Array,
        exposure: VectorLike | None = None,
        name: str = "y",
        weights: Doubles | None = None,
    ) -> tuple[Self, Array]:
        targets = cls._records(name, values, exposure)
        counted = targets[(targets["exposure"] > 0) & (True if weights is None else weights > 0)]
        if not (rates := counted["total"] / counted["exposure"]).any():
            raise InputError(f"{name} is 0 in every row, so there is no rate to learn")
        limits = _BELOW_LOWEST * float(rates[rates > 0].min()), _ABOVE_HIGHEST * float(rates.max())
        power = cls.power_without_zeros if rates.all() else cls.power_with_zeros
        return cls(power, limits, exposure is not None), targets

    def encode(self, y: VectorLike, n_rows: int, exposure: VectorLike | None = None) -> Array:
        name = described("y", y)
        return self._records(name, as_vector(name, y, n_rows), exposure)

    @classmethod
    def _records(cls, name: str, values: Array, exposure: VectorLike | None) -> Array:
        totals = not_negative(name, quantities(name, values))
        exposures = read_exposure(1 if exposure is None else exposure, len(totals))
        if len(rows := np.flatnonzero((exposures == 0) & (totals > 0))):
            raise InputError(
                f"{name} is {totals[rows[0]]:g} in row {rows[0]} (counting from 0), where "
                f"{described('exposure', exposure)} is 0; nothing can happen without exposure, so correct or drop "
                + ("that row" if len(rows) == 1 else f"the {len(rows):,} such rows")
            )
        return with_exposure(totals, exposures)

    def decode(self, targets: Array) -> Array:
        return targets["total"]

    def is_informative(self, targets: Array) -> Flags:
        return targets["exposure"] > 0

    def screened(self, targets: Array) -> Array:
        return targets["total"]

    def as_trained(self, targets: Array, weights: Doubles) -> tuple[Doubles, Doubles]:
        """The rates, with the weights under which their deviance is that of the totals."""
        if not self.has_exposure:
            return self.observed(targets), weights
        factors = targets["exposure"] ** (2 - self.power)
        return self.observed(targets), weights * (factors / factors.mean())

    def group_strata(self, targets: Array, groups: Integers) -> Indices:
        """Rare claims would otherwise be a small part of the top quartile, and fall unevenly among the folds."""
        totals = np.bincount(groups, targets["total"])
        strata, has_any = np.zeros(len(totals), np.intp), totals > 0
        if min(has_any.sum(), (~has_any).sum()) < 2:
            return quantile_strata(totals)
        strata[has_any] = 1 + quantile_strata(totals[has_any])
        return strata

    def predictions(self, outputs: Array) -> Doubles:
        return np.exp(
            outputs[..., 0].clip(math.log(self.limits[0]), math.log(self.limits[1])), dtype=np.float64
        )

    def outputs(self, predictions: Doubles) -> Doubles:
        return np.log(np.maximum(predictions, self.limits[0]))[..., None]

    def observed(self, targets: Array) -> Doubles:
        return targets["total"] / np.where(targets["exposure"] > 0, targets["exposure"], 1)

    def reported(self, predictions: Doubles, targets: Array) -> Doubles:
        """The expected totals."""
        return predictions * targets["exposure"]

    def loss_inputs(self, predictions: Doubles, targets: Array) -> Doubles:
        return predictions

    def row_losses(self, loss_inputs: Doubles, targets: Array) -> Doubles:
        exposures = targets["exposure"]
        # A row without exposure has no weight, and must not be infinite.
        rates = np.where(exposures > 0, self.observed(targets), 1)
        return exposures ** (2 - self.power) * unit_deviances(rates, loss_inputs, self.power)

    def null_prediction(self, targets: Array, weights: Doubles) -> Doubles:
        rates, weights = self.as_trained(targets, weights)
        return np.array(np.average(rates, weights=weights))

    def dispersion(self, targets: Array, weights: Doubles) -> float:
        rates, weights = self.as_trained(targets, weights)
        return float(np.average(np.square(rates / np.average(rates, weights=weights) - 1), weights=weights))

    def fit_recalibration(
        self,
        predictions: Doubles,
        targets: Array,
        weights: Doubles,
        units: Integers,
        prior: Prior,
        log_slope_so_far: float = 0.0,
    ) -> CalibrationFit:
        rates, weights = self.as_trained(targets, weights)
        return _TweedieCalibration(
            self.power, self.outputs(predictions).T, rates[None], weights, units, prior, log_slope_so_far
        )

    def recalibrated(self, predictions: Doubles, recalibration: Recalibration) -> Doubles:
        return self.predictions(recalibration.slope * self.outputs(predictions) + recalibration.intercepts)

    def widened(self, targets: Array) -> Self:
        """The gamma deviance also gives way to Tweedie's if the new amounts have zeros."""
        new = self.read(targets["total"], targets["exposure"])[0]
        limits = min(self.limits[0], new.limits[0]), max(self.limits[1], new.limits[1])
        return replace(self, power=min(self.power, new.power), limits=limits)

    def scaling(self, factor: float) -> Recalibration:
        return Recalibration(1.0, np.log([factor]))

    @property
    def default_measures(self) -> Mapping[MeasureUse, tuple[str, ...]]:
        return {
            "tune": ("deviance",),
            "assess": ("deviance", "deviance_explained", "gini", "mse", "r2"),
            "study": ("deviance_explained",),
            "loss": ("deviance",),
            "headline": ("deviance", "deviance_explained", "gini"),
            "report": (
                *("deviance", "deviance_explained", "gini", "observed_over_expected"),
                *("mse", "rmse", "mae", "r2"),
            ),
        }

    @property
    def prediction_name(self) -> str:
        return self.words.prediction + " per unit of exposure" * self.has_exposure

    @property
    def summary(self) -> str:
        return f"{DEVIANCES[self.power]} deviance on a log link" + ", with exposure" * self.has_exposure

    def stored(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return {"power": self.power, "limits": self.limits, "has_exposure": self.has_exposure}, {}

    @classmethod
    def from_stored(cls, fields: Mapping[str, Any], arrays: Checked, version: int) -> Self:
        power, limits = fields["power"], fields["limits"]
        require(
            power in (cls.power_with_zeros, cls.power_without_zeros), "its description has no valid 'power'"
        )
        require(limits and 0 < limits[0] < limits[1] < np.inf, "its description has no valid 'limits'")
        return cls(power, limits, fields["has_exposure"])


def _words(noun: str, thing: str) -> Wording:
    return Wording(
        noun=noun,
        prediction=f"expected {thing}",
        null_model="the overall rate",
        loss="deviance",
        agreement="Calibration",
        agreement_question="Can I believe its predictions?",
        use=f"Each prediction is the row's expected {thing}, and together they add up to the total of these rows.",
        agreement_caption=(
            f"Each point is a row. Single {thing}s scatter widely about what is expected even under a perfect model, "
            "so judge it by the totals above."
        ),
        ratio="rate ratio",
    )


class Count(Rate):
    task, words = "count", _words("a count", "count")
    power_without_zeros = power_with_zeros = POISSON


class Amount(Rate):
    task, words = "amount", _words("an amount", "amount")
    power_without_zeros, power_with_zeros = GAMMA, TWEEDIE


class _TweedieCalibration(CalibrationFit):
    """A generalised linear model of the rates on their predicted logarithms, by quasi-likelihood."""

    def __init__(self, power: float, *arguments: Any) -> None:
        self._power = power
        super().__init__(*arguments)

    def _inverse_link(self, outputs: Doubles) -> Doubles:
        return np.exp(outputs.clip(-700, 700))

    def _row_losses(self, means: Doubles) -> Doubles:
        return unit_deviances(self._targets[0], means[0], self._power) / 2

    def _residuals(self, means: Doubles, rows: Indices | slice) -> Doubles:
        return (self._targets[:, rows] - means) * means ** (1 - self._power)

    def _working_terms(
        self, means: Doubles, rows: Indices | slice, covariate: Doubles, residuals: Doubles
    ) -> tuple[Doubles, Doubles, Doubles, Doubles]:
        variances = self._weights[rows] * means ** (2 - self._power)
        return variances, covariate, residuals, variances.sum(keepdims=True)

    def log_slope_error(self, units: Integers) -> float:
        """At least the sandwich's, as real variances seldom follow the power of the mean that the deviance assumes."""
        information = self._derivatives(self._fitted, slice(None))[1]
        influence = np.linalg.inv(information + np.diag(self._precision))[0] * [np.exp(self.parameters[0]), 1]
        sandwich = float(np.linalg.norm(np.bincount(units, influence @ self._score_terms())))
        return max(sandwich, super().log_slope_error(units))

    def _set_pivots(self) -> None:
        """The weights are first divided by the dispersion, so that they tell how much the rows know."""
        means = self._inverse_link(self._outputs)
        variances = self._weights * means ** (2 - self._power)
        squares = np.square(self._weights * self._residuals(means, slice(None))).sum()
        self._weights = self._weights * (variances.sum() / max(squares, 1e-12 * variances.sum()))
        self._pivots = (self._outputs * variances).sum(axis=1, keepdims=True) / variances.sum()
        self._centred = self._outputs - self._pivots
