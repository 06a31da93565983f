"""The interval of a learner's cross-validated or bootstrapped score, and of a paired difference between two.

The variance comes from a bootstrap of the held-out rows, corrected after Nadeau & Bengio (2003) for the overlap of
the training sets. bench/coverage.py checks the coverage.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastboot._arrays import Doubles
from fastboot._confidence import t_quantile
from fastboot._inference.estimate import Uncertainty
from fastboot._inference.jackknife import Jackknifed, defined_mean
from fastboot._inference.score_interval import wilson
from fastboot._text import Interval

# Held-out scores are not independent, since each row also trains the fits that test the others. That can
# up to double their variance. The inflation is k (1/J + 1/(k - 1)), at J = 5 x 10 folds of k = 10.
_INFLATION = 10 * (1 / 50 + 1 / 9)
# In a difference between learners, what the rows themselves bring cancels, so the whole doubling is allowed.
_PAIRED_INFLATION = 2
# Half a row that is wholly wrong, as in Jeffreys' prior, keeps a perfect score from looking certain.
_PSEUDO_ROWS = 0.5


@dataclass(frozen=True, eq=False)
class SamplingVariation:
    """How a score would differ on another table of this size. A round is one repeat of k folds, or one resample.

    deviations: (n_rounds, n_replicates) the bootstrap replicates less the score, scaled to all the rows tested.
    shares_replicates: whether every round was scored on the same bootstrap resamples.
    n_units: the number of rows or groups tested.
    n_trials: the n for which one more of them can move the score by 1/n of its `bounds`.
    partial: whether each round tested only some of them, so that the choice of rounds adds variance.
    """

    deviations: Doubles
    shares_replicates: bool
    n_units: int
    n_trials: float
    bounds: Interval
    partial: bool

    def __sub__(self, other: SamplingVariation) -> SamplingVariation:
        """Both must come from the same bootstrap resamples, which pairs them."""
        width = self.bounds[1] - self.bounds[0]
        return replace(
            self,
            deviations=self.deviations - other.deviations,
            n_trials=min(self.n_trials, other.n_trials),
            bounds=(-width, width),
        )

    def averaged(self) -> SamplingVariation:
        """That of the mean of the rounds, without what is peculiar to one round's fits."""
        if not self.shares_replicates:
            return self
        n_defined = np.isfinite(self.deviations).sum(axis=0)
        means = np.nansum(self.deviations, axis=0, keepdims=True) / np.where(n_defined, n_defined, np.nan)
        return replace(self, deviations=means)

    def uncertainty(self, estimates: Sequence[Jackknifed], *, paired: bool = False) -> Uncertainty:
        """The interval of the first estimate, stretched over that of a second if there is one.

        The second is one whose bias runs the other way, and reaching it takes the place of inflating the variance.
        `paired` says that the estimates, and this variation, are differences between two learners.
        """
        if math.isnan(estimates[0].value):
            return Uncertainty(reason="the measure is undefined on the held-out rows")
        if paired:
            inflation, around = float(_PAIRED_INFLATION), self._around_difference
        else:
            inflation, around = _INFLATION if len(estimates) == 1 else 1, self._around_score
        error = self._standard_error(estimates[0], inflation)
        if self.n_units < 2 or not math.isfinite(error):
            return Uncertainty(reason="too few rows or groups are held out to show how the measure varies")
        t = float(t_quantile(self.n_units))
        ends = [float(end) for estimate in estimates for end in around(estimate.value, error, t) or ()]
        if not ends:
            return Uncertainty(reason="every held-out row gives the same score, and the measure is unbounded")
        return Uncertainty((min(ends), max(ends)), error)

    def _standard_error(self, estimate: Jackknifed, inflation: float) -> float:
        # Repeats average out what is peculiar to one round's fits, so that part, counted in full, is inflated
        # enough already. Only what is left in the mean of the rounds needs more.
        variance = defined_mean(self.deviations**2)
        variance += (inflation - 1) * defined_mean(self.averaged().deviations ** 2)
        if self.partial and not math.isnan(estimate.monte_carlo_error):
            variance += estimate.monte_carlo_error**2
        return math.sqrt(variance)

    def _around_score(self, value: float, error: float, t: float) -> Interval | None:
        bounds = [bound for bound in self.bounds if math.isfinite(bound)]
        if len(set(bounds)) == 2:
            return self._between_bounds(value, error, t)
        half = t * error
        if half <= 1e-12 * abs(value) or value in bounds:
            return None
        if not bounds:
            return value - half, value + half
        # Symmetric in the log of the distance from the one bound, as suits a mean of skewed losses.
        distance = value - bounds[0]
        factor = math.exp(min(half / abs(distance), 50))
        low, high = sorted([bounds[0] + distance / factor, bounds[0] + distance * factor])
        return low, high

    def _between_bounds(self, value: float, error: float, t: float) -> Interval:
        """Wilson's interval, with as many trials as would give a share this standard error."""
        low, high = self.bounds
        share = min(max((value - low) / (high - low), 0), 1)
        prior = _PSEUDO_ROWS / self.n_trials
        n_trials = (share * (1 - share) + prior) / ((error / (high - low)) ** 2 + prior / self.n_trials)
        first, last = (low + (high - low) * end for end in wilson(share, n_trials, t))
        return min(max(first, low), value), max(min(last, high), value)

    def _around_difference(self, value: float, error: float, t: float) -> Interval | None:
        largest = self.bounds[1]
        if not math.isfinite(largest):
            half = t * error
        elif error < 1e-12:
            # Two learners that agree on every row seen may still differ on as many as a share of 0 allows.
            half = largest * wilson(0, self.n_trials, t)[1]
        else:
            half = t * math.sqrt(error**2 + _PSEUDO_ROWS * (largest / self.n_trials) ** 2)
        return (max(value - half, -largest), min(value + half, largest)) if half else None
