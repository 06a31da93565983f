"""The bins of one column of a card: round cuts of a number, or levels, with special codes and missing cells apart."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from fastboot._arrays import Doubles, Flags, Indices
from fastboot._data import DATE, SECONDS_A_DAY, Coding, ColumnCode

# A cut may fall near any of these quantiles. They are closer in the tails, where risk often changes fastest.
_QUANTILES = np.array([0, 0.005, 0.01, 0.02, 0.03, *np.linspace(0.05, 0.95, 31), 0.97, 0.98, 0.99, 0.995, 1])
# A column whose middle nine tenths span so many units is cut only at whole numbers.
_WIDE = 10


@dataclass(frozen=True, eq=False)
class Binning:
    """Each cell falls in one slot.

    A number's slots are the ranges that its `cuts` begin, and then its special codes. A category's are its levels, and
    then any other. The last slot is that of a missing cell.

    position, codes_position: where the column and any special codes are among the coded columns.
    is_whole: whether the column held only whole numbers. lowest: the least that it held.
    """

    code: ColumnCode
    position: int
    codes_position: int | None
    cuts: Doubles
    is_whole: bool = False
    lowest: float = 0.0

    @property
    def is_number(self) -> bool:
        return self.code.levels is None

    @property
    def special_codes(self) -> tuple[float, ...]:
        return () if self.codes_position is None else self.code.spelling.special_codes

    @property
    def n_mergeable(self) -> int:
        """The first slots, which may share a bin. Each of the others is a bin by itself."""
        return len(self.cuts) + 1 if self.code.levels is None else len(self.code.levels) + self.code.pooled

    @property
    def n_slots(self) -> int:
        levels = self.code.levels
        return len(self.cuts) + len(self.special_codes) + 2 if levels is None else len(levels) + 2

    @cached_property
    def is_fussy(self) -> Flags:
        """(n_mergeable,) whether each slot begins at a number such as 41 or 1,200, and not such as 7, 45 or 1,500."""
        if not self.is_number or self.code.time == DATE:
            return np.zeros(self.n_mergeable, bool)
        return np.array(
            [False, *(f"{cut:e}".partition(".")[2][:6] not in ("000000", "500000") for cut in self.cuts)]
        )

    @cached_property
    def cuts_in_float32(self) -> Doubles:
        """(n_cuts + 1,) each cut as a column of float32 holds it, if that is less, and otherwise NaN.

        Such a cell reads as 0.7, and must not fall in the bin "under 0.7".
        """
        cuts = self.cuts.clip(-1e7, 1e7)
        singles = cuts.astype(np.float32)
        is_short = (singles.astype(str).astype(float) == cuts) & (singles < cuts)
        return np.append(np.where(is_short, singles, np.nan).astype(float), np.nan)

    def slots(self, values: Doubles) -> Indices:
        """(n_rows,) from what `Coding.encode` gives."""
        cells, missing = values[:, self.position], self.n_slots - 1
        if not self.is_number:
            return np.where(np.isnan(cells), missing, np.where(cells < 0, missing - 1, cells)).astype(np.intp)
        ranges = self.cuts.searchsorted(cells, side="right")
        slots = np.where(np.isnan(cells), missing, ranges + (cells == self.cuts_in_float32[ranges]))
        if self.codes_position is None:
            return slots
        codes = values[:, self.codes_position]
        return np.where(codes > 0, len(self.cuts) + codes, slots).astype(np.intp)

    def merged(self, points: Doubles) -> tuple[Binning, Doubles]:
        """Without the cuts across which the `points` (n_slots,) do not change, and with the points that are left."""
        is_kept = np.ones(self.n_slots, bool)
        is_kept[1 : len(self.cuts) + 1] = changes = np.diff(points[: len(self.cuts) + 1]) != 0
        return replace(self, cuts=self.cuts[changes]), points[is_kept]

    def range_labels(self) -> list[str]:
        if self.code.boolean and len(self.cuts):
            return ["false", "true"]
        return date_labels(self.cuts) if self.code.time == DATE else range_labels(self.cuts, self.is_whole)


def fine_binnings(coding: Coding, values: Doubles) -> Iterator[Binning]:
    """With every cut that a card may choose, from the coded rows `values`. Special codes join their own column."""
    are_codes = [code.source is not None and not code.is_cycle for code in coding.columns]
    codes_positions = {int(coding.sources[position]): int(position) for position in np.flatnonzero(are_codes)}
    for position, code in enumerate(coding.columns):
        if code.levels is None:
            cells = values[~np.isnan(values[:, position]), position]
            is_whole = bool((cells == cells.round()).all())
            cuts = round_cuts(cells, _QUANTILES, is_whole, is_date=code.time == DATE)
            yield Binning(
                code, position, codes_positions.get(position), cuts, is_whole, cells.min(initial=np.inf)
            )
        elif not are_codes[position]:
            yield Binning(code, position, None, np.empty(0))


def round_cuts(cells: Doubles, quantiles: Doubles, is_whole: bool, is_date: bool = False) -> Doubles:
    """The roundest number near each of those `quantiles` of the `cells`: between the two beside it."""
    if not len(cells):
        return np.empty(0)
    first, last, *ends = np.quantile(cells, [0.05, 0.95, *quantiles], method="inverted_cdf").tolist()
    pairs = {pair for pair in zip(ends, ends[2:], strict=False) if pair[0] < pair[1]}
    # A value that fills a quantile by itself may be cut off on both sides.
    heaps = {low for low, high in pairwise(ends) if low == high}
    pairs |= {pair for pair in pairwise(sorted(set(ends))) if heaps.intersection(pair)}
    if is_date:
        return np.unique([_roundest_date(*pair) for pair in pairs])
    cuts = np.unique([_roundest(*pair) for pair in pairs])
    return cuts[cuts == cuts.round()] if is_whole or last - first >= _WIDE else cuts


def _roundest(low: float, high: float) -> float:
    """The multiple of the largest step of 1, 5, 10, 50 and so on that lies above `low`, and at most at `high`."""
    largest = math.floor(math.log10(max(abs(low), abs(high)))) + 1
    for exponent in range(largest, max(largest - 16, -300), -1):
        for digit in (5, 1):
            step = digit * 10.0**exponent
            # Through text, so that 3 times 0.1 is the 0.3 that a reader compares a cell with.
            cut = float(f"{round((low + high) / 2 / step) * digit}e{exponent}")
            if low < cut <= high:
                return cut
        if low < high == round(high, -exponent):
            return high
    return high


def _moments(days: Doubles | float) -> np.ndarray:
    return np.floor(np.multiply(days, SECONDS_A_DAY) + 0.5).astype(np.int64).astype("datetime64[s]")


def _roundest_date(low: float, high: float) -> float:
    """In days. The start of a year, or else of a month, a day, an hour or a minute."""
    for unit in "YMDhm":
        start = _moments(high).astype(f"datetime64[{unit}]").astype("datetime64[s]")
        if low < (cut := float(start.astype(np.int64)) / SECONDS_A_DAY):
            return cut
    return high


def range_labels(cuts: Doubles, is_whole: bool) -> list[str]:
    """One for each range that the `cuts` make."""
    if not len(cuts):
        return ["any number"]
    # Years have no comma.
    written, inner = ("{:,.15g}" if np.abs(cuts).max() >= 10_000 else "{:.15g}").format, []
    for low, high in pairwise(cuts.tolist()):
        if not is_whole:
            inner.append(f"{written(low)} to under {written(high)}")
        else:
            inner.append(written(low) if high == low + 1 else f"{written(low)} to {written(high - 1)}")
    return [f"under {written(cuts[0])}", *inner, f"{written(cuts[-1])} or more"]


def date_labels(cuts: Doubles) -> list[str]:
    if not len(cuts):
        return ["any date"]
    dates = np.datetime_as_string(_moments(cuts), unit="auto").tolist()
    inner = (f"{low} to before {high}" for low, high in pairwise(dates))
    return [f"before {dates[0]}", *inner, f"{dates[-1]} or later"]
