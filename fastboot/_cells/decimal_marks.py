"""Infer from a file's first rows whether its decimal mark is a point or a comma."""

from collections.abc import Collection, Iterable
from functools import cache
from itertools import islice

from fastboot._cells.numbers import MARK_NAMES, OTHER_MARK, is_ambiguous, majority_mark, split_unit, to_number
from fastboot._cells.words import shown
from fastboot.exceptions import InputError

NumberedRows = Collection[tuple[int, list[str]]]  # line numbers and cells

_MOST_CELLS, _MOST_COLUMNS = 20_000, 500


def _cells_with_marks(rows: NumberedRows) -> list[tuple[int, str]]:
    cells = ((line, cell) for line, row in rows for cell in row if "," in cell or "." in cell)
    split = cache(split_unit)
    return [(line, split(cell)[0]) for line, cell in islice(cells, _MOST_CELLS)]


def evident_mark(rows: NumberedRows) -> str | None:
    """The mark that the rows show beyond doubt, if any."""
    return majority_mark(text for _, text in _cells_with_marks(rows))


def _likely_thousands(column: Iterable[tuple[int, str]], mark: str) -> tuple[int, str] | None:
    """The first such as 4.500 among a column's (line, cell), unless another shows the mark to be decimal."""
    padded = None
    for line, cell in column:
        if mark not in cell:
            continue
        if not is_ambiguous(text := split_unit(cell)[0]):
            if to_number(text, mark) is not None:
                return None
        elif mark in text and text[-1] == "0":
            padded = padded or (line, text)
    return padded


def _grouped_cell(rows: NumberedRows, mark: str) -> tuple[int, str] | None:
    """Find 4.500 in a column with 950: no program writes three decimals for one and none for the other."""
    lines = [line for line, _ in rows]
    for column in islice(zip(*(cells for _, cells in rows), strict=False), _MOST_COLUMNS):
        if mark not in "".join(column):
            continue
        whole_numbers = filter(str.isdigit, (split_unit(cell)[0] for cell in column))
        padded = _likely_thousands(zip(lines, column, strict=True), mark)
        if padded and any(text.strip("0") for text in whole_numbers):
            return padded
    return None


def decimal_point_warnings(rows: NumberedRows, separator: str) -> list[str]:
    """Check new rows that show neither mark, for a model that was trained with a decimal point."""
    dotted = [cell for cell in _cells_with_marks(rows) if "." in cell[1] and is_ambiguous(cell[1])]
    ambiguous = dotted[0] if dotted and separator == ";" else _grouped_cell(rows, ".")
    return [_ambiguity_warning(*ambiguous, ".")] if ambiguous else []


def _ambiguity_warning(line: int, text: str, mark: str) -> str:
    other = MARK_NAMES[OTHER_MARK[mark]]
    return f"{shown(text)} on line {line} was read as {to_number(text, mark):g}; if it is not, give --decimal {other}"


def decimal_mark(rows: NumberedRows, separator: str, warnings: list[str]) -> str:
    """Settle a file's decimal mark from its first (line number, cells), or refuse to guess."""
    cells = _cells_with_marks(rows)
    evident = majority_mark(text for _, text in cells)
    if evident == separator:
        warnings.append(
            'quoted cells such as "1,5" were read as numbers with a decimal comma; '
            "--decimal point reads them as text"
        )
    mark, ambiguous = evident or ".", _grouped_cell(rows, evident or ".")
    for line, text in [] if evident else [cell for cell in cells if is_ambiguous(cell[1])]:
        # Semicolons are what spreadsheets write where a point groups thousands.
        if separator == ";" or ("," in text and separator != ","):
            raise InputError(
                f"{shown(text)} on line {line} may be {to_number(text, '.'):g} or {to_number(text, ','):g}; "
                "say which with --decimal point or --decimal comma"
            )
        if "," in text or separator != ",":
            ambiguous = ambiguous or (line, text)
    if ambiguous:
        warnings.append(_ambiguity_warning(*ambiguous, mark))
    return mark
