"""The points of an ROC curve. Under inverse probability of censoring weights, it is the time-dependent one."""

import numpy as np

from fastboot._arrays import Array, Doubles, Flags, Indices
from fastboot.measures import Predictions

_N_POINTS = 100


def positives_by_threshold(
    scores: Doubles, actual: Flags, weights: Doubles
) -> tuple[Doubles, Doubles, Doubles]:
    """Each distinct score from the highest down, and the weight of the true and false positives that reach it."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    true_positives, false_positives = (np.cumsum((weights * side)[order])[ends] for side in (actual, ~actual))
    return scores[order[ends]], true_positives, false_positives


def spaced_points(x: Doubles, y: Doubles, n_marks: int) -> Indices:
    """Points evenly spaced along a curve, and both ends of every longer step: at most twice `n_marks`."""
    if len(x) <= 2 * n_marks:
        return np.arange(len(x))
    travelled = np.append(0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y))))
    marks = np.searchsorted(travelled, np.linspace(0, travelled[-1], n_marks)[1:-1])
    return np.unique(np.concatenate([[0, len(x) - 1], marks, np.maximum(marks - 1, 0)]))


def roc_table(predictions: Predictions) -> dict[str, Array] | None:
    """Of the positive one of two classes. None if the rows are all of one."""
    rows = np.flatnonzero(predictions._weights[0])
    actual = predictions.y[rows] == predictions.positive
    if actual.all() or not actual.any():
        return None
    scores, weights = predictions._score_of(predictions.positive)[0, rows], predictions._weights[0, rows]
    thresholds, true_positives, false_positives = positives_by_threshold(scores, actual, weights)
    sensitivity, specificity = true_positives / true_positives[-1], 1 - false_positives / false_positives[-1]
    kept = spaced_points(specificity, sensitivity, _N_POINTS)
    return {"threshold": thresholds[kept], "sensitivity": sensitivity[kept], "specificity": specificity[kept]}
