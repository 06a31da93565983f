"""A held-out row is predicted by one fit or a few, and a new row by them all. On a sharp table that is far better."""

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._training import Blend
from fastboot.tuning._candidates import CandidateModel
from fastboot.tuning._cross_validation import CrossValidation
from fastboot.tuning._request import unconstrained

# Few rows may be held out twice, and one wild error among them must not make a score.
_MOST_GAIN = 0.3


def gain_from_averaging(winner: CandidateModel, cv: CrossValidation) -> float:
    """What to add to the winner's out-of-fold value, for the model's being the average of all its fits.

    A loss exceeds that of an endless average in proportion to 1 / (the fits averaged). Rows that were held out twice
    show by how much, as the gain from one fit to two.
    """
    held_out, fits, measure = winner.held_out, winner.model.fits, unconstrained(winner.measure)
    dataset, n_fits = cv.dataset, cv.plan.n_resamples
    twice = np.flatnonzero((held_out.n_held_out > 1) & (held_out.weights > 0))
    if not len(twice) or any(len(member.fitted) != n_fits for member in fits.members):
        return 0.0
    first, second = _two_predictions(winner.model.recalibrated(fits), cv, twice)
    scores = np.stack([first, second, (first + second) / 2])
    targets, weights = dataset.targets[twice], held_out.weights[twice]
    *alone, together = measure(winner.rule.averaged(targets, scores, weights, dataset.costs_of(twice)))
    excess = np.average(1 / np.maximum(held_out.n_held_out, 1), weights=held_out.weights) - 1 / n_fits
    gain = float(np.nan_to_num(2 * (together - np.mean(alone)) * excess))
    room = min(abs(winner.value - bound) for bound in measure.bounds)
    return float(np.clip(gain, -_MOST_GAIN * room, _MOST_GAIN * room))


def _two_predictions(blend: Blend, cv: CrossValidation, twice: Indices) -> Doubles:
    """(2, n_rows, ...) the blend's predictions by the first two resamples that held out each of the rows `twice`."""
    features, times = cv.dataset.features.without_source().take(twice), np.zeros(len(twice), np.intp)
    predictions = np.zeros((2, len(twice), *cv.dataset.outcome.prediction_shape))
    for number in range(cv.plan.n_resamples):
        if len(rows := np.flatnonzero(cv.plan.held_out(number, number + 1)[0, twice] & (times < 2))):
            members = (member._replace(fitted=member.fitted[number : number + 1]) for member in blend.members)
            predictions[times[rows], rows] = Blend(tuple(members)).average(features.take(rows))
            times[rows] += 1
    return predictions
