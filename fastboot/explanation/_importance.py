"""Permutation importance by whole column, with a jackknife interval.

A shuffle ties each row to the one whose cell it takes, so the rows' losses are not independent, and a bootstrap of rows
would give too short an interval. Cells are therefore shuffled within blocks of rows, which are independent, and the
jackknife leaves out one block at a time.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Indices
from fastboot._codes import StopFlag
from fastboot._data import Features
from fastboot._inference import Score, jackknife_interval
from fastboot._model import Model
from fastboot._outcomes import Outcome
from fastboot._parallel import Execution
from fastboot.exceptions import InputError
from fastboot.measures import Measure

_N_BLOCKS = 30
# A short table is shuffled several times, until about so many rows have been.
_SHUFFLED_ROWS, _MOST_SHUFFLES = 10_000, 10
# From these up, the intervals cover in bench/explanation.py.
FEWEST_ROWS, FEWEST_EVENTS = 100, 20
_CELLS_PER_BATCH, _CELLS_HELD = 2**16, 2**23
# Trees take as long for a few rows as for some hundreds.
_FEWEST_PER_BATCH = 256


def importance_of(
    model: Model,
    features: Features,
    targets: Array,
    weights: Doubles,
    costs: Doubles | None,
    measure: Measure,
    execution: Execution,
) -> dict[str, Score]:
    """The most important first. The rows must be in random order. Each keeps its own `costs`, whatever is shuffled."""
    if (n_rows := len(features)) < 2:
        raise InputError("importance needs at least 2 rows to shuffle, got 1")
    outcome = model._rule.outcome
    reason = _why_no_interval(outcome, targets)
    n_blocks = 1 if reason else _N_BLOCKS
    blocks = np.arange(n_rows) * n_blocks // n_rows
    donors = _donors(blocks)
    # All rows, and then all but each block.
    kept = blocks != np.arange(-1, n_blocks if n_blocks > 1 else 0)[:, None]
    # A row with another's cell has the weights of both.
    pair_weights = [kept * (weights * weights[shuffle]) for shuffle in donors]

    def merits(scores: Doubles) -> Doubles:
        """(len(kept),) the mean over the shuffles, whose `scores` are (n_rows, n_shuffles, ...)."""
        values = [
            measure(model._rule.averaged(targets, shuffled[None], counts, costs))
            for shuffled, counts in zip(scores.swapaxes(0, 1), pair_weights, strict=True)
        ]
        return measure.merit_of(np.mean(values, axis=0))

    predictions = _shuffled_predictions(model, features, donors, execution)
    if np.isnan((unshuffled := merits(next(predictions)))[0]):
        raise InputError(
            f"measure {measure.name!r} is undefined on these rows; choose another, or give more rows"
        )
    importance = {}
    for name, scores in zip(model.columns, predictions, strict=True):
        estimate, *jackknife = (unshuffled - merits(scores)).tolist()
        why = reason
        if not why and not np.isfinite([estimate, *jackknife]).all():
            why = f"{measure.name} is undefined on some of the shuffled rows"
        interval = None if why else jackknife_interval(estimate, jackknife)
        importance[name] = Score(f"importance by {measure.name}", estimate, interval, why)
    return dict(sorted(importance.items(), key=lambda item: -np.nan_to_num(item[1].estimate, nan=-np.inf)))


def _why_no_interval(outcome: Outcome, targets: Array) -> str | None:
    if len(targets) < FEWEST_ROWS:
        return f"it needs {FEWEST_ROWS} rows, and there are {len(targets)}"
    if (
        outcome.decision
        and (n_events := len(targets) - np.bincount(outcome.strata(targets)).max()) < FEWEST_EVENTS
    ):
        return f"it needs {FEWEST_EVENTS} rows outside the commonest class, and there are {n_events}"
    return None


def _donors(blocks: Indices) -> Indices:
    """(n_shuffles, n_rows) the row whose cell each takes: one further on in its block, and never itself."""
    sizes = np.bincount(blocks)
    n_shuffles = min(max(_SHUFFLED_ROWS // len(blocks), 1), _MOST_SHUFFLES, sizes.min() - 1)
    firsts = (np.cumsum(sizes) - sizes)[blocks]
    return firsts + (np.arange(len(blocks)) - firsts + np.arange(1, n_shuffles + 1)[:, None]) % sizes[blocks]


def _shuffled_predictions(
    model: Model, features: Features, donors: Indices, execution: Execution
) -> Iterator[Doubles]:
    """Yield probabilities or values (n_rows, n_shuffles, ...): of the rows as they are, and then for each column."""
    (n_shuffles, n_rows), n_columns, perturber = donors.shape, len(model.columns), model._perturber
    features = perturber.unpooled(features)
    cells = n_shuffles * math.prod(model._rule.outcome.prediction_shape)
    step, given = max(_CELLS_HELD // (n_rows * cells), 1), model._coding.as_given(features.values)
    for first in range(0, n_columns, step):
        columns = np.arange(first, min(first + step, n_columns), dtype=np.int32)

        def work(start: int, stop: int, flag: StopFlag, columns: NDArray[np.int32] = columns) -> Doubles:
            donated = given[donors[:, start:stop].T[:, None], columns[:, None]].reshape(stop - start, -1)
            rows = features.take(slice(start, stop))
            by_fit = perturber.swapped(rows, columns.repeat(n_shuffles), np.ascontiguousarray(donated), flag)
            return sum((share * scores for share, scores in by_fit), np.zeros(()))

        scores = execution.gather(
            work, n_rows, max(_CELLS_PER_BATCH // (len(columns) * cells), _FEWEST_PER_BATCH)
        )
        if first == 0:
            yield scores[:, :1].repeat(n_shuffles, axis=1)
        yield from np.split(scores[:, 1:], len(columns), axis=1)
