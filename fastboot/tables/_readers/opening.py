"""Recognise a file's format from its content, and open it as a grid."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from fastboot._cells import POINT, name_key
from fastboot.exceptions import InputError
from fastboot.tables._options import Format
from fastboot.tables._readers import arff
from fastboot.tables._readers.delimited import (
    CELL,
    Lines,
    Record,
    Run,
    TextFile,
    dialect,
    split_lines,
    table_records,
)
from fastboot.tables._readers.excel import sheet_records
from fastboot.tables._readers.grid import Grid, TextGrid, head_rows
from fastboot.tables._readers.layout import TableLayout, find_layout
from fastboot.tables._readers.parquet import ParquetGrid
from fastboot.tables._readers.source import Source, first_bytes, plain_file, text_encoding
from fastboot.tables._readers.statistical import StatisticalGrid, statistical_type

_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    rb"\x00{12}\xc2\xea\x81\x63": "a SAS catalogue, which holds only the labels of a .sas7bdat file beside it",
    rb"\*\*COMPRESSED\*\* ": "from SAS's PROC CPORT, which only SAS can read",
    rb"(?s).{8}ENCRYPTEDSAV": "an SPSS file with a password",
    rb"RD[ABX][23]\n|X\n\x00\x00\x00[\x02\x03]": "R's own",
    rb"%PDF-": "a PDF document",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"': "JSON",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "HTML or XML",
}


def _excel_grid(path: Path, form: Format, names: Collection[str], warnings: list[str]) -> Grid:
    rows = sheet_records(path, form, names, warnings)
    n_breaks = max((text.count(CELL) for _, text in rows), default=0)

    def records(mark: str) -> Iterator[Record]:
        for line, text in rows:
            yield line, text.replace(POINT, mark) + CELL * (n_breaks - text.count(CELL))

    head = head_rows(records("."))
    grid = TextGrid(records, find_layout(head, form, names, warnings), head, "\t", form, warnings)
    # Only numbers that were typed in as text can have an ambiguous decimal mark.
    lines = {line for line, _ in grid.head}
    if form.every_row and lines and (gaps := set(range(min(lines), rows[-1][0])) - dict(rows).keys()):
        warnings.append(f"row {min(gaps)} of the sheet is empty, and so is no row of the table")
    grid.text_rows = [(line, text.split(CELL)) for line, text in rows if line in lines]
    return grid


def _arff_grid(lines: Callable[[int], Lines], form: Format, warnings: list[str]) -> Grid:
    columns, data_line = arff.attributes(lines(form.skip))
    weighted = arff.has_weights(lines(data_line))
    header = [column.name for column in columns] + (["instance weight"] if weighted else [])
    layout, form = TableLayout(header, len(header), data_line + 1), replace(form, decimal=".")
    grid = TextGrid(
        lambda _: arff.records(lines(data_line), columns, weighted), layout, [], ",", form, warnings
    )
    grid.declared_text = [position for position, column in enumerate(columns) if column.nominal]
    grid.metadata = {len(columns): "weights"} if weighted else {}
    return grid


def _text_grid(
    path: Path, form: Format, names: Collection[str], warnings: list[str], opened: ExitStack
) -> Grid:
    encoding = text_encoding(path, form.encoding, warnings)

    def lines(skip: int) -> TextFile:
        # A traceback would keep a half-read file open, and Windows cannot delete one.
        return opened.enter_context(closing(TextFile(path, encoding, skip)))

    if arff.is_arff(lines(form.skip)):
        return _arff_grid(lines, form, warnings)
    separator, quote, skip = dialect(lines(form.skip), form, names)
    skip = max(skip, form.skip)
    head = head_rows(split_lines(lines(skip), separator, quote))
    layout = find_layout(head, form, names, warnings)

    def records(_: str) -> Iterator[Record | Run]:
        return table_records(lines(skip), separator, quote, layout.width, layout.first_line)

    return TextGrid(records, layout, head, separator, form, warnings)


@contextmanager
def open_grid(source: Source, form: Format, names: Collection[str], warnings: list[str]) -> Iterator[Grid]:
    """Open `source`. The column `names` that the caller expects help to find the sheet and the header."""
    keys = {name_key(name) for name in names}
    with plain_file(source) as path, ExitStack() as opened:
        start = first_bytes(path)
        for pattern, kind in _OTHER_FORMATS.items():
            if re.match(pattern, start):
                raise InputError(f"the file is {kind}; save the table as CSV or .xlsx")
        if start.startswith(b"PK\x03\x04"):
            yield _excel_grid(path, form, keys, warnings)
        elif form.sheet is not None:
            raise InputError(f"--sheet {form.sheet!r} was given, but the file is not an Excel workbook")
        elif start.startswith(b"PAR1\x15"):
            yield ParquetGrid(path, form, opened)
        elif file_type := statistical_type(start):
            yield StatisticalGrid(path, file_type, form, warnings)
        else:
            yield _text_grid(path, form, keys, warnings, opened)
