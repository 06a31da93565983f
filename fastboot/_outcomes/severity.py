"""Which classes are unwelcome, by their costs or else by their labels."""

from contextlib import suppress

import numpy as np

from fastboot._arrays import Doubles
from fastboot._outcomes.decision import Decision
from fastboot._outcomes.labels import class_number
from fastboot.exceptions import InputError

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


def favourable_class(decision: Decision, target: object) -> int:
    """The number of the one of two classes that a person would want. `target` is the name of their column.

    Words come before costs, since to refuse a good customer may well be the dearer mistake.
    """
    first, second = map(_adversity, decision.classes)
    if first != second:
        return int(second < first)
    with suppress(InputError):
        # A column such as "approved", of 0 and 1 or of no and yes.
        no, yes = (class_number("y", answer, decision.classes) for answer in (False, True))
        if _adversity(target):
            return yes if _adversity(target) < 0 else no
    severity = severity_of(decision)
    assert severity is not None
    return int(severity.argmin())


def _adversity(label: object) -> int:
    """1 for a label such as "default", -1 for one such as "repaid", and 0 for any other."""
    words = " ".join(str(label).casefold().replace("_", " ").replace("-", " ").split())
    return (words in _ADVERSE) - (words in _FAVOURABLE)
