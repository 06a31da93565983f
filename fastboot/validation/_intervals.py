"""Scores and paired differences with their 95% intervals. bench/validation.py shows how often they cover."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import listing
from fastboot._text import Interval, number, span
from fastboot.assessment import Score, Scores, constant_value
from fastboot.measures import Measure
from fastboot.validation._cases import Cases
from fastboot.validation._redraws import Redraws

Z_95 = 1.959964
_FEWEST_UNITS = 3
_MOST_UNDEFINED = 0.2
# KS is a maximum, which noise lifts by about this x its standard error x events^(-1/6): the rate of Kim & Pollard
# (1990), with a factor from simulation. Redraws are known to show only part of such a bias.
_KS_BIAS = 1.2


@dataclass(frozen=True, repr=False)
class PairedDifference:
    """A model's score minus that of what it was compared with, on the same rows.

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

    def to_dict(self) -> dict[str, Any]:
        """Return the difference as plain Python values.

        Returns
        -------
        dict
            The attributes by name.
        """
        return dataclasses.asdict(self)

    @property
    def _p_text(self) -> str:
        return "" if self.p_value is None else "<0.001" if self.p_value < 0.001 else f"{self.p_value:.3f}"

    def __repr__(self) -> str:
        sure = f"95% interval {span(self.interval, '+')}, p {self._p_text}"
        sure = sure if self.interval else f"no interval: {self.reason}"
        return f"difference in {self.measure} {number(self.estimate, '+')} ({sure})"


class Judged(NamedTuple):
    own: Scores
    other: Scores | None
    differences: dict[str, PairedDifference]


class _Varied(NamedTuple):
    """An estimate with its moves, as `Redraws.moves` gives them."""

    estimate: float
    moves: Doubles
    at_mean: float

    def minus(self, other: _Varied) -> _Varied:
        with np.errstate(invalid="ignore"):
            return _Varied(
                self.estimate - other.estimate, self.moves - other.moves, self.at_mean - other.at_mean
            )


def small_sample_stretch(n_units: float) -> float:
    """Redraws of n units spread too little: allow for Student's t, and for Dirichlet weights' (n - 1) / (n + 1)."""
    from scipy.special import stdtrit

    n = max(n_units, _FEWEST_UNITS)
    return float(stdtrit(n - 1, 0.975)) / Z_95 * math.sqrt((n + 1) / (n - 1))


def _interval(varied: _Varied, measure: Measure, cases: Cases, paired: bool) -> Interval | str:
    """The interval, or why there is none."""
    moves = varied.moves[np.isfinite(varied.moves)]
    if cases.n_units < _FEWEST_UNITS or len(moves) < (1 - _MOST_UNDEFINED) * len(varied.moves):
        return "there are too few rows or groups to show how it varies"
    floor, low, high, ceiling = np.percentile(moves, [0.5, 2.5, 97.5, 99.5])
    centre = np.clip(moves, floor, ceiling).mean()
    if not paired and high - low <= 1e-12 * abs(varied.estimate):
        return "it is the same whichever of these rows are drawn"
    # The unseen rows allow for few events in a share of rows or of pairs. In the rest, the rarest class's few rows
    # are all that shows the spread.
    is_share = measure.uses_decisions or not (paired or "ranking" in measure.needs)
    is_share |= not paired and measure.name in ("auc", "gini")
    rarest = cases.class_units[cases.class_units > 0].min()
    stretch = small_sample_stretch(cases.effective_units if is_share else rarest)
    # The redraws are biased about the estimate as it is about the truth, so they hold that bias twice. Most of a
    # difference's cancels, and what is left is too noisy to take off again.
    bias = (centre - varied.at_mean if math.isfinite(varied.at_mean) else 0) * (1 if paired else 2)
    if measure.name == "ks" and not paired:
        bias = bias / 2 + _KS_BIAS * moves.std() * rarest ** (-1 / 6)
    ends = varied.estimate + centre - bias + stretch * (np.array([low, high]) - centre)
    least, most = measure.bounds
    ends = np.clip(ends, *((least - most, most - least) if paired else (least, most)))
    return min(float(ends[0]), varied.estimate), max(float(ends[1]), varied.estimate)


def _p_value(estimate: float, interval: Interval) -> float:
    """From the interval's reach towards 0, as a normal test's would be (Altman & Bland 2011)."""
    reach = abs(estimate - interval[estimate < 0])
    if not estimate or not reach:
        return float(not estimate)
    return math.erfc(Z_95 * abs(estimate) / reach / math.sqrt(2))


def _why_undefined(measure: Measure, cases: Cases, at: int) -> str:
    answers = cases.answers[at]
    if answers.n_classes and len(absent := answers.classes[cases.class_units == 0]):
        return f"no row is of the class {listing(absent, most=3)}"
    if measure.uses_decisions and len(np.unique(answers.decisions)) == 1:
        return f"every row is decided as {listing(answers.classes[answers.decisions[0, :1]])}"
    if measure.name == "calibration_slope":
        return "the classes' probabilities do not overlap, or do not vary"
    return "it is undefined on these rows"


def judge(
    cases: Cases, measures: Mapping[str, Measure], seed: int, barred: Mapping[tuple[int, str], str]
) -> Judged:
    """`barred` gives the reason for each (model's number, measure's name) that cannot be scored."""
    pairs = [(at, name) for at in range(len(cases.answers)) for name in measures]
    estimates = {
        (at, name): float(measures[name](cases.answers[at])[0])
        for at, name in pairs
        if (at, name) not in barred
    }
    varied = {}
    if defined := [pair for pair, estimate in estimates.items() if math.isfinite(estimate)]:
        moves, at_mean = Redraws(cases, seed).moves([(at, measures[name]) for at, name in defined])
        varied = {pair: _Varied(estimates[pair], moves[i], at_mean[i]) for i, pair in enumerate(defined)}

    def score(at: int, name: str) -> Score:
        measure = measures[name]
        if (at, name) not in varied:
            return Score(name, math.nan, None, barred.get((at, name)) or _why_undefined(measure, cases, at))
        found = _interval(varied[at, name], measure, cases, paired=False)
        interval, reason = (None, found) if isinstance(found, str) else (found, None)
        return Score(name, estimates[at, name], interval, reason, constant_value(measure, cases.answers[at]))

    own = Scores(score(0, name) for name in measures)
    if len(cases.answers) == 1:
        return Judged(own, None, {})
    other = Scores(score(1, name) for name in measures)

    def difference(name: str) -> PairedDifference:
        if (0, name) not in varied:
            return PairedDifference(name, math.nan, None, reason=own[name].reason)
        if (1, name) not in varied:
            return PairedDifference(name, math.nan, None, reason=f"for the other, {other[name].reason}")
        paired = varied[0, name].minus(varied[1, name])
        if isinstance(found := _interval(paired, measures[name], cases, paired=True), str):
            return PairedDifference(name, paired.estimate, None, reason=found)
        return PairedDifference(name, paired.estimate, found, _p_value(paired.estimate, found))

    return Judged(own, other, {name: difference(name) for name in measures})
