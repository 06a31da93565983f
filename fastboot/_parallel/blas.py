"""Keep BLAS and OpenMP to one thread inside ours, so that the counts do not multiply.

The kernels use neither. scikit-learn's estimators use both, and scikit-learn brings threadpoolctl with it.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any


class _SharedLimit:
    """BLAS has one setting for the process, so the last of several calls at once must be the one to restore it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.limiter: Any = None

    @contextmanager
    def held(self, blas: Any) -> Iterator[None]:
        with self.lock:
            if not self.holders:
                self.limiter = blas.limit(limits=1)
            self.holders += 1
        try:
            yield
        finally:
            with self.lock:
                self.holders -= 1
                if not self.holders:
                    self.limiter.restore_original_limits()

    def renew_lock(self) -> None:
        self.lock = threading.Lock()


_LIMIT = _SharedLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_LIMIT.renew_lock)


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> tuple[Any, Any]:
    """Finding them takes milliseconds, and only an import brings another: hence the cache and its key."""
    from threadpoolctl import ThreadpoolController

    found = ThreadpoolController()
    return found.select(user_api="blas"), found.select(user_api="openmp")


@contextmanager
def single_threaded_libraries() -> Iterator[Callable[[], object] | None]:
    """Limit BLAS, and give what each new thread should call first: OpenMP has a setting per thread."""
    if "sklearn" not in sys.modules:
        yield None
        return
    blas, openmp = _libraries(len(sys.modules))
    with _LIMIT.held(blas):
        yield lambda: openmp.limit(limits=1)
