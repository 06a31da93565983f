"""Labelled rows with one or two models' predictions, and how many independent rows they are worth."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastboot._arrays import Array, Doubles, Indices, Integers
from fastboot._outcomes import Outcome
from fastboot.measures import Predictions


@dataclass(frozen=True, eq=False)
class ScoredSample:
    """`by_model` holds the model's predictions and then any comparator's, of the same rows, which all have weight.

    `groups` (n_rows,) are numbered from 0 without gaps. A unit is a group or, if there are none, a row.
    """

    by_model: tuple[Predictions, ...]
    groups: Integers | None
    outcome: Outcome

    @property
    def predictions(self) -> Predictions:
        return self.by_model[0]

    @property
    def weights(self) -> Doubles:
        return self.predictions._row_weights[0]

    @cached_property
    def units(self) -> Integers:
        return np.arange(len(self.weights)) if self.groups is None else self.groups

    @cached_property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    def take(self, rows: Indices) -> ScoredSample:
        groups = None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1]
        return ScoredSample(tuple(model._take(rows) for model in self.by_model), groups, self.outcome)

    @property
    def errors(self) -> Doubles:
        """(n_models, n_rows): each prediction less its target or, with classes, the score of its own class less 1."""
        scores, y = np.array([model.scores[0] for model in self.by_model]), self.predictions.y
        return scores[:, np.arange(len(y)), y] - 1 if self.outcome.decision else scores - y

    @cached_property
    def effective_units(self) -> float:
        """Kish's effective sample size: as many units of equal weight would tell as much."""
        totals = np.bincount(self.units, self.weights)
        return float(totals.sum() ** 2 / np.sum(totals**2))

    @cached_property
    def tail_units(self) -> float:
        """Of a count or an amount: as many equal parts as make up the total's variance. A long tail makes them few."""
        y = self.predictions.y
        squares = np.square(np.bincount(self.units, self.weights * (y - np.average(y, weights=self.weights))))
        return float(squares.sum() ** 2 / max(np.square(squares).sum(), 1e-300))

    @cached_property
    def class_units(self) -> Doubles:
        """The same of each class's rows: (n_classes,), or (1,) for an outcome without classes."""
        return _ratio_or(0, self._totals**2, self._squares(self.weights, self.groups))

    @cached_property
    def observation_weights(self) -> Doubles:
        """For each class, the weight that tells as much as one independent row.

        It is a typical row's weight, times the design effect of the groups on the scores.
        """
        typical = _ratio_or(self.weights.mean(), self._squares(self.weights, None), self._totals)
        if self.groups is None:
            return typical
        values = np.abs(self.errors[0])
        means = _ratio_or(0, np.bincount(self.strata, self.weights * values, len(typical)), self._totals)
        residuals = self.weights * (values - means[self.strata])
        design_effects = _ratio_or(1, self._squares(residuals, self.groups), self._squares(residuals, None))
        return typical * np.maximum(design_effects, 1)

    @property
    def class_observations(self) -> Doubles:
        """For each class, as many independent rows as would tell as much."""
        return self._totals / self.observation_weights

    @cached_property
    def strata(self) -> Integers:
        return self.outcome.strata(self.predictions._targets)

    @cached_property
    def _totals(self) -> Doubles:
        return np.bincount(self.strata, self.weights, len(self.outcome.decided_classes)).astype(np.float64)

    def _squares(self, values: Doubles, groups: Integers | None) -> Doubles:
        """For each class, the sum of squares of its rows' `values`, or of their totals in each of the `groups`."""
        classes, n = self.strata, len(self._totals)
        if groups is not None:
            pairs, pair_numbers = np.unique(groups.astype(np.int64) * n + classes, return_inverse=True)
            classes, values = pairs % n, np.bincount(pair_numbers, values).astype(np.float64)
        return np.bincount(classes, values**2, n).astype(np.float64)


def _ratio_or(default: float, top: Array, bottom: Doubles) -> Doubles:
    """`default` stands for a class that has no rows."""
    return np.divide(top, bottom, out=np.full(len(bottom), float(default)), where=bottom > 0)
