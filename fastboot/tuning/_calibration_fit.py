"""A calibration slope and intercepts, by penalised maximum likelihood on held-out predictions.

For classes this is a logistic regression on the logits (Cox 1958), and for a quantity a least-squares line. Normal
priors on the slope's logarithm and on the intercepts draw each towards no change, as far as the rows leave it in doubt.
Arrays have the classes first, since NumPy is slow along so short a last axis.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Places
from fastboot._outcomes import Task
from fastboot.measures import Recalibration, as_outputs

_MOST_STEPS, _MOST_HALVINGS = 40, 8
# In log-likelihood. A step that promises less is a small fraction of a standard error.
_TOLERANCE = 1e-4


class Prior(NamedTuple):
    """Standard deviations. That of a quantity's intercept is in units of the typical error."""

    log_slope: float
    intercept: float


class CalibrationFit:
    """The fit to `outputs` (n_rows, n_classes) of log-probabilities, or (n_rows, 1) of values, on rows that all count.

    `units` numbers the rows' groups. `done` is the logarithm of any slope that the outputs have been given already,
    which the prior takes into account. `parameters` are the logarithm of the slope, and then the intercepts.
    """

    def __init__(
        self,
        task: Task,
        outputs: Doubles,
        targets: NDArray[np.number],
        weights: Doubles,
        units: NDArray[np.integer],
        prior: Prior,
        done: float = 0.0,
    ) -> None:
        self._task, self._outputs = task, np.ascontiguousarray(outputs.T)
        # They now sum to Kish's effective number of rows, whatever their unit.
        self._weights = weights / weights.max()
        self._weights *= self._weights.sum() / np.square(self._weights).sum()
        if task.n_classes:
            self._unit, self._targets = 1.0, (targets == np.arange(task.n_classes)[:, None]).astype(float)
        else:
            self._targets = targets[None].astype(float)
            largest = np.abs(self._targets - self._outputs).max() or 1.0
            squares = np.square((self._targets - self._outputs) / largest)[0]
            self._unit = float(largest * np.average(squares, weights=weights) ** 0.5) or 1.0
        self.parameters = np.zeros(1 + len(self._outputs))
        self._prior_mean = np.r_[-done, self.parameters[1:]]
        self._precision = np.r_[prior.log_slope, np.full(len(self._outputs), prior.intercept)] ** -2.0

        # The slope turns about the point that leaves the level as it is, so that the two priors do not interfere.
        self._pivots = (self._outputs * self._weights).sum(axis=1, keepdims=True) / self._weights.sum()
        self._centred = (self._outputs - self._pivots) / self._unit
        if task.n_classes:
            information = self._derivatives(self._means(self.parameters), slice(None))[1]
            levels = information[1:, 1:] + 1e-3 * np.eye(task.n_classes)
            self._pivots += np.linalg.solve(levels, information[1:, :1])
            self._centred = self._outputs - self._pivots
        self._precision *= self._dispersions(units)
        self._maximise()

    @property
    def recalibration(self) -> Recalibration:
        slope = float(np.exp(self.parameters[0]))
        intercepts = (1 - slope) * self._pivots[:, 0] + self._unit * self.parameters[1:]
        return Recalibration(slope, as_outputs(intercepts))

    @property
    def loss_before(self) -> float:
        """The negative log-likelihood of the outputs as they were given, with the prior's penalty."""
        return self._loss(np.zeros_like(self.parameters))[0]

    def cross_fitted(self, folds: Places, is_forward: bool, keeps_level: bool) -> Doubles:
        """Return each row's scores under a fit to the other folds or, if `is_forward`, to the earlier ones.

        Each such fit is one Newton step away from the whole one. With `keeps_level` only its slope is its own, and its
        intercepts are those that all rows give at that slope.
        """
        means, members = self._means(self.parameters), [np.flatnonzero(folds == k) for k in np.unique(folds)]
        gradients, informations = map(
            np.array, zip(*(self._derivatives(means, rows) for rows in members), strict=True)
        )
        penalty, directions = np.diag(self._precision), np.eye(len(self.parameters))
        if keeps_level:
            whole = informations.sum(axis=0) + penalty
            directions = np.r_[1, -np.linalg.solve(whole[1:, 1:], whole[1:, 0])][:, None]
        scores = np.empty_like(means)
        for number, rows in enumerate(members):
            unseen = slice(number, None if is_forward else number + 1)
            information = informations.sum(axis=0) - informations[unseen].sum(axis=0) + penalty
            step = directions @ np.linalg.solve(
                directions.T @ information @ directions, -directions.T @ gradients[unseen].sum(axis=0)
            )
            scores[:, rows] = self._means(self.parameters + step / max(1, abs(step[0])), rows)
        return scores.T if self._task.n_classes else scores[0]

    def _means(self, parameters: Doubles, rows: Places | slice = slice(None)) -> Doubles:
        changes = np.expm1(parameters[0]) * self._centred[:, rows] + parameters[1:, None]
        outputs = self._outputs[:, rows] + self._unit * changes
        if not self._task.n_classes:
            return outputs.clip(*self._task.bounds)
        odds = np.exp(outputs - outputs.max(axis=0))
        return odds / odds.sum(axis=0)

    def _loss(self, parameters: Doubles) -> tuple[float, Doubles]:
        """Also return the means."""
        means = self._means(parameters)
        if self._task.n_classes:
            losses = -np.log(np.maximum((means * self._targets).sum(axis=0), 1e-300))
        else:
            losses = np.square((self._targets - means)[0] / self._unit) / 2
        penalty = (self._precision * np.square(parameters - self._prior_mean)).sum() / 2
        return float((losses * self._weights).sum() + penalty), means

    def _derivatives(self, means: Doubles, rows: Places | slice) -> tuple[Doubles, Doubles]:
        """The gradient of some rows' log-likelihood, and their Fisher information."""
        means, weights = means[:, rows], self._weights[rows]
        covariate = np.exp(self.parameters[0]) * self._centred[:, rows]
        residuals = weights * (self._targets[:, rows] - means) / self._unit
        information = np.empty((len(self.parameters),) * 2)
        if self._task.n_classes:
            covariate -= (means * covariate).sum(axis=0)
            variances = weights * means
            information[1:, 1:] = np.diag(variances.sum(axis=1)) - variances @ means.T
        else:
            # A prediction that is held at a bound does not move with the line.
            is_free = (self._task.bounds[0] < means) & (means < self._task.bounds[1])
            variances, residuals = weights * is_free, residuals * is_free
            information[1, 1] = variances.sum()
        variances = variances * covariate
        information[0, 0] = (variances * covariate).sum()
        information[0, 1:] = information[1:, 0] = variances.sum(axis=1)
        return np.r_[(residuals * covariate).sum(), residuals.sum(axis=1)], information

    def _dispersions(self, units: NDArray[np.integer]) -> Doubles:
        """For each parameter, by how much the likelihood overstates what the rows tell of it.

        It does so where rows of a group err together, and where a quantity's errors are large at the extremes.
        """
        residuals = (self._targets - self._means(self.parameters)) / self._unit
        terms = self._weights * np.vstack([(residuals * self._centred).sum(axis=0), residuals])
        terms -= self._weights * terms.sum(axis=1, keepdims=True) / self._weights.sum()
        squares, dispersions = np.square(terms).sum(axis=1), np.ones(len(terms))
        if (n_units := np.count_nonzero(np.bincount(units))) < len(units):
            clustered = np.array([np.square(np.bincount(units, term)).sum() for term in terms])
            dispersions = clustered * n_units / max(n_units - 1, 1) / np.maximum(squares, 1e-300)
        if not self._task.n_classes:
            dispersions[0] *= squares[0] / max((self._weights * np.square(self._centred)).sum(), 1e-300)
        return np.maximum(dispersions, 1)

    def _maximise(self) -> None:
        """Fisher scoring, with steps halved until they help."""
        loss, means = self._loss(self.parameters)
        for _ in range(_MOST_STEPS):
            gradient, information = self._derivatives(means, slice(None))
            gradient -= self._precision * (self.parameters - self._prior_mean)
            step = np.linalg.solve(information + np.diag(self._precision), gradient)
            if not (step * gradient).sum() > _TOLERANCE:
                return
            step /= max(1, abs(step[0]))
            for _ in range(_MOST_HALVINGS):
                new_loss, means = self._loss(self.parameters + step)
                if new_loss < loss:
                    break
                step /= 2
            else:
                return
            loss, self.parameters = new_loss, self.parameters + step
