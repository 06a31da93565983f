"""Measures of the scores themselves: their order, their distance from the targets, and what they cost.

Each function returns (B or 1,) values, or (B or 1, n) for the losses of rows.
"""

import numpy as np

from fastboot._arrays import Doubles
from fastboot._primitives import ranking
from fastboot.measures._arrays import ratio
from fastboot.measures._predictions import Predictions

# One row with a probability of 0 would otherwise make the cross-entropy of all rows infinite.
SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)


def ranked(name: str, predictions: Predictions, share: float = 1.0) -> Doubles:
    """The ranking measure `name` of the positive class, or its mean over many classes."""

    def of_class(number: int) -> Doubles:
        is_positive, scores = (predictions.y == number).view(np.uint8), predictions._ranking_of(number)
        return ranking.rank_summary(name, share, scores, is_positive, predictions._weights)

    if (name, share) not in predictions._ranked:
        predictions._ranked[name, share] = predictions._macro_average(of_class)
    return predictions._ranked[name, share]


def gini(predictions: Predictions) -> Doubles:
    return 2 * ranked("auc", predictions) - 1


def level(value: float, predictions: Predictions, *parameters: float) -> Doubles:
    """A constant chance level, undefined where a class is missing."""
    return np.where((predictions._shares > 0).all(axis=1), value, np.nan)


def prevalence(predictions: Predictions) -> Doubles:
    return level(1, predictions) * predictions._shares[:, predictions._judged_classes].mean(axis=1)


def cost_rows(predictions: Predictions) -> Doubles:
    """What each decision costs, where rows have costs of their own."""
    assert predictions.row_costs is not None
    return predictions.row_costs[np.arange(len(predictions.y)), predictions.y, predictions.decisions]


def cost_chance(predictions: Predictions) -> Doubles:
    assert predictions.row_costs is not None
    of_decided = predictions.row_costs[np.arange(len(predictions.y)), :, predictions.decisions]
    terms = [share * predictions._mean(of_decided[..., k]) for k, share in enumerate(predictions._shares.T)]
    return sum(terms, np.zeros(1))


def _log_loss(probabilities: Doubles) -> Doubles:
    return -np.log(np.clip(probabilities, SMALLEST_PROBABILITY, 1))


def cross_entropy_rows(predictions: Predictions) -> Doubles:
    """Khalid (2008), Eq 9, with the sign of its second term corrected."""
    return _log_loss(predictions._score_of(predictions.y))


def cross_entropy_chance(predictions: Predictions) -> Doubles:
    terms = [
        predictions._shares[:, number] * predictions._mean(_log_loss(predictions._score_of(number)))
        for number in range(predictions.n_classes)
    ]
    return sum(terms[1:], terms[0])


def _targets_and_outputs(predictions: Predictions) -> list[tuple[Doubles, Doubles]]:
    """The (n,) targets and (B or 1, n) outputs that a squared error compares."""
    if not predictions.n_classes:
        return [(predictions.y, predictions.scores.astype(np.float64, copy=False))]
    return [
        ((predictions.y == number).astype(np.float64), predictions._score_of(number))
        for number in predictions._judged_classes
    ]


def brier_rows(predictions: Predictions) -> Doubles:
    with np.errstate(over="ignore"):
        terms = [(outputs - targets) ** 2 for targets, outputs in _targets_and_outputs(predictions)]
    return sum(terms[1:], terms[0])


def brier_chance(predictions: Predictions) -> Doubles:
    terms = []
    for targets, outputs in _targets_and_outputs(predictions):
        with np.errstate(over="ignore"):
            bias = predictions._mean((outputs - predictions._mean(targets)[:, None]) ** 2)
        terms.append(_variance(predictions, targets) + bias)
    return sum(terms[1:], terms[0])


def squared_rows(predictions: Predictions) -> Doubles:
    return brier_rows(predictions) / max(len(predictions._judged_classes), 1)


def squared_chance(predictions: Predictions) -> Doubles:
    return brier_chance(predictions) / max(len(predictions._judged_classes), 1)


def rmse(predictions: Predictions) -> Doubles:
    return np.sqrt(predictions._mean(squared_rows(predictions)))


def rmse_chance(predictions: Predictions) -> Doubles:
    return np.sqrt(squared_chance(predictions))


def _variance(predictions: Predictions, targets: Doubles) -> Doubles:
    # Measured from a row that has weight, a constant target has a variance of exactly 0.
    offsets = targets - targets[np.argmax(predictions._weights > 0, axis=1), None]
    return predictions._mean((offsets - predictions._mean(offsets)[:, None]) ** 2)


def _explained(predictions: Predictions, squared_error: Doubles) -> Doubles:
    variance = _variance(predictions, predictions.y)
    return 1 - ratio(squared_error, np.where(variance > 0, variance, np.nan))


def r2(predictions: Predictions) -> Doubles:
    return _explained(predictions, predictions._mean(squared_rows(predictions)))


def r2_chance(predictions: Predictions) -> Doubles:
    return _explained(predictions, squared_chance(predictions))


def absolute_rows(predictions: Predictions) -> Doubles:
    return np.abs(predictions.scores - predictions.y)


def absolute_chance(predictions: Predictions, factors: Doubles | float = 1.0) -> Doubles:
    """Mean distance over all pairs of a target and an output, from running sums over the sorted targets.

    Each distance is multiplied by its target's one of the `factors`.
    """
    order = np.argsort(predictions.y)
    centre = predictions.y[order[len(order) // 2]]
    targets = predictions.y[order] - centre
    values = np.full(predictions.n_networks, np.nan)
    for network in predictions._defined:
        scores, weights = predictions._of_network(network)
        shares = weights / weights.sum()
        outputs = np.where(weights > 0, scores.astype(np.float64) - centre, 0)
        of_targets = (shares * factors)[order]
        mass, moment = np.append(0, np.cumsum(of_targets)), np.append(0, np.cumsum(of_targets * targets))
        below = np.searchsorted(targets, outputs)
        distances = outputs * (2 * mass[below] - mass[-1]) + moment[-1] - 2 * moment[below]
        values[network] = np.sum(shares * distances)
    return values
