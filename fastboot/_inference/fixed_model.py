"""Scoring a fixed model and any comparator on the same rows, with intervals and paired differences."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastboot._checks import listing
from fastboot._inference.bayesian_bootstrap import bayesian_bootstrap
from fastboot._inference.estimate import IntervalEstimate
from fastboot._inference.percentile_interval import p_value_from_interval, percentile_interval
from fastboot._inference.sample import ScoredSample
from fastboot._inference.scores import Score, Scores, null_model_score
from fastboot._text import Interval, number, span
from fastboot.measures import Measure

# Indices in `ScoredSample.by_model`.
MODEL, COMPARATOR = 0, 1
# Why a measure cannot be scored, by the model's index and the measure's name.
Unscorable = Mapping[tuple[int, str], str]


@dataclass(frozen=True, repr=False)
class PairedDifference(IntervalEstimate):
    """A model's score minus the comparator's, on the same rows.

    Both are scored at the first model's costs, and for its positive class.

    Attributes
    ----------
    measure : str
        The measure's name.
    estimate : float
        The difference; NaN where either side is undefined. For a loss, it is negative if the model is better.
    interval : tuple of float, or None
        The 95% interval, as (low, high).
    p_value : float or None
        The two-sided p-value for no difference. It is below 0.05 just when the interval leaves out 0, and None if
        there is no interval.
    reason : str or None
        Why there is no interval, if there is none.
    """

    measure: str
    estimate: float
    interval: Interval | None
    p_value: float | None = None
    reason: str | None = None

    @property
    def _p_text(self) -> str:
        if self.p_value is None:
            return ""
        return "<0.001" if self.p_value < 0.001 else f"{self.p_value:.3f}"

    def __repr__(self) -> str:
        interval = self._interval_text(lambda ends: f"{span(ends, '+')}, p {self._p_text}")
        return f"difference in {self.measure} {number(self.estimate, '+')} ({interval})"


class Performance(NamedTuple):
    model: Scores
    comparator: Scores | None
    differences: dict[str, PairedDifference]


def _why_undefined(measure: Measure, sample: ScoredSample, model: int) -> str:
    predictions = sample.by_model[model]
    if sample.outcome.decision and len(absent := predictions.classes[sample.class_units == 0]):
        return f"no row is of the class {listing(absent, most=3)}"
    if measure.uses_decisions and len(np.unique(predictions.decisions)) == 1:
        return f"every row is decided as {listing(predictions.classes[predictions.decisions[0, :1]])}"
    if not predictions._weights.any():
        return "no row is followed to the horizon"
    if measure.name == "calibration_slope":
        return "the classes' probabilities do not overlap, or do not vary"
    return "it is undefined on these rows"


def score_sample(
    sample: ScoredSample,
    measures: Mapping[str, Measure],
    seed: int,
    unscorable: Unscorable | None = None,
    n_subgroups: int = 1,
) -> Performance:
    """The `sample` is one of `n_subgroups` that are scored, which share the rows that replicates keep."""
    estimates, unscorable = {}, unscorable or {}
    for model, predictions in enumerate(sample.by_model):
        for name, measure in measures.items():
            if (model, name) not in unscorable and math.isfinite(value := float(measure(predictions)[0])):
                estimates[model, name] = value
    wanted = [(model, measures[name]) for model, name in estimates]
    replicates = (
        bayesian_bootstrap(sample, wanted, [*estimates.values()], seed, n_subgroups) if wanted else []
    )
    bootstrapped = dict(zip(estimates, replicates, strict=True))

    def score(model: int, name: str) -> Score:
        measure = measures[name]
        if (model, name) not in estimates:
            reason = unscorable.get((model, name)) or _why_undefined(measure, sample, model)
            return Score(name, math.nan, None, reason)
        found = percentile_interval(bootstrapped[model, name], measure, sample)
        null_score = null_model_score(measure, sample.by_model[model], sample.outcome)
        return Score(name, estimates[model, name], found.interval, found.reason, null_score)

    of_model = Scores(score(MODEL, name) for name in measures)
    if len(sample.by_model) == 1:
        return Performance(of_model, None, {})
    of_comparator = Scores(score(COMPARATOR, name) for name in measures)

    def difference(name: str) -> PairedDifference:
        if (MODEL, name) not in estimates:
            return PairedDifference(name, math.nan, None, reason=of_model[name].reason)
        if (COMPARATOR, name) not in estimates:
            reason = f"for the comparator, {of_comparator[name].reason}"
            return PairedDifference(name, math.nan, None, reason=reason)
        paired = bootstrapped[MODEL, name].minus(bootstrapped[COMPARATOR, name])
        interval, _, why_none = percentile_interval(paired, measures[name], sample, paired=True)
        p_value = p_value_from_interval(paired.estimate, interval) if interval else None
        return PairedDifference(name, paired.estimate, interval, p_value, why_none)

    return Performance(of_model, of_comparator, {name: difference(name) for name in measures})
