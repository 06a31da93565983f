"""From distinct rows, of which the theory speaks, to draws with replacement, which experiments set."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import whole_number
from fastboot._data import Costs, Doubles, cost_matrix
from fastboot._display import Block, Shown
from fastboot.theory._problem import ClassCounts, labelled, read_counts

if TYPE_CHECKING:
    import pandas as pd

# The exact sum fills a table of draws by distinct rows, one line at a time: at most 40 MB.
_MOST_CELLS, _MOST_LINES = 5_000_000, 50_000
_MOST_DRAWS = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class OptimalDraws(Shown):
    """Every split of `size` draws between two classes. Entry d has d draws from the second class."""

    classes: tuple[Any, ...]
    draws: NDArray[np.int64]
    """(size + 1, 2): the draws from each class."""
    distinct: Doubles
    """(size + 1, 2): the expected number of distinct rows of each class."""
    total_cost: Doubles
    """(size + 1,): the expected total cost, which for unit costs is the number of rows misclassified."""
    best: int
    """The number of draws from the second class that costs least."""
    exact: bool
    """False if `total_cost` comes from the second-order expansion."""

    def _columns(self) -> dict[str, NDArray[Any]]:
        columns: dict[str, NDArray[Any]] = {}
        for name, values in (("draws", self.draws), ("distinct", self.distinct)):
            columns |= {
                f"{name}_{label}": column for label, column in zip(self.classes, values.T, strict=True)
            }
        return columns | {"total_cost": self.total_cost}

    def to_frame(self) -> pd.DataFrame:
        """Return one row per split."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def to_dict(self) -> dict[str, Any]:
        """Return every field in plain Python types."""
        return {name: np.asarray(value, dtype=object).tolist() for name, value in vars(self).items()}

    def _blocks(self) -> list[Block]:
        rows = [
            [str(label), str(draws), f"{distinct:.2f}"]
            for label, draws, distinct in zip(
                self.classes, self.draws[self.best], self.distinct[self.best], strict=True
            )
        ]
        return [
            f"Best split of {len(self.draws) - 1} draws with replacement",
            (["class", "draws", "distinct"], rows),
            f"Expected total cost {self.total_cost[self.best]:.6g}{'' if self.exact else ' (approximate)'}.",
        ]


def _unseen_moments(count: int, draws: NDArray[np.int64]) -> tuple[Doubles, Doubles]:
    """Return the exact mean and variance of the number of rows never drawn."""
    from scipy.special import xlog1py

    mean = count * np.exp(xlog1py(draws, -1 / count))
    # The usual form subtracts terms near count^2; this one keeps its digits for large classes.
    pairs = np.expm1(xlog1py(1, -1 / count) + xlog1py(draws, -1 / max(count - 1, 1) ** 2))
    return mean, mean + mean**2 * pairs


def _occupancy(count: int, size: int) -> Doubles:
    """Return P(k distinct rows after d draws) as [d, k]."""
    repeat = np.arange(min(count, size) + 1) / count
    table = np.zeros((size + 1, len(repeat)))
    table[0, 0], fresh = 1, 1 - repeat[:-1]
    for before, after in pairwise(table):
        np.multiply(before, repeat, out=after)
        after[1:] += before[:-1] * fresh
    return table


def _exact_cost(counts: NDArray[np.int64], size: int, costs: Doubles) -> Doubles:
    first, second = (_occupancy(count, size) for count in counts)
    seen = np.arange(first.shape[1])[:, None], np.arange(second.shape[1])
    cost = sum((counts[i] - seen[i]) * costs[i, j] * seen[j] for i, j in np.ndindex(2, 2))
    return np.einsum("ds,ds->d", (first @ (cost / np.maximum(seen[0] + seen[1], 1)))[::-1], second)


def _expanded_cost(seen: Doubles, unseen: Doubles, variance: Doubles, costs: Doubles) -> Doubles:
    """Return f(mean) + f'' variance / 2, summed over the two classes, which are drawn independently."""
    size = seen.sum(axis=1, keepdims=True)
    cost = (unseen @ costs * seen).sum(axis=1, keepdims=True) / size
    slopes = (unseen @ costs - seen @ costs.T - cost) / size
    return cost[:, 0] - ((slopes + costs.diagonal()) * variance / size).sum(axis=1)


def optimal_draws(counts: ClassCounts, size: int, costs: Costs = None) -> OptimalDraws:
    """Predict the paper's Figures 1-4: distinct rows and cost for each split of `size` draws.

    `counts` and `costs` are as in `optimal_proportions`, for two classes. After d draws with replacement
    from S rows, S (1 - (1 - 1/S)^d) are distinct on average. The cost is the expectation of Eq 13 of
    Dupret & Koda (2000) over the distinct rows of both classes. It is exact up to about 2,000 rows
    and draws; beyond, Eq 13 is expanded to second order about the exact means, with the exact variances.
    """
    classes, rows = read_counts(counts)
    if len(classes) != 2 or not rows.all():
        raise ValueError(f"counts must hold two classes, each with at least one row, got {counts!r}")
    size = whole_number("size", size, low=1, high=_MOST_DRAWS)
    matrix = cost_matrix(labelled(costs), classes)
    draws = np.column_stack([np.arange(size, -1, -1), np.arange(size + 1)]).astype(np.int64)
    unseen, variance = np.stack([_unseen_moments(int(rows[k]), draws[:, k]) for k in range(2)], axis=-1)
    distinct = rows - unseen
    exact = size <= _MOST_LINES and size * min(int(rows.max()), size) <= _MOST_CELLS
    cost = _exact_cost(rows, size, matrix) if exact else _expanded_cost(distinct, unseen, variance, matrix)
    return OptimalDraws(classes, draws, distinct, cost, int(cost.argmin()), exact)
