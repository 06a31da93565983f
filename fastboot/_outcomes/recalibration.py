"""A calibration slope and intercepts, by penalised maximum likelihood on out-of-fold predictions (Cox 1958).

Normal priors on the slope's logarithm and on the intercepts draw each towards no change, as far as the rows leave it in
doubt. Each outcome gives the likelihood. Arrays have the rows last, since NumPy is slow along a short last axis.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices, Integers
from fastboot._outcomes.logits import as_outputs

_MOST_STEPS, _MOST_HALVINGS = 40, 30
# In log-likelihood. A step that promises less is a small fraction of a standard error.
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Recalibration:
    """An output z becomes `slope` * z + `intercepts` (n_outputs,).

    The slope is positive, and for classes it is the inverse of a temperature. `smoothing` (n_classes,) is first added
    to the probabilities of an estimator that rules classes out, since no slope can move a probability of 0.
    """

    slope: float
    intercepts: Doubles
    smoothing: Doubles | float = 0.0

    def followed_by(self, later: Recalibration) -> Recalibration:
        """Smoothing is done once, before either line."""
        smoothing = self.smoothing if np.any(self.smoothing) else later.smoothing
        return Recalibration(
            later.slope * self.slope, later.slope * self.intercepts + later.intercepts, smoothing
        )


class Prior(NamedTuple):
    """Standard deviations. That of a quantity's intercept is in units of the typical error."""

    log_slope: float
    intercept: float | Doubles


class CalibrationFit(ABC):
    """The regression of `targets` on `outputs`, both (n_terms, n_rows): a term for each class, or just one.

    `units` numbers the rows' groups. The prior allows for any slope that the outputs have been given already. Errors
    and intercepts are measured in `scale`. `parameters` are the logarithm of the slope, and then the intercepts.
    There is an intercept for each term, unless a `_design` (n_terms, n_intercepts) makes the terms' of fewer.
    `loss_before` is the negative log-likelihood of the outputs as they were given, with the prior's penalty, and
    `_fitted` are the means at the `parameters`.
    """

    _design: Doubles | None = None

    def __init__(
        self,
        outputs: Doubles,
        targets: Doubles,
        weights: Doubles,
        units: Integers,
        prior: Prior,
        log_slope_so_far: float,
        scale: float = 1.0,
    ) -> None:
        self._outputs, self._targets, self._scale = outputs, targets, scale
        n_intercepts = len(outputs) if self._design is None else self._design.shape[1]
        # They now sum to Kish's effective number of rows, whatever their unit.
        self._weights = weights / weights.max()
        self._weights *= self._weights.sum() / np.square(self._weights).sum()
        self.parameters = np.zeros(1 + n_intercepts)
        self._prior_mean = np.r_[-log_slope_so_far, self.parameters[1:]]
        self._precision = np.r_[prior.log_slope, np.full(n_intercepts, prior.intercept)] ** -2.0
        self._set_pivots()
        self._fitted = self._means(self.parameters)
        self._precision *= np.maximum(self._dispersions(units), 1)
        self.loss_before = self._least_loss = self._loss(self.parameters, self._fitted)
        self.maximise(_TOLERANCE)

    @abstractmethod
    def _inverse_link(self, outputs: Doubles) -> Doubles: ...

    @abstractmethod
    def _row_losses(self, means: Doubles) -> Doubles:
        """(n_rows,) negative log-likelihoods."""

    @abstractmethod
    def _working_terms(
        self, means: Doubles, rows: Indices | slice, covariate: Doubles, residuals: Doubles
    ) -> tuple[Doubles, Doubles, Doubles, Doubles]:
        """The weighted variances, the slope's covariate and the residuals, and the terms' Fisher information."""

    def _residuals(self, means: Doubles, rows: Indices | slice) -> Doubles:
        """The derivatives of some rows' log-likelihoods by their terms."""
        return (self._targets[:, rows] - means) / self._scale

    def _as_predictions(self, means: Doubles) -> Doubles:
        return means.T if len(means) > 1 else means[0]

    def _spread(self, by_intercept: Doubles) -> Doubles:
        return (
            by_intercept if self._design is None else np.einsum("ti,i...->t...", self._design, by_intercept)
        )

    def _gathered(self, by_term: Doubles) -> Doubles:
        return by_term if self._design is None else np.einsum("ti,t...->i...", self._design, by_term)

    @property
    def recalibration(self) -> Recalibration:
        slope = float(np.exp(self.parameters[0]))
        intercepts = (1 - slope) * self._pivots[:, 0] + self._scale * self.parameters[1:]
        return Recalibration(slope, as_outputs(intercepts) if self._design is None else intercepts)

    @property
    def gain(self) -> float:
        """In log-likelihood, over the outputs as they were given: half the square of the step, in standard errors."""
        return self.loss_before - self._least_loss

    def log_slope_error(self, units: Integers) -> float:
        """The standard error, widened where a group's rows err together."""
        information = self._derivatives(self._fitted, slice(None))[1]
        variance = np.linalg.inv(information + np.diag(self._precision))[0, 0]
        return float(np.sqrt(abs(variance) * max(self._dispersions(units)[0], 1)))

    def cross_fitted(self, folds: Indices, is_forward: bool, keeps_level: bool) -> Doubles:
        """Return each row's prediction under a fit to the other folds or, if `is_forward`, to the earlier ones.

        Each such fit is one Newton step away from the whole one. With `keeps_level` only its slope is its own, and its
        intercepts are those that all rows give at that slope.
        """
        means, members = self._fitted, [np.flatnonzero(folds == k) for k in np.unique(folds)]
        gradients, informations = map(
            np.array, zip(*(self._derivatives(means, rows) for rows in members), strict=True)
        )
        penalty, directions = np.diag(self._precision), np.eye(len(self.parameters))
        if keeps_level:
            whole = informations.sum(axis=0) + penalty
            directions = np.r_[1, -np.linalg.solve(whole[1:, 1:], whole[1:, 0])][:, None]
        predictions = np.empty_like(means)
        for number, rows in enumerate(members):
            unseen = slice(number, None if is_forward else number + 1)
            information = informations.sum(axis=0) - informations[unseen].sum(axis=0) + penalty
            step = directions @ np.linalg.solve(
                directions.T @ information @ directions, -directions.T @ gradients[unseen].sum(axis=0)
            )
            predictions[:, rows] = self._means(self.parameters + step / max(1, abs(step[0])), rows)
        return self._as_predictions(predictions)

    def _set_pivots(self) -> None:
        """The slope turns about the point that leaves the level as it is, so that the two priors do not interfere."""
        self._pivots = (self._outputs * self._weights).sum(axis=1, keepdims=True) / self._weights.sum()
        self._centred = (self._outputs - self._pivots) / self._scale

    def _means(self, parameters: Doubles, rows: Indices | slice = slice(None)) -> Doubles:
        changes = np.expm1(parameters[0]) * self._centred[:, rows] + self._spread(parameters[1:, None])
        return self._inverse_link(self._outputs[:, rows] + self._scale * changes)

    def _loss(self, parameters: Doubles, means: Doubles) -> float:
        penalty = (self._precision * np.square(parameters - self._prior_mean)).sum() / 2
        return float((self._row_losses(means) * self._weights).sum() + penalty)

    def _derivatives(self, means: Doubles, rows: Indices | slice) -> tuple[Doubles, Doubles]:
        """The gradient of some rows' log-likelihood, and their Fisher information."""
        means, covariate = means[:, rows], np.exp(self.parameters[0]) * self._centred[:, rows]
        residuals = self._weights[rows] * self._residuals(means, rows)
        variances, covariate, residuals, of_terms = self._working_terms(means, rows, covariate, residuals)
        information, variances = np.empty((len(self.parameters),) * 2), variances * covariate
        information[1:, 1:] = self._gathered(self._gathered(of_terms.T).T)
        information[0, 0] = (variances * covariate).sum()
        information[0, 1:] = information[1:, 0] = self._gathered(variances.sum(axis=1))
        return np.r_[(residuals * covariate).sum(), self._gathered(residuals.sum(axis=1))], information

    def _score_terms(self) -> Doubles:
        """(n_parameters, n_rows) each row's part in the gradient, centred."""
        residuals = self._residuals(self._fitted, slice(None))
        terms = self._weights * np.vstack(
            [(residuals * self._centred).sum(axis=0), self._gathered(residuals)]
        )
        return terms - self._weights * terms.sum(axis=1, keepdims=True) / self._weights.sum()

    def _dispersions(self, units: Integers) -> Doubles:
        """For each parameter, how far the likelihood overstates what the rows tell, where a group's err together."""
        if (n_units := np.count_nonzero(np.bincount(units))) == len(units):
            return np.ones(len(self.parameters))
        terms = self._score_terms()
        clustered = np.array([np.square(np.bincount(units, term)).sum() for term in terms])
        return clustered * n_units / max(n_units - 1, 1) / np.maximum(np.square(terms).sum(axis=1), 1e-300)

    def maximise(self, tolerance: float) -> None:
        """Fisher scoring, with steps halved until they help."""
        for _ in range(_MOST_STEPS):
            gradient, information = self._derivatives(self._fitted, slice(None))
            gradient -= self._precision * (self.parameters - self._prior_mean)
            step = np.linalg.solve(information + np.diag(self._precision), gradient)
            if not (step * gradient).sum() > tolerance:
                return
            step /= max(1, abs(step[0]))
            for _ in range(_MOST_HALVINGS):
                means = self._means(self.parameters + step)
                if (loss := self._loss(self.parameters + step, means)) < self._least_loss:
                    break
                step /= 2
            else:
                return
            self.parameters, self._fitted, self._least_loss = self.parameters + step, means, loss
