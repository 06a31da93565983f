"""The layout of a network's inputs when they are "robust" or "curves". The kernels learn and apply their knots.

A curve is piecewise linear: a sum of ramps, each of which rises from 0 to 1 between two knots. An input is dense if
it is multiplied by its weights, and looked up if the row only selects some.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Indices
from fastboot._data.coding.coding import Coding
from fastboot._data.coding.column_code import ColumnCode

INPUTS = ("standard", "robust", "curves")
MOST_RAMPS = 48
_FEWEST_RAMPS, _RAMPS_OF_A_TABLE = 8, 800
# Up to so many levels, the trainers that mostly take robust inputs multiply dummies sooner than they look them up.
_MOST_DENSE_LEVELS = 12


def most_ramps(n_rows: int, n_numbers: int) -> int:
    """A short table, or one of many numeric columns, cannot pin down a fine curve of each, and would pay for it."""
    affordable = min(1.25 * n_rows**0.5, _RAMPS_OF_A_TABLE / max(n_numbers, 1))
    return int(np.clip(affordable, _FEWEST_RAMPS, MOST_RAMPS))


class ColumnInputs(NamedTuple):
    """A category of two levels has `n_levels` 0, and is one input like a number."""

    is_category: bool
    marks_missing: bool
    is_looked_up: bool
    n_ramps: int
    n_levels: int

    @classmethod
    def of(cls, kind: str, code: ColumnCode, n_ramps: int) -> ColumnInputs:
        has_dummies = code.levels is not None and (len(code.levels) > 2 or code.pooled)
        n_levels = max(len(code.levels or ()), 1) if has_dummies else 0
        is_looked_up = n_ramps > 0 or n_levels > (_MOST_DENSE_LEVELS if kind == "robust" else 0)
        return cls(code.levels is not None, code.marks_missing, is_looked_up, n_ramps, n_levels)

    @property
    def n_dense(self) -> int:
        if self.n_levels:
            return 0 if self.is_looked_up else self.n_levels + 2
        return 1 + (self.n_ramps > 0) + self.marks_missing

    @property
    def n_looked_up(self) -> int:
        return self.n_levels + 2 if self.n_levels and self.is_looked_up else self.n_ramps

    @property
    def n_knots(self) -> int:
        return 0 if self.n_levels else 2 + self.n_ramps + (self.n_ramps > 0)


@dataclass(frozen=True)
class Inputs:
    """First come the dense inputs, column by column: the value within its limits, its rank if it has a curve, and
    any mark of a missing cell. Then come the lookups, column by column: a curve's ramps, or a category's levels,
    its rare levels together, and its missing cells. Robust inputs have those of a few levels among the dense ones.

    The knots are, for each column that has no such levels, its two limits and then the ends of its ramps.
    Last come the limits of a predicted quantity.
    """

    kind: str
    columns: tuple[ColumnInputs, ...]

    @classmethod
    def of(cls, kind: str, coding: Coding, n_ramps: Sequence[int]) -> Inputs:
        pairs = zip(coding.columns, n_ramps, strict=True)
        return cls(kind, tuple(ColumnInputs.of(kind, *pair) for pair in pairs))

    @cached_property
    def as_array(self) -> NDArray[np.int32]:
        """The `columns`, as the kernels take them."""
        return np.array(self.columns, np.int32)

    @cached_property
    def owners(self) -> NDArray[np.int32]:
        """(n_inputs,) the column of each input."""
        return self._owners([column.n_looked_up for column in self.columns])

    @cached_property
    def cell_owners(self) -> NDArray[np.int32]:
        """The column of each dense input and of each lookup."""
        return self._owners([column.n_looked_up > 0 for column in self.columns])

    @property
    def missing_indicators(self) -> Indices:
        """The inputs that mark a missing cell of a column that has no levels of its own."""
        lasts = np.cumsum([column.n_dense for column in self.columns]) - 1
        return lasts[[column.marks_missing and not column.n_levels for column in self.columns]]

    def _owners(self, n_looked_up: Sequence[int]) -> NDArray[np.int32]:
        numbers = np.tile(np.arange(len(self.columns), dtype=np.int32), 2)
        return numbers.repeat([*(column.n_dense for column in self.columns), *n_looked_up])

    @cached_property
    def n_knots(self) -> int:
        return sum(column.n_knots for column in self.columns) + 2

    def names(self, coding: Coding) -> Iterator[str]:
        for looked_up in (False, True):
            for code, column in zip(coding.columns, self.columns, strict=True):
                if column.n_levels and column.is_looked_up == looked_up:
                    yield from (f"{code.name}={level}" for level in code.levels or ("",))
                    yield from (f"{code.name} is rare", f"{code.name} is missing")
                elif looked_up:
                    yield from (f"{code.name}, ramp {ramp + 1}" for ramp in range(column.n_ramps))
                elif not column.n_levels:
                    yield f"{code.name}={code.levels[-1]}" if code.levels else code.name
                    if column.n_ramps:
                        yield f"rank of {code.name}"
                    if column.marks_missing:
                        yield f"{code.name} is missing"
