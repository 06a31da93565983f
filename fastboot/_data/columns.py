"""Moved."""

from fastboot._data.frames.columns import Columns, TableLike, by_position  # noqa: F401
