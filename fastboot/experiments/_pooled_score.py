"""From each site's score to the pooled one: the scale, each site's variance on it, and the way back.

bench/internal_external.py checks the coverage, beside that of plain inverse-variance weights.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._display import Cells, Passage
from fastboot._inference import INTERVAL_LABEL, ByMeasure, IntervalEstimate, ScoredSample, Z, random_effects
from fastboot._text import Interval, number, span
from fastboot.measures import Measure
from fastboot.validation import Validation

# A site with so many events, or rows, has a variance halfway between its own and that of any site of its size.
_HALFWAY_SIZE = 50


@dataclass(frozen=True, repr=False)
class PooledScore(IntervalEstimate):
    """One measure, pooled over the sites by a random-effects meta-analysis.

    Attributes
    ----------
    measure : str
        The measure's name.
    estimate : float
        Its value at the average site; NaN if it has an interval at fewer than two.
    interval : tuple of float, or None
        The 95% confidence interval of that average, as (low, high). It narrows as sites are added.
    prediction_interval : tuple of float, or None
        Where the true value at a new site lies, 95 times in 100. It needs three sites.
    tau : float
        The standard deviation of the sites' true values, on the `scale`.
    i_squared : float
        The share of the variance of the sites' estimates that is not sampling error, from 0 to 1.
    scale : str
        That of the pooling: "logit" of the measure's place between its bounds, "log" of its distance from its one
        bound, or "identity".
    n_sites : int
        The number of sites that were pooled.
    weights : dict
        ``{site: its share of the weight}``, for those sites.
    reason : str or None
        Why there is no interval, if there is none.
    """

    measure: str
    estimate: float
    interval: Interval | None
    prediction_interval: Interval | None
    tau: float
    i_squared: float
    scale: str
    n_sites: int
    weights: dict[Any, float] = field(default_factory=dict)
    reason: str | None = None

    def __repr__(self) -> str:
        new = f"; at a new site {span(self.prediction_interval)}" if self.prediction_interval else ""
        return f"{self.measure} {number(self.estimate)} ({self._interval_text()}{new})"


class PooledScores(ByMeasure[PooledScore]):
    """A mapping from each measure, by any spelling of it, to its `PooledScore`. Print it for a table."""

    def __init__(self, scores: Iterable[PooledScore]) -> None:
        self._by_name = {score.measure: score for score in scores}

    def _cells(self, names: Iterable[str] | None = None) -> Cells:
        lines = []
        for score in map(self.__getitem__, self if names is None else names):
            line = [score.measure, number(score.estimate), *[""] * 4, f"{score.n_sites:,}"]
            if score.interval is not None:
                ends = (
                    span(each, like=score.estimate) for each in (score.interval, score.prediction_interval)
                )
                on_scale = "" if score.scale == "identity" else f" ({score.scale})"
                line[2:6] = *ends, f"{number(score.tau)}{on_scale}", f"{score.i_squared:.0%}"
            lines.append(line)
        return ["measure", "pooled", INTERVAL_LABEL, "at a new site", "tau", "I²", "sites"], lines

    def _passages(self) -> list[Passage]:
        return [self._cells(), "\n".join(self._notes())]


class PoolingScale(NamedTuple):
    """It stretches the bounds to infinity, so that estimates are nearer normal and no interval passes one."""

    low: float
    high: float

    @property
    def name(self) -> str:
        return ("identity", "log", "logit")[int(np.isfinite(self).sum())]

    def _gaps(self, values: Doubles) -> list[tuple[int, Doubles]]:
        """The distances from each finite bound, with the sign of their logarithms."""
        signed = zip((1, -1), self, strict=True)
        return [(sign, sign * (values - bound)) for sign, bound in signed if math.isfinite(bound)]

    def forward(self, values: Doubles, padding: Doubles | float = 0.0) -> Doubles:
        """The bounds are first moved outwards by `padding`."""
        with np.errstate(divide="ignore"):
            logs = [sign * np.log(np.maximum(gap + padding, 0)) for sign, gap in self._gaps(values)]
        return np.sum(logs, axis=0) if logs else values

    def stretch(self, values: Doubles) -> Doubles:
        """The slope of `forward`."""
        with np.errstate(divide="ignore"):
            slopes = [1 / gap for _, gap in self._gaps(values)]
        return np.sum(slopes, axis=0) if slopes else np.ones_like(values)

    def back(self, value: float) -> float:
        with np.errstate(over="ignore"):
            if self.name == "logit":
                return float(self.low + (self.high - self.low) / (1 + np.exp(-value)))
            if math.isfinite(self.low):
                return float(self.low + np.exp(value))
            return float(self.high - np.exp(-value)) if math.isfinite(self.high) else value


def _size(measure: Measure, sample: ScoredSample) -> float:
    """What the measure's variance falls in proportion to. Unlike that variance, it does not follow the estimate."""
    predictions, observations = sample.predictions, sample.class_observations
    if measure.name in ("observed_over_expected", "calibration_intercept"):
        expected = predictions.scores[0]
        if sample.outcome.decision is None:
            # The inverse of the variance of the total's logarithm, but for the dispersion.
            spreads = sample.weights * expected ** (getattr(predictions, "power", 1) / 2)
            return float((sample.weights @ expected) ** 2 / (spreads @ spreads))
        return float(
            observations.sum() * np.average(expected[:, predictions.positive], weights=sample.weights)
        )
    if measure.additive or not observations.all():
        return float(observations.sum() if measure.additive else 1)
    return float(1 / np.sum(1 / observations))


def _on_scale(scores: Doubles, sizes: Doubles, scale: PoolingScale) -> tuple[Doubles, Doubles]:
    """From (n_sites, 3) estimates and their ends, which may be NaN, to the estimates and variances to pool.

    A small site's own variance follows its estimate: where few events happened, the log of observed over expected looks
    least sure. Weights from it would bias the mean, so it is drawn towards that of any site of its size.
    """
    estimates, low, high = scores.T
    own = ((scale.forward(high) - scale.forward(low)) / (2 * Z)) ** 2
    # Where an interval reaches a bound, the slope at its middle stands in.
    by_slope = ((high - low) * scale.stretch((low + high) / 2) / (2 * Z)) ** 2
    own = np.where(np.isfinite(own), own, by_slope)
    known = np.isfinite(own)
    usual = np.exp(np.average(np.log(own * sizes)[known], weights=sizes[known])) / sizes
    own = np.where(known, own, usual)
    average = np.full(len(sizes), np.average(estimates, weights=sizes))
    typical = np.fmin(np.fmax(average, low), high)
    # No events, where many were expected, say less of the logarithm than the usual number would.
    is_at_bound = np.isin(estimates, scale)
    usual = usual * np.where(is_at_bound, scale.stretch(typical) / scale.stretch(average), 1)
    trust = sizes / (sizes + _HALFWAY_SIZE)
    variances = own**trust * usual ** (1 - trust)
    if scale.name == "identity":
        return estimates, np.sqrt(own * variances)
    # Half an event, as in the empirical logit. It takes off the logarithm's bias, and keeps an estimate of 0 finite.
    return scale.forward(estimates, variances / (2 * scale.stretch(typical))), variances


def pooled_score(measure: Measure, by_site: Mapping[Any, Validation]) -> PooledScore:
    """Of the sites at which the measure has an interval or is at a bound: one with no claims is evidence too."""
    name, scale = measure.name, PoolingScale(*measure.bounds)
    every = {site: checked[name] for site, checked in by_site.items()}
    spread = {site for site, score in every.items() if 0 < score._ends[1] - score._ends[0] < math.inf}
    scores = {
        site: (score.estimate, *(score._ends if site in spread else (math.nan, math.nan)))
        for site, score in every.items()
        if site in spread or score.estimate in scale
    }
    table = np.reshape([*scores.values()], (-1, 3))
    is_at_bound = len(scores) > 1 and table[:, 0].mean() in scale
    if is_at_bound or len(spread) < 2:
        estimate, reason = math.nan, "it has an interval at fewer than two sites"
        if is_at_bound:
            estimate, reason = float(table[0, 0]), f"it is {number(table[0, 0])} at every site"
        return PooledScore(name, estimate, None, None, math.nan, math.nan, scale.name, 0, {}, reason)
    sizes = np.array([_size(measure, by_site[site]._sample) for site in scores])
    pooled = random_effects(*_on_scale(table, sizes, scale))

    def back(ends: Interval | None) -> Interval | None:
        return ends and (scale.back(ends[0]), scale.back(ends[1]))

    return PooledScore(
        name,
        scale.back(pooled.mean),
        back(pooled.interval),
        back(pooled.prediction_interval),
        pooled.tau,
        pooled.i_squared,
        scale.name,
        len(scores),
        dict(zip(scores, pooled.weights.tolist(), strict=True)),
    )
