"""Checksums by which the rows of training are recognised, though they are not kept."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, first_field

# A row's digest is a polynomial in this odd number, modulo 2^64.
_BASE = 0x9E3779B97F4A7C15
_CELLS_IN_CACHE = 2**15


def _bits(values: Doubles) -> NDArray[np.uint64]:
    """As float32, since a file that is read again may differ in the last bits of its numbers."""
    with np.errstate(over="ignore"):
        cells = values.astype(np.float32)
    # Neither zero nor NaN may keep a sign of its own.
    cells += 0
    cells[np.isnan(cells)] = np.inf
    return cells.view(np.uint32).astype(np.uint64)


def _checksum(array: Array) -> str:
    return hashlib.sha256(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data).hexdigest()[:16]


class Fingerprint(NamedTuple):
    """Of the coded `rows` in their order, of the same in `any_order`, and of the `targets`."""

    rows: str
    any_order: str
    targets: str

    @classmethod
    def of(cls, values: Doubles, targets: Array) -> Fingerprint:
        powers = np.cumprod(np.full(values.shape[1], _BASE, np.uint64))
        step = 1 + _CELLS_IN_CACHE // values.shape[1]
        blocks = (values[start : start + step] for start in range(0, len(values), step))
        digests = np.concatenate([_bits(block) @ powers for block in blocks])
        return cls(_checksum(digests), _checksum(np.sort(digests)), _checksum(first_field(targets)))
