"""The one way from outputs to probabilities and decisions, for training, scoring and a deployed model alike."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Stacked
from fastboot._outcomes import Outcome, Rate, Survival, logits_of, probabilities
from fastboot.exceptions import InputError
from fastboot.measures._censored import CensoredPredictions
from fastboot.measures._measure import Measure
from fastboot.measures._parse import default_measures, get_measure
from fastboot.measures._predictions import NetworkView, Predictions
from fastboot.measures._rates import RatePredictions


@dataclass(frozen=True, eq=False)
class Rule(Stacked):
    """How the outputs (n, n_rows, n_outputs) of n networks are read. A rule with one row serves any number.

    probabilistic: False if the outputs only rank the rows.
    name: "min_risk", "uncorrected", "threshold", "tuned" or "constant"; "none" where nothing is decided.
    offsets: (n, n_logits), added to the outputs to correct their probabilities for the mix.
    shifts: (n, n_logits), added to the logits to decide.
    by_risk: whether the class of least expected cost is then decided, and not that of the largest output.
    measure: what a "tuned" rule's shifts are chosen for.
    """

    outcome: Outcome
    probabilistic: bool
    name: str
    offsets: Doubles
    shifts: Doubles
    by_risk: bool = False
    measure: Measure | None = None

    @classmethod
    def plain(cls, outcome: Outcome, probabilistic: bool) -> Rule:
        """The largest output, as it is."""
        name, shape = "uncorrected" if outcome.decision else "none", (1, outcome.n_logits)
        return cls(outcome, probabilistic, name, np.zeros(shape), np.zeros(shape))

    @classmethod
    def of(
        cls,
        asked: str | float | Measure,
        outcome: Outcome,
        probabilistic: bool,
        measure: Measure | None = None,
        trained_for: Measure | None = None,
    ) -> Rule:
        """`asked` is a `Learner.decision`, `measure` the one in hand, and `trained_for` the objective's.

        "tuned" is tuned for the first of them that a threshold changes, or else for the cost. "auto" prefers
        `trained_for`, so that what a learner is judged by does not change the learner.
        """
        rule = cls.plain(outcome, probabilistic)
        if asked == "auto" and not outcome.decision:
            return rule
        decision = outcome.require_decision(f"decision={asked!r}")
        if asked == "auto" and trained_for and trained_for.uses_decisions:
            asked = trained_for
        elif asked == "auto":
            asked = "min_risk" if probabilistic else "tuned"
            # A measure such as sensitivity may be reported, but no threshold can be tuned for it.
            measure = None if measure and measure.is_trivial(decision.n_classes) else measure
        if asked == "tuned":
            in_order = filter(None, (measure, trained_for, get_measure("cost")))
            asked = next(candidate for candidate in in_order if candidate.uses_decisions)

        if isinstance(asked, Measure):
            if not asked.uses_decisions:
                raise InputError(f"decision is the measure {asked.name!r}, which no threshold changes")
            asked._check_as_goal(outcome, probabilistic)
            return replace(rule, name="tuned", measure=asked)
        if asked == "uncorrected":
            return rule
        if isinstance(asked, str):
            if not probabilistic:
                raise InputError(
                    "decision='min_risk' needs probabilities, which this learner lacks; use 'tuned'"
                )
            if decision.is_binary and decision.cost_columns is None:
                return replace(rule, name="min_risk").shifted(decision.shift_for_costs())
            return replace(rule, name="min_risk", by_risk=not decision.has_equal_costs)
        if not decision.is_binary:
            raise InputError(
                f"decision={asked!r} is a threshold, which needs 2 classes; there are {decision.n_classes}"
            )
        if not probabilistic:
            raise InputError(
                f"decision={asked!r} is a threshold, which needs probabilities; this learner lacks them, so "
                "use 'tuned' or a measure"
            )
        return replace(rule, name="threshold").shifted(decision.shift_for_threshold(asked))

    def shifted(self, by: Doubles | float) -> Rule:
        return replace(self, shifts=self.shifts + by)

    def corrected(self, offsets: Doubles) -> Rule:
        """The same rule for networks whose prior corrections are `offsets`. Only "uncorrected" ignores them."""
        return replace(self, offsets=offsets).shifted(offsets * (self.name != "uncorrected"))

    @property
    def threshold(self) -> float | None:
        """With two classes and one row, the positive class is decided where its probability is above this."""
        decision = self.outcome.decision
        if not (decision and decision.is_binary and self.probabilistic) or self.by_risk:
            return None
        return float(probabilities(self.offsets - self.shifts)[0, decision.positive])

    @property
    def reported_measures(self) -> list[Measure]:
        """All that a reader expects. Those of a risk's decisions are left out unless someone chose its threshold."""
        measures = default_measures(self.outcome, "report", self.probabilistic)
        if self.outcome.decision and not self.outcome.is_categorical and self.threshold != 0.5:
            measures += map(get_measure, ("sensitivity", "specificity", "precision"))
        return measures

    def scores(self, outputs: Array) -> Doubles:
        """Predictions (n, n_rows, ...), corrected for any class mix."""
        is_corrected = self.outcome.is_categorical and np.count_nonzero(self.offsets)
        return self.outcome.predictions(outputs + self.offsets[:, None] if is_corrected else outputs)

    def margins(self, logits: Array, row_costs: Doubles | None = None) -> Doubles:
        """Shaped as the `logits`. A single one is above 0 for class 1; of several, the largest is decided.

        `row_costs` are as for `Decision.expected_gains`.
        """
        margins, decision = logits + self.shifts[:, None], self.outcome.decision
        return decision.expected_gains(margins, row_costs) if decision and self.by_risk else margins

    def decide(self, outputs: Array, row_costs: Doubles | None = None) -> NDArray[np.int32]:
        """Class numbers (n, n_rows); -1 where an output is not finite. A tie goes to the earlier class."""
        return self._decide(self.outcome.logits(outputs), row_costs)

    def logits_of(self, scores: Doubles) -> Doubles:
        """Those that a decision reads, from predictions (n, n_rows, ...) that are corrected already."""
        return logits_of(self.outcome.probabilities(scores))

    def decide_by(self, scores: Doubles, row_costs: Doubles | None = None) -> NDArray[np.int32]:
        """As `decide`, from such predictions."""
        return self._decide(self.logits_of(scores), row_costs)

    def _decide(self, logits: Array, row_costs: Doubles | None) -> NDArray[np.int32]:
        if not (finite := np.isfinite(logits)).all():
            decisions = self._decide(np.where(finite, logits, 0), row_costs)
            return np.where(finite.all(axis=2), decisions, np.int32(-1))
        margins = self.margins(logits, row_costs)
        return (margins.argmax(axis=2) if margins.shape[2] > 1 else margins[..., 0] > 0).astype(np.int32)

    def averaged(
        self,
        y: Array,
        scores: Doubles,
        weights: Array,
        row_costs: Doubles | None,
        networks: NetworkView | None = None,
        decisions: NDArray[np.int32] | None = None,
    ) -> Predictions:
        """As `predictions`, from the outcome's predictions (n, n_rows, ...), such as a model's averages."""
        outcome, fields = self.outcome, dict[str, Any](weights=weights, networks=networks)
        if isinstance(outcome, Rate):
            return RatePredictions(outcome.task, outcome.power, y, scores, **fields)
        if isinstance(outcome, Survival):
            decisions = self.decide_by(scores, row_costs) if decisions is None else decisions
            return CensoredPredictions(outcome, y, scores, decisions=decisions, row_costs=row_costs, **fields)
        return self.predictions(y, outcome.outputs(scores), weights, row_costs, networks, decisions)

    def predictions(
        self,
        y: Array,
        outputs: Array,
        weights: Array,
        row_costs: Doubles | None,
        networks: NetworkView | None = None,
        decisions: NDArray[np.int32] | None = None,
    ) -> Predictions:
        """The outputs in the form that measures take; with `decisions`, if other rules have made them already."""
        if isinstance(self.outcome, Rate | Survival):
            return self.averaged(y, self.scores(outputs), weights, row_costs, networks, decisions)
        if not (decision := self.outcome.decision):
            return Predictions(y, self.scores(outputs), weights=weights, networks=networks)
        decisions = self.decide(outputs, row_costs) if decisions is None else decisions
        logits = outputs + self.offsets[:, None] if self.offsets.any() else outputs
        fields: dict[str, Any] = {
            "positive": decision.positive,
            "costs": decision.costs,
            "classes": decision.classes,
        }
        fields |= {"decisions": decisions, "weights": weights, "row_costs": row_costs, "networks": networks}
        return Predictions.from_logits(y, logits, probabilistic=self.probabilistic, **fields)
