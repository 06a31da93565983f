"""A file as a rectangle of cells that can be read block by block."""

import csv
import io
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fastboot._data import MAX_COLUMNS, MAX_ROWS
from fastboot.tables._format import Format
from fastboot.tables._heading import Heading, Row, extent
from fastboot.tables._numbers import spells_number
from fastboot.tables._records import CELL, Record
from fastboot.tables._words import counted, shown, word_key

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 2 * 10**9
_BLOCK_CHARACTERS, _BLOCK_ROWS = 2**23, 2**17
_HEAD_ROWS, _HEAD_CHARACTERS = 1000, 2**19
_FOOTER_ROWS = 20
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale"}
_BLANK = CELL + " \t\N{NO-BREAK SPACE}"

Block = tuple[NDArray[np.int64], dict[int, "pd.Series[Any]"]]  # line numbers, and cells by column


class Grid(Protocol):
    header: list[str] | None
    width: int
    n_filled: int  # the width without empty columns at the end of a file that has no header
    decimal: str
    declared_text: Collection[int]  # columns that the file itself calls categorical
    durations: Mapping[
        int, str
    ]  # columns that it calls durations, with the NumPy type that their numbers count

    def blocks(self, numbers: Collection[int], texts: Collection[int]) -> Iterator[Block]:
        """Yield `texts` as written, and `numbers` as numbers wherever a whole block of them is plain."""


def check_shape(n_rows: int, n_columns: int) -> None:
    for count, limit, noun in (
        (n_rows, MAX_ROWS, "rows"),
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise ValueError(f"the table has more than the limit of {limit:,} {noun}")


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
        raise ValueError("the file is empty")
    return rows


@dataclass
class TextGrid:
    """The records below a header: each is checked here, and their cells are parsed by pandas."""

    records: Callable[[], Iterator[Record]]
    heading: Heading
    head: list[Row]
    decimal: str
    form: Format
    warnings: list[str]
    declared_text: Collection[int] = ()
    durations: Mapping[int, str] = field(default_factory=dict)
    header: list[str] | None = field(init=False)
    width: int = field(init=False)
    n_filled: int = field(init=False)

    def __post_init__(self) -> None:
        self.header, self.width = self.heading.header, self.heading.width
        check_shape(0, self.width)
        used = max((extent(cells) for _, cells in self.head), default=self.width)
        self.n_filled = self.width if self.header else min(used, self.width)

    def _leave_out(self, line: int, cells: list[str], what: str) -> None:
        first = next(cell.strip() for cell in cells if cell.strip())
        message = f"line {line} ({shown(first)}) was left out as {what}"
        if message not in self.warnings and not first.startswith("```"):
            self.warnings.append(message)

    def _footer_kind(self, cells: list[str]) -> str | None:
        column, word = next((column, cell) for column, cell in enumerate(cells) if cell.strip())
        above = Counter(word_key(row[column]) for _, row in self.head if column < len(row))
        if above[word_key(word)] > 1 or (spells_number(word) and not word.endswith(")")):
            return None
        if word_key(word).rstrip(":") in _TOTALS and len(self.head) > 3:
            return "a row of totals"
        lone = extent(cells) == 1 and (len(cells) < self.width or (self.width > 2 and " " in word.strip()))
        return "a note below the table" if lone else None

    def _without_footer(self) -> Iterator[Record]:
        last: deque[Record] = deque()
        blanks: list[Record] = []  # rows of bare separators count only if data follow
        for record in self.records():
            if record[0] < self.heading.first_line:
                continue
            if not record[1].strip(_BLANK):
                if record[1].count(CELL) + 1 >= self.width:
                    blanks.append((record[0], CELL * (self.width - 1)))
                continue
            last.extend(blanks)
            blanks.clear()
            last.append(record)
            while len(last) > _FOOTER_ROWS:
                yield last.popleft()
        while last:
            line, text = last[-1]
            if text.strip(_BLANK):
                if not (kind := self._footer_kind(text.split(CELL))):
                    break
                self._leave_out(line, text.split(CELL), kind)
            last.pop()
        yield from last

    def _rows(self) -> Iterator[Record]:
        header = CELL.join(self.header) if self.header and self.width > 1 else None
        for line, text in self._without_footer():
            if text.count(CELL) + 1 != self.width:
                cells = text.split(CELL)
                if len(cells) > self.width >= extent(cells):
                    text = CELL.join(cells[: self.width])
                elif cells[0].lstrip().startswith("#") and not self.form.missing.in_text(cells[0]):
                    continue
                else:
                    raise ValueError(
                        f"line {line} has {counted(len(cells), 'cell')} where the table has {self.width} "
                        f"(it begins {shown(cells[0])}); mend the line, or give --separator, "
                        "or --skip for lines above the table"
                    )
            if text != header:  # files that were joined end to end repeat it
                yield line, text

    def _parsed(
        self, lines: list[int], rows: list[str], numbers: Collection[int], texts: Collection[int]
    ) -> Block:
        import pandas as pd

        missing: dict[Any, list[str]] = dict.fromkeys(numbers, self.form.missing.for_parser)
        # The last, empty column keeps a row of one empty cell from being a blank line.
        frame = pd.read_csv(
            io.BytesIO((CELL + "\n").join([*rows, ""]).encode(errors="replace")),
            sep=CELL,
            header=None,
            names=range(self.width + 1),
            usecols=[*numbers, *texts],
            dtype=dict.fromkeys(texts, object),
            na_values=missing,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            quoting=csv.QUOTE_NONE,
            decimal=self.decimal,
            low_memory=False,
        )
        return np.array(lines), {column: frame[column] for column in (*numbers, *texts)}

    def blocks(self, numbers: Collection[int], texts: Collection[int]) -> Iterator[Block]:
        lines: list[int] = []
        rows: list[str] = []
        size = n_rows = 0
        for line, text in self._rows():
            lines.append(line)
            rows.append(text)
            size += len(text)
            if size > _BLOCK_CHARACTERS or len(rows) == _BLOCK_ROWS:
                n_rows += len(rows)
                check_shape(n_rows, self.width)
                yield self._parsed(lines, rows, numbers, texts)
                lines, rows, size = [], [], 0
        if rows:
            check_shape(n_rows + len(rows), self.width)
            yield self._parsed(lines, rows, numbers, texts)
