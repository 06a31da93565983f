"""Threads: how many to use, and a pool that lives for one call."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

from fastboot._checks import whole_number
from fastboot._kernels import StopFlag, stop_flag

T = TypeVar("T")
MAX_THREADS = 4096
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _quotas() -> list[int]:
    """The CPU quotas, in whole processors, of this process's control group and of those above it."""
    own = [line.split(":", 2)[-1].lstrip("/") for line in _read(_OWN_CGROUPS).splitlines()]
    quotas = []
    for group in {Path(), *(level for path in own for level in (Path(path), *Path(path).parents))}:
        old = _CGROUPS / "cpu" / group
        words = (
            _read(_CGROUPS / group / "cpu.max")
            or _read(old / "cpu.cfs_quota_us") + _read(old / "cpu.cfs_period_us")
        ).split()
        if len(words) == 2 and all(word.isdigit() and int(word) for word in words):
            quotas.append(math.ceil(int(words[0]) / int(words[1])))
    return quotas


def thread_count(n_threads: int | None = None) -> int:
    """The argument, else FASTBOOT_NUM_THREADS, else the least that the system and the scheduler allow."""
    if n_threads is not None:
        return whole_number("n_threads", n_threads, 1, MAX_THREADS)
    if text := os.environ.get("FASTBOOT_NUM_THREADS", "").strip():
        if not text.isdecimal():
            raise ValueError(f"FASTBOOT_NUM_THREADS must be a whole number, got {text!r}")
        return whole_number("FASTBOOT_NUM_THREADS", int(text), 1, MAX_THREADS)
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    hints = [
        os.environ.get(name, "").split(",")[0].strip() for name in ("SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS")
    ]
    return min(
        affinity, *_quotas(), *(int(hint) for hint in hints if hint.isdecimal() and int(hint)), MAX_THREADS
    )


def on_threads(
    work: Callable[[int, int, StopFlag], T], ranges: Iterable[tuple[int, int]], n_threads: int
) -> Generator[tuple[int, int, T]]:
    """Yield (start, stop, work(start, stop, flag)) for each range, in order. Close it to stop the work.

    The pool is made here because a lasting one would not survive a fork. Even one thread is a worker,
    so that the caller's stays free to hear Ctrl-C, and to set the flag that stops the kernels.
    """
    flag = stop_flag()
    waiting: deque[tuple[int, int, Future[T]]] = deque()

    def oldest() -> tuple[int, int, T]:
        start, stop, future = waiting.popleft()
        # A signal may be delivered to a worker, which would not wake a wait that has no time limit.
        while not wait([future], timeout=0.1).done:
            pass
        return start, stop, future.result()

    pool = ThreadPoolExecutor(n_threads, thread_name_prefix="fastboot")
    try:
        for start, stop in ranges:
            waiting.append((start, stop, pool.submit(work, start, stop, flag)))
            # Enough ahead to keep every thread busy, and no more: finished batches take memory.
            if len(waiting) > 3 * n_threads:
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        flag[0] = 1
        # No wait: kernels stop by themselves, and a scikit-learn fit cannot be made to.
        pool.shutdown(wait=not waiting, cancel_futures=True)
