"""Read arrays from a `.npz` file that may be damaged. `np.load` would allocate whatever a header asks for."""

from __future__ import annotations

import io
import math
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastboot.exceptions import InputError

_LAST_CODE_POINT = 0x10FFFF
# An array with no cells has no bytes to bound its other axes by.
_LONGEST_EMPTY_AXIS = 2**24
# Version 1.0 of the header, as NumPy writes it. NumPy's own reader evaluates it as Python, and may warn of a bad one.
_MAGIC = b"\x93NUMPY\x01\x00"
_HEADER = re.compile(
    rb"\{'descr': '(?P<descr>[<>|][biufcmMOSUV]\d{0,8}(?:\[\w+\])?)', 'fortran_order': (?P<fortran>True|False), "
    rb"'shape': \((?P<shape>(?:-?\d{1,30},? ?){0,32}+)\),? ?\}\s*"
)

Arrays = dict[str, NDArray[Any]]


class Archive:
    """An uncompressed `.npz` file. Each fault is a ValueError, and no more is read than the file holds."""

    def __init__(self, file: BinaryIO) -> None:
        self._bytes_left = file.seek(0, io.SEEK_END)
        try:
            self._zip = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError, OverflowError):
            raise InputError("it is not a complete .npz archive") from None
        self.names = [name.removesuffix(".npy") for name in self._zip.namelist()]

    def read(self, name: str) -> NDArray[Any]:
        """Return an array of numbers or text, in this machine's byte order."""
        data = self._member(name)
        start = len(_MAGIC) + 2 + int.from_bytes(data[len(_MAGIC) : len(_MAGIC) + 2], "little")
        header = _HEADER.fullmatch(data[len(_MAGIC) + 2 : start])
        if header is None or not data.startswith(_MAGIC):
            raise InputError(f"{name!r} is not a NumPy array")
        try:
            dtype = np.dtype(header["descr"].decode())
        except (TypeError, ValueError):
            raise InputError(f"{name!r} is not a NumPy array") from None
        shape = tuple(map(int, header["shape"].replace(b",", b" ").split()))
        if dtype.kind not in "biufU" or not dtype.itemsize:
            raise InputError(f"{name!r} holds {dtype}, not numbers or text")
        sizes_fit = all(0 <= size <= max(len(data), _LONGEST_EMPTY_AXIS) for size in shape)
        if not sizes_fit or math.prod(shape) * dtype.itemsize != len(data) - start:
            raise InputError(f"{name!r} does not hold the {shape} values that it declares")
        values = np.frombuffer(data, dtype, offset=start).astype(dtype.newbyteorder("="))
        if dtype.kind == "U" and values.view(np.uint32).max(initial=0) > _LAST_CODE_POINT:
            raise InputError(f"{name!r} holds text that is not Unicode")
        return values.reshape(shape, order="F" if header["fortran"] == b"True" else "C")

    def _member(self, name: str) -> bytes:
        try:
            member = self._zip.getinfo(f"{name}.npy")
        except KeyError:
            raise InputError(f"it lacks {name!r}") from None
        if member.compress_type != zipfile.ZIP_STORED:
            raise InputError(f"{name!r} is compressed")
        self._bytes_left -= max(member.file_size, member.compress_size)
        if self._bytes_left < 0:
            raise InputError(f"{name!r} claims to be larger than the file")
        try:
            return self._zip.read(member)
        except (zipfile.BadZipFile, EOFError, RuntimeError, ValueError, OSError, OverflowError):
            raise InputError(f"{name!r} is cut short or fails its checksum") from None


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise InputError(fault)


@dataclass(frozen=True)
class Checked:
    """Hands out arrays of the expected type and shape, and knows which have not been asked for."""

    read: Callable[[str], NDArray[Any]]
    unread: set[str]
    prefix: str = ""

    def within(self, prefix: str) -> Checked:
        return replace(self, prefix=prefix)

    def array(self, name: str, dtype: type | None, *shape: int | None) -> NDArray[Any]:
        """None stands for any type or size."""
        array = self.read(name := self.prefix + name)
        self.unread.discard(name)
        require(dtype is None or array.dtype == dtype, f"{name!r} has the wrong type, {array.dtype}")
        require(
            array.ndim == len(shape)
            and all(size in (None, got) for size, got in zip(shape, array.shape, strict=True)),
            f"{name!r} has the wrong shape, {array.shape}",
        )
        return np.ascontiguousarray(array)

    def finite(self, name: str, dtype: type, *shape: int | None) -> NDArray[Any]:
        array = self.array(name, dtype, *shape)
        require(np.isfinite(array).all(), f"{self.prefix + name!r} holds a value that is not finite")
        return array
