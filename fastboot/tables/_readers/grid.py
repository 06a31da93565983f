"""A file as a rectangle of cells that can be read block by block."""

import csv
import io
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import MAX_COLUMNS, MAX_ROWS
from fastboot._cells import decimal_mark, shown, spells_number, word_key
from fastboot._text import counted
from fastboot.exceptions import InputError
from fastboot.tables._options import Format
from fastboot.tables._readers.delimited import CELL, Record
from fastboot.tables._readers.layout import Row, TableLayout, extent

MAX_CELLS = 2 * 10**9
# The parser's work for each column of a block is that of a few hundred cells.
_BLOCK_CHARACTERS, _BLOCK_ROWS, _FEWEST_BLOCK_ROWS = 2**23, 2**17, 256
_HEAD_ROWS, _HEAD_CHARACTERS = 1000, 2**19
HEAD_CELLS, _FOOTER_ROWS = 100_000, 20
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale"}
_BLANK = CELL + " \t\N{NO-BREAK SPACE}"
# The parser looks for these; any other spelling of missing takes the slow way to the same result.
_OFTEN_MISSING = ("", "NA", "NaN", "nan", "?", ".", "NULL", "N/A", "#N/A")

_RECORDS: dict[str, Any] = {"sep": CELL, "header": None, "skipinitialspace": True, "quoting": csv.QUOTE_NONE}

Block = tuple[NDArray[np.int64], dict[int, Any]]  # line numbers, and each column as an array or a series


class Grid:
    """A file of any format, as rows and columns.

    n_filled: the `width`, less any empty columns at the end of a file that has no header.
    head: its first rows of data. `text_rows` are those of them in which a decimal mark may be ambiguous.
    declared_text: the columns that the file itself calls categorical.
    durations: the columns that it calls durations, each with the NumPy type of its numbers.
    metadata: its last columns, if they are no part of the table, each with what it is: "index" or "weights".
    labels: a statistics package's value labels by their codes, with "" for a user-missing code of a category.
    missing_codes: the codes that are no amounts, in such a package's numeric columns.
    """

    header: list[str] | None
    width: int
    n_filled: int
    head: list[Row]
    text_rows: Collection[Row] = ()
    decimal: str
    separator = ""
    declared_text: Collection[int] = ()
    durations: Mapping[int, str] = {}
    metadata: Mapping[int, str] = {}
    labels: Mapping[int, Mapping[str, str]] = {}
    missing_codes: Mapping[int, tuple[float, ...]] = {}

    def blocks(self, numbers: Collection[int], texts: Collection[int], mark: str) -> Iterator[Block]:
        """Yield `texts` as written, and `numbers` as numbers wherever a whole block of them is plain by `mark`."""
        raise NotImplementedError


def check_shape(n_rows: int, n_columns: int) -> None:
    for count, limit, noun in (
        (n_rows, MAX_ROWS, "rows"),
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"the table has more than the limit of {limit:,} {noun}")


def head_rows(records: Iterator[Record]) -> list[Row]:
    """Return the first rows that have something in them."""
    rows: list[Row] = []
    size = 0
    for line, text in records:
        if text.strip(_BLANK):
            rows.append((line, text.split(CELL)))
            check_shape(0, extent(rows[-1][1]))
            size += len(text)
            if len(rows) == _HEAD_ROWS or (size > _HEAD_CHARACTERS and len(rows) > 10):
                break
    if not rows:
        raise InputError("the file is empty")
    return rows


class TypedGrid(Grid):
    """A file that stores its columns' names and types. Its "lines" are its rows, counted from 1."""

    def __init__(self, kind: str, names: list[str], n_rows: int, form: Format) -> None:
        check_shape(n_rows, len(names))
        if not n_rows:
            raise InputError(f"the {kind} file has no rows")
        self.header, self.width, self.n_filled = names, len(names), len(names)
        self.decimal, self._n_rows = form.decimal or ".", n_rows

    def _set_head(self, texts: Iterable[Any], n_rows: int) -> None:
        """`texts` has each column's cells, or None for one of no text."""
        columns = ([0] * n_rows if cells is None else cells[:n_rows] for cells in texts)
        self.head = [(0, [str(cell) for cell in row]) for row in zip(*columns, strict=True)]


def _padded_columns(text: bytes, width: int) -> set[int]:
    """Find the columns with a cell such as 007, in rows that have a `CELL` before each cell."""
    codes = np.frombuffer(text, np.uint8)
    is_start, is_digit = codes == ord(CELL), codes - ord("0") < 10
    padded = np.flatnonzero(is_start[:-2] & (codes[1:-1] == ord("0")) & is_digit[2:])
    return set((np.flatnonzero(is_start).searchsorted(padded) % width).tolist()) if len(padded) else set()


class TextGrid(Grid):
    """The records below a header: each is checked here, and their cells are parsed by pandas.

    `records` takes the decimal mark in which to write a workbook's true numbers.
    """

    def __init__(
        self,
        records: Callable[[str], Iterator[Record]],
        layout: TableLayout,
        head: list[Row],
        separator: str,
        form: Format,
        warnings: list[str],
    ) -> None:
        self._records, self.separator, self._form, self._warnings = records, separator, form, warnings
        self.header, self.width, self._first_line = layout.header, layout.width, layout.first_line
        check_shape(0, self.width)
        self.text_rows = self.head = [row for row in head if row[0] >= layout.first_line]
        used = max((extent(cells) for _, cells in self.head), default=self.width)
        self.n_filled = self.width if self.header else min(used, self.width)

    @cached_property
    def decimal(self) -> str:  # type: ignore[override]
        return self._form.decimal or decimal_mark(self.text_rows, self.separator, self._warnings)

    def _warn_once(self, line: int, what: str) -> None:
        if (message := f"line {line} {what}") not in self._warnings:
            self._warnings.append(message)

    def _footer_kind(self, cells: list[str]) -> str | None:
        column, word = next((column, cell) for column, cell in enumerate(cells) if cell.strip())
        above = Counter(word_key(row[column]) for _, row in self.head if column < len(row))
        if above[word_key(word)] > 1 or (spells_number(word) and not word.endswith(")")):
            return None
        if word_key(word).rstrip(":") in _TOTALS and len(self.head) > 3:
            return "a row of totals"
        is_lone = extent(cells) == 1 and (len(cells) < self.width or (self.width > 2 and " " in word.strip()))
        return "a note below the table" if is_lone else None

    def _without_footer(self, mark: str) -> Iterator[Record]:
        last: deque[Record] = deque()
        blanks: list[Record] = []  # rows of bare separators count only if data follow
        for record in self._records(mark):
            if record[0] < self._first_line:
                continue
            if not record[1].strip(_BLANK):
                if record[1].count(CELL) + 1 >= self.width:
                    blanks.append((record[0], CELL * (self.width - 1) or record[1][:1].replace(CELL, " ")))
                continue
            last.extend(blanks)
            blanks.clear()
            last.append(record)
            while len(last) > _FOOTER_ROWS:
                yield last.popleft()
        while last and not self._is_data(*last[-1]):
            last.pop()
        yield from last
        # A spreadsheet pads a table with several bare rows, but one alone may be a case with no values.
        if self._form.every_row and self.width > 1 and len(blanks) > 1:
            self._warn_once(blanks[0][0], "and the rest of the file hold only separators, and are no rows")
        elif self._form.every_row:
            yield from takewhile(lambda record: record[1], blanks)

    def _is_data(self, line: int, text: str) -> bool:
        """Of a record at the foot of the table."""
        if not text.strip(_BLANK) or not (kind := self._footer_kind(cells := text.split(CELL))):
            return bool(text.strip(_BLANK))
        is_kept, first = self._form.every_row and len(cells) >= self.width, text.strip(_BLANK).split(CELL)[0]
        fate = "is kept, but may be" if is_kept else "was left out as"
        if not first.startswith("```"):
            self._warn_once(line, f"({shown(first)}) {fate} {kind}")
        return is_kept

    def _rows(self, mark: str) -> Iterator[Record]:
        header = CELL.join(self.header) if self.header and self.width > 1 else None
        for line, text in self._without_footer(mark):
            if text.count(CELL) + 1 != self.width:
                cells = text.split(CELL)
                if len(cells) > self.width >= extent(cells):
                    text = CELL.join(cells[: self.width])
                elif cells[0].lstrip().startswith("#") and not self._form.missing.in_text(cells[0]):
                    if self._form.every_row:
                        self._warn_once(line, "was left out as a comment")
                    continue
                else:
                    raise InputError(
                        f"line {line} has {counted(len(cells), 'cell')} where the table has {self.width} "
                        f"(it begins {shown(cells[0])}); mend the line, or give --separator, "
                        "or --skip for lines above the table"
                    )
            if text != header:  # files that were joined end to end repeat it
                yield line, text

    def _parsed(
        self, rows: list[str], numbers: Collection[int], texts: Collection[int], mark: str
    ) -> dict[int, Any]:
        import pandas as pd

        # The first, empty column keeps a row of one empty cell from being a blank line.
        text = (CELL + ("\n" + CELL).join(rows)).encode(errors="replace")
        as_text = {*texts, *_padded_columns(text, self.width).intersection(numbers)}
        missing = [word for word in _OFTEN_MISSING if self._form.missing.in_text(word)]
        # Options for single columns would cost a wide table more than a second pass does.
        passes: list[tuple[set[int], dict[str, Any]]] = [
            (as_text, {"dtype": object, "na_filter": False}),
            ({*numbers} - as_text, {"na_values": missing, "keep_default_na": False, "decimal": mark}),
        ]
        cells: dict[int, Any] = {}
        for columns, options in passes:
            if not columns:
                continue
            used = [column + 1 for column in columns]
            frame = pd.read_csv(io.BytesIO(text), usecols=used, low_memory=False, **_RECORDS, **options)
            are_plain = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
            for which, kind in ((are_plain, float), (~are_plain, object)):
                part = frame if which.all() else frame.loc[:, which]
                cells |= dict(zip((part.columns - 1).tolist(), part.to_numpy(kind).T, strict=True))
        return cells

    def blocks(self, numbers: Collection[int], texts: Collection[int], mark: str) -> Iterator[Block]:
        records, n_rows = self._rows(mark), 0
        while True:
            lines, rows, size = [], [], 0
            for line, text in islice(records, _BLOCK_ROWS):
                lines.append(line)
                rows.append(text)
                if (size := size + len(text)) > _BLOCK_CHARACTERS and len(rows) >= _FEWEST_BLOCK_ROWS:
                    break
            if not rows:
                break
            check_shape(n_rows := n_rows + len(rows), self.width)
            yield np.array(lines), self._parsed(rows, numbers, texts, mark)
        if not n_rows:
            raise InputError(
                "the file has a header but no rows of data; if its one line is data, give --no-header"
            )
