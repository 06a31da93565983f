"""Take an array or a data frame apart into columns of numbers, categories and times."""

from __future__ import annotations

import sys
from collections import Counter
from datetime import datetime
from typing import Any, Protocol
from uuid import UUID

import numpy as np
from numpy.typing import ArrayLike

from fastboot._arrays import (
    MAX_COLUMNS,
    MAX_ROWS,
    Doubles,
    Integers,
    as_array,
    check_values,
    is_missing,
    is_number,
)
from fastboot._cells import Texts, are_placeholders
from fastboot._checks import listing, offers, plain
from fastboot._data.frames.times import DATE, Times, time_array, times_in
from fastboot.exceptions import InputError, InputTypeError

# How the names of pandas' and polars' types for text begin.
_TEXT_TYPES = ("str", "large_string", "categorical", "enum")
_NESTED_TYPES = ("struct", "list", "large_list", "fixed_size_list", "array", "map")


class Frame(Protocol):
    """A table with named columns, as pandas, polars and pyarrow have."""

    @property
    def columns(self) -> Any: ...


TableLike = Frame | ArrayLike


def by_position(table: Any) -> Any:
    """What indexes an array or any library's frame by row and column numbers."""
    return table.iloc if offers(table, "iloc") else table


def level_name(value: Any) -> str:
    """Spell a level so that 3, 3.0 and "3" agree: one missing cell turns a column's integers into floats."""
    value = plain(value.astype("M8[us]") if isinstance(value, np.datetime64) else value)
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _texts(codes: Integers, values: list[Any]) -> Texts:
    """The categorical column whose row i holds `values[codes[i]]`, of any type."""
    if set(map(type, values)) <= {str}:
        return Texts(codes, values)
    parsed = frozenset(level_name(value) for value in values if is_number(value))
    return Texts(codes, [level_name(value) for value in values], parsed)


def _categories(cells: list[Any]) -> Texts:
    distinct = dict.fromkeys(cells, -1)
    values = [value for value in distinct if type(value) is str or not is_missing(value)]
    distinct.update(zip(values, range(len(values)), strict=True))
    return _texts(np.fromiter(map(distinct.__getitem__, cells), np.int32, len(cells)), values)


def _text_categories(column: Any) -> Texts:
    """By the column's own library, which makes no Python object for each cell."""
    if offers(column, "factorize"):
        codes, values = column.array.factorize()
        return _texts(codes, values.tolist())
    if not offers(column, "to_physical"):
        return _categories(column.to_list())
    polars = sys.modules["polars"]
    column = column.cast(polars.String)
    values = column.drop_nulls().unique(maintain_order=True)
    codes = column.cast(polars.Enum(values)).to_physical().cast(polars.Int32).fill_null(-1)
    return _texts(codes.to_numpy(), values.to_list())


def _type_name(dtype: Any) -> str:
    """NumPy takes longer to spell a type than to read a short column."""
    if isinstance(dtype, np.dtype) and dtype.kind in "biufO":
        return dtype.type.__name__.rstrip("_")
    return str(dtype).lower()


def _keep_uuids(arrow_type: Any) -> Any:
    """Arrow would hand them to pandas as bytes."""
    return sys.modules["pandas"].ArrowDtype(arrow_type) if "arrow.uuid" in str(arrow_type) else None


class Columns:
    """The columns of `X`, read one at a time so that a large table is never held twice."""

    def __init__(self, X: Any) -> None:
        if offers(X, "toarray"):
            raise InputTypeError("X is a sparse matrix, which is not supported; pass X.toarray()")
        if offers(X, "collect"):
            raise InputTypeError("X is a lazy frame; pass X.collect()")
        if offers(X, "column_names", "to_pandas"):
            X = X.to_pandas(date_as_object=False, types_mapper=_keep_uuids)
        self.is_frame = offers(X, "columns", "shape")
        self.source: Any = X if self.is_frame else as_array("X", X)
        shape = tuple(self.source.shape)
        if 0 in shape:
            raise InputError(f"X is empty: it has shape {shape}")
        if len(shape) != 2:
            raise InputError(
                f"X must be 2-dimensional, rows by columns, got shape {shape}. "
                "Reshape your data: X.reshape(-1, 1) is one column, X.reshape(1, -1) is one row"
            )
        self.n_rows, self.n_columns = shape
        for size, limit, what in ((self.n_rows, MAX_ROWS, "rows"), (self.n_columns, MAX_COLUMNS, "columns")):
            if size > limit:
                raise InputError(f"X has {size:,} {what}; the limit is {limit:,}")
        labels: Any = X.columns if self.is_frame else range(self.n_columns)
        self._labels = labels.tolist() if offers(labels, "tolist") else list(labels)
        self.names = list(map(str, self._labels))
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(f"X has more than one column named {listing(repeated)}")

    def describe(self, position: int) -> str:
        return f"column {self.names[position] if self.is_frame else position!r} of X"

    def column(self, position: int) -> Any:
        """As the user gave it, in the type of its own library."""
        if type(label := self._labels[position]) is str and offers(self.source, "iloc"):
            return self.source[label]  # in a third of the time of `iloc`
        return by_position(self.source)[:, position]

    def text(self, position: int) -> Texts | None:
        """The column, if its own library can tell that it holds only text and missing cells."""
        return self.as_levels(position) if self._is_text(self.column(position)) else None

    def _is_text(self, column: Any) -> bool:
        if (kind := _type_name(column.dtype)) in ("object", "category") and offers(column, "factorize"):
            cells = column if kind == "object" else column.cat.categories
            return bool(sys.modules["pandas"].api.types.infer_dtype(cells) == "string")
        return self.is_frame and kind.startswith(_TEXT_TYPES)

    def is_boolean(self, position: int) -> bool:
        column = self.column(position)
        if (kind := _type_name(column.dtype)) == "object":
            return isinstance(next((cell for cell in column if not is_missing(cell)), None), bool | np.bool_)
        return kind.startswith("bool")

    def dates_as_levels(self, position: int) -> Texts:
        column = self.column(position)
        return _categories(column.to_list() if offers(column, "to_list") else list(column))

    def as_levels(self, position: int) -> Texts:
        """Whatever it holds."""
        texts = self.read(position, categorical=True)
        return texts if isinstance(texts, Texts) else self.dates_as_levels(position)

    def read(self, position: int, *, categorical: bool = False) -> Doubles | Texts | Times:
        """Return a column as float64 with NaN for missing, unless it holds times, or is or must be `categorical`."""
        column, what = self.column(position), self.describe(position)
        kind = _type_name(column.dtype)
        if kind.startswith(_NESTED_TYPES):
            raise InputTypeError(
                f"{what} holds {column.dtype}, with several values in a cell; give each its own column"
            )
        if "arrow.uuid" in kind:
            return _categories(column.array.__arrow_array__().to_pylist())
        if kind.startswith("dictionary"):
            column, kind = column.array.__arrow_array__().to_pandas(), "category"
        if kind == "category":
            return _texts(column.array.codes, column.array.categories.tolist())
        if self._is_text(column):
            return _text_categories(column)

        values = time_array(column)
        if values.ndim == 1 and (times := times_in(what, values)):
            if times.kind == DATE:
                times.days[are_placeholders(times.days)] = np.nan
            return times
        if values.dtype.kind == "c":
            raise InputError(f"Complex data not supported: {what} holds {values.dtype}")
        if values.dtype.kind not in "biufOUST" or values.ndim != 1:
            raise InputTypeError(f"{what} holds {column.dtype}; turn it into numbers or text")
        if values.dtype.kind == "O":
            cells = values.tolist()
            if _has_text(what, cells) or categorical:
                return _categories(cells)
            values = np.array([np.nan if is_missing(cell) else cell for cell in cells], dtype=np.float64)
        if categorical or values.dtype.kind in "UST":
            return _categories(values.tolist())
        values = np.ascontiguousarray(values, dtype=np.float64)
        check_values(what, values, allow_missing=True)
        return values


def _has_text(what: str, cells: list[Any]) -> bool:
    """Also refuse a cell that is not text, a number or missing."""
    one_of_each_type = dict(zip(map(type, cells), cells, strict=True)).values()
    others = [cell for cell in one_of_each_type if not isinstance(cell, str | bytes | UUID)]
    for cell in others:
        if not is_number(cell) and (hasattr(cell, "__len__") or not is_missing(cell)):
            raise InputTypeError(
                f"each cell of the argument must be a string or a number, but {what} holds {cell!r}"
            )
    return len(others) < len(one_of_each_type)
