"""What the figures say, in plain words."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles
from fastboot._checks import listing, plain
from fastboot._inference import Score, ScoredSample, Scores
from fastboot._text import Serious, counted, figure, number, shortened, span
from fastboot.measures import CustomMeasure, Measure, Predictions, get_measure
from fastboot.validation._drift import STRONG_DRIFT, Drift
from fastboot.validation._scoring import Performance, score_sample

# The least that Vergouwe et al. (2005) advise for an external validation, of events and of non-events.
FEW_EVENTS = 100
_FEW_VALUES, _FEW_GROUPS = 50, 20
_MANY_OUTSIDE = 0.05
_MOST_NAMED = 5
# On a long table the least fault is clear, and must not sound grave.
_SLIGHT = 0.1
_RATIO, _SLOPE, _MEAN_ERROR = "observed_over_expected", "calibration_slope", "mean_error"


def _mean_error(y_true: NDArray[np.float64], y_score: Doubles, sample_weight: Doubles) -> float:
    return float(np.average(y_score - y_true, weights=sample_weight))


def calibration_scores(cases: ScoredSample, scored: Scores, seed: int) -> Scores:
    """What the verdict needs, whichever measures were asked for. Of many classes, it judges the most likely."""
    own = cases.predictions
    if not own.n_classes:
        return score_sample(cases, {_MEAN_ERROR: CustomMeasure(_mean_error, needs="values")}, seed, {}).model
    if not own.probabilistic:
        return Scores([])
    if own.n_classes > 2:
        top, right = own.scores[0].max(axis=1), own.scores[0].argmax(axis=1) == own.y
        pair = np.column_stack([1 - top, top])[None]
        cases = ScoredSample((Predictions(right, pair, weights=cases.weights, positive=1),), cases.groups)
    elif _RATIO in scored and _SLOPE in scored:
        return scored
    return score_sample(cases, {name: get_measure(name) for name in (_RATIO, _SLOPE)}, seed, {}).model


def _has_few(cases: ScoredSample) -> bool:
    return round(cases.class_observations.min()) < (
        FEW_EVENTS if cases.predictions.n_classes else _FEW_VALUES
    )


def _side(score: Score, target: float) -> int:
    """1 if the interval lies above `target`, -1 if below, and otherwise 0."""
    return 0 if score.interval is None else (score.interval[0] > target) - (score.interval[1] < target)


def _fault(score: Score, above: str, below: str) -> str:
    """What a measure of calibration, for which 1 is right, clearly shows."""
    if score.interval is None or not (side := _side(score, 1)):
        return ""
    is_slight = max(abs(end - 1) for end in score.interval) < _SLIGHT
    return "slightly " * is_slight + (above if side > 0 else below)


def _how_good(measures: Mapping[str, Measure], judged: Performance, expected: Score | None) -> str:
    first = next(iter(measures))
    names = list(dict.fromkeys([first, *({"auc", "r2"} & set(measures))]))
    parts = [f"{name} is {figure(judged.model[name])}" for name in names]
    text = f"On these rows {' and '.join(parts)}."
    if expected is not None and expected.measure in measures:
        text += f" At training, {expected.measure} was expected to be {figure(expected)}."
    if compared := [
        name for name in names if name in judged.differences and judged.differences[name].interval
    ]:
        name, difference = compared[0], judged.differences[compared[0]]
        assert judged.comparator is not None
        assert difference.p_value is not None
        ours, theirs = measures[name].merit_of(
            [judged.model[name].estimate, judged.comparator[name].estimate]
        )
        outcome = "is better than" if ours > theirs else "is worse than"
        outcome = outcome if difference.p_value < 0.05 else "cannot be told from"
        like = judged.model[name].estimate
        text += (
            f" By {name} the model {outcome} the other: the difference is {number(difference.estimate, '+', like)} "
            f"({span(difference.interval, '+', like)})."
        )
    return text


def how_calibrated(cases: ScoredSample, scores: Scores) -> str:
    own = cases.predictions
    if not own.n_classes:
        side = {1: "too high", -1: "too low", 0: "not clearly too high or too low"}[
            _side(scores[_MEAN_ERROR], 0)
        ]
        return (
            f"The predictions are {side} on average: their mean error is {figure(scores[_MEAN_ERROR], '+')}."
        )
    if not own.probabilistic:
        return "The model's scores rank the rows but are not probabilities, so they have no calibration to check."
    subject = (
        f"class {listing(own.classes[[own.positive]])}" if own.n_classes == 2 else "the most likely class"
    )
    level = _fault(scores[_RATIO], "too low on average", "too high on average")
    spread = _fault(scores[_SLOPE], "too close to the average", "too extreme")
    figures = f"observed over expected is {figure(scores[_RATIO])} and the slope {figure(scores[_SLOPE])}"
    if faults := " and ".join(filter(None, [level, spread])):
        return f"The probabilities of {subject} are {faults}: {figures}, where 1 is right."
    if _has_few(cases):
        return (
            f"There are too few events to tell whether the probabilities of {subject} are right: {figures}."
        )
    return f"The probabilities of {subject} show no clear fault: {figures}, where 1 is right."


def _worst_first(drifts: Mapping[str, Drift]) -> str:
    names = sorted(drifts, key=lambda name: -drifts[name].psi)
    named = ", ".join(f"{shortened(name, 40)} ({drifts[name].psi:.2f})" for name in names[:_MOST_NAMED])
    return named + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)


def _how_drifted(drifts: Mapping[str, Drift], of_score: Drift | None) -> str:
    if not drifts:
        return "Drift is unknown, as the model holds no summary of its training rows."
    if moved := _worst_first({name: drift for name, drift in drifts.items() if drift.is_clear}):
        text = f"By the population stability index, these columns have drifted since training: {moved}."
    elif min((drift.noise for drift in drifts.values() if drift.noise), default=0) > STRONG_DRIFT:
        return "There are too few rows to tell whether anything has drifted since training."
    else:
        text = "No column has clearly drifted since training."
    if of_score is not None:
        text += (
            f" The score has {'not clearly ' * (not of_score.is_clear)}drifted (index {of_score.psi:.2f})."
        )
    return text


def findings(
    cases: ScoredSample,
    measures: Mapping[str, Measure],
    judged: Performance,
    expected: Score | None,
    calibration: Scores,
    drifts: Mapping[str, Drift],
    of_score: Drift | None,
) -> tuple[str, str, str]:
    """How good the model is, whether its probabilities can be believed, and whether anything has drifted."""
    return (
        _how_good(measures, judged, expected),
        how_calibrated(cases, calibration),
        _how_drifted(drifts, of_score),
    )


def _too_few(cases: ScoredSample) -> str:
    own, rarest = cases.predictions, int(cases.class_observations.argmin())
    count = int(np.count_nonzero(own.y == rarest)) if own.n_classes else len(own.y)
    worth = round(float(cases.class_observations[rarest]))
    text = counted(count, "row")
    text += f" of the class {plain(own.classes[rarest])!r}" if own.n_classes else ""
    text += f", worth {worth:,} independent ones of equal weight" * (worth != count)
    what, least = ("events", FEW_EVENTS) if own.n_classes else ("rows", _FEW_VALUES)
    return f"too few {what} to tell much: {text}, where {least} are advised; go by the intervals, not the estimates"


def cautions(
    cases: ScoredSample, judged: Performance, drifts: Mapping[str, Drift], *, lacks_costs: bool
) -> Iterator[str]:
    if _has_few(cases):
        yield _too_few(cases)
    if cases.groups is not None and cases.n_units < _FEW_GROUPS:
        yield f"with only {cases.n_units} groups, the intervals are rough"
    if not drifts:
        stored, given = (" or costs", " or cost") if lacks_costs else ("", "")
        yield f"no drift{given} is given: like files of format 1, the model holds no summary of training{stored}"
    if moved := _worst_first({name: drift for name, drift in drifts.items() if drift.is_strong}):
        yield Serious(
            f"these rows differ strongly from those of training, by the population stability index of {moved}"
        )
    if strange := [
        name for name, one in drifts.items() if one.outside > _MANY_OUTSIDE and one.psi > one.noise
    ]:
        yield Serious(
            f"over {_MANY_OUTSIDE:.0%} of the rows have values of {listing(strange, most=_MOST_NAMED)} unlike any in "
            "training, so the model extrapolates"
        )
    for name, chance in {"auc": 0.5, "gini": 0}.items():
        if (
            judged.comparator is not None
            and name in judged.comparator
            and _side(judged.comparator[name], chance) < 0
        ):
            yield Serious(
                "against ranks the rows backwards: its higher scores go with fewer positives. If it is a score on "
                "which higher is safer, or is of the other class, reverse it"
            )
            break
