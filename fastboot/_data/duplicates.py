"""Moved."""

from fastboot._data.related_rows.duplicates import APART, COPIES, Duplicates  # noqa: F401
