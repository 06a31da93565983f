"""Fitted scikit-learn estimators, whose predictions are read as a network's outputs are."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles
from fastboot._codes import StopFlag, poll
from fastboot._data import Features, Transform
from fastboot._families.protocol import Ensemble
from fastboot._families.scikit_learn.feed import Feed
from fastboot._outcomes import Task
from fastboot.measures import Recalibration, logits_of

# The score of a class that an estimator never saw, or did not choose when it gives only labels.
_RULED_OUT = -30.0


@dataclass(frozen=True, eq=False)
class EstimatorEnsemble(Ensemble):
    """`estimators` is (n,) objects, and `transform` only fills missing cells.

    They cannot be rescaled, so any `recalibration` acts on their average.
    """

    task: Task
    probabilistic: bool
    feed: Feed
    estimators: NDArray[np.object_]
    status: NDArray[np.int8]
    transform: Transform
    recalibration: Recalibration | None = None

    noun = "scikit-learn estimators"
    is_black_box = True

    def recalibrated(self, recalibration: Recalibration, offsets: Doubles) -> Self:
        return replace(self, recalibration=recalibration)

    def finish_average(self, scores: Doubles) -> Doubles:
        return self.recalibration.scores(scores, self.task) if self.recalibration else scores

    @property
    def needs_source(self) -> bool:
        return self.feed.needs_source

    @property
    def n_parameters(self) -> float:
        """Only a linear model tells."""
        estimator = self.estimators[0]
        last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        return np.size(last.coef_) + 1 if hasattr(last, "coef_") else np.inf

    @property
    def fitted_estimators(self) -> list[Any]:
        return list(self.estimators)

    def outputs(
        self, features: Features, counts: Counts | None = None, stop: StopFlag | None = None
    ) -> Doubles:
        outputs = np.zeros((len(self.estimators), len(features), self.task.n_outputs))
        for b, estimator in enumerate(self.estimators):
            poll(stop)
            rows = np.arange(len(features)) if counts is None else np.flatnonzero(counts[b % len(counts)])
            if len(rows):
                table = self.feed.table(features.take(rows), self.transform[b : b + 1])
                with self.feed.as_configured():
                    outputs[b, rows] = self._outputs_of(estimator, table)
        return outputs

    def _outputs_of(self, estimator: Any, table: Any) -> Doubles:
        if not self.task.n_classes:
            return np.reshape(estimator.predict(table), (-1, 1))
        seen = np.searchsorted(self.task.classes, estimator.classes_)
        if self.probabilistic:
            scores = np.zeros((len(table), self.task.n_classes))
            scores[:, seen] = estimator.predict_proba(table)
            return logits_of(scores)
        scores = np.full((len(table), self.task.n_classes), _RULED_OUT)
        if hasattr(estimator, "decision_function"):
            margins = estimator.decision_function(table)
            if margins.ndim == 2:
                scores += np.minimum(margins.min(axis=1, keepdims=True), 0)
            scores[:, seen] = (
                np.column_stack([np.zeros_like(margins), margins]) if margins.ndim == 1 else margins
            )
        else:
            scores[np.arange(len(table)), np.searchsorted(self.task.classes, estimator.predict(table))] = 0
        return scores[:, 1:] - scores[:, :1] if self.task.n_classes == 2 else scores
