"""Plans that are made from another plan: some of its resamples, or some of each resample's rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles, Flags, Indices, Integers
from fastboot._codes import Purpose
from fastboot._data import Rows
from fastboot.resampling._draws import Draws
from fastboot.resampling._plan import Plan
from fastboot.resampling._units import unit_count, unit_of_rows


@dataclass(frozen=True, eq=False)
class SelectedResamples(Plan):
    """Some of the resamples of another plan: resample b is resample `numbers[b]` of `whole`."""

    whole: Plan
    numbers: Indices

    @classmethod
    def of(cls, plan: Plan, numbers: Indices) -> SelectedResamples:
        if isinstance(plan, SelectedResamples):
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
        """The ranges of consecutive numbers, each of which `whole` can give in one call."""
        numbers = self.numbers[start:stop]
        runs = np.split(numbers, 1 + np.flatnonzero(np.diff(numbers) != 1))
        return [(int(run[0]), int(run[-1]) + 1) for run in runs]


@dataclass(frozen=True, eq=False)
class ResampleMatrix(Plan):
    """Resamples as one matrix, as a file of fits stores them.

    `draws` (n_resamples, n_rows) is how often a row was drawn: 0 if it is held out, and -1 if it is not used at all.
    """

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
class Subsampled(Plan):
    """The resamples of `whole`, with a random part of their training rows and all of their held-out rows.

    Of the units that have a drawn row in stratum s of `strata` (n_rows,), `shares[s]` keep those rows. Each resample
    takes its units in one random order whatever the shares, so a smaller subsample is nested in a larger one.
    """

    whole: Plan
    strata: Indices
    shares: Doubles
    units: Integers
    shuffles: Draws

    @classmethod
    def of(cls, whole: Plan, rows: Rows, strata: Indices, shares: Doubles, seed: int) -> Subsampled:
        shuffles = Draws.permutations(np.zeros(unit_count(rows), np.intp), seed, purpose=Purpose.THINNING)
        # Only unequal shares of classes change the mix.
        changes_mix = bool(np.ptp(shares))
        fields = whole.n_resamples, whole.n_rows, whole, strata, shares, unit_of_rows(rows), shuffles
        return cls(*fields, changes_mix=changes_mix, n_folds=whole.n_folds)

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.whole.settings, "kept.strata": self.strata, "kept.shares": self.shares}

    def held_out(self, start: int, stop: int) -> Flags:
        return self.whole.held_out(start, stop)

    def reference_counts(self, start: int, stop: int) -> Counts:
        """Correct to the whole resample's mix, so that the two fits differ only by their rows."""
        return self.whole.counts(start, stop)

    def counts(self, start: int, stop: int) -> Counts:
        counts, orders = self.whole.counts(start, stop), self.shuffles.orders(start, stop)
        for stratum in np.flatnonzero(self.shares < 1):
            rows = np.flatnonzero(self.strata == stratum)
            resamples, drawn = np.nonzero(counts[:, rows])
            is_kept = np.zeros(orders.shape, bool)
            is_kept[resamples, self.units[rows[drawn]]] = True
            # Rank the drawn units in the random order, and keep the first of them.
            ranks = np.take_along_axis(is_kept, orders, axis=1).cumsum(axis=1)
            n_kept = np.maximum(np.rint(self.shares[stratum] * ranks[:, -1:]), 1)
            np.put_along_axis(is_kept, orders, ranks <= n_kept, axis=1)
            counts[:, rows] *= is_kept[:, self.units[rows]]
        return counts
