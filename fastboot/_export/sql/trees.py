"""Boosted trees as sums of CASE expressions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fastboot._export.forest import Forest
from fastboot._export.sql.expressions import Expression, Scalar, formula, literal, part, summed, weight

_Parts = list[str | Expression]


def tree_sums(forest: Forest, n_sums: int, cells: Sequence[Scalar]) -> list[Scalar]:
    # A missing cell becomes one beyond every edge, on the side that the split sends it to.
    filled = [
        [formula("coalesce({0}, {1})", cell, gap) for gap in (1e300, -1e300)] for cell in map(part, cells)
    ]
    splits = [
        (filled[cell][is_low], literal(min(edge, 1e299)), low, high)
        for cell, edge, low, high, is_low in zip(*(array.tolist() for array in forest[2:7]), strict=True)
    ]
    terms: list[list[_Parts]] = [[] for _ in range(n_sums)]
    starts = (np.cumsum(forest.sizes) - forest.sizes).tolist()
    for tree, (start, size, target) in enumerate(zip(starts, forest.sizes, forest.targets, strict=True)):
        for output, leaves in enumerate(forest.leaves[start : start + size].T.tolist()):
            cases, last, _ = _cases(0, splits[start - tree : start - tree + size - 1], leaves)
            terms[target + output].append(["CASE", *cases, f" ELSE {last} END"] if cases else [last])
    return [summed(trees) for trees in terms]


def _cases(
    node: int, splits: list[tuple[Expression, str, int, int]], leaves: list[float]
) -> tuple[_Parts, str, int]:
    """The WHEN clauses from this node down, the value for ELSE, and how deeply the CASEs are nested.

    The deeper branch goes on in the same CASE, so that no tree overflows the stack of SQLite's parser.
    """
    if node >= len(splits):
        return [], weight(leaves[node - len(splits)]), 0
    cell, edge, low, high = splits[node]
    inner, rest, sign = _cases(low, splits, leaves), _cases(high, splits, leaves), "<="
    if inner[2] > rest[2]:
        inner, rest, sign = rest, inner, ">"
    value = ["CASE", *inner[0], f" ELSE {inner[1]} END"] if inner[0] else [inner[1]]
    return [" WHEN ", cell, f" {sign} {edge} THEN ", *value, *rest[0]], rest[1], max(inner[2] + 1, rest[2])
