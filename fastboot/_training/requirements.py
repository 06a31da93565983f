"""What a job's learners and measures require of the table, which must be known before it is screened."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from fastboot._data import Columns, Monotone, TableLike, read_monotone
from fastboot._families import columns_picked, will_predict
from fastboot._outcomes import (
    AMOUNT,
    CLASSIFICATION,
    COUNT,
    NO_LOG_LINK,
    RATES_JUDGED,
    RATIOS_JUDGED,
    REGRESSION,
    VALUES_JUDGED,
)
from fastboot._training.learner import Learner, LearnerLike
from fastboot.measures import Measure, get_measure
from fastboot.objectives import CustomObjective, Objective, SquaredError, read_objective


def measures_in(specs: Any) -> list[Measure]:
    """Of one measure or a list of them. A generator is left for its job to read."""
    if specs is None or isinstance(specs, Iterator):
        return []
    are_several = isinstance(specs, Iterable) and not isinstance(specs, str)
    return [get_measure(spec) for spec in (specs if are_several else [specs])]


def _tasks_of(learner: LearnerLike) -> Iterator[str]:
    if isinstance(learner, Learner):
        objective = read_objective(learner.objective)
        if isinstance(objective, SquaredError):
            yield VALUES_JUDGED
        if isinstance(objective, CustomObjective):
            yield NO_LOG_LINK
        measure = objective._measure if isinstance(objective, Objective) else objective
        if isinstance(measure, Measure):
            yield from _tasks_judged([measure])
        if learner.proportions is not None:
            yield CLASSIFICATION
    elif will_predict(learner):
        from sklearn.base import is_classifier, is_regressor

        if is_classifier(learner):
            yield CLASSIFICATION
        elif is_regressor(learner):
            yield REGRESSION


def _tasks_judged(measures: Iterable[Measure]) -> Iterator[str]:
    for measure in measures:
        if measure.tasks <= {COUNT, AMOUNT}:
            yield RATES_JUDGED
        elif measure._relative_errors:
            yield RATIOS_JUDGED
        elif REGRESSION not in measure.tasks:
            yield CLASSIFICATION
        elif CLASSIFICATION not in measure.tasks or any(
            "values" in single.needs for single in measure._singles()
        ):
            yield VALUES_JUDGED


def task_implied(learners: Iterable[LearnerLike], measures: Any) -> str | None:
    """What they say of whether whole numbers are classes or a quantity, as `infer_task` takes it."""
    tasks = {
        *_tasks_judged(measures_in(measures)),
        *(task for learner in learners for task in _tasks_of(learner)),
    }
    return next(
        (
            task
            for task in (RATES_JUDGED, CLASSIFICATION, REGRESSION, VALUES_JUDGED, NO_LOG_LINK, RATIOS_JUDGED)
            if task in tasks
        ),
        None,
    )


def requirements(
    X: TableLike, learners: Collection[LearnerLike], measures: Any = None, monotone: Monotone = None
) -> dict[str, Any]:
    """Arguments for `read_dataset`. A learner that picks columns by position needs them all."""
    picked, bound = list[Any](), dict[str, int]()
    for learner in learners:
        if isinstance(learner, Learner):
            if learner.network.masks:
                picked.append(0)  # Masks go by position.
            bound = (read_monotone(learner.network.monotone) or {}) | bound
        elif will_predict(learner):
            picked += columns_picked(learner)
    return {
        "needed": picked if all(isinstance(column, str) for column in picked) else Columns(X).names,
        "monotone": bound | (read_monotone(monotone) or {}),
        "implied": task_implied(learners, measures),
    }
