"""Fitted scikit-learn estimators, whose predictions are read as a network's outputs are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles
from fastboot._codes import StopFlag, poll
from fastboot._data import Features, Transform
from fastboot._families.protocol import Ensemble
from fastboot._families.scikit_learn.adapter import TableAdapter
from fastboot._outcomes import Outcome, as_outputs

# The score of a class that an estimator never saw, or did not choose when it gives only labels.
_RULED_OUT = -30.0


@dataclass(frozen=True, eq=False)
class EstimatorEnsemble(Ensemble):
    """`estimators` is (n,) objects, and `transform` only fills missing cells."""

    outcome: Outcome
    probabilistic: bool
    adapter: TableAdapter
    estimators: NDArray[np.object_]
    status: NDArray[np.int8]
    transform: Transform

    noun = "scikit-learn estimators"
    is_black_box = True

    @property
    def needs_source(self) -> bool:
        return self.adapter.needs_source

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
        outputs = np.zeros((len(self.estimators), len(features), self.outcome.n_outputs))
        for b, estimator in enumerate(self.estimators):
            poll(stop)
            rows = np.arange(len(features)) if counts is None else np.flatnonzero(counts[b % len(counts)])
            if len(rows):
                table = self.adapter.table(features.take(rows), self.transform[b : b + 1])
                with self.adapter.as_configured():
                    outputs[b, rows] = self._outputs_of(estimator, table)
        return outputs

    def _outputs_of(self, estimator: Any, table: Any) -> Doubles:
        outcome, classes = self.outcome, self.outcome.classes
        if not outcome.is_categorical:
            return outcome.outputs(np.ravel(estimator.predict(table)))
        seen = np.searchsorted(classes, estimator.classes_)
        if self.probabilistic:
            probabilities = np.zeros((len(table), len(classes)))
            probabilities[:, seen] = estimator.predict_proba(table)
            return outcome.outputs(probabilities)
        scores = np.full((len(table), len(classes)), _RULED_OUT)
        if not hasattr(estimator, "decision_function"):
            scores[np.arange(len(table)), np.searchsorted(classes, estimator.predict(table))] = 0
        elif (margins := estimator.decision_function(table)).ndim == 1:
            scores[:, seen] = np.column_stack([np.zeros_like(margins), margins])
        else:
            scores += np.minimum(margins.min(axis=1, keepdims=True), 0)
            scores[:, seen] = margins
        return as_outputs(scores)
