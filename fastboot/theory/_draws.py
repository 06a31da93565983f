"""The best split of draws with replacement between two classes. The theory itself counts distinct rows."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._checks import whole_number
from fastboot._display import Passage, Shown
from fastboot._outcomes import Costs, cost_matrix
from fastboot.exceptions import InputError
from fastboot.theory._problem import ClassCounts, labelled, read_counts

if TYPE_CHECKING:
    import pandas as pd

# The exact sum fills a table of draws by distinct rows, one line at a time: at most 40 MB.
_MOST_CELLS, _MOST_LINES = 5_000_000, 50_000
_MOST_DRAWS = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class OptimalDraws(Shown):
    """The expected cost of every split of `size` draws with replacement between two classes.

    `optimal_draws` makes it. Print it for the best split. Entry d of each array has d draws from the second class.

    Attributes
    ----------
    classes : tuple
        The two labels, in sorted order.
    draws : array of shape (size + 1, 2)
        The draws from each class.
    distinct : array of shape (size + 1, 2)
        The expected number of distinct rows of each class among them.
    total_cost : array of shape (size + 1,)
        The expected total cost, which with the default costs is the number of rows misclassified.
    best : int
        The number of draws from the second class that costs least.
    exact : bool
        False if the problem was too large for the exact sum, and `total_cost` comes from a second-order expansion.
    """

    classes: tuple[Any, ...]
    draws: NDArray[np.int64]
    distinct: Doubles
    total_cost: Doubles
    best: int
    exact: bool

    def _columns(self) -> dict[str, Array]:
        columns: dict[str, Array] = {}
        for name, values in (("draws", self.draws), ("distinct", self.distinct)):
            columns |= {f"{name}_{label}": values[:, k] for k, label in enumerate(self.classes)}
        return columns | {"total_cost": self.total_cost}

    def to_frame(self) -> pd.DataFrame:
        """Return the splits as a table.

        Returns
        -------
        pandas.DataFrame
            One row for each split, with ``draws_<label>`` and ``distinct_<label>`` for each class, and `total_cost`.
        """
        import pandas as pd

        return pd.DataFrame(self._columns())

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes in plain Python types.

        Returns
        -------
        dict
            One key for each attribute, with lists for arrays.
        """
        return {name: np.asarray(value, dtype=object).tolist() for name, value in vars(self).items()}

    def _passages(self) -> list[Passage]:
        draws, distinct = self.draws[self.best], self.distinct[self.best]
        rows = [[str(label), str(draws[k]), f"{distinct[k]:.2f}"] for k, label in enumerate(self.classes)]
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
    """Find the split of `size` draws with replacement between two classes that costs least.

    The cost is that of the minimum-assumption learner, which knows the distinct rows that were drawn, and guesses the
    class of any other row in proportion to them. This predicts the experiment of the paper's Figures 1-4.

    Parameters
    ----------
    counts : dict or array of shape (2,)
        The rows at hand of each class, as ``{label: count}`` or a list. Labels are put in sorted order; those of a list
        are 0 and 1.
    size : int
        The number of draws, up to 10,000,000. It may exceed the number of rows.
    costs : dict or array of shape (2, 2), optional
        ``{label: cost of misclassifying it}``, ``{(true, predicted): cost}``, or a matrix with the true classes as
        rows, in sorted order. Mistakes that a dict leaves out cost 1, as all do by default.

    Returns
    -------
    OptimalDraws
        The distinct rows and the cost of every split. Its `best` is the number of draws from the second class.

    See Also
    --------
    optimal_proportions : The best mix of distinct rows.

    Notes
    -----
    Section 4.7 of the paper compares a share of distinct rows with the experiment's share of draws. These differ: d
    draws from S rows give ``S * (1 - (1 - 1/S)**d)`` distinct ones on average. So this function takes the expectation
    of the cost (Eq 13) over the numbers of distinct rows of both classes, for every split of the draws.

    The sum is exact up to about 2,000 draws, and up to 50,000 if the draws times the rows of the larger class are at
    most 5,000,000. Beyond that, Eq 13 is expanded to second order about the exact means, with the exact variances, and
    the result's `exact` is False.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    Sections 3.3 to 3.5 and 4.7.

    Examples
    --------
    The paper's symmetry problem has 56 and 8 rows. It observed the best results with 12 to 20 of 64 draws from the rare
    class, and with 24 to 40 of 128:

    >>> from fastboot.theory import optimal_draws
    >>> optimal_draws([56, 8], size=64).best, optimal_draws([56, 8], size=128).best
    (12, 25)
    """
    classes, rows = read_counts(counts)
    if len(classes) != 2 or not rows.all():
        raise InputError(f"counts must hold two classes, each with at least one row, got {counts!r}")
    size = whole_number("size", size, low=1, high=_MOST_DRAWS)
    matrix = cost_matrix(labelled(costs), classes)
    draws = np.column_stack([np.arange(size, -1, -1), np.arange(size + 1)]).astype(np.int64)
    unseen, variance = np.stack([_unseen_moments(int(rows[k]), draws[:, k]) for k in range(2)], axis=-1)
    distinct = rows - unseen
    exact = size <= _MOST_LINES and size * min(int(rows.max()), size) <= _MOST_CELLS
    cost = _exact_cost(rows, size, matrix) if exact else _expanded_cost(distinct, unseen, variance, matrix)
    return OptimalDraws(classes, draws, distinct, cost, int(cost.argmin()), exact)
