"""Fitted boosted trees, whatever trained them, and their part of a model file."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from fastboot._arrays import Doubles
from fastboot._backend import Trees, TreeTerms
from fastboot._data import Coding, Features
from fastboot._families.protocol import Ensemble
from fastboot._families.stored_arrays import Arrays, Checked, require
from fastboot._families.trees.onnx import tree_outputs
from fastboot._onnx import Value
from fastboot._outcomes import Outcome


class TreeEnsemble(Trees, Ensemble):
    noun = "boosted trees"

    def terms(self, coding: Coding, background: Callable[[], Doubles]) -> list[TreeTerms]:
        # With correlated columns, the splits above a split would sway the share of rows that it sends each way.
        rows = background()
        return [TreeTerms(self, b, rows) for b in range(len(self.leaves))]

    def onnx_outputs(self, coding: Coding, values: Value) -> Value:
        return tree_outputs(self, coding, values)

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
