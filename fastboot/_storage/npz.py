"""Read arrays from a `.npz` file that may be damaged. `np.load` would allocate whatever a header asks for."""

import io
import math
import warnings
import zipfile
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

_LAST_CODE_POINT = 0x10FFFF
# An array with no cells has no bytes to bound its other axes by.
_LONGEST_EMPTY_AXIS = 2**24


class Archive:
    """An uncompressed `.npz` file. Each fault is a ValueError, and no more is read than the file holds."""

    def __init__(self, file: BinaryIO) -> None:
        self._bytes_left = file.seek(0, io.SEEK_END)
        try:
            self._zip = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError, OverflowError):
            raise ValueError("it is not a complete .npz archive") from None
        self.names = [name.removesuffix(".npy") for name in self._zip.namelist()]

    def read(self, name: str) -> NDArray[Any]:
        """Return an array of numbers or text, in this machine's byte order."""
        data = self._member(name)
        stream = io.BytesIO(data)
        try:
            # The header is a Python literal, and a bad one raises or warns in too many ways to list.
            with warnings.catch_warnings(action="ignore"):
                npy.read_magic(stream)
                shape, fortran_order, dtype = npy.read_array_header_1_0(stream)
        except Exception:
            raise ValueError(f"{name!r} is not a NumPy array") from None
        if dtype.kind not in "biufU" or not dtype.itemsize:
            raise ValueError(f"{name!r} holds {dtype}, not numbers or text")
        sizes_fit = all(
            type(size) is int and 0 <= size <= max(len(data), _LONGEST_EMPTY_AXIS) for size in shape
        )
        if not sizes_fit or math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
            raise ValueError(f"{name!r} does not hold the {shape} values that it declares")
        values = np.frombuffer(data, dtype, offset=stream.tell()).astype(dtype.newbyteorder("="))
        if dtype.kind == "U" and values.view(np.uint32).max(initial=0) > _LAST_CODE_POINT:
            raise ValueError(f"{name!r} holds text that is not Unicode")
        return values.reshape(shape, order="F" if fortran_order else "C")

    def _member(self, name: str) -> bytes:
        try:
            member = self._zip.getinfo(f"{name}.npy")
        except KeyError:
            raise ValueError(f"it lacks {name!r}") from None
        if member.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{name!r} is compressed")
        self._bytes_left -= max(member.file_size, member.compress_size)
        if self._bytes_left < 0:
            raise ValueError(f"{name!r} claims to be larger than the file")
        try:
            return self._zip.read(member)
        except (zipfile.BadZipFile, EOFError, RuntimeError, ValueError, OSError, OverflowError):
            raise ValueError(f"{name!r} is cut short or fails its checksum") from None
