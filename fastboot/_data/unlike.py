"""Name the columns of new rows that are unlike those of training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data.arrays import Doubles
from fastboot._data.coding import Coding, ColumnCode
from fastboot._data.summary import ColumnSummary
from fastboot._data.times import DATE
from fastboot._text import counted

# One row in a while lies a little beyond any range, so few rows must lie further: this share of it, for one.
_MARGIN = 0.2
# Most of so many rows, this many times beyond the outer deciles, are in another unit.
_ENOUGH_ROWS, _MOST, _FACTOR = 20, 0.9, 5
_BY_CHANCE = 0.01
_MISSING_TO_PANDAS = frozenset({"", "None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan"})


class Ranges:
    """The `summaries` of training as arrays, so that one row is checked in a few steps. Format 1 has none."""

    def __init__(self, coding: Coding, summaries: Sequence[ColumnSummary]) -> None:
        self._codes = coding.columns
        summaries = summaries or [ColumnSummary(0, ())] * len(self._codes)
        unknown = np.nan, np.nan
        self._missing = np.array([one.missing for one in summaries])
        self._low, self._high = np.array([one.span or unknown for one in summaries]).T
        deciles = [
            (one.edges[0], one.edges[-1]) if len(one.edges) > 2 and code.time != DATE else unknown
            for code, one in zip(self._codes, summaries, strict=True)
        ]
        first, last = np.array(deciles).T
        self._small, self._large = np.where(first > 0, first, np.nan), np.where(last > 0, last, np.nan)
        self._floor = np.where(
            (self._low > 0) & [code.time != DATE for code in self._codes], self._low / _FACTOR, np.nan
        )
        self._lone_limits = self._limits(np.ones(len(self._codes)))
        self._lost_levels = {
            place: lost
            for place, code in enumerate(self._codes)
            if not code.marks_missing and (lost := sorted(_MISSING_TO_PANDAS.intersection(code.levels or ())))
        }

    def warnings(self, values: Doubles) -> list[str]:
        """`values` is what `Coding.encode` gives."""
        n_rows, absent = len(values), np.isnan(values)
        if n_rows == 1 and self._is_usual(values, int(np.count_nonzero(absent))):
            return []
        n_filled = n_rows - absent.sum(axis=0)
        low, high = self._limits(n_filled)
        n_outside = ((values < low) | (values > high)).sum(axis=0)
        is_odd = 2 * n_outside > n_filled
        if n_rows >= _ENOUGH_ROWS:
            small, large = (values > 0) & (values < self._small / _FACTOR), values > self._large * _FACTOR
            n_scaled = np.maximum(small.sum(axis=0), large.sum(axis=0))
            is_odd |= (n_filled >= _ENOUGH_ROWS) & (n_scaled > _MOST * n_filled)
        found = [self._beyond(place, values[:, place]) for place in np.flatnonzero(is_odd).tolist()]
        if not absent.any():
            return found
        found += [
            f"column {self._codes[place].name!r} had no missing cell in training, but has now; if they were the level "
            f"{lost[0]!r}, pandas needs keep_default_na=False"
            for place, lost in self._lost_levels.items()
            if n_filled[place] < n_rows
        ]
        if n_rows > 1:
            empty = np.flatnonzero((n_filled == 0) & (self._missing**n_rows < _BY_CHANCE))
            found += [f"column {self._codes[place].name!r} is empty in these rows" for place in empty]
        if self._missing.prod() * n_rows < _BY_CHANCE and len(blank := np.flatnonzero(absent.all(axis=1))):
            first = f"first in row {blank[0]} (counting from 0)"
            found.append(f"every input is missing in {counted(len(blank), 'row')}, {first}")
        return found

    def _limits(self, n_filled: NDArray[Any]) -> tuple[Doubles, Doubles]:
        margin = (self._high - self._low) * _MARGIN / np.sqrt(np.maximum(n_filled, 1))
        return np.fmax(self._low - margin, self._floor), self._high + margin

    def _is_usual(self, row: Doubles, n_absent: int) -> bool:
        low, high = self._lone_limits
        if n_absent == row.size or (n_absent and self._lost_levels):
            return False
        return not np.count_nonzero((row < low) | (row > high))

    def _beyond(self, place: int, values: Doubles) -> str:
        code, low, high = self._codes[place], self._low[place], self._high[place]
        outside = values[(values < low) | (values > high)]
        is_outside = 2 * len(outside) > np.count_nonzero(~np.isnan(values))
        middle = np.nanquantile(outside if is_outside else values, 0.5, method="nearest")
        if not is_outside:
            low, high = (
                np.nan_to_num(self._small[place], nan=low),
                np.nan_to_num(self._large[place], nan=high),
            )
        ask = "" if code.time == DATE else "; is it in the same unit?"
        then = f"{_shown(code, low)} to {_shown(code, high)} {code.spelling.unit}".rstrip()
        return (
            f"column {code.name!r} lies mostly outside its range in training: it has values like "
            f"{_shown(code, middle)} here, and had {then}{ask}"
        )


def _shown(code: ColumnCode, value: float) -> str:
    return str(np.datetime64(int(np.floor(value)), "D")) if code.time == DATE else f"{value:.6g}"
