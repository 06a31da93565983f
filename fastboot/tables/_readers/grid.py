"""A file as a rectangle of cells that can be read block by block."""

import csv
import io
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby, islice, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import MAX_COLUMNS, MAX_ROWS
from fastboot._cells import decimal_mark, shown, spells_number, word_key
from fastboot._text import counted
from fastboot.exceptions import InputError
from fastboot.tables._options import Format
from fastboot.tables._readers.delimited import CELL, Record, Run
from fastboot.tables._readers.layout import Row, TableLayout, extent

MAX_CELLS = 2 * 10**9
# The parser's work for each column of a block is that of a few hundred cells.
_BLOCK_CHARACTERS, _BLOCK_ROWS, _FEWEST_BLOCK_ROWS = 2**21, 2**17, 256
_BYTES_IN_CACHE = 2**17
_HEAD_ROWS, _HEAD_CHARACTERS = 1000, 2**19
HEAD_CELLS, _FOOTER_ROWS = 100_000, 20
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale"}
_BLANK = CELL + " \t\N{NO-BREAK SPACE}"
# The parser looks for these; any other spelling of missing takes the slow way to the same result.
_OFTEN_MISSING = ("", "NA", "NaN", "nan", "?", ".", "NULL", "N/A", "#N/A")
# Options for single columns would cost a wider table more than a second pass does.
_MOST_COLUMNS_WITH_OPTIONS = 500

_RECORDS: dict[str, Any] = {"sep": CELL, "header": None, "low_memory": False, "quoting": csv.QUOTE_NONE}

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


def _cell_starts(text: bytes, width: int) -> tuple[set[int], bool]:
    """Find the columns with a cell such as 007, and whether any cell starts with a space. `text` is as a `Run`'s."""
    codes, padded_columns, has_spaces, n_cells = np.frombuffer(text, np.uint8), set[int](), False, 0
    for start in range(0, len(codes), _BYTES_IN_CACHE):
        part = codes[start : start + _BYTES_IN_CACHE + 2]
        is_start, first, second = part[:-2] == ord(CELL), part[1:-1], part[2:]
        has_spaces |= bool((is_start & (first == ord(" "))).any())
        if len(padded := np.flatnonzero(is_start & (first == ord("0")) & (second - ord("0") < 10))):
            cells = n_cells + np.flatnonzero(is_start).searchsorted(padded)
            padded_columns.update(np.flatnonzero(np.bincount(cells % width)).tolist())
        n_cells += int(np.count_nonzero(is_start))
    return padded_columns, has_spaces


def _is_as_written(cells: Any) -> bool:
    """Whether the parser left a column as text, and took none of it for missing."""
    import pandas as pd

    return pd.api.types.infer_dtype(cells, skipna=False) == "string" and not pd.isna(cells).any()


class TextGrid(Grid):
    """The records below a header: those that are not regular are checked here, and pandas parses all their cells.

    `records` takes the decimal mark in which to write a workbook's true numbers.
    """

    def __init__(
        self,
        records: Callable[[str], Iterator[Record | Run]],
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

    def _without_footer(self, mark: str) -> Iterator[Record | Run]:
        last: deque[Record | Run] = deque()
        blanks: list[Record] = []  # rows of bare separators count only if data follow
        for record in self._records(mark):
            if not isinstance(record, Run):
                line, text = record
                if line < self._first_line:
                    continue
                if not text.strip(_BLANK):
                    if text.count(CELL) + 1 >= self.width:
                        blanks.append((line, CELL * (self.width - 1) or text[:1].replace(CELL, " ")))
                    continue
            last.extend(blanks)
            blanks.clear()
            last.append(record)
            is_long = isinstance(record, Run) and len(record.lines) >= _FOOTER_ROWS
            while len(last) > (1 if is_long else _FOOTER_ROWS):
                yield last.popleft()
        foot: deque[Record] = deque()
        while last and len(foot) < _FOOTER_ROWS:
            if isinstance(record := last.pop(), Run):
                last.extend(record.last_apart())
            else:
                foot.appendleft(record)
        while foot and not self._is_data(*foot[-1]):
            foot.pop()
        yield from (*last, *foot)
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

    def _rows(self, mark: str) -> Iterator[Record | Run]:
        # Files that were joined end to end repeat the header.
        header = CELL.join(self.header) if self.header and self.width > 1 else None
        header_line = header and Run.of([(0, header)]).text
        for record in self._without_footer(mark):
            if isinstance(record, Run):
                if header_line and header_line in record.text:
                    yield from (row for row in record.records() if row[1] != header)
                else:
                    yield record
            elif (text := self._of_width(*record)) is not None and text != header:
                yield record[0], text

    def _of_width(self, line: int, text: str) -> str | None:
        """A record with the table's number of cells, or None for a comment."""
        if text.count(CELL) + 1 == self.width:
            return text
        cells = text.split(CELL)
        if len(cells) > self.width >= extent(cells):
            return CELL.join(cells[: self.width])
        if cells[0].lstrip().startswith("#") and not self._form.missing.in_text(cells[0]):
            if self._form.every_row:
                self._warn_once(line, "was left out as a comment")
            return None
        raise InputError(
            f"line {line} has {counted(len(cells), 'cell')} where the table has {self.width} "
            f"(it begins {shown(cells[0])}); mend the line, or give --separator, "
            "or --skip for lines above the table"
        )

    def _parsed(
        self, text: bytes, numbers: Collection[int], texts: Collection[int], mark: str
    ) -> dict[int, Any]:
        import pandas as pd

        padded_columns, has_spaces = _cell_starts(text, self.width)

        def read(columns: Iterable[int], **options: Any) -> pd.DataFrame:
            # Skipping spaces takes the parser off its fastest path.
            options |= {"usecols": [column + 1 for column in columns], "skipinitialspace": has_spaces}
            frame = pd.read_csv(io.BytesIO(text), **_RECORDS, **options)
            return frame.set_axis(frame.columns - 1, axis="columns")

        as_text = {*texts, *padded_columns.intersection(numbers)}
        missing: Any = [word for word in _OFTEN_MISSING if self._form.missing.in_text(word)]
        if self.width <= _MOST_COLUMNS_WITH_OPTIONS:
            missing = {column + 1: missing for column in numbers if column not in as_text}
        # pandas is twice as quick to find that a column is text as when it is told so.
        frame = read({*numbers, *texts}, na_values=missing, keep_default_na=False, decimal=mark)
        are_plain = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
        # In one piece for a wide table, where a series for each column would take longer than its parsing.
        plain = frame.take(np.flatnonzero(are_plain), axis="columns")
        cells: dict[Any, Any] = dict(zip(plain.columns.tolist(), plain.to_numpy(float).T, strict=True))
        cells |= {column: frame[column].values for column in frame.columns[~are_plain].tolist()}
        if respelt := [column for column in as_text if not _is_as_written(cells[column])]:
            frame = read(respelt, dtype=object, na_filter=False)
            cells |= dict(zip(frame.columns.tolist(), frame.to_numpy().T, strict=True))
        return cells

    def _runs(self, mark: str) -> Iterator[Run]:
        for kind, group in groupby(self._rows(mark), type):
            records: Iterator[Any] = group
            if kind is Run:
                yield from records
            while some := list(islice(records, _FEWEST_BLOCK_ROWS)):
                yield Run.of(some)

    def blocks(self, numbers: Collection[int], texts: Collection[int], mark: str) -> Iterator[Block]:
        runs, n_rows = self._runs(mark), 0
        while True:
            block, n_in_block, size = [], 0, 0
            for run in runs:
                block.append(run)
                n_in_block, size = n_in_block + len(run.lines), size + len(run.text)
                if n_in_block >= (_FEWEST_BLOCK_ROWS if size > _BLOCK_CHARACTERS else _BLOCK_ROWS):
                    break
            if not block:
                break
            check_shape(n_rows := n_rows + n_in_block, self.width)
            lines, rows = zip(*block, strict=True)
            yield np.concatenate(lines), self._parsed(b"".join(rows), numbers, texts, mark)
        if not n_rows:
            raise InputError(
                "the file has a header but no rows of data; if its one line is data, give --no-header"
            )
