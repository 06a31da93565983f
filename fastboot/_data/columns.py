"""Take an array or a data frame apart into numeric and categorical columns."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import listing, plain
from fastboot._data.limits import MAX_COLUMNS, MAX_ROWS
from fastboot._data.vectors import as_array, check_values, is_missing, is_number


@dataclass(frozen=True)
class Categories:
    """A categorical column: (n_rows,) positions in `levels`, with -1 for missing."""

    numbers: NDArray[np.integer]
    levels: list[str]


def level_name(value: Any) -> str:
    """Spell a level so that 3, 3.0 and "3" agree: one missing cell turns a column's integers into floats."""
    value = plain(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _categories(values: list[Any]) -> Categories:
    position: dict[Any, int] = {}
    numbers = np.array([position.setdefault(value, len(position)) for value in values], dtype=np.int32)
    missing = np.array([is_missing(value) for value in position])
    return Categories(np.where(missing[numbers], -1, numbers), [level_name(value) for value in position])


class Columns:
    """The columns of `X`, read one at a time so that a large table is never held twice."""

    def __init__(self, X: Any) -> None:
        if hasattr(X, "toarray"):
            raise TypeError("X is a sparse matrix, which is not supported; pass X.toarray()")
        self.is_frame = hasattr(X, "columns") and hasattr(X, "shape")
        self.source: Any = X if self.is_frame else as_array("X", X)
        shape = tuple(self.source.shape)
        if 0 in shape:
            raise ValueError(f"X is empty: it has shape {shape}")
        if len(shape) != 2:
            raise ValueError(
                f"X must be 2-dimensional, rows by columns, got shape {shape}. "
                "Reshape your data: X.reshape(-1, 1) is one column, X.reshape(1, -1) is one row"
            )
        self.n_rows, self.n_columns = shape
        for size, limit, what in ((self.n_rows, MAX_ROWS, "rows"), (self.n_columns, MAX_COLUMNS, "columns")):
            if size > limit:
                raise ValueError(f"X has {size:,} {what}; the limit is {limit:,}")
        self.names = [str(name) for name in (X.columns if self.is_frame else range(self.n_columns))]
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise ValueError(f"X has more than one column named {listing(repeated)}")

    def describe(self, position: int) -> str:
        return f"column {self.names[position] if self.is_frame else position!r} of X"

    def read(self, position: int, *, categorical: bool = False) -> NDArray[np.float64] | Categories:
        """Return a column as float64 with NaN for missing, unless it is or must be `categorical`."""
        if not self.is_frame:
            column = self.source[:, position]
        elif hasattr(self.source, "iloc"):
            column = self.source.iloc[:, position]
        else:
            column = self.source[self.source.columns[position]]
        if str(column.dtype) == "category":
            return Categories(
                column.cat.codes.to_numpy(), [level_name(level) for level in column.cat.categories]
            )

        values = as_array("X", column)
        what = self.describe(position)
        if values.dtype.kind == "c":
            raise ValueError(f"Complex data not supported: {what} holds {values.dtype}")
        if values.dtype.kind not in "biufOUST":
            raise TypeError(f"{what} holds {values.dtype}; turn it into numbers or text")
        if values.dtype.kind == "O":
            cells = [np.nan if is_missing(cell) else cell for cell in _checked_cells(what, values.tolist())]
            if categorical or not all(map(is_number, cells)):
                return _categories(cells)
            values = np.array(cells, dtype=np.float64)
        if categorical or values.dtype.kind in "UST":
            return _categories(values.tolist())
        values = np.ascontiguousarray(values, dtype=np.float64)
        check_values(what, values, allow_missing=True)
        return values


def _checked_cells(what: str, cells: list[Any]) -> list[Any]:
    for cell in {type(cell): cell for cell in cells}.values():
        if not (
            isinstance(cell, str | bytes)
            or is_number(cell)
            or (not hasattr(cell, "__len__") and is_missing(cell))
        ):
            raise TypeError(
                f"each cell of the argument must be a string or a number, but {what} holds {cell!r}"
            )
    return cells
