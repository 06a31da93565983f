"""Tell a file's decimal mark from its first rows."""

from collections.abc import Iterable
from itertools import islice

from fastboot._cells import MARK_NAMES, OTHER_MARK, is_ambiguous, proven_mark, shown, split_unit, to_number
from fastboot.tables._heading import Row

_MOST_CELLS, _MOST_COLUMNS = 20_000, 500


def _marked(rows: Iterable[Row]) -> list[tuple[int, str]]:
    cells = ((line, cell) for line, row in rows for cell in row if "," in cell or "." in cell)
    return [(line, split_unit(cell)[0]) for line, cell in islice(cells, _MOST_CELLS)]


def shown_mark(rows: Iterable[Row]) -> str | None:
    return proven_mark(text for _, text in _marked(rows))


def _grouped_cell(rows: Iterable[Row], mark: str) -> tuple[int, str] | None:
    """Find 4.500 in a column with 950: no program writes three decimals for the one and none for the other."""
    lines = [line for line, _ in rows]
    for column in zip(*(cells[:_MOST_COLUMNS] for _, cells in rows), strict=False):
        texts = (split_unit(cell)[0] for cell in column)
        if all(mark not in text or is_ambiguous(text) for text in texts):
            texts = (split_unit(cell)[0] for cell in column)
            padded = [
                (line, text)
                for line, text in zip(lines, texts, strict=True)
                if mark in text and text[-1] == "0"
            ]
            if padded and any(split_unit(cell)[0].isdigit() and cell.strip("0 ") for cell in column):
                return padded[0]
    return None


def decimal_mark(rows: Iterable[Row], separator: str, warnings: list[str]) -> str:
    """Settle a file's decimal mark from its first (line number, cells), or refuse to guess."""
    cells = _marked(rows)
    proven = proven_mark(text for _, text in cells)
    if proven == separator:
        warnings.append(
            'quoted cells such as "1,5" were read as numbers with a decimal comma; '
            "--decimal point reads them as text"
        )
    mark, doubt = proven or ".", _grouped_cell(rows, proven or ".")
    for line, text in [] if proven else [cell for cell in cells if is_ambiguous(cell[1])]:
        # Semicolons are what spreadsheets write where a point groups thousands.
        if separator == ";" or ("," in text and separator != ","):
            raise ValueError(
                f"{shown(text)} on line {line} may be {to_number(text, '.'):g} or {to_number(text, ','):g}; "
                "say which with --decimal point or --decimal comma"
            )
        if "," in text or separator != ",":
            doubt = doubt or (line, text)
    if doubt:
        warnings.append(
            f"{shown(doubt[1])} on line {doubt[0]} was read as {to_number(doubt[1], mark):g}; "
            f"if it is not, give --decimal {MARK_NAMES[OTHER_MARK[mark]]}"
        )
    return mark
