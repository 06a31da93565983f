"""The bias-corrected percentile interval of a fixed model's score, and of a paired difference between two.

It is made from the replicates of `bayesian_bootstrap`. bench/validation.py checks the coverage.
"""

import math

import numpy as np

from fastboot._confidence import FEWEST_UNITS, TAILS, Z, t_quantile
from fastboot._inference.bayesian_bootstrap import Bootstrapped
from fastboot._inference.estimate import Uncertainty
from fastboot._inference.sample import ScoredSample
from fastboot._text import Interval
from fastboot.measures import Measure

_MOST_UNDEFINED, _FEWEST_IN_TAIL = 0.2, 10
# The replicates' mean is winsorised by this share at each end.
_WINSORISED = 0.005
_LEVELS = np.array([_WINSORISED, *TAILS, 1 - _WINSORISED])
# KS is a maximum, which noise lifts by about this x its standard error x events^(-1/6): the rate of Kim & Pollard
# (1990), with a factor from simulation. The bootstrap is known to show only part of such a bias.
_KS_BIAS = 1.2


def small_sample_factor(n_units: float) -> float:
    """Replicates of n units spread too little: allow for Student's t, and for Dirichlet weights' (n - 1) / (n + 1)."""
    n = max(n_units, FEWEST_UNITS)
    return float(t_quantile(n)) / Z * math.sqrt((n + 1) / (n - 1))


def _is_a_share(measure: Measure, paired: bool) -> bool:
    """Whether it is like a share of rows or of pairs, for which the bootstrap's pseudo-rows allow for few events."""
    if measure.uses_decisions:
        return True
    return not paired and (
        "ranking" not in measure.needs or measure.name in ("auc", "gini", "c_index", "uno_c")
    )


def percentile_interval(
    score: Bootstrapped, measure: Measure, sample: ScoredSample, *, paired: bool = False
) -> Uncertainty:
    """`paired` says that the `score` is a difference between two models."""
    deviations = score.deviations[np.isfinite(score.deviations)]
    if sample.n_units < FEWEST_UNITS or len(deviations) < (1 - _MOST_UNDEFINED) * len(score.deviations):
        return Uncertainty(reason="there are too few rows or groups to show how it varies")
    # As `np.quantile`, which takes five times as long. There is an interval for each measure of each subgroup.
    ranks = np.arange(len(deviations))
    floor, low, high, ceiling = np.interp(_LEVELS * ranks[-1], ranks, np.sort(deviations)).tolist()
    centre = float(deviations.clip(floor, ceiling).sum()) / len(deviations)
    if not paired and high - low <= 1e-12 * abs(score.estimate):
        return Uncertainty(reason="it is the same whichever of these rows are drawn")
    # Except in a share, the rarest class's few rows are all that shows the spread.
    n_rarest = sample.class_units[sample.class_units > 0].min()
    widening = small_sample_factor(sample.effective_units if _is_a_share(measure, paired) else n_rarest)
    if sample.outcome.link == "log" and measure.name in ("gini", "deviance_explained"):
        # They rest on the few largest totals, whose spread a sample of them understates.
        widening = max(widening, small_sample_factor(max(sample.tail_units, _FEWEST_IN_TAIL)))
    bias = centre - score.at_mean_weights if math.isfinite(score.at_mean_weights) else 0
    least, most = measure.bounds
    if paired:
        # Most of a difference's bias cancels, and what is left is too noisy to take off twice.
        least, most = least - most, most - least
    elif measure.name == "ks":
        bias += _KS_BIAS * deviations.std() * n_rarest ** (-1 / 6)
    else:
        # The replicates are biased about the estimate as it is about the truth, so they hold that bias twice.
        bias *= 2
    low, high = (
        float(min(max(score.estimate + centre - bias + widening * (end - centre), least), most))
        for end in (low, high)
    )
    return Uncertainty((min(low, score.estimate), max(high, score.estimate)))


def p_value_from_interval(estimate: float, interval: Interval) -> float:
    """Two-sided, for a true value of 0, as a normal test's would be (Altman & Bland 2011)."""
    margin_towards_zero = abs(estimate - interval[estimate < 0])
    if not estimate or not margin_towards_zero:
        return float(not estimate)
    return math.erfc(Z * abs(estimate) / margin_towards_zero / math.sqrt(2))
