"""The protocol of all trainers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastboot import _kernels
from fastboot._checks import flag, real_number, whole_number
from fastboot._data.targets import Task
from fastboot.network import Network
from fastboot.objectives import Objective
from fastboot.trainers._workspace import Weights, Workspace


class Trained(NamedTuple):
    """One network: its (n_weights,) weights, a kernel `Status`, its iterations and its final loss."""

    weights: Weights
    status: int
    n_iter: int
    loss: float


class Monitor(NamedTuple):
    """`should_stop(weights)` is asked every `interval` iterations."""

    should_stop: Callable[[Weights], bool]
    interval: int


class Trainer(ABC):
    """The base of all trainers."""

    @abstractmethod
    def _check(self, objective: Objective, task: Task) -> None:
        """Raise ValueError if it cannot train for this objective."""

    @abstractmethod
    def _train(
        self,
        workspace: Workspace,
        network: Network,
        objective: Objective,
        *,
        start: Weights | None = None,
        mask: Weights | None = None,
        monitor: Monitor | None = None,
    ) -> Trained:
        """Train one network on the loaded resample, from `start` or else from random weights."""


class CompiledTrainer(Trainer):
    """A trainer whose whole loop is a kernel, and which can so take many resamples in one call.

    A subclass is a frozen dataclass with these fields among its own.
    """

    max_iter: int
    tol: float
    must_fit: bool
    max_restarts: int

    def __post_init__(self) -> None:
        whole_number("max_iter", self.max_iter)
        real_number("tol", self.tol, at_least=0)
        flag("must_fit", self.must_fit)
        whole_number("max_restarts", self.max_restarts)

    @property
    def _stopping(self) -> tuple[int, float, bool, int]:
        return self.max_iter, self.tol, self.must_fit, self.max_restarts

    @abstractmethod
    def _kernel(self, problem: _kernels.active.Problem) -> _kernels.active.Trainer: ...

    def _check(self, objective: Objective, task: Task) -> None:
        if self.must_fit:
            task.require_classes("must_fit")

    def _train(
        self,
        workspace: Workspace,
        network: Network,
        objective: Objective,
        *,
        start: Weights | None = None,
        mask: Weights | None = None,
        monitor: Monitor | None = None,
    ) -> Trained:
        problem = workspace.problem(network, objective, mask)
        kernel = workspace.kernel((self, problem), lambda: self._kernel(problem))
        weights = np.zeros(problem.network.n_weights, dtype=np.float32) if start is None else start.copy()
        should_stop, interval = monitor or (None, 0)
        ending = kernel.train(
            weights, start is not None, workspace.seed, workspace.number, should_stop, interval
        )
        return Trained(weights, *ending)
