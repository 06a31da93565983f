"""Hand spans of resamples to workers, sized by how long the last ones took, and collect what they finish."""

import math
import queue
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastboot import _primitives
from fastboot._checkpoints import Batch, Results
from fastboot._codes import StopFlag
from fastboot._parallel.blas import single_threaded_libraries
from fastboot._parallel.jobs import Job, Span, fair_size
from fastboot._parallel.threads import POLL_SECONDS

# A task should be short, since one under way is lost to a kill and cannot be recalled from another process.
_TASK_SECONDS = 0.5
# But one process hands out all the tasks, and with many workers they must be longer for it to keep up.
_ROUNDS_PER_TASK = 10
_TASK_BYTES = 2**23
# Each worker has a task at hand and, once the pace is known, one waiting.
TASKS_PER_WORKER = 2
# Lanes stand idle at the end of a task, while its last networks finish, so it should fill them many times.
_LANE_FILLS_PER_TASK = 8


class Reply(NamedTuple):
    """What a worker sends back. `results` is None if it has not got the jobs."""

    results: Results | None
    seconds: float
    instruction_set: str
    worker: str = ""


class Workers(ABC):
    """`count` tasks can run at once, as far as is known, and it takes about `overhead` seconds to hand out one."""

    jobs: Sequence[Job]
    count: int
    overhead: float

    def limit(self, job: int) -> int:
        """The most resamples in one task."""
        return self.jobs[job].batch_limit

    @abstractmethod
    def submit(self, span: Span, resend_jobs: bool) -> Future[Reply]:
        """Start a task; `resend_jobs` if its last worker had not got the jobs."""

    def note_reply(self, reply: Reply) -> None:  # noqa: B027
        """For workers whose number is learnt from their replies."""


@dataclass
class Threads(Workers):
    """Workers that share this process's memory, and so its jobs and its stop flag."""

    pool: Executor
    flag: StopFlag
    count: int
    jobs: Sequence[Job]
    overhead = 0.0005

    def submit(self, span: Span, resend_jobs: bool) -> Future[Reply]:
        return self.pool.submit(self._work, span)

    def _work(self, span: Span) -> Reply:
        began = time.perf_counter()
        with single_threaded_libraries():
            results = self.jobs[span.job](span, self.flag)
        return Reply(results, time.perf_counter() - began, _primitives.instruction_set)


class TaskQueue:
    """The spans that are left, to be cut into tasks. The first are small, to learn the pace."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans = deque(spans)
        self.total = self.left = sum(len(span.numbers) for span in self.spans)
        # Sums over the latest tasks, in which older ones fade.
        self.resamples = self.seconds = self.n_bytes = 0.0

    def learn(self, batch: Batch, seconds: float) -> None:
        self.resamples = 0.75 * self.resamples + len(batch.numbers)
        self.seconds = 0.75 * self.seconds + seconds
        self.n_bytes = 0.75 * self.n_bytes + batch.n_bytes

    def size(self, workers: Workers, n_lanes: int) -> int:
        least = min(_LANE_FILLS_PER_TASK * n_lanes, self.total / workers.count) if n_lanes > 1 else 1
        if self.resamples:
            per_second = self.resamples / (self.seconds + 1e-9)
            # The time to give every worker one task. A shorter task would leave its worker waiting for the next.
            one_round = workers.overhead * workers.count
            most = min(
                per_second * max(_TASK_SECONDS, _ROUNDS_PER_TASK * one_round),
                self.resamples * _TASK_BYTES / (self.n_bytes + 1),
                # A few quick resamples say little about the rest.
                self.resamples * 64,
            )
            least = min(most, max(least, per_second * one_round, fair_size(self.left, workers.count)))
        return math.ceil(max(1, int(least)) / n_lanes) * n_lanes

    def cut(self, workers: Workers) -> Span:
        span = self.spans.popleft()
        size = min(
            len(span.numbers), workers.limit(span.job), self.size(workers, workers.jobs[span.job].n_lanes)
        )
        if size < len(span.numbers):
            self.spans.appendleft(span._replace(start=span.start + size))
        self.left -= size
        return span._replace(stop=span.start + size)


def dispatch(workers: Workers, spans: Iterable[Span]) -> Generator[Batch | None]:
    """Yield batches as they finish, and None now and then while waiting. Close it to cancel the rest."""
    tasks = TaskQueue(spans)
    running: dict[Future[Reply], Span] = {}
    finished: queue.SimpleQueue[Future[Reply]] = queue.SimpleQueue()

    def start(span: Span, resend_jobs: bool = False) -> None:
        future = workers.submit(span, resend_jobs)
        running[future] = span
        future.add_done_callback(finished.put)

    try:
        while tasks.left or running:
            while tasks.left and len(running) < (TASKS_PER_WORKER if tasks.resamples else 1) * workers.count:
                start(tasks.cut(workers))
            future = None
            with suppress(queue.Empty):
                future = finished.get(timeout=POLL_SECONDS)
            if future is None:
                yield None
                continue
            span, reply = running.pop(future), future.result()
            workers.note_reply(reply)
            if reply.results is None:
                start(span, resend_jobs=True)
                continue
            numbers = np.arange(span.start, span.stop, dtype=np.int64)
            batch = Batch(span.job, numbers, reply.results, reply.instruction_set)
            tasks.learn(batch, reply.seconds)
            yield batch
    finally:
        for future in running:
            future.cancel()
