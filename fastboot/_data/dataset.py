"""A table that has been checked and coded once, at the public entry."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data.classes import Costs
from fastboot._data.coding import Coding
from fastboot._data.targets import Task, read_targets
from fastboot._data.vectors import group_numbers, row_weights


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
class Dataset:
    """`inputs` is (n_rows, n_inputs) float64 with NaN for missing; `weights` is (n_rows,) or None."""

    rows: Rows
    coding: Coding
    inputs: NDArray[np.float64]
    weights: NDArray[np.float64] | None = None

    @classmethod
    def read(
        cls,
        X: Any,
        y: Any,
        *,
        task: str = "auto",
        groups: Any = None,
        costs: Costs = None,
        positive: Any = None,
        sample_weight: Any = None,
    ) -> Dataset:
        coding = Coding.learn(X)
        inputs = coding.encode(X)
        n_rows = len(inputs)
        settled, targets = read_targets(y, n_rows, task=task, costs=costs, positive=positive)
        rows = Rows(settled, targets, group_numbers(groups, n_rows))
        return cls(rows, coding, inputs, row_weights(sample_weight, n_rows))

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
    def n_inputs(self) -> int:
        return self.inputs.shape[1]
