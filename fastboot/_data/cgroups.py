"""The limits that Linux control groups put on this process, as containers and schedulers set them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")
_OWN = Path("/proc/self/cgroup")


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except (OSError, ValueError):
        return []


def _settings(controller: str, name: str, old_names: tuple[str, ...]) -> Iterator[list[int]]:
    """Yield the numbers set for this process's group and for each above it, in cgroups version 2 or 1."""
    memberships = [Path(line.split(":", 2)[-1].lstrip("/")) for line in _words(_OWN)]
    for group in {Path(), *memberships, *(parent for path in memberships for parent in path.parents)}:
        words = _words(_ROOT / group / name) or [
            word for old in old_names for word in _words(_ROOT / controller / group / old)
        ]
        # No limit is written as "max" or -1.
        if len(words) == len(old_names) and all(word.isdecimal() and int(word) for word in words):
            yield [int(word) for word in words]


@cache
def cpu_quotas() -> list[int]:
    """In whole processors, rounded up. They are read once, since that takes as long as a small job's training."""
    settings = _settings("cpu", "cpu.max", ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
    return [-(-quota // period) for quota, period in settings]


def memory_limits() -> list[int]:
    """In bytes."""
    return [limit for [limit] in _settings("memory", "memory.max", ("memory.limit_in_bytes",))]
