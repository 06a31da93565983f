"""95% intervals for the true value of the fit to all rows. bench/coverage.py checks them."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass

from fastboot.assessment._figures import Figure, defined_mean
from fastboot.engine._fitted import Doubles

LEVEL = 0.95
# Held-out scores are not independent, since each row also trains the fits that test the others. That can
# up to double their variance. This allowance is Nadeau & Bengio's (2003), k (1/J + 1/(k - 1)), at 5 x 10 folds.
OVERLAP = 10 * (1 / 50 + 1 / 9)
# Half a row that is wholly wrong, as in Jeffreys' prior, keeps a perfect score from looking certain.
_UNSEEN_ROWS = 0.5

Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Noise:
    """How a score would differ on another table of this size.

    moves: (n_rounds, n_redraws) changes of the score under redraws of the rows, scaled to all rows tested.
    same_redraws: whether every round met the same redraws.
    n_units: the rows or groups tested.
    n_trials: the n for which one more of them can move the score by 1/n of its `bounds`.
    partial: whether each round tested only some of them, so that the choice of rounds adds noise.
    """

    moves: Doubles
    same_redraws: bool
    n_units: int
    n_trials: float
    bounds: Interval
    partial: bool

    def __sub__(self, other: Noise) -> Noise:
        """Both must come from the same redraws, which pairs them."""
        span = self.bounds[1] - self.bounds[0]
        return dataclasses.replace(
            self,
            moves=self.moves - other.moves,
            n_trials=min(self.n_trials, other.n_trials),
            bounds=(-span, span),
        )

    def standard_error(self, figure: Figure) -> float:
        of_one_round = defined_mean(self.moves**2)
        # Repeats average out what is peculiar to one round's fits, so that part, counted in full, has its
        # allowance already. Only what is left in the mean of the rounds needs one.
        of_their_mean = defined_mean(self.moves.mean(axis=0) ** 2) if self.same_redraws else of_one_round
        chosen = figure.monte_carlo_error if self.partial else 0
        return math.sqrt(
            of_one_round + (OVERLAP - 1) * of_their_mean + (0 if math.isnan(chosen) else chosen**2)
        )

    @property
    def quantile(self) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.n_units - 1, (1 + LEVEL) / 2))


@dataclass(frozen=True)
class Uncertainty:
    """An interval and the standard error behind it, or the `reason` that there is none."""

    interval: Interval | None = None
    standard_error: float | None = None
    reason: str | None = None


_CONSTANT = Uncertainty(
    reason="every held-out row gives the same score, and the measure has no bounds to go by"
)


def wilson(share: float, n_trials: float, quantile: float) -> Interval:
    """The score interval of Wilson (1927) for a binomial share."""
    pull = quantile**2 / n_trials
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)


def _bounded(value: float, error: float, noise: Noise) -> Interval:
    """Wilson's interval, with as many trials as would give a share this standard error."""
    low, high = noise.bounds
    share = min(max((value - low) / (high - low), 0), 1)
    unseen = _UNSEEN_ROWS / noise.n_trials
    n_trials = (share * (1 - share) + unseen) / ((error / (high - low)) ** 2 + unseen / noise.n_trials)
    first, last = (low + (high - low) * end for end in wilson(share, n_trials, noise.quantile))
    return min(max(first, low), value), max(min(last, high), value)


def _half_bounded(value: float, half: float, bound: float) -> Interval:
    """Even on the log of the distance from the bound, as suits a mean of skewed losses."""
    factor = math.exp(min(half / abs(value - bound), 50))
    first, last = sorted([bound + (value - bound) / factor, bound + (value - bound) * factor])
    return first, last


def _obstacle(figure: Figure, noise: Noise) -> Uncertainty | None:
    if math.isnan(figure.value):
        return Uncertainty(reason="the measure is undefined on the held-out rows")
    if noise.n_units < 2 or not math.isfinite(noise.standard_error(figure)):
        return Uncertainty(reason="too few rows or groups are held out to show how the measure varies")
    return None


def uncertainty(figure: Figure, noise: Noise) -> Uncertainty:
    if obstacle := _obstacle(figure, noise):
        return obstacle
    value, error = figure.value, noise.standard_error(figure)
    bounds = [bound for bound in noise.bounds if math.isfinite(bound)]
    if len(set(bounds)) == 2:
        return Uncertainty(_bounded(value, error, noise), error)
    half = noise.quantile * error
    if half <= 1e-12 * abs(value) or value in bounds:
        return _CONSTANT
    return Uncertainty(
        _half_bounded(value, half, bounds[0]) if bounds else (value - half, value + half), error
    )


def paired_uncertainty(figure: Figure, noise: Noise) -> Uncertainty:
    """For a difference of two figures, with the difference of their noises."""
    if obstacle := _obstacle(figure, noise):
        return obstacle
    value, error, span = figure.value, noise.standard_error(figure), noise.bounds[1]
    half = noise.quantile * error
    if math.isfinite(span):
        # Two learners that agree on every row seen may still differ on as many as a share of 0 allows.
        half = max(half, span * wilson(0, noise.n_trials, noise.quantile)[1] if error < 1e-12 else 0)
    if not half:
        return _CONSTANT
    return Uncertainty((max(value - half, -span), min(value + half, span)), error)
