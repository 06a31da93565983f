"""Refuse a request that cannot fit in memory before the work starts."""

import os
import sys
from contextlib import suppress

from fastboot._data import cgroups
from fastboot.exceptions import InputError

# Less than Python and NumPy take by themselves, so not worth reading the limits for.
_ALWAYS_FITS = 2**24


def memory_bytes(needed: float) -> float:
    """The least of the machine's memory, the control groups' limits and `ulimit -v`, if `needed` may exceed it."""
    if needed <= _ALWAYS_FITS:
        return float("inf")
    limits = cgroups.memory_limits()
    if sys.platform != "win32":
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
        with suppress(ValueError, OSError):
            limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    return min((limit for limit in limits if limit > 0), default=float("inf"))


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"


def require_memory(n_bytes: float, what: str) -> None:
    """Raise if `what`, which takes `n_bytes`, is more than this process may use."""
    if n_bytes > (memory := memory_bytes(n_bytes)):
        raise InputError(f"{what} would need {_size(n_bytes)} of memory; there is {_size(memory)}")
