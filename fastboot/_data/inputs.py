"""The inputs of a network on "robust" columns or on "curves". src_c/inputs.pxi learns and applies them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._data.coding import Coding, ColumnCode

INPUTS = ("standard", "robust", "curves")
import os
MOST_RAMPS = int(os.environ.get("K", 48))


class ColumnInputs(NamedTuple):
    """A column with ramps or levels is looked up. A category of two levels has neither, and is one dense input."""

    is_category: bool
    marks_missing: bool
    n_ramps: int
    n_levels: int

    @classmethod
    def of(cls, code: ColumnCode, n_ramps: int) -> ColumnInputs:
        looked_up = code.levels is not None and (len(code.levels) > 2 or code.pooled)
        n_levels = max(len(code.levels or ()), 1) if looked_up else 0
        return cls(code.levels is not None, code.marks_missing, n_ramps, n_levels)

    @property
    def n_dense(self) -> int:
        return 0 if self.n_levels else 1 + (self.n_ramps > 0) + self.marks_missing

    @property
    def n_looked_up(self) -> int:
        return self.n_levels + 2 if self.n_levels else self.n_ramps

    @property
    def n_knots(self) -> int:
        return 0 if self.n_levels else 2 + self.n_ramps + (self.n_ramps > 0)


@dataclass(frozen=True)
class Inputs:
    """First come the dense inputs, column by column: the value within its limits, its rank if it has a curve, and
    any mark of a missing cell. Then come the lookups, column by column: a curve's ramps, or a category's levels,
    its rare levels together, and its missing cells.

    The knots are, for each column that is not a lookup of levels, its two limits and then the ends of its ramps.
    Last come the limits of a predicted quantity.
    """

    kind: str
    columns: tuple[ColumnInputs, ...]

    @classmethod
    def of(cls, kind: str, coding: Coding, n_ramps: Sequence[int]) -> Inputs:
        return cls(kind, tuple(map(ColumnInputs.of, coding.columns, n_ramps)))

    @cached_property
    def owners(self) -> NDArray[np.int32]:
        """(n_inputs,) the column of each input."""
        return self._owners([column.n_looked_up for column in self.columns])

    @cached_property
    def cell_owners(self) -> NDArray[np.int32]:
        """The column of each dense input and of each lookup."""
        return self._owners([column.n_looked_up > 0 for column in self.columns])

    def _owners(self, n_looked_up: Sequence[int]) -> NDArray[np.int32]:
        numbers = np.tile(np.arange(len(self.columns), dtype=np.int32), 2)
        return numbers.repeat([*(column.n_dense for column in self.columns), *n_looked_up])

    @cached_property
    def n_knots(self) -> int:
        return sum(column.n_knots for column in self.columns) + 2

    def names(self, coding: Coding) -> Iterator[str]:
        pairs = list(zip(coding.columns, self.columns, strict=True))
        for code, column in pairs:
            if column.n_dense:
                yield f"{code.name}={code.levels[-1]}" if code.levels else code.name
                yield from [f"rank of {code.name}"] * (column.n_ramps > 0)
                yield from [f"{code.name} is missing"] * column.marks_missing
        for code, column in pairs:
            yield from (f"{code.name}, ramp {ramp + 1}" for ramp in range(column.n_ramps))
            if column.n_levels:
                yield from (f"{code.name}={level}" for level in code.levels or ("",))
                yield from (f"{code.name} is rare", f"{code.name} is missing")
