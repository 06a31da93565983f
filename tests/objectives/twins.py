"""The objectives again, as float64 functions of the outputs. Their gradients come from finite differences."""

import numpy as np
from scipy.special import expit, logsumexp, softmax

from fastboot.measures import Predictions, get_measure


def logits(outputs):
    return np.hstack([np.zeros_like(outputs), outputs]) if outputs.shape[1] == 1 else outputs


def figure_of_merit(outputs, y, weights, steepness, margin):
    p = softmax(logits(outputs), axis=1)
    wrong = 1 - np.eye(p.shape[1])[y]
    leads = p[np.arange(len(y)), y, None] - p
    return 1 - weights @ (wrong * expit(steepness * leads - margin)).sum(axis=1) / (p.shape[1] - 1)


def cost_sensitive_error(outputs, y, weights, costs, squared):
    p, priors = softmax(logits(outputs), axis=1), np.bincount(y, weights)
    factors = (costs + np.diag(costs @ priors / (1 - priors))) ** (2 if squared else 1)
    errors = (factors[y] * (np.eye(len(costs))[y] - p) ** 2).sum(axis=1) / 2
    return weights @ errors / (priors @ np.diag(factors))


def absolute_error(outputs, y, weights, width):
    return weights @ (width * np.log(np.cosh((outputs[:, 0] - y) / width)))


BINS = np.arange(320)
_ONE_WAY = np.tril((1 - np.exp(-0.5)) * np.exp(-0.5 * np.abs(BINS[:, None] - BINS)))
BLUR = _ONE_WAY.T @ _ONE_WAY


def blurred(measure, scores, is_positive, weights, temperature):
    """The exact measure of a table in which each row has been spread over the bins."""
    distances = np.abs(np.clip(-2 * scores / temperature, -128, 128)[:, None] + 159.5 - BINS)
    spline = np.where(distances < 0.5, 0.75 - distances**2, np.maximum(1.5 - distances, 0) ** 2 / 2)
    masses = np.concatenate([(weights * side) @ spline @ BLUR for side in (~is_positive, is_positive)])
    table = Predictions.from_logits(
        np.repeat([0, 1], len(BINS)), np.tile(-1.0 * BINS, 2)[None], weights=masses, positive=1
    )
    return measure(table)[0]


def smooth_value(name, outputs, y, weights, outcome, temperature):
    measure, z = get_measure(name), logits(outputs)
    if measure.confusion_only:
        table = (np.eye(outcome.decision.n_classes)[y].T * weights) @ softmax(z / temperature, axis=1)
        return float(measure.from_confusion(table, outcome.decision.positive, outcome.decision.costs))
    if "ranking" not in measure.needs:
        return measure(
            Predictions.from_logits(y, z[None], weights=weights, positive=outcome.decision.positive)
        )[0]
    values = [
        blurred(measure, z[:, k] - logsumexp(np.delete(z, k, axis=1), axis=1), y == k, weights, temperature)
        for k in (
            [outcome.decision.positive]
            if outcome.decision.n_classes == 2
            else range(outcome.decision.n_classes)
        )
    ]
    return np.mean(values)


def penalty(shortfall):
    return 0.02 * np.logaddexp(0, shortfall / 0.02)
