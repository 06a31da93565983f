"""Moved."""

from fastboot._data.coding.transform import column_means  # noqa: F401
