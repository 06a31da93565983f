"""The measures that `validate` scores, those that it cannot, and the score that training led one to expect."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from fastboot._arrays import Doubles, first_field
from fastboot._inference import COMPARATOR, MODEL, Score
from fastboot._model import Model
from fastboot._outcomes import Outcome, Rate
from fastboot.assessment import read_measures
from fastboot.exceptions import InputError
from fastboot.measures import (
    BuiltinMeasure,
    CensoredPredictions,
    Measure,
    Predictions,
    RatePredictions,
    Rule,
    get_measure,
)
from fastboot.validation._comparator import Comparator

_NET_BENEFIT = BuiltinMeasure("net_benefit")
_NO_COSTS = "the model's file, of format 1, did not store its costs"


def chosen_measures(
    model: Model | None, rule: Rule, first: Comparator, specs: Any
) -> tuple[dict[str, Measure], dict[str, str]]:
    """The measures by name, and their spellings."""
    decision, threshold = rule.outcome.decision, rule.threshold
    if specs is None:
        specs = [measure for measure in _default_measures(model, rule) if measure.needs <= first.gives]
    measures, spellings = read_measures(specs, rule.outcome)
    by_name = {measure.name: measure for measure in measures}
    # Without costs, the threshold is all that says what a false positive is worth.
    has_equal_costs = decision is not None and decision.has_equal_costs
    if _NET_BENEFIT in measures and has_equal_costs and threshold is not None and 0 < threshold < 1:
        by_name[_NET_BENEFIT.name] = BuiltinMeasure("net_benefit", (threshold,))
    return by_name, spellings


def _default_measures(model: Model | None, rule: Rule) -> list[Measure]:
    outcome, probabilistic = rule.outcome, rule.probabilistic
    measures, decision = rule.reported_measures, outcome.decision
    if decision and decision.is_binary and (probabilistic or not decision.has_equal_costs):
        measures.append(_NET_BENEFIT)
    # A user's own function is stored only by its name, and the size of networks is no matter of rows.
    with suppress(ValueError):
        if (
            model
            and (name := model._provenance.measure)
            and "networks" not in (tuned_for := get_measure(name)).needs
        ):
            tuned_for.check(outcome.task, probabilistic=probabilistic)
            measures.insert(0, tuned_for)
    return measures


def undefined_measures(
    outcome: Outcome, measures: dict[str, Measure], targets: Any, weights: Doubles, are_defaults: bool
) -> dict[Any, str]:
    """As `unscorable_measures`, for targets such as a 0 under "mape". A measure that the user asked for is refused."""
    reasons = {}
    for name, measure in measures.items():
        measure.check(outcome.task)
        try:
            measure._check_targets(first_field(targets), weights)
        except InputError as error:
            if not are_defaults:
                raise
            reasons[MODEL, name] = reasons[COMPARATOR, name] = str(error)
    return reasons


def unscorable_measures(
    model: Model | None, measures: dict[str, Measure], first: Comparator, comparator: Comparator | None
) -> dict[Any, str]:
    """For `score_sample`, why a measure cannot be scored for the model or for the comparator."""
    reasons = {}
    for name, measure in measures.items():
        if measure._reads_costs and model and lacks_costs(model):
            reasons[MODEL, name] = reasons[COMPARATOR, name] = _NO_COSTS
        if model is None and not measure.needs <= first.gives:
            reasons[MODEL, name] = first.lacks
        if comparator and not measure.needs <= comparator.gives:
            reasons[COMPARATOR, name] = comparator.lacks
    return reasons


def lacks_costs(model: Model) -> bool:
    """Format 1 never held summaries, and costs only where the rule needed them; otherwise they load as equal."""
    decision = model._rule.outcome.decision
    return decision is not None and decision.has_equal_costs and not model._provenance.summaries


def expected_score(model: Model, predictions: Predictions) -> Score | None:
    stored = model._provenance
    if stored.measure is None or stored.estimate is None or not _is_judged_as_in_training(model, predictions):
        return None
    return Score(
        stored.measure, stored.estimate, stored.interval, None if stored.interval else "none was stored"
    )


def _is_judged_as_in_training(model: Model, predictions: Predictions) -> bool:
    """At another horizon, or by another deviance, its expected score says nothing."""
    outcome = model._rule.outcome
    if isinstance(predictions, CensoredPredictions):
        return predictions.outcome.horizon == model.horizon
    return (
        not (isinstance(outcome, Rate) and isinstance(predictions, RatePredictions))
        or predictions.power == outcome.power
    )
