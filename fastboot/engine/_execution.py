"""Running a job: cut its resamples into batches, hand them out, and join the results in order."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import flag
from fastboot._kernels import StopFlag, stop_flag
from fastboot.engine._progress import progress_display
from fastboot.engine._threads import on_threads, thread_count

Arrays = dict[str, NDArray[Any]]
T = TypeVar("T")

# The cells of one (resamples, rows) array of a batch. This is what bounds memory beyond the result.
_CELLS_PER_BATCH = 2**19
_BATCHES_PER_THREAD = 8


class Job(Protocol):
    """Work on numbered resamples. A resample's result must not depend on the batch that it is in."""

    @property
    def label(self) -> str:
        """What the progress display calls it."""

    @property
    def n_resamples(self) -> int: ...

    @property
    def batch_limit(self) -> int:
        """The most resamples to do at once."""

    def __call__(self, start: int, stop: int, flag: StopFlag) -> Arrays:
        """Return arrays whose first axis is the resamples from `start` to `stop`."""


def batch_limit(cells_per_resample: int) -> int:
    return max(1, _CELLS_PER_BATCH // cells_per_resample)


def batches(n: int, limit: int, n_threads: int) -> Iterator[tuple[int, int]]:
    """Cut range(n) into batches that shrink towards the end, so that the threads finish together."""
    start = 0
    while start < n:
        size = min(
            limit, math.ceil(n / (_BATCHES_PER_THREAD * n_threads)), math.ceil((n - start) / (2 * n_threads))
        )
        yield start, start + size
        start += size


def _run_alone(job: Job, start: int, stop: int) -> Arrays:
    return job(start, stop, stop_flag())


@dataclass(frozen=True)
class Execution:
    """Where jobs run. None of this can change a result."""

    n_threads: int | None = None
    executor: Executor | None = None
    progress: bool = False
    checkpoint: Any = None

    def __post_init__(self) -> None:
        if self.n_threads is not None:
            thread_count(self.n_threads)
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise TypeError(f"executor must be a concurrent.futures.Executor, got {self.executor!r}")
        flag("progress", self.progress)

    def each_batch(
        self, work: Callable[[int, int, StopFlag], T], n: int, limit: int
    ) -> Generator[tuple[int, int, T]]:
        """Yield (start, stop, result) in order, from this process's threads: for scoring, which is cheap."""
        n_threads = thread_count(self.n_threads)
        return on_threads(work, batches(n, limit, n_threads), n_threads)

    def gather(self, work: Callable[[int, int, StopFlag], NDArray[Any]], n: int, limit: int) -> NDArray[Any]:
        """Join the arrays of `each_batch` along their first axis."""
        parts = self.each_batch(lambda start, stop, flag: {"": work(start, stop, flag)}, n, limit)
        return _joined(parts, n, lambda _: None)[""]

    def run(self, *jobs: Job) -> list[Arrays]:
        """Return each job's arrays for all its resamples. Jobs that need nothing of each other go in one call."""
        results = []
        for job in jobs:
            with progress_display(job.label, job.n_resamples, self.progress) as advance:
                results.append(_joined(self._results(job), job.n_resamples, advance))
        return results

    def for_search(self) -> Execution:
        """For a small job whose result decides what the next one is, so that every shard needs all of it."""
        return dataclasses.replace(self, checkpoint=None)

    def _results(self, job: Job) -> Generator[tuple[int, int, Arrays]]:
        if (executor := self.executor) is None:
            return self.each_batch(job, job.n_resamples, job.batch_limit)
        return self.each_batch(
            lambda start, stop, _: executor.submit(_run_alone, job, start, stop).result(),
            job.n_resamples,
            job.batch_limit,
        )


def _joined(parts: Generator[tuple[int, int, Arrays]], n: int, advance: Callable[[int], object]) -> Arrays:
    joined: Arrays = {}
    with closing(parts):
        for start, stop, arrays in parts:
            for name, array in arrays.items():
                if name not in joined:
                    joined[name] = np.empty((n, *array.shape[1:]), dtype=array.dtype)
                joined[name][start:stop] = array
            advance(stop - start)
    return joined
