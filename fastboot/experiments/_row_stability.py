"""How far each row's prediction moves from one repeat to the next (Riley & Collins 2023)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Doubles, Indices, Stacked, Weights
from fastboot._codes import StopFlag
from fastboot._data import Features
from fastboot._model import Model
from fastboot._parallel import Execution, batch_limit
from fastboot.experiments._repeats import Repeats

# A batch holds every repeat's predictions, but with fewer rows it would spend its time in Python.
_FEWEST_ROWS_PER_BATCH = 1024


@dataclass(frozen=True, eq=False)
class RowStability(Stacked):
    """Arrays have the rows first.

    predictions: the model's risk or prediction. With many classes it is the probability of the row's `classes`.
    intervals: (n_rows, 2). mape: the repeats' mean absolute distance from the prediction.
    changed: the share of repeats that decide otherwise under the model's own rule; 0 where nothing is decided.
    replicates: (n_rows, n_repeats) each repeat's prediction, or (n_rows, 0) if they were not to be kept.
    """

    predictions: Doubles
    classes: Indices
    intervals: Doubles
    mape: Doubles
    changed: Doubles
    replicates: Weights


def row_stability(
    model: Model,
    repeats: Repeats,
    features: Features,
    exposures: Doubles,
    execution: Execution,
    *,
    of_class: int | None = None,
    keeps_replicates: bool = False,
) -> RowStability:
    """By default the class is the positive one of two, or each row's likeliest of many."""
    rule, outcome, scores = model._rule, model._rule.outcome, model._scores(features)
    classes = np.zeros(len(features), np.intp)
    if (decision := outcome.decision) and (of_class is not None or decision.is_binary):
        classes[:] = decision.positive if of_class is None else of_class
    elif decision:
        classes = scores.argmax(axis=1)

    def work(start: int, stop: int, flag: StopFlag) -> RowStability:
        rows = slice(start, stop)
        batch, cells = features.take(rows), (np.arange(stop - start), classes[rows])
        costs = model._row_costs(batch)

        def reported(predictions: Doubles) -> Doubles:
            return outcome.probabilities(predictions)[cells] if decision else predictions * exposures[rows]

        own, decided = reported(scores[rows]), rule.decide_by(scores[None, rows], costs)[0] if decision else 0
        replicates, distances, n_changed = (
            np.empty((2, len(repeats), len(batch))),
            0 * own,
            np.zeros(len(batch)),
        )
        for number, both in enumerate(repeats.predictions(batch, flag)):
            replicates[:, number] = [*map(reported, both)]
            distances = distances + np.abs(replicates[0, number] - own)
            if decision:
                n_changed += rule.decide_by(both[0][None], costs)[0] != decided
        kept = replicates[0, : len(repeats) * keeps_replicates].T.astype(np.float32)
        intervals = repeats.interval(own, replicates)
        return RowStability(
            own, classes[rows], intervals, distances / len(repeats), n_changed / len(repeats), kept
        )

    limit = max(batch_limit(len(repeats)), _FEWEST_ROWS_PER_BATCH)
    return RowStability.joined([part for _, _, part in execution.each_batch(work, len(features), limit)])
