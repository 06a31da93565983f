"""Reason codes: the columns that most raise a row's risk of the costly outcome."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Places
from fastboot._data import Features
from fastboot._model import Model
from fastboot._outcomes import Task
from fastboot._parallel import Execution

HIGHER, LOWER = "higher", "lower"
# Labels that say by themselves which of two outcomes nobody wants.
_ADVERSE = frozenset({
    "arrears", "bad", "bankrupt", "charged off", "churn", "churned", "dead", "death", "deceased", "declined",
    "default", "defaulted", "delinquent", "denied", "died", "fail", "failed", "failure", "fraud", "fraudulent",
    "malignant", "refused", "rejected", "sick", "written off",
})  # fmt: skip
_FAVOURABLE = frozenset({
    "accepted", "alive", "approved", "benign", "cured", "fully paid", "good", "healthy", "paid", "pass", "passed",
    "recovered", "repaid", "success", "survived",
})  # fmt: skip


class Reasons(NamedTuple):
    """`places` (n_rows, at most n_reasons) are in `model.columns`, the strongest first, and -1 once none is left.

    `outcomes` has for each row a list of the classes that its reasons push towards, or of `HIGHER` or `LOWER`.
    """

    places: Places
    outcomes: list[list[object]]


def reasons_of(
    model: Model, features: Features, scores: Doubles, n_reasons: int, towards: int | str | None = None
) -> Reasons:
    """`towards` is a class's number, or `HIGHER` or `LOWER`.

    By default it is the costly outcome. Where none is known, it is the class decided of many, or a prediction's side of
    the baseline, so that whichever answer is unwelcome gets the reasons for it.
    """
    task, outcomes = model._rule.task, []
    if not task.n_classes:
        is_lower = scores < model.baseline if towards is None else np.full(len(scores), towards == LOWER)
        pushes = model._contributions(features, scores) * np.where(is_lower, -1, 1)[:, None]
        outcomes = np.where(is_lower, LOWER, HIGHER)[:, None].tolist()
    elif (
        stakes := _stakes(task) if towards is None else 1.0 * (np.arange(task.n_classes) == towards)
    ) is None:
        pushes, outcomes = (
            model._contributions(features, scores),
            model._answers(scores, features)[:, None].tolist(),
        )
    else:
        pushes = model._shapley.of_risk(stakes, features, scores, Execution(model._n_threads))
        outcomes = [task.classes[stakes > 0].tolist()] * len(scores)
    order = np.argsort(-pushes, axis=1, kind="stable")[:, :n_reasons]
    return Reasons(np.where(np.take_along_axis(pushes, order, axis=1) > 0, order, -1), outcomes)


def _stakes(task: Task) -> Doubles | None:
    """(n_classes,) from 0 for the most welcome outcome to 1 for the costliest, or None if many are alike."""
    costs = task.costs
    if task.cost_columns is not None:
        # An amount is in its own units, which the 1 of a cost that was left unsaid does not share.
        costs = np.where((task.cost_columns < 0) & (costs == 1), 0, costs)
    # A class is costly by how much dearer it is to miss than to decide wrongly, and by what it costs even if foreseen.
    stakes = (costs - costs.T).sum(axis=1) + costs.diagonal()
    if np.ptp(stakes) > 1e-9 * costs.max():
        return (stakes - stakes.min()) / np.ptp(stakes)
    if task.n_classes > 2:
        return None
    words = [
        " ".join(str(label).casefold().replace("_", " ").replace("-", " ").split()) for label in task.classes
    ]
    first, second = ((word in _ADVERSE) - (word in _FAVOURABLE) for word in words)
    return 1.0 * (np.arange(2) == (task.positive if first == second else second > first))
