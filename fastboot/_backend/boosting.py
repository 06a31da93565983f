"""The one call that trains boosted trees."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._arrays import Array, Doubles, Weights
from fastboot._backend.kernels import objective_kernel, sample_kernel
from fastboot._backend.training import Resamples, SavedRuns
from fastboot._backend.trees import LAST_BIN, NO_EDGE, Trees
from fastboot._codes import StopFlag
from fastboot._data import Dataset
from fastboot.objectives import usual_loss

# That leaves a bin for missing cells after all the values.
_MOST_EDGES = LAST_BIN - 1
# With many classes, a category's levels are ranked by the share of each of so many.
_MOST_RANKINGS = 8
# The square of the learning rate grows by that of the first tree in so many rounds, up to a limit. A noisy table is
# thus learnt in small steps, and a sharp one in few.
_RATE_ROUNDS, _HIGHEST_RATE = 64, 0.25
# The first outputs of a class that a resample lacks.
_FARTHEST_LOGIT = 20.0
# A tree's effects on the shape of a hazard are this share of their Newton steps, as most are small.
_SPREAD_OVER_TIME = 0.3


@dataclass(frozen=True)
class BoostingSettings:
    """No setting depends on `n_rounds`, so a longer run holds every shorter one.

    depths: those of the trees, in turn. Each is at most 8.
    row_fraction, column_fraction: about the shares of the rows and columns on which a tree is grown.
    max_bins, bin_halvings: each tree merges neighbouring bins, to `max_bins` halved a random number of times.
    gain_noise: a column's gain in each node is multiplied by a random number from 1 to 1 plus this.
    ridge, min_leaf: what is added to a leaf's Hessian, and the least that it may have, in rows.
    monotone: for each column, 1 if the output must not fall with it, -1 if it must not rise, and otherwise 0.
    """

    n_rounds: int
    learning_rate: float = 0.05
    depths: tuple[int, ...] = (6, 3, 8, 5, 4, 7)
    row_fraction: float = 0.5
    column_fraction: float = 0.6
    max_bins: int = 64
    bin_halvings: int = 3
    gain_noise: float = 0.5
    ridge: float = 4.0
    min_leaf: float = 0.5
    monotone: tuple[int, ...] | None = None

    @property
    def rates(self) -> Doubles:
        growing = self.learning_rate * np.sqrt(1 + np.arange(self.n_rounds) / _RATE_ROUNDS)
        return np.minimum(growing, max(_HIGHEST_RATE, self.learning_rate))

    def blank_trees(self, dataset: Dataset, n: int) -> Trees:
        """Each tree has room for the leaves of its depth, and one of 0."""
        inputs, n_outputs = _inputs(dataset), dataset.outcome.n_outputs
        starts = np.cumsum([0, *np.resize(2 ** np.array(self.depths), self.n_rounds)], dtype=np.int32)
        n_edges = np.clip(max(dataset.features.n_distinct), 2, _MOST_EDGES)
        return Trees(
            dataset.outcome,
            np.full((n, len(dataset.coding.columns), n_edges), NO_EDGE),
            np.tile(inputs, (n, 1, 1)),
            np.zeros((n, inputs[:, 3].sum()), np.uint8),
            np.zeros((n, n_outputs)),
            np.tile(starts, (n, 1)),
            np.zeros((n, starts[-1]), np.uint8),
            np.zeros((n, starts[-1]), np.int32),
            np.full((n, starts[-1]), LAST_BIN, np.uint8),
            np.zeros((n, starts[-1], n_outputs)),
        )


def boost(
    settings: BoostingSettings,
    dataset: Dataset,
    resamples: Resamples,
    seed: int,
    stop: StopFlag,
    saved: SavedRuns | None = None,
) -> Trees:
    """A fit's bits depend on its settings, its resample and the seed, and on nothing else in the call."""
    outcome, targets = dataset.outcome, dataset.targets
    trees = settings.blank_trees(dataset, len(resamples.numbers))
    booster, rates = _booster(settings, dataset, trees.inputs[0], stop), settings.rates
    for b, (number, fit) in enumerate(zip(resamples.numbers, trees.fits, strict=True)):
        own, weights = resamples.counts[b] * dataset.weights, resamples.counts[b] * dataset.as_trained[1]
        if outcome.is_categorical:
            own = weights = weights * resamples.factors[b, targets]
        null, center, scale = outcome.outputs(outcome.null_prediction(targets, own)), 0.0, 1.0
        if outcome.is_standardised:
            center = float(null[0])
        if outcome.link == "identity":
            scale = float(np.abs(targets[weights > 0] - center).max()) or 1.0
        trees.intercepts[b] = np.clip(null, center - _FARTHEST_LOGIT, center + _FARTHEST_LOGIT)
        run = () if saved is None else _resumed(saved, int(number), fit, booster.state_size)
        booster.train(seed, int(number), weights, center, scale, rates, fit, *run)
    return trees


def _resumed(
    saved: SavedRuns, number: int, fit: tuple[Array, ...], state_size: int
) -> tuple[NDArray[np.uint8], int]:
    """Copy the trees of any shorter run into `fit`, which takes its place. Return its state, and how many they are."""
    state, n_grown = np.zeros(state_size, np.uint8), 0
    *_, starts, parents, split_inputs, split_bins, leaves = fit
    if number in saved and len(saved[number][1]) <= len(starts):
        state, earlier_starts, *earlier = saved[number]
        n_grown = len(earlier_starts) - 1
        for array, grown in zip((parents, split_inputs, split_bins, leaves), earlier, strict=True):
            array[: len(grown)] = grown
    saved[number] = state, starts, parents, split_inputs, split_bins, leaves
    return state, n_grown


def _booster(
    settings: BoostingSettings, dataset: Dataset, inputs: NDArray[np.int32], stop: StopFlag
) -> _kernels.active.Booster:
    kernels, outcome, n_columns = _kernels.active, dataset.outcome, len(dataset.coding.columns)
    sample = sample_kernel(dataset, dataset.features.values, stop)
    responses = dataset.rows.screened if outcome.link == "hazard" else None
    binned = kernels.BinnedRows(sample, dataset.features.order, inputs, int(inputs[:, 3].sum()), responses)
    signs = np.array(settings.monotone or [0] * n_columns, np.int8)
    n_wanted = math.ceil(settings.column_fraction * n_columns)
    grower = kernels.Grower(
        binned, signs, n_wanted, settings.max_bins, settings.bin_halvings, settings.gain_noise
    )
    objective = objective_kernel(usual_loss(outcome), sample, outcome)
    return kernels.Booster(
        objective,
        grower,
        settings.ridge,
        settings.min_leaf,
        settings.row_fraction,
        *_aims(settings, outcome.effect_signs),
    )


def _aims(settings: BoostingSettings, signs: NDArray[np.int8]) -> tuple[Weights, ...]:
    """For hazards, as the `Booster` takes them: each tree is grown for one cause's level, in turn.

    Its leaves also tell in part how that hazard changes over time, unless an effect must be monotone.
    """
    if signs.min() > 0:
        return ()
    levels = np.flatnonzero(signs)
    is_level = np.arange(len(signs)) == levels[:, None]
    is_of_cause = np.cumsum(signs != 0) == np.arange(1, len(levels) + 1)[:, None]
    spreads = is_of_cause * (0 if settings.monotone else _SPREAD_OVER_TIME)
    return np.array(is_level * signs, np.float32), np.array(spreads, np.float32)


def _inputs(dataset: Dataset) -> NDArray[np.int32]:
    """As `Trees.inputs`. A number with missing cells has two: they sort first in one, and last in the other."""
    inputs, n_level_bins = [], 0
    for column, code in enumerate(dataset.coding.columns):
        n_levels = 0 if code.levels is None else 1 + len(code.levels) + code.pooled
        n_inputs = 1 + code.marks_missing
        if n_levels:
            n_inputs = (
                min(dataset.outcome.n_logits, _MOST_RANKINGS) if n_levels + code.marks_missing > 3 else 1
            )
        for _ in range(n_inputs):
            inputs.append((column, 0, n_level_bins, n_levels))
            n_level_bins += n_levels
    return np.array(inputs, np.int32)
