"""Permutation sampling of Shapley values (Shapley 1953): a background row becomes the row, a column at a time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Flags, Indices
from fastboot._data import Coding
from fastboot._model.shapley.background import fixed_order


@dataclass(frozen=True, eq=False)
class Permutations:
    """Each permutation has n_columns + 1 coalitions: none of the row's cells, and then one more at a time.

    origins: (n_permutations, n_columns) the background rows, which give the other cells. If there are none, a column
        that has not yet joined has no term.
    orders: (n_permutations, n_columns) the order in which the coded columns join.
    before, after: (n_permutations, n_names) the coalitions, numbered through all permutations, that differ by just one
        of the user's columns and those derived from it.
    """

    origins: Doubles
    orders: NDArray[np.int32]
    before: Indices
    after: Indices

    @classmethod
    def of(cls, coding: Coding, numbers: Iterable[int], origins: Doubles) -> Permutations:
        """From each origin, if there are any, in one of the numbered orders and in its reverse.

        An order and its reverse put each of two columns first once, so they are exact if no three interact
        (Mitchell, Cooper, Frank and Holmes 2022).
        """
        drawn = [fixed_order(len(coding.names), 1, number) for number in numbers]
        joining = np.array([order for forward in drawn for order in (forward, forward[::-1])])
        turns, sizes = joining.argsort(), np.bincount(coding.sources)
        orders = turns[:, coding.sources].argsort(kind="stable").astype(np.int32)
        after = np.take_along_axis(sizes[joining].cumsum(axis=1), turns, 1)
        after += np.arange(len(orders))[:, None] * (len(coding.columns) + 1)
        return cls(origins.repeat(2, axis=0), orders, after - sizes, after)

    def __len__(self) -> int:
        """The number of coalitions."""
        return self.orders.size + len(self.orders)

    def joined(self, coalitions: Indices) -> tuple[Indices, Flags]:
        """Each one's permutation, and (n, n_columns) the cells that it takes from the row."""
        numbers, steps = np.divmod(coalitions, self.orders.shape[1] + 1)
        return numbers, self.orders[numbers].argsort() < steps[:, None]

    def start(self, scores: Doubles) -> Doubles:
        """The origins' mean score, from any one row's `scores` (n_coalitions, ...)."""
        return scores[:: self.orders.shape[1] + 1].mean(axis=0)

    def gains(self, scores: Doubles) -> Doubles:
        """(n_rows, n_names, ...) the mean marginal contributions, from `scores` (n_rows, n_coalitions, ...)."""
        total = np.zeros(())
        # One by one: the order in which NumPy sums an axis depends on the array's shape.
        for before, after in zip(self.before, self.after, strict=True):
            total = total + (scores.take(after, axis=1) - scores.take(before, axis=1))
        return total / len(self.before)
