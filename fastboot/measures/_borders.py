"""Measures of the networks themselves: size, and, after Andersson, Davidsson & Linden (1999), their borders.

Distances are taken with every input scaled to [0, 1]. The probes are the same for every network and every
call, so that these measures are as repeatable as the others.
"""

from collections.abc import Iterator

import numpy as np

from fastboot._arrays import Doubles, Indices, Integers
from fastboot.exceptions import InputError
from fastboot.measures._predictions import NetworkView, Predictions

_RANDOM_DIRECTIONS = 50
_RADII = 16
_MOST_ROWS = 500
_SEGMENTS = 200
_STEPS_PER_SEGMENT = 100
_CELLS_PER_CALL = 2**21


def _probe_numbers() -> np.random.RandomState:
    # NumPy promises never to change this generator's stream, and makes no such promise for Generator.
    return np.random.RandomState(0)


def _networks(predictions: Predictions) -> NetworkView:
    assert predictions.networks is not None
    return predictions.networks


def size(predictions: Predictions) -> Doubles:
    return np.asarray(_networks(predictions).n_weights, dtype=np.float64)


def _box(predictions: Predictions) -> tuple[Doubles, Doubles, Doubles]:
    """The (n, n_inputs) inputs, and the lowest value and the span of each."""
    inputs = np.asarray(_networks(predictions).inputs, dtype=np.float64)
    if inputs.ndim != 2 or len(inputs) != len(predictions.y):
        raise InputError(f"networks.inputs must have shape ({len(predictions.y)}, d), got {inputs.shape}")
    low, high = np.nan_to_num(np.fmin.reduce(inputs)), np.nan_to_num(np.fmax.reduce(inputs))
    return inputs, low, high - low


def _batches(predictions: Predictions, count: int, points_each: int, n_inputs: int) -> Iterator[slice]:
    step = max(1, _CELLS_PER_CALL // (points_each * max(n_inputs, predictions.n_networks)))
    return (slice(start, start + step) for start in range(0, count, step))


def _decide(predictions: Predictions, points: Doubles) -> Integers:
    """Decisions (B, ...) at points (..., n_inputs)."""
    decisions = np.asarray(_networks(predictions).decide(points.reshape(-1, points.shape[-1])))
    return decisions.reshape(-1, *points.shape[:-1])


def simplicity(predictions: Predictions) -> Doubles:
    """Minus the mean number of times that the decision changes between two random points."""
    _, low, span = _box(predictions)
    starts, ends = low + span * _probe_numbers().uniform(size=(2, _SEGMENTS, 1, len(low)))
    along = np.linspace(0, 1, _STEPS_PER_SEGMENT + 1)[:, None]
    changes = np.zeros(1)
    for batch in _batches(predictions, _SEGMENTS, len(along), len(low)):
        decisions = _decide(predictions, starts[batch] + along * (ends[batch] - starts[batch]))
        changes = changes + np.count_nonzero(np.diff(decisions, axis=2), axis=(1, 2))
    return 0 - changes / _SEGMENTS


def _clearances(predictions: Predictions) -> tuple[Indices, Integers, Doubles]:
    """The m rows probed, their (B, m) decisions, and 1 - 2^(-sqrt(n) d) for their distance d to a border."""
    inputs, _, span = _box(predictions)
    numbers = _probe_numbers()
    rows = np.sort(numbers.permutation(len(inputs))[:_MOST_ROWS])
    axes = np.eye(len(span))
    random = numbers.standard_normal((_RANDOM_DIRECTIONS, len(span)))
    directions = span * np.vstack([axes, -axes, random / np.linalg.norm(random, axis=1, keepdims=True)])
    # A bisection would need other points for each network. These radii serve them all, and split the
    # range of the result into equal steps.
    radii = -np.log2(1 - (np.arange(_RADII) + 0.5) / _RADII) / np.sqrt(len(inputs))
    moves = radii[:, None, None] * directions
    decisions = _decide(predictions, inputs[rows])
    clearances = np.empty(decisions.shape)
    for batch in _batches(predictions, len(rows), _RADII * len(directions), len(span)):
        probed = _decide(predictions, inputs[rows[batch], None, None] + moves)
        same = (probed == decisions[:, batch, None, None]).all(axis=3)
        clearances[:, batch] = np.logical_and.accumulate(same, axis=2).mean(axis=2)
    return rows, decisions, clearances


def _mean_over(predictions: Predictions, rows: Indices, values: Doubles) -> Doubles:
    weights = predictions._weights[:, rows]
    total = weights.sum(axis=1)
    return np.sum(weights * values, axis=1) / np.where(total > 0, total, np.nan)


def similarity(predictions: Predictions, right: float, wrong: float) -> Doubles:
    """Mean clearance from the border: counted `right` times for a correct row, and `-wrong` times if not."""
    rows, decisions, clearances = _clearances(predictions)
    return _mean_over(
        predictions, rows, clearances * np.where(decisions == predictions.y[rows], right, -wrong)
    )


def similarity_chance(predictions: Predictions, right: float, wrong: float) -> Doubles:
    rows, decisions, clearances = _clearances(predictions)
    correct = np.take_along_axis(predictions._shares, decisions.astype(np.intp), axis=1)
    return _mean_over(predictions, rows, clearances * (correct * right - (1 - correct) * wrong))
