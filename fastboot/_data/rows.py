"""The rows of a table, apart from their columns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._data.related_rows.duplicates import Duplicates
from fastboot._data.related_rows.time_order import periods_of
from fastboot._outcomes import Outcome


@dataclass(frozen=True, eq=False)
class Rows:
    """All that a resampling scheme may know of the rows.

    `targets` (n_rows,) are as the `outcome` has them; `groups` is (n_rows,) int32 from 0.
    `times` (n_rows,) numbers the rows' different times from 0, if they are to be judged in that order.
    With `duplicates`, the `groups` also keep each row with its duplicates.
    `related` says how the rows are related, if it was screening that found the `groups` and not the user.
    """

    outcome: Outcome
    targets: Array
    groups: NDArray[np.int32] | None = None
    times: NDArray[np.int32] | None = None
    duplicates: Duplicates | None = None
    related: str | None = None

    def with_copies(self, copies: str, values: Doubles, firsts: NDArray[np.int32], weights: Doubles) -> Rows:
        """Apply the argument `copies`. `firsts` (n_rows,) is the first row identical to each."""
        if (found := Duplicates.find(self, copies, values, firsts, weights)) is None:
            return self
        return replace(self, groups=found.joined(self.outcome, self.targets), duplicates=found)

    @property
    def as_given(self) -> Rows:
        """Without the groups that duplicates make."""
        if self.duplicates is None:
            return self
        return replace(self, groups=self.duplicates.groups, duplicates=None)

    @property
    def n_copies(self) -> int:
        return 0 if self.duplicates is None else self.duplicates.n_copies

    @cached_property
    def units(self) -> NDArray[np.int32] | None:
        """(n_rows,) what an interval resamples as one: a period, or else a group. None is each row alone."""
        return self.groups if self.times is None else periods_of(self.times, self.groups)

    @cached_property
    def screened(self) -> Array:
        """As `Outcome.screened`."""
        return np.ascontiguousarray(self.outcome.screened(self.targets))

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    @property
    def class_counts(self) -> NDArray[np.int64]:
        return np.bincount(self.targets, minlength=len(self.outcome.classes))

    @property
    def original_targets(self) -> Array:
        """Without those of the duplicates."""
        return self.targets if self.duplicates is None else self.targets[self.duplicates.is_original]

    @property
    def class_originals(self) -> NDArray[np.int64]:
        """`class_counts` without the duplicates."""
        return np.bincount(self.original_targets, minlength=len(self.outcome.classes))
