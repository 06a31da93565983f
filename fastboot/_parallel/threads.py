"""Threads: how many to use, and a pool that lives for one call."""

import os
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from fastboot._checks import whole_number
from fastboot._codes import StopFlag, stop_flag
from fastboot._data import cgroups, memory_bytes, require_memory
from fastboot._parallel.blas import single_threaded_libraries
from fastboot.exceptions import InputError

T = TypeVar("T")
MAX_THREADS = 4096
# A signal may be delivered to a worker, which would not wake a wait that has no time limit.
POLL_SECONDS = 0.1


def counts_in_environment(*names: str) -> list[int]:
    """The positive numbers with which these variables begin; some hold lists, such as "4(x2),3"."""
    found = (re.match(r"\s*0*([1-9][0-9]{0,8})", os.environ.get(name, "")) for name in names)
    return [int(match[1]) for match in found if match]


def _ranks_on_this_machine() -> int:
    ranks = counts_in_environment("MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE")
    # With --cpus-per-task, srun has divided the processors among its tasks already.
    if not counts_in_environment("SLURM_CPUS_PER_TASK"):
        ranks += counts_in_environment("SLURM_STEP_TASKS_PER_NODE")
    return max(ranks, default=1)


def thread_count(n_threads: int | None = None) -> int:
    """The argument, else FASTBOOT_NUM_THREADS, else the least that the system and the scheduler allow."""
    if n_threads is not None:
        return whole_number("n_threads", n_threads, 1, MAX_THREADS)
    if text := os.environ.get("FASTBOOT_NUM_THREADS", "").strip():
        if not text.isdecimal():
            raise InputError(f"FASTBOOT_NUM_THREADS must be a whole number, got {text!r}")
        return whole_number("FASTBOOT_NUM_THREADS", int(text), 1, MAX_THREADS)
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = max(1, min([affinity, *cgroups.cpu_quotas()]) // _ranks_on_this_machine())
    return min(share, *counts_in_environment("SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS"), MAX_THREADS)


def threads_that_fit(n_threads: int, held: int, each: int) -> int:
    """So many of `n_threads` as there is memory for, at `each` bytes beside the `held`. Refuse if not even one."""
    require_memory(held + each, "the table, the results and one thread's resample")
    needed = held + n_threads * each
    return n_threads if needed <= (memory := memory_bytes(needed)) else int(memory - held) // each


@contextmanager
def thread_pool(n_threads: int) -> Iterator[tuple[ThreadPoolExecutor, StopFlag]]:
    """Give a pool, and a flag that is set on leaving so as to stop the kernels.

    The pool is made here because a lasting one would not survive a fork. Even one thread is a worker,
    so that the caller's stays free to hear Ctrl-C.
    """
    flag, finished = stop_flag(), False
    with single_threaded_libraries():
        pool = ThreadPoolExecutor(n_threads, thread_name_prefix="fastboot")
        try:
            yield pool, flag
            finished = True
        finally:
            flag[0] = 1
            # No wait when cut short: kernels stop by themselves, and a scikit-learn fit cannot be made to.
            pool.shutdown(wait=finished, cancel_futures=True)


def on_threads(
    work: Callable[[int, int, StopFlag], T], ranges: Iterable[tuple[int, int]], n_threads: int
) -> Generator[tuple[int, int, T]]:
    """Yield (start, stop, work(start, stop, flag)) for each range, in order. Close it to stop the work."""
    waiting: deque[tuple[int, int, Future[T]]] = deque()

    def limited(start: int, stop: int, flag: StopFlag) -> T:
        with single_threaded_libraries():
            return work(start, stop, flag)

    def oldest() -> tuple[int, int, T]:
        start, stop, future = waiting.popleft()
        while not wait([future], timeout=POLL_SECONDS).done:
            pass
        return start, stop, future.result()

    with thread_pool(n_threads) as (pool, flag):
        for start, stop in ranges:
            waiting.append((start, stop, pool.submit(limited, start, stop, flag)))
            # Enough ahead to keep every thread busy, and no more: finished batches take memory.
            if len(waiting) > 3 * n_threads:
                yield oldest()
        while waiting:
            yield oldest()
