"""One sheet of an Excel workbook, as records."""

import io
import re
import zipfile
from collections.abc import Collection
from datetime import time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from fastboot._cells import POINT, name_key, word_key
from fastboot._checks import listing
from fastboot._quiet import ignoring
from fastboot._text import counted
from fastboot.exceptions import FastbootError, InputError
from fastboot.tables._options import Format
from fastboot.tables._readers.delimited import CELL, Record, record_text
from fastboot.tables._readers.source import check_unpacked

MAX_SHEET_CELLS = 10**8
_EXCEL_ROWS = 2**20
_ROWS_SEARCHED = 50
_CURRENCY = re.compile(r"(?<![\[_])[$€£¥₹]")
_LITERALS = re.compile(r'"[^"]*"|[\\_*].')
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f])_")  # of a control character
# Built-in formats of East Asian and Thai dates and times, which openpyxl takes for numbers.
_LOCAL_DATES = {*range(27, 37), *range(50, 59), *range(71, 82)}
_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_USUAL_NAMESPACE = rb"http://schemas.openxmlformats.org/\1/2006/"


def _text(cell: Any, form: Format) -> str:
    """As a CSV would have it, where the format adds to the meaning: a percentage, a currency, or leading zeros."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
    if value == time(0) and re.search("[dy]", _LITERALS.sub("", cell.number_format), re.IGNORECASE):
        return ""  # the day 0, which a formula makes of an empty cell
    if type(value) not in (int, float):
        if isinstance(value, timedelta) and not value.days and not form.as_format_1:
            return f"0 days {value}"  # or it would be read as a time of day
        return "" if value is None else str(value)
    text = repr(value)
    style = "" if form.as_format_1 or form.missing.is_declared(text) else cell.number_format
    if "%" in style and "%" in _LITERALS.sub("", style):
        text = f"{Decimal(text).scaleb(2):f}%"
    elif currency := _CURRENCY.search(style):
        text = f"{Decimal(text):f} {currency[0]}"
    elif len(style) > 1 and not style.strip("0"):
        text = text.zfill(len(style))
    return text.replace(".", POINT)


def _merged_and_unsaved(sheet: Any) -> tuple[list[str], list[str]]:
    """Return the merged ranges, and the formulas with no value. openpyxl tells neither of a sheet that it streams."""
    merged, unsaved = [], []
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag.endswith("}mergeCell"):
                merged.append(element.attrib["ref"])
            elif element.tag.endswith("}row"):
                formulas = (cell for cell in element.iterfind("{*}c[{*}f]") if cell.get("t") != "str")
                unsaved += [cell.get("r", "") for cell in formulas if not cell.findtext("{*}v")]
                element.clear()
    return merged, unsaved


def _head(sheet: Any) -> set[str]:
    rows = islice(sheet.iter_rows(values_only=True), _ROWS_SEARCHED)
    return {name_key(str(value)) for row in rows for value in row if value is not None}


def _chosen_sheet(sheets: list[Any], given: str | int | None, names: Collection[str]) -> Any:
    titles = listing(sheet.title for sheet in sheets)
    if given is not None:
        key = word_key(given) if isinstance(given, str) else None
        found = [sheet for sheet in sheets if word_key(sheet.title) == key]
        found += [sheet for number, sheet in enumerate(sheets, 1) if str(number) == str(given)]
        if not found:
            raise InputError(f"--sheet {given!r} is not in the workbook, whose sheets are {titles}")
        return found[0]
    filled = [(sheet, head) for sheet in sheets if sheet.sheet_state == "visible" and (head := _head(sheet))]
    with_names = [sheet for sheet, head in filled if head >= set(names)]
    found = with_names or [sheet for sheet, _ in filled]
    if len(found) > 1:
        raise InputError(f"the workbook has the sheets {titles}; choose one with --sheet")
    return (found or sheets)[0]


def _transitional(path: Path) -> IO[bytes]:
    """Open the workbook. If it is Strict Open XML, give it the namespaces that openpyxl knows."""
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
        relations = archive.read("_rels/.rels") if "_rels/.rels" in archive.namelist() else b""
        if not _STRICT_NAMESPACE.search(relations):
            return path.open("rb")
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as renamed:
            for name in archive.namelist():
                renamed.writestr(name, _STRICT_NAMESPACE.sub(_USUAL_NAMESPACE, archive.read(name)))
    return copy


def _records(path: Path, form: Format, names: Collection[str], warnings: list[str]) -> list[Record]:
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    with _transitional(path) as file:
        book: Any = load_workbook(file, read_only=True, data_only=True)
        local = {
            position for position, style in enumerate(book._cell_styles) if style.numFmtId in _LOCAL_DATES
        }
        book._date_formats, sheets = {*book._date_formats, *local}, book.worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
        sheet = _chosen_sheet(sheets, form.sheet, names)
        texts: dict[int, str] = {}
        n_columns = n_cells = 0
        for number, row in islice(enumerate(sheet.iter_rows(), 1), form.skip, _EXCEL_ROWS):
            n_columns, n_cells = max(n_columns, len(row)), n_cells + len(row)
            if max(n_cells, len(texts) * n_columns) > MAX_SHEET_CELLS:
                raise InputError(
                    f"the sheet has more than the limit of {MAX_SHEET_CELLS:,} cells; save it as CSV"
                )
            text = record_text(_text(cell, form) for cell in row).rstrip(CELL)
            if text or (row and form.every_row):
                texts[number] = text or " "
        merged, unsaved = _merged_and_unsaved(sheet)
    if unsaved:
        warnings.append(
            f"the sheet has {counted(len(unsaved), 'formula')} with no saved value, first in {unsaved[0]}, read as "
            "missing; open the workbook in a spreadsheet and save it"
        )
    for area in [] if form.as_format_1 else merged:
        left, top, _, bottom = (bound or 0 for bound in range_boundaries(area))
        for number in filter(texts.__contains__, range(top + 1, min(bottom, _EXCEL_ROWS) + 1)):
            above, cells = ((texts.get(line, "") + CELL * left).split(CELL) for line in (top, number))
            texts[number] = CELL.join([*cells[: left - 1], above[left - 1], *cells[left:]]).rstrip(CELL)
    return list(texts.items())


def sheet_records(path: Path, form: Format, names: Collection[str], warnings: list[str]) -> list[Record]:
    """Return the rows, without their last empty cells, of the sheet given or the only one with `names`.

    A cell that is merged down over several rows is in each of them.
    """
    try:
        with ignoring(module="openpyxl"):  # about styles and charts
            return _records(path, form, names, warnings)
    except Exception as error:  # a damaged workbook causes many kinds
        if isinstance(error, FastbootError | MemoryError | ImportError):
            raise
        raise InputError(
            "the file is a damaged workbook, or a zip archive that is no .xlsx workbook; save the table as .xlsx or CSV"
        ) from error
