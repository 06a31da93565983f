"""Warnings that a result also keeps."""

from collections.abc import Iterable

from fastboot._faults import warn
from fastboot.exceptions import DataWarning


def said(remarks: Iterable[str]) -> tuple[str, ...]:
    """Warn of each at once, before any long training, and return them for the result's `warnings`."""
    texts = tuple(remarks)
    for text in texts:
        warn(text, DataWarning)
    return texts
