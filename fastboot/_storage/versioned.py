"""What the files of models and of fits share: an `.npz` archive that names its format and version."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO, Generic, TypeVar

import numpy as np

from fastboot._files import PathLike, atomic_write, path_text
from fastboot._npz import Archive, Arrays, Checked, require
from fastboot._version import __version__
from fastboot.exceptions import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class FileKind(Generic[T]):
    """`decode` is given the file's version, and raises ValueError at a fault."""

    noun: str
    version: int
    encode: Callable[[T], Arrays]
    decode: Callable[[Checked, int], T]

    @property
    def name(self) -> str:
        return f"fastboot-{self.noun}"

    def bytes_of(self, stored: T) -> bytes:
        arrays = {name: np.ascontiguousarray(array) for name, array in self.encode(stored).items()}
        try:
            self.decode(Checked(arrays.__getitem__, set(arrays)), self.version)
        except ValueError as fault:
            raise InputError(
                f"this {self.noun} file could not be loaded again, so it was not saved: {fault}"
            ) from None
        members: dict[str, Any] = {
            "format": np.array(self.name),
            "version": np.array(self.version, np.int64),
            **arrays,
        }
        np.savez(file := io.BytesIO(), **members)
        return file.getvalue()

    def from_bytes(self, content: bytes, source: str) -> T:
        """`source` is what an error calls it."""
        return _read(source, io.BytesIO(content), (self,))

    def write(self, path: PathLike, stored: T) -> None:
        atomic_write(path_text("path", path), self.bytes_of(stored))


def read_stored(path: PathLike, *formats: FileKind[Any]) -> Any:
    """Read a file of any of these formats."""
    path = path_text("path", path)
    with open(path, "rb") as file:
        return _read(path, file if file.seekable() else io.BytesIO(file.read()), formats)


def _read(path: str, file: BinaryIO, formats: tuple[FileKind[Any], ...]) -> Any:
    archive, kind, version = _open(path, file, formats)
    if version > kind.version:
        raise InputError(
            f"{path} is a {kind.noun} file of format version {version}, from a newer fastboot; this one, "
            f"{__version__}, reads up to version {kind.version}. Upgrade with pip install --upgrade, from the "
            "source that you installed"
        )
    try:
        return kind.decode(Checked(archive.read, set(archive.names) - {"format", "version"}), version)
    except ValueError as fault:
        raise InputError(f"{path} is a damaged {kind.noun} file: {fault}") from None


def _open(
    path: str, file: BinaryIO, formats: tuple[FileKind[Any], ...]
) -> tuple[Archive, FileKind[Any], int]:
    try:
        archive = Archive(file)
        name = archive.read("format").tolist()
        kinds = [kind for kind in formats if kind.name == name]
        require(kinds, f"its format is not {formats[0].name!r}")
        version = archive.read("version").tolist()
        require(type(version) is int and version >= 1, "its version is not a whole number from 1")
    except ValueError as fault:
        raise InputError(f"{path} is not a fastboot model, or is damaged: {fault}") from None
    return archive, kinds[0], version
