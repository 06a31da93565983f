"""A short cut through `Coding.encode`, for a single row that holds nothing to remark on."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastboot._cells import Notes
from fastboot._data.arrays import Doubles
from fastboot._data.coding import Coding
from fastboot._data.columns import level_name, offers
from fastboot._data.limits import MAX_VALUE

_NUMBERS = frozenset({float, int, bool, np.float64, np.int64, np.int32, np.bool_})


class UsualRows:
    """Numbers, levels spelt as in training, and None or NaN. Whatever else a row holds is left to the coding."""

    def __init__(self, coding: Coding) -> None:
        self._names, self._by_name = coding.names, coding.by_name
        self._places = [
            None if code.levels is None else {level: place for place, level in enumerate(code.levels)}
            for code in coding.given
        ]
        self._applies = not coding.missing and not coding.reads_numbers

    def encode(self, X: Any) -> Doubles | None:
        """What `Coding.encode` would give, or None unless X is one usual row."""
        if not self._applies or (cells := self._cells(X)) is None:
            return None
        values: list[float] = []
        value: float | None
        for cell, places in zip(cells, self._places, strict=True):
            if type(cell) is str:
                value = None if places is None else places.get(cell)
            elif type(cell) not in _NUMBERS:
                value = math.nan if cell is None else None
            elif not -MAX_VALUE <= cell <= MAX_VALUE:
                value = math.nan if cell != cell else None
            else:
                value = cell if places is None else places.get(level_name(cell))
            if value is None:
                return None
            values.append(value)
        return np.array([values], np.float64)

    def _cells(self, X: Any) -> Sequence[Any] | None:
        if type(X) is np.ndarray:
            return X[0].tolist() if X.shape == (1, len(self._names)) and X.dtype.kind in "biufOU" else None
        if type(X) is not dict:
            if not (self._by_name and offers(X, "iloc", "columns") and len(X) == 1 and X.columns.is_unique):
                return None
            if Notes.of(X) != Notes():
                return None
            X = dict(zip(X.columns.tolist(), X.to_numpy(object)[0].tolist(), strict=True))
        try:
            # Keys of other types are read as text, and two may then be the same.
            return [X[name] for name in self._names] if set(map(type, X)) == {str} else None
        except KeyError:
            return None
