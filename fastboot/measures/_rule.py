"""The one way from outputs to probabilities and decisions, for training, scoring and a deployed model alike."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Stacked
from fastboot._outcomes import Task
from fastboot.exceptions import InputError
from fastboot.measures._measure import Measure
from fastboot.measures._parse import get_measure
from fastboot.measures._predictions import NetworkView, Predictions

# A shift that no output can overcome, for a rule that always gives the same class.
_ALWAYS = 1e30


def probabilities(logits: NDArray[Any]) -> Doubles:
    """From (..., n_outputs) to (..., n_classes)."""
    logits = logits.astype(np.float64, copy=False)
    if logits.shape[-1] == 1:
        odds = np.exp(np.clip(logits, -700, 700))
        return np.concatenate([1 / (1 + odds), odds / (1 + odds)], axis=-1)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def as_outputs(logs: Doubles) -> Doubles:
    """Turn (..., n_classes) terms of the log-probabilities into terms of the outputs."""
    return logs[..., 1:] - logs[..., :1] if logs.shape[-1] == 2 else logs


def logits_of(scores: Doubles) -> Doubles:
    """From (..., n_classes) to (..., n_outputs); finite even where a probability is 0."""
    return as_outputs(np.log(np.maximum(scores, 1e-300)))


def _odds_shift(miss: float, alarm: float) -> float:
    """The shift of the logit that decides class 1 when p x `miss` > (1 - p) x `alarm`."""
    if miss <= 0 and alarm <= 0 and min(miss, alarm) < 0:
        raise InputError(
            "costs make each wrong decision at most as dear as the right one; true classes are rows"
        )
    if min(miss, alarm) <= 0:
        return _ALWAYS if miss > 0 else -_ALWAYS
    return float(np.log(miss) - np.log(alarm))


@dataclass(frozen=True, eq=False)
class Rule(Stacked):
    """How the outputs (n, n_rows, n_outputs) of n networks are read. A rule with one row serves any number.

    probabilistic: False if the outputs only rank the rows.
    name: "min_risk", "uncorrected", "threshold", "tuned" or "constant"; "none" for regression.
    offsets: (n, n_outputs), added to the outputs to correct their probabilities for the mix.
    shifts: (n, n_outputs), added to the outputs to decide.
    by_risk: whether the class of least expected cost is then decided, and not that of the largest output.
    measure: what a "tuned" rule's shifts are chosen for.
    """

    task: Task
    probabilistic: bool
    name: str
    offsets: Doubles
    shifts: Doubles
    by_risk: bool = False
    measure: Measure | None = None

    @classmethod
    def plain(cls, task: Task, probabilistic: bool) -> Rule:
        """The largest output, as it is."""
        name, shape = "uncorrected" if task.n_classes else "none", (1, task.n_outputs)
        return cls(task, probabilistic, name, np.zeros(shape), np.zeros(shape))

    @classmethod
    def of(
        cls,
        decision: str | float | Measure,
        task: Task,
        probabilistic: bool,
        measure: Measure | None = None,
        trained_for: Measure | None = None,
    ) -> Rule:
        """`measure` is the one in hand, and `trained_for` the objective's.

        "tuned" is tuned for the first of them that a threshold changes, or else for the cost. "auto" prefers
        `trained_for`, so that what a learner is judged by does not change the learner.
        """
        rule = cls.plain(task, probabilistic)
        if decision == "auto":
            if not task.n_classes:
                return rule
            if trained_for and trained_for.uses_decisions:
                decision = trained_for
            else:
                decision = "min_risk" if probabilistic else "tuned"
                # A measure such as sensitivity may be reported, but no threshold can be tuned for it.
                measure = None if measure and measure.is_trivial(task.n_classes) else measure
        task.require_classes(f"decision={decision!r}")
        if decision == "tuned":
            in_order = filter(None, (measure, trained_for, get_measure("cost")))
            decision = next(one for one in in_order if one.uses_decisions)
        if isinstance(decision, Measure):
            if not decision.uses_decisions:
                raise InputError(f"decision is the measure {decision.name!r}, which no threshold changes")
            decision.check(task.name, probabilistic=probabilistic)
            decision.require_nontrivial(task.n_classes)
            return replace(rule, name="tuned", measure=decision)
        if decision == "uncorrected":
            return rule
        if isinstance(decision, str):
            if not probabilistic:
                raise InputError(
                    "decision='min_risk' needs probabilities, which this learner lacks; use 'tuned'"
                )
            if task.n_classes > 2 or task.cost_columns is not None:
                return replace(rule, name="min_risk", by_risk=not task.has_equal_costs)
            (right, alarm), (miss, hit) = task.costs
            return replace(rule, name="min_risk").shifted(_odds_shift(miss - hit, alarm - right))
        if task.n_classes != 2:
            raise InputError(
                f"decision={decision!r} is a threshold, which needs 2 classes; there are {task.n_classes}"
            )
        if not probabilistic:
            raise InputError(
                f"decision={decision!r} is a threshold, which needs probabilities; this learner lacks them, so "
                "use 'tuned' or a measure"
            )
        shift = _odds_shift(1 - decision, decision) if task.positive else _odds_shift(decision, 1 - decision)
        return replace(rule, name="threshold").shifted(shift)

    def shifted(self, by: Doubles | float) -> Rule:
        return replace(self, shifts=self.shifts + by)

    def corrected(self, offsets: Doubles) -> Rule:
        """The same rule for networks whose prior corrections are `offsets`. Only "uncorrected" ignores them."""
        return replace(self, offsets=offsets).shifted(offsets * (self.name != "uncorrected"))

    @property
    def threshold(self) -> float | None:
        """With two classes and one row, the positive class is decided where its probability is above this."""
        if self.task.n_classes != 2 or not self.probabilistic or self.by_risk:
            return None
        return float(probabilities(self.offsets - self.shifts)[0, self.task.positive])

    def scores(self, outputs: NDArray[Any]) -> Doubles:
        """Corrected probabilities (n, n_rows, n_classes), or values (n, n_rows) within the task's bounds."""
        if self.task.n_classes:
            return probabilities(outputs + self.offsets[:, None])
        low, high = self.task.bounds
        return np.minimum(np.maximum(outputs[..., 0], low), high)

    def margins(self, outputs: NDArray[Any], row_costs: Doubles | None = None) -> Doubles:
        """Shaped as `outputs`. A single one is above 0 for class 1; of several, the largest is decided.

        `row_costs` (..., n_rows, n_classes, n_classes) are needed where the task reads its costs from a column.
        """
        margins = outputs + self.shifts[:, None]
        if not self.by_risk:
            return margins
        if self.task.cost_columns is None:
            return -np.einsum("nri,ij->nrj", probabilities(margins), self.task.costs)
        if row_costs is None:
            raise InputError("costs from a column decide rows of the table, and not points between them")
        return as_outputs(-np.einsum("...i,...ij->...j", probabilities(margins), row_costs))

    def decide(self, outputs: NDArray[Any], row_costs: Doubles | None = None) -> NDArray[np.int32]:
        """Class numbers (n, n_rows); -1 where an output is not finite. A tie goes to the earlier class."""
        if not (finite := np.isfinite(outputs)).all():
            decisions = self.decide(np.where(finite, outputs, 0), row_costs)
            return np.where(finite.all(axis=2), decisions, np.int32(-1))
        margins = self.margins(outputs, row_costs)
        return (margins.argmax(axis=2) if margins.shape[2] > 1 else margins[..., 0] > 0).astype(np.int32)

    def predictions(
        self,
        y: NDArray[Any],
        outputs: NDArray[Any],
        weights: NDArray[Any],
        row_costs: Doubles | None,
        networks: NetworkView | None = None,
        decisions: NDArray[np.int32] | None = None,
    ) -> Predictions:
        """The outputs in the form that measures take; with `decisions`, if other rules have made them already."""
        task = self.task
        if not task.n_classes:
            return Predictions(y, self.scores(outputs), weights=weights, networks=networks)
        decisions = self.decide(outputs, row_costs) if decisions is None else decisions
        logits = outputs + self.offsets[:, None] if self.offsets.any() else outputs
        fields: dict[str, Any] = {"positive": task.positive, "costs": task.costs, "classes": task.classes}
        fields |= {"decisions": decisions, "weights": weights, "row_costs": row_costs, "networks": networks}
        return Predictions.from_logits(y, logits, probabilistic=self.probabilistic, **fields)
