"""Observed and predicted risk over time, in groups of rows by their predicted risk at the horizon."""

from __future__ import annotations

import math

import numpy as np

from fastboot._arrays import Array, Doubles, Indices, Integers
from fastboot._inference import ScoredSample
from fastboot.measures import CensoredPredictions
from fastboot.validation._bins import quantile_bins

_FEWEST_GROUPS, _MOST_GROUPS, _EVENTS_PER_GROUP = 2, 4, 25
# The curves end where only this share of the rows is still followed, as their tails are mostly noise.
_STILL_FOLLOWED = 0.05
_MOST_TICKS, _STEPS_PER_TICK = 6, 25
# So many of a group's rows, evenly spaced by risk, give its mean curve to a few parts in 10,000.
_MOST_AVERAGED = 10_000


def cumulative_incidence(times: Doubles, events: Integers, weights: Doubles, grid: Doubles) -> Doubles:
    """Aalen and Johansen's estimate for event 1, which without competing events is 1 less Kaplan and Meier's.

    It is NaN after the last row, unless no row is left to have the event.
    """
    distinct, numbers = np.unique(times, return_inverse=True)
    at_risk = np.bincount(numbers, weights)[::-1].cumsum()[::-1]
    ended, of_interest = (
        np.bincount(numbers, weights * kind) / at_risk for kind in (events > 0, events == 1)
    )
    survival = np.append(1, np.cumprod(1 - ended))
    risks = np.append(0, np.cumsum(survival[:-1] * of_interest))[distinct.searchsorted(grid, "right")]
    return np.where((grid > distinct[-1]) & (survival[-1] > 1e-12), np.nan, risks)


def round_times(end: float) -> Doubles:
    """A few evenly spaced round numbers, from 0 to no later than `end`."""
    power = 10.0 ** math.floor(math.log10(end / _MOST_TICKS))
    step = next(power * size for size in (1, 2, 2.5, 5, 10) if end / (power * size) < _MOST_TICKS + 1)
    return _tidy(step * np.arange(math.floor(end / step + 1e-9) + 1))


def _tidy(times: Array) -> Doubles:
    """Without the noise of arithmetic, so that a time such as 0.3 equals the rows' own."""
    return np.array([float(f"{time:.12g}") for time in times])


def _grid(times: Doubles, horizon: float, last: float) -> Doubles:
    """It holds the horizon, and the `round_times` of its own end."""
    end = max(horizon, min(float(np.quantile(times, 1 - _STILL_FOLLOWED)), last))
    step = round_times(end)[1] / _STEPS_PER_TICK
    steps = _tidy(step * np.arange(math.floor(end / step + 1e-9) + 1))
    return np.unique([*steps[steps <= end], horizon, end])


def _mean_risks(predictions: CensoredPredictions, rows: Indices, grid: Doubles) -> Doubles:
    rows = rows[np.argsort(predictions._score_of(1)[0, rows], kind="stable")]
    stride = 1 + (len(rows) - 1) // _MOST_AVERAGED
    starts = np.arange(0, len(rows), stride)
    weights = np.add.reduceat(predictions._row_weights[0, rows], starts)
    middles = rows[np.minimum(starts + stride // 2, len(rows) - 1)]
    return weights @ predictions.outcome.risks(predictions._predicted[0, middles], grid) / weights.sum()


def risk_group_table(sample: ScoredSample, has_curves: bool) -> dict[str, Array]:
    """A line for each group and time. Without predicted curves, `predicted` is NaN but at the horizon."""
    predictions, weights = sample.predictions, sample.weights
    assert isinstance(predictions, CensoredPredictions)
    outcome, times, events = predictions.outcome, predictions._targets["time"], predictions._targets["event"]
    n_groups = int(np.clip(predictions.y.sum() // _EVENTS_PER_GROUP, _FEWEST_GROUPS, _MOST_GROUPS))
    groups = quantile_bins(predictions._score_of(1)[0], weights, n_groups)
    grid, parts = _grid(times, outcome.horizon, outcome.scale.end if has_curves else np.inf), []
    for group in range(groups.max() + 1):
        rows = np.flatnonzero(groups == group)
        predicted = _mean_risks(predictions, rows, grid)
        parts.append(
            {
                "group": np.full(len(grid), group + 1),
                "time": grid,
                "at_risk": len(rows) - np.sort(times[rows]).searchsorted(grid),
                "observed": cumulative_incidence(times[rows], events[rows], weights[rows], grid),
                "predicted": np.where(has_curves | (grid == outcome.horizon), predicted, np.nan),
            }
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
