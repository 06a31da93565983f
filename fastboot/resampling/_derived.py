"""Plans that are made from another plan: some of its resamples, or some of each resample's rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles, Flags, Places
from fastboot._codes import Purpose
from fastboot._data import Rows
from fastboot.resampling._draws import Draws
from fastboot.resampling._partitions import unit_count
from fastboot.resampling._scheme import Plan


@dataclass(frozen=True, eq=False)
class Picked(Plan):
    """Resample b is resample `numbers[b]` of `whole`."""

    whole: Plan
    numbers: Places

    @classmethod
    def of(cls, plan: Plan, numbers: Places) -> Picked:
        if isinstance(plan, Picked):
            return cls.of(plan.whole, plan.numbers[numbers])
        return cls(len(numbers), plan.n_rows, plan, numbers, changes_mix=plan.changes_mix)

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.whole.settings, "numbers": self.numbers}

    def counts(self, start: int, stop: int) -> Counts:
        return np.concatenate([self.whole.counts(*run) for run in self._runs(start, stop)])

    def held_out(self, start: int, stop: int) -> Flags:
        return np.concatenate([self.whole.held_out(*run) for run in self._runs(start, stop)])

    def _runs(self, start: int, stop: int) -> list[tuple[int, int]]:
        numbers = self.numbers[start:stop]
        runs = np.split(numbers, 1 + np.flatnonzero(np.diff(numbers) != 1))
        return [(int(run[0]), int(run[-1]) + 1) for run in runs]


@dataclass(frozen=True, eq=False)
class Written(Plan):
    """Resamples written out. `draws` (n_resamples, n_rows) is 0 for a held-out row, and -1 for one that is unused."""

    draws: NDArray[np.signedinteger]

    @staticmethod
    def draws_of(plan: Plan, start: int, stop: int) -> NDArray[np.signedinteger]:
        counts = plan.counts(start, stop)
        draws = np.where((counts > 0) | plan.held_out(start, stop), counts, -1)
        return draws.astype(np.min_scalar_type(-1 - int(counts.max())))

    @property
    def settings(self) -> dict[str, Any]:
        return {"kind": "written", "draws": self.draws}

    def counts(self, start: int, stop: int) -> Counts:
        return np.maximum(self.draws[start:stop], 0).astype(np.int32)

    def held_out(self, start: int, stop: int) -> Flags:
        return np.equal(self.draws[start:stop], 0)


@dataclass(frozen=True, eq=False)
class Thinned(Plan):
    """The resamples of `whole`, trained on fewer rows and judged on the same.

    Of the units that have a drawn row in stratum s of `strata` (n_rows,), `shares[s]` keep those rows. Each resample
    takes its units in one random order whatever the shares, so that fewer rows are always a part of more.
    """

    whole: Plan
    strata: Places
    shares: Doubles
    shuffles: Draws

    @classmethod
    def of(cls, whole: Plan, rows: Rows, strata: Places, shares: Doubles, seed: int) -> Thinned:
        n_units = unit_count(rows)
        shuffles = Draws.of(
            np.zeros(n_units, np.intp),
            [n_units],
            replace=False,
            seed=seed,
            groups=rows.groups,
            purpose=Purpose.THINNING,
        )
        # A quantity has no mix to correct for.
        changes_mix = bool(rows.task.n_classes and np.ptp(shares))
        shape = whole.n_resamples, whole.n_rows
        return cls(*shape, whole, strata, shares, shuffles, changes_mix=changes_mix, n_folds=whole.n_folds)

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.whole.settings, "kept.strata": self.strata, "kept.shares": self.shares}

    def held_out(self, start: int, stop: int) -> Flags:
        return self.whole.held_out(start, stop)

    def unmixed(self, start: int, stop: int) -> Counts:
        """So that a fit differs from that of the whole resample only by its rows."""
        return self.whole.counts(start, stop)

    def counts(self, start: int, stop: int) -> Counts:
        counts, orders = self.whole.counts(start, stop), self.shuffles.orders(start, stop)
        units = np.arange(self.n_rows) if self.shuffles.groups is None else self.shuffles.groups
        for stratum in np.flatnonzero(self.shares < 1):
            rows = np.flatnonzero(self.strata == stratum)
            at_hand = np.zeros(orders.shape, bool)
            resamples, drawn = np.nonzero(counts[:, rows])
            at_hand[resamples, units[rows[drawn]]] = True
            turns = np.take_along_axis(at_hand, orders, axis=1).cumsum(axis=1)
            wanted = np.maximum(np.rint(self.shares[stratum] * turns[:, -1:]), 1)
            np.put_along_axis(at_hand, orders, turns <= wanted, axis=1)
            counts[:, rows] *= at_hand[:, units[rows]]
        return counts
