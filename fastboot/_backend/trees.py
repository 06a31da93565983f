"""Boosted trees as arrays, and the one call that runs them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles, Stacked
from fastboot._codes import Status, StopFlag, poll
from fastboot._data import Features
from fastboot._kernels import _trees
from fastboot._outcomes import Outcome

_ROWS_PER_CALL = 4096


@dataclass(frozen=True, eq=False)
class Trees(Stacked):
    """n fits, which stand in for `Networks`. Tree t adds a leaf to output t % n_outputs. A walk begins at split 0.

    splits: (n, n_trees, n_splits, 4): the column, whether a missing cell goes left, and the left and right child.
        A child c that is negative is leaf -1 - c.
    thresholds: (n, n_trees, n_splits). A number goes left if it is at most this.
    left_levels: (n, n_trees, n_splits, any), padded with -1. If a split has any, just those levels go left.
    leaves: (n, n_trees, n_splits + 1).
    """

    outcome: Outcome
    splits: NDArray[np.int16]
    thresholds: Doubles
    left_levels: NDArray[np.int16]
    leaves: Doubles

    @classmethod
    def blank(cls, outcome: Outcome, n: int, n_trees: int, n_splits: int, n_levels: int) -> Trees:
        """Each leads to a leaf of 0."""
        shape = n, n_trees, n_splits
        splits, leaves = np.tile(np.int16([0, 0, -1, -1]), (*shape, 1)), np.zeros((n, n_trees, n_splits + 1))  # type: ignore[arg-type]
        return cls(outcome, splits, np.zeros(shape), np.full((*shape, n_levels), -1, np.int16), leaves)

    @property
    def status(self) -> NDArray[np.int8]:
        return np.full(len(self.leaves), Status.CONVERGED, np.int8)

    def first(self, n_trees: int) -> Trees:
        return self.with_arrays({name: array[:, :n_trees].copy() for name, array in self.arrays.items()})

    def rescaled(self, slope: float, intercepts: Doubles) -> Trees:
        """As `Networks.rescaled`. Each output's first tree takes its intercept."""
        leaves = slope * self.leaves
        leaves[:, : self.outcome.n_outputs] += intercepts[..., None]
        return replace(self, leaves=leaves)

    def outputs(
        self, features: Features, counts: Counts | None = None, stop: StopFlag | None = None
    ) -> Doubles:
        """As `Networks.outputs`. Arrays that are not trees on these columns raise ValueError."""
        outputs = np.zeros((len(self.leaves), len(features), self.outcome.n_outputs))
        for b, out in enumerate(outputs):
            rows = np.arange(len(features)) if counts is None else np.flatnonzero(counts[b % len(counts)])
            arrays = self.splits[b], self.thresholds[b], self.left_levels[b], self.leaves[b]
            for start in range(0, len(rows), _ROWS_PER_CALL):
                poll(stop)
                some = rows[start : start + _ROWS_PER_CALL].astype(np.int32)
                _trees.add_leaves(*arrays, features.values, some, out)
        return outputs
