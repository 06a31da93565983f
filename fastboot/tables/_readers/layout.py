"""Find the table among the first records of a file: titles, header, units and data."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from fastboot._cells import MissingWords, name_key, shown, spells_number, word_key
from fastboot._text import counted
from fastboot.exceptions import InputError
from fastboot.tables._options import Format

Row = tuple[int, list[str]]  # line number and cells

_MOST_TITLE_ROWS = 50
_PROFILED_COLUMNS = 200
_COMMENT = re.compile(r"#+ (?!of )|##|```")  # "# of children" is a name


class TableLayout(NamedTuple):
    header: list[str] | None
    width: int
    first_line: int  # of the data


def extent(cells: list[str]) -> int:
    """Count the cells up to the last that is filled."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


class _Profile:
    """What each column's cells look like, to tell rows of data from whatever stands above them."""

    def __init__(self, rows: list[Row], width: int, missing: MissingWords) -> None:
        self._missing = missing
        self.numeric: set[int] = set()
        texts: set[int] = set()
        half = _PROFILED_COLUMNS // 2
        for column in {*range(width)[:half], *range(width)[-half:]}:
            cells = [row[column] for _, row in rows if column < len(row)]
            if lower := [cell for cell in cells[len(cells) // 2 :][:50] if not missing.in_numbers(cell)]:
                (self.numeric if 2 * sum(map(spells_number, lower)) > len(lower) else texts).add(column)
        # A header that is repeated, as in joined files, must not make its own names look like levels.
        counted_rows = {tuple(row) if self.lacks_numbers(row) else line: row for line, row in rows}.values()
        self._seen = {
            column: Counter(word_key(row[column]) for row in counted_rows if column < len(row))
            for column in texts
        }

    def lacks_numbers(self, cells: list[str]) -> bool:
        over_numbers = (cells[column] for column in self.numeric if column < len(cells))
        return bool(self.numeric) and not any(spells_number(cell) or not cell for cell in over_numbers)

    def compare(self, cells: list[str]) -> tuple[int, list[str]]:
        """Return how many cells fit the rest of their column, and those that clearly do not."""
        n_fitting, misfits = 0, []
        for column in sorted({*self.numeric, *self._seen}):
            if column >= len(cells) or self._missing.in_numbers(cell := cells[column]):
                continue
            if column in self.numeric:
                if spells_number(cell):
                    n_fitting += 1
                else:
                    misfits.append(cell)
            elif seen := self._seen.get(column):
                if seen[word_key(cell)] > 1:
                    n_fitting += 1
                # A word seen once is odd only in a column where hardly any other is (Good-Turing).
                elif sum(count == 1 for count in seen.values()) <= seen.total() / 30:
                    misfits.append(cell)
        return n_fitting, misfits

    def is_data(self, cells: list[str]) -> bool:
        n_fitting, misfits = self.compare(cells)
        return n_fitting > len(misfits)

    def n_named(self, cells: list[str], names: Collection[str]) -> int:
        """Count the cells that are among `names` and are not values of their column too."""
        return sum(
            self._seen.get(column, Counter())[word_key(cell)] <= 1
            for column, cell in enumerate(cells if names else ())
            if name_key(cell) in names
        )


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (counts[width] * min(width, 3), width))


def _counts_columns(cells: list[str]) -> bool:
    """Say whether a row begins 0, 1, 2, as the header of a frame without names does."""
    numbers = [cell.strip() for cell in cells[not cells[0].strip() :]]
    return len(numbers) > 3 and numbers[:-1] == [str(number) for number in range(len(numbers) - 1)]


def _n_filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _ambiguous(line: int, reason: str) -> ValueError:
    return InputError(
        f"line {line} may be the header or a row of data ({reason}); say which with --header or --no-header"
    )


def _find_header(
    top: list[Row], width: int, profile: _Profile, names: Collection[str], must_exist: bool
) -> Row | None:
    """Return the row that has the expected names, or else the fullest above the data. `must_exist` rules out None."""
    lines = {line for line, _ in top}

    def rank(row: Row) -> tuple[int, int, bool]:
        line, cells = row
        return profile.n_named(cells, names), len({cell.strip() for cell in cells} - {""}), line + 1 in lines

    wide = [row for row in top if len(row[1]) >= max(width - 1, min(width, 2))] or top[:1]
    full = [row for row in wide if 2 * _n_filled(row[1]) > width]
    # A sparse line such as "Year,2024,,," can pass for data, so a full row marks the start if there is one.
    first = next((row for row in (*full, *wide) if profile.is_data(row[1])), None)
    best, _, named = max((rank(row), -row[0], row) for row in wide if first is None or row[0] <= first[0])
    if best[0]:
        return named
    if first is None:
        return (full or wide)[0]
    above = [row for row in full if row[0] < first[0]]
    if must_exist:
        return max(above or [row for row in wide if row[0] < first[0]] or [first], key=rank)
    line, cells = header = max(above, key=rank) if above else first
    n_fitting, misfits = profile.compare(cells)
    # A name may also be a label, as in a column "default" of "default" and "repaid".
    if (above and profile.lacks_numbers(cells)) or any(name_key(cell) in names for cell in cells):
        return header
    if misfits and 2 * n_fitting >= len(misfits):
        raise _ambiguous(line, f"it is partly like the rows below, but holds {shown(misfits[0])}")
    if not above and _counts_columns(cells):
        raise _ambiguous(line, "it holds 0, 1, 2 and so on")
    return header if above else None


def _is_title(cells: list[str], width: int, profile: _Profile) -> bool:
    """Say whether a line above a table that has no header is surely not one of its rows."""
    if profile.is_data(cells):
        return False
    return (extent(cells) == 1 and width > 2) or (len(cells) < width and not any(map(spells_number, cells)))


def _is_units(cells: list[str], profile: _Profile) -> bool:
    """Say whether a row under the header has only words or dashes where the numbers go."""
    n_fitting, misfits = profile.compare(cells)
    if n_fitting or not profile.numeric:
        return False
    over_numbers = {cells[column] for column in profile.numeric if column < len(cells)}
    return all(not cell.strip(" -:") for cell in cells) or not over_numbers.isdisjoint(misfits)


def _without_comments(rows: list[Row], width: int, profile: _Profile) -> list[Row]:
    """Drop the comments at the top. One that names every column is the header, as `numpy.savetxt` writes it."""
    start = 0
    while start < len(rows) - 1:
        cells = rows[start][1]
        if not (_COMMENT.match(cells[0]) or (cells[0] == "#" and len(cells) != width)):
            break
        start += 1
    if start and profile.is_data(rows[start][1]):
        line, cells = rows[start - 1]
        cells = cells[1:] if cells[0] == "#" else [cells[0].lstrip("# "), *cells[1:]]
        if _n_filled(cells) == len(cells) == width > 1:
            return [(line, cells), *rows[start:]]
    return rows[start:]


def _header_cells(header: Row, below: list[Row], width: int, warnings: list[str]) -> list[str]:
    """Return one cell per column, without the empty columns that a trailing separator makes."""
    line, cells = header
    used = max((min(extent(row), width) for _, row in below), default=0)
    if used > len(cells):
        starts = [row[0] for _, row in below]
        has_fractions = any("." in cell and spells_number(cell) for cell in starts)
        are_row_names = len(set(starts)) == len(starts) and not has_fractions
        if not (are_row_names and len(cells) == width - 1 > 1):
            raise InputError(
                f"the header on line {line} has {counted(len(cells), 'cell')}, but the rows have {width}; "
                "mend the file, or give --separator, or --skip for lines above the table"
            )
        warnings.append(
            "the header is one name short, so the first column was taken for row names, as R writes"
        )
        return ["", *cells]
    return cells[: max(extent(cells), used)]


def find_layout(rows: list[Row], form: Format, names: Collection[str], warnings: list[str]) -> TableLayout:
    """Lay out a table from its first filled rows. `names` are keys of columns that the caller expects."""
    width, header = _usual_width(rows), form.header
    profile = _Profile(rows, width, form.missing)
    rows = _without_comments(rows, width, profile)
    top = rows[:_MOST_TITLE_ROWS]
    found = None if header is False else _find_header(top, width, profile, names, must_exist=bool(header))
    if found is None:
        start = next((line for line, cells in top if not _is_title(cells, width, profile)), top[0][0])
        if form.every_row:
            start = min(start, next((line for line, cells in top if len(cells) == width), start))
        if start > top[0][0]:
            title = f"line {top[0][0]} ({shown(' '.join(top[0][1]).strip())})"
            warnings.append(f"{title} was taken for a title, and the table to have no header")
        return TableLayout(None, width, start)

    line = found[0]
    below = [row for row in rows if row[0] > line]
    if len(below) > 2 and _is_units(below[0][1], profile):
        if form.every_row:
            warnings.append(f"line {below[0][0]} holds no numbers and may be a row of units, but is kept")
        else:
            line = below.pop(0)[0]
            warnings.append(f"line {line} holds no numbers and was taken for a row of units, not of data")
    cells = _header_cells(found, below, width, warnings)
    return TableLayout(cells, len(cells), line + 1)
