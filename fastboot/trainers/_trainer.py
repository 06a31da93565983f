"""The protocol of all trainers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from fastboot import _kernels
from fastboot._checks import flag, real_number, whole_number
from fastboot._data import Task
from fastboot.measures import Measure
from fastboot.network import Network
from fastboot.objectives import Objective, usual_loss, why_not_smooth
from fastboot.trainers._judge import Judge
from fastboot.trainers._workspace import Weights, Workspace

# After these endings no later stage is begun.
_FINAL = (_kernels.active.Status.DIVERGED, _kernels.active.Status.STOPPED_EARLY)


class Trained(NamedTuple):
    """One network: its (n_weights,) weights, a kernel `Status`, its iterations and its final loss.

    For a measure as the objective, the loss is minus its merit on the drawn rows.
    """

    weights: Weights
    status: int
    n_iter: int
    loss: float


# Stages of training, each from the weights that the last one left.
Route = Sequence[Callable[[Weights], Trained]]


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
        if not objective._has_gradient:
            assert objective._measure is not None
            raise ValueError(
                f"{type(self).__name__} needs a gradient, but the objective {objective._measure.name!r} has no "
                f"smooth form: {why_not_smooth(objective._measure, task)}; trainers.Genetic() can train for it"
            )
        if self.must_fit:
            task.require_classes("must_fit")
            if objective._stages:
                raise ValueError(f"must_fit needs a plain loss, such as cross-entropy, got {objective!r}")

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
        def descend(trainer: CompiledTrainer, loss: Objective, start: Weights | None) -> Trained:
            problem = workspace.problem(network, loss, mask)
            kernel = workspace.kernel((trainer, problem), lambda: trainer._kernel(problem))
            weights = np.zeros(problem.network.n_weights, dtype=np.float32) if start is None else start.copy()
            should_stop, interval = monitor or (None, 0)
            ending = kernel.train(
                weights, start is not None, workspace.seed, workspace.number, should_stop, interval
            )
            return Trained(weights, *ending)

        if not (stages := objective._stages):
            return descend(self, objective, start)
        first = descend(self, usual_loss(workspace.dataset.task), start)
        if first.status in _FINAL:
            return first
        # The stages share one `max_iter`, so that all of them cost about what the first fit may.
        shortened = replace(cast(Any, self), max_iter=-(-self.max_iter // len(stages)))
        routes = [
            [partial(descend, shortened, one) for one in route] for route in (stages, objective._retry_stages)
        ]
        if objective._measure is None:
            runs = _in_turn(first, routes[0])
            return runs[-1]._replace(n_iter=sum(run.n_iter for run in runs))
        judge = Judge(workspace, network, objective._probabilistic)
        return _best_stage(judge, objective._measure, first, [route for route in routes if route])


def _in_turn(first: Trained, route: Route) -> list[Trained]:
    runs = [first]
    for step in route:
        runs.append(step(runs[-1].weights))
        if runs[-1].status in _FINAL:
            break
    return runs


def _best_stage(judge: Judge, measure: Measure, first: Trained, routes: Sequence[Route]) -> Trained:
    """A smooth form is only a guide, so the exact measure picks among the first fit and the stages."""
    first = first._replace(weights=judge.tuned(measure, first.weights[None])[0])
    n_iter = first.n_iter
    for route in routes:
        runs = _in_turn(first, route)
        n_iter += sum(run.n_iter for run in runs[1:])
        networks = np.array([run.weights for run in runs])
        # For many classes the search for thresholds costs more than a stage, and the stages tune the biases.
        if judge.task.n_classes == 2:
            networks[1:] = judge.tuned(measure, networks[1:])
        merits = judge.merits(measure, networks)
        best = int(merits.argmax())
        stopped = runs[-1].status == _kernels.active.Status.STOPPED_EARLY
        if best or stopped:
            break
    loss = -float(merits[best]) if np.isfinite(merits[best]) else np.nan
    return Trained(networks[best], runs[-1 if stopped else best].status, n_iter, loss)
