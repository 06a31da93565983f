"""Shuffles of the target that leave the table's structure as it is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import choice
from fastboot._codes import Purpose
from fastboot._data import Dataset, Places
from fastboot.resampling import Draws

PERMUTE = AUTO, WITHIN, BETWEEN = "auto", "within", "between"
ROWS = "rows"


def _is_constant(values: NDArray[Any], groups: NDArray[Any]) -> NDArray[np.bool_]:
    """For each row, whether its whole group has one value."""
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return np.equal(np.bincount(numbers, values != values[firsts][numbers])[numbers], 0)


def _shuffles(strata: NDArray[Any], seed: int) -> Draws:
    strata = np.unique(strata, return_inverse=True)[1]
    return Draws.of(strata, np.bincount(strata), replace=False, seed=seed, purpose=Purpose.LABELLING)


@dataclass(frozen=True, eq=False)
class Labellings:
    """Labelling 0 is the true one. A case is some rows that have one target, and must go on having one.

    kind: ROWS, WITHIN or BETWEEN.
    rows: those that have weight. cases: the case of each. firsts: a row of each case, group after group.
    shuffles: of the cases, within their strata.
    swaps: of whole groups of several cases among those of their size, if any; `starts` are their first cases.
    moves_weights: whether the weights are a function of the class, and so go with the labels.
    """

    kind: str
    rows: Places
    cases: Places
    firsts: Places
    shuffles: Draws
    swaps: Draws | None
    starts: Places
    moves_weights: bool
    remarks: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset, permute: str, seed: int) -> Labellings:
        table, rows = dataset.rows, np.flatnonzero(dataset.weights)
        targets, groups = dataset.targets[rows], table.as_given.groups
        if choice("permute", permute, PERMUTE) != AUTO and groups is None:
            raise ValueError(f"permute={permute!r} needs groups")
        units = rows if table.groups is None else table.groups[rows]
        constant = _is_constant(targets, units if groups is None else groups[rows])
        if permute == WITHIN and constant.all():
            raise ValueError(
                "permute='within' would change nothing, as each group has one target; leave it out"
            )
        kind = ROWS if groups is None else BETWEEN if constant.all() or permute == BETWEEN else WITHIN
        originals = rows if table.copying is None else table.copying.originals[rows]
        _, leaders, cases = np.unique(
            units if constant.all() else originals, return_index=True, return_inverse=True
        )
        strata = (
            np.zeros(len(leaders), np.intp) if groups is None or constant.all() else groups[rows[leaders]]
        )
        order = np.argsort(strata, kind="stable")
        _, starts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
        swaps = _shuffles(sizes, seed) if kind == BETWEEN and not constant.all() else None

        remarks: tuple[str, ...] = ()
        if kind == WITHIN and permute == AUTO and constant.mean() > 0.5:
            remarks = (
                f"{constant.mean():.0%} of the rows are in groups that have one target, which shuffling within groups "
                "cannot change, so the test may miss what tells groups apart; permute='between' also swaps groups",
            )
        elif swaps is not None and (alone := sizes[np.bincount(sizes)[sizes] == 1].sum() / sizes.sum()) > 0.5:
            remarks = (
                f"{alone:.0%} of the rows are in groups that no other equals in size, and so none can be swapped for; "
                "the test may miss what tells groups apart",
            )
        by_class = bool(dataset.task.n_classes) and _is_constant(dataset.weights[rows], targets).all()
        shuffled = rows, np.argsort(order)[cases], rows[leaders[order]], _shuffles(strata[order], seed)
        return cls(kind, *shuffled, swaps, starts, bool(by_class), remarks)

    def donors(self, number: int) -> Places:
        """For each of `rows`, the row whose target it takes."""
        # Two streams for each labelling, or a swap and a shuffle would not be independent.
        given = self.shuffles.orders(2 * number, 2 * number + 1)[0]
        if self.swaps is not None:
            sizes, moves = np.diff(self.starts, append=len(given)), np.zeros(len(self.starts), np.intp)
            takers, givers = self.swaps.members, self.swaps.orders(2 * number + 1, 2 * number + 2)[0]
            moves[takers] = self.starts[givers] - self.starts[takers]
            given = given + np.repeat(moves, sizes)
        return self.firsts[given[self.cases]]

    def applied(self, dataset: Dataset, number: int) -> Dataset:
        if not number:
            return dataset
        donors = np.arange(dataset.n_rows)
        donors[self.rows] = self.donors(number)
        weights = dataset.weights[donors] if self.moves_weights else dataset.weights
        rows = replace(dataset.rows, targets=dataset.targets[donors])
        return Dataset.of(rows, dataset.coding, dataset.features, weights)
