"""Fitted networks as arrays, with the network axis first. This is the engine's side of the scoring kernels."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._data import Counts, Dataset, Doubles, Features, Task
from fastboot._kernels import StopFlag, stop_flag
from fastboot.engine._decisions import Rule
from fastboot.measures import Predictions, class_fields, decide, probabilities, target_values
from fastboot.network import Layout


@dataclass(frozen=True, eq=False)
class Fitted(ABC):
    """What networks have in common with the scikit-learn estimators that can stand in for them.

    offsets: (n, n_outputs), added to raw outputs to correct for the mix.
    shifts: (n, n_outputs), added to raw outputs before `rule` decides.
    status: (n,) a kernel `Status`.
    """

    task: Task
    probabilistic: bool
    rule: Rule
    offsets: Doubles
    shifts: Doubles
    status: NDArray[np.int8]

    def __len__(self) -> int:
        return len(self.status)

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """The fields that have a row per network."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def __getitem__(self, which: slice | NDArray[Any]) -> Self:
        taken: dict[str, Any] = {name: array[which] for name, array in self.arrays.items()}
        return dataclasses.replace(self, **taken)

    @property
    def diverged(self) -> NDArray[np.bool_]:
        return np.equal(self.status, _kernels.active.Status.DIVERGED)

    @abstractmethod
    def outputs(
        self, features: Features, counts: Counts | None = None, stop: StopFlag | None = None
    ) -> NDArray[Any]:
        """Raw logits, or predicted values: (n, n_rows, n_outputs). Rows whose `counts` are 0 may be skipped."""

    def scores(self, outputs: NDArray[Any]) -> Doubles:
        """Corrected probabilities (n, n_rows, n_classes), or values (n, n_rows)."""
        return probabilities(outputs + self.offsets[:, None]) if self.task.n_classes else outputs[..., 0]

    def decisions(self, outputs: NDArray[Any]) -> NDArray[np.int32]:
        return decide(outputs, self.shifts, self.rule.costs)

    def predictions(
        self, dataset: Dataset, outputs: NDArray[Any], weights: NDArray[Any] | None
    ) -> Predictions:
        """The `outputs` on a dataset, in the form that measures take; `weights` multiply the dataset's own."""
        fields: dict[str, Any] = {
            "weights": dataset.weights if weights is None else weights * dataset.weights
        }
        if isinstance(self, Networks):
            fields["networks"] = FittedView(self, dataset.inputs)
        if not self.task.n_classes:
            return Predictions(dataset.targets, self.scores(outputs), **fields)
        return Predictions.from_logits(
            dataset.targets,
            outputs + self.offsets[:, None],
            decisions=self.decisions(outputs),
            **class_fields(self.task, self.probabilistic),
            **fields,
        )

    def confusion(self, features: Features, targets: Counts, counts: Counts, stop: StopFlag) -> Doubles:
        """(n, true class, decided class) sums of `counts` (n or 1, n_rows); NaN for a diverged network."""
        n_classes = self.task.n_classes
        decisions = self.decisions(self.outputs(features, counts, stop))
        cells = (np.arange(len(self))[:, None] * n_classes + targets) * n_classes + decisions.clip(0)
        weights = np.where((decisions < 0) & (counts > 0), np.nan, counts)
        tables = np.bincount(cells.ravel(), weights.ravel(), len(self) * n_classes**2)
        return tables.reshape(-1, n_classes, n_classes).astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False)
class Networks(Fitted):
    """weights: (n, n_weights), as `layout` says. center, scale: (n, n_inputs + 1), the target's last."""

    layout: Layout
    weights: NDArray[np.float32]
    center: Doubles
    scale: Doubles
    n_iter: NDArray[np.int32]
    loss: Doubles

    def _scorer(self, features: Features, stop: StopFlag | None) -> _kernels.active.Scorer:
        flag = stop_flag() if stop is None else stop
        return _kernels.active.Scorer(
            self.layout.kernel(), self.weights, self.center, self.scale, features.inputs, flag
        )

    def outputs(
        self, features: Features, counts: Counts | None = None, stop: StopFlag | None = None
    ) -> NDArray[Any]:
        outputs = np.zeros((len(self), len(features), self.task.n_outputs), dtype=np.float32)
        every_row = np.ones((1, len(features)), dtype=np.int32)
        self._scorer(features, stop).outputs(every_row if counts is None else counts, outputs)
        if self.task.n_classes:
            return outputs
        return target_values(outputs, self.center[:, -1, None, None], self.scale[:, -1, None, None])

    def confusion(self, features: Features, targets: Counts, counts: Counts, stop: StopFlag) -> Doubles:
        tables = np.zeros((len(self), self.task.n_classes, self.task.n_classes))
        self._scorer(features, stop).confusion(counts, targets, self.shifts, self.rule.costs, tables)
        return tables


@dataclass(frozen=True, eq=False)
class FittedView:
    """The `NetworkView` of fitted networks, each by itself."""

    networks: Networks
    table: Doubles

    @property
    def n_weights(self) -> NDArray[Any]:
        return self.networks.layout.n_connections(self.networks.weights)

    @property
    def inputs(self) -> Doubles:
        return np.where(np.isnan(self.table), self.networks.center[:, :-1].mean(axis=0), self.table)

    def decide(self, points: Doubles) -> NDArray[np.int32]:
        features = Features(np.ascontiguousarray(points, dtype=np.float64), None)
        return self.networks.decisions(self.networks.outputs(features))
