"""Boosted trees as nodes of an ONNX graph."""

from typing import Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._backend import LAST_BIN, NO_EDGE, Trees
from fastboot._onnx import ML, Value


def tree_outputs(trees: Trees, values: Value) -> Value:
    """(n, n_rows, n_outputs). Numbers and thresholds stay float64, so every row reaches the model's own leaf."""
    n, n_outputs, children = len(trees.leaves), trees.outcome.n_outputs, trees.children()
    # The operator's result is float32, which must not have to hold a quantity's mean or its magnitude.
    leaves, intercepts = trees.leaves.copy(), trees.intercepts.copy()
    width = leaves.shape[2]
    for b, starts in enumerate(trees.starts):
        for tree in range(min(n_outputs // width, len(starts) - 1)):
            intercepts[b, tree : tree + width] += leaves[b, starts[tree]]
            leaves[b, starts[tree] : starts[tree + 1]] -= leaves[b, starts[tree]].copy()
    spread = float(np.abs(leaves[children[..., 0] != 0]).max()) or 1.0
    sums = values.graph(
        "TreeEnsembleRegressor",
        _inputs(trees, values),
        domain=ML,
        n_targets=n * n_outputs,
        **_nodes(trees, children, leaves / spread),
    )
    sums = values.graph("Reshape", sums.cast(), np.array([-1, n, n_outputs], np.int64))
    return values.graph("Transpose", sums * spread + intercepts, perm=[1, 0, 2])


def _inputs(trees: Trees, values: Value) -> Value:
    """(n_rows, n * n_inputs): a number as it is, with NaN for missing, and a level as its bin."""
    columns, missing_bins, firsts, n_levels = trees.inputs.reshape(-1, 4).T
    cells, graph = values.columns(columns), values.graph
    if not n_levels.any():
        return cells
    firsts = firsts + trees.level_bins.shape[1] * np.arange(len(trees.inputs)).repeat(trees.inputs.shape[1])
    # The last condition tells SQL, before it sees any row, that a number needs no looking up.
    is_known = (cells >= 0.0) & (cells < n_levels - 1.0) & (n_levels > 0)
    places = graph("Where", is_known, cells + 1.0, 0.0) + np.where(n_levels, firsts, 0.0)
    bins = graph("Gather", trees.level_bins.ravel().astype(np.float64), places.cast(np.int64))
    bins = bins.replaced(graph("IsNaN", cells), missing_bins.astype(np.float64))
    return graph("Where", n_levels > 0, bins, cells)


def _nodes(trees: Trees, children: Any, leaves: Doubles) -> dict[str, Any]:
    """The operator's attributes. A tree of m leaves has its m - 1 splits, the root first, and then its leaves."""
    n, n_inputs, width = *trees.inputs.shape[:2], leaves.shape[2]
    n_trees, n_outputs = trees.starts.shape[1] - 1, trees.outcome.n_outputs
    fit, leaf = np.nonzero(children[..., 0])
    number = np.concatenate([trees.starts[b].searchsorted(leaf[fit == b], "right") - 1 for b in range(n)])
    tree, start = fit * n_trees + number, trees.starts[fit, number]
    size, place = np.bincount(tree)[tree], leaf - start
    is_split = place > 0

    input_number, split_bins = trees.split_inputs[fit, leaf] * is_split, trees.split_bins[fit, leaf]
    columns, missing_bins, _, n_levels = trees.inputs[fit, input_number].T
    edges = np.pad(
        trees.edges, [(0, 0), (0, 0), (0, LAST_BIN + 1 - trees.edges.shape[2])], constant_values=NO_EDGE
    )
    low, high = (
        np.where(child < 0, size - 1 + ~child - start, child - start - 1) for child in children[fit, leaf].T
    )
    of_splits = {
        "nodes_treeids": tree,
        "nodes_nodeids": place - 1,
        "nodes_featureids": fit * n_inputs + input_number,
        "nodes_values_as_tensor": np.where(n_levels, split_bins, edges[fit, columns, split_bins]),
        "nodes_truenodeids": low,
        "nodes_falsenodeids": high,
        "nodes_missing_value_tracks_true": missing_bins <= split_bins,
    }
    of_leaves = {name: np.zeros_like(array) for name, array in of_splits.items()}
    of_leaves |= {"nodes_treeids": tree, "nodes_nodeids": size - 1 + place}
    nodes = {name: np.r_[array[is_split], of_leaves[name]] for name, array in of_splits.items()}
    nodes["nodes_modes"] = np.repeat([b"BRANCH_LEQ", b"LEAF"], [is_split.sum(), len(leaf)])
    order = nodes["nodes_treeids"].argsort(kind="stable")
    return {name: array[order] for name, array in nodes.items()} | {
        "target_treeids": tree.repeat(width),
        "target_nodeids": of_leaves["nodes_nodeids"].repeat(width),
        "target_ids": ((fit * n_outputs + number * width % n_outputs)[:, None] + np.arange(width)).ravel(),
        "target_weights_as_tensor": leaves[fit, leaf].ravel(),
    }
