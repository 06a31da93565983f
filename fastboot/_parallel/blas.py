"""Keep BLAS and OpenMP to one thread inside ours, so that the counts do not multiply.

The kernels use neither. scikit-learn's estimators use both, and scikit-learn brings threadpoolctl with it.
OpenMP and MKL have a limit for each thread. OpenBLAS has one for the process, which only the thread that set it may
change for as long as that thread lives.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any


def _on_temporary_thread(work: Callable[[], None]) -> None:
    """On a thread that then ends, so that only what it sets for the whole process remains."""
    thread = threading.Thread(target=work, name="fastboot-limits")
    thread.start()
    thread.join()


def _unlimited(libraries: Any) -> list[str]:
    return [library.filepath for library in libraries.lib_controllers if library.num_threads != 1]


class _SharedLimit:
    """The limits of the whole process, which the last of several holders restores."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.before: list[tuple[Any, int]] = []

    @contextmanager
    def held(self, libraries: Any) -> Iterator[None]:
        with self.lock:
            self.holders += 1
        try:
            with self.lock:
                if not self.before and _unlimited(libraries):
                    _on_temporary_thread(lambda: self._limit(libraries))
            yield
        finally:
            with self.lock:
                self.holders -= 1
                if not self.holders and self.before:
                    _on_temporary_thread(self._restore)

    def _limit(self, libraries: Any) -> None:
        for library in libraries.lib_controllers:
            n_threads = library.num_threads
            library.set_num_threads(1)
            # Where the user's own limit is in force, nothing was changed, and so nothing is ours to restore.
            self.before.append((library, n_threads if library.num_threads == 1 else 1))

    def _restore(self) -> None:
        for library, n_threads in self.before:
            if n_threads != 1:
                library.set_num_threads(n_threads)
        self.before = []

    def renew_lock(self) -> None:
        self.lock = threading.Lock()


_LIMIT = _SharedLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_LIMIT.renew_lock)


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> Any:
    """Finding them takes milliseconds, and only an import brings another: hence the cache and its key."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """For the caller of a job, and for each of its tasks in the thread that runs it."""
    if "sklearn" not in sys.modules:
        yield
        return
    libraries = _libraries(len(sys.modules))
    # One that is at 1 already may be held there by another thread, and must not be "restored" to 1 after it.
    with _LIMIT.held(libraries), libraries.select(filepath=_unlimited(libraries)).limit(limits=1):
        yield
