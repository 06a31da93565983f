"""Moved."""

from fastboot._data.coding.column_code import ColumnCode  # noqa: F401
