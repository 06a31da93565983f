"""Duplicates of one original row are made a group, so that no fit is scored on a row that it trained on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Flags, Indices, Integers, target_keys
from fastboot._checks import choice, plain
from fastboot._choices import COPIES
from fastboot._data.related_rows.originals import count_originals
from fastboot._outcomes import Outcome
from fastboot._text import Serious
from fastboot.exceptions import InputError

if TYPE_CHECKING:
    from fastboot._data.rows import Rows

AUTO, TOGETHER, APART = COPIES
GIVE_APART = "copies='apart' (--copies apart)"
# Groups that duplicates link into one larger than this share of the rows leave too little to hold out.
_LARGEST_GROUP = 0.5
# A class whose share they raise by this factor has been oversampled.
_CHANGED_SHARE = 1.05

Groups = NDArray[np.int32] | None


def connected_groups(n_nodes: int, starts: Array, ends: Array) -> NDArray[np.int32]:
    """Number the connected components of the graph that links each of `starts` with its end."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(starts)), (starts, ends)), shape=(n_nodes, n_nodes))
    return connected_components(links, directed=False)[1].astype(np.int32)


def joined_groups(groups: NDArray[np.int32], partners: Indices) -> Groups:
    """Join each row's group to that of its partner, another row. None if one would then hold most rows."""
    joined = connected_groups(int(groups.max()) + 1, groups, groups[partners])[groups]
    is_useful = np.bincount(joined).max() <= max(_LARGEST_GROUP * len(joined), np.bincount(groups).max())
    return joined if is_useful else None


@dataclass(frozen=True, eq=False)
class Duplicates:
    """`originals` (n_rows,) is the first row that each is a duplicate of, or itself.

    groups: those that the user gave, if any.
    is_asked: whether the user gave copies="together", which needs no warning and must be done.
    are_left_out: whether the duplicates have been given no weight, as they had changed the class mix.
    """

    originals: Indices
    groups: Groups
    is_asked: bool
    are_left_out: bool = False

    @classmethod
    def find(
        cls, table: Rows, copies: str, values: Doubles, firsts: NDArray[np.int32], weights: Doubles
    ) -> Duplicates | None:
        """`firsts` (n_rows,) is the first row identical to each. None if no two rows need to be kept together."""
        originals, groups = np.arange(len(firsts)), table.groups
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
            y = table.targets[distinct]
            counts = count_originals(values[distinct], target_keys(y), table.outcome.strata(y), sizes)
        if np.array_equal(counts, sizes):
            return None
        # Identical rows are dealt in turn to as many originals as they have.
        start, count = np.repeat(starts, sizes), np.repeat(counts, sizes)
        originals[rows] = cases[start + (np.arange(len(cases)) - start) % count][case_of]
        return cls(originals, groups, copies == TOGETHER)

    @property
    def is_original(self) -> Flags:
        return np.equal(self.originals, np.arange(len(self.originals)))

    @property
    def n_copies(self) -> int:
        return int(np.count_nonzero(~self.is_original))

    def joined(self, outcome: Outcome, targets: Array) -> Groups:
        """The groups that keep whole both the user's and each original's duplicates, as far as that leaves enough."""
        originals = self.originals
        if outcome.is_categorical and not self.is_asked:
            # No fit could both learn and be scored on a class of one original.
            is_alone = np.bincount(targets, self.is_original)[targets] == 1
            originals = np.where(is_alone, np.arange(len(targets)), originals)
        if self.groups is None:
            return renumbered(originals)

        if (joined := joined_groups(self.groups, originals)) is not None:
            return joined
        if self.is_asked:
            raise InputError("copies='together' would make one group of most rows, as groups share rows")
        return self.groups

    def take(self, rows: Integers) -> Duplicates:
        groups = None if self.groups is None else renumbered(self.groups[rows])
        _, firsts, numbers = np.unique(self.originals[rows], return_index=True, return_inverse=True)
        return replace(self, originals=firsts[numbers], groups=groups)

    def is_divided_by(self, drawn: Flags, held_out: Flags) -> bool:
        return bool(np.bincount(self.originals, drawn)[self.originals[held_out]].any())

    def is_within(self, groups: Integers | None) -> bool:
        return groups is not None and np.array_equal(groups, groups[self.originals])

    def oversampled(self, outcome: Outcome, targets: Array) -> str | None:
        """Say how the duplicates have raised the share of a class, if they have."""
        if not outcome.is_categorical:
            return None
        of_originals = np.bincount(targets, self.is_original)
        now, before = np.bincount(targets) / len(targets), of_originals / of_originals.sum()
        if now[most := (now - _CHANGED_SHARE * before).argmax()] <= _CHANGED_SHARE * before[most]:
            return None
        return (
            f"raise the share of {plain(outcome.classes[most])!r} from {before[most]:.1%} to {now[most]:.1%}"
        )

    def warnings(self, outcome: Outcome, targets: Array, treatment: str) -> list[str]:
        """What the user must be told. `treatment` says what became of the duplicates, unless they were left out."""
        if self.is_asked:
            return []
        text = f"{self.n_copies:,} of the {len(targets):,} rows are exact copies of others"
        if (change := self.oversampled(outcome, targets)) and self.are_left_out:
            text += f", which {change}, and were left out so that probabilities and scores are those of the originals"
        else:
            text += f", more than would match by chance; {treatment}"
            text += f". They {change}, and probabilities follow that mix" if change else ""
        return [Serious(f"{text}. If they are different cases that look alike, give {GIVE_APART}")]


def renumbered(labels: Array) -> NDArray[np.int32]:
    """Number the distinct labels from 0, in sorted order."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)
