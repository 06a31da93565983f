"""scikit-learn estimators in the place of networks. scikit-learn is imported only on use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles, Stacked
from fastboot._backend import Resamples
from fastboot._codes import Purpose, StopFlag, poll
from fastboot._data import Dataset, Features, Transform, column_means
from fastboot._families.scikit_learn.convergence import status_of
from fastboot._families.scikit_learn.feed import NUMBERS, Feed
from fastboot._families.scikit_learn.labels import fit_to_labels
from fastboot._families.scikit_learn.wrapped import fresh_copy, groups_keyword, own_threshold, weights_keyword
from fastboot._faults import warn
from fastboot._outcomes import Task
from fastboot.exceptions import EstimateWarning, InputError
from fastboot.measures import Recalibration, Rule, logits_of

# The score of a class that an estimator never saw, or did not choose when it gives only labels.
_RULED_OUT = -30.0


def check_estimator_suits(estimator: Any, task: Task) -> None:
    from sklearn.base import is_classifier, is_regressor

    if is_regressor(estimator) if task.n_classes else is_classifier(estimator):
        raise InputError(
            f"learner is {type(estimator).__name__}, which does not suit the task, {task.name}; "
            "choose another, or say what y holds with task="
        )
    if name := own_threshold(estimator):
        warn(
            f"the threshold of {name} is not used: decisions follow from its scores and the costs",
            EstimateWarning,
        )


def _fit_one(
    template: Any, feed: Feed, dataset: Dataset, resample: Resamples, seed: int, transform: Transform
) -> Any:
    """Fit a copy of `template` to one resample. The means that fill missing cells are written to `transform`."""
    from sklearn.dummy import DummyClassifier

    [number], [counts], [factors] = resample.numbers, resample.counts, resample.factors
    generator = np.random.default_rng([seed, Purpose.START, int(number)])
    rows = np.repeat(np.arange(dataset.n_rows), counts * (dataset.weights > 0))
    if feed.kind == NUMBERS:
        transform.center[0, :-1] = column_means(dataset.inputs[rows])
    if (factors != 1).any():
        rows = _to_mix(rows, dataset.targets[rows], factors, generator)
    targets = dataset.targets[rows]
    if dataset.task.n_classes:
        targets = dataset.task.classes[targets]
        # Many estimators refuse a single class, which a resample of a rare class can leave.
        if (targets == targets[0]).all():
            return DummyClassifier().fit(np.zeros((1, 1)), targets[:1])

    estimator = fresh_copy(template)
    settings = estimator.get_params()
    unseeded = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
    estimator.set_params(**{name: int(generator.integers(2**31)) for name in unseeded})
    # Scores of pairs of classes would be read as those of the classes. The setting changes no decision.
    estimator.set_params(**{name: "ovr" for name in settings if name.endswith("decision_function_shape")})
    keywords: dict[str, Any] = (
        {weights_keyword(estimator): dataset.weights[rows]} if dataset.is_weighted else {}
    )
    if dataset.rows.groups is not None and (keyword := groups_keyword(estimator)):
        keywords[keyword] = dataset.rows.groups[rows]
    table = feed.training_table(dataset.features.take(rows), transform)
    if dataset.task.n_classes:
        return fit_to_labels(estimator, table, targets, keywords)
    estimator.fit(table, targets, **keywords)
    return estimator


def _to_mix(
    rows: NDArray[np.intp], targets: Counts, factors: Doubles, generator: np.random.Generator
) -> NDArray[np.intp]:
    """Repeat or thin each class's rows by its factor, as evenly as whole numbers allow: not all take weights."""
    parts = [rows[targets == number] for number in range(len(factors))]
    kept = [
        np.resize(generator.permutation(part), max(1, round(len(part) * factor)))
        for part, factor in zip(parts, factors, strict=True)
        if len(part)
    ]
    return np.sort(np.concatenate(kept))


@dataclass(frozen=True, eq=False)
class Estimators(Stacked):
    """They stand in for `Networks`. `estimators` is (n,) objects, and `transform` only fills missing cells.

    They cannot be rescaled, so any `recalibration` acts on their average.
    """

    task: Task
    probabilistic: bool
    feed: Feed
    estimators: NDArray[np.object_]
    status: NDArray[np.int8]
    transform: Transform
    recalibration: Recalibration | None = None

    @classmethod
    def blank(cls, feed: Feed, rule: Rule, dataset: Dataset, n: int) -> Estimators:
        arrays = np.empty(n, object), np.zeros(n, np.int8), Transform.identity(n, dataset.n_inputs)
        return cls(dataset.task, rule.probabilistic, feed, *arrays)

    @classmethod
    def fit(
        cls,
        template: Any,
        feed: Feed,
        rule: Rule,
        dataset: Dataset,
        resamples: Resamples,
        seed: int,
        stop: StopFlag,
    ) -> Estimators:
        fits = cls.blank(feed, rule, dataset, len(resamples.numbers))
        for b in range(len(resamples.numbers)):
            poll(stop)
            with feed.as_configured():
                one = _fit_one(template, feed, dataset, resamples[[b]], seed, fits.transform[b : b + 1])
            fits.estimators[b], fits.status[b] = one, status_of(one)
        return fits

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
