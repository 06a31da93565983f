"""Warnings about a table, which a result also keeps."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from fastboot._faults import warn
from fastboot._text import serious_first
from fastboot.exceptions import DataWarning

_MOST_SHOWN = 20


def warn_of_data(warnings: Iterable[str]) -> tuple[str, ...]:
    """Warn of each at once, before any long training, and return them all. A flood is cut short."""
    texts = tuple(serious_first(warnings))
    for text in texts[:_MOST_SHOWN]:
        warn(text, DataWarning)
    if rest := texts[_MOST_SHOWN:]:
        warn(f"{len(rest):,} more warnings about the table are not shown", DataWarning)
    return texts


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Collect warnings, and issue them even if an error follows, since they may explain it."""
    warnings: list[str] = []
    try:
        yield warnings
    finally:
        warn_of_data(warnings)
