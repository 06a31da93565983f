"""The decision rules that are worth trying on a model: least expected cost, a tuned threshold, the likeliest class."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._checks import listing
from fastboot._inference import HeldOut, bootstrap_replicates
from fastboot._model import EQUAL_COST_RISKS, MOST_TUNED_CLASSES, RISKS
from fastboot._outcomes import Decision, Outcome
from fastboot._parallel import Execution
from fastboot._training import Recipe, unused_costs
from fastboot.exceptions import InputError
from fastboot.measures import BuiltinMeasure, Measure, Rule, best_shifts
from fastboot.resampling import Plan
from fastboot.tuning._candidates import CandidateModel, TrainedModel
from fastboot.tuning._cross_validation import CrossValidation
from fastboot.tuning._request import TuneRequest, unconstrained

# The bootstrap replicates of a threshold. For many classes, or a user's function, each is a search of its own.
_REPLICATES, _SEARCHED_REPLICATES = 200, 30


def with_rules(
    request: TuneRequest, cv: CrossValidation, decision: Decision, models: Sequence[TrainedModel]
) -> list[CandidateModel]:
    """Each model with each of its rules, the simplest first. The first model is the one at the natural mix."""
    rules_for = partial(_rules_to_try, request.decision, request.measure, decision)
    candidates, in_sweep = [], []
    for model in models:
        rules, distinct = rules_for(model), list[CandidateModel]()
        is_swept = model.kind == "mix" and not model.members and request.mix.shares is None
        if is_swept:
            rules = rules[-1:]  # The mix is what sets its threshold.
        elif model.kind not in ("natural", "small", "mix"):
            rules = rules[:1]
        for rule in rules:
            candidate = with_rule(request, cv, model, rule)
            # With equal costs at the natural mix, least risk and the most likely class are one rule.
            if not any(_decide_alike(other.rule, candidate.rule) for other in distinct):
                distinct.append(candidate)
        candidates += distinct
        if is_swept:
            in_sweep += distinct

    # With a single class left, any score is perfect for a model that always predicts that class.
    if decision.n_classes - len(unjudged := unjudged_classes(models[0].held_out)) < 2:
        raise InputError(
            f"no row of class {listing(unjudged)} is ever held out, so no model can be judged; "
            "each class needs at least two rows, in different groups if there are groups"
        )
    if in_sweep and request.decision == "auto" and "tuned" in rules_for(models[0]):
        best = max(in_sweep, key=lambda candidate: candidate.merit)
        candidates.append(with_rule(request, cv, best.model, "tuned"))
    return candidates


def _rules_to_try(asked: Any, measure: Measure, decision: Decision, model: TrainedModel) -> list[Any]:
    """Values of `Learner.decision`, the simplest first. `asked` is the user's."""
    if asked != "auto" or not measure.uses_decisions:
        return [asked]
    if not model.held_out.heaviest_fits.rule.probabilistic:
        return ["tuned", "uncorrected"]
    # One threshold for all rows would ignore the costs that the user gave for each.
    if decision.cost_columns is not None and measure.name == "cost":
        return ["min_risk"]
    is_risk = measure.name in RISKS
    # For many classes a search for thresholds is slow, and the blend has one to check the rule that theory gives.
    is_left_to_the_blend = is_risk and model.is_beside_a_blend and not decision.is_binary
    if is_left_to_the_blend or decision.n_classes > MOST_TUNED_CLASSES:
        return ["min_risk", "uncorrected"]
    return ["min_risk", "tuned", "uncorrected"] if is_risk else ["tuned", "min_risk", "uncorrected"]


def with_rule(request: TuneRequest, cv: CrossValidation, model: TrainedModel, name: Any) -> CandidateModel:
    """`name` is any value of `Learner.decision`."""
    outcome, measure, mix = cv.dataset.outcome, request.measure, model.recipe.mix
    rule = Rule.of(name, outcome, model.is_probabilistic, measure, model.recipe.family.trained_for)
    trained = model.held_out.heaviest_fits.rule
    # A fit at another mix, or for a measure, was trained to place its border well, and so keeps it.
    keeps_border = rule.name == "uncorrected" and (mix.shares is not None or not trained.probabilistic)
    held_out = model.held_out
    if model.in_rank_order and _is_of_ranks(measure, keeps_border or rule.measure is not None):
        held_out = model.in_rank_order

    if name == "min_risk" and request.decision == "auto" and measure.name in EQUAL_COST_RISKS:
        # Left to `tune`, the risk is that of the measure, whatever costs were given.
        rule = replace(Rule.plain(outcome, True), name="min_risk")
    elif rule.measure is not None:
        rule = rule.shifted(best_shifts(rule.measure, held_out.predictions(rule)))
    elif keeps_border and (line := model.recalibration):
        rule = rule.shifted(-line.slope * trained.offsets.mean(axis=0) - line.intercepts)
    elif rule.name == "uncorrected":
        # The small corrections that level the folds are no mix, and are not to be undone.
        is_natural = cv.has_own_folds and mix.shares is None and not mix.size
        rule = rule.shifted(-cv.shares.offsets if is_natural else -trained.offsets.mean(axis=0))
    return CandidateModel(model, measure, rule, held_out, held_out.predictions(rule))


def _is_of_ranks(measure: Measure, decides_by_rank: bool) -> bool:
    """No slope can improve a score that depends on ranks alone, and slopes that differ by fold would disturb it.

    A rule decides by rank if its threshold is tuned afresh, or is the fits' own.
    """
    of_ranks = {"ranking", "networks", "decisions"} if decides_by_rank else {"ranking", "networks"}
    return all(
        part.needs <= of_ranks and (part.uses_decisions or isinstance(part, BuiltinMeasure))
        for part in measure._singles()
    )


def _decide_alike(first: Rule, second: Rule) -> bool:
    by_shifts = not (first.by_risk or second.by_risk or "tuned" in (first.name, second.name))
    return by_shifts and np.array_equal(first.shifts, second.shifts)


def unjudged_classes(held_out: HeldOut) -> Array:
    """The labels of which no row was ever held out."""
    outcome = held_out.dataset.outcome
    labels, judged = outcome.decided_classes, outcome.strata(held_out.dataset.targets)[held_out.weights > 0]
    return labels[~np.isin(np.arange(len(labels)), judged)]


def constant_decisions(outcome: Outcome, decision: Decision) -> list[Rule]:
    """For each class, a rule that always decides it."""
    rule = replace(Rule.plain(outcome, True), name="constant")
    shifts = np.array([[-1.0], [1.0]]) if decision.is_binary else np.eye(decision.n_classes)
    return [rule.shifted(1e4 * shift) for shift in shifts]


def threshold_optimism(
    plan: Plan, is_blend: bool, candidate: CandidateModel, execution: Execution
) -> Doubles:
    """(n_replicates,) how the value on the out-of-bag rows changes when the threshold is tuned without them."""
    tuned_for, predictions, measure = candidate.rule.measure, candidate.predictions, candidate.measure
    if tuned_for is None or not measure.uses_decisions:
        return np.zeros(plan.n_resamples)

    def changes(in_bag: Doubles, out_of_bag: Doubles) -> Doubles:
        shifts = best_shifts(tuned_for, predictions.replace(weights=in_bag))
        left_out, scored = predictions.replace(weights=out_of_bag), unconstrained(measure)
        return scored(left_out.with_shifts(shifts)) - scored(left_out)

    is_exact = candidate.rule.outcome.n_logits == 1 and tuned_for._is_tabled(predictions.row_costs)
    n = _REPLICATES if is_exact else _SEARCHED_REPLICATES
    # They take longer than the blend's training, and a risk's tuned rule is seldom the one chosen.
    if is_blend and measure.name in RISKS:
        n //= 3
    numbers = range(min(n, plan.n_resamples))
    found = bootstrap_replicates(plan, numbers, candidate.held_out.weights, changes, execution)
    return np.resize(found, plan.n_resamples)


def unused_cost_warnings(asked: Any, measure: Measure, recipe: Recipe) -> Iterator[str]:
    """For a measure that does not read the costs, so that only the winner's `recipe` or the rule `asked` for could."""
    rule = Rule.of(asked, recipe.rule.outcome, recipe.rule.probabilistic, measure, recipe.family.trained_for)
    if asked == "auto" and measure.uses_decisions:
        rule = replace(rule, name="tuned", measure=measure)
    return unused_costs(replace(recipe, rule=rule))
