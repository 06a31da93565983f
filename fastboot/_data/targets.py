"""What is to be predicted: classes, or a quantity."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import choice, listing, plain
from fastboot._data.classes import Costs, class_number, cost_matrix
from fastboot._data.limits import MAX_CLASSES
from fastboot._data.vectors import VectorLike, as_vector
from fastboot._faults import warn
from fastboot.exceptions import FastbootWarning

CLASSIFICATION, REGRESSION = "classification", "regression"
TASKS = ("auto", CLASSIFICATION, REGRESSION)
MOST_INFERRED_CLASSES = 20
_STRAY_ROWS, _ROWS_TO_TELL = 2, 20
# Labels such as the genotypes "AA" and "Aa" differ in case on purpose, and are then both common.
_MISSPELT_ONE_IN = 10


def infer_task(values: NDArray[Any]) -> str:
    """Take text, two values, or up to 20 whole numbers that repeat as classes; anything else as a quantity."""
    if values.dtype.kind not in "iuf":
        return CLASSIFICATION
    distinct = np.unique(values)
    few = len(distinct) <= min(MOST_INFERRED_CLASSES, len(values) / 2)
    whole = bool((distinct == np.round(distinct)).all())
    return CLASSIFICATION if len(distinct) <= 2 or (few and whole) else REGRESSION


@dataclass(frozen=True, eq=False)
class Task:
    """The question asked, apart from any rows. For regression there are no classes and no costs.

    `cost_columns` is shaped as `costs`, if any is read from a column: that column's position, or else -1. Such a
    cell of `costs` holds the column's mean in training, which serves the theory of mixes and never a score.
    `is_inferred` and `positive_is_inferred` say that the user left those choices to us. Files keep neither.
    """

    classes: NDArray[Any]
    costs: NDArray[np.float64]
    positive: int
    cost_columns: NDArray[np.int32] | None = None
    is_inferred: bool = False
    positive_is_inferred: bool = False

    @property
    def name(self) -> str:
        return CLASSIFICATION if self.n_classes else REGRESSION

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def n_outputs(self) -> int:
        """Two classes share one output: the logit of the later one."""
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def has_equal_costs(self) -> bool:
        return self.cost_columns is None and np.array_equal(self.costs, 1 - np.eye(self.n_classes))

    def require_classes(self, what: str) -> None:
        if not self.n_classes:
            raise ValueError(
                f"{what} needs classes, but the task is regression; if y holds classes, give task='classification'"
            )

    def encode(self, y: VectorLike, n_rows: int) -> NDArray[Any]:
        """Return (n_rows,) int32 class numbers, or float64 values, for new labels."""
        values = as_vector("y", y, n_rows)
        if not self.n_classes:
            return _quantities(values)
        labels, inverse = np.unique(values, return_inverse=True)
        return np.array([class_number("y", label, self.classes) for label in labels], dtype=np.int32)[inverse]


def _quantities(values: NDArray[Any]) -> NDArray[np.float64]:
    if values.dtype.kind == "U":
        raise TypeError(f"y must hold numbers for regression, got {plain(values[0])!r}")
    return values.astype(np.float64)


def read_targets(
    y: VectorLike, n_rows: int | None = None, *, task: str = "auto", costs: Costs = None, positive: Any = None
) -> tuple[Task, NDArray[Any]]:
    """Settle the task on all rows, and return it with int32 class numbers or float64 values."""
    values = as_vector("y", y, n_rows)
    if len(values) < 2:
        raise ValueError("at least 2 rows are needed, got 1 sample")
    speaks_of_classes = costs is not None or positive is not None
    is_inferred = task == "auto" and not speaks_of_classes and values.dtype.kind in "iuf"
    if choice("task", task, TASKS) == "auto":
        whole = values.dtype.kind != "f" or bool((values == np.round(values)).all())
        task = CLASSIFICATION if speaks_of_classes and whole else infer_task(values)
    if task == REGRESSION:
        if speaks_of_classes:
            raise ValueError("costs and positive apply to classes, but the task is regression")
        return Task(np.empty(0), np.empty((0, 0)), 0, is_inferred=is_inferred), _quantities(values)

    classes, counts = np.unique(values, return_counts=True)
    # Asking for the inverse would sort the rows' numbers, which is very slow where most of them tie.
    numbers = classes.searchsorted(values)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {listing(classes)}; at least two classes are needed")
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}; for a quantity, give task='regression'"
        )
    rarest = len(classes) - 1 - int(counts[::-1].argmin())
    chosen = rarest if positive is None else class_number("positive", positive, classes)
    if positive is not None and len(classes) > 2:
        warn(
            f"positive is for two classes; with {len(classes)}, each measure is of them all. "
            f"To judge one class against the rest, pass y == {plain(positive)!r}",
            FastbootWarning,
        )
    settled = Task(classes, cost_matrix(costs, classes), chosen, None, is_inferred, positive is None)
    return settled, numbers.astype(np.int32)


def stray_labels(task: Task, counts: NDArray[np.integer]) -> Iterator[str]:
    """What to say of classes that look like slips. `counts` (n_classes,) are their rows."""
    if counts.sum() >= _ROWS_TO_TELL and len(rare := task.classes[counts <= _STRAY_ROWS]):
        advice = "; if y is a quantity, give task='regression'" * (task.is_inferred and task.n_classes > 2)
        yield (
            f"y has only one or two cases of {listing(rare)}, too few to learn or to judge, yet each label counts as "
            f"a class; correct or drop any that is a slip{advice}"
        )
    commonest: dict[str, int] = {}
    for number in np.argsort(-counts, kind="stable").tolist():
        usual = commonest.setdefault(str(task.classes[number]).strip().casefold(), number)
        if counts[number] > _STRAY_ROWS and counts[number] * _MISSPELT_ONE_IN < counts[usual]:
            yield f"y has the labels {listing(task.classes[[usual, number]])}, which count as two classes"
