"""Refuse a request that cannot fit in memory before the work starts."""

import os


def _memory_bytes() -> float:
    try:
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except (AttributeError, ValueError, OSError):
        return float("inf")


def require_memory(n_bytes: float, what: str) -> None:
    """Raise if `what`, which takes `n_bytes`, is more than this machine has."""
    if n_bytes > (memory := _memory_bytes()):
        raise ValueError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB of memory; there is {memory / 1e9:,.1f} GB"
        )
