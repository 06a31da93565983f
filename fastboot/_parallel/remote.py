"""Workers behind a caller's executor. They keep a run's jobs by hash, so that a task is a few numbers."""

import hashlib
import os
import pickle
import platform
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fastboot import _primitives
from fastboot._checkpoints import Results
from fastboot._codes import StopFlag
from fastboot._parallel.dask import DaskExecutor
from fastboot._parallel.dispatch import Reply, Workers
from fastboot._parallel.jobs import Job, Span, batches, joined
from fastboot._parallel.mpi import broadcast, is_mpi, require_connected
from fastboot._parallel.threads import on_threads, thread_count, threads_that_fit
from fastboot._version import __version__
from fastboot.exceptions import InputError, InputTypeError

# Roughly the seconds that handing out one task takes; bench/cluster.py measures them.
_OVERHEAD, _DASK_OVERHEAD = 0.0006, 0.006
# More than one, since several callers may share an executor.
_RUNS_KEPT = 3
# A broadcast waits until every worker is free, which a small table is not worth.
_LEAST_BROADCAST_BYTES = 2**18
_kept: dict[str, Sequence[Job]] = {}


@dataclass(frozen=True)
class _Task:
    """`payload` is the pickled jobs, or None where the worker is expected to have them under `digest`."""

    version: str
    digest: str
    span: Span
    n_threads: int
    payload: bytes | None = field(repr=False)


def _jobs_of(version: str, digest: str, payload: bytes | bytearray | None) -> Sequence[Job] | None:
    if version != __version__:
        raise InputError(f"a worker has fastboot {__version__}, but the caller has {version}")
    jobs = _kept.get(digest)
    if jobs is None and payload is not None:
        jobs = _kept[digest] = pickle.loads(payload)
        for old in list(_kept)[:-_RUNS_KEPT]:
            _kept.pop(old, None)
    return jobs


def fastboot_task(task: _Task) -> Reply:
    """What a worker runs. Dask shows this name."""
    worker = f"{platform.node()}:{os.getpid()}:{threading.get_ident()}"
    if (jobs := _jobs_of(task.version, task.digest, task.payload)) is None:
        return Reply(None, 0, _primitives.instruction_set, worker)
    job, span, began = jobs[task.span.job], task.span, time.perf_counter()
    n, limit = len(span.numbers), job.batch_limit

    def work(start: int, stop: int, flag: StopFlag) -> Results:
        return job(span._replace(start=span.start + start, stop=span.start + stop), flag)

    n_threads = threads_that_fit(task.n_threads, job.footprint.table, job.footprint.thread)
    results = joined(on_threads(work, batches(n, limit, n_threads, job.n_lanes), n_threads), n)
    return Reply(results, time.perf_counter() - began, _primitives.instruction_set, worker)


def _pickled(jobs: Sequence[Job]) -> bytes:
    try:
        # Dask brings it, and its users expect a lambda or a notebook's function to reach the workers.
        from cloudpickle import dumps  # type: ignore[import-not-found, import-untyped, unused-ignore]
    except ImportError:
        dumps = pickle.dumps
    try:
        return bytes(dumps(jobs, pickle.HIGHEST_PROTOCOL))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputTypeError(
            f"with an executor, the learner and the measures must pickle, but: {error}. "
            "Define your function at the top level of a module, or leave the executor out"
        ) from error


def declared_workers(executor: Any) -> int | None:
    """The standard interface does not say how many workers there are, but each well-known executor does."""
    count = getattr(executor, "num_workers", None) or getattr(executor, "_max_workers", None)
    return count if isinstance(count, int) else None


class Remote(Workers):
    """Uses only `submit`, and never shuts the executor down: it is the caller's."""

    def __init__(self, executor: Executor, jobs: Sequence[Job], n_threads: int) -> None:
        dask = DaskExecutor.behind(executor)
        self.executor, self.jobs, self.n_threads = dask or executor, jobs, n_threads
        self.overhead = _DASK_OVERHEAD if dask else _OVERHEAD
        self.payload = _pickled(jobs)
        self.digest = hashlib.sha256(self.payload).hexdigest()
        self.count = declared_workers(self.executor) or thread_count()
        self.may_grow = not hasattr(executor, "_max_workers")
        self.n_payloads_due = self.count
        if is_mpi(executor):
            require_connected()
        self.broadcasts = is_mpi(executor) and len(self.payload) >= _LEAST_BROADCAST_BYTES
        self.seen: set[str] = set()

    def limit(self, job: int) -> int:
        # The worker cuts a task into batches itself.
        return self.jobs[job].shape[0]

    def submit(self, span: Span, resend_jobs: bool) -> Future[Reply]:
        # A task cannot be addressed to a worker, but idle workers take one each of the first.
        payload = self.payload if resend_jobs or self.n_payloads_due > 0 else None
        self.n_payloads_due -= 1
        if payload and self.broadcasts:
            broadcast(self.executor, payload, partial(_jobs_of, __version__, self.digest))
            payload, self.n_payloads_due = None, 0
        task = _Task(__version__, self.digest, span, self.n_threads, payload)
        return self.executor.submit(fastboot_task, task)

    def note_reply(self, reply: Reply) -> None:
        """More tasks are out than workers are known, so any others soon reply, and the count grows."""
        if self.may_grow:
            self.seen.add(reply.worker)
            self.count = max(self.count, len(self.seen))
