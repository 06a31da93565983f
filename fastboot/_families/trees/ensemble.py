"""Fitted boosted trees, whatever trained them, with their parts of a model file and of an ONNX graph."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles, Flags
from fastboot._backend import TreeTerms, add_leaves
from fastboot._codes import Status, StopFlag, poll
from fastboot._data import Coding, Features
from fastboot._families.protocol import Ensemble
from fastboot._npz import Arrays, Checked, require
from fastboot._onnx import ML, Value
from fastboot._outcomes import Outcome

# A split on levels is a chain of tests for equality. onnxruntime 1.21 began to fold such chains of whole numbers
# into bit masks, in some releases wrongly and in others for minutes, so each level is moved off its whole number.
_LEVEL_SHIFT = 0.5
_ROWS_PER_CALL = 4096


@dataclass(frozen=True, eq=False)
class TreeEnsemble(Ensemble):
    """n fits. Tree t adds a leaf to output t % n_outputs. A walk begins at split 0.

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

    noun = "boosted trees"

    @property
    def status(self) -> NDArray[np.int8]:
        return np.full(len(self.leaves), Status.CONVERGED, np.int8)

    def first(self, n_trees: int) -> Self:
        return self.with_arrays({name: array[:, :n_trees].copy() for name, array in self.arrays.items()})

    def rescaled(self, slope: float, intercepts: Doubles) -> Self:
        """Each output's first tree takes its intercept."""
        leaves = slope * self.leaves
        leaves[:, : self.outcome.n_outputs] += intercepts[..., None]
        return replace(self, leaves=leaves)

    def outputs(
        self, features: Features, counts: Counts | None = None, stop: StopFlag | None = None
    ) -> Doubles:
        """Arrays that are not trees on these columns raise ValueError."""
        outputs = np.zeros((len(self.leaves), len(features), self.outcome.n_outputs))
        for b, out in enumerate(outputs):
            rows = np.arange(len(features)) if counts is None else np.flatnonzero(counts[b % len(counts)])
            for start in range(0, len(rows), _ROWS_PER_CALL):
                poll(stop)
                some = rows[start : start + _ROWS_PER_CALL].astype(np.int32)
                add_leaves(*self._of_fit(b), features.values, some, out)
        return outputs

    def _of_fit(self, b: int) -> tuple[NDArray[np.int16], Doubles, NDArray[np.int16], Doubles]:
        """One fit's arrays, as the kernels take them."""
        return self.splits[b], self.thresholds[b], self.left_levels[b], self.leaves[b]

    def terms(self, coding: Coding, background: Callable[[], Doubles]) -> list[TreeTerms]:
        # With correlated columns, the splits above a split would sway the share of rows that it sends each way.
        rows = background()
        return [TreeTerms(self._of_fit(b), self.outcome.n_outputs, rows) for b in range(len(self.leaves))]

    def to_file(self) -> tuple[dict[str, Any], Arrays]:
        return {}, self.arrays

    @classmethod
    def from_file(cls, shape: Any, arrays: Checked, coding: Coding, outcome: Outcome) -> Self:
        splits = arrays.array("splits", np.int16, None, None, None, 4)
        n, n_trees, n_splits, _ = splits.shape
        require(splits.size, "it has no trees")
        trees = cls(
            outcome,
            splits,
            arrays.finite("thresholds", np.float64, n, n_trees, n_splits),
            arrays.array("left_levels", np.int16, n, n_trees, n_splits, None),
            arrays.finite("leaves", np.float64, n, n_trees, n_splits + 1),
        )
        trees.outputs(Features.of(np.zeros((1, len(coding.columns)))))  # It refuses what is not a tree.
        return trees

    def onnx_outputs(self, coding: Coding, values: Value) -> Value:
        """Values and thresholds stay float64, so every row reaches the model's own leaf."""
        n, n_outputs, leaves = len(self.leaves), self.outcome.n_outputs, self.leaves.copy()
        # The operator's result is float32, which must not have to hold a quantity's mean or its magnitude.
        center = leaves[:, :n_outputs, 0].copy()
        leaves[:, :n_outputs] -= center[..., None]
        splits_reached, leaves_reached = _reached(self.splits.reshape(-1, *self.splits.shape[2:]))
        leaves = leaves.reshape(leaves_reached.shape)
        spread = float(np.abs(leaves[leaves_reached]).max()) or 1.0
        shifts = np.array([0 if code.levels is None else _LEVEL_SHIFT for code in coding.columns], np.float64)
        sums = values.graph(
            "TreeEnsembleRegressor",
            values + shifts,
            domain=ML,
            n_targets=n * n_outputs,
            **_nodes(self, leaves / spread, splits_reached, leaves_reached),
        )
        sums = values.graph("Reshape", sums.cast(), np.array([-1, n, n_outputs], np.int64))
        return values.graph("Transpose", sums * spread + center, perm=[1, 0, 2])


def _reached(splits: NDArray[np.int16]) -> tuple[Flags, Flags]:
    """Which splits (n_trees, n_splits) and leaves (n_trees, n_splits + 1) are more than padding."""
    n_trees, n_splits, _ = splits.shape
    # A negative child counts from the end, so the leaves come last and backwards.
    reached = np.zeros((n_trees, 2 * n_splits + 1), bool)
    reached[:, 0] = True
    for split in range(n_splits):
        rows = np.flatnonzero(reached[:, split])
        reached[rows[:, None], splits[rows, split, 2:]] = True
    return reached[:, :n_splits], reached[:, : n_splits - 1 : -1]


def _nodes(
    trees: TreeEnsemble, leaves: Doubles, splits_reached: Flags, leaves_reached: Flags
) -> dict[str, Any]:
    """The operator's attributes. Each tree has the tests of its splits, and then its leaves backwards."""
    n_trees, n_splits = splits_reached.shape
    splits = trees.splits.reshape(n_trees, n_splits, 4)
    thresholds = trees.thresholds.reshape(n_trees, n_splits)
    left_levels = trees.left_levels.reshape(n_trees, n_splits, trees.left_levels.shape[-1])
    n_levels = (left_levels >= 0).sum(axis=2)
    sizes = np.hstack([np.maximum(n_levels, 1) * splits_reached, leaves_reached[:, ::-1]])
    firsts = sizes.cumsum(axis=1) - sizes
    tree, slot = np.divmod(np.arange(sizes.size).repeat(sizes.ravel()), sizes.shape[1])
    ids = np.arange(len(tree)) - tree.searchsorted(tree)
    is_leaf, link = slot >= n_splits, ids - firsts[tree, slot]
    split = np.where(is_leaf, 0, slot)
    column, missing_goes_left, left, right = splits[tree, split].T
    on_levels = ~is_leaf & (n_levels[tree, split] > 0)
    compared = thresholds[tree, split]
    compared[on_levels] = left_levels[tree[on_levels], split[on_levels], link[on_levels]] + _LEVEL_SHIFT
    fit, number = np.divmod(tree[is_leaf], trees.splits.shape[1])
    return {
        "nodes_treeids": tree,
        "nodes_nodeids": ids,
        "nodes_modes": np.select([is_leaf, on_levels], [b"LEAF", b"BRANCH_EQ"], b"BRANCH_LEQ"),
        "nodes_featureids": column * ~is_leaf,
        "nodes_values_as_tensor": compared * ~is_leaf,
        "nodes_truenodeids": firsts[tree, left] * ~is_leaf,
        "nodes_falsenodeids": np.where(link + 1 < sizes[tree, slot], ids + 1, firsts[tree, right]) * ~is_leaf,
        "nodes_missing_value_tracks_true": (missing_goes_left != 0) & ~is_leaf & ~on_levels,
        "target_treeids": tree[is_leaf],
        "target_nodeids": ids[is_leaf],
        "target_ids": fit * trees.outcome.n_outputs + number % trees.outcome.n_outputs,
        "target_weights_as_tensor": leaves[tree[is_leaf], 2 * n_splits - slot[is_leaf]],
    }
