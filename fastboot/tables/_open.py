"""Recognise a file's format from its content, and open it as a grid."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fastboot.tables import _arff
from fastboot.tables._excel import POINT, sheet_records
from fastboot.tables._format import Format
from fastboot.tables._grid import Grid, TextGrid, head_rows
from fastboot.tables._heading import Heading, Row, find_heading
from fastboot.tables._numbers import decimal_mark
from fastboot.tables._parquet import ParquetGrid
from fastboot.tables._records import CELL, Record, dialect, numbered_lines, split_lines
from fastboot.tables._source import Source, first_bytes, plain_file, text_encoding
from fastboot.tables._words import name_key

_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    rb"%PDF-": "a PDF document",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"': "JSON",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "HTML or XML",
}


def _laid_out(
    records: Iterator[Record], form: Format, names: Collection[str], warnings: list[str]
) -> tuple[Heading, list[Row]]:
    head = head_rows(records)
    heading = find_heading(head, form.header, names, form.missing, warnings)
    return heading, [row for row in head if row[0] >= heading.first_line]


def _excel_grid(path: Path, form: Format, names: Collection[str], warnings: list[str]) -> Grid:
    rows = sheet_records(path, form, names)
    n_breaks = max((text.count(CELL) for _, text in rows), default=0)

    def records(mark: str) -> Iterator[Record]:
        for line, text in rows:
            yield line, text.replace(POINT, mark) + CELL * (n_breaks - text.count(CELL))

    heading, head = _laid_out(records("."), form, names, warnings)
    # Only numbers that were typed in as text can be in doubt.
    typed = ((line, text.split(CELL)) for line, text in rows if head and head[0][0] <= line <= head[-1][0])
    mark = form.decimal or decimal_mark(typed, "\t", warnings)
    return TextGrid(lambda: records(mark), heading, head, mark, form, warnings)


def _text_grid(path: Path, form: Format, names: Collection[str], warnings: list[str]) -> Grid:
    encoding = text_encoding(path, form.encoding, warnings)
    if _arff.is_arff(numbered_lines(path, encoding, form.skip)):
        columns, data_line = _arff.attributes(numbered_lines(path, encoding, form.skip))
        return TextGrid(
            lambda: _arff.records(numbered_lines(path, encoding, data_line), columns),
            Heading([column.name for column in columns], len(columns), data_line + 1),
            [],
            ".",
            replace(form, decimal="."),
            warnings,
            declared_text=[place for place, column in enumerate(columns) if column.nominal],
        )
    separator, quote, skip = dialect(numbered_lines(path, encoding, form.skip), form.separator, names)

    def records() -> Iterator[Record]:
        return split_lines(numbered_lines(path, encoding, max(skip, form.skip)), separator, quote)

    heading, head = _laid_out(records(), form, names, warnings)
    mark = form.decimal or decimal_mark(head, separator, warnings)
    return TextGrid(records, heading, head, mark, form, warnings)


@contextmanager
def open_grid(source: Source, form: Format, names: Collection[str], warnings: list[str]) -> Iterator[Grid]:
    """Open `source`. The column `names` that the caller expects help to find the sheet and the header."""
    keys = {name_key(name) for name in names}
    with plain_file(source) as path:
        start = first_bytes(path)
        for pattern, kind in _OTHER_FORMATS.items():
            if re.match(pattern, start):
                raise ValueError(f"the file is {kind}; save the table as CSV or .xlsx")
        if start.startswith(b"PK\x03\x04"):
            yield _excel_grid(path, form, keys, warnings)
        elif form.sheet is not None:
            raise ValueError(f"--sheet {form.sheet!r} was given, but the file is not an Excel workbook")
        elif start.startswith(b"PAR1\x15"):
            yield ParquetGrid(path, form.decimal)
        else:
            yield _text_grid(path, form, keys, warnings)
