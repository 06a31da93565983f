"""Classes, class mixes and decision rules, in words."""

from fastboot._arrays import Doubles
from fastboot._checks import listing
from fastboot._families import BLENDABLE
from fastboot._outcomes import Decision, logits_of, probabilities
from fastboot._text import number, percent, shortened
from fastboot.measures import Rule
from fastboot.tuning._candidates import CandidateModel
from fastboot.tuning._classes.shares import ClassShares

NAME_WIDTH = 30


def class_name(decision: Decision, which: int | None = None) -> str:
    """By default the positive class's. A label that is a number would read badly after another number."""
    label = shortened(decision.classes[decision.positive if which is None else which], NAME_WIDTH)
    return f"class {label}" if label.lstrip("-")[:1].isdigit() else label


def quoted_positive(decision: Decision) -> str:
    label = decision.positive_label
    return listing([shortened(label, NAME_WIDTH)]) if isinstance(label, str) else f"class {label}"


def trained_shares(candidate: CandidateModel, shares: ClassShares) -> Doubles | None:
    """The mix that was trained on. Under a budget a class may run out, so it is read from the corrections."""
    mix = candidate.model.recipe.mix
    if candidate.kind == "constant":
        return None
    if mix.size is not None:
        offsets = candidate.held_out.heaviest_fits.rule.offsets
        return probabilities(logits_of(shares.in_use) - offsets).mean(axis=0)
    return shares.natural if mix.shares is None else mix.shares


def candidate_name(
    candidate: CandidateModel, shares: ClassShares, decision: Decision, is_mix_fixed: bool
) -> str:
    kind, model, rule = candidate.kind, candidate.model, candidate.rule
    if (mix := trained_shares(candidate, shares)) is None:
        always = class_name(decision, candidate.predictions.decisions[0, 0])
        return f"always {always}" if candidate.measure.uses_decisions else "null model"
    if kind == "mix":
        name = f"{percent(mix[decision.positive])} {class_name(decision)}"
        if model.members and not is_mix_fixed:
            name = f"blend at {name}"
        if model.recipe.mix.names and rule.name != "tuned":
            name += f" ({', '.join(model.recipe.mix.names)})"
    else:
        name = "natural mix" if kind == "natural" else BLENDABLE[kind].noun
    if not candidate.measure.uses_decisions or (kind == "mix" and rule.name == "uncorrected"):
        return name
    return f"{name}, {rule_name(candidate, decision, shares.prevalence is not None)}"


def rule_name(candidate: CandidateModel, decision: Decision, has_prevalence: bool) -> str:
    rule, only_ranks = candidate.rule, not candidate.held_out.heaviest_fits.rule.probabilistic
    if rule.name == "tuned":
        return "best threshold" if decision.is_binary else "best thresholds"
    if rule.name == "threshold":
        return f"threshold {rule.threshold:g}"
    if rule.name == "min_risk" and has_prevalence:
        return "corrected for the prevalence"
    if rule.name == "min_risk" and (rule.shifts.any() or rule.by_risk):
        return (
            "threshold from the costs" if decision.is_binary and not rule.by_risk else "least expected cost"
        )
    if rule.name == "uncorrected" and (has_prevalence or only_ranks):
        return "its own decision"
    return "threshold 0.5" if decision.is_binary else "most likely class"


def how_to_decide(rule: Rule, decision: Decision) -> str:
    """The rule as an instruction, to go inside a sentence."""
    goal = rule.measure.name if rule.measure else None
    tuned_for = f"tuned for {'error' if goal == 'cost' and decision.has_equal_costs else goal}"
    if (threshold := rule.threshold) is not None:
        cut = number(threshold, like=min(threshold, 1 - threshold))
        text = f"predict {quoted_positive(decision)} when its probability is above {cut}"
        if rule.name == "min_risk" and threshold != 0.5:
            return f"{text}, as the costs imply"
        return f"{text}, a threshold {tuned_for}" if goal else text
    if rule.by_risk and decision.cost_columns is not None:
        return "predict the class of least expected cost, at each row's own costs"
    if goal:
        return f"take its own decisions, whose rule was {tuned_for}"
    if rule.name == "min_risk" and (rule.by_risk or rule.shifts.any()):
        return "predict the class of least expected cost"
    return "predict the most likely class" + (" at the mix trained on" if rule.shifts.any() else "")
