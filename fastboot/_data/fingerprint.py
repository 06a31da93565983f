"""Checksums by which the rows of training are known again, though they are not kept."""

from __future__ import annotations

import hashlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._data.arrays import Doubles


def _checksum(array: NDArray[Any]) -> str:
    return hashlib.sha256(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data).hexdigest()[:16]


class Fingerprint(NamedTuple):
    """Of the coded `rows` in their order, of the same in `any_order`, and of the `targets`."""

    rows: str
    any_order: str
    targets: str

    @classmethod
    def of(cls, values: Doubles, targets: NDArray[Any]) -> Fingerprint:
        digests = np.zeros(len(values), np.uint64)
        for column in values.T:
            # As float32, since a file that is read again may differ in the last bits of its numbers.
            with np.errstate(over="ignore"):
                cells = np.where(np.isnan(column), np.inf, column + 0.0).astype(np.float32)
            digests = ((digests ^ (digests >> np.uint64(29))) + cells.view(np.uint32)) * np.uint64(
                0x9E3779B97F4A7C15
            )
        return cls(_checksum(digests), _checksum(np.sort(digests)), _checksum(targets))
