"""From a path, a stream or a compressed file to a plain file that can be read more than once."""

import bz2
import gzip
import lzma
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from fastboot._arrays import MAX_ROWS
from fastboot.exceptions import InputError, InputTypeError

Source = str | os.PathLike[str] | IO[bytes] | IO[str]

# Real tables shrink 3 to 30 times. A file is refused only when it passes both bounds.
MAX_UNPACKED_RATIO = 100
ALWAYS_UNPACKED_BYTES = 2**27
MAX_STREAM_BYTES = 2**35
MAX_LINE_BYTES = 2**22
_ROOM_FOR_TITLES = 1000

_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, RuntimeError, OSError)
# A table has too few words to tell other code pages from Windows-1252, and a wrong guess would change its levels.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1252"


def first_bytes(path: Path, size: int = 4096) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def check_unpacked(size: int, packed_size: int) -> None:
    if size > max(ALWAYS_UNPACKED_BYTES, MAX_UNPACKED_RATIO * packed_size):
        raise InputError(
            f"the file unpacks to over {MAX_UNPACKED_RATIO} times its size, which is the limit; "
            "if it is a real table, give it as plain CSV"
        )


def _chunks(stream: IO[Any]) -> Generator[bytes, None, None]:
    while chunk := stream.read(MAX_LINE_BYTES):
        yield chunk.encode() if isinstance(chunk, str) else chunk


def _unpacked_chunks(path: Path, opener: Callable[..., Any]) -> Generator[bytes, None, None]:
    size = 0
    try:
        with path.open("rb") as packed, opener(packed) as stream:
            for chunk in _chunks(stream):
                size += len(chunk)
                check_unpacked(size, packed.tell())
                yield chunk
    except _DAMAGE as error:
        raise InputError(f"the compressed file is damaged or cut short ({error})") from None


def _saved(chunks: Generator[bytes, None, None], path: Path) -> Path:
    with closing(chunks), path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            if file.tell() > MAX_STREAM_BYTES:
                raise InputError(f"the input is longer than the limit of {MAX_STREAM_BYTES >> 30} GB")
    return path


def _stream(source: Source) -> IO[Any] | None:
    if isinstance(source, str) and source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("- reads standard input, but nothing is piped into it")
        return getattr(sys.stdin, "buffer", sys.stdin)
    if isinstance(source, str | os.PathLike):
        return None
    if not hasattr(source, "read"):
        raise InputTypeError(f"source must be a path, '-' or an open file, got {type(source).__name__}")
    return source


def source_name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else Path(source).name
    return "the open file"


@contextmanager
def plain_file(source: Source) -> Iterator[Path]:
    """Give the path of a regular, uncompressed file that holds `source`."""
    with tempfile.TemporaryDirectory(prefix="fastboot-") as folder:
        if (stream := _stream(source)) is not None:
            path = _saved(_chunks(stream), Path(folder, "stream"))
        else:
            path = Path(os.path.expanduser(str(source)))
            if not path.exists():
                raise FileNotFoundError(f"there is no file {str(source)!r}")
            if path.is_dir():
                raise IsADirectoryError(f"{str(source)!r} is a folder, not a file")
            if not path.is_file():  # a pipe can be read only once
                with path.open("rb") as pipe:
                    path = _saved(_chunks(pipe), Path(folder, "stream"))
        for magic, opener in _OPENERS.items():
            if re.match(magic, first_bytes(path)):
                path = _saved(_unpacked_chunks(path, opener), Path(folder, "unpacked"))
                break
        yield path


def _checked_chunks(path: Path) -> Iterator[bytes]:
    n_lines = 0
    with path.open("rb") as file:
        for chunk in _chunks(file):
            n_ends = np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")) or chunk.count(b"\r")
            n_lines += int(n_ends)
            if not n_ends and len(chunk) == MAX_LINE_BYTES:
                raise InputError(f"a line is longer than the limit of {MAX_LINE_BYTES >> 20} MB")
            if n_lines > MAX_ROWS + _ROOM_FOR_TITLES:
                raise InputError(f"the file has more lines than the limit of {MAX_ROWS:,} rows")
            yield chunk


def text_encoding(path: Path, given: str | None, warnings: list[str]) -> str:
    """Return the file's encoding, having checked its size."""
    # After the start, a stretch of ASCII says nothing of the encoding.
    chunks = enumerate(_checked_chunks(path))
    content = b"".join(chunk for index, chunk in chunks if not (given or (index and chunk.isascii())))
    if given:
        return given
    import chardet

    found = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS.split(), compat_names=False
    )
    if found["encoding"] == "cp1252":
        warnings.append(
            "the file is not UTF-8 and was read as Windows-1252; if letters look wrong, give --encoding, "
            "such as cp1250, cp1251, cp932, cp949 or gbk"
        )
    return found["encoding"] or "utf-8"
