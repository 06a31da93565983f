"""Decision rules. Each comes down to a shift of the outputs, and for many classes perhaps a cost matrix."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Task
from fastboot.measures import Measure, get_measure

# A shift that no output can overcome, for a rule that always gives the same class.
_ALWAYS = 1e30


def odds_shift(miss: float, alarm: float) -> float:
    """The shift of the logit that decides class 1 when p x `miss` > (1 - p) x `alarm`."""
    if miss <= 0 and alarm <= 0 and min(miss, alarm) < 0:
        raise ValueError(
            "costs make each wrong decision at most as dear as the right one; true classes are rows"
        )
    if min(miss, alarm) <= 0:
        return _ALWAYS if miss > 0 else -_ALWAYS
    return float(np.log(miss) - np.log(alarm))


@dataclass(frozen=True, eq=False)
class Rule:
    """How outputs become decisions.

    name: "min_risk", "uncorrected", "threshold" or "tuned"; "none" for regression.
    shift: (n_outputs,), added to the corrected outputs; for "uncorrected", to the raw ones.
    costs: (n_classes, n_classes) if the decision is the class of least risk, not the largest output.
    measure: what a "tuned" rule's shift is chosen for, network by network.
    """

    name: str
    shift: NDArray[np.float64]
    costs: NDArray[np.float64] | None = None
    measure: Measure | None = None

    @classmethod
    def of(
        cls,
        decision: str | float | Measure,
        task: Task,
        probabilistic: bool,
        measure: Measure | None,
        trained_for: Measure | None = None,
    ) -> Rule:
        """`measure` is the one in hand, and `trained_for` the objective's.

        "tuned" is tuned for the first of them that a threshold changes, or else for the cost. "auto" prefers
        `trained_for`, so that what a learner is judged by does not change the learner.
        """
        none = np.zeros(task.n_outputs)
        if decision == "auto":
            if not task.n_classes:
                return cls("none", none)
            if trained_for and trained_for.uses_decisions:
                decision = trained_for
            else:
                decision = "min_risk" if probabilistic else "tuned"
                # A measure such as sensitivity may be reported, but no threshold can be tuned for it.
                measure = None if measure and measure.is_trivial(task.n_classes) else measure
        task.require_classes(f"decision={decision!r}")
        if decision == "tuned":
            decision = next(
                one for one in (measure, trained_for, get_measure("cost")) if one and one.uses_decisions
            )
        if isinstance(decision, Measure):
            if not decision.uses_decisions:
                raise ValueError(f"decision is the measure {decision.name!r}, which no threshold changes")
            decision.check(task.name, probabilistic=probabilistic)
            decision.require_nontrivial(task.n_classes)
            return cls("tuned", none, measure=decision)
        if decision == "uncorrected":
            return cls("uncorrected", none)
        if isinstance(decision, str):
            if not probabilistic:
                raise ValueError(
                    "decision='min_risk' needs probabilities, which this learner lacks; use 'tuned'"
                )
            return cls.min_risk(task)
        if task.n_classes != 2:
            raise ValueError(
                f"decision={decision!r} is a threshold, which needs 2 classes; there are {task.n_classes}"
            )
        if not probabilistic:
            raise ValueError(
                f"decision={decision!r} is a threshold, which needs probabilities; this learner lacks them, so "
                "use 'tuned' or a measure"
            )
        shift = odds_shift(1 - decision, decision) if task.positive else odds_shift(decision, 1 - decision)
        return cls("threshold", np.array([shift]))

    @classmethod
    def min_risk(cls, task: Task) -> Rule:
        costs = task.costs
        if task.n_classes == 2:
            return cls(
                "min_risk", np.array([odds_shift(costs[1, 0] - costs[1, 1], costs[0, 1] - costs[0, 0])])
            )
        equal = np.array_equal(costs, 1 - np.eye(task.n_classes))
        return cls("min_risk", np.zeros(task.n_outputs), None if equal else np.ascontiguousarray(costs))

    def shifts(self, offsets: NDArray[np.float64]) -> NDArray[np.float64]:
        """The shifts of the raw outputs of networks whose prior corrections are `offsets` (n, n_outputs)."""
        return self.shift + (np.zeros_like(offsets) if self.name == "uncorrected" else offsets)
