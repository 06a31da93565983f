"""Ignore warnings in one thread.

`warnings.catch_warnings` swaps the filters of the whole process. Two threads that overlap in it restore each other's,
and so may leave the user's warnings ignored for good.
"""

import contextlib
import re
import threading
import warnings
from collections.abc import Iterator
from typing import Any


class _InThisThread:
    """Stands where a filter has the pattern of a message, of which only `match` is called."""

    def __init__(self, pattern: str) -> None:
        self.pattern, self._thread = pattern, threading.get_ident()

    def match(self, message: str) -> bool:
        return threading.get_ident() == self._thread and re.match(self.pattern, message) is not None


@contextlib.contextmanager
def ignoring(category: type[Warning] = Warning, *, message: str = "", module: str = "") -> Iterator[None]:
    """`message` and `module` are patterns that match from the start, as in `warnings.filterwarnings`."""
    entry = "ignore", _InThisThread(message), category, re.compile(module), 0
    filters: Any = warnings.filters
    filters.insert(0, entry)
    try:
        yield
    finally:
        # Another library's `catch_warnings` may have copied the list meanwhile.
        lists: list[Any] = [filters, warnings.filters]
        for held in lists:
            with contextlib.suppress(ValueError):
                held.remove(entry)
        entry[1]._thread = 0
