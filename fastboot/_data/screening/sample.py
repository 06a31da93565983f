"""A random sample of the table's rows, and the statistics that screening computes on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles, Indices
from fastboot._data.screening.variables import TEXT, Variable

_SAMPLED_ROWS, _CELLS_AT_ONCE = 20_000, 2**16
_MOST_CLASSES = 12
# The standard deviation of the squared difference of two uniform numbers, over its mean.
_DISAGREEMENT_SD_OF_RANKS = 1.2


def ranks(values: Array) -> Doubles:
    """Midranks from 0 to 1. Missing cells tie as the highest."""
    _, numbers, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[numbers]


def firsts_of_rows(keys: Array) -> Indices:
    """Where each distinct row of `keys` (n_rows, n) first is. Rows sort far sooner as bytes than by column."""
    cells = np.ascontiguousarray(keys + 0)  # which makes 0 of -0
    return np.sort(np.unique(cells.view(f"V{cells.shape[1] * cells.itemsize}"), return_index=True)[1])


def polynomials(values: Doubles, degree: int) -> Doubles:
    """(n_rows, degree) orthogonal terms of a smooth trend in the ranks of `values`."""
    return np.polynomial.legendre.legvander(2 * ranks(values) - 1, degree)[:, 1:].astype(np.float64)


def standardised(columns: Doubles) -> Doubles:
    """Each of (n_rows, n_columns) gets a mean of 0, and a variance of 1 unless it is constant."""
    centred = columns - columns.mean(axis=0)
    sd = np.sqrt((centred**2).mean(axis=0))
    return centred / np.where(sd > 1e-12, sd, np.inf)


class Agreement(NamedTuple):
    """How far rows that are neighbours in a column agree in the target.

    Sorted by the column, each row either ties with the next or is a step below it. The disagreements are sums over
    those pairs, scaled so that a random pair contributes 1 on average.
    """

    n_ties: int
    tie_disagreement: float
    n_steps: int
    step_disagreement: float
    n_missing: int

    @property
    def n_distinct(self) -> int:
        return self.n_steps + 1

    @property
    def icc(self) -> float:
        """The intraclass correlation of the target, between rows of equal value."""
        return 1 - self.tie_disagreement / self.n_ties if self.n_ties else 0.0


class Anova(NamedTuple):
    """A one-way analysis of variance: the intraclass correlation, and the F statistic as a normal deviate."""

    icc: float
    z: float


@dataclass(frozen=True, eq=False)
class Sample:
    """`rows` are in a fixed random order, which breaks the ties that in a sorted file would follow the target.

    `y` holds their targets: class numbers if it `is_categorical`, and otherwise numbers of which the order counts.
    """

    rows: Indices
    y: Array
    is_categorical: bool
    _agreements: dict[Variable, Agreement] = field(default_factory=dict)
    _ranks: dict[Variable, Doubles] = field(default_factory=dict)

    @classmethod
    def of(cls, targets: Array, is_categorical: bool, rows: Indices | None = None) -> Sample:
        """Draw from all rows, or only from the given ones."""
        n_rows = len(targets if rows is None else rows)
        drawn = np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLED_ROWS), replace=False)
        drawn = drawn if rows is None else rows[drawn]
        return cls(drawn, targets[drawn], is_categorical)

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, chosen: Array) -> Sample:
        """Some of its rows, by flags or by their positions in it."""
        return Sample(self.rows[chosen], self.y[chosen], self.is_categorical)

    def one_row_each(self, keys: Array) -> Sample:
        """The first of its rows with each distinct key. `keys` has an entry, or a row, for each of them."""
        return self.where(firsts_of_rows(np.column_stack([keys])))

    def values(self, variable: Variable) -> Doubles:
        return variable.values[self.rows]

    def filled(self, variable: Variable) -> Sample:
        """Its rows in which the `variable` is not missing."""
        return self.where(~np.isnan(self.values(variable)))

    @cached_property
    def n_classes(self) -> int:
        """1 for an ordered target."""
        return int(np.count_nonzero(np.bincount(self.y))) if self.is_categorical else 1

    @cached_property
    def _comparable(self) -> Array:
        return self.y if self.is_categorical else ranks(self.y)

    @cached_property
    def chance_disagreement(self) -> float:
        """How often two random rows differ in class, or the mean squared difference of their ranks."""
        if self.is_categorical:
            return max(1 - float(((np.bincount(self.y) / len(self)) ** 2).sum()), 1e-12)
        return max(2 * float(self._comparable.var()), 1e-12)

    @property
    def disagreement_sd(self) -> float:
        """The standard deviation of one random pair's disagreement."""
        return (1 / self.chance_disagreement - 1) ** 0.5 if self.is_categorical else _DISAGREEMENT_SD_OF_RANKS

    @cached_property
    def y_scores(self) -> Doubles:
        """(n_rows, n) centred: the ranks, or indicators of the commonest classes. Their variances add up to 1."""
        if self.is_categorical:
            counts = np.bincount(self.y)
            common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CLASSES)]
            columns = (self.y[:, None] == common[: 1 if len(common) == 2 else None]).astype(np.float64)
        else:
            columns = self._comparable[:, None]
        centred = columns - columns.mean(axis=0)
        return centred / max(float(np.sqrt((centred**2).sum(axis=1).mean())), 1e-12)

    def anova(self, labels: Array, scores: Doubles | None = None) -> Anova:
        """Compare `scores`, by default the `y_scores`, between the groups that (n_rows,) `labels` make."""
        scores = self.y_scores if scores is None else scores
        _, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        n_rows, n_levels = len(labels), len(sizes)
        if not 1 < n_levels < n_rows:
            return Anova(0.0, 0.0)
        centred = scores - scores.mean(axis=0)
        explained = sum((np.bincount(numbers, column) ** 2 / sizes).sum() for column in centred.T)
        between, within = explained / (n_levels - 1), ((centred**2).sum() - explained) / (n_rows - n_levels)
        f = between / max(within, 1e-12)
        # Paulson's normal approximation to the F distribution.
        first, second, root = 2 / (9 * (n_levels - 1)), 2 / (9 * (n_rows - n_levels)), f ** (1 / 3)
        z = ((1 - second) * root - (1 - first)) / (first + second * root**2) ** 0.5
        return Anova(float((f - 1) / (f - 1 + n_rows / n_levels)), float(z))

    def differs_by(self, variable: Variable) -> bool:
        """Whether the target's mean seems to differ between the values of the `variable`."""
        return self.anova(self.values(variable)).z > 2

    def largest_trend(self, variables: Sequence[Variable]) -> float:
        """The largest z statistic of a rank correlation between the target and one of the `variables`."""
        return float(np.abs(self.rank_scores(variables).T @ self.y_scores).max() / len(self) ** 0.5)

    def blocks(self, variables: Sequence[Variable]) -> Iterator[Doubles]:
        """Yield the sampled values as (n_variables, n_rows), a few variables at a time."""
        step = 1 + _CELLS_AT_ONCE // len(self)
        for start in range(0, len(variables), step):
            yield np.array([self.values(variable) for variable in variables[start : start + step]])

    def agreements(self, variables: Sequence[Variable]) -> list[Agreement]:
        """Missing cells count as one more value. Each is computed once, and many together are the quicker."""
        new = [variable for variable in variables if variable not in self._agreements]
        found = (agreement for values in self.blocks(new) for agreement in self._agreements_in(values))
        self._agreements.update(zip(new, found, strict=True))
        return [self._agreements[variable] for variable in variables]

    def agreement(self, variable: Variable) -> Agreement:
        return self._agreements.get(variable) or self.agreements([variable])[0]

    def _agreements_in(self, values: Doubles) -> Iterator[Agreement]:
        n_missing = np.isnan(values).sum(axis=1)
        order = np.fmin(values, np.inf, out=values).argsort()
        values = np.take_along_axis(values, order, 1)
        ties = values[:, 1:] == values[:, :-1]
        # Ties keep the sample's order. Two quick sorts take a quarter of the time of a stable one.
        order[:, 1:] += np.cumsum(~ties, axis=1) * len(self)
        order.sort()
        order %= len(self)
        changes = self._comparable[order[:, 1:]] - self._comparable[order[:, :-1]]
        disagreements = (changes != 0 if self.is_categorical else changes**2) / self.chance_disagreement
        n_ties, in_ties = ties.sum(axis=1), (disagreements * ties).sum(axis=1)
        totals = n_ties, in_ties, len(self) - 1 - n_ties, disagreements.sum(axis=1) - in_ties, n_missing
        return map(Agreement, *(total.tolist() for total in totals))

    def rank_scores(self, variables: Sequence[Variable]) -> Doubles:
        """(n_rows, n_variables) standardised ranks. Levels have no order, so any will do."""
        self._ranks.update({new: ranks(self.values(new)) for new in variables if new not in self._ranks})
        columns = [self._ranks[variable] for variable in variables]
        return standardised(np.array(columns).reshape(-1, len(self)).T)

    def residuals(self, variables: Sequence[Variable], *terms: Doubles, of: Doubles | None = None) -> Doubles:
        """The `y_scores`, or the columns `of`, less their least-squares fit on `terms` and the ordered `variables`."""
        columns = self.y_scores if of is None else of
        ordered = [variable for variable in variables if variable.kind != TEXT or len(variable.levels) == 2]
        inputs = standardised(np.column_stack([self.rank_scores(ordered), *terms]))
        gram = inputs.T @ inputs + 1e-6 * len(self) * np.eye(inputs.shape[1])
        return columns - inputs @ np.linalg.solve(gram, inputs.T @ columns)
