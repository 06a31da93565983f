"""The sets of columns at which a score is read, and the Shapley values that follow (Shapley 1953)."""

from __future__ import annotations

from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Doubles, Flags, Places
from fastboot.engine._background import fixed_order


@dataclass(frozen=True, eq=False)
class Coalitions:
    """Coalition 0 is empty, coalition k + 1 is coalition `parents[k]` with `columns[k]`, and the last is whole.

    `before`, `after` and `weights` are (n_columns, n_gains): the coalitions that differ by just that column, and how
    much the gain from one to the other counts.
    """

    parents: NDArray[np.int32]
    columns: NDArray[np.int32]
    before: Places
    after: Places
    weights: Doubles

    @classmethod
    def all(cls, n_columns: int) -> Coalitions:
        """A coalition's number has a bit for each of its columns."""
        numbers, bits = np.arange(2**n_columns), 1 << np.arange(n_columns)
        highest = np.array([number.bit_length() - 1 for number in range(1, len(numbers))], np.int32)
        before = np.array([numbers[numbers & bit == 0] for bit in bits])
        by_size = [1 / (n_columns * comb(n_columns - 1, size)) for size in range(n_columns)]
        weights = np.array([[by_size[number.bit_count()] for number in row] for row in before.tolist()])
        return cls(
            (numbers[1:] - bits[highest]).astype(np.int32), highest, before, before + bits[:, None], weights
        )

    @classmethod
    def in_orders(cls, n_columns: int, numbers: range) -> Coalitions:
        """Those on the way as the columns join in each of the numbered orders, and in its reverse.

        An order and its reverse put each of two columns first once, so they are exact if no three interact
        (Mitchell, Cooper, Frank and Holmes 2022).
        """
        drawn = [fixed_order(n_columns, 1, number) for number in numbers]
        orders = np.array([order for one in drawn for order in (one, one[::-1])])
        parents = np.arange(orders.size).reshape(orders.shape)
        after = parents + 1
        parents[:, 0] = 0
        before, after = (np.take_along_axis(one, orders.argsort(), 1).T for one in (parents, after))
        weights = np.full(before.shape, 1 / len(orders))
        return cls(parents.ravel().astype(np.int32), orders.ravel().astype(np.int32), before, after, weights)

    def __len__(self) -> int:
        return 1 + len(self.columns)

    @property
    def members(self) -> Flags:
        """(n_coalitions, n_columns)."""
        members = np.zeros((len(self), len(self.before)), bool)
        for number, (parent, column) in enumerate(zip(self.parents, self.columns, strict=True), 1):
            members[number] = members[parent]
            members[number, column] = True
        return members

    def shares(self, scores: Doubles) -> Doubles:
        """(n_rows, n_columns) from each coalition's `scores` (n_rows, n_coalitions)."""
        total = np.zeros((len(scores), len(self.before)))
        # One by one: the order in which NumPy sums an axis depends on the array's shape.
        for before, after, weights in zip(self.before.T, self.after.T, self.weights.T, strict=True):
            total += weights * (scores[:, after] - scores[:, before])
        return total
