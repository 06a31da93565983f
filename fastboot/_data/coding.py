"""Column coding: from a user's columns to a network's inputs.

Coding only looks up levels. Means and scales come later, from each resample's own rows, so nothing leaks.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import listing
from fastboot._data.columns import Categories, Columns
from fastboot._data.limits import MAX_INPUTS, MAX_LEVELS, MAX_VALUE
from fastboot._data.memory import require_memory


@dataclass(frozen=True)
class ColumnCode:
    """How one column becomes inputs. `levels` is None for a numeric column.

    A column that had missing cells in training gets a last input that marks them.
    """

    name: str
    levels: tuple[str, ...] | None
    marks_missing: bool

    @property
    def dummies(self) -> tuple[str, ...]:
        """The levels that have an input: of two levels, one says it all."""
        levels = self.levels or ()
        return levels[1:] if len(levels) == 2 else levels

    @property
    def input_names(self) -> list[str]:
        names = [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.dummies]
        return [*names, f"{self.name} is missing"] if self.marks_missing else names

    def write(self, column: NDArray[np.float64] | Categories, inputs: NDArray[np.float64]) -> None:
        """Fill this column's `inputs`. NaN stands for the training mean, as does a level never seen."""
        if isinstance(column, Categories):
            known = set(self.levels or ())
            lookup = np.full((len(column.levels) + 1, len(self.dummies)), np.nan)
            for number, level in enumerate(column.levels):
                if level in known:
                    lookup[number] = [level == dummy for dummy in self.dummies]
            inputs[:, : len(self.dummies)] = lookup[column.numbers]
        else:
            inputs[:, 0] = column
        if self.marks_missing:
            inputs[:, -1] = _missing(column)


def _missing(column: NDArray[np.float64] | Categories) -> NDArray[np.bool_]:
    return column.numbers < 0 if isinstance(column, Categories) else np.isnan(column)


def _is_plain_matrix(columns: Columns) -> bool:
    """Whether X is numbers with nothing missing or too large, and so needs no coding."""
    source = columns.source
    if columns.is_frame or source.dtype.kind not in "biuf":
        return False
    return float(source.min()) >= -MAX_VALUE and float(source.max()) <= MAX_VALUE


def _learn_column(columns: Columns, position: int) -> ColumnCode:
    column = columns.read(position)
    levels = None
    if isinstance(column, Categories):
        levels = tuple(sorted({column.levels[number] for number in np.unique(column.numbers) if number >= 0}))
        if len(levels) > MAX_LEVELS:
            raise ValueError(
                f"{columns.describe(position)} has {len(levels):,} different levels, and the limit is "
                f"{MAX_LEVELS:,}; drop it if it is an identifier, or convert it if it holds numbers"
            )
    return ColumnCode(columns.names[position], levels, bool(_missing(column).any()))


@dataclass(frozen=True)
class Coding:
    """The codes of all columns. If `by_name`, a data frame's columns are matched by name, in any order."""

    columns: tuple[ColumnCode, ...]
    by_name: bool

    @classmethod
    def learn(cls, X: Any) -> Coding:
        columns = Columns(X)
        if _is_plain_matrix(columns):
            return cls(tuple(ColumnCode(name, None, False) for name in columns.names), by_name=False)
        coding = cls(tuple(_learn_column(columns, i) for i in range(columns.n_columns)), columns.is_frame)
        if coding.n_inputs > MAX_INPUTS:
            raise ValueError(
                f"X's columns and levels make {coding.n_inputs:,} inputs; the limit is {MAX_INPUTS:,}"
            )
        return coding

    @property
    def input_names(self) -> list[str]:
        return [name for code in self.columns for name in code.input_names]

    @property
    def n_inputs(self) -> int:
        return len(self.input_names)

    def encode(self, X: Any) -> NDArray[np.float64]:
        """Return (n_rows, n_inputs) float64 in C order, with NaN for missing."""
        columns = Columns(X)
        positions = self._positions(columns)
        require_memory(
            8 * columns.n_rows * self.n_inputs, f"{columns.n_rows:,} rows of {self.n_inputs:,} inputs"
        )
        if all(code.levels is None and not code.marks_missing for code in self.columns) and _is_plain_matrix(
            columns
        ):
            return np.require(columns.source, np.float64, ["C", "A", "E"])

        inputs = np.empty((columns.n_rows, self.n_inputs))
        start = 0
        for code, position in zip(self.columns, positions, strict=True):
            column = columns.read(position, categorical=code.levels is not None)
            if code.levels is None and isinstance(column, Categories):
                column = _numbers_in(column, columns.describe(position))
            stop = start + len(code.input_names)
            code.write(column, inputs[:, start:stop])
            start = stop
        return inputs

    def arrange(self, X: Any) -> Any:
        """Return X uncoded, with the columns of training in their order."""
        columns = Columns(X)
        positions = self._positions(columns)
        if positions == list(range(columns.n_columns)):
            return columns.source
        return X[[X.columns[position] for position in positions]]

    def _positions(self, columns: Columns) -> list[int]:
        if self.by_name and columns.is_frame:
            position = {name: i for i, name in enumerate(columns.names)}
            if absent := [code.name for code in self.columns if code.name not in position]:
                raise ValueError(f"X lacks columns that were used in training: {listing(absent, most=50)}")
            return [position[code.name] for code in self.columns]
        if columns.n_columns != len(self.columns):
            raise ValueError(f"X has {columns.n_columns} columns, but training had {len(self.columns)}")
        return list(range(columns.n_columns))


def _numbers_in(column: Categories, what: str) -> NDArray[np.float64]:
    """Read a column that was numeric in training but arrives as text."""
    values = np.full(len(column.levels) + 1, np.nan)
    for number in np.unique(column.numbers[column.numbers >= 0]):
        try:
            values[number] = float(column.levels[number])
        except ValueError:
            values[number] = np.inf
        if abs(values[number]) > MAX_VALUE:
            raise ValueError(f"{what} was numeric in training, but holds {column.levels[number]!r}")
    return values[column.numbers]
