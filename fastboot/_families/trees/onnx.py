"""Boosted trees in an ONNX graph. Values and thresholds stay float64, so every row reaches the model's own leaf."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Flags
from fastboot._backend import Trees
from fastboot._data import Coding
from fastboot._onnx import ML, Value

# A split on levels is a chain of tests for equality. onnxruntime 1.21 began to fold such chains of whole numbers
# into bit masks, in some releases wrongly and in others for minutes, so each level is moved off its whole number.
_LEVEL_SHIFT = 0.5


def tree_outputs(trees: Trees, coding: Coding, values: Value) -> Value:
    """As `Trees.outputs`, on the coded columns `values`."""
    n, n_outputs, leaves = len(trees.leaves), trees.outcome.n_outputs, trees.leaves.copy()
    # The operator's result is float32, which must not have to hold a quantity's mean or its magnitude.
    center = leaves[:, :n_outputs, 0].copy()
    leaves[:, :n_outputs] -= center[..., None]
    splits_reached, leaves_reached = _reached(trees.splits.reshape(-1, *trees.splits.shape[2:]))
    leaves = leaves.reshape(leaves_reached.shape)
    spread = float(np.abs(leaves[leaves_reached]).max()) or 1.0
    shifts = np.array([0 if code.levels is None else _LEVEL_SHIFT for code in coding.columns], np.float64)
    sums = values.graph(
        "TreeEnsembleRegressor",
        values + shifts,
        domain=ML,
        n_targets=n * n_outputs,
        **_nodes(trees, leaves / spread, splits_reached, leaves_reached),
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


def _nodes(trees: Trees, leaves: Doubles, splits_reached: Flags, leaves_reached: Flags) -> dict[str, Any]:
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
