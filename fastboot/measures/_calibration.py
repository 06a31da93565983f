"""Calibration: logistic regressions of the label on the predicted log-odds, and observed over expected."""

import numpy as np

from fastboot._arrays import Doubles
from fastboot._primitives import ranking
from fastboot.measures._arrays import ratio
from fastboot.measures._predictions import Predictions
from fastboot.measures._scores import SMALLEST_PROBABILITY

_LARGEST_LOGIT = -np.log(SMALLEST_PROBABILITY)


def slope(predictions: Predictions) -> Doubles:
    """The b of logit P(y) = a + b * logit(p); NaN where the classes do not overlap, as b is then infinite."""
    return _mean_over_classes(predictions, fits_slope=True)


def intercept(predictions: Predictions) -> Doubles:
    """The a of logit P(y) = a + logit(p), known as calibration in the large."""
    return _mean_over_classes(predictions, fits_slope=False)


def observed_over_expected(predictions: Predictions) -> Doubles:
    """A class's share of the rows over its mean probability; NaN where that is 0."""

    def of_class(number: int) -> Doubles:
        expected = predictions._mean(predictions._score_of(number))
        return ratio(predictions._shares[:, number], np.where(expected > 0, expected, np.nan))

    return predictions._macro_average(of_class)


def _mean_over_classes(predictions: Predictions, *, fits_slope: bool) -> Doubles:
    def of_class(number: int) -> Doubles:
        logits, is_positive = np.ascontiguousarray(_logits(predictions, number)), predictions.y == number
        return ranking.calibration_lines(logits, is_positive.view(np.uint8), predictions._weights, fits_slope)

    return predictions._macro_average(of_class)


def _logits(predictions: Predictions, number: int) -> Doubles:
    if predictions.n_classes == 2:
        logits = predictions._log_scores[..., 0] * (1 if number else -1)
    else:
        scores = np.minimum(predictions.scores[..., number], 1, dtype=np.float64)
        with np.errstate(divide="ignore"):
            logits = np.log(scores) - np.log1p(-scores)
    return np.clip(np.nan_to_num(logits), -_LARGEST_LOGIT, _LARGEST_LOGIT)
