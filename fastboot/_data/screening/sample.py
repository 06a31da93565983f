"""Some rows of the table, and how far the rows that are neighbours in each column agree in the target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Places
from fastboot._data.screening.variables import TEXT, Variable

_SAMPLED_ROWS, _CELLS_AT_ONCE = 20_000, 2**16
_MOST_CLASSES = 12
# The standard deviation of the squared difference of two uniform numbers, over its mean.
_SPREAD_OF_RANKS = 1.2


def ranks(values: NDArray[Any]) -> Doubles:
    """Midranks from 0 to 1. Missing cells tie as the highest."""
    _, numbers, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[numbers]


def polynomials(values: Doubles, degree: int) -> Doubles:
    """(n_rows, degree) orthogonal terms of a smooth trend in the ranks of `values`."""
    return np.polynomial.legendre.legvander(2 * ranks(values) - 1, degree)[:, 1:].astype(np.float64)


def standardised(columns: Doubles) -> Doubles:
    """Each of (n_rows, n_columns) gets a mean of 0, and a variance of 1 unless it is constant."""
    centred = columns - columns.mean(axis=0)
    spread = np.sqrt((centred**2).mean(axis=0))
    return centred / np.where(spread > 1e-12, spread, np.inf)


class Agreement(NamedTuple):
    """When the rows are sorted by a column, each ties with the next or is a step below it.

    `in_ties` and `in_steps` add up the disagreement of those pairs in the target, which is 1 for a random pair.
    """

    n_ties: int
    in_ties: float
    n_steps: int
    in_steps: float
    n_missing: int

    @property
    def n_distinct(self) -> int:
        return self.n_steps + 1

    @property
    def correlation(self) -> float:
        """The intraclass correlation: of the target, between rows of equal value."""
        return 1 - self.in_ties / self.n_ties if self.n_ties else 0.0


@dataclass(frozen=True, eq=False)
class Sample:
    """`rows` are in a fixed random order, which breaks ties that in a sorted file would follow the target.

    `y` has their class numbers, or the values of a quantity.
    """

    rows: Places
    y: NDArray[Any]
    has_classes: bool

    @classmethod
    def of(cls, targets: NDArray[Any], has_classes: bool, rows: Places | None = None) -> Sample:
        """Of all rows or only of the given ones."""
        n_rows = len(targets if rows is None else rows)
        drawn = np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLED_ROWS), replace=False)
        drawn = drawn if rows is None else rows[drawn]
        return cls(drawn, targets[drawn], has_classes)

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, chosen: NDArray[Any]) -> Sample:
        """Some of its rows, by flags or by their positions in it."""
        return Sample(self.rows[chosen], self.y[chosen], self.has_classes)

    @cached_property
    def n_classes(self) -> int:
        """1 for a quantity."""
        return int(np.count_nonzero(np.bincount(self.y))) if self.has_classes else 1

    @cached_property
    def _comparable(self) -> NDArray[Any]:
        return self.y if self.has_classes else ranks(self.y)

    @cached_property
    def by_chance(self) -> float:
        """How often two random rows differ in class, or the mean squared difference of their ranks."""
        if self.has_classes:
            return max(1 - float(((np.bincount(self.y) / len(self)) ** 2).sum()), 1e-12)
        return max(2 * float(self._comparable.var()), 1e-12)

    @property
    def spread(self) -> float:
        """The standard deviation of one random pair's disagreement."""
        return (1 / self.by_chance - 1) ** 0.5 if self.has_classes else _SPREAD_OF_RANKS

    @cached_property
    def targets(self) -> Doubles:
        """(n_rows, n) centred: the ranks, or indicators of the commonest classes. Their variances add up to 1."""
        if self.has_classes:
            counts = np.bincount(self.y)
            common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CLASSES)]
            columns = (self.y[:, None] == common[: 1 if len(common) == 2 else None]).astype(np.float64)
        else:
            columns = self._comparable[:, None]
        centred = columns - columns.mean(axis=0)
        return centred / max(float(np.sqrt((centred**2).sum(axis=1).mean())), 1e-12)

    def disagreement(self, first: Places, second: Places) -> Doubles:
        """Of pairs of positions in the sample."""
        steps = self._comparable[first] - self._comparable[second]
        return (steps != 0 if self.has_classes else steps**2) / self.by_chance

    def variance_between(self, labels: NDArray[Any], targets: Doubles | None = None) -> tuple[float, float]:
        """The intraclass correlation by an analysis of variance, and its standard errors above 0.

        `labels` (n_rows,) divide the sampled rows. `targets` stand for the sample's own.
        """
        targets = self.targets if targets is None else targets
        _, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        n_rows, n_levels = len(labels), len(sizes)
        if not 1 < n_levels < n_rows:
            return 0.0, 0.0
        centred = targets - targets.mean(axis=0)
        explained = sum((np.bincount(numbers, column) ** 2 / sizes).sum() for column in centred.T)
        between, within = explained / (n_levels - 1), ((centred**2).sum() - explained) / (n_rows - n_levels)
        ratio = between / max(within, 1e-12)
        # Paulson's normal approximation to the F distribution.
        first, second, root = 2 / (9 * (n_levels - 1)), 2 / (9 * (n_rows - n_levels)), ratio ** (1 / 3)
        z = ((1 - second) * root - (1 - first)) / (first + second * root**2) ** 0.5
        return float((ratio - 1) / (ratio - 1 + n_rows / n_levels)), float(z)

    def differs_by(self, values: Doubles) -> bool:
        """Whether the target's mean seems to differ between the different `values` of all rows."""
        return self.variance_between(values[self.rows])[1] > 2

    def blocks(self, variables: Sequence[Variable]) -> Iterator[Doubles]:
        """Yield the sampled values as (n_variables, n_rows), a few variables at a time."""
        step = 1 + _CELLS_AT_ONCE // len(self)
        for start in range(0, len(variables), step):
            yield np.array([variable.values[self.rows] for variable in variables[start : start + step]])

    def agreements(self, variables: Sequence[Variable]) -> list[Agreement]:
        """Missing cells count as one more value."""
        found: list[Agreement] = []
        for values in self.blocks(variables):
            n_missing = np.isnan(values).sum(axis=1)
            order = np.fmin(values, np.inf, out=values).argsort(kind="stable")
            values = np.take_along_axis(values, order, 1)
            ties = values[:, 1:] == values[:, :-1]
            pairs = self.disagreement(order[:, 1:], order[:, :-1])
            n_ties, in_ties = ties.sum(axis=1), (pairs * ties).sum(axis=1)
            totals = n_ties, in_ties, len(self) - 1 - n_ties, pairs.sum(axis=1) - in_ties, n_missing
            found += map(Agreement, *(total.tolist() for total in totals))
        return found

    def scores(self, variables: Sequence[Variable]) -> Doubles:
        """(n_rows, n_variables) standardised ranks. Levels have no order, so any will do."""
        columns = [ranks(variable.values[self.rows]) for variable in variables]
        return standardised(np.array(columns).reshape(-1, len(self)).T)

    def residuals(self, variables: Sequence[Variable], *terms: Doubles, of: Doubles | None = None) -> Doubles:
        """The `targets`, or the columns `of`, less their least-squares fit on the ordered `variables` and `terms`."""
        columns = self.targets if of is None else of
        ordered = [variable for variable in variables if variable.kind != TEXT or len(variable.levels) == 2]
        inputs = standardised(np.column_stack([self.scores(ordered), *terms]))
        gram = inputs.T @ inputs + 1e-6 * len(self) * np.eye(inputs.shape[1])
        return columns - inputs @ np.linalg.solve(gram, inputs.T @ columns)
