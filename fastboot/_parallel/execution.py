"""Running jobs: on threads or an executor, with or without a checkpoint, to the same bits."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray

from fastboot._checks import flag
from fastboot._data import Arrays
from fastboot._faults import warn
from fastboot._kernels import StopFlag, stop_flag
from fastboot._parallel.blas import single_threaded_libraries
from fastboot._parallel.dispatch import Threads, Workers, dispatch
from fastboot._parallel.jobs import Job, batches, joined
from fastboot._parallel.ledger import Ledger
from fastboot._parallel.progress import progress_display
from fastboot._parallel.remote import Remote, declared_workers
from fastboot._parallel.signals import sigterm_deferred
from fastboot._parallel.threads import on_threads, thread_count, thread_pool
from fastboot._storage import Checkpoint, CheckpointLike, ShardFinished, Store, describe
from fastboot.exceptions import FastbootWarning

T = TypeVar("T")

# The cells of one (resamples, rows) array of a batch. This is what bounds memory beyond the result.
_CELLS_PER_BATCH = 2**19


def batch_limit(cells_per_resample: int) -> int:
    return max(1, _CELLS_PER_BATCH // cells_per_resample)


@dataclass(frozen=True)
class Execution:
    """Where jobs run. None of this can change a result.

    With an executor, `n_threads` is the threads of each of its tasks, and by default one.
    `instruction_sets` collects those on which the batches of its runs were computed.
    """

    n_threads: int | None = None
    executor: Executor | None = None
    progress: bool = False
    checkpoint: CheckpointLike = None
    searching: bool = field(default=False, kw_only=True)
    instruction_sets: set[str] = field(default_factory=set, kw_only=True, compare=False)

    def __post_init__(self) -> None:
        if self.n_threads is not None:
            thread_count(self.n_threads)
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise TypeError(f"executor must be a concurrent.futures.Executor, got {self.executor!r}")
        flag("progress", self.progress)
        _as_checkpoint(self.checkpoint)

    def each_batch(
        self, work: Callable[[int, int, StopFlag], T], n: int, limit: int
    ) -> Generator[tuple[int, int, T]]:
        """Yield (start, stop, result) in order, from this process's threads: for scoring, which is cheap."""
        n_threads = thread_count(self.n_threads)
        return on_threads(work, batches(n, limit, n_threads), n_threads)

    def gather(self, work: Callable[[int, int, StopFlag], NDArray[Any]], n: int, limit: int) -> NDArray[Any]:
        """Join the arrays of `each_batch` along their first axis."""
        parts = self.each_batch(lambda start, stop, flag: {"": work(start, stop, flag)}, n, limit)
        return joined(parts, n)[""]

    def run(self, *jobs: Job) -> list[Arrays]:
        """Return each job's arrays for all its resamples. Jobs that need nothing of each other go in one call.

        A checkpoint serves one call. If it has a shard, that call ends by raising `ShardFinished`.
        """
        checkpoint = _as_checkpoint(self.checkpoint)
        if checkpoint is not None and not self.searching:
            ledger = self._resume(jobs, checkpoint)
        else:
            if checkpoint is not None:
                # What the checkpoint would refuse after the search is better refused before it.
                describe(jobs, checkpoint.key)
            ledger = Ledger(jobs, None)
            self._fill_gaps(jobs, ledger, None)
        self._note(ledger.instruction_sets)
        return ledger.results

    @property
    def used(self) -> tuple[str, ...]:
        """The instruction sets so far, for a result to state."""
        return tuple(sorted(self.instruction_sets))

    def check_storable(self, learner: object) -> None:
        """Refuse now a learner that the checkpoint would refuse after a search."""
        if (checkpoint := _as_checkpoint(self.checkpoint)) is not None:
            describe([learner], checkpoint.key)

    def for_search(self) -> Execution:
        """For a small job whose result decides what the next one is, so that every shard needs all of it."""
        return dataclasses.replace(self, searching=True)

    def _resume(self, jobs: Sequence[Job], checkpoint: Checkpoint) -> Ledger:
        store = Store(Path(checkpoint.directory).expanduser(), describe(jobs, checkpoint.key))
        ledger = Ledger(jobs, checkpoint.shard)
        for batch in store.stored(ledger.spans):
            ledger.add(batch)
        n_done_before = ledger.n_done
        with sigterm_deferred():
            try:
                self._fill_gaps(jobs, ledger, store)
            finally:
                store.flush()
        if checkpoint.shard is not None:
            raise ShardFinished(checkpoint, sum(ledger.sizes), ledger.n_wanted, n_done_before)
        return ledger

    def _fill_gaps(self, jobs: Sequence[Job], ledger: Ledger, store: Store | None) -> None:
        labels = {job.label for job in jobs}
        label = labels.pop() if len(labels) == 1 else "training"
        with (
            progress_display(label, ledger.n_wanted, self.progress, ledger.n_done) as advance,
            self._workers(jobs) as workers,
            closing(dispatch(workers, ledger.gaps())) as finished,
        ):
            for batch in finished:
                if batch is not None:
                    ledger.add(batch)
                    if store is not None:
                        store.add(batch)
                    advance(len(batch.numbers))
                if store is not None:
                    store.flush_if_due()

    @contextmanager
    def _workers(self, jobs: Sequence[Job]) -> Iterator[Workers]:
        if self.executor is None:
            n_threads = thread_count(self.n_threads)
            with thread_pool(n_threads) as (pool, stop):
                yield Threads(pool, stop, n_threads, jobs)
        # Not its subclasses, which may run tasks elsewhere.
        elif type(self.executor) is ThreadPoolExecutor:
            stop = stop_flag()
            try:
                with single_threaded_libraries():
                    yield Threads(self.executor, stop, declared_workers(self.executor) or 1, jobs)
            finally:
                stop[0] = 1
        else:
            yield Remote(self.executor, jobs, int(self.n_threads or 1))

    def _note(self, instruction_sets: set[str]) -> None:
        self.instruction_sets.update(instruction_sets)
        if len(instruction_sets) > 1:
            warn(
                f"this result joins batches from different instruction sets ({', '.join(sorted(instruction_sets))}). "
                "They round differently, so it is as valid as any, but no rerun will repeat it bit for bit",
                FastbootWarning,
            )


def _as_checkpoint(given: CheckpointLike) -> Checkpoint | None:
    return given if isinstance(given, Checkpoint | None) else Checkpoint(given)
