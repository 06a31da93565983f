"""Name a file's columns, and find the one that the user means."""

import difflib
import numbers
import re
from collections import Counter
from collections.abc import Sequence

from fastboot._cells import WordIndex, name_key, tidy, word_key
from fastboot._checks import listing
from fastboot.exceptions import InputError, InputTypeError
from fastboot.tables._readers.grid import Grid

ColumnRef = str | int

# The width is part of the name so that a model can tell whether a later file has lost its target column.
_POSITIONAL = re.compile(r"column_(\d+)_of_(\d+)")
_POSITION = re.compile(r"(?:column_)?([+-]?\d{1,9})", re.ASCII)


def position_of(name: str) -> tuple[int, int] | None:
    """Return (index, width of the file) if `name` was made up for a column of a file without a header."""
    found = _POSITIONAL.fullmatch(name)
    return (int(found[1]) - 1, int(found[2])) if found else None


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column_\d+(_of_\d+)?|Unnamed: \d+|__index_level_\d+__", name))


def column_names(grid: Grid) -> list[str]:
    """Return one distinct name per column. A second `age` becomes `age (2)`."""
    if grid.header is None:
        return [f"column_{number}_of_{grid.n_filled}" for number in range(1, grid.n_filled + 1)]
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for number, cell in enumerate(grid.header, 1):
        name = base = tidy(cell) or f"column_{number}"
        while name in names:
            seen[base] += 1
            name = f"{base} ({seen[base] + 1})"
        names[name] = None
    return list(names)


class Names:
    """Looks names up exactly, then without case and spaces, then without punctuation between words.

    The last `n_metadata` are no columns of the table, but its index or weights, and so have no position.
    """

    def __init__(self, names: Sequence[str], n_metadata: int = 0) -> None:
        self.names, self._width = names, len(names) - n_metadata
        self.matches = WordIndex(names, (tidy, word_key, name_key)).find

    def find(self, flag: str, given: ColumnRef) -> int:
        """Return the index of the column that `flag` names. Positions count from 1, or back from -1."""
        if isinstance(given, bool) or not isinstance(given, str | numbers.Integral):
            raise InputTypeError(f"{flag.lstrip('-')} must be a column's name or position, got {given!r}")
        found = self.matches(given) if isinstance(given, str) else []
        if len(found) == 1 and flag == "--target":
            name = self.names[found[0]]
            found = [index for index, other in enumerate(self.names) if other in (name, f"{name} (2)")]
        if len(found) > 1:
            positions = " and ".join(str(index + 1) for index in found)
            raise InputError(f"{flag} {given!r} could be columns {positions}; give its position instead")
        return found[0] if found else self._by_position(flag, str(given))

    def _by_position(self, flag: str, given: str) -> int:
        width = self._width
        if (number := _position(given)) is not None:
            if not 0 < abs(number) <= width:
                raise InputError(
                    f"{flag} {given} is no column: positions count from 1 to {width}, or back from -1"
                )
            return number - 1 if number > 0 else width + number
        if position_of(self.names[0]):
            raise InputError(
                f"{flag} {given!r} is a name, but the file seems to have no header; "
                f"give a position from 1 to {width}, first or last, or else --header"
            )
        close = difflib.get_close_matches(given[:100], [name[:100] for name in self.names], n=1)
        hint = f" (did you mean {close[0]!r}?)" if close else ""
        raise InputError(
            f"{flag} {given!r} is not a column{hint}; the columns are {listing(self.names, most=30)}"
        )


def expected_names(references: Sequence[ColumnRef | None]) -> list[str]:
    """Return those of `references` that can only be names."""
    texts = (given for given in references if isinstance(given, str) and word_key(given))
    return [given for given in texts if _position(given) is None]


def _position(given: str) -> int | None:
    key = word_key(given)
    found = _POSITION.fullmatch({"first": "1", "last": "-1"}.get(key, key))
    return int(found[1]) if found else None
