"""scikit-learn estimators in the place of networks. Only here is scikit-learn imported, and only on use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._backend import Resamples
from fastboot._codes import Purpose, Status, StopFlag, poll
from fastboot._data import Counts, Dataset, Doubles, Features, Stacked, Task, Transform, column_means
from fastboot._faults import warn
from fastboot.exceptions import EstimateWarning
from fastboot.measures import Rule, logits_of

# The score of a class that an estimator never saw, or did not choose when it gives only labels.
_RULED_OUT = -30.0
_OWN_THRESHOLD = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


def codes_its_own_columns(estimator: Any) -> bool:
    """A pipeline, or whatever wraps one or picks columns, gets X as the user gave it. Any other gets coded inputs."""
    if hasattr(estimator, "steps"):
        return True
    if hasattr(estimator, "named_estimators"):
        return any(hasattr(part, "transformers") for part in estimator.get_params().values())
    return hasattr(estimator, "estimator") and codes_its_own_columns(estimator.estimator)


def check_estimator_suits(estimator: Any, task: Task) -> None:
    from sklearn.base import is_classifier, is_regressor

    if is_regressor(estimator) if task.n_classes else is_classifier(estimator):
        raise ValueError(
            f"learner is {type(estimator).__name__}, which does not suit the task, {task.name}; "
            "choose another, or say what y holds with task="
        )
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    if type(last).__name__ in _OWN_THRESHOLD:
        warn(
            f"the threshold of {type(last).__name__} is not used: decisions follow from its scores and the costs",
            EstimateWarning,
        )


def weights_keyword(estimator: Any) -> str:
    """The keyword by which its `fit` takes the rows' weights."""
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{weights_keyword(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(f"sample_weight was given, but {type(estimator).__name__}.fit does not take it")
    return "sample_weight"


def _table(estimator: Any, features: Features, transform: Transform) -> Any:
    if codes_its_own_columns(estimator):
        return features.source
    return transform.filled(features.inputs)


def _fit_one(template: Any, dataset: Dataset, resample: Resamples, seed: int, transform: Transform) -> Any:
    """Fit a copy of `template` to one resample. The means that fill missing cells are written to `transform`."""
    from sklearn.base import clone
    from sklearn.dummy import DummyClassifier

    [number], [counts], [factors] = resample.numbers, resample.counts, resample.factors
    generator = np.random.default_rng([seed, Purpose.START, int(number)])
    rows = np.repeat(np.arange(dataset.n_rows), counts * (dataset.weights > 0))
    drawn = dataset.inputs[rows]
    transform.center[0, :-1] = column_means(drawn)
    if (factors != 1).any():
        rows = _to_mix(rows, dataset.targets[rows], factors, generator)
    targets = dataset.targets[rows]
    if dataset.task.n_classes:
        targets = dataset.task.classes[targets]
        # Many estimators refuse a single class, which a resample of a rare class can leave.
        if (targets == targets[0]).all():
            return DummyClassifier().fit(drawn[:1], targets[:1])

    estimator = clone(template)
    settings = estimator.get_params()
    unseeded = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
    estimator.set_params(**{name: int(generator.integers(2**31)) for name in unseeded})
    # Scores of pairs of classes would be read as those of the classes. The setting changes no decision.
    estimator.set_params(**{name: "ovr" for name in settings if name.endswith("decision_function_shape")})
    weights = {weights_keyword(estimator): dataset.weights[rows]} if dataset.is_weighted else {}
    estimator.fit(_table(estimator, dataset.features.take(rows), transform), targets, **weights)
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
    """They stand in for `Networks`. `estimators` is (n,) objects, and `transform` only fills missing cells."""

    task: Task
    probabilistic: bool
    estimators: NDArray[np.object_]
    transform: Transform

    @classmethod
    def blank(cls, rule: Rule, dataset: Dataset, n: int) -> Estimators:
        return cls(
            dataset.task, rule.probabilistic, np.empty(n, object), Transform.identity(n, dataset.n_inputs)
        )

    @classmethod
    def fit(
        cls, template: Any, rule: Rule, dataset: Dataset, resamples: Resamples, seed: int, stop: StopFlag
    ) -> Estimators:
        fits = cls.blank(rule, dataset, len(resamples.numbers))
        for b in range(len(resamples.numbers)):
            poll(stop)
            fits.estimators[b] = _fit_one(template, dataset, resamples[[b]], seed, fits.transform[b : b + 1])
        return fits

    @property
    def status(self) -> NDArray[np.int8]:
        return np.full(len(self.estimators), Status.CONVERGED, np.int8)

    def outputs(
        self, features: Features, counts: Counts | None = None, stop: StopFlag | None = None
    ) -> Doubles:
        outputs = np.zeros((len(self.estimators), len(features), self.task.n_outputs))
        for b, estimator in enumerate(self.estimators):
            poll(stop)
            rows = np.arange(len(features)) if counts is None else np.flatnonzero(counts[b % len(counts)])
            if len(rows):
                table = _table(estimator, features.take(rows), self.transform[b : b + 1])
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
