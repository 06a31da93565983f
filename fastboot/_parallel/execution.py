"""Running jobs: on threads or an executor, with or without a checkpoint, to the same bits."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from fastboot._arrays import Array
from fastboot._checkpoints import Checkpoint, CheckpointLike, Results, ShardFinished, Store, describe
from fastboot._checks import flag
from fastboot._codes import StopFlag, stop_flag
from fastboot._faults import warn
from fastboot._parallel.blas import single_threaded_libraries
from fastboot._parallel.dispatch import TASKS_PER_WORKER, Threads, Workers, dispatch
from fastboot._parallel.jobs import Footprint, Job, batches, joined, split_by_parts
from fastboot._parallel.progress import Advance, OverallProgress, progress_display
from fastboot._parallel.remote import Remote, declared_workers
from fastboot._parallel.run_record import RunRecord
from fastboot._parallel.threads import on_threads, thread_count, thread_pool, threads_that_fit
from fastboot._signals import sigterm_deferred
from fastboot._version import __version__
from fastboot.exceptions import FastbootWarning, InputTypeError

T = TypeVar("T")
Item = TypeVar("Item")

# The cells of one (resamples, rows) array of a batch. This is what bounds memory beyond the result.
_CELLS_PER_BATCH = 2**19


def batch_limit(cells_per_resample: int) -> int:
    return max(1, _CELLS_PER_BATCH // cells_per_resample)


@dataclass(frozen=True)
class Execution:
    """Where jobs run. None of this can change a result.

    With an executor, `n_threads` is the threads of each of its tasks, and by default one.
    `origins` collects the (release, instruction set) that computed each batch of its runs.
    """

    n_threads: int | None = None
    executor: Executor | None = None
    progress: bool = False
    checkpoint: CheckpointLike = None
    searching: bool = field(default=False, kw_only=True)
    # One display for several runs, and the share of it at which this one's stretch ends.
    overall: tuple[OverallProgress, float] | None = field(default=None, kw_only=True)
    # Set for work that is on a worker's thread already. It stays there, but for the jobs of `run`, which heed it.
    flag: StopFlag | None = field(default=None, kw_only=True, compare=False)
    origins: set[tuple[str, str]] = field(default_factory=set, kw_only=True, compare=False)

    def __post_init__(self) -> None:
        if self.n_threads is not None:
            thread_count(self.n_threads)
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise InputTypeError(f"executor must be a concurrent.futures.Executor, got {self.executor!r}")
        flag("progress", self.progress)
        _as_checkpoint(self.checkpoint)

    def each_batch(
        self, work: Callable[[int, int, StopFlag], T], n: int, limit: int
    ) -> Generator[tuple[int, int, T]]:
        """Yield (start, stop, result) in order, from this process's threads: for scoring, which is cheap."""
        if (stop := self.flag) is not None:
            return ((start, end, work(start, end, stop)) for start, end in batches(n, limit, 1))
        n_threads = thread_count(self.n_threads)
        # A small batch spends more time in Python, holding the GIL, than on its rows.
        least = min(limit // 8, -(-n // n_threads))
        return on_threads(work, batches(n, limit, n_threads, least), n_threads)

    def each(self, work: Callable[[Item, Execution], T], items: Sequence[Item]) -> Iterator[T]:
        """Yield `work(item, execution)` in order. The threads take an item each, and share out any to spare."""
        if self.flag is not None:
            yield from (work(item, self) for item in items)
            return
        n_threads = thread_count(self.n_threads)
        threads_per_item = n_threads // max(len(items), 1)

        def work_on_item(start: int, _: int, stop: StopFlag) -> T:
            execution = Execution(threads_per_item) if threads_per_item > 1 else Execution(1, flag=stop)
            return work(items[start], execution)

        with closing(on_threads(work_on_item, pairwise(range(len(items) + 1)), n_threads)) as results:
            yield from (result for _, _, result in results)

    def gather(self, work: Callable[[int, int, StopFlag], Array], n: int, limit: int) -> Array:
        """Join the arrays of `each_batch` along their first axis."""
        parts = self.each_batch(lambda start, stop, flag: {(0, ""): work(start, stop, flag)}, n, limit)
        return joined(parts, n)[0, ""]

    def run(self, *jobs: Job) -> list[Results]:
        """Return each job's results for all its resamples. Jobs that need nothing of each other go in one call.

        A checkpoint serves one call. If it has a shard, that call ends by raising `ShardFinished`.
        """
        checkpoint = _as_checkpoint(self.checkpoint)
        if checkpoint is not None and not self.searching:
            record = self._resume(jobs, checkpoint)
        else:
            if checkpoint is not None:
                # What the checkpoint would refuse after the search is better refused before it.
                describe([[{}, *job.settings[1:]] for job in jobs], checkpoint.key)
            record = RunRecord(jobs, None)
            self._fill_gaps(jobs, record, None)
        self._note_origins(record.origins)
        return record.results

    @property
    def instruction_sets(self) -> tuple[str, ...]:
        return tuple(sorted({instruction_set for _, instruction_set in self.origins}))

    @property
    def releases(self) -> tuple[str, ...]:
        """This one is always among them, as it makes the result from the fits."""
        return tuple(sorted({__version__, *(release for release, _ in self.origins)}))

    def check_storable(self, learner: object) -> None:
        """Refuse now a learner that the checkpoint would refuse after a search."""
        if (checkpoint := _as_checkpoint(self.checkpoint)) is not None:
            describe([[{"learner": learner}]], checkpoint.key)

    def for_search(self) -> Execution:
        """For a small job whose result decides what the next one is, so that every shard needs all of it."""
        return dataclasses.replace(self, searching=True)

    @property
    def stores(self) -> bool:
        return self.checkpoint is not None and not self.searching

    @contextmanager
    def as_one(self, label: str) -> Iterator[Execution]:
        """For a call that makes several runs, to show one progress for them all."""
        with OverallProgress.shown(label, self.progress) as overall:
            yield dataclasses.replace(self, overall=(overall, 0.0))

    def until(self, share: float) -> Execution:
        """For the runs that bring the call to this share of its work."""
        return dataclasses.replace(self, overall=self.overall and (self.overall[0], share))

    def _resume(self, jobs: Sequence[Job], checkpoint: Checkpoint) -> RunRecord:
        description = describe([job.settings for job in jobs], checkpoint.key)
        store = Store(Path(os.path.expanduser(checkpoint.directory)), description)
        record = RunRecord(jobs, checkpoint.shard)
        for batch in store.stored(record.wanted):
            record.add(batch)
        n_done_before = record.n_done
        with sigterm_deferred():
            try:
                self._fill_gaps(jobs, record, store)
            finally:
                store.flush()
        if checkpoint.shard is not None:
            raise ShardFinished(checkpoint, sum(record.sizes), record.n_wanted, n_done_before)
        return record

    def _fill_gaps(self, jobs: Sequence[Job], record: RunRecord, store: Store | None) -> None:
        with (
            self._display(jobs, record.n_wanted, record.n_done) as advance,
            self._workers(jobs, record) as workers,
            closing(dispatch(workers, split_by_parts([*record.gaps()], jobs, workers.count))) as finished,
        ):
            for batch in finished:
                if batch is not None:
                    n_completed = record.add(batch)
                    if store is not None:
                        store.add(batch)
                    advance(n_completed)
                if store is not None:
                    store.flush_if_due()

    def _display(self, jobs: Sequence[Job], total: int, stored: int) -> AbstractContextManager[Advance]:
        labels = {job.label for job in jobs}
        label = labels.pop() if len(labels) == 1 else "training"
        if self.progress and stored:
            print(f"{label}: {stored} of {total} resamples are in the checkpoint", file=sys.stderr)
        if self.overall is None:
            return progress_display(label, total, self.progress, stored)
        return self.overall[0].stretch(self.overall[1], total, stored, may_recur=label == "search")

    @contextmanager
    def _workers(self, jobs: Sequence[Job], record: RunRecord) -> Iterator[Workers]:
        if self.executor is None:
            n_threads = _within_memory(thread_count(self.n_threads), jobs, record)
            with thread_pool(n_threads) as (pool, stop):
                # Ctrl-C sets only the outermost run's flag.
                yield Threads(pool, stop if self.flag is None else self.flag, n_threads, jobs)
        # Not its subclasses, which may run tasks elsewhere.
        elif type(self.executor) is ThreadPoolExecutor:
            stop, n_threads = stop_flag(), declared_workers(self.executor) or 1
            if (n_fitting := _within_memory(n_threads, jobs, record)) < n_threads:
                # Its spare threads would start at once the tasks that are meant to wait.
                n_threads = max(1, n_fitting // TASKS_PER_WORKER)
            try:
                with single_threaded_libraries():
                    yield Threads(self.executor, stop, n_threads, jobs)
            finally:
                stop[0] = 1
        else:
            yield Remote(self.executor, jobs, int(self.n_threads or 1))

    def _note_origins(self, origins: set[tuple[str, str]]) -> None:
        are_new = not origins <= self.origins
        self.origins.update(origins)
        for what, names in (
            ("releases of fastboot", self.releases),
            ("instruction sets", self.instruction_sets),
        ):
            if are_new and len(names) > 1:
                message = (
                    f"this result joins work from different {what} ({', '.join(names)}). They may round differently, "
                    "so it is as valid as any, but a fresh run may not repeat it bit for bit"
                )
                warn(message, FastbootWarning)


def _within_memory(n_threads: int, jobs: Sequence[Job], record: RunRecord) -> int:
    """Fewer threads give the same result, which is better than a refusal."""
    table, results, thread = Footprint.of(jobs)
    n_busy = min(n_threads, sum(len(span.numbers) * len(span.parts) for span in record.gaps()))
    held = table + results if record.keeps_results else table
    n_fitting = threads_that_fit(n_busy, held, thread) if n_busy else 0
    if n_fitting == n_busy:
        return n_threads
    warn(
        f"there is memory for only {n_fitting} of the {n_threads} threads, as each holds a resample of "
        f"{thread / 1e6:,.0f} MB; the result is the same, but takes longer",
        FastbootWarning,
    )
    return n_fitting


def _as_checkpoint(given: CheckpointLike) -> Checkpoint | None:
    return given if isinstance(given, Checkpoint | None) else Checkpoint(given)
