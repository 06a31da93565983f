"""Shuffles of the target that leave the table's structure as it is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Flags, Places
from fastboot._checks import choice
from fastboot._codes import Purpose
from fastboot._data import Dataset
from fastboot.exceptions import InputError
from fastboot.resampling import Draws, Plan, Written

PERMUTE = AUTO, WITHIN, BETWEEN = "auto", "within", "between"
ROWS = "rows"
# A loose level, as overlooking a relation costs far more than assuming one. Sizes within this ratio count as alike.
_RELATED, _LIKE_SIZES = 0.1, 1.25
_FEW_WAYS = 100
# Listed folds with fewer cases each leave too little to shuffle within them.
_FEWEST_PER_FOLD = 4


def _is_constant(values: NDArray[Any], groups: NDArray[Any]) -> NDArray[np.bool_]:
    """For each row, whether its whole group has one value."""
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return np.equal(np.bincount(numbers, values != values[firsts][numbers])[numbers], 0)


def _shuffles(strata: NDArray[Any], seed: int) -> Draws:
    strata = np.unique(strata, return_inverse=True)[1]
    return Draws.of(strata, np.bincount(strata), replace=False, seed=seed, purpose=Purpose.LABELLING)


def _is_related(values: NDArray[Any], targets: NDArray[Any], has_classes: bool) -> bool:
    """Whether the values differ between the classes, or between the fifths of a quantity."""
    from scipy.stats import kruskal

    kinds = targets if has_classes else np.searchsorted(np.quantile(targets, [0.2, 0.4, 0.6, 0.8]), targets)
    samples = [values[kinds == kind] for kind in np.unique(kinds)]
    return bool(np.ptp(values) and len(samples) > 1 and kruskal(*samples).pvalue < _RELATED)


def _unshuffled(targets: NDArray[Any], strata: NDArray[Any], by_group: bool, members: str) -> Iterator[str]:
    """What to say if shuffling the cases' `targets` within their `strata` can change little."""
    from scipy.special import gammaln

    ties = np.unique(np.c_[strata, targets], axis=0, return_counts=True)[1]
    log_ways = gammaln(1 + np.bincount(strata)).sum() - gammaln(1 + ties).sum()
    fixed = _is_constant(targets, strata).mean()
    by_size = f"a case's number of {members} tells its target, so only cases of like size may swap targets"
    remedy = "drop the copies" if members == "copies" else "give one row for each group"
    if fixed == 1 and strata.any():
        raise InputError(f"{by_size}, and that changes nothing; {remedy}")
    if fixed > 0.5 and by_group:
        yield (
            f"{fixed:.0%} of the rows are in groups that have one target, which shuffling within groups cannot change, "
            "so the test may miss what tells groups apart; permute='between' also swaps groups"
        )
    elif fixed > 0.5 and strata.any():
        yield f"{by_size}, and {fixed:.0%} of them keep theirs. The test may miss a real effect; {remedy}"
    if log_ways < np.log(_FEW_WAYS):
        yield f"the targets can be arranged in only {np.exp(log_ways):.0f} ways, so no p-value can be very small"


def _unswapped(sizes: Places) -> Iterator[str]:
    if (alone := sizes[np.bincount(sizes)[sizes] == 1].sum() / sizes.sum()) > 0.5:
        yield (
            f"{alone:.0%} of the rows are in groups that no other equals in size, and so none can be swapped for; "
            "the test may miss what tells groups apart"
        )


def _roles(plan: Plan) -> Places:
    """(n_rows,) the same for rows that each resample treats alike, as are those of one fold."""
    roles = np.zeros(plan.n_rows, np.intp)
    for number in range(plan.n_resamples):
        draws = Written.draws_of(plan, number, number + 1)[0].astype(np.intp) + 1
        roles = np.unique(roles * (draws.max() + 1) + draws, return_inverse=True)[1]
    return roles


@dataclass(frozen=True, eq=False)
class _Carried(Plan):
    """The resamples of `listed`, in which each row takes the part of its `sources` (n_rows,)."""

    listed: Plan
    sources: Places

    @property
    def settings(self) -> dict[str, Any]:
        return self.listed.settings | {"sources": self.sources}

    def counts(self, start: int, stop: int) -> Counts:
        return self.listed.counts(start, stop).take(self.sources, axis=1)

    def held_out(self, start: int, stop: int) -> Flags:
        return self.listed.held_out(start, stop).take(self.sources, axis=1)


@dataclass(frozen=True, eq=False)
class Labellings:
    """Labelling 0 is the true one. A case is some rows that have one target, and must go on having one.

    kind: ROWS, WITHIN or BETWEEN.
    rows: those that have weight. cases: the case of each. firsts: a row of each case, group after group.
    shuffles: of the cases, within their strata.
    swaps: of whole groups of several cases among those of their size, if any; `starts` are their first cases.
    moves_weights: whether weights go with the targets, as they must if they depend on them, or stay with the rows.
    moves_folds: whether listed resamples go with the targets.

    Listed resamples may have been stratified on the true targets, and so must hold the same mix of them after each
    shuffle. Targets are shuffled within the folds, which is exact however those were chosen. Where the folds are too
    small for that, or overlap too much, each target takes its part in the resamples along.
    """

    kind: str
    rows: Places
    cases: Places
    firsts: Places
    shuffles: Draws
    swaps: Draws | None
    starts: Places
    moves_weights: bool
    moves_folds: bool
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset, permute: str, seed: int, listed: Plan | None = None) -> Labellings:
        table, rows = dataset.rows, np.flatnonzero(dataset.weights)
        targets, groups = dataset.targets[rows], table.as_given.groups
        if choice("permute", permute, PERMUTE) != AUTO and groups is None:
            raise InputError(f"permute={permute!r} needs groups")
        units = rows if table.groups is None else table.groups[rows]
        constant = _is_constant(targets, units if groups is None else groups[rows])
        if permute == WITHIN and constant.all():
            raise InputError(
                "permute='within' would change nothing, as each group has one target; leave it out"
            )
        originals = rows if table.duplicates is None else table.duplicates.originals[rows]
        _, leaders, cases = np.unique(
            units if constant.all() else originals, return_index=True, return_inverse=True
        )
        by_group = groups is not None and not constant.all()
        kind = ROWS if groups is None else WITHIN if by_group and permute != BETWEEN else BETWEEN
        has_classes, n_members = bool(dataset.task.n_classes), np.bincount(cases)
        strata: NDArray[Any] = np.zeros(len(leaders), np.intp)
        if groups is not None and by_group:
            strata = groups[rows[leaders]]
        elif _is_related(n_members, targets[leaders], has_classes):
            # A free shuffle would change the targets' mix among the rows.
            strata = (np.log(n_members) / np.log(_LIKE_SIZES)).astype(np.intp)
        if swaps_groups := by_group and kind == BETWEEN:
            warnings = tuple(_unswapped(np.unique(strata, return_counts=True)[1]))
        else:
            warnings = tuple(
                _unshuffled(targets[leaders], strata, by_group, "copies" if groups is None else "rows")
            )
        moves_folds = listed is not None
        if listed is not None and not swaps_groups:
            folds = np.unique(np.c_[strata, _roles(listed)[rows[leaders]]], axis=0, return_inverse=True)[
                1
            ].ravel()
            is_roomy = len(folds) >= _FEWEST_PER_FOLD * (folds.max() + 1)
            if is_roomy and _is_constant(targets[leaders], folds).mean() < 0.5:
                strata, moves_folds = folds, False
        order = np.argsort(strata, kind="stable")
        _, starts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
        swaps = _shuffles(sizes, seed) if swaps_groups else None
        moves_weights = _is_related(dataset.weights[rows], targets, has_classes)
        shuffled = rows, np.argsort(order)[cases], rows[leaders[order]], _shuffles(strata[order], seed)
        return cls(kind, *shuffled, swaps, starts, moves_weights, moves_folds, warnings)

    def _givers(self, number: int) -> Places:
        """For each case, the case whose target it takes."""
        # Two streams for each labelling, or a swap and a shuffle would not be independent.
        given = self.shuffles.orders(2 * number, 2 * number + 1)[0].astype(np.intp)
        if self.swaps is None:
            return given
        sizes, moves = np.diff(self.starts, append=len(given)), np.zeros(len(self.starts), np.intp)
        takers, givers = self.swaps.members, self.swaps.orders(2 * number + 1, 2 * number + 2)[0]
        moves[takers] = self.starts[givers] - self.starts[takers]
        return given + np.repeat(moves, sizes)

    def carried(self, listed: Plan, number: int) -> Plan:
        """The `listed` resamples, as they are in that labelling."""
        if not (number and self.moves_folds):
            return listed
        # A case's rows take the parts of its giver's in turn, so that resamples which divide copies go on doing so.
        sizes, order = np.bincount(self.cases), np.argsort(self.cases, kind="stable")
        starts, cases = sizes.cumsum() - sizes, self.cases[order]
        givers, sources = self._givers(number)[cases], np.arange(listed.n_rows)
        turns = (np.arange(len(cases)) - starts[cases]) % sizes[givers]
        sources[self.rows[order]] = self.rows[order[starts[givers] + turns]]
        return _Carried(listed.n_resamples, listed.n_rows, listed, sources, n_folds=listed.n_folds)

    def applied(self, dataset: Dataset, number: int) -> Dataset:
        if not number:
            return dataset
        givers, targets, weights = (
            self._givers(number)[self.cases],
            dataset.targets.copy(),
            dataset.weights.copy(),
        )
        targets[self.rows] = dataset.targets[self.firsts[givers]]
        if self.moves_weights:
            means = np.bincount(self.cases, weights[self.rows]) / np.bincount(self.cases)
            weights[self.rows] = weights[self.rows] / means[self.cases] * means[givers]
        shuffled = Dataset.of(
            replace(dataset.rows, targets=targets), dataset.coding, dataset.features, weights
        )
        return replace(shuffled, is_judged=dataset.is_judged)
