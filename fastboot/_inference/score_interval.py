"""Score intervals, whose variance is that at each end and not at the estimate: Wilson's, and that of `tune`."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._confidence import FEWEST_UNITS, t_quantile
from fastboot._data import Rows
from fastboot._text import Interval
from fastboot.measures import Measure, Predictions
from fastboot.resampling import unit_numbers, units_of_classes

_CLASSES_TRIED = 4
_FEW_EVENTS = 15


def wilson(share: Any, n_trials: Any, quantile: float) -> tuple[Any, Any]:
    """The score interval for a binomial share, after Wilson (1927). It takes numbers or arrays."""
    pull = quantile**2 / n_trials
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)


def effective_share(weights: Doubles) -> float:
    """Kish's (1965) effective sample size, as a share of the rows that have weight."""
    weights = weights[weights > 0] / weights.max(initial=0) if weights.any() else np.ones(1)
    return float(weights.mean() ** 2 / np.square(weights).mean())


def _effect_of_one_mistake(measure: Measure, predictions: Predictions, rows: Rows, costs: Doubles) -> float:
    """How far the score could move if one more row (or group) of some class had been misclassified.

    Mistakes that happen not to occur leave no spread to resample, and are still possible.
    """
    targets, scored = predictions.y, predictions._weights[0] > 0
    units = unit_numbers(replace(rows, times=None))
    value, changes = measure(predictions)[0], [0.0]
    classes = np.unique(targets[scored])
    # The rarest classes and the costliest are those whose rows count most.
    influence = costs.max(axis=1)[classes] / np.bincount(targets)[classes]
    for number in classes[np.argsort(-influence)[:_CLASSES_TRIED]]:
        of_class = np.flatnonzero((targets == number) & scored)
        first_correct = of_class[np.argmax(predictions.decisions[0, of_class] == number)]
        spoilt = of_class[units[of_class] == units[first_correct]]
        donor = np.argmax((targets != number) & scored)
        scores, decisions = predictions._predicted.copy(), predictions.decisions.copy()
        scores[0, spoilt], decisions[0, spoilt] = scores[0, donor], targets[donor]
        changes.append(abs(measure(predictions._predicting(scores, decisions=decisions))[0] - value))
    return float(np.nanmax(changes))


def score_interval(
    measure: Measure, predictions: Predictions, rows: Rows, estimate: float, error: float
) -> Interval | None:
    """The interval of an `estimate` from one set of out-of-fold `predictions`, given its standard `error`.

    As in Wilson's, the variance shrinks towards the measure's bounds. bench/honesty.py checks the coverage.
    """
    if not math.isfinite(estimate):
        return None
    low, high = measure.bounds
    n_units = len(np.unique(unit_numbers(rows)[predictions._row_weights[0] > 0]))
    if rows.units is None:
        n_units = max(
            round(n_units * effective_share(predictions._row_weights[0])), min(n_units, FEWEST_UNITS)
        )
    # A ranking of two classes is known only as well as the rarer one's rows are, and a few show their spread badly.
    decision = rows.outcome.decision
    ranks_two_classes = decision and decision.is_binary and "ranking" in measure.needs
    has_few_events = ranks_two_classes and units_of_classes(rows).min() < _FEW_EVENTS
    if has_few_events:
        n_units = max(int(units_of_classes(rows).min()), FEWEST_UNITS)
    t = float(t_quantile(n_units))
    room_below, room_above = estimate - low, high - estimate
    # The variance at a value v is taken as error^2 + slope x (v - estimate).
    slopes = []
    if error > 0 and min(room_below, room_above) > 0:
        slopes.append(error * (error / room_below - error / room_above))
    if not slopes or measure.uses_decisions or has_few_events:
        change = _effect_of_one_mistake(measure, predictions, rows, decision.costs) if decision else 0.0
        slopes.append(change if measure.direction == "lower" else -change)
    ends = []
    for slope in slopes:
        shift = t**2 * slope / 2
        ends += [estimate + shift + sign * math.hypot(t * error, shift) for sign in (-1, 1)]
    return (max(min(ends), low), min(max(ends), high)) if min(ends) < max(ends) else None
