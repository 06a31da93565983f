"""The 95% interval of a tuned model's score."""

from __future__ import annotations

import math

import numpy as np

from fastboot.tuning._entries import Entry


def _unit_count(entry: Entry) -> int:
    rows, judged = entry.average.question.dataset.rows, entry.average.judged
    return int(judged.sum()) if rows.groups is None else len(np.unique(rows.groups[judged]))


def _one_mistake(entry: Entry) -> float:
    """How far the score would move if one row (or group) of some class had been answered badly.

    A table on which every answer is right has no spread to resample, and is still no proof of perfection.
    """
    question, predictions = entry.average.question, entry.predictions
    if not question.task.n_classes:
        return 0.0
    targets, groups = question.dataset.targets, question.dataset.rows.groups
    moves = [0.0]
    for number in np.unique(targets[entry.average.judged]):
        row = np.flatnonzero((targets == number) & entry.average.judged)[0]
        rows = [row] if groups is None else np.flatnonzero(groups == groups[row])
        scores, decisions = predictions.scores.copy(), predictions.decisions.copy()
        rival = np.argmax((targets != number) & entry.average.judged)
        scores[0, rows], decisions[0, rows] = scores[0, rival], targets[rival]
        moves.append(
            abs(question.measure(predictions.replace(scores=scores, decisions=decisions))[0] - entry.value)
        )
    return float(np.nanmax(moves))


def score_interval(entry: Entry, estimate: float, error: float) -> tuple[float, float] | None:
    """A score interval, as Wilson's is for a share: the variance shrinks towards the measure's bounds."""
    from scipy.special import stdtrit

    if not math.isfinite(estimate):
        return None
    low, high = entry.average.question.measure.bounds
    t = float(stdtrit(max(_unit_count(entry) - 1, 1), 0.975))
    error = float(error)
    room_below, room_above = estimate - low, high - estimate
    # The variance at a value v is taken as error^2 + slope x (v - estimate).
    if error > 0 and min(room_below, room_above) > 0:
        slope = error**2 * (1 / room_below - 1 / room_above)
    else:
        slope = math.copysign(_one_mistake(entry), room_above - room_below)
    shift = t**2 * slope / 2
    half = math.hypot(t * error, shift)
    return (max(estimate + shift - half, low), min(estimate + shift + half, high)) if half > 0 else None
