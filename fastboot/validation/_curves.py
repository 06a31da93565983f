"""The smooth calibration curve and the decision curve, of the positive one of two classes."""

from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, weighted_quantiles
from fastboot._inference import ScoredSample, Z, small_sample_factor
from fastboot._outcomes import logits_of, probabilities
from fastboot.measures import Predictions

# By the fewest events that each needs: the quantiles at which Harrell (2015, section 2.4.6) puts the knots.
_KNOTS = {1000: (0.05, 0.275, 0.5, 0.725, 0.95), 100: (0.05, 0.35, 0.65, 0.95), 0: (0.1, 0.5, 0.9)}
_LARGEST_LOGIT = 15
# A prior on each term's logits, so weak that it only keeps the fit finite where the classes do not overlap.
_PRIOR_PRECISION = 1 / 10**2
_MAX_STEPS, _TOLERANCE = 50, 1e-6
_N_POINTS = 100
_TOP_THRESHOLDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


class SmoothCalibration(NamedTuple):
    """Each is (n_points,): the share `observed` at each `predicted` probability, and its pointwise band."""

    predicted: Doubles
    observed: Doubles
    low: Doubles
    high: Doubles


class NetBenefits(NamedTuple):
    """Each is (n_thresholds,). Treating none has a net benefit of 0."""

    threshold: Doubles
    model: Doubles
    treat_all: Doubles


def _spline_terms(logits: Doubles, knots: Doubles) -> Doubles:
    """(n, n_terms) the natural cubic spline of Hastie, Tibshirani & Friedman (2009), Eq 5.4 and 5.5."""

    def truncated_cubic(knot: float) -> Doubles:
        cubics = np.maximum(logits - knot, 0) ** 3 - np.maximum(logits - knots[-1], 0) ** 3
        return cubics / (knots[-1] - knot)

    return np.column_stack(
        [
            np.ones(len(logits)),
            logits,
            *(truncated_cubic(knot) - truncated_cubic(knots[-2]) for knot in knots[:-2]),
        ]
    )


def _logistic(logits: Doubles) -> Doubles:
    return probabilities(logits[:, None])[:, 1]


def _logistic_regression(
    terms: Doubles, offsets: Doubles, events: Doubles, weights: Doubles
) -> tuple[Doubles, Doubles]:
    """Logistic regression by Newton's method: the coefficients, and the inverse of the information there."""

    def loss(coefficients: Doubles) -> float:
        margins = (1 - 2 * events) * (offsets + terms @ coefficients)
        return float(weights @ np.logaddexp(0, margins) + _PRIOR_PRECISION * coefficients @ coefficients / 2)

    coefficients = np.zeros(terms.shape[1])
    lowest = loss(coefficients)
    for _ in range(_MAX_STEPS):
        shares = _logistic(offsets + terms @ coefficients)
        information = (terms.T * (weights * shares * (1 - shares))) @ terms
        inverse = np.linalg.inv(information + _PRIOR_PRECISION * np.eye(len(coefficients)))
        step = inverse @ (terms.T @ (weights * (events - shares)) - _PRIOR_PRECISION * coefficients)
        while np.abs(step).max() > _TOLERANCE and (reached := loss(coefficients + step)) > lowest:
            step /= 2
        if np.abs(step).max() <= _TOLERANCE:
            break
        coefficients, lowest = coefficients + step, reached
    return coefficients, inverse.astype(np.float64)


def smooth_calibration(sample: ScoredSample) -> SmoothCalibration | None:
    """A logistic regression of the outcome on a spline of the predicted logit. None if either never varies."""
    model, weights = sample.predictions, sample.predictions._weights[0]
    scores, events = model._score_of(model.positive)[0], (model.y == model.positive).astype(np.float64)
    logits = np.clip(logits_of(np.c_[1 - scores, scores])[:, 0], -_LARGEST_LOGIT, _LARGEST_LOGIT)
    if not (sample.class_units.all() and weights.any()) or np.ptp(logits) < 1e-6:
        return None
    # Each class's expected rows count alike, or a rare one would have no knot among its own.
    mass = _logistic(logits), _logistic(-logits)
    balanced = weights * sum(side / (weights @ side) for side in mass)
    levels = next(levels for fewest, levels in _KNOTS.items() if sample.class_observations.min() >= fewest)
    knots = np.unique(weighted_quantiles(logits, balanced, levels))
    terms = _spline_terms(logits, knots)
    centre, scale = terms.mean(axis=0), terms.std(axis=0)
    centre[0], scale[0] = 0, 1
    terms = (terms - centre) / scale
    weights = weights / sample.observation_weights.min()
    coefficients, covariance = _logistic_regression(terms, logits, events, weights)
    quantile = Z
    if sample.groups is not None or np.ptp(weights):
        # The sandwich variance, for rows that are clustered or unequally weighted.
        residuals = weights * (events - _logistic(logits + terms @ coefficients))
        sums = np.array([np.bincount(sample.units, residuals * term) for term in terms.T])
        covariance = covariance @ (sums @ sums.T + _PRIOR_PRECISION * np.eye(len(coefficients))) @ covariance
        quantile *= small_sample_factor(sample.class_units.min())
    first, last = weighted_quantiles(logits, balanced, (0.01, 0.99))
    grid = np.unique(np.linspace(first, last, _N_POINTS))
    at = (_spline_terms(grid, knots) - centre) / scale
    fitted, half = grid + at @ coefficients, quantile * np.sqrt(np.einsum("ni,ij,nj->n", at, covariance, at))
    return SmoothCalibration(
        _logistic(grid), _logistic(fitted), _logistic(fitted - half), _logistic(fitted + half)
    )


def _thresholds(scores: Doubles, weights: Doubles) -> Doubles:
    """Even steps to a round number, past the scores of nearly all expected events."""
    highest = min(weighted_quantiles(scores, weights * scores, (0.95,))[0], 1)
    top = next(top for top in _TOP_THRESHOLDS if top >= highest)
    return np.round(np.linspace(top / _N_POINTS, top, _N_POINTS), 10)[: _N_POINTS - (top == 1)]


def net_benefits(predictions: Predictions, thresholds: Doubles | None = None) -> NetBenefits:
    """The decision curve of Vickers & Elkin (2006)."""
    scores, weights = predictions._score_of(predictions.positive)[0], predictions._weights[0]
    scores, events = scores[weights > 0], predictions.y[weights > 0] == predictions.positive
    weights = weights[weights > 0] / weights.sum()
    thresholds = _thresholds(scores, weights) if thresholds is None else thresholds
    passed, odds = np.searchsorted(thresholds, scores, side="right"), thresholds / (1 - thresholds)
    true_positives, false_positives = (
        np.cumsum(np.bincount(passed, weights * side, len(thresholds) + 1)[::-1])[::-1]
        for side in (events, ~events)
    )
    return NetBenefits(
        thresholds,
        true_positives[1:] - odds * false_positives[1:],
        true_positives[0] - odds * false_positives[0],
    )
