"""A learner with everything settled for one table, so that each mistake is found before any training."""

from dataclasses import dataclass, field
from typing import Any

from fastboot._data import Dataset
from fastboot._families import (
    Boosting,
    Feed,
    check_estimator_suits,
    weights_keyword,
    will_have_probabilities,
    will_predict,
)
from fastboot._training.learner import Learner, LearnerLike
from fastboot._training.mix import Mix
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import Measure, Rule
from fastboot.network import Layout, Network
from fastboot.objectives import Objective, get_objective
from fastboot.trainers import Trainer, default_trainer


@dataclass(frozen=True, eq=False)
class Recipe:
    """start: the place in its job of an earlier recipe, whose network on the same resample this one starts from."""

    mix: Mix
    rule: Rule
    start: int | None = field(default=None, kw_only=True)

    @property
    def trained_for(self) -> Measure | None:
        """The measure that is its objective, if one is."""
        return self.objective._measure if isinstance(self, NetworkRecipe) else None


@dataclass(frozen=True, eq=False)
class NetworkRecipe(Recipe):
    network: Network
    objective: Objective
    trainer: Trainer


@dataclass(frozen=True, eq=False)
class TreeRecipe(Recipe):
    boosting: Boosting


@dataclass(frozen=True, eq=False)
class EstimatorRecipe(Recipe):
    estimator: Any
    feed: Feed


def make_recipe(
    learner: LearnerLike, dataset: Dataset, measure: Measure | None = None
) -> NetworkRecipe | EstimatorRecipe:
    """`measure` is the one that the result will be judged by."""
    task = dataset.task
    if will_predict(learner):
        check_estimator_suits(learner, task)
        if dataset.is_weighted:
            weights_keyword(learner)
        probabilistic = not task.n_classes or will_have_probabilities(learner)
        # With equal costs there is no reason to overrule the estimator's own choice.
        decision = "uncorrected" if not probabilistic and task.has_equal_costs else "auto"
        return EstimatorRecipe(
            Mix(), Rule.of(decision, task, probabilistic), learner, Feed.of(learner, dataset)
        )

    learner = Learner() if learner is None else learner
    if not isinstance(learner, Learner):
        raise InputTypeError(f"learner must be a Learner or a scikit-learn estimator, got {learner!r}")
    objective = get_objective(learner.objective, task)
    trainer = learner.trainer or default_trainer(objective)
    trainer._check(objective, task)
    trainer._check_network(learner.network)
    if learner.network.monotone and not trainer._keeps_signs(objective):
        raise InputError(
            f"{type(trainer).__name__} cannot keep a network monotone; use LBFGS, ConjugateGradient, Backprop or "
            "AdamW, alone or in EarlyStopping, with an objective that has a gradient"
        )
    mix = Mix.of(dataset, learner.proportions, learner.size)
    rule = Rule.of(learner.decision, task, objective._probabilistic, measure, objective._measure)
    Layout.of(learner.network, dataset)  # It refuses a network that is too large.
    return NetworkRecipe(mix, rule, learner.network, objective, trainer)
