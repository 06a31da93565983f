"""Reason codes: the columns that most raise a row's risk of the costly outcome."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._data import Features
from fastboot._model import Model
from fastboot._outcomes import Decision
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

    places: Indices
    outcomes: list[list[object]]


def reasons_of(
    model: Model, features: Features, scores: Doubles, n_reasons: int, towards: int | str | None = None
) -> Reasons:
    """`towards` is a class's number, or `HIGHER` or `LOWER`.

    By default it is the costly outcome. Where none is known, it is the class decided of many, or a prediction's side of
    the baseline, so that whichever prediction is unwelcome gets the reasons for it.
    """
    if (decision := model._rule.outcome.decision) is None:
        is_lower = (
            model._rule.outcome.outputs(scores)[:, 0] < model.baseline
            if towards is None
            else np.full(len(scores), towards == LOWER)
        )
        contributions = model._contributions(features, scores) * np.where(is_lower, -1, 1)[:, None]
        return _strongest(contributions, n_reasons, np.where(is_lower, LOWER, HIGHER)[:, None].tolist())
    severity = severity_of(decision) if towards is None else np.eye(decision.n_classes)[int(towards)]
    if severity is None:
        decided = model._decided(scores, features)
        return _strongest(model._contributions(features, scores), n_reasons, decided[:, None].tolist())
    contributions = model._shapley.of_risk(severity, features, scores, Execution(model._n_threads))
    return _strongest(contributions, n_reasons, [decision.classes[severity > 0].tolist()] * len(scores))


def _strongest(contributions: Doubles, n_reasons: int, outcomes: list[list[object]]) -> Reasons:
    return Reasons(strongest(contributions, n_reasons), outcomes)


def strongest(contributions: Doubles, n_reasons: int) -> Indices:
    """The columns with each row's largest contributions above 0, as `Reasons.places`. Ties keep their order."""
    order = np.argsort(-contributions, axis=1, kind="stable")[:, :n_reasons]
    return np.where(np.take_along_axis(contributions, order, axis=1) > 0, order, -1)


def severity_of(decision: Decision) -> Doubles | None:
    """(n_classes,) from 0 for the most welcome outcome to 1 for the costliest, or None if many are alike."""
    costs = decision.costs
    if decision.cost_columns is not None:
        # An amount is in its own units, which the default cost of 1 does not share.
        costs = np.where((decision.cost_columns < 0) & (costs == 1), 0, costs)
    # A class is costly by how much more it costs to miss than to decide wrongly, and by its cost even if foreseen.
    severity = (costs - costs.T).sum(axis=1) + costs.diagonal()
    if np.ptp(severity) > 1e-9 * costs.max():
        return (severity - severity.min()) / np.ptp(severity)
    if not decision.is_binary:
        return None
    first, second = map(_adversity, decision.classes)
    return np.eye(2)[decision.positive if first == second else int(second > first)]


def _adversity(label: object) -> int:
    """1 for a label such as "default", -1 for one such as "repaid", and 0 for any other."""
    words = " ".join(str(label).casefold().replace("_", " ").replace("-", " ").split())
    return (words in _ADVERSE) - (words in _FAVOURABLE)
