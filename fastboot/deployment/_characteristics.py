"""The columns of a binned card, which lenders call its characteristics, and their sum."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot.deployment._binning import Binning
from fastboot.deployment._scales import CardScale
from fastboot.explanation import strongest


class Bin(NamedTuple):
    """Its share of the rows, and their mean outcome and prediction. A bin with no row has no means."""

    share: float
    observed: float | None
    expected: float | None


class Slot(NamedTuple):
    """A row of the card's file. A range includes its `lower` end, and not its `upper`."""

    term: str
    value: str | float | None = None
    lower: float | None = None
    upper: float | None = None


def bins_of_slots(binning: Binning, figures: Doubles) -> Indices:
    """(n_slots,) numbered from 0. Neighbouring ranges, or any levels, with the same figure are one bin."""
    mergeable = figures[: binning.n_mergeable]
    if binning.is_number:
        numbers = np.concatenate([[0], np.cumsum(np.diff(mergeable) != 0)])
    else:
        numbers = np.unique(mergeable, return_inverse=True)[1]
    return np.concatenate([numbers, numbers.max(initial=-1) + 1 + np.arange(len(figures) - len(mergeable))])


class Characteristic(NamedTuple):
    """`figures` (n_slots,) are points or relativities, and `mean` is theirs over the card's rows, as it is printed."""

    binning: Binning
    figures: Doubles
    mean: float
    bins: list[Bin]

    @property
    def name(self) -> str:
        return self.binning.code.name

    def at(self, values: Doubles) -> Doubles:
        return self.figures[self.binning.slots(values)]

    def by_bin(self) -> list[tuple[list[Slot], float, Bin]]:
        """Each bin's slots and figure."""
        binning = self.binning
        if (levels := binning.code.levels) is None:
            ends = [None, *binning.cuts.tolist(), None]
            slots = [Slot("range", *row) for row in zip(binning.range_labels(), ends, ends[1:], strict=False)]
            slots += [Slot("code", code) for code in binning.special_codes]
        else:
            slots = [*(Slot("level", level) for level in levels), Slot("other")]
        slots.append(Slot("missing"))
        numbers = bins_of_slots(binning, self.figures)
        members = [np.flatnonzero(numbers == number) for number in range(len(self.bins))]
        found = [
            ([slots[place] for place in places], float(self.figures[places[0]]), described)
            for places, described in zip(members, self.bins, strict=True)
        ]
        # Every hour, weekday and month is listed.
        return [each for each in found if not (binning.code.is_cycle and each[0] == [Slot("other")])]


class BinnedSum(NamedTuple):
    """A row's total is the `base` combined with one figure of each characteristic."""

    base: float
    characteristics: Sequence[Characteristic]
    scale: CardScale

    def totals(self, values: Doubles) -> Doubles:
        totals = np.full(len(values), float(self.base))
        for characteristic in self.characteristics:
            self.scale.combine(totals, characteristic.at(values), out=totals)
        return totals

    def reasons(self, values: Doubles, n_reasons: int) -> Indices:
        """(n_rows, at most n_reasons) the characteristics furthest below their mean points, and then -1."""
        shortfalls = np.empty((len(values), len(self.characteristics)))
        for column, characteristic in zip(shortfalls.T, self.characteristics, strict=True):
            # Rounded, so that what ties on paper ties here.
            column[:] = (characteristic.mean - characteristic.at(values)).round(1)
        return strongest(shortfalls, n_reasons)
