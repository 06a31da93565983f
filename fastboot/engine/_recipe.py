"""A learner with everything settled for one table, so that each mistake is found before any training."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import is_estimator
from fastboot._data import Counts, Dataset, Doubles, Task
from fastboot.engine._decisions import Rule
from fastboot.engine._estimators import Estimators, check_estimator_suits, fit_estimator
from fastboot.engine._fitted import Fitted, Networks
from fastboot.engine._learner import Learner, LearnerLike
from fastboot.engine._mix import Mix
from fastboot.measures import Measure
from fastboot.network import Layout, Network
from fastboot.objectives import Objective, get_objective
from fastboot.trainers import CompiledTrainer, Trained, Trainer, Weights, Workspace, default_trainer


@dataclass(frozen=True, eq=False)
class Recipe(ABC):
    task: Task
    mix: Mix
    rule: Rule
    probabilistic: bool

    @abstractmethod
    def allocate(self, n: int) -> Fitted:
        """Return room for `n` fits."""

    @abstractmethod
    def fit_one(
        self,
        workspace: Workspace,
        number: int,
        counts: Counts,
        factors: Doubles,
        start: Weights | None,
        out: Any,
        b: int,
    ) -> None:
        """Fit resample `number` into row `b` of `out`, which `allocate` made."""

    def fit_batch(self, workspace: Workspace, first: int, counts: Counts, factors: Doubles, out: Any) -> None:
        """Fit resamples first, first + 1, ...: `counts` is (n, n_rows) and `factors` (n, n_classes)."""
        for b in range(len(counts)):
            self.fit_one(workspace, first + b, counts[b], factors[b], None, out, b)

    def _common_fields(self, n: int) -> tuple[Task, bool, Rule, Doubles, Doubles, NDArray[np.int8]]:
        shape = (n, self.task.n_outputs)
        return (
            self.task,
            self.probabilistic,
            self.rule,
            np.zeros(shape),
            np.zeros(shape),
            np.zeros(n, np.int8),
        )


@dataclass(frozen=True, eq=False)
class NetworkRecipe(Recipe):
    network: Network
    layout: Layout
    objective: Objective
    trainer: Trainer

    def allocate(self, n: int) -> Networks:
        scaling = (n, self.layout.sizes[0] + 1)
        return Networks(
            *self._common_fields(n),
            layout=self.layout,
            weights=np.empty((n, self.layout.n_weights), dtype=np.float32),
            center=np.empty(scaling),
            scale=np.empty(scaling),
            n_iter=np.empty(n, dtype=np.int32),
            loss=np.empty(n),
        )

    def train(self, workspace: Workspace, start: Weights | None) -> Trained:
        """Train one network on the loaded resample."""
        return self.trainer._train(workspace, self.network, self.objective, start=start)

    def fit_one(
        self,
        workspace: Workspace,
        number: int,
        counts: Counts,
        factors: Doubles,
        start: Weights | None,
        out: Networks,
        b: int,
    ) -> None:
        workspace.load(number, counts, factors)
        workspace.rule = self.rule
        out.weights[b], out.status[b], out.n_iter[b], out.loss[b] = self.train(workspace, start)
        out.center[b], out.scale[b] = workspace.center, workspace.scale

    def fit_batch(
        self, workspace: Workspace, first: int, counts: Counts, factors: Doubles, out: Networks
    ) -> None:
        if not isinstance(self.trainer, CompiledTrainer) or self.objective._stages:
            return super().fit_batch(workspace, first, counts, factors, out)
        kernel = self.trainer._kernel(workspace.problem(self.network, self.objective))
        return kernel.train_batch(
            counts,
            factors,
            workspace.seed,
            first,
            out.weights,
            out.center,
            out.scale,
            out.status,
            out.n_iter,
            out.loss,
        )


@dataclass(frozen=True, eq=False)
class EstimatorRecipe(Recipe):
    estimator: Any
    n_inputs: int

    def allocate(self, n: int) -> Estimators:
        return Estimators(*self._common_fields(n), np.empty(n, dtype=object), np.empty((n, self.n_inputs)))

    def fit_one(
        self,
        workspace: Workspace,
        number: int,
        counts: Counts,
        factors: Doubles,
        start: Weights | None,
        out: Estimators,
        b: int,
    ) -> None:
        workspace.poll()
        out.estimators[b], out.means[b] = fit_estimator(
            self.estimator, workspace.dataset, counts, factors, workspace.seed, number
        )


def make_recipe(learner: LearnerLike, dataset: Dataset, measure: Measure | None = None) -> Recipe:
    """Settle a `Learner`, an estimator or None. `measure` is the one that the result will be judged by."""
    task = dataset.task
    if is_estimator(learner):
        check_estimator_suits(learner, task)
        if (dataset.weights != 1).any():
            raise ValueError("sample_weight is not supported when the learner is a scikit-learn estimator")
        probabilistic = not task.n_classes or hasattr(learner, "predict_proba")
        # With equal costs there is no reason to overrule the estimator's own choice.
        equal_costs = np.array_equal(task.costs, 1 - np.eye(task.n_classes))
        decision = "uncorrected" if not probabilistic and equal_costs else "auto"
        rule = Rule.of(decision, task, probabilistic, None)
        return EstimatorRecipe(task, Mix(), rule, probabilistic, learner, dataset.n_inputs)

    learner = Learner() if learner is None else learner
    if not isinstance(learner, Learner):
        raise TypeError(f"learner must be a Learner or a scikit-learn estimator, got {learner!r}")
    objective = get_objective(learner.objective, task)
    trainer = learner.trainer or default_trainer(objective)
    trainer._check(objective, task)
    return NetworkRecipe(
        task,
        Mix.of(dataset, learner.proportions, learner.size),
        Rule.of(learner.decision, task, objective._probabilistic, measure, objective._measure),
        objective._probabilistic,
        learner.network,
        Layout.of(learner.network, dataset.n_inputs, task.n_outputs),
        objective,
        trainer,
    )
