"""Walks from a background row to a row, a column at a time, and the Shapley values that follow (Shapley 1953)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Flags, Places
from fastboot._data import Coding
from fastboot._model.shapley.background import fixed_order


@dataclass(frozen=True, eq=False)
class Walks:
    """Each walk has n_columns + 1 versions of a row: its origin, and then with one more of its `orders` from the row.

    `origins` and `orders` are (n_walks, n_columns). Without `origins`, a column that has not yet joined has no term.
    `before` and `after` are (n_walks, n_names): the versions, numbered through all walks, that differ by just one of
    the user's columns and those derived from it.
    """

    origins: Doubles
    orders: NDArray[np.int32]
    before: Places
    after: Places

    @classmethod
    def of(cls, coding: Coding, numbers: Iterable[int], origins: Doubles) -> Walks:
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
        """The number of versions."""
        return self.orders.size + len(self.orders)

    def joined(self, versions: Places) -> tuple[Places, Flags]:
        """Each one's walk, and (len(versions), n_columns) the cells that it takes from the row."""
        walks, steps = np.divmod(versions, self.orders.shape[1] + 1)
        return walks, self.orders[walks].argsort() < steps[:, None]

    def start(self, scores: Doubles) -> Doubles:
        """The origins' mean score, from any one row's `scores` (n_versions, ...)."""
        return scores[:: self.orders.shape[1] + 1].mean(axis=0)

    def gains(self, scores: Doubles) -> Doubles:
        """(n_rows, n_names, ...) each column's mean gain, from `scores` (n_rows, n_versions, ...)."""
        total = np.zeros(())
        # One by one: the order in which NumPy sums an axis depends on the array's shape.
        for before, after in zip(self.before, self.after, strict=True):
            total = total + (scores.take(after, axis=1) - scores.take(before, axis=1))
        return total / len(self.before)
