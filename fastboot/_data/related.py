"""Moved."""

from fastboot._data.related_rows.relate import CodedRows, relate  # noqa: F401
