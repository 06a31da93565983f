"""One sheet of an Excel workbook, as records."""

import warnings
import zipfile
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

from fastboot._checks import listing
from fastboot.tables._format import Format
from fastboot.tables._records import CELL, Record, record_text
from fastboot.tables._source import check_unpacked
from fastboot.tables._words import name_key, word_key

POINT = "\x1e"  # stands for the decimal mark of a true number, until the mark of typed numbers is known
MAX_SHEET_CELLS = 10**8
_EXCEL_ROWS = 2**20
_ROWS_SEARCHED = 50


class _SheetError(ValueError):
    """Ours, as against the many kinds of error that a damaged workbook causes."""


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).replace(".", POINT)
    return "" if value is None else str(value)


def _head(sheet: Any) -> set[str]:
    rows = islice(sheet.iter_rows(values_only=True), _ROWS_SEARCHED)
    return {name_key(str(value)) for row in rows for value in row if value is not None}


def _chosen_sheet(sheets: list[Any], given: str | int | None, names: Collection[str]) -> Any:
    titles = listing(sheet.title for sheet in sheets)
    if given is not None:
        found = [
            sheet for sheet in sheets if isinstance(given, str) and word_key(sheet.title) == word_key(given)
        ]
        found += [sheet for number, sheet in enumerate(sheets, 1) if str(number) == str(given)]
        if not found:
            raise _SheetError(f"--sheet {given!r} is not in the workbook, whose sheets are {titles}")
        return found[0]
    filled = [(sheet, head) for sheet in sheets if sheet.sheet_state == "visible" and (head := _head(sheet))]
    found = [sheet for sheet, head in filled if names and head >= set(names)] or [
        sheet for sheet, _ in filled
    ]
    if len(found) > 1:
        raise _SheetError(f"the workbook has the sheets {titles}; choose one with --sheet")
    return (found or sheets)[0]


def _records(path: Path, form: Format, names: Collection[str]) -> list[Record]:
    import openpyxl

    with path.open("rb") as file:
        sheets: list[Any] = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
        rows = enumerate(_chosen_sheet(sheets, form.sheet, names).iter_rows(values_only=True), 1)
        records: list[Record] = []
        n_columns = n_cells = 0
        for number, row in islice(rows, form.skip, _EXCEL_ROWS):
            n_columns, n_cells = max(n_columns, len(row)), n_cells + len(row)
            if max(n_cells, len(records) * n_columns) > MAX_SHEET_CELLS:
                raise _SheetError(
                    f"the sheet has more than the limit of {MAX_SHEET_CELLS:,} cells; save it as CSV"
                )
            if text := record_text(map(_text, row)).rstrip(CELL):
                records.append((number, text))
        return records


def sheet_records(path: Path, form: Format, names: Collection[str]) -> list[Record]:
    """Return the rows, without their last empty cells, of the sheet given or the only one with `names`."""
    damaged = "the file is a damaged workbook, or a zip archive that is no .xlsx workbook"
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise ValueError(damaged) from None
    check_unpacked(size, path.stat().st_size)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and charts
            return _records(path, form, names)
    except (_SheetError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise ValueError(f"{damaged}; save the table as .xlsx or CSV") from error
