"""Check what `tune` was given, and settle its defaults."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from fastboot._checks import plain, whole_number
from fastboot._data import Dataset, Doubles, class_shares
from fastboot.engine import Learner, LearnerLike, Mix, Rule, make_recipe
from fastboot.measures import get_measure
from fastboot.network import Network
from fastboot.tuning._question import Question
from fastboot.tuning._search import SIZES

_LEAST_ROWS = 10


def _prevalence(dataset: Dataset, prevalence: Any) -> Doubles | None:
    if prevalence is None:
        return None
    dataset.task.require_classes("prevalence")
    shares = class_shares("prevalence", prevalence, dataset.task.classes, dataset.rows.class_counts)
    if not shares.all():
        absent = plain(dataset.task.classes[shares.argmin()])
        raise ValueError(f"prevalence={prevalence!r} leaves no share for the class {absent!r}")
    return shares


def read_question(
    dataset: Dataset,
    learner: LearnerLike,
    *,
    measure: Any,
    proportions: Any,
    decision: Any,
    prevalence: Any,
    size: int | None,
    seed: int,
) -> Question:
    task = dataset.task
    if dataset.n_rows < _LEAST_ROWS:
        raise ValueError(f"tune needs at least {_LEAST_ROWS} rows to judge on, got {dataset.n_rows}")
    if measure is None:
        equal_costs = np.array_equal(task.costs, 1 - np.eye(task.n_classes))
        measure = "mse" if not task.n_classes else "error" if equal_costs else "cost"
    measure = get_measure(measure)
    probabilistic = make_recipe(learner, dataset, measure).probabilistic
    measure.check(task.name, probabilistic=probabilistic)
    if task.n_classes:
        measure.require_nontrivial(task.n_classes)

    if isinstance(learner, Learner):
        proportions = learner.proportions if proportions is None else proportions
        decision = learner.decision if decision == "auto" else decision
        size = learner.size if size is None else size
    Rule.of(Learner(decision=decision).decision, task, probabilistic, measure)
    if isinstance(proportions, str) and proportions == "natural":
        proportions = dataset.rows.class_counts / dataset.n_rows if task.n_classes else None
    mix = Mix.of(dataset, proportions, None if size is None else whole_number("size", size, 2))
    return Question(
        dataset, measure, learner, _prevalence(dataset, prevalence), mix.shares, mix.size, decision, seed
    )


def fixed_network(learner: LearnerLike, hidden: Any, decay: float | None) -> Network | None:
    """The network of a user's `Learner`, with any changes; None if there is none."""
    changes: dict[str, Any] = {
        name: value for name, value in (("hidden", hidden), ("decay", decay)) if value is not None
    }
    if isinstance(learner, Learner):
        return dataclasses.replace(learner.network, **changes)
    if learner is not None and changes:
        raise ValueError(f"{' and '.join(changes)} cannot be set for a scikit-learn estimator")
    Network(**changes)
    return None


def shapes_to_search(learner: LearnerLike, hidden: Any) -> list[Network]:
    """The linear model is always among them, as it is always compared."""
    sizes = () if learner is not None else SIZES if hidden is None else (hidden,)
    return list(dict.fromkeys([Network(()), *map(Network, sizes)]))
