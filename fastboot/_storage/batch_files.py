"""One batch as one file, whose name holds its checksum. docs/clusters.md describes the format."""

from __future__ import annotations

import hashlib
import io
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Arrays

_NAME = re.compile(r"job([0-9]+)_([0-9]+)-([0-9]+)_([0-9a-f]{16})\.npz")
_RESULT = "result."


class Span(NamedTuple):
    """Resamples `start` to `stop` of one of a run's jobs."""

    job: int
    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


class Batch(NamedTuple):
    """The results of some resamples of one job. `numbers` is (n,), and each of `arrays` is (n, ...)."""

    job: int
    numbers: NDArray[np.int64]
    arrays: Arrays
    instruction_set: str

    @property
    def n_bytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())


class BatchName(NamedTuple):
    """The batch's resamples all lie in `span`, though they need not fill it."""

    span: Span
    checksum: str

    @classmethod
    def parse(cls, name: str) -> BatchName | None:
        match = _NAME.fullmatch(name)
        return cls(Span(int(match[1]), int(match[2]), int(match[3]) + 1), match[4]) if match else None

    def __str__(self) -> str:
        return f"job{self.span.job}_{self.span.start:07d}-{self.span.stop - 1:07d}_{self.checksum}.npz"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def encode(batch: Batch, run: str) -> tuple[BatchName, bytes]:
    results: dict[str, Any] = {_RESULT + name: array for name, array in batch.arrays.items()}
    if any(array.dtype.hasobject for array in results.values()):
        raise ValueError("checkpoint cannot store this job, whose results are Python objects")
    file = io.BytesIO()
    np.savez(
        file,
        run=run,
        job=batch.job,
        resamples=batch.numbers,
        instruction_set=batch.instruction_set,
        **results,
    )
    content = file.getvalue()
    span = Span(batch.job, int(batch.numbers.min()), int(batch.numbers.max()) + 1)
    return BatchName(span, checksum(content)), content


def decode(name: BatchName, content: bytes) -> tuple[Batch, str] | None:
    """Return the batch and the run that it belongs to, or None if the file is damaged."""
    if checksum(content) != name.checksum:
        return None
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            arrays = {key.removeprefix(_RESULT): file[key] for key in file.files if key.startswith(_RESULT)}
            batch = Batch(int(file["job"]), file["resamples"], arrays, str(file["instruction_set"]))
            return (batch, str(file["run"])) if _is_whole(batch, name.span) else None
    except Exception:
        # zipfile, zlib and NumPy's parser have a dozen ways between them to say that bytes are no archive.
        return None


def _is_whole(batch: Batch, span: Span) -> bool:
    numbers = batch.numbers
    return (
        numbers.dtype == np.int64
        and numbers.ndim == 1
        and (batch.job, numbers.min(), numbers.max() + 1) == span
        and all(array.shape[:1] == numbers.shape for array in batch.arrays.values())
    )
