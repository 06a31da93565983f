"""The trees of a graph, without what ONNX's operator repeats for every node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Array


class Forest(NamedTuple):
    """A tree of m leaves has m - 1 splits. Its nodes are numbered from its root: first the splits, then the leaves.

    sizes, targets: (n_trees,), each one's leaves, and the first of the sums to which it adds.
    inputs, edges, lows, highs, are_gaps_low: (n_splits,). A cell up to the edge goes on to the low node.
    leaves: (n_leaves, width), what each adds to so many sums. Float32 will do, as they are centred and scaled.
    """

    sizes: Array
    targets: Array
    inputs: Array
    edges: Array
    lows: Array
    highs: Array
    are_gaps_low: Array
    leaves: Array

    @classmethod
    def of(cls, attributes: Mapping[str, Any]) -> Forest:
        """From those that `tree_outputs` gives its node, which are in order."""
        is_leaf = attributes["nodes_modes"] == b"LEAF"
        sizes = np.unique(attributes["nodes_treeids"][is_leaf], return_counts=True)[1]
        targets = attributes["target_ids"].reshape(sizes.sum(), -1)[sizes.cumsum() - sizes, 0]
        of_splits = (
            "featureids",
            "values_as_tensor",
            "truenodeids",
            "falsenodeids",
            "missing_value_tracks_true",
        )
        inputs, edges, lows, highs, are_gaps_low = (
            attributes[f"nodes_{name}"][~is_leaf] for name in of_splits
        )
        leaves = attributes["target_weights_as_tensor"].reshape(sizes.sum(), -1).astype(np.float32)
        return cls(sizes, targets, inputs, edges, lows, highs, are_gaps_low, leaves)
