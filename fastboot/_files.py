"""Write a file so that a reader finds the earlier contents or the new ones, never a part."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

PathLike = str | os.PathLike[str]


def path_text(name: str, path: PathLike) -> str:
    """Return `path` as text. `open` would take a number as a file descriptor."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{name} must be a file's path, got {path!r}")
    return os.fsdecode(path)


@contextlib.contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block has ended without an error.

    Any number of processes may write one path at once, on a shared disk too; the last to finish wins.
    An OSError names `path`, not the temporary file.
    """
    try:
        earlier = os.stat(path).st_mode if os.path.exists(path) else None
        # Renaming over a device or a pipe, such as /dev/null, would destroy it.
        in_place = earlier is not None and not stat.S_ISREG(earlier)
        with open(path, "wb") if in_place else _replacement(os.path.realpath(path), earlier) as file:
            yield file
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextlib.contextmanager
def _replacement(target: str, earlier_mode: int | None) -> Iterator[BinaryIO]:
    # Not tempfile's: its files are private to their owner, whatever the umask says.
    temporary = os.path.join(os.path.dirname(target), f".{os.urandom(12).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if earlier_mode is not None:
                # Some shared disks have no permissions to set.
                with contextlib.suppress(OSError):
                    os.chmod(temporary, stat.S_IMODE(earlier_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise
