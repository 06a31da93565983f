"""95% intervals for a held-out score. bench/coverage.py checks those of `assess`, and honesty.py `tune`'s."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import FEWEST_PERIODS, Rows, whole_periods
from fastboot._text import Interval
from fastboot.assessment._figures import Figure, defined_mean
from fastboot.measures import Measure, Predictions
from fastboot.resampling import unit_numbers, units_of_classes

LEVEL = 0.95
# Held-out scores are not independent, since each row also trains the fits that test the others. That can
# up to double their variance. The allowance, after Nadeau & Bengio (2003), is k (1/J + 1/(k - 1)) at 5 x 10 folds.
OVERLAP = 10 * (1 / 50 + 1 / 9)
# In a difference between learners, what the rows themselves bring cancels, so the whole doubling is allowed.
_PAIRED_OVERLAP = 2
# Half a row that is wholly wrong, as in Jeffreys' prior, keeps a perfect score from looking certain.
_UNSEEN_ROWS = 0.5
_CLASSES_TRIED = 4
_FEW_UNITS = 15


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

    def averaged(self) -> Noise:
        """That of the mean of the rounds, without what is peculiar to one round's fits."""
        if not self.same_redraws:
            return self
        n_defined = np.isfinite(self.moves).sum(axis=0)
        means = np.nansum(self.moves, axis=0, keepdims=True) / np.where(n_defined, n_defined, np.nan)
        return dataclasses.replace(self, moves=means)

    def standard_error(self, figure: Figure, overlap: float) -> float:
        # Repeats average out what is peculiar to one round's fits, so that part, counted in full, has its
        # allowance already. Only what is left in the mean of the rounds needs one.
        of_one_round, of_their_mean = (defined_mean(one.moves**2) for one in (self, self.averaged()))
        chosen = figure.monte_carlo_error if self.partial else 0
        return math.sqrt(
            of_one_round + (overlap - 1) * of_their_mean + (0 if math.isnan(chosen) else chosen**2)
        )

    @property
    def quantile(self) -> float:
        return _t_quantile(self.n_units)


def effective_share(weights: Doubles) -> float:
    """The share of the rows with weight that, weighted equally, would give as steady a mean (Kish 1965)."""
    weights = weights[weights > 0] / weights.max(initial=0) if weights.any() else np.ones(1)
    return float(weights.mean() ** 2 / np.square(weights).mean())


def few_periods(rows: Rows) -> list[str]:
    """The caution, if there is one, that the rows have too few different times."""
    if rows.times is None or whole_periods(rows.times).max() + 1 >= FEWEST_PERIODS:
        return []
    return [
        f"time has only {rows.times.max() + 1:,} different values, or most rows share a few, so the intervals "
        "cannot allow in full for the change from one period to the next"
    ]


def _t_quantile(n_units: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(max(n_units - 1, 1), (1 + LEVEL) / 2))


@dataclass(frozen=True)
class Uncertainty:
    """An interval and the standard error behind it, or the `reason` that there is none."""

    interval: Interval | None = None
    standard_error: float | None = None
    reason: str | None = None


def wilson(share: float, n_trials: float, quantile: float) -> Interval:
    """The score interval for a binomial share, after Wilson (1927)."""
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


def _around_score(value: float, error: float, noise: Noise) -> Interval | None:
    bounds = [bound for bound in noise.bounds if math.isfinite(bound)]
    if len(set(bounds)) == 2:
        return _bounded(value, error, noise)
    half = noise.quantile * error
    if half <= 1e-12 * abs(value) or value in bounds:
        return None
    return _half_bounded(value, half, bounds[0]) if bounds else (value - half, value + half)


def _around_difference(value: float, error: float, noise: Noise) -> Interval | None:
    half, span = noise.quantile * error, noise.bounds[1]
    if math.isfinite(span):
        half = noise.quantile * math.sqrt(error**2 + _UNSEEN_ROWS * (span / noise.n_trials) ** 2)
        if error < 1e-12:
            # Two learners that agree on every row seen may still differ on as many as a share of 0 allows.
            half = span * wilson(0, noise.n_trials, noise.quantile)[1]
    return (max(value - half, -span), min(value + half, span)) if half else None


def uncertainty(figures: Sequence[Figure], noise: Noise, *, paired: bool = False) -> Uncertainty:
    """The interval of the first figure, stretched over that of a second if there is one.

    The second is one whose bias runs the other way, and reaching it takes the place of the allowance for overlap.
    `paired` says that the figures and the noise are differences between two learners.
    """
    if math.isnan(figures[0].value):
        return Uncertainty(reason="the measure is undefined on the held-out rows")
    overlap = _PAIRED_OVERLAP if paired else OVERLAP if len(figures) == 1 else 1
    error = noise.standard_error(figures[0], overlap)
    if noise.n_units < 2 or not math.isfinite(error):
        return Uncertainty(reason="too few rows or groups are held out to show how the measure varies")
    around = _around_difference if paired else _around_score
    ends = [end for figure in figures for end in around(figure.value, error, noise) or ()]
    if not ends:
        return Uncertainty(
            reason="every held-out row gives the same score, and the measure has no bounds to go by"
        )
    return Uncertainty((min(ends), max(ends)), error)


def _one_mistake(measure: Measure, predictions: Predictions, rows: Rows) -> float:
    """How far the score could move if one more row (or group) of some class had been answered badly.

    Mistakes that happen not to occur leave no spread to resample, and are still possible.
    """
    targets, judged = rows.targets, predictions._weights[0] > 0
    units = unit_numbers(dataclasses.replace(rows, times=None))
    value, moves = measure(predictions)[0], [0.0]
    classes = np.unique(targets[judged])
    # The rarest classes and the dearest are those whose rows count most.
    weight = rows.task.costs.max(axis=1)[classes] / rows.class_counts[classes]
    for number in classes[np.argsort(-weight)[:_CLASSES_TRIED]]:
        own = np.flatnonzero((targets == number) & judged)
        wrong = own[units[own] == units[own[np.argmax(predictions.decisions[0, own] == number)]]]
        scores, decisions = predictions.scores.copy(), predictions.decisions.copy()
        rival = np.argmax((targets != number) & judged)
        scores[0, wrong], decisions[0, wrong] = scores[0, rival], targets[rival]
        moves.append(abs(measure(predictions.replace(scores=scores, decisions=decisions))[0] - value))
    return float(np.nanmax(moves))


def score_interval(
    measure: Measure, predictions: Predictions, rows: Rows, estimate: float, error: float
) -> Interval | None:
    """For one set of held-out `predictions`. As in Wilson's, the variance shrinks towards the measure's bounds."""
    if not math.isfinite(estimate):
        return None
    low, high = measure.bounds
    n_units = len(np.unique(unit_numbers(rows)[predictions._weights[0] > 0]))
    if rows.units is None:
        n_units = max(round(n_units * effective_share(predictions._weights[0])), min(n_units, 3))
    # A ranking of two classes is known only as well as the rarer one's rows are, and a few show their spread badly.
    rests_on_few = (
        rows.task.n_classes == 2 and "ranking" in measure.needs and units_of_classes(rows).min() < _FEW_UNITS
    )
    t = _t_quantile(max(int(units_of_classes(rows).min()), 3) if rests_on_few else n_units)
    room_below, room_above = estimate - low, high - estimate
    # The variance at a value v is taken as error^2 + slope x (v - estimate).
    slopes = []
    if error > 0 and min(room_below, room_above) > 0:
        slopes.append(error * (error / room_below - error / room_above))
    if not slopes or measure.uses_decisions or rests_on_few:
        move = _one_mistake(measure, predictions, rows) if rows.task.n_classes else 0.0
        slopes.append(move if measure.direction == "lower" else -move)
    ends = []
    for slope in slopes:
        shift = t**2 * slope / 2
        ends += [estimate + shift + sign * math.hypot(t * error, shift) for sign in (-1, 1)]
    return (max(min(ends), low), min(max(ends), high)) if min(ends) < max(ends) else None
