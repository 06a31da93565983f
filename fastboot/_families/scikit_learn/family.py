"""Training scikit-learn estimators. scikit-learn is imported only on use."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fastboot._arrays import Counts, Doubles, Indices
from fastboot._backend import Resamples
from fastboot._codes import Purpose, StopFlag, poll
from fastboot._data import Dataset, Transform, column_means
from fastboot._families.protocol import Family, FitRequest
from fastboot._families.scikit_learn.adapter import NUMBERS, TableAdapter
from fastboot._families.scikit_learn.convergence import status_of
from fastboot._families.scikit_learn.ensemble import EstimatorEnsemble
from fastboot._families.scikit_learn.labels import fit_to_labels
from fastboot._families.scikit_learn.wrapped import (
    fresh_copy,
    groups_keyword,
    own_threshold,
    weights_keyword,
    will_have_probabilities,
)
from fastboot._faults import warn
from fastboot.exceptions import EstimateWarning, InputError
from fastboot.measures import Rule


@dataclass(frozen=True, eq=False)
class EstimatorFamily(Family):
    """Copies of the user's `estimator`. It is `probabilistic` unless it is a classifier without `predict_proba`."""

    estimator: Any
    adapter: TableAdapter
    probabilistic: bool

    @classmethod
    def of(cls, estimator: Any, dataset: Dataset) -> Self:
        """Refuse an estimator that does not suit the outcome or the weights."""
        from sklearn.base import is_classifier, is_regressor

        outcome = dataset.outcome
        if outcome.link == "hazard":
            raise InputError(
                f"learner is {type(estimator).__name__}, and a survival model must be fastboot's own; to judge "
                "another, give validate its risks at the horizon"
            )
        if is_regressor(estimator) if outcome.is_categorical else is_classifier(estimator):
            raise InputError(
                f"learner is {type(estimator).__name__}, which does not suit the task, {outcome.task}; "
                "choose another, or say what y holds with task="
            )
        if name := own_threshold(estimator):
            warn(
                f"the threshold of {name} is not used: decisions follow from its scores and the costs",
                EstimateWarning,
            )
        if _needs_weights(dataset):
            weights_keyword(estimator)
        probabilistic = not outcome.is_categorical or will_have_probabilities(estimator)
        return cls(estimator, TableAdapter.of(estimator, dataset), probabilistic)

    @classmethod
    def train(
        cls, requests: Mapping[int, FitRequest[Self]], dataset: Dataset, seed: int, stop: StopFlag
    ) -> dict[int, EstimatorEnsemble]:
        trained = {}
        for i, (family, _, resamples, *_) in requests.items():
            trained[i] = fits = family.blank(dataset, len(resamples.numbers))
            for b in range(len(resamples.numbers)):
                poll(stop)
                with family.adapter.as_configured():
                    fit = _fit_resample(family, dataset, resamples[[b]], seed, fits.transform[b : b + 1])
                fits.estimators[b], fits.status[b] = fit, status_of(fit)
        return trained

    def blank(self, dataset: Dataset, n: int) -> EstimatorEnsemble:
        arrays = np.empty(n, object), np.zeros(n, np.int8), Transform.identity(n, dataset.n_inputs)
        return EstimatorEnsemble(dataset.outcome, self.probabilistic, self.adapter, *arrays)

    def checkpoint_settings(self, mix: dict[str, Any], rule: Rule, is_warm_start: bool) -> dict[str, Any]:
        """A checkpoint refuses them, since it holds no pickles."""
        return {"learner": self.estimator}

    @property
    def needs_source(self) -> bool:
        return self.adapter.needs_source


def _needs_weights(dataset: Dataset) -> bool:
    weights = dataset.as_trained[1]
    return bool((weights[weights > 0] != 1).any())


def _fit_resample(
    family: EstimatorFamily, dataset: Dataset, resample: Resamples, seed: int, transform: Transform
) -> Any:
    """Fit a copy of the estimator to one resample. The means that fill missing cells are written to `transform`."""
    from sklearn.dummy import DummyClassifier

    [number], [counts], [factors] = resample.numbers, resample.counts, resample.factors
    generator = np.random.default_rng([seed, Purpose.START, int(number)])
    rows = np.repeat(np.arange(dataset.n_rows), counts * (dataset.weights > 0))
    if family.adapter.kind == NUMBERS:
        transform.center[0, :-1] = column_means(dataset.inputs[rows])
    if (factors != 1).any():
        rows = _to_mix(rows, dataset.targets[rows], factors, generator)
    # A count or an amount is learnt as a rate, with weights in the place of an offset.
    targets, weights = (array[rows] for array in dataset.as_trained)
    if dataset.outcome.is_categorical:
        targets = dataset.outcome.decode(dataset.targets[rows])
    # Many estimators refuse a single class, which a resample of a rare class can leave.
    if dataset.outcome.is_categorical and (targets == targets[0]).all():
        return DummyClassifier().fit(np.zeros((1, 1)), targets[:1])

    estimator = fresh_copy(family.estimator)
    settings = estimator.get_params()
    unseeded = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
    estimator.set_params(**{name: int(generator.integers(2**31)) for name in unseeded})
    # Scores of pairs of classes would be read as those of the classes. The setting changes no decision.
    estimator.set_params(**{name: "ovr" for name in settings if name.endswith("decision_function_shape")})
    keywords: dict[str, Any] = {weights_keyword(estimator): weights} if _needs_weights(dataset) else {}
    if dataset.rows.groups is not None and (keyword := groups_keyword(estimator)):
        keywords[keyword] = dataset.rows.groups[rows]
    table = family.adapter.training_table(dataset.features.take(rows), transform)
    if dataset.outcome.is_categorical:
        return fit_to_labels(estimator, table, targets, keywords)
    estimator.fit(table, targets, **keywords)
    return estimator


def _to_mix(rows: Indices, targets: Counts, factors: Doubles, generator: np.random.Generator) -> Indices:
    """Repeat or thin each class's rows by its factor, as evenly as whole numbers allow: not all take weights."""
    parts = [rows[targets == number] for number in range(len(factors))]
    kept = [
        np.resize(generator.permutation(part), max(1, round(len(part) * factor)))
        for part, factor in zip(parts, factors, strict=True)
        if len(part)
    ]
    return np.sort(np.concatenate(kept))
