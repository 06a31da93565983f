"""`Coding.encode` for a single row, without the cost of taking a table apart."""

import math
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np

from fastboot._arrays import MAX_VALUE, Doubles, is_missing
from fastboot._cells import FileSpellings, missing_codes
from fastboot._checks import offers
from fastboot._data.coding.coding import Coding
from fastboot._data.coding.column_code import ColumnCode
from fastboot._data.training_record.summary import ColumnSummary
from fastboot._data.warning import warn_of_data
from fastboot.exceptions import FastbootError

# Each type of number, with Python's own for it.
_NUMBERS: dict[type, type] = {
    **dict.fromkeys((float, np.float64, np.float32), float),
    **dict.fromkeys((int, np.int64, np.int32, np.int16, np.int8, np.uint8), int),
    **dict.fromkeys((bool, np.bool_), bool),
}
_MOST_OF_FLOAT32 = float(np.finfo(np.float32).max)
_CELLS_REMEMBERED = 2**12


def _known_levels(code: ColumnCode, coding: Coding) -> dict[str, int]:
    """The number of each level that stands for itself."""
    levels = enumerate(code.levels or ())
    return {level: number for number, level in levels if not coding.missing_words.is_declared(level)}


def _near_codes(code: ColumnCode, coding: Coding) -> set[float] | None:
    """The `_rounded` numbers that may be codes. None if no number stands for itself."""
    spelling = code.spelling
    if code.levels is not None or code.time or spelling.unit == "%":
        return None
    declared = missing_codes(coding.missing_words, spelling.decimal)
    codes = (*spelling.missing_codes, *spelling.special_codes, *code.other_codes, *declared)
    return set(map(_rounded, codes))


def _rounded(value: float) -> float:
    """To float32, in which codes are compared."""
    return float(np.float32(value)) if abs(value) < _MOST_OF_FLOAT32 else math.inf


class SingleRowEncoder:
    """Takes plain numbers and known levels as they are. The coding reads any other cell, and its answer is kept."""

    def __init__(self, coding: Coding, summaries: Sequence[ColumnSummary] = ()) -> None:
        self._coding, self._summaries = coding, summaries
        self._names, self._derived = coding.names, [0.0] * (len(coding.columns) - len(coding.given))
        self._levels = [_known_levels(code, coding) for code in coding.given]
        self._codes = [_near_codes(code, coding) for code in coding.given]
        self._column = lru_cache(None)(self._column_alone)
        self._cell = lru_cache(_CELLS_REMEMBERED, typed=True)(self._cell_alone)

    def encode(self, X: Any) -> Doubles | None:
        """What `Coding.encode` would give, with its warnings. None if X is not one row, or may be at fault."""
        if (cells := self._cells(X)) is None:
            return None
        values, warnings = [*cells, *self._derived], list[str]()
        for index, cell in enumerate(cells):
            if type(cell) is str:
                if (level := self._levels[index].get(cell)) is not None:
                    values[index] = level
                    continue
            elif (number := _NUMBERS.get(type(cell))) and -MAX_VALUE <= (cell := number(cell)) <= MAX_VALUE:
                if (codes := self._codes[index]) is not None and not (codes and _rounded(cell) in codes):
                    continue
            elif not hasattr(cell, "__len__") and is_missing(cell):
                cell = math.nan
            elif not isinstance(cell, date | timedelta):
                return None
            # Times in two zones are equal if they are the same instant, but their wall clocks differ.
            offset = cell.utcoffset() if isinstance(cell, datetime) else None
            try:
                coded, found = self._cell(index, cell, offset)
            except FastbootError:
                return None
            for position, value in coded:
                values[position] = value
            warnings += found
        if warnings:
            warn_of_data(warnings)
        return np.array([values], np.float64)

    def _column_alone(self, index: int) -> tuple[list[int], Coding, list[ColumnSummary]]:
        """The positions of a column and of those derived from it, and their coding and summaries."""
        positions = np.flatnonzero(self._coding.sources == index).tolist()
        return positions, self._coding.select(positions), list(self._summaries[index : index + 1])

    def _cell_alone(self, index: int, cell: Any, _offset: Any) -> tuple[list[tuple[int, float]], list[str]]:
        positions, coding, summaries = self._column(index)
        values, warnings = coding.encode_quietly(np.array([[cell]], object), summaries)
        return list(zip(positions, values[0].tolist(), strict=True)), warnings

    def _cells(self, X: Any) -> Sequence[Any] | None:
        if type(X) is np.ndarray:
            return X[0].tolist() if X.shape == (1, len(self._names)) and X.dtype.kind in "biufOU" else None
        if type(X) is not dict and (X := _as_dict(X) if self._coding.by_name else None) is None:
            return None
        try:
            # Keys of other types are read as text, and two may then be the same.
            return [X[name] for name in self._names] if set(map(type, X)) == {str} else None
        except KeyError:
            return None


def _as_dict(X: Any) -> dict[Any, Any] | None:
    """Of a pandas series or frame of one row, unless what its file said of its cells counts too."""
    if not offers(X, "iloc") or (X.ndim == 2 and len(X) != 1):
        return None
    spellings = FileSpellings.of(X).spellings.values()
    if any(spelling.unit or spelling.utc_offset is not None for spelling in spellings):
        return None
    # A row is the quicker way, but if its cells are all numbers it makes floats of the whole ones.
    row = X if X.ndim == 1 else X.iloc[0]
    cells = (row if row.dtype == object else X).to_numpy(object).ravel().tolist()
    by_name = dict(zip(row.index.tolist(), cells, strict=True))
    return by_name if len(by_name) == len(cells) else None
