"""Choices made for the user that differ from scikit-learn's, said aloud where the result depends on them."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real

import numpy as np

from fastboot._checks import listing, plain
from fastboot._data import CLASSIFICATION, REGRESSION, Dataset, Task, said
from fastboot.engine._learner import Learner, LearnerLike
from fastboot.measures import BuiltinMeasure, CustomMeasure, Measure
from fastboot.objectives import Objective, SquaredError, read_objective
from fastboot.trainers import AdamW, ValidatedTrainer

# Of two classes, these measures are the same whichever is positive. tests/engine/test_defaults.py checks the list.
_SYMMETRIC = {
    *("accuracy", "error", "cost", "balanced_accuracy", "gmean", "mcc", "auc", "gini", "ks", "brier"),
    *("cross_entropy", "calibration_slope", "mse", "rmse", "mae", "r2", "size", "similarity", "simplicity"),
}
_NEGATIVE = {"0", "0.0", "-1", "-1.0", "false", "no", "n", "neg", "negative"}
_FAR_FROM_ONE = 10


def _singles(measures: Iterable[Measure]) -> list[Measure]:
    return sorted({single for measure in measures for single in measure._singles()}, key=str)


def _needs_positive(single: Measure) -> bool:
    if isinstance(single, CustomMeasure):
        return not (single.labels and single.uses_decisions)
    return isinstance(single, BuiltinMeasure) and single.kind not in _SYMMETRIC


def positive_remarks(task: Task, measures: Iterable[Measure], *others: str) -> Iterator[str]:
    """`others` name what else depends on the positive class."""
    singles, label = _singles(measures), plain(task.classes[task.positive]) if task.n_classes else None
    if task.n_classes == 2 and task.positive_is_inferred and str(label).lower() in _NEGATIVE:
        other = plain(task.classes[1 - task.positive])
        is_usual = str(other).lower() in _NEGATIVE
        if (names := [*(one.name for one in singles if _needs_positive(one)), *others]) and not is_usual:
            yield (
                f"{label!r} is taken as the positive class, being the rarer, and this decides {', '.join(names)}; "
                f"train with positive={other!r} (--positive {other}) for the other, or name {label!r} to keep it"
            )


def _task_remarks(task: Task, measures: Sequence[Measure], objectives: Sequence[object]) -> Iterator[str]:
    if not task.is_inferred:
        return
    other = REGRESSION if task.n_classes else CLASSIFICATION
    read_as = (
        f"y was read as the classes {listing(task.classes)}" if task.n_classes else "y was read as a quantity"
    )
    for measure in measures:
        if task.name not in measure.tasks:
            raise ValueError(
                f"measure {measure.name!r} is for {other}, but the task is {task.name}: {read_as}; if that is "
                f"wrong, give task={other!r}"
            )
    names = [one.name for one in _singles(measures) if "values" in one.needs]
    names += ["squared error"] * any(isinstance(one, SquaredError) for one in objectives)
    # With the labels 0 and 1, the error of the probability is that of the value.
    if names and task.n_classes and task.classes.tolist() != [0, 1]:
        yield (
            f"{read_as}, so {', '.join(dict.fromkeys(names))} is that of their probabilities, and not in the unit "
            "of y; give task='regression' for a quantity, or task='classification' to keep this"
        )


def _weighs_decay(learner: Learner) -> bool:
    """Whether its decay is set against the rows' total weight. AdamW's is set against the steps."""
    trainer = learner.trainer.trainer if isinstance(learner.trainer, ValidatedTrainer) else learner.trainer
    return learner.network.decay > 0 and not isinstance(trainer, AdamW)


def _weight_remarks(dataset: Dataset) -> Iterator[str]:
    weights = dataset.weights[dataset.weights > 0]
    mean = weights.mean()
    are_counts = weights.min() < _FAR_FROM_ONE and np.array_equal(weights, np.rint(weights))
    if not are_counts and not 1 / _FAR_FROM_ONE < mean < _FAR_FROM_ONE:
        yield (
            f"sample_weight has a mean of {mean:.3g}, and a weight counts as so many copies of its row, so the decay "
            f"is {max(mean, 1 / mean):,.0f} times {'stronger' if mean < 1 else 'weaker'} than without weights; "
            "unless that is meant, divide them by their mean"
        )


def check_defaults(
    dataset: Dataset, learners: Sequence[LearnerLike], measures: Iterable[Measure] = ()
) -> tuple[str, ...]:
    """Warn of each choice that the learners, or the measures that judge them, depend on; return the texts."""
    own = [one for one in (Learner() if one is None else one for one in learners) if isinstance(one, Learner)]
    objectives = [read_objective(one.objective) for one in own]
    aims = [one._measure if isinstance(one, Objective) else one for one in objectives]
    wanted = [one for one in (*measures, *aims, *(one.decision for one in own)) if isinstance(one, Measure)]
    others = ["the threshold"] * any(isinstance(one.decision, Real) for one in own)
    others += ["the direction of monotone"] * any(one.network.monotone for one in own)
    texts = (
        *_task_remarks(dataset.task, wanted, objectives),
        *positive_remarks(dataset.task, wanted, *others),
        *(_weight_remarks(dataset) if any(map(_weighs_decay, own)) else ()),
    )
    return said(texts)
