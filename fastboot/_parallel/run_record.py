"""Which resamples of a run are done, and their results."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from fastboot._checkpoints import Batch, Results
from fastboot._data import require_memory
from fastboot._parallel.jobs import Job, Span, empty_results
from fastboot.exceptions import InputError


class RunRecord:
    """`wanted` are the resamples of each job to do: all, or a shard's share. A shard keeps no results.

    `done` is (n_wanted, n_parts) for each job. `origins` are the (release, instruction set) of its batches.
    """

    def __init__(self, jobs: Sequence[Job], shard: tuple[int, int] | None) -> None:
        index, count = shard or (0, 1)
        self.sizes = [job.shape[0] for job in jobs]
        self.wanted = [range(n * index // count, n * (index + 1) // count) for n in self.sizes]
        self.done = [
            np.zeros((len(numbers), job.shape[1]), bool)
            for numbers, job in zip(self.wanted, jobs, strict=True)
        ]
        self.keeps_results = shard is None
        self.results: list[Results] = [{} for _ in jobs]
        self.origins: set[tuple[str, str]] = set()

    @property
    def n_wanted(self) -> int:
        return sum(map(len, self.wanted))

    @property
    def n_done(self) -> int:
        return sum(int(np.count_nonzero(done.all(axis=1))) for done in self.done)

    def gaps(self) -> Iterator[Span]:
        """Each run of resamples that lack the same parts."""
        for job, (numbers, done) in enumerate(zip(self.wanted, self.done, strict=True)):
            changes = 1 + np.flatnonzero((done[1:] != done[:-1]).any(axis=1))
            for first, end in pairwise([0, *changes.tolist(), len(done)]):
                if parts := tuple(np.flatnonzero(~done[first : first + 1]).tolist()):
                    yield Span(job, numbers.start + first, numbers.start + end, parts)

    def add(self, batch: Batch) -> int:
        """Return how many resamples it completes."""
        parts = {part for part, _ in batch.results}
        done, indices = self.done[batch.job], batch.numbers - self.wanted[batch.job].start
        done[indices[:, None], list(parts)] = True
        self.origins.add((batch.release, batch.instruction_set))
        if self.keeps_results:
            self._keep(batch, parts)
        return int(np.count_nonzero(done[indices].all(axis=1)))

    def _keep(self, batch: Batch, parts: set[int]) -> None:
        results = self.results[batch.job]
        if new := parts - {part for part, _ in results}:
            first = {key: array for key, array in batch.results.items() if key[0] in new}
            results |= self._allocate(first, self.sizes[batch.job])
        if _form(results, parts) != _form(batch.results, parts):
            raise InputError(
                "batches of one job hold different arrays; if there is a checkpoint, use another"
            )
        for key, array in batch.results.items():
            results[key][batch.numbers] = array

    def _allocate(self, first: Results, n: int) -> Results:
        """The first batch is small, so a result that cannot fit is refused before the real work."""
        held = sum(array.nbytes for results in self.results for array in results.values())
        require_memory(
            held + n * sum(array[:1].nbytes for array in first.values()), f"the results of {n:,} resamples"
        )
        return empty_results(first, n)


def _form(results: Results, parts: set[int]) -> dict[object, object]:
    return {key: (array.dtype, array.shape[1:]) for key, array in results.items() if key[0] in parts}
