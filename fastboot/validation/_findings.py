"""What the figures say, in plain words: how good the model is, whether it is calibrated, and what has drifted."""

from collections.abc import Iterator, Mapping

import numpy as np

from fastboot._checks import listing, plain
from fastboot._inference import ALPHA, Performance, Score, ScoredSample
from fastboot._text import Serious, counted, figure, number, shortened, span
from fastboot.measures import Measure
from fastboot.validation._calibration import advised_rows, has_too_few
from fastboot.validation._drift import STRONG_DRIFT, Drift

_FEW_GROUPS = 20
_MANY_OUTSIDE = 0.05
_MOST_NAMED = 5


def how_good(
    measures: Mapping[str, Measure], performance: Performance, expected: Score | None, skill: str
) -> str:
    """By the first measure and, if it was scored, by the outcome's measure of `skill`."""
    scores, first = performance.model, next(iter(measures))
    names = [first, skill] if skill in measures and skill != first else [first]
    text = f"On these rows {' and '.join(f'{name} is {figure(scores[name])}' for name in names)}."
    if expected is not None and expected.measure in measures:
        text += f" At training, {expected.measure} was expected to be {figure(expected)}."
    for name in names:
        if performance.comparator is None or (difference := performance.differences[name]).p_value is None:
            continue
        like = scores[name].estimate
        ours, theirs = measures[name].merit_of([like, performance.comparator[name].estimate])
        relation = "is better than" if ours > theirs else "is worse than"
        if difference.p_value >= ALPHA:
            relation = "cannot be told from"
        return (
            f"{text} By {name} the model {relation} the comparator: the difference is "
            f"{number(difference.estimate, '+', like)} ({span(difference.interval, '+', like)})."
        )
    return text


def worst_first(drifts: Mapping[str, Drift]) -> str:
    names = sorted(drifts, key=lambda name: -drifts[name].psi)
    text = ", ".join(f"{shortened(name, 40)} ({drifts[name].psi:.2f})" for name in names[:_MOST_NAMED])
    return f"{text} and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else text


def how_drifted(drifts: Mapping[str, Drift], of_score: Drift | None, reference: str) -> str:
    if not drifts:
        return "Drift is unknown, as the model holds no summary of its training rows."
    if moved := worst_first({name: drift for name, drift in drifts.items() if drift.is_clear}):
        text = (
            f"By the population stability index (PSI), these columns have drifted since {reference}: {moved}."
        )
    elif min((drift.noise for drift in drifts.values() if drift.noise), default=0) > STRONG_DRIFT:
        return f"There are too few rows to tell whether anything has drifted since {reference}."
    else:
        text = f"No column has clearly drifted since {reference}."
    if of_score is not None:
        drifted = "drifted" if of_score.is_clear else "not clearly drifted"
        text += f" The score has {drifted} (PSI {of_score.psi:.2f})."
    return text


def _too_few(sample: ScoredSample) -> str:
    rarest = int(sample.class_observations.argmin())
    count, n_effective = int(np.sum(sample.strata == rarest)), round(float(sample.class_observations[rarest]))
    what, text = "rows", counted(count, "row")
    if sample.outcome.link == "hazard":
        what, text = "events", f"{text} {'with' if rarest else 'without'} the event by the horizon"
    elif decision := sample.outcome.decision:
        what, text = "events", f"{text} of the class {plain(decision.classes[rarest])!r}"
    if n_effective != count:
        text += f", worth {n_effective:,} independent ones of equal weight"
    return (
        f"too few {what} to tell much: {text}, where {advised_rows(sample)} are advised; go by the intervals, not the "
        "estimates"
    )


def score_warnings(sample: ScoredSample, performance: Performance) -> Iterator[str]:
    if has_too_few(sample):
        yield _too_few(sample)
    if sample.groups is not None and sample.n_units < _FEW_GROUPS:
        yield f"with only {sample.n_units} groups, the intervals are rough"
    scores = performance.comparator or dict[str, Score]()
    if any(
        name in scores and scores[name]._side_of(chance) < 0 for name, chance in [("auc", 0.5), ("gini", 0)]
    ):
        yield Serious(
            "against ranks the rows backwards: its higher scores go with fewer positives. If it is a score on "
            "which higher is safer, or is of the other class, reverse it"
        )


def drift_warnings(drifts: Mapping[str, Drift], lacks_costs: bool, reference: str) -> Iterator[str]:
    if not drifts:
        stored, given = (" or costs", " or cost") if lacks_costs else ("", "")
        yield f"no drift{given} is given: like files of format 1, the model holds no summary of training{stored}"
    if moved := worst_first({name: drift for name, drift in drifts.items() if drift.is_strong}):
        yield Serious(
            f"these rows differ strongly from those of {reference}, by the population stability index of {moved}"
        )
    outside = [
        name for name, drift in drifts.items() if drift.outside > _MANY_OUTSIDE and drift.psi > drift.noise
    ]
    if outside:
        yield Serious(
            f"over {_MANY_OUTSIDE:.0%} of the rows have values of {listing(outside, most=_MOST_NAMED)} unlike any in "
            "training, so the model extrapolates"
        )
