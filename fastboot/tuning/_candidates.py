"""How finalists are reported: as candidates, each with a name."""

from collections import Counter
from typing import Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._text import number, percent, shortened
from fastboot.measures import logits_of, probabilities
from fastboot.tuning._finalists import Finalist
from fastboot.tuning._question import Question
from fastboot.tuning._result import Candidate
from fastboot.tuning._selection import Selection

NOUNS = {
    "linear": "linear model",
    "additive": "additive model",
    "small": "small networks",
    "deep": "deep networks",
    "trees": "boosted trees",
}
_KINDS = ("natural", "small", "mix", "measure", "trees", "additive", "linear", "constant")


def class_name(question: Question, which: int) -> str:
    """A label that is a number would read badly after another number."""
    label = shortened(question.task.classes[which], 30)
    return f"class {label}" if label.lstrip("-")[:1].isdigit() else label


def by_label(question: Question, values: Doubles) -> dict[object, float]:
    return dict(zip(question.task.classes.tolist(), values.tolist(), strict=True))


def trained_shares(finalist: Finalist) -> Doubles | None:
    """The mix that was trained on. Under a budget a class may run out, so it is read from the corrections."""
    question, recipe = finalist.question, finalist.recipe
    if recipe is None or not question.task.n_classes:
        return None
    if question.mix.size is not None:
        return probabilities(logits_of(question.in_use) - finalist.held_out.plain.rule.offsets).mean(axis=0)
    return question.natural if recipe.mix.shares is None else recipe.mix.shares


def _rule_name(finalist: Finalist) -> str:
    question, rule = finalist.question, finalist.rule
    if not question.measure.uses_decisions or (finalist.kind == "mix" and rule.name == "uncorrected"):
        return ""
    two = question.task.n_classes == 2
    if rule.name == "tuned":
        return ", best threshold" if two else ", best thresholds"
    if rule.name == "threshold":
        return f", threshold {rule.threshold:g}"
    if rule.name == "min_risk" and question.prevalence is not None:
        return ", corrected for the prevalence"
    if rule.name == "min_risk" and (rule.shifts.any() or rule.by_risk):
        return ", threshold from the costs" if two and not rule.by_risk else ", least expected cost"
    only_ranked = not finalist.held_out.plain.rule.probabilistic
    if rule.name == "uncorrected" and (question.prevalence is not None or only_ranked):
        return ", its own decision"
    return ", threshold 0.5" if two else ", most likely class"


def _name(finalist: Finalist) -> str:
    question, task = finalist.question, finalist.question.task
    if finalist.recipe is None:
        if not task.n_classes:
            return f"always {number(finalist.predictions.scores[0, 0])}"
        decided = class_name(question, finalist.predictions.decisions[0, 0])
        return f"always {decided}" if question.measure.uses_decisions else "a constant answer"
    if finalist.kind in NOUNS:
        return NOUNS[finalist.kind] + _rule_name(finalist)
    if finalist.kind == "measure":
        return f"trained for {question.measure.name if len(question.measure.name) <= 20 else 'the measure'}"
    shares = trained_shares(finalist)
    if shares is None:
        if finalist.blended:
            return NOUNS[finalist.blended.allowed[0]] if len(finalist.blended.allowed) == 1 else "blend"
        network = finalist.network
        return "estimator" if network is None else "network" if network.hidden else "linear model"
    mix = f"{percent(shares[task.positive])} {class_name(question, task.positive)}"
    mix = "natural mix" if finalist.kind == "natural" else mix
    names = finalist.recipe.mix.names if finalist.kind == "mix" and finalist.rule.name != "tuned" else ()
    mix = (
        f"blend at {mix}"
        if finalist.kind == "mix" and finalist.blended and question.mix.shares is None
        else mix
    )
    return mix + (f" ({', '.join(names)})" if names else "") + _rule_name(finalist)


def _display_order(finalist: Finalist) -> tuple[int, float]:
    shares = trained_shares(finalist)
    share = shares[finalist.question.task.positive] if shares is not None and finalist.kind == "mix" else 0
    return _KINDS.index(finalist.kind), share


def shape_of(finalist: Finalist) -> dict[str, Any]:
    network = finalist.network
    return {"hidden": network.hidden if network else None, "decay": network.decay if network else None}


def candidates(finalists: list[Finalist], selection: Selection) -> tuple[Candidate, ...]:
    found: list[Candidate] = []
    merits = finalists[0].question.measure.merit_of(selection.values)
    seen: Counter[str] = Counter()
    for i, finalist in sorted(enumerate(finalists), key=lambda pair: _display_order(pair[1])):
        shares, margin = trained_shares(finalist), float(selection.margins[i])
        difference = float(selection.values[i] - selection.values[selection.chosen])
        interval = (difference - margin, difference + margin) if np.isfinite(difference) else None
        # With many classes, one class's share does not tell all mixes apart.
        seen[name := _name(finalist)] += 1
        found.append(
            Candidate(
                name=name if seen[name] == 1 else f"{name}, variant {seen[name]}",
                kind=finalist.kind,
                **shape_of(finalist),
                proportions=None if shares is None else by_label(finalist.question, shares),
                stands_for=finalist.recipe.mix.names if finalist.recipe else (),
                decision=finalist.rule.name,
                threshold=finalist.rule.threshold if finalist.recipe else None,
                estimate=float(selection.values[i]),
                difference=difference,
                difference_interval=interval,
                tied=bool(abs(merits[i] - merits[selection.chosen]) <= margin + 1e-12 * abs(merits[i])),
                chosen=i == selection.chosen,
                family=finalist.family,
            )
        )
    return tuple(found)
