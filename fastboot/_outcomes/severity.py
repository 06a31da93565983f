"""Which classes are unwelcome, by their costs or else by their labels."""

import re
from contextlib import suppress
from itertools import pairwise

import numpy as np

from fastboot._arrays import Doubles
from fastboot._outcomes.decision import Decision
from fastboot._outcomes.labels import class_number
from fastboot._outcomes.outcome import Outcome
from fastboot.exceptions import InputError

# Labels that say by themselves which of two outcomes nobody wants.
_ADVERSE = frozenset({
    "arrears", "bad", "bankrupt", "charged off", "churn", "churned", "dead", "death", "deceased", "declined",
    "default", "defaulted", "defaulter", "delinquency", "delinquent", "denied", "died", "fail", "failed", "failure",
    "fraud", "fraudulent", "late", "malignant", "refused", "rejected", "sick", "unpaid", "written off",
})  # fmt: skip
_FAVOURABLE = frozenset({
    "accepted", "alive", "approved", "benign", "cured", "good", "healthy", "paid", "pass", "passed", "recovered",
    "repaid", "success", "survived",
})  # fmt: skip
_NEGATIONS = frozenset({"never", "no", "non", "not", "without"})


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


def favourable_class(outcome: Outcome, target: object) -> int:
    """The number of the one of two classes that a person would want. `target` is the name of their column.

    Words come before costs, since to refuse a good customer may well be the dearer mistake.
    """
    if (stated := stated_favourable(outcome, target)) is not None:
        return stated
    severity = severity_of(outcome.require_decision("favourable"))
    assert severity is not None
    return int(severity.argmin())


def stated_favourable(outcome: Outcome, target: object) -> int | None:
    """As `favourable_class`, but None unless the labels or their column's name say so. No one wants an event."""
    if not outcome.is_categorical:
        return 0
    first, second = map(_adversity, outcome.classes)
    if first != second:
        return int(second < first)
    with suppress(InputError):
        # A column such as "approved", of 0 and 1 or of no and yes.
        no, yes = (class_number("y", answer, outcome.classes) for answer in (False, True))
        if _adversity(target):
            return yes if _adversity(target) < 0 else no
    return None


def _adversity(label: object) -> int:
    """1 for a name such as "is_default" or "not paid", -1 for one such as "GoodLoan", and 0 for both or neither."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(label)).casefold())
    signs = set()
    for place, (word, following) in enumerate(pairwise([*words, ""])):
        terms = {word, f"{word} {following}"}
        sign = bool(terms & _ADVERSE) - bool(terms & _FAVOURABLE)
        signs.add(-sign if following == "free" or _NEGATIONS.intersection(words[:place]) else sign)
    return sum(signs)
