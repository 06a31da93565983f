"""Which resamples of a run are done, and their results."""

from collections.abc import Iterator, Sequence

import numpy as np

from fastboot._data import Arrays, require_memory
from fastboot._parallel.jobs import Job, room_like
from fastboot._storage import Batch, Span


class Ledger:
    """`spans` are the resamples wanted of each job: all, or a shard's share. A shard keeps no results."""

    def __init__(self, jobs: Sequence[Job], shard: tuple[int, int] | None) -> None:
        index, count = shard or (0, 1)
        self.sizes = [job.n_resamples for job in jobs]
        self.spans = [Span(i, n * index // count, n * (index + 1) // count) for i, n in enumerate(self.sizes)]
        self.done = [np.zeros(span.size, dtype=bool) for span in self.spans]
        self.keeps_results = shard is None
        self.results: list[Arrays] = [{} for _ in jobs]
        self.instruction_sets: set[str] = set()

    @property
    def n_wanted(self) -> int:
        return sum(span.size for span in self.spans)

    @property
    def n_done(self) -> int:
        return sum(int(np.count_nonzero(done)) for done in self.done)

    def gaps(self) -> Iterator[Span]:
        for span, done in zip(self.spans, self.done, strict=True):
            edges = span.start + np.flatnonzero(np.diff(done, prepend=True, append=True))
            yield from (Span(span.job, start, stop) for start, stop in edges.reshape(-1, 2).tolist())

    def add(self, batch: Batch) -> None:
        if batch.job >= len(self.sizes) or batch.numbers.max() >= self.sizes[batch.job]:
            raise ValueError("checkpoint holds resamples that this job does not have; use another directory")
        span, numbers = self.spans[batch.job], batch.numbers
        self.done[batch.job][numbers[(span.start <= numbers) & (numbers < span.stop)] - span.start] = True
        self.instruction_sets.add(batch.instruction_set)
        if self.keeps_results:
            results = self.results[batch.job] or self._allocate(batch)
            if _form(results) != _form(batch.arrays):
                raise ValueError(
                    "batches of one job hold different arrays; if there is a checkpoint, use another"
                )
            for name, array in batch.arrays.items():
                results[name][numbers] = array

    def _allocate(self, first: Batch) -> Arrays:
        """The first batch is a single resample, so a result that cannot fit is refused before the real work."""
        n = self.sizes[first.job]
        held = sum(array.nbytes for arrays in self.results for array in arrays.values())
        require_memory(held + n * first.n_bytes / len(first.numbers), f"the results of {n:,} resamples")
        self.results[first.job] = room_like(first.arrays, n)
        return self.results[first.job]


def _form(arrays: Arrays) -> dict[str, object]:
    return {name: (array.dtype, array.shape[1:]) for name, array in arrays.items()}
