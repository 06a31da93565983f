"""Moved."""

from fastboot._data.frames.alignment import aligned  # noqa: F401
