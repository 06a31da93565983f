"""Rows that are copies of one original are made a group, so that no fit is judged on a row that it trained on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Flags, Places
from fastboot._checks import choice, plain
from fastboot._data.related_rows.originals import count_originals
from fastboot._outcomes import Task
from fastboot._text import Serious
from fastboot.exceptions import InputError

COPIES = AUTO, TOGETHER, APART = "auto", "together", "apart"
# Groups that copies link into one larger than this share of the rows leave too little to judge by.
_LARGEST_GROUP = 0.5
_CHANGED_SHARE = 1.05

Groups = NDArray[np.int32] | None


def joined_groups(groups: NDArray[np.int32], partners: Places) -> Groups:
    """Join each row's group to that of its partner, another row. None if one would then hold most rows."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_groups, ends = int(groups.max()) + 1, (groups, groups[partners])
    links = coo_array((np.ones(len(groups)), ends), shape=(n_groups, n_groups))
    joined = connected_components(links, directed=False)[1].astype(np.int32)[groups]
    is_useful = np.bincount(joined).max() <= max(_LARGEST_GROUP * len(joined), np.bincount(groups).max())
    return joined if is_useful else None


@dataclass(frozen=True, eq=False)
class Duplicates:
    """What was found. `originals` (n_rows,) is the first row that each is a copy of, or itself.

    groups: those that the user gave, if any.
    is_asked: whether the user asked for copies to stay together, so that it needs no warning and must be done.
    are_left_out: whether the copies have been given no weight, as they had changed the class mix.
    """

    originals: Places
    groups: Groups
    is_asked: bool
    are_left_out: bool = False

    @classmethod
    def find(
        cls,
        copies: str,
        firsts: NDArray[np.int32],
        values: Doubles,
        targets: NDArray[Any],
        task: Task,
        groups: Groups,
        weights: Doubles,
    ) -> Duplicates | None:
        """`firsts` (n_rows,) is the first row identical to each. None if no two rows need to be kept together."""
        originals = np.arange(len(firsts))
        if choice("copies", copies, COPIES) == APART or np.array_equal(firsts, originals):
            return None
        # Identical rows of one group are together already, and count as one case.
        rows = np.flatnonzero(weights)
        keys = firsts[rows].astype(np.int64) * len(firsts) + (rows if groups is None else groups[rows])
        _, leaders, case_of = np.unique(keys, return_index=True, return_inverse=True)
        cases = rows[leaders]
        distinct, starts, sizes = np.unique(firsts[cases], return_index=True, return_counts=True)
        counts = np.ones_like(sizes)
        if copies == AUTO:
            counts = count_originals(values[distinct], targets[distinct], bool(task.n_classes), sizes)
        if np.array_equal(counts, sizes):
            return None
        start, count = np.repeat(starts, sizes), np.repeat(counts, sizes)
        originals[rows] = cases[start + (np.arange(len(cases)) - start) % count][case_of]
        return cls(originals, groups, copies == TOGETHER)

    @property
    def is_original(self) -> Flags:
        return np.equal(self.originals, np.arange(len(self.originals)))

    @property
    def n_copies(self) -> int:
        return int(np.count_nonzero(~self.is_original))

    def joined(self, task: Task, targets: NDArray[Any]) -> Groups:
        """The groups that keep whole both the user's and each original's copies, as far as that leaves enough."""
        originals = self.originals
        if task.n_classes and not self.is_asked:
            # No fit could both learn and be judged on a class of one original.
            is_alone = np.bincount(targets[self.is_original], minlength=task.n_classes)[targets] == 1
            originals = np.where(is_alone, np.arange(len(targets)), originals)
        if self.groups is None:
            return np.unique(originals, return_inverse=True)[1].astype(np.int32)

        if (joined := joined_groups(self.groups, originals)) is not None:
            return joined
        if self.is_asked:
            raise InputError("copies='together' would make one group of most rows, as groups share rows")
        return self.groups

    def take(self, rows: NDArray[np.integer]) -> Duplicates:
        groups = (
            None
            if self.groups is None
            else np.unique(self.groups[rows], return_inverse=True)[1].astype(np.int32)
        )
        _, firsts, numbers = np.unique(self.originals[rows], return_index=True, return_inverse=True)
        return replace(self, originals=firsts[numbers], groups=groups)

    def is_divided_by(self, drawn: Flags, held_out: Flags) -> bool:
        return bool(np.bincount(self.originals, drawn)[self.originals[held_out]].any())

    def is_within(self, groups: NDArray[np.integer] | None) -> bool:
        return groups is not None and np.array_equal(groups, groups[self.originals])

    def oversampled(self, task: Task, targets: NDArray[Any]) -> str | None:
        """Say how the copies have raised the share of a class, if they have."""
        if not task.n_classes:
            return None
        now, before = (
            np.bincount(some, minlength=task.n_classes) / len(some)
            for some in (targets, targets[self.is_original])
        )
        if now[most := (now - _CHANGED_SHARE * before).argmax()] <= _CHANGED_SHARE * before[most]:
            return None
        return f"raise the share of {plain(task.classes[most])!r} from {before[most]:.1%} to {now[most]:.1%}"

    def warnings(self, task: Task, targets: NDArray[Any], outcome: str) -> list[str]:
        """What the user must be told. `outcome` says what became of the copies, unless they were left out."""
        if self.is_asked:
            return []
        text = f"{self.n_copies:,} of the {len(targets):,} rows are exact copies of others"
        if (change := self.oversampled(task, targets)) and self.are_left_out:
            text += f", which {change}, and were left out so that probabilities and scores are those of the originals"
        else:
            text += f", more than the coarseness of the columns explains; {outcome}"
            text += f". They {change}, and probabilities follow that mix" if change else ""
        return [
            Serious(
                f"{text}. If they are different cases that look alike, give copies='apart' (--copies apart)"
            )
        ]
