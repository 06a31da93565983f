"""Choices made for the user that differ from scikit-learn's, said aloud where the result depends on them."""

from collections.abc import Iterable, Iterator, Sequence

from fastboot._checks import listing
from fastboot._data import CLASSIFICATION, REGRESSION, Dataset, Task, said
from fastboot.engine._learner import Learner, LearnerLike
from fastboot.measures import Measure
from fastboot.objectives import Objective, SquaredError, read_objective


def _singles(measures: Iterable[Measure]) -> list[Measure]:
    return sorted({single for measure in measures for single in measure._singles()}, key=str)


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


def check_defaults(
    dataset: Dataset, learners: Sequence[LearnerLike], measures: Iterable[Measure] = ()
) -> tuple[str, ...]:
    """Warn of each choice that the learners, or the measures that judge them, depend on; return the texts."""
    own = [one for one in (Learner() if one is None else one for one in learners) if isinstance(one, Learner)]
    objectives = [read_objective(one.objective) for one in own]
    aims = [one._measure if isinstance(one, Objective) else one for one in objectives]
    wanted = [one for one in (*measures, *aims, *(one.decision for one in own)) if isinstance(one, Measure)]
    return said(_task_remarks(dataset.task, wanted, objectives))
