"""Calibration: logistic regressions of the label on the predicted log-odds, and observed over expected."""

from collections.abc import Callable

import numpy as np

from fastboot._arrays import Doubles
from fastboot.measures._arrays import ratio, some
from fastboot.measures._predictions import Predictions
from fastboot.measures._scores import SMALLEST_PROBABILITY

_LARGEST_LOGIT = -np.log(SMALLEST_PROBABILITY)
_CELLS_PER_BATCH = 2**16
_MAX_STEPS = 200
_TOLERANCE = 1e-7  # Newton's method converges quadratically, so the error after such a step is far smaller.


def slope(predictions: Predictions) -> Doubles:
    """The b of logit P(y) = a + b * logit(p); NaN where the classes do not overlap, as b is then infinite."""
    return _mean_over_classes(_slopes, predictions)


def intercept(predictions: Predictions) -> Doubles:
    """The a of logit P(y) = a + logit(p), known as calibration in the large."""
    return _mean_over_classes(_intercepts, predictions)


def observed_over_expected(predictions: Predictions) -> Doubles:
    """A class's share of the rows over its mean probability; NaN where that is 0."""

    def of_class(number: int) -> Doubles:
        expected = predictions._mean(predictions._score_of(number))
        return ratio(predictions._shares[:, number], np.where(expected > 0, expected, np.nan))

    return predictions._macro_average(of_class)


def _mean_over_classes(
    fit: Callable[[Doubles, Doubles, Doubles], Doubles], predictions: Predictions
) -> Doubles:
    values = np.zeros(predictions.n_networks)
    size = max(1, _CELLS_PER_BATCH // len(predictions.y))
    for number in predictions._judged_classes:
        logits, labels = _logits(predictions, number), (predictions.y == number).astype(np.float64)
        for start in range(0, len(values), size):
            batch = slice(start, start + size)
            inputs, weights = np.broadcast_arrays(some(logits, batch), some(predictions._weights, batch))
            weights = np.nan_to_num(ratio(weights, weights.sum(axis=1, keepdims=True)))
            values[batch] += fit(inputs, labels, weights)
    return values / len(predictions._judged_classes)


def _logits(predictions: Predictions, number: int) -> Doubles:
    if predictions.n_classes == 2:
        logits = predictions._log_scores[..., 0] * (1 if number else -1)
    else:
        scores = np.minimum(predictions.scores[..., number], 1, dtype=np.float64)
        with np.errstate(divide="ignore"):
            logits = np.log(scores) - np.log1p(-scores)
    return np.clip(np.nan_to_num(logits), -_LARGEST_LOGIT, _LARGEST_LOGIT)


def _slopes(logits: Doubles, labels: Doubles, weights: Doubles) -> Doubles:
    sides = [(weights > 0) & (labels == label) for label in (0, 1)]
    low = [logits.min(axis=1, where=side, initial=np.inf) for side in sides]
    high = [logits.max(axis=1, where=side, initial=-np.inf) for side in sides]
    centred = logits - np.sum(weights * logits, axis=1, keepdims=True)
    spread = np.sqrt(np.sum(weights * centred**2, axis=1))
    overlap = (low[0] < high[1]) & (low[1] < high[0]) & (spread > 0)
    spread = np.where(overlap, spread, 1)
    return _newton(centred / spread[:, None], labels, weights, overlap, fit_slope=True)[:, 1] / spread


def _intercepts(logits: Doubles, labels: Doubles, weights: Doubles) -> Doubles:
    both = (weights @ labels > 0) & (weights @ (1 - labels) > 0)
    return _newton(logits, labels, weights, both, fit_slope=False)[:, 0]


def _newton(
    inputs: Doubles, labels: Doubles, weights: Doubles, solvable: np.ndarray, fit_slope: bool
) -> Doubles:
    """Return (B, 2) intercepts and slopes. Each fit stops on its own, so the batch cannot change it."""
    result = np.full((len(inputs), 2), np.nan)
    point = np.tile([0.0, 0.0 if fit_slope else 1.0], (len(inputs), 1))
    step, lowest = np.zeros_like(point), np.full(len(inputs), np.inf)
    active = np.flatnonzero(solvable)
    for _ in range(_MAX_STEPS):
        if not active.size:
            break
        trial = point[active] + step[active]
        loss, next_step = _loss_and_step(trial, inputs[active], labels, weights[active], fit_slope)
        better = loss <= lowest[active] * (1 + 1e-12)
        point[active[better]], lowest[active[better]] = trial[better], loss[better]
        step[active] = np.where(better[:, None], next_step, step[active] / 2)
        done = (np.abs(step[active]) <= _TOLERANCE * (1 + np.abs(point[active]))).all(axis=1)
        result[active[done]] = (point + step)[active[done]]
        active = active[~done]
    return result


def _loss_and_step(
    point: Doubles, inputs: Doubles, labels: Doubles, weights: Doubles, fit_slope: bool
) -> tuple[Doubles, Doubles]:
    signs = 2 * labels - 1
    margins = signs * (point[:, :1] + point[:, 1:] * inputs)
    small = np.exp(-np.abs(margins))
    loss = np.sum(weights * (np.log1p(small) + np.maximum(-margins, 0)), axis=1)
    residuals = weights * signs * np.where(margins > 0, small, 1) / (1 + small)
    curvature = weights * small / (1 + small) ** 2
    step = np.zeros_like(point)
    with np.errstate(all="ignore"):
        step[:, 0] = residuals.sum(axis=1) / curvature.sum(axis=1)
        if fit_slope:
            centre = np.sum(curvature * inputs, axis=1) / curvature.sum(axis=1)
            centred = inputs - centre[:, None]
            step[:, 1] = np.sum(residuals * centred, axis=1) / np.sum(curvature * centred**2, axis=1)
            step[:, 0] -= centre * step[:, 1]
        # Saturated scores have almost no curvature, and the full step would be astronomical.
        reach = 5 + np.abs(point).max(axis=1)
        step /= np.maximum(1, np.abs(step).max(axis=1) / reach)[:, None]
    return loss, step
