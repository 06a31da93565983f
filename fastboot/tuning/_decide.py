"""Step 6, decide: each model gets its decision rules, and the simplest candidate that is as good as any wins."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import starmap

import numpy as np

from fastboot._arrays import Doubles
from fastboot._parallel import Execution
from fastboot.measures import Rule
from fastboot.tuning._blend import blend_of
from fastboot.tuning._candidates import CandidateModel, TrainedModel
from fastboot.tuning._classes.rules import constant_decisions, with_rules
from fastboot.tuning._cross_validation import CrossValidation
from fastboot.tuning._recalibrate import recalibrate
from fastboot.tuning._request import TuneRequest
from fastboot.tuning._selection import BootstrapComparison, Selection


def decide(
    request: TuneRequest, cv: CrossValidation, models: Sequence[TrainedModel], execution: Execution
) -> Selection:
    blends = [model for model in models if model.members]
    variants = [model for model in models if not model.members]
    candidates = candidates_of(request, cv, blends or variants)
    # A measure of the networks themselves has no value for the null model.
    if "networks" not in request.measure.needs:
        candidates.append(_null_model(cv, candidates[0]))
    if blends and variants:
        candidates += candidates_of(request, cv, variants)

    comparison = BootstrapComparison(request, cv, candidates, execution)
    if not (blends and any(variant.kind == "mix" for variant in variants)):
        return comparison.select()

    # Small networks have tried the class mixes in the blend's place. A mix that wins among them is tried on the blend.
    best = comparison.select(among_variants=True).winner.model
    if best.kind == "mix":
        [members] = cv.finish(
            execution.for_search(), [point.at(best.recipe.mix) for point in blends[0].weights]
        )
        at_best_mix = recalibrate(request, cv, [blend_of(members, "mix", cv)], execution)
        candidates = candidates + candidates_of(request, cv, at_best_mix)
        comparison = BootstrapComparison(request, cv, candidates, execution)
    return replace(comparison.select(), of_sweep=comparison.select(among_variants=True))


def candidates_of(
    request: TuneRequest, cv: CrossValidation, models: Sequence[TrainedModel]
) -> list[CandidateModel]:
    if decision := cv.dataset.outcome.decision:
        return with_rules(request, cv, decision, models)
    return [CandidateModel.without_decision(model, request.measure) for model in models]


def _null_model(cv: CrossValidation, like: CandidateModel) -> CandidateModel:
    """The best prediction, or decision, for all rows alike, on the rows that `like` is judged on."""
    dataset, outcome = cv.dataset, cv.dataset.outcome
    if outcome.decision:
        null = cv.shares.in_use if outcome.is_categorical else dataset.null_prediction
        choices = [(rule, null) for rule in constant_decisions(outcome, outcome.decision)]
    else:
        constants = outcome.null_models(dataset.targets, dataset.weights)
        for error in like.measure._relative_errors.values():
            constants.append(
                np.array(error.best_constant(outcome.observed(dataset.targets), dataset.weights))
            )
        choices = [(Rule.plain(outcome, True), constant) for constant in constants]

    def candidate(rule: Rule, constant: Doubles) -> CandidateModel:
        scores = np.broadcast_to(constant, (1, dataset.n_rows, *outcome.prediction_shape))
        predictions = rule.averaged(dataset.targets, scores, like.held_out.weights, dataset.row_costs)
        model = TrainedModel("constant", like.model.recipe, like.held_out)
        return replace(like, model=model, rule=rule, predictions=predictions)

    return max(starmap(candidate, choices), key=lambda null: null.merit)
