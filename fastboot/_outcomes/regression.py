"""A quantity: squared error on the identity link. Targets and predictions are float64, in the unit of `y`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Indices, Integers, VectorLike, as_vector
from fastboot._cells import MissingWords, Numbers, spells_number
from fastboot._checks import plain
from fastboot._npz import Checked
from fastboot._outcomes.labels import as_texts, in_one_spelling
from fastboot._outcomes.outcome import MeasureUse, Outcome, Wording
from fastboot._outcomes.recalibration import CalibrationFit, Prior, Recalibration
from fastboot._primitives import ranking
from fastboot._text import number
from fastboot.exceptions import InputTypeError

_QUANTILE_STRATA = 4
# Errors are called uneven if their mean is so many times larger at one end, over at least so many rows at each.
_UNEVEN_ERRORS, _ROWS_TO_TELL = 1.5, 40
_BOUNDS = {None: (-np.inf, np.inf), "never_negative": (0.0, np.inf), "never_positive": (-np.inf, 0.0)}


def spelt_numbers(values: NDArray[np.str_]) -> Doubles | None:
    """Text as numbers, read as in a file; None unless all of it spells them."""
    texts = as_texts(values)
    if not all(map(spells_number, texts.words[:: 1 + len(texts.words) // 100])):
        return None
    numbers = Numbers.parsed(texts, ".", MissingWords()).values
    return numbers if np.isfinite(numbers).all() else None


def quantities(name: str, values: Array) -> Doubles:
    numbers = spelt_numbers(values) if values.dtype.kind == "U" else values
    if numbers is None:
        words = in_one_spelling(values)
        first = next((word for word in words if not spells_number(word)), words[0])
        raise InputTypeError(f"{name} must hold numbers, got {plain(first)!r}")
    return numbers.astype(np.float64)


def quantile_strata(values: Array) -> Indices:
    """The quartile of each unit's value."""
    # A stratum of one unit would be drawn every time, and never held out.
    n_strata = max(1, min(_QUANTILE_STRATA, len(values) // 5))
    return np.argsort(np.argsort(values, kind="stable")) * n_strata // len(values)


@dataclass(frozen=True, eq=False)
class Regression(Outcome):
    """One of its `bounds` is 0 if no target of training lay beyond 0 on that side."""

    bounds: tuple[float, float] = (-np.inf, np.inf)

    task, measured_as = "regression", frozenset({"regression"})
    is_categorical, is_standardised = False, True
    link, loss = "identity", "squared_error"
    words = Wording(
        noun="a quantity",
        prediction="prediction",
        null_model="the mean",
        loss="squared error",
        agreement="Errors",
        agreement_question="How far off is it?",
        use="Take its predictions as they are. Each can come with an interval for that row's own value.",
        agreement_caption=(
            "Each point is a row, and its distance above or below the diagonal is its residual. A cloud flatter than "
            "the diagonal is normal when the columns explain only part of the target. A bend or a widening shows where "
            "the model is least to be trusted."
        ),
    )
    plots = ("predicted_against_actual",)
    skill = ("r2", 0.0)
    has_prediction_intervals = prefers_linear = True

    @classmethod
    def read(cls, values: Array) -> tuple[Self, Doubles]:
        targets = quantities("y", values)
        return cls((0.0 if targets.min() >= 0 else -np.inf, 0.0 if targets.max() <= 0 else np.inf)), targets

    def encode(self, y: VectorLike, n_rows: int, exposure: VectorLike | None = None) -> Doubles:
        return quantities("y", as_vector("y", y, n_rows))

    def group_strata(self, targets: Array, groups: Integers) -> Indices:
        return quantile_strata(np.bincount(groups, targets) / np.bincount(groups))

    def predictions(self, outputs: Array) -> Doubles:
        low, high = self.bounds
        return np.minimum(np.maximum(outputs[..., 0], low), high)

    def outputs(self, predictions: Doubles) -> Doubles:
        return predictions[..., None]

    def loss_inputs(self, predictions: Doubles, targets: Array) -> Doubles:
        """The errors."""
        return predictions - targets

    def row_losses(self, loss_inputs: Doubles, targets: Array) -> Doubles:
        return loss_inputs**2

    def null_prediction(self, targets: Array, weights: Doubles) -> Doubles:
        return ranking.weighted_means(np.ascontiguousarray(targets[None]), weights[None])[0]

    def null_models(self, targets: Array, weights: Doubles) -> list[Doubles]:
        """The mean, and the median."""
        order = np.argsort(targets)
        mass = weights[order].cumsum()
        middle = order[[mass.searchsorted(mass[-1] / 2, side) for side in ("left", "right")]]
        return [np.average(targets, weights=weights), targets[middle].mean()]

    def fit_recalibration(
        self,
        predictions: Doubles,
        targets: Array,
        weights: Doubles,
        units: Integers,
        prior: Prior,
        log_slope_so_far: float = 0.0,
    ) -> CalibrationFit:
        # Divided by the largest first, so that huge errors do not overflow when squared.
        largest = np.abs(targets - predictions).max() or 1.0
        squares = np.square((targets - predictions) / largest)
        rmse = float(largest * np.average(squares, weights=weights) ** 0.5) or 1.0
        return _LinearCalibration(
            self.bounds, predictions[None], targets[None], weights, units, prior, log_slope_so_far, rmse
        )

    def recalibrated(self, predictions: Doubles, recalibration: Recalibration) -> Doubles:
        return (recalibration.slope * predictions + recalibration.intercepts[0]).clip(*self.bounds)

    def widened(self, targets: Array) -> Self:
        (low, high), (new_low, new_high) = self.bounds, self.read(targets)[0].bounds
        return replace(self, bounds=(min(low, new_low), max(high, new_high)))

    @property
    def default_measures(self) -> Mapping[MeasureUse, tuple[str, ...]]:
        return {
            "tune": ("mse",),
            "assess": ("mse", "r2"),
            "study": ("r2",),
            "loss": ("mse",),
            "headline": ("rmse", "r2"),
            "report": ("mse", "rmse", "mae", "r2"),
        }

    def describe_errors(self, predictions: Doubles, targets: Array, weights: Doubles) -> str:
        """The mean of out-of-fold errors is near 0 whatever the model, so their size says more."""
        errors = np.abs(predictions - targets)
        order = np.argsort(errors)
        shares = np.cumsum(weights[order]) / weights.sum()
        half, most = errors[order][shares.searchsorted([0.5, 0.9])]
        text = f"Half of the predictions were within {number(half)} of the truth, and 9 in 10 within {number(most)}."
        by_prediction, fifth = np.argsort(predictions, kind="stable"), max(1, len(errors) // 5)
        low, high = (
            np.average(errors[rows], weights=weights[rows])
            for rows in (by_prediction[:fifth], by_prediction[-fifth:])
        )
        if fifth >= _ROWS_TO_TELL and max(low, high) > _UNEVEN_ERRORS * min(low, high):
            text += f" The mean error is {number(low)} for the lowest predictions, and {number(high)} for the highest."
        return text

    def stored(self) -> tuple[dict[str, Any], dict[str, Array]]:
        if 0 not in self.bounds:
            return {}, {}
        return {"sign": "never_negative" if self.bounds[0] == 0 else "never_positive"}, {}

    @classmethod
    def from_stored(cls, fields: Mapping[str, Any], arrays: Checked, version: int) -> Self:
        return cls(_BOUNDS[fields["sign"]])


class _LinearCalibration(CalibrationFit):
    """A least-squares line, held within the `bounds`."""

    def __init__(self, bounds: tuple[float, float], *arguments: Any) -> None:
        self._bounds = bounds
        super().__init__(*arguments)

    def _inverse_link(self, outputs: Doubles) -> Doubles:
        return outputs.clip(*self._bounds)

    def _row_losses(self, means: Doubles) -> Doubles:
        return np.square((self._targets - means)[0] / self._scale) / 2

    def _working_terms(
        self, means: Doubles, rows: Indices | slice, covariate: Doubles, residuals: Doubles
    ) -> tuple[Doubles, Doubles, Doubles, Doubles]:
        # A prediction that is held at a bound does not move with the line.
        is_free = (self._bounds[0] < means) & (means < self._bounds[1])
        variances = self._weights[rows] * is_free
        return variances, covariate, residuals * is_free, variances.sum(keepdims=True)

    def _dispersions(self, units: Integers) -> Doubles:
        """The slope is also less sure than it seems where the errors are large at the extremes."""
        dispersions, squares = super()._dispersions(units), np.square(self._score_terms()).sum(axis=1)
        dispersions[0] *= squares[0] / max((self._weights * np.square(self._centred)).sum(), 1e-300)
        return dispersions
