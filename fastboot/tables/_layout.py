"""Find the table among the first records of a file: titles, header, units and data."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from fastboot.tables._numbers import is_number
from fastboot.tables._words import MissingWords, name_key, shown, word_key

Row = tuple[int, list[str]]  # line number and cells

_MOST_TITLE_ROWS = 50
_PROFILED_COLUMNS = 200


@dataclass(frozen=True)
class Layout:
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
        self._seen: dict[int, Counter[str]] = {}
        self.numeric = set()
        half = _PROFILED_COLUMNS // 2
        for column in {*range(width)[:half], *range(width)[-half:]}:
            cells = [row[column] for _, row in rows if column < len(row)]
            lower = [cell for cell in cells[len(cells) // 2 :][:50] if not missing.in_numbers(cell)]
            if 2 * sum(map(is_number, lower)) > len(lower):
                self.numeric.add(column)
            elif lower:
                self._seen[column] = Counter(map(word_key, cells))

    def judge(self, cells: list[str]) -> tuple[int, list[str]]:
        """Return how many cells are like the rest of their column, and those that are clearly unlike it."""
        n_like, unlike = 0, []
        for column, cell in enumerate(cells):
            if self._missing.in_numbers(cell):
                continue
            if column in self.numeric:
                if is_number(cell):
                    n_like += 1
                else:
                    unlike.append(cell)
            elif seen := self._seen.get(column):
                if seen[word_key(cell)] > 1:
                    n_like += 1
                # A word seen once is odd only in a column where hardly any other is (Good-Turing).
                elif sum(count == 1 for count in seen.values()) <= seen.total() / 30:
                    unlike.append(cell)
        return n_like, unlike

    def is_data(self, cells: list[str]) -> bool:
        n_like, unlike = self.judge(cells)
        return n_like > len(unlike)

    def n_named(self, cells: list[str], names: Collection[str]) -> int:
        """Count the cells that are among `names` and are not values of their column too."""
        return sum(
            name_key(cell) in names and self._seen.get(column, Counter())[word_key(cell)] <= 1
            for column, cell in enumerate(cells)
        )


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (counts[width] * min(width, 3), width))


def _counts_columns(cells: list[str]) -> bool:
    """Say whether a row begins 0, 1, 2, as the header of a frame without names does."""
    numbers = [cell.strip() for cell in cells[not cells[0].strip() :]]
    return len(numbers) > 3 and numbers[:-1] == [str(number) for number in range(len(numbers) - 1)]


def _find_header(
    top: list[Row], width: int, profile: _Profile, names: Collection[str], sure: bool
) -> tuple[int | None, int]:
    """Return the places in `top` of the header, if there is one, and of the first row of data."""
    wide = [place for place, (_, cells) in enumerate(top) if len(cells) >= max(width - 1, min(width, 2))] or [
        0
    ]
    first = next((place for place in wide if profile.is_data(top[place][1])), None)
    above = [place for place in wide if first is None or place <= first]

    def n_distinct(place: int) -> int:
        return len({cell.strip() for cell in top[place][1]} - {""})

    def rank(place: int) -> tuple[int, int, bool]:
        touches_next = place + 1 < len(top) and top[place + 1][0] == top[place][0] + 1
        return profile.n_named(top[place][1], names), n_distinct(place), touches_next

    named = [place for place in above if rank(place)[0]]
    full = [place for place in above if place != first and 2 * n_distinct(place) > width]
    if first is None:
        header = max(named, key=rank) if named else (full or wide)[0]
        return header, header + 1
    if named or full:
        header = max(named or full, key=rank)
        return header, max(first, header + 1)
    if sure:
        header = max(above[:-1] or above, key=rank)
        return header, max(first, header + 1)
    line, cells = top[first]
    unlike = profile.judge(cells)[1]
    if unlike or _counts_columns(cells):
        reason = f"numbers, but also {shown(unlike[0])}" if unlike else "0, 1, 2 and so on"
        raise ValueError(
            f"line {line} may be the header or a row of data (it holds {reason}); "
            "say which with --header or --no-header"
        )
    return None, first


def _is_remark(cells: list[str], width: int, profile: _Profile) -> bool:
    """Say whether a row next to the header or above the data is surely not a row of data."""
    if extent(cells) == 1 and width > 2 and not profile.is_data(cells):
        return True
    if cells[0].startswith(("#", "```")) and len(cells) != width:
        return True
    return len(cells) < width and not any(map(is_number, cells)) and not profile.is_data(cells)


def _is_units(cells: list[str], profile: _Profile) -> bool:
    """Say whether a row under the header has only words or dashes where the numbers go."""
    over_numbers = [cells[column].strip() for column in profile.numeric if column < len(cells)]
    n_like, unlike = profile.judge(cells)
    dashes = all(not cell.strip(" -:") for cell in cells)
    return (
        bool(over_numbers) and not n_like and (dashes or any(cell.strip() in over_numbers for cell in unlike))
    )


def find_layout(
    rows: list[Row], header: bool | None, names: Collection[str], missing: MissingWords, warnings: list[str]
) -> Layout:
    """Lay out a table from its first filled rows. `names` are keys of columns that the caller expects."""
    width = _usual_width(rows)
    profile = _Profile(rows, width, missing)
    start = next(
        (place for place, (_, cells) in enumerate(rows) if not cells[0].startswith(("# ", "```"))),
        len(rows) - 1,
    )
    # A comment that names every column is the header, as numpy.savetxt writes it.
    if start and (cells := rows[start - 1][1])[0].startswith("# ") and extent(cells) == width > 1:
        start -= 1
        rows = [*rows[:start], (rows[start][0], [cells[0][2:], *cells[1:]]), *rows[start + 1 :]]
    top = rows[start : start + _MOST_TITLE_ROWS]
    place = None if header is False else _find_header(top, width, profile, names, sure=bool(header))[0]
    if place is None:
        data = next((line for line, cells in top if not _is_remark(cells, width, profile)), top[0][0])
        return Layout(None, width, data)

    line, cells = top[place]
    below = top[place + 1 :]
    if lost := [number for number, row in top[:place] if len(row) == width > 2 and profile.is_data(row)]:
        warnings.append(f"line {lost[0]} stands above the header and was left out")
    if len(below) > 2 and _is_units(below[0][1], profile):
        line = below.pop(0)[0]
        warnings.append(f"line {line} holds no numbers and was taken for a row of units, not of data")
    row_names = [row[0] for _, row in below]
    if (
        len(cells) == width - 1 > 1
        and len(set(row_names)) == len(row_names)
        and any(extent(row) == width for _, row in below)
    ):
        cells = ["", *cells]  # R writes no name above its row names
    if extent(cells) < width and any(extent(row) > len(cells) for _, row in below):
        raise ValueError(
            f"the header on line {top[place][0]} has {len(cells)} cells, but the rows have {width}; "
            "mend the file, or give --separator, or --skip for lines above the table"
        )
    width = max([extent(cells), *(min(extent(row), width) for number, row in rows if number > line)])
    return Layout((cells + [""] * width)[:width], width, line + 1)
