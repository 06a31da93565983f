"""Moved."""

from fastboot._data.related_rows.time_order import periods_of, time_ranks  # noqa: F401
