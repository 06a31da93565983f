"""Before a command replaces results, they are copied into a numbered folder beside them."""

import contextlib
import filecmp
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

_NAME = re.compile(r"earlier-([0-9]{1,9})")


def earlier_folders(folder: Path) -> list[Path]:
    """The backups in `folder`, the oldest first."""
    return sorted((path for path in folder.iterdir() if _NAME.fullmatch(path.name)), key=_number)


def _number(earlier: Path) -> int:
    return int(earlier.name.partition("-")[2])


def is_same(path: Path, copy: Path) -> bool:
    return path.is_file() and copy.is_file() and filecmp.cmp(path, copy, shallow=False)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Two runs that end together take turns, or one could replace what the other has only just written."""
    with contextlib.ExitStack() as held:
        # Some systems and shared disks have no locks.
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def next_folder(folder: Path) -> Path:
    return folder / f"earlier-{1 + max(map(_number, earlier_folders(folder)), default=0)}"


@contextlib.contextmanager
def backed_up(paths: Sequence[Path], backup: Path) -> Iterator[None]:
    """Copy the files into the new folder `backup`, which appears whole or not at all, before the body changes them.

    The folder goes again if the body leaves them all as they were, as it does when it fails.
    """
    if not paths:
        yield
        return
    draft = backup.with_name(f".{os.urandom(12).hex()}.tmp")
    try:
        draft.mkdir()
        for path in paths:
            with open(shutil.copy2(path, draft), "rb") as copy:
                os.fsync(copy.fileno())
        draft.rename(backup)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    try:
        yield
    finally:
        if all(is_same(path, backup / path.name) for path in paths):
            shutil.rmtree(backup, ignore_errors=True)
        else:
            # A closed stderr must not cost the run its results.
            with contextlib.suppress(OSError):
                names = ", ".join(path.name for path in paths)
                print(f"The earlier {names} {'are' if paths[1:] else 'is'} kept in {backup}", file=sys.stderr)


@contextlib.contextmanager
def keep_earlier(path: Path) -> Iterator[None]:
    """For a command that writes one named file."""
    with locked(path.parent), contextlib.ExitStack() as stack:
        if path.is_file():
            stack.enter_context(backed_up([path], next_folder(path.parent)))
        yield
