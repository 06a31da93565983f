"""Restricted permutations of the target, which keep the table's groups, duplicates, weights and folds exchangeable."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastboot._arrays import Array, Counts, Flags, Indices
from fastboot._checks import choice
from fastboot._choices import PERMUTE
from fastboot._codes import Purpose
from fastboot._data import Dataset
from fastboot.exceptions import InputError
from fastboot.resampling import Draws, Plan, ResampleMatrix, unit_of_rows

AUTO, WITHIN, BETWEEN = PERMUTE
ROWS = "rows"
# A lenient significance level, as overlooking an association costs far more than assuming one.
_ASSOCIATION_LEVEL = 0.1
# Cases whose sizes are within this ratio share a stratum.
_SIZE_RATIO = 1.25
_FEW_PERMUTATIONS = 100
# Listed folds with fewer cases each leave too little to permute within them.
_FEWEST_PER_FOLD = 4


def _is_constant(values: Array, groups: Array) -> Flags:
    """For each row, whether its whole group has one value."""
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return np.equal(np.bincount(numbers, values != values[firsts][numbers])[numbers], 0)


def _permutations(strata: Array, seed: int) -> Draws:
    return Draws.permutations(np.unique(strata, return_inverse=True)[1], seed, purpose=Purpose.LABELLING)


def _is_associated(values: Array, targets: Array, is_categorical: bool) -> bool:
    """Whether the values differ between the classes, or the quintiles of a quantity, by the Kruskal-Wallis test."""
    # As a rule they are all alike, and the import takes longer than a small table's permutations.
    if not np.ptp(values):
        return False
    from scipy.stats import kruskal

    if not is_categorical:
        targets = np.searchsorted(np.quantile(targets, [0.2, 0.4, 0.6, 0.8]), targets)
    samples = [values[targets == level] for level in np.unique(targets)]
    return bool(len(samples) > 1 and kruskal(*samples).pvalue < _ASSOCIATION_LEVEL)


def _low_power_warnings(
    targets: Array, strata: Array, within_groups: bool, has_groups: bool
) -> Iterator[str]:
    """Yield a warning if permuting the cases' `targets` within their `strata` can change little."""
    from scipy.special import gammaln

    ties = np.unique(np.c_[strata, targets], axis=0, return_counts=True)[1]
    log_n_permutations = gammaln(1 + np.bincount(strata)).sum() - gammaln(1 + ties).sum()
    fixed_share = _is_constant(targets, strata).mean()
    members = "rows" if has_groups else "duplicates"
    by_size = f"a case's number of {members} predicts its target, so only cases of like size may swap targets"
    remedy = "give one row for each group" if has_groups else "drop the duplicates"
    if fixed_share == 1 and strata.any():
        raise InputError(f"{by_size}, and that changes nothing; {remedy}")
    if fixed_share > 0.5 and within_groups:
        yield (
            f"{fixed_share:.0%} of the rows are in groups that have one target, which permuting within groups cannot "
            "change, so the test may miss what tells groups apart; permute='between' also swaps groups"
        )
    elif fixed_share > 0.5 and strata.any():
        yield f"{by_size}, and {fixed_share:.0%} of them keep theirs. The test may miss a real effect; {remedy}"
    if log_n_permutations < np.log(_FEW_PERMUTATIONS):
        n_ways = np.exp(log_n_permutations)
        yield f"the targets can be arranged in only {n_ways:.0f} ways, so no p-value can be very small"


def _unique_size_warnings(group_sizes: Indices) -> Iterator[str]:
    is_unique = np.bincount(group_sizes)[group_sizes] == 1
    if (fixed_share := group_sizes[is_unique].sum() / group_sizes.sum()) > 0.5:
        yield (
            f"{fixed_share:.0%} of the rows are in groups of a size that no other has, which cannot be swapped; "
            "the test may miss what tells groups apart"
        )


def _within_folds(strata: Array, targets: Array, listed: Plan, rows: Indices) -> Indices | None:
    """Divide the `strata` of some `rows` by fold; None if that would leave too little to permute.

    A fold is here a set of rows that every resample treats alike.
    """
    folds = np.zeros(listed.n_rows, np.intp)
    for number in range(listed.n_resamples):
        draws = ResampleMatrix.draws_of(listed, number, number + 1)[0].astype(np.intp) + 1
        folds = np.unique(folds * (draws.max() + 1) + draws, return_inverse=True)[1]
    finer = np.unique(np.c_[strata, folds[rows]], axis=0, return_inverse=True)[1].ravel()
    are_large_enough = len(finer) >= _FEWEST_PER_FOLD * (finer.max() + 1)
    return finer if are_large_enough and _is_constant(targets, finer).mean() < 0.5 else None


@dataclass(frozen=True, eq=False)
class _PermutedPlan(Plan):
    """The resamples of `listed`, in which each row is drawn or held out as its row in `sources` (n_rows,) was."""

    listed: Plan
    sources: Indices

    @property
    def settings(self) -> dict[str, Any]:
        return self.listed.settings | {"sources": self.sources}

    def counts(self, start: int, stop: int) -> Counts:
        return self.listed.counts(start, stop).take(self.sources, axis=1)

    def held_out(self, start: int, stop: int) -> Flags:
        return self.listed.held_out(start, stop).take(self.sources, axis=1)


class TargetPermutations:
    """Any permutation of a table's target, by its number. Number 0 is the true target.

    What is permuted is the case: some rows that share one target and must go on sharing it. That is a row with its
    duplicates, or a whole group if each group has one target.

    Resamples that the user `listed` may have been stratified on the true target, and so must hold the same mix of
    targets after each permutation. Targets are permuted within the folds, which is exact however those were chosen.
    Where the folds are too small for that, or overlap too much, the folds are permuted along with the targets.

    kind: ROWS, WITHIN or BETWEEN.
    moves_folds: whether listed resamples are permuted along with the targets.
    """

    def __init__(self, dataset: Dataset, permute: str, seed: int, listed: Plan | None = None) -> None:
        table, rows = dataset.rows, np.flatnonzero(dataset.weights)
        targets, groups = table.screened[rows], table.as_given.groups
        if choice("permute", permute, PERMUTE) != AUTO and groups is None:
            raise InputError(f"permute={permute!r} needs groups")
        units = unit_of_rows(table)[rows]
        has_one_target_each = _is_constant(targets, units if groups is None else groups[rows]).all()
        if permute == WITHIN and has_one_target_each:
            raise InputError(
                "permute='within' would change nothing, as each group has one target; leave it out"
            )
        originals = rows if table.duplicates is None else table.duplicates.originals[rows]
        case_keys = units if has_one_target_each else originals
        _, firsts, cases = np.unique(case_keys, return_index=True, return_inverse=True)
        case_rows, case_targets, case_sizes = rows[firsts], targets[firsts], np.bincount(cases)

        # Cases exchange targets only within their strata.
        is_categorical = dataset.outcome.is_categorical
        strata: Array = np.zeros(len(case_rows), np.intp)
        self.kind, within_groups = (ROWS if groups is None else BETWEEN), False
        if groups is not None and not has_one_target_each:
            self.kind, within_groups = (BETWEEN if permute == BETWEEN else WITHIN), True
            strata = groups[case_rows]
        elif _is_associated(case_sizes, case_targets, is_categorical):
            # An unrestricted permutation would change the mix of targets among the rows.
            strata = (np.log(case_sizes) / np.log(_SIZE_RATIO)).astype(np.intp)

        self.moves_folds = listed is not None
        if swaps_groups := within_groups and permute == BETWEEN:
            self.warnings = tuple(_unique_size_warnings(np.unique(strata, return_counts=True)[1]))
        else:
            has_groups = groups is not None
            self.warnings = tuple(_low_power_warnings(case_targets, strata, within_groups, has_groups))
            if listed and (finer := _within_folds(strata, case_targets, listed, case_rows)) is not None:
                strata, self.moves_folds = finer, False

        # From here on, the cases are numbered stratum by stratum.
        order = np.argsort(strata, kind="stable")
        self._rows, self._cases, self._case_rows = rows, np.argsort(order)[cases], case_rows[order]
        self._within_strata = _permutations(strata[order], seed)
        _, self._starts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
        self._between_groups = _permutations(sizes, seed) if swaps_groups else None
        # Weights that depend on the target must go with it.
        self._moves_weights = _is_associated(dataset.weights[rows], targets, is_categorical)

    def _donors(self, number: int) -> Indices:
        """For each case, the case whose target it takes."""
        # Two random streams for each permutation, so that those within and between groups are independent.
        donors = self._within_strata.orders(2 * number, 2 * number + 1)[0].astype(np.intp)
        if (between := self._between_groups) is None:
            return donors
        donor_groups = between.orders(2 * number + 1, 2 * number + 2)[0]
        offsets = np.zeros(len(self._starts), np.intp)
        offsets[between.members] = self._starts[donor_groups] - self._starts[between.members]
        return donors + np.repeat(offsets, np.diff(self._starts, append=len(donors)))

    def permuted_plan(self, listed: Plan, number: int) -> Plan:
        if number == 0 or not self.moves_folds:
            return listed
        # A case's rows stand in for its donor's in turn, so that resamples which divide duplicates go on doing so.
        sizes, order = np.bincount(self._cases), np.argsort(self._cases, kind="stable")
        starts, cases = sizes.cumsum() - sizes, self._cases[order]
        donors, sources = self._donors(number)[cases], np.arange(listed.n_rows)
        turns = (np.arange(len(cases)) - starts[cases]) % sizes[donors]
        sources[self._rows[order]] = self._rows[order[starts[donors] + turns]]
        return _PermutedPlan(listed.n_resamples, listed.n_rows, listed, sources, n_folds=listed.n_folds)

    def permuted_dataset(self, dataset: Dataset, number: int) -> Dataset:
        if number == 0:
            return dataset
        rows, cases, donors = self._rows, self._cases, self._donors(number)[self._cases]
        targets, weights = dataset.targets.copy(), dataset.weights.copy()
        targets[rows] = dataset.targets[self._case_rows[donors]]
        if self._moves_weights:
            means = np.bincount(cases, weights[rows]) / np.bincount(cases)
            weights[rows] = weights[rows] / means[cases] * means[donors]
        table = replace(dataset.rows, targets=targets)
        permuted = Dataset.of(table, dataset.coding, dataset.features, weights)
        return replace(permuted, is_judged=dataset.is_judged)
