"""Whether the predictions are right on average and in their spread, in words. `tune`'s summary asks it too."""

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import describe_censoring
from fastboot._inference import Score, ScoredSample, Scores, score_sample
from fastboot._outcomes import Classification, Decision
from fastboot._text import figure
from fastboot.measures import CustomMeasure, Predictions, get_measure

# The least that Vergouwe et al. (2005) advise for an external validation, of events and of non-events.
FEW_EVENTS = 100
_FEW_VALUES = 50
# On a long table the least miscalibration is significant, and must not sound serious.
_SLIGHT = 0.1
_RATIO, _SLOPE = "observed_over_expected", "calibration_slope"


def advised_rows(sample: ScoredSample) -> int:
    """Of each class, or else in all."""
    return FEW_EVENTS if sample.outcome.decision else _FEW_VALUES


def has_too_few(sample: ScoredSample) -> bool:
    return round(sample.class_observations.min()) < advised_rows(sample)


def describe_calibration(sample: ScoredSample, scores: Scores, seed: int) -> str:
    """Of one model. What this needs and `scores` lacks is scored here."""
    outcome, predictions = sample.outcome, sample.predictions
    if outcome.decision:
        found = _of_probabilities(sample, outcome.decision, scores, seed)
        return f"{found} {describe_censoring(outcome, predictions._targets)}".rstrip()
    if outcome.link == "log":
        scores = (
            scores if _RATIO in scores else score_sample(sample, {_RATIO: get_measure(_RATIO)}, seed).model
        )
        level = _fault(scores[_RATIO], "too low", "too high") or "not clearly too high or too low"
        return f"In total the predictions are {level}: observed over expected is {figure(scores[_RATIO])}."
    if outcome.loss != "squared_error":
        # Only a prediction of the mean should have a mean error of 0.
        return outcome.describe_errors(predictions.scores[0], predictions.y, sample.weights)
    [bias] = score_sample(sample, {"bias": CustomMeasure(_mean_error, needs="values")}, seed).model.values()
    side = {1: "too high", -1: "too low", 0: "not clearly too high or too low"}[bias._side_of(0)]
    return f"The predictions are {side} on average: their mean error is {figure(bias, '+')}."


def _mean_error(y_true: Doubles, y_score: Doubles, sample_weight: Doubles) -> float:
    return float(np.average(y_score - y_true, weights=sample_weight))


def _of_probabilities(sample: ScoredSample, decision: Decision, scores: Scores, seed: int) -> str:
    if not sample.predictions.probabilistic:
        return "The model's scores rank the rows but are not probabilities, so they have no calibration to check."
    measures = {name: get_measure(name) for name in (_RATIO, _SLOPE)}
    subject = f"probabilities of class {decision.positive_label!r}"
    subject = (
        subject if sample.outcome.is_categorical else sample.outcome.prediction_name.replace("risk", "risks")
    )
    if not decision.is_binary:
        subject = "probabilities of the most likely class"
        scores = score_sample(_top_label(sample), measures, seed).model
    elif _RATIO not in scores or _SLOPE not in scores:
        scores = score_sample(sample, measures, seed).model
    level = _fault(scores[_RATIO], "too low on average", "too high on average")
    spread = _fault(scores[_SLOPE], "too close to the average", "too extreme")
    figures = f"observed over expected is {figure(scores[_RATIO])} and the slope {figure(scores[_SLOPE])}"
    if faults := " and ".join(filter(None, [level, spread])):
        return f"The {subject} are {faults}: {figures}, where 1 is right."
    if has_too_few(sample):
        return f"There are too few events to tell whether the {subject} are right: {figures}."
    return f"The {subject} show no clear fault: {figures}, where 1 is right."


def _top_label(sample: ScoredSample) -> ScoredSample:
    """Many classes as two: whether the most likely class was the true one, and its probability."""
    probabilities = sample.predictions.scores[0]
    top, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == sample.predictions.y
    predictions = Predictions(
        is_right, np.column_stack([1 - top, top])[None], weights=sample.weights, positive=1
    )
    outcome = Classification(Decision(predictions.classes, predictions.costs, predictions.positive))
    return ScoredSample((predictions,), sample.groups, outcome)


def _fault(score: Score, if_above: str, if_below: str) -> str:
    """What a measure of calibration, for which 1 is right, clearly shows."""
    if not (side := score._side_of(1)):
        return ""
    fault = if_above if side > 0 else if_below
    return f"slightly {fault}" if max(abs(end - 1) for end in score._ends) < _SLIGHT else fault
