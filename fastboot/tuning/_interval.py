"""The 95% interval of a tuned model's score."""

from __future__ import annotations

import math

import numpy as np

from fastboot.tuning._entries import Entry

_CLASSES_TRIED = 4


def _unit_count(entry: Entry) -> int:
    rows, judged = entry.average.question.dataset.rows, entry.average.judged
    return int(judged.sum()) if rows.groups is None else len(np.unique(rows.groups[judged]))


def _one_mistake(entry: Entry) -> float:
    """How far the score could move if one more row (or group) of some class had been answered badly.

    Mistakes that happen not to occur leave no spread to resample, and are still possible.
    """
    question, predictions, judged = entry.average.question, entry.predictions, entry.average.judged
    if not question.task.n_classes:
        return 0.0
    targets, groups = question.dataset.targets, question.dataset.rows.groups
    value, moves = question.scored(predictions)[0], [0.0]
    classes = np.unique(targets[judged])
    # The rarest classes and the dearest are those whose rows count most.
    weight = question.task.costs.max(axis=1)[classes] / question.natural[classes]
    for number in classes[np.argsort(-weight)[:_CLASSES_TRIED]]:
        own = np.flatnonzero((targets == number) & judged)
        row = own[np.argmax(predictions.decisions[0, own] == number)]
        rows = [row] if groups is None else own[groups[own] == groups[row]]
        scores, decisions = predictions.scores.copy(), predictions.decisions.copy()
        rival = np.argmax((targets != number) & judged)
        scores[0, rows], decisions[0, rows] = scores[0, rival], targets[rival]
        moves.append(abs(question.scored(predictions.replace(scores=scores, decisions=decisions))[0] - value))
    return float(np.nanmax(moves))


def score_interval(entry: Entry, estimate: float, error: float) -> tuple[float, float] | None:
    """A score interval, as Wilson's is for a share: the variance shrinks towards the measure's bounds."""
    from scipy.special import stdtrit

    if not math.isfinite(estimate):
        return None
    measure = entry.average.question.scored
    low, high = measure.bounds
    t, error = float(stdtrit(max(_unit_count(entry) - 1, 1), 0.975)), float(error)
    room_below, room_above = estimate - low, high - estimate
    # The variance at a value v is taken as error^2 + slope x (v - estimate).
    slopes = []
    if error > 0 and min(room_below, room_above) > 0:
        slopes.append(error * (error / room_below - error / room_above))
    if not slopes or measure.uses_decisions:
        slopes.append(_one_mistake(entry) * (1 if measure.direction == "lower" else -1))
    ends = []
    for slope in slopes:
        shift = t**2 * slope / 2
        ends += [estimate + shift + sign * math.hypot(t * error, shift) for sign in (-1, 1)]
    return (max(min(ends), low), min(max(ends), high)) if min(ends) < max(ends) else None
