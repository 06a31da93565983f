"""A held-out row is answered by one fit or a few, and a new row by them all. On a sharp table that is far better."""

import numpy as np

from fastboot._arrays import Doubles, Places
from fastboot._model import Blend
from fastboot._training import averaged_outputs
from fastboot.resampling import Plan
from fastboot.tuning._finalists import Finalist
from fastboot.tuning._question import Question
from fastboot.tuning._recalibration import delivered

# Few rows may be held out twice, and one wild error among them must not make a score.
_MOST_GAIN = 0.3


def _two_answers(blend: Blend, question: Question, plan: Plan, twice: Places) -> Doubles:
    """(2, n_rows, ...) the blend's answers from the first two resamples that held out each of the rows `twice`."""
    features, times = question.dataset.features.without_source().take(twice), np.zeros(len(twice), np.intp)
    answers = np.zeros(
        (2, len(twice), question.task.n_classes) if question.task.n_classes else (2, len(twice))
    )
    for number in range(plan.n_resamples):
        rows = np.flatnonzero(plan.held_out(number, number + 1)[0, twice] & (times < 2))
        if len(rows):
            one = Blend(
                tuple(member._replace(fitted=member.fitted[number : number + 1]) for member in blend.members)
            )
            answers[times[rows], rows] = one.average(features.take(rows))
            times[rows] += 1
    return answers


def gain_from_averaging(winner: Finalist, plan: Plan) -> float:
    """What to add to the winner's held-out value, for the model's being the average of all its fits.

    A loss exceeds that of an endless average in proportion to 1 / (the fits averaged). Rows that were held out twice
    show by how much, as the gain from one fit to two.
    """
    question, held_out, blend = winner.question, winner.held_out, Blend.of(winner.held_out.fitted)
    twice = np.flatnonzero((held_out.times > 1) & (held_out.weights > 0))
    is_whole = all(len(member.fitted) == plan.n_resamples for member in blend.members)
    if not (question.gains_by_averaging and len(twice) and is_whole):
        return 0.0
    first, second = _two_answers(Blend.of(delivered(held_out, blend)), question, plan, twice)
    outputs = np.concatenate([averaged_outputs(scores) for scores in (first, second, (first + second) / 2)])
    dataset = question.dataset
    *alone, together = question.scored(
        winner.rule.predictions(
            dataset.targets[twice], outputs, held_out.weights[twice], dataset.costs_of(twice)
        )
    )
    excess = np.average(1 / np.maximum(held_out.times, 1), weights=held_out.weights) - 1 / plan.n_resamples
    gain = float(np.nan_to_num(2 * (together - np.mean(alone)) * excess))
    room = min(abs(winner.value - bound) for bound in question.scored.bounds)
    return float(np.clip(gain, -_MOST_GAIN * room, _MOST_GAIN * room))
