"""Labelled rows with a model's answers to them, and perhaps another's."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Places
from fastboot.measures import Predictions


def answers_at(predictions: Predictions, rows: Places, y: NDArray[Any], **changes: Any) -> Predictions:
    """The answers to `rows`, held against the outcomes `y`. Logits stay logits, as their probabilities may tie."""
    kept = ("positive", "costs", "classes", "probabilistic")
    fields = {name: getattr(predictions, name) for name in kept} if predictions.n_classes else {}
    fields |= {"weights": predictions._weights[0, rows], "row_costs": predictions._costs_of(rows)}
    if predictions.n_classes:
        fields["decisions"] = predictions.decisions[:, rows]
    make = Predictions.from_logits if predictions._are_logits else Predictions
    return make(y, predictions._outputs[:, rows], **fields | changes)


@dataclass(frozen=True, eq=False)
class Cases:
    """`answers` are the model's and then any other's, on the same rows, all of which have weight.

    `groups` (n_rows,) are numbered from 0 without gaps. A unit is a group or, if there are none, a row.
    """

    answers: tuple[Predictions, ...]
    groups: NDArray[np.integer] | None = None

    @property
    def own(self) -> Predictions:
        return self.answers[0]

    @property
    def weights(self) -> Doubles:
        return self.own._weights[0]

    @cached_property
    def units(self) -> NDArray[np.integer]:
        return np.arange(len(self.own.y)) if self.groups is None else self.groups

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    def take(self, rows: Places) -> Cases:
        groups = None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1]
        return Cases(tuple(answers_at(one, rows, one.y[rows]) for one in self.answers), groups)

    @cached_property
    def effective_units(self) -> float:
        """Kish's number: as many units of equal weight would tell as much."""
        totals = np.bincount(self.units, self.weights)
        return float(totals.sum() ** 2 / np.sum(totals**2))

    @cached_property
    def class_units(self) -> Doubles:
        """The same of each class's rows: (n_classes,), or (1,) for regression."""
        return _quotient(self._totals**2, self._squares(self.weights, self.groups), 0)

    @cached_property
    def observation_weights(self) -> Doubles:
        """For each class, the weight that tells as much as one independent row.

        It is a typical row's weight, times the design effect of the groups on the scores.
        """
        typical = _quotient(self._squares(self.weights, None), self._totals, self.weights.mean())
        if self.groups is None:
            return typical
        own = self.own
        values = own._score_of(own.y)[0] if own.n_classes else np.abs(own.scores[0] - own.y)
        means = _quotient(np.bincount(self._classes, self.weights * values, len(typical)), self._totals, 0)
        residuals = self.weights * (values - means[self._classes])
        effects = _quotient(self._squares(residuals, self.groups), self._squares(residuals, None), 1)
        return typical * np.maximum(effects, 1)

    @property
    def class_observations(self) -> Doubles:
        """For each class, as many independent rows as would tell as much."""
        return self._totals / self.observation_weights

    @cached_property
    def _classes(self) -> NDArray[np.integer]:
        return self.own.y if self.own.n_classes else np.zeros(len(self.weights), np.intp)

    @cached_property
    def _totals(self) -> Doubles:
        return np.bincount(self._classes, self.weights, max(self.own.n_classes, 1)).astype(np.float64)

    def _squares(self, values: Doubles, groups: NDArray[np.integer] | None) -> Doubles:
        """For each class, the sum of squares of its rows' `values`, or of their totals in each of the `groups`."""
        classes, n = self._classes, len(self._totals)
        if groups is not None:
            pairs, places = np.unique(groups.astype(np.int64) * n + classes, return_inverse=True)
            classes, values = pairs % n, np.bincount(places, values).astype(np.float64)
        return np.bincount(classes, values**2, n).astype(np.float64)


def _quotient(top: NDArray[Any], bottom: Doubles, otherwise: float) -> Doubles:
    return np.divide(top, bottom, out=np.full(len(bottom), float(otherwise)), where=bottom > 0)
