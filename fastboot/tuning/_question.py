"""What `tune` was asked, settled for one table."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastboot._data import Dataset, Doubles, Task
from fastboot.engine import Learner, LearnerLike, Mix, Recipe, make_recipe, prior_offsets
from fastboot.measures import Constrained, Measure
from fastboot.network import Network
from fastboot.trainers import LBFGS

# Averaging hides what further iterations would gain, so the tolerance is looser than a single fit's.
TRAINER = LBFGS(tol=3e-5)
# A threshold for each of more classes than this takes minutes to search for, and is mostly noise.
_MOST_TUNED_CLASSES = 12


@dataclass(frozen=True, eq=False)
class Question:
    """learner: the user's `Learner` or estimator, or None.
    prevalence, shares: (n_classes,) in use, and to train on if the mix is fixed; or None.
    size: a budget of rows. decision: a fixed rule, as in `Learner`, or "auto".
    """

    dataset: Dataset
    measure: Measure
    learner: LearnerLike
    prevalence: Doubles | None
    shares: Doubles | None
    size: int | None
    decision: Any
    seed: int

    @property
    def task(self) -> Task:
        return self.dataset.task

    @cached_property
    def natural(self) -> Doubles:
        """(n_classes,) shares of the rows at hand."""
        return self.dataset.rows.class_counts / self.dataset.n_rows

    @property
    def in_use(self) -> Doubles:
        return self.natural if self.prevalence is None else self.prevalence

    @cached_property
    def weights(self) -> Doubles:
        """(n_rows,) weights that give the held-out rows the prevalence in use."""
        if self.prevalence is None:
            return np.ones(self.dataset.n_rows)
        return (self.prevalence / self.natural)[self.dataset.targets]

    @property
    def offset(self) -> Doubles:
        """(n_outputs,) correction from the rows at hand to the prevalence in use."""
        if self.prevalence is None:
            return np.zeros(self.task.n_outputs)
        return prior_offsets(self.natural, self.prevalence)

    @property
    def scored(self) -> Measure:
        """The measure without its constraints, whose penalty would swamp every interval."""
        return self.measure.measure if isinstance(self.measure, Constrained) else self.measure

    @property
    def tunes_thresholds(self) -> bool:
        return self.task.n_classes <= _MOST_TUNED_CLASSES

    @property
    def own_learner(self) -> Learner:
        """Ours, or the user's if it is a network."""
        return self.learner if isinstance(self.learner, Learner) else Learner(trainer=TRAINER)

    def recipe(self, network: Network | None, shares: Doubles | None = None, **changes: Any) -> Recipe:
        """The recipe for a network, or for the user's estimator if that is None, at a mix."""
        learner = self.learner
        if network is not None:
            # The rule is chosen later, for the average, so ours need none tuned for each network.
            decision = "uncorrected" if self.task.n_classes and learner is None else self.decision
            settings: dict[str, Any] = {
                "network": network,
                "proportions": None,
                "decision": decision,
                "size": None,
            }
            learner = dataclasses.replace(self.own_learner, **settings, **changes)
        return dataclasses.replace(
            make_recipe(learner, self.dataset, self.measure), mix=Mix(shares, self.size)
        )

    def plain_recipe(self, network: Network) -> Recipe:
        """A network trained for the usual loss, whatever the user's learner is."""
        return self.recipe(network, trainer=TRAINER, objective="auto")
