"""The candidates as the result lists them, each with a name and its difference from the winner."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastboot._families import BLENDABLE, COMPARATORS
from fastboot._inference import INTERVAL_LABEL
from fastboot._text import Interval, number, span
from fastboot.measures import Measure
from fastboot.tuning._candidates import CandidateModel
from fastboot.tuning._classes.mixes import MixSweep
from fastboot.tuning._classes.names import candidate_name, rule_name, trained_shares
from fastboot.tuning._classes.shares import ClassShares
from fastboot.tuning._request import TuneRequest
from fastboot.tuning._selection import Selection

_ORDER_OF_KINDS = ("natural", "small", "mix", "measure", *reversed(COMPARATORS), "constant")


@dataclass(frozen=True)
class Candidate:
    """One way to train and decide that `tune` tried, scored on the same held-out (out-of-fold) rows as the others.

    Attributes
    ----------
    name : str
        What it is, in words.
    kind : str
        "natural" for the table's own class mix, "mix" for another, "measure" for a network trained for the measure,
        "linear", or "constant" for the null model. Beside a blend there are also "additive", "trees", and "small" for
        the small networks that the mixes were tried with, at the natural mix.
    hidden, decay : tuple of int and float, or None
        Those of its network, or of a blend's heaviest. They are None for trees, an estimator or the null model.
    proportions : dict or None
        ``{label: share}`` that it trained on; None for regression.
    stands_for : tuple of str
        Which of "equal classes", "paper's optimum" (that of Dupret & Koda) and "cost-matched" that mix is.
    decision : str
        Its decision rule: "min_risk", "uncorrected", "tuned", "threshold", "constant" or "none".
    threshold : float or None
        With two classes, the threshold on the positive class's corrected probability.
    estimate : float
        Its score, corrected for any tuned threshold but not for having been picked.
    difference : float
        Its score minus the chosen one's, paired on the same rows.
    difference_interval : tuple of float, or None
        The 95% interval of that difference. The intervals hold for all candidates at once.
    tied : bool
        Whether that interval holds 0.
    chosen : bool
        Whether it is the one that became the model.
    family : str or None
        "linear", "additive", "small", "deep", "trees" or "blend"; None if one plain model was asked for.
    """

    name: str
    kind: str
    hidden: tuple[int, ...] | None
    decay: float | None
    proportions: dict[Any, float] | None
    stands_for: tuple[str, ...]
    decision: str
    threshold: float | None
    estimate: float
    difference: float
    difference_interval: Interval | None
    tied: bool
    chosen: bool
    family: str | None = None

    def _standing(self, measure: Measure) -> str:
        """How it compares with the chosen one: "chosen", "ties", "better", "worse", or "" if that is undefined."""
        if self.chosen:
            return "chosen"
        if self.difference_interval is None:
            return ""
        if self.tied:
            return "ties"
        is_better = measure.merit_of(self.estimate) > measure.merit_of(self.estimate - self.difference)
        return "better" if is_better else "worse"

    def _comparison(self, measure: Measure, subject: str, chosen: str | None = None) -> str:
        """A sentence about it, as `subject`. `chosen` names what it is held against, if not the model itself."""
        standing = self._standing(measure)
        if standing == "ties":
            verb = f"ties with {chosen or 'it'}"
        else:
            verb = f"does {standing} than {chosen}" if chosen else f"does {standing}"
        difference = number(self.difference, "+", self.estimate)
        interval = f"{INTERVAL_LABEL} {span(self.difference_interval, '+', self.estimate)}"
        return f"{subject} {verb}: {number(self.estimate)}, a difference of {difference} ({interval})."


def chosen_of(table: Sequence[Candidate]) -> Candidate:
    return next(row for row in table if row.chosen)


def best_other(table: Sequence[Candidate], measure: Measure, *kinds: str) -> Candidate | None:
    """The best of these kinds that was not chosen."""
    others = [row for row in table if row.kind in kinds and not row.chosen and row.difference_interval]
    return max(others, key=lambda row: float(measure.merit_of(row.estimate)), default=None)


def model_fields(candidate: CandidateModel) -> dict[str, Any]:
    """Those fields of its row that may change if it is trained again on all rows."""
    network = candidate.model.recipe.family.network
    if candidate.kind == "constant":
        return dict.fromkeys(["hidden", "decay", "threshold", "family"])
    return {
        "hidden": network.hidden if network else None,
        "decay": network.decay if network else None,
        "threshold": candidate.rule.threshold,
        "family": candidate.model.family,
    }


def candidate_table(
    request: TuneRequest, shares: ClassShares, sweep: MixSweep | None, selection: Selection
) -> tuple[Candidate, ...]:
    candidates, values, decision = (
        selection.candidates,
        selection.values,
        request.dataset.outcome.class_decision,
    )
    merits, chosen = request.measure.merit_of(values), selection.chosen
    mixes = [trained_shares(candidate, shares) if decision else None for candidate in candidates]

    def order(i: int) -> tuple[int, float]:
        kind, mix = candidates[i].kind, mixes[i]
        share = mix[decision.positive] if kind == "mix" and decision and mix is not None else 0
        return _ORDER_OF_KINDS.index(kind), share

    table, n_named = [], Counter[str]()
    for i in sorted(range(len(candidates)), key=order):
        candidate, mix, margin = candidates[i], mixes[i], float(selection.margins[i])
        difference = float(values[i] - values[chosen])
        stands_for = candidate.model.recipe.mix.names if candidate.kind == "mix" else ()
        if sweep and candidate.kind in ("natural", "small"):
            stands_for = sweep.mixes[0].names[1:]
        # With many classes, one class's share does not tell all mixes apart.
        n_named[name := _name(request, shares, candidate)] += 1
        row = Candidate(
            name=name if n_named[name] == 1 else f"{name}, variant {n_named[name]}",
            kind=candidate.kind,
            proportions=decision.by_label(mix) if decision and mix is not None else None,
            stands_for=stands_for,
            decision=candidate.rule.name,
            estimate=float(values[i]),
            difference=difference,
            difference_interval=(difference - margin, difference + margin)
            if np.isfinite(difference)
            else None,
            tied=bool(abs(merits[i] - merits[chosen]) <= margin + 1e-12 * abs(merits[i])),
            chosen=i == chosen,
            **model_fields(candidate),
        )
        table.append(row)
    return tuple(table)


def _name(request: TuneRequest, shares: ClassShares, candidate: CandidateModel) -> str:
    kind, measure = candidate.kind, request.measure.name
    if kind == "measure":
        return f"trained for {measure if len(measure) <= 20 else 'the measure'}"
    outcome = request.dataset.outcome
    if decision := outcome.class_decision:
        return candidate_name(candidate, shares, decision, is_mix_fixed=request.mix.shares is not None)
    if kind == "constant":
        return f"always {number(outcome.headline(candidate.predictions._predicted[0, :1])[0])}"
    if outcome.decision and request.measure.uses_decisions:
        return f"{_model_name(request, candidate)}, {rule_name(candidate, outcome.decision, has_prevalence=False)}"
    return _model_name(request, candidate)


def _model_name(request: TuneRequest, candidate: CandidateModel) -> str:
    kind = candidate.kind
    if kind in BLENDABLE:
        return BLENDABLE[kind].noun
    if request.is_blend:
        return BLENDABLE[request.families[0]].noun if len(request.families) == 1 else "blend"
    if (network := candidate.model.recipe.family.network) is None:
        return "estimator"
    return "network" if network.hidden else "linear model"
