"""Write files so that a reader finds the earlier contents or the new ones, never a part."""

import contextlib
import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from fastboot.exceptions import InputTypeError

PathLike = str | os.PathLike[str]


def path_text(name: str, path: PathLike) -> str:
    """Return `path` as text. `open` would take a number as a file descriptor."""
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"{name} must be a file's path, got {path!r}")
    return os.fsdecode(path)


def atomic_write(path: PathLike, content: bytes) -> None:
    """Put `content` in the place of `path`, once all of it is on the disk.

    Any number of processes may write one path at once, on a shared disk too; the last to finish wins.
    An OSError names `path`, not the temporary file.
    """
    with _naming(path), contextlib.ExitStack() as cleanup:
        if _is_special(path):
            Path(path).write_bytes(content)
        else:
            target = os.path.realpath(path)
            os.replace(_draft(target, content, cleanup), target)


def write_together(contents: Mapping[Path, bytes | None]) -> None:
    """Change all of these files or none; None removes one.

    The earlier files all go before the first new one comes, so that not even a kill leaves some of each.
    """
    with contextlib.ExitStack() as cleanup:
        leaving, coming = [], []
        for path, content in contents.items():
            with _naming(path):
                if _is_special(path):
                    if content is not None:
                        path.write_bytes(content)
                    continue
                target = os.fspath(path) if content is None else os.path.realpath(path)
                if os.path.lexists(target):
                    leaving.append((path, target, _beside(target)))
                if content is not None:
                    coming.append((path, _draft(target, content, cleanup), target))
        with contextlib.ExitStack() as undo:
            for path, source, target in (*leaving, *coming):
                # Noted first, as Ctrl-C may come between the two lines.
                undo.callback(_move_back, source, target)
                with _naming(path):
                    os.replace(source, target)
            undo.pop_all()
        for _, _, earlier in leaving:
            _remove(earlier)


def _move_back(source: str, target: str) -> None:
    if not os.path.lexists(source):
        os.replace(target, source)


def _is_special(path: PathLike) -> bool:
    """Renaming over a device or a pipe, such as /dev/null, would destroy it."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextlib.contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _beside(target: str) -> str:
    # Not tempfile's: its files are private to their owner, whatever the umask says.
    return os.path.join(os.path.dirname(target), f".{os.urandom(12).hex()}.tmp")


def _remove(name: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(name)


def _draft(target: str, content: bytes, cleanup: contextlib.ExitStack) -> str:
    """Return the name of a new file beside `target`, which `cleanup` removes unless it has been moved by then."""
    cleanup.callback(_remove, name := _beside(target))
    with open(name, "xb") as file:
        # There may be no earlier file, and some shared disks have no permissions to set.
        with contextlib.suppress(OSError):
            os.chmod(name, stat.S_IMODE(os.stat(target).st_mode))
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return name
