"""Stratified sampling: the plan that draws a fixed number of units from each stratum."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot import _primitives
from fastboot._arrays import Array, Indices, Integers
from fastboot._codes import Purpose
from fastboot.resampling._plan import Plan, RowLists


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
        strata: Integers,
        draws: ArrayLike,
        n_resamples: int = 1,
        *,
        replace: bool,
        seed: int,
        groups: Array | None = None,
        changes_mix: bool = False,
        purpose: Purpose = Purpose.DRAWS,
    ) -> Draws:
        """`strata` gives each unit's stratum, and `draws` each stratum's number of draws."""
        per_stratum = np.asarray(draws, dtype=np.int32)
        members = np.argsort(strata, kind="stable").astype(np.int32)
        sizes = np.bincount(strata, minlength=len(per_stratum)).astype(np.int32)
        shape = int(n_resamples), len(strata if groups is None else groups)
        return cls(
            *shape, members, sizes, per_stratum, replace, seed, groups, purpose, changes_mix=changes_mix
        )

    @classmethod
    def permutations(
        cls, strata: Indices, seed: int, groups: Array | None = None, purpose: Purpose = Purpose.DRAWS
    ) -> Draws:
        """Every unit is drawn once, so its `orders` are random permutations within the strata."""
        return cls.of(strata, np.bincount(strata), replace=False, seed=seed, groups=groups, purpose=purpose)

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

    def indices(self) -> RowLists:
        if self.groups is not None:
            return super().indices()
        n_draws = int(self.draws.sum())
        self._require_memory(n_draws)
        indices = np.empty((self.n_resamples, n_draws), dtype=np.int32)
        # In parts, so that Ctrl-C can interrupt between them.
        step = max(1, 2**24 // max(n_draws, self.n_rows))
        for start in range(0, self.n_resamples, step):
            self._kernel.indices(self.seed, self.purpose, start, indices[start : start + step])
        return indices
