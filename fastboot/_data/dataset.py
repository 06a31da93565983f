"""A table that has been checked and coded once, at the public entry."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data.classes import Costs
from fastboot._data.coding import Coding
from fastboot._data.columns import TableLike
from fastboot._data.targets import Task, read_targets
from fastboot._data.vectors import VectorLike, group_numbers, row_weights
from fastboot._primitives import find_copies


@dataclass(frozen=True, eq=False)
class Rows:
    """All that a resampling scheme may know of the rows.

    `targets` is (n_rows,) int32 class numbers or float64 values; `groups` is (n_rows,) int32 from 0.
    """

    task: Task
    targets: NDArray[Any]
    groups: NDArray[np.int32] | None = None

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    @property
    def class_counts(self) -> NDArray[np.int64]:
        return np.bincount(self.targets, minlength=self.task.n_classes)


@dataclass(frozen=True, eq=False)
class Features:
    """The columns of some rows: `inputs` is (n_rows, n_inputs) float64 with NaN for missing.

    `source` is X as the user gave it, for a scikit-learn pipeline that does its own coding.
    """

    inputs: NDArray[np.float64]
    source: Any

    def __len__(self) -> int:
        return len(self.inputs)

    def take(self, rows: NDArray[np.integer] | slice) -> Features:
        source = self.source
        if source is not None:
            source = source.iloc[rows] if hasattr(source, "iloc") else source[rows]
        return Features(self.inputs[rows], source)

    @classmethod
    def of(cls, inputs: NDArray[Any]) -> Features:
        return cls(np.ascontiguousarray(inputs, np.float64), None)

    @classmethod
    def read(cls, X: TableLike, coding: Coding) -> Features:
        return cls(coding.encode(X), coding.arrange(X))


@dataclass(frozen=True, eq=False)
class Dataset:
    """`weights` (n_rows,) is how many rows each counts for.

    `copies` (n_rows,) is the first row identical to each: copies are trained on as one row with more weight.
    """

    rows: Rows
    coding: Coding
    features: Features
    weights: NDArray[np.float64]
    copies: NDArray[np.int32]

    @classmethod
    def of(cls, rows: Rows, coding: Coding, features: Features, weights: NDArray[np.float64]) -> Dataset:
        return cls(rows, coding, features, weights, find_copies(features.inputs, rows.targets))

    @classmethod
    def read(
        cls,
        X: TableLike,
        y: VectorLike,
        *,
        task: str = "auto",
        groups: VectorLike | None = None,
        costs: Costs = None,
        positive: Any = None,
        sample_weight: VectorLike | None = None,
    ) -> Dataset:
        coding = Coding.learn(X)
        features = Features.read(X, coding)
        n_rows = len(features)
        settled, targets = read_targets(y, n_rows, task=task, costs=costs, positive=positive)
        rows = Rows(settled, targets, group_numbers(groups, n_rows))
        return cls.of(rows, coding, features, row_weights(sample_weight, n_rows))

    def take(self, rows: NDArray[np.integer]) -> Dataset:
        """Return some of the rows, with the same task and coding."""
        groups = None if self.rows.groups is None else group_numbers(self.rows.groups[rows], len(rows))
        taken = Rows(self.task, self.targets[rows], groups)
        return Dataset.of(taken, self.coding, self.features.take(rows), self.weights[rows])

    @property
    def inputs(self) -> NDArray[np.float64]:
        return self.features.inputs

    @property
    def task(self) -> Task:
        return self.rows.task

    @property
    def targets(self) -> NDArray[Any]:
        return self.rows.targets

    @property
    def n_rows(self) -> int:
        return self.rows.n_rows

    @property
    def class_weights(self) -> NDArray[Any]:
        """(n_classes,) the weight of each class's rows."""
        return np.bincount(self.targets, self.weights, self.task.n_classes)

    @property
    def n_inputs(self) -> int:
        return self.inputs.shape[1]
