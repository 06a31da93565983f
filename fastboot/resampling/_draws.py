"""Plans that draw so many units from each stratum. A unit is a row or, with groups, a group."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot import _primitives
from fastboot._codes import Purpose
from fastboot._data import Rows, require_memory
from fastboot.resampling._scheme import Indices, Plan

_QUANTILE_STRATA = 4


def unit_strata(rows: Rows, stratify: bool) -> NDArray[np.intp]:
    """Return each unit's stratum: its class, or its quartile of a quantity, or 0 for all.

    A group takes the rarest class that it holds, which keeps that class in every resample.
    """
    units = np.arange(rows.n_rows) if rows.groups is None else rows.groups
    n_units = int(units.max()) + 1
    if not stratify:
        return np.zeros(n_units, dtype=np.intp)
    if not rows.task.n_classes:
        means = np.bincount(units, rows.targets) / np.bincount(units)
        # A stratum of one unit would be drawn every time, and never held out.
        n_strata = max(1, min(_QUANTILE_STRATA, n_units // 5))
        return np.argsort(np.argsort(means, kind="stable")) * n_strata // n_units
    if rows.groups is None:
        return rows.targets.astype(np.intp)
    by_rarity = np.argsort(rows.class_counts, kind="stable")
    rarest = np.full(n_units, rows.task.n_classes)
    np.minimum.at(rarest, units, np.argsort(by_rarity)[rows.targets])
    return by_rarity[rarest]


@dataclass(frozen=True, eq=False)
class Draws(Plan):
    """Stratum s is the next `sizes[s]` units of `members`, and gives `draws[s]` draws to each resample."""

    members: NDArray[np.int32]
    sizes: NDArray[np.int32]
    draws: NDArray[np.int32]
    replace: bool
    seed: int
    groups: NDArray[np.int32] | None
    purpose: Purpose

    @classmethod
    def of(
        cls,
        strata: NDArray[np.integer],
        draws: ArrayLike,
        *,
        replace: bool,
        seed: int,
        n_resamples: int = 1,
        groups: NDArray[Any] | None = None,
        changes_mix: bool = False,
        purpose: Purpose = Purpose.DRAWS,
    ) -> Draws:
        """`strata` gives each unit's stratum, and `draws` each stratum's number of draws."""
        per_stratum = np.asarray(draws, dtype=np.int32)
        members = np.argsort(strata, kind="stable").astype(np.int32)
        sizes = np.bincount(strata, minlength=len(per_stratum)).astype(np.int32)
        shape = n_resamples, len(strata if groups is None else groups)
        return cls(
            *shape, members, sizes, per_stratum, replace, seed, groups, purpose, changes_mix=changes_mix
        )

    @property
    def settings(self) -> dict[str, Any]:
        drawn = {"draws": self.draws, "replace": self.replace, "changes_mix": self.changes_mix}
        return {"kind": "draws", "units": self.members, "strata": self.sizes, **drawn}

    @property
    def _kernel(self) -> Any:
        return _primitives.strata(self.members, self.sizes, self.draws, self.replace)

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        counts = np.empty((stop - start, len(self.members)), dtype=np.int32)
        self._kernel.counts(self.seed, self.purpose, start, counts)
        return counts if self.groups is None else counts.take(self.groups, axis=1)

    def orders(self, start: int, stop: int) -> NDArray[np.int32]:
        """The units in the order of their drawing, stratum by stratum: (stop - start, n_draws)."""
        orders = np.empty((stop - start, int(self.draws.sum())), dtype=np.int32)
        self._kernel.indices(self.seed, self.purpose, start, orders)
        return orders

    def indices(self) -> Indices:
        if self.groups is not None:
            return super().indices()
        n_draws = int(self.draws.sum())
        require_memory(4 * self.n_resamples * n_draws, f"the row numbers of {self.n_resamples:,} resamples")
        indices = np.empty((self.n_resamples, n_draws), dtype=np.int32)
        # In parts, so that Ctrl-C is heard between them.
        step = max(1, 2**24 // max(n_draws, self.n_rows))
        for start in range(0, self.n_resamples, step):
            self._kernel.indices(self.seed, self.purpose, start, indices[start : start + step])
        return indices
