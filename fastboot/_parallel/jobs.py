"""What a job is, and the pieces that it is cut into."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, Protocol

import numpy as np

from fastboot._checkpoints import Results
from fastboot._codes import StopFlag

_ENOUGH_TASKS_PER_WORKER = 4


class Span(NamedTuple):
    """Some `parts` of resamples `start` to `stop` of one of a run's jobs."""

    job: int
    start: int
    stop: int
    parts: tuple[int, ...]

    @property
    def numbers(self) -> range:
        return range(self.start, self.stop)


class Footprint(NamedTuple):
    """Bytes of memory: the `table` that a process's threads share, the `results`, and what each `thread` works in."""

    table: int
    results: int
    thread: int

    @classmethod
    def of(cls, jobs: Sequence["Job"]) -> "Footprint":
        """The jobs of a run share their table, and a thread does one at a time."""
        tables, results, threads = zip(*(job.footprint for job in jobs), strict=True)
        return cls(max(tables), sum(results), max(threads))


class Job(Protocol):
    """Work on numbered resamples, in parts such as learners. It pickles, and no result depends on its span."""

    @property
    def label(self) -> str:
        """What the progress display calls it."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of resamples and of parts."""

    @property
    def batch_limit(self) -> int:
        """The most resamples to do at once."""

    @property
    def footprint(self) -> Footprint: ...

    @property
    def n_lanes(self) -> int:
        """So many resamples take no longer than one."""

    @property
    def settings(self) -> list[dict[str, Any]]:
        """All that decides its results, for a checkpoint: first what the parts share, and then each part's own."""

    def independent_parts(self, parts: tuple[int, ...]) -> list[tuple[int, ...]]:
        """The parts in groups that share little work with each other, the slowest first."""

    def __call__(self, span: Span, flag: StopFlag) -> Results: ...


def split_by_parts(spans: Sequence[Span], jobs: Sequence[Job], n_workers: int) -> Sequence[Span]:
    """Where there are too few resamples to keep the workers busy, let several of them share each one's parts."""
    n_tasks = sum(math.ceil(len(span.numbers) / jobs[span.job].n_lanes) for span in spans)
    if n_workers == 1 or n_tasks >= _ENOUGH_TASKS_PER_WORKER * n_workers:
        return spans
    return [
        span._replace(parts=parts) for span in spans for parts in jobs[span.job].independent_parts(span.parts)
    ]


def fair_size(left: int, n_workers: int) -> int:
    """A size of batch that shrinks towards the end, so that the workers finish together."""
    return left if n_workers == 1 else math.ceil(left / (2 * n_workers))


def batches(n: int, limit: int, n_threads: int, least: int = 1) -> Iterator[tuple[int, int]]:
    """Cut range(n) into batches of at most `limit`."""
    start = 0
    while start < n:
        size = min(limit, n - start, max(least, fair_size(n - start, n_threads)))
        yield start, start + size
        start += size


def empty_results(results: Results, n: int) -> Results:
    """Return empty results for `n` resamples."""
    return {name: np.empty((n, *array.shape[1:]), dtype=array.dtype) for name, array in results.items()}


def joined(parts: Generator[tuple[int, int, Results]], n: int) -> Results:
    """Join (start, stop, results) that cover range(n)."""
    whole: Results = {}
    with closing(parts):
        for start, stop, results in parts:
            whole = whole or empty_results(results, n)
            for name, array in results.items():
                whole[name][start:stop] = array
    return whole
