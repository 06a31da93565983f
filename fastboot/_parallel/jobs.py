"""What a job is, and the pieces that it is cut into."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Protocol

import numpy as np

from fastboot._data import Arrays
from fastboot._kernels import StopFlag

_BATCHES_PER_WORKER = 8


class Job(Protocol):
    """Work on numbered resamples. A resample's result must not depend on the batch that it is in.

    A job is a frozen dataclass that pickles. Its fields must hold all that decides its results, and nothing
    that varies between runs of one command: a checkpoint tells runs apart by them.
    """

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


def fair_size(total: int, left: int, n_workers: int) -> int:
    """A size of batch that shrinks towards the end, so that the workers finish together."""
    tail = left if n_workers == 1 else math.ceil(left / (2 * n_workers))
    return min(math.ceil(total / (_BATCHES_PER_WORKER * n_workers)), tail)


def batches(n: int, limit: int, n_threads: int) -> Iterator[tuple[int, int]]:
    """Cut range(n) into batches of at most `limit`."""
    start = 0
    while start < n:
        size = min(limit, fair_size(n, n - start, n_threads))
        yield start, start + size
        start += size


def room_like(arrays: Arrays, n: int) -> Arrays:
    """Return empty arrays for `n` resamples."""
    return {name: np.empty((n, *array.shape[1:]), dtype=array.dtype) for name, array in arrays.items()}


def joined(parts: Generator[tuple[int, int, Arrays]], n: int) -> Arrays:
    """Join (start, stop, arrays) that cover range(n)."""
    whole: Arrays = {}
    with closing(parts):
        for start, stop, arrays in parts:
            whole = whole or room_like(arrays, n)
            for name, array in arrays.items():
                whole[name][start:stop] = array
    return whole
