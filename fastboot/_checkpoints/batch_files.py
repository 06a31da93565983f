"""One batch as one file, whose name holds its checksum. docs/formats.md describes the format."""

from __future__ import annotations

import hashlib
import io
import re
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array
from fastboot._npz import Archive, require
from fastboot._version import __version__

# Arrays (n_resamples, ...) by the number of their part of a job, such as a learner, and their name.
# Where the size differs by resample, it is an array (n_resamples,) of `bytes` objects.
Results = dict[tuple[int, str], Array]

_NAME = re.compile(r"([0-9a-f]{16}\.)?job([0-9]+)_([0-9]+)-([0-9]+)_([0-9a-f]{16})\.npz")
# Version 1 gave no number to the only part of the symmetry experiment.
_RESULT = re.compile(r"result\.(?:([0-9]+)\.)?(.+)")
_BYTES, _ENDS = "bytes.", "ends."


class Batch(NamedTuple):
    """The results of some resamples, whose `numbers` are (n,), of one of a run's jobs."""

    job: int
    numbers: NDArray[np.int64]
    results: Results
    instruction_set: str
    release: str = __version__

    @property
    def n_bytes(self) -> int:
        return sum(
            sum(map(len, array)) if _holds_bytes(array) else array.nbytes for array in self.results.values()
        )


def _holds_bytes(array: Array) -> bool:
    return array.dtype.hasobject and all(isinstance(cell, bytes) for cell in array)


class BatchName(NamedTuple):
    """`prefix` is its manifest's. Its resamples lie from `first` to `last`, though they need not be all of those."""

    prefix: str
    job: int
    first: int
    last: int
    checksum: str

    @classmethod
    def parse(cls, name: str) -> BatchName | None:
        match = _NAME.fullmatch(name)
        return match and cls(match[1] or "", int(match[2]), int(match[3]), int(match[4]), match[5])

    def __str__(self) -> str:
        return f"{self.prefix}job{self.job}_{self.first:07d}-{self.last:07d}_{self.checksum}.npz"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def encode(batch: Batch, prefix: str, run: str) -> tuple[BatchName, bytes]:
    results: dict[str, Any] = {}
    for (part, name), array in batch.results.items():
        member = f"result.{part}.{name}"
        if _holds_bytes(array):
            results[_BYTES + member] = np.frombuffer(b"".join(array), np.uint8)
            results[_ENDS + member] = np.cumsum([*map(len, array)], dtype=np.int64)
        else:
            results[member] = array
    job, numbers, file = batch.job, batch.numbers, io.BytesIO()
    np.savez(file, run=run, job=job, resamples=numbers, instruction_set=batch.instruction_set, **results)
    content = file.getvalue()
    return BatchName(prefix, job, int(numbers.min()), int(numbers.max()), checksum(content)), content


def _read_result(file: Archive, member: str) -> Array:
    if member in file.names:
        return file.read(member)
    content, ends = file.read(_BYTES + member).tobytes(), file.read(_ENDS + member)
    require(ends.dtype == np.int64 and ends.ndim == 1, "its ends are not valid")
    return np.array([content[start:end] for start, end in pairwise([0, *ends.tolist()])], object)


def decode(name: BatchName, content: bytes) -> tuple[Batch, str] | None:
    """Return the batch and the run that it belongs to, or None if the file is damaged."""
    if checksum(content) != name.checksum:
        return None
    try:
        file = Archive(io.BytesIO(content))
        members = (_RESULT.fullmatch(member.removeprefix(_BYTES)) for member in file.names)
        results = {(int(m[1] or 0), m[2]): _read_result(file, m[0]) for m in members if m}
        job, numbers, instruction_set, run = map(file.read, ("job", "resamples", "instruction_set", "run"))
    except ValueError:
        return None
    whole = (
        numbers.dtype == np.int64
        and numbers.shape == (numbers.size or 1,)
        and (job.tolist(), numbers.min(), numbers.max()) == (name.job, name.first, name.last)
        and all(array.shape[:1] == numbers.shape for array in results.values())
    )
    return (Batch(name.job, numbers, results, str(instruction_set)), str(run)) if whole else None
