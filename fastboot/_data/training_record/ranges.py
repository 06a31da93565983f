"""Warn of columns of new rows that lie outside their range in training, or that are missing far more often."""

from collections.abc import Sequence

import numpy as np

from fastboot._arrays import Array, Doubles, Flags
from fastboot._data.coding.coding import Coding
from fastboot._data.coding.column_code import SPECIAL_CODE, ColumnCode
from fastboot._data.divergence import deviance_between
from fastboot._data.frames.times import DATE
from fastboot._data.training_record.summary import ColumnSummary
from fastboot._text import Serious, counted

# A new row may lie a little beyond any range. One row is allowed this share of it, and more rows less.
_MARGIN = 0.2
# Most of so many rows, this many times beyond the outer deciles, are in another unit.
_ENOUGH_ROWS, _MOST, _FACTOR = 20, 0.9, 5
_BY_CHANCE = 0.01
# A rise in missing cells must pass a likelihood-ratio test at 0.1%. Where training had some, their odds must also have
# doubled, and their share risen by this much. A model of format 2 is taken to have had this many rows.
_CRITICAL_DEVIANCE, _MORE_MISSING, _UNKNOWN_ROWS = 10.83, 0.1, 1000
# New rows are later than training's as a matter of course, but not by a century.
_FAR_FUTURE = 36_525
_MISSING_TO_PANDAS = frozenset({"", "None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan"})


class TrainingRanges:
    """The `summaries` of training as arrays, so that one row is checked in a few steps. Format 1 has none."""

    def __init__(self, coding: Coding, summaries: Sequence[ColumnSummary]) -> None:
        self._codes, self._has_summaries = coding.given, bool(summaries)
        self._special = {
            int(coding.sources[index]): index
            for index, code in enumerate(coding.columns)
            if code.part == SPECIAL_CODE
        }
        coded = np.zeros(len(self._codes))
        for source, index in self._special.items() if summaries else ():
            coded[source] = sum(summaries[index].shares[1:])
        summaries = summaries[: len(self._codes)] or [ColumnSummary(0, ())] * len(self._codes)
        unknown = np.nan, np.nan
        missing = np.array([summary.missing for summary in summaries])
        self._missing_rates = (missing - coded).round(9).clip(0, 1)
        self._n_rows = np.array([summary.effective_rows or _UNKNOWN_ROWS for summary in summaries])
        is_date = np.array([code.time == DATE for code in self._codes])
        self._ahead = np.where(is_date, _FAR_FUTURE, 0)
        self._low, self._high = np.array([summary.span or unknown for summary in summaries]).T
        deciles = [
            (summary.edges[0], summary.edges[-1]) if len(summary.edges) > 2 and code.time != DATE else unknown
            for code, summary in zip(self._codes, summaries, strict=True)
        ]
        # Only positive ones can show a change of unit.
        self._first_decile, self._last_decile = np.where(np.array(deciles) > 0, deciles, np.nan).T
        self._floor = np.where((self._low > 0) & ~is_date, self._low / _FACTOR, np.nan)
        self._one_row_limits = self._limits(np.ones(len(self._codes)))
        # Levels that pandas would read as missing.
        self._lost_levels = {
            index: lost
            for index, code in enumerate(self._codes)
            if not code.marks_missing and (lost := sorted(_MISSING_TO_PANDAS.intersection(code.levels or ())))
        }

    def warnings(self, coded: Doubles) -> list[str]:
        """`coded` is what `Coding.encode` gives."""
        values = coded[:, : len(self._codes)]
        n_rows, absent = len(values), np.isnan(values)
        if n_rows == 1 and self._is_usual(values, int(np.count_nonzero(absent))):
            return []
        n_filled = n_rows - _by_column(absent)
        low, high = self._limits(n_filled)
        n_outside = _by_column((values < low) | (values > high))
        is_suspect = 2 * n_outside > n_filled
        if n_rows >= _ENOUGH_ROWS:
            n_small = _by_column((values > 0) & (values < self._first_decile / _FACTOR))
            n_scaled = np.maximum(n_small, _by_column(values > self._last_decile * _FACTOR))
            is_suspect |= (n_filled >= _ENOUGH_ROWS) & (n_scaled > _MOST * n_filled)
        suspects = np.flatnonzero(is_suspect).tolist()
        found = [self._range_warning(index, values[:, index]) for index in suspects]
        for source, index in self._special.items():
            absent[:, source] &= coded[:, index] == 0
        return found + self._missing_warnings(absent) if absent.any() else found

    def _missing_warnings(self, absent: Flags) -> list[str]:
        n_rows, n_missing = len(absent), _by_column(absent)
        found = [
            f"column {self._codes[index].name!r} had no missing cell in training, but has now; if they were the level "
            f"{lost[0]!r}, pandas needs keep_default_na=False"
            for index, lost in self._lost_levels.items()
            if n_missing[index]
        ]
        if n_rows > 1:
            is_empty = (n_missing == n_rows) & (self._missing_rates**n_rows < _BY_CHANCE)
            for index in np.flatnonzero(is_empty).tolist():
                found.append(Serious(f"column {self._codes[index].name!r} is empty in these rows"))
            for index in np.flatnonzero(self._is_missing_more(n_missing, n_rows) & ~is_empty).tolist():
                if index not in self._lost_levels:
                    found.append(self._missing_rate_warning(index, n_missing[index] / n_rows))
        are_blanks_unusual = self._missing_rates.prod() * n_rows < _BY_CHANCE
        if are_blanks_unusual and n_missing.all() and len(blank := np.flatnonzero(absent.all(axis=1))):
            first = f"first in row {blank[0]} (counting from 0)"
            found.append(f"every input is missing in {counted(len(blank), 'row')}, {first}")
        return found

    def _is_missing_more(self, n_missing: Array, n_rows: int) -> Flags:
        """A single missing cell says nothing about its column."""
        then, now = self._missing_rates, n_missing / n_rows
        deviance = deviance_between(then, self._n_rows, now, n_rows)
        has_risen = (then == 0) | ((now > then + _MORE_MISSING) & (now * (1 - then) > 2 * then * (1 - now)))
        # A few rows prove nothing, but are worth a word where many of them lack what training never did.
        is_clear = (deviance > _CRITICAL_DEVIANCE) | ((then == 0) & (now > 2 * _MORE_MISSING))
        return (n_missing > 1) & has_risen & is_clear & self._has_summaries

    def _missing_rate_warning(self, index: int, now: float) -> str:
        then = self._missing_rates[index]
        text = f"column {self._codes[index].name!r} is missing in {100 * now:.3g}% of these rows, and was in "
        if then:
            text += f"{100 * then:.3g}% in training"
        else:
            text += "none in training, so the model never learnt what a gap means"
        return Serious(text) if now > then + _MORE_MISSING / 2 else text

    def _limits(self, n_filled: Array) -> tuple[Doubles, Doubles]:
        margin = (self._high - self._low) * _MARGIN / np.sqrt(np.maximum(n_filled, 1))
        return np.fmax(self._low - margin, self._floor), self._high + margin + self._ahead

    def _is_usual(self, row: Doubles, n_absent: int) -> bool:
        low, high = self._one_row_limits
        if n_absent == row.size or (n_absent and self._lost_levels):
            return False
        return not np.count_nonzero((row < low) | (row > high))

    def _range_warning(self, index: int, values: Doubles) -> str:
        code, low, high = self._codes[index], self._low[index], self._high[index]
        outside = values[(values < low) | (values > high)]
        is_outside = 2 * len(outside) > np.count_nonzero(~np.isnan(values))
        middle = np.nanquantile(outside if is_outside else values, 0.5, method="nearest")
        if not is_outside:
            low = np.nan_to_num(self._first_decile[index], nan=low)
            high = np.nan_to_num(self._last_decile[index], nan=high)
        ask = "" if code.time == DATE else "; is it in the same unit?"
        then = f"{_shown(code, low)} to {_shown(code, high)} {code.spelling.unit}".rstrip()
        return Serious(
            f"column {code.name!r} lies mostly outside its range in training: it has values like "
            f"{_shown(code, middle)} here, and had {then}{ask}"
        )


def _by_column(flags: Flags) -> Array:
    """How many are set in each column. Few are, and NumPy is slow to sum short rows."""
    return np.bincount(np.flatnonzero(flags) % flags.shape[1], minlength=flags.shape[1])


def _shown(code: ColumnCode, value: float) -> str:
    return str(np.datetime64(int(np.floor(value)), "D")) if code.time == DATE else f"{value:.6g}"
