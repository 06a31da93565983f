"""Name a file's lines in errors, since a row's number in a frame cannot be looked up in the file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from fastboot._arrays import Array, Flags
from fastboot._text import counted
from fastboot.exceptions import FastbootError, InputError

_ROW = re.compile(r"\bin row (\d+) \(counting from 0\)")


def refuse_rows(what: str, fault: str, lines: Array, rows: Flags, why: str = "") -> None:
    """Raise if any of the `rows` is marked. `lines` (n_rows,) are their lines in the file."""
    if len(faulty := lines[rows]):
        raise InputError(
            f"{what} is {fault} in {counted(len(faulty), 'row')}, first on line {faulty[0]}{why}"
        )


@contextmanager
def naming_lines(lines: Array) -> Iterator[None]:
    """Put this around a call that checks the rows on these `lines`, so that its checks need no twin for files."""
    try:
        yield
    except FastbootError as error:
        error.args = (_ROW.sub(lambda found: f"on line {lines[int(found[1])]}", str(error)),)
        raise
