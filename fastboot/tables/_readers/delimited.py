"""Cut text into records. Delimited text, ARFF and workbooks come down to these.

A record is (line number, its cells joined by `CELL`), free of quoting. Regular lines, which are nearly all, are cut by
a kernel and stay together as a `Run`, so Python looks only at those that need a decision.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import are_quoted, name_key, spells_number
from fastboot._primitives import records as kernel
from fastboot.exceptions import InputError
from fastboot.tables._options import WHITESPACE, Format
from fastboot.tables._readers.source import MAX_LINE_BYTES

CELL = "\x1f"
Record = tuple[int, str]
Lines = Iterator[tuple[int, str]]

# The bonus settles ties: a tab is also whitespace, and a comma may be a decimal mark.
_SEPARATOR_BONUS = {"\t": 0.24, ";": 0.23, "|": 0.22, ",": 0.2, WHITESPACE: 0.0}
_SNIFFED_LINES, _SNIFFED_CELLS, _SNIFFED_CHARACTERS = 100, 50, 2**21
_CHUNK_CHARACTERS = 2**17  # which stay in the cache
_LINE = re.compile(rb"([^\r\n]*)\r?\n?")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SINGLE_QUOTED = re.compile(r"(?:^|[,;\t|]) *'[^']*' *(?:$|[,;\t|])")
_DOUBLE_QUOTED = re.compile(r'(?:^|[,;\t|]) *"')
_SPACED_CELL = re.compile(r""""((?:[^"\\]|\\.|"")*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")
_UNSPLIT = re.compile(r"[,;\t|]|  |^-?\d+\.\d* \S+ |^[\d.]+ [\d.]+$")
_BREAKS = str.maketrans("\r\n" + CELL, "   ", "\x00")


def record_text(cells: Iterable[str]) -> str:
    """Return the text of a record whose cells may hold any character."""
    return CELL.join(cell.translate(_BREAKS) for cell in cells)


class Run(NamedTuple):
    """Records of the table's width, together: their (n_records,) `lines`, and their `text` as the parser takes it."""

    lines: NDArray[np.int64]
    text: bytes

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Run":
        """The first, empty cell keeps a row of one empty cell from being a blank line."""
        lines, texts = zip(*records, strict=True)
        return cls(np.array(lines), (CELL + f"\n{CELL}".join(texts) + "\n").encode(errors="replace"))

    def records(self) -> Iterator[Record]:
        return zip(self.lines.tolist(), self.text[1:-1].decode().split(f"\n{CELL}"), strict=True)

    def last_apart(self) -> "list[Run | Record]":
        start = self.text.rfind(b"\n", 0, -1) + 1
        [last] = Run(self.lines[-1:], self.text[start:]).records()
        return [Run(self.lines[:-1], self.text[:start]), last] if start else [last]


class TextFile:
    """A file's `Lines`, after the first `skip`. Between any two, the regular ones that follow can be taken at once."""

    def __init__(self, path: Path, encoding: str, skip: int) -> None:
        # Python would take as long to translate the line ends as pandas takes to parse the lines.
        self._file, self._encoding, self._skip = path.open(encoding=encoding, newline="\n"), encoding, skip
        self._chunk, self._position, self._number = b"", 0, 0

    def close(self) -> None:
        self._file.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[int, str]:
        while self._has_more():
            line = _LINE.match(self._chunk, self._position)
            assert line is not None
            self._position, self._number = line.end(), self._number + 1
            if self._number > self._skip:
                text = line[1].decode().rstrip("\x1a").lstrip("\ufeff")
                return self._number, text.replace("\x00", "").replace(CELL, " ")
        raise StopIteration

    def runs(self, separator: str, width: int) -> Iterator[Run]:
        while self._has_more():
            room = len(self._chunk) + 2
            text, lines = np.empty(2 * room, np.uint8), np.empty(room // 2 + 2, np.int64)
            self._position, self._number, size, n_records = kernel.cut(
                self._chunk, self._position, self._number, ord(separator), width, text, lines
            )
            if not n_records:
                return
            yield Run(lines[:n_records].copy(), text[:size].tobytes())

    def _has_more(self) -> bool:
        if self._position < len(self._chunk):
            return True
        try:
            # Most readers want only the first lines.
            size = min(2 * len(self._chunk) + io.DEFAULT_BUFFER_SIZE, _CHUNK_CHARACTERS)
            text = self._file.read(size) + self._file.readline()
        except UnicodeError:
            raise InputError(
                f"the file is not valid {self._encoding} text: it needs another --encoding, or is damaged, or is not "
                "a table in a known format (CSV or other text, ARFF, .xlsx, Parquet, SPSS, Stata, SAS)"
            ) from None
        self._chunk, self._position = text.encode(errors="replace"), 0
        return bool(text)


def _quoted_record(number: int, line: str, lines: Lines, separator: str, quote: str) -> str:
    def cells(texts: Iterable[str], strict: bool, escape: str | None = None) -> list[str]:
        marks: dict[str, Any] = {"delimiter": separator, "quotechar": quote, "escapechar": escape}
        return next(csv.reader(texts, skipinitialspace=True, strict=strict, **marks))

    try:
        return CELL.join(cells([line], strict=True)) or " "  # one empty cell is more than a blank line
    except csv.Error as error:
        goes_on = "end of data" in str(error)
    try:
        if not goes_on:  # text or spaces after a closing quote, or quotes escaped with a backslash
            return record_text(cells([line], strict=False, escape="\\" if "\\" + quote in line else None))
        return record_text(cells((text + "\n" for _, text in chain([(number, line)], lines)), strict=True))
    except csv.Error:
        raise InputError(f"a quote on line {number} is never closed, or its cell is too long") from None


def split_lines(lines: Lines, separator: str, quote: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    for number, line in lines:
        if separator == WHITESPACE:
            quoted = '"' in line or "'" in line
            yield number, CELL.join(map("".join, _SPACED_CELL.findall(line)) if quoted else line.split())
        elif quote == "'" and _DOUBLE_QUOTED.search(line) and not _SINGLE_QUOTED.search(line):
            yield number, _quoted_record(number, line, lines, separator, '"')
        elif quote in line:
            yield number, _quoted_record(number, line, lines, separator, quote)
        else:
            yield number, line.replace(separator, CELL)


def table_records(
    file: TextFile, separator: str, quote: str, width: int, first_line: int
) -> Iterator[Record | Run]:
    """As `split_lines`, but with the regular lines of a table that starts on `first_line` in runs."""
    has_runs = quote == '"' and separator != WHITESPACE and separator.isascii()
    for record in split_lines(file, separator, quote):
        yield record
        if has_runs and record[0] >= first_line:
            yield from file.runs(separator, width)


def _rows(head: list[tuple[int, str]], separator: str, quote: str) -> list[list[str]]:
    rows = []
    with suppress(ValueError):  # the head may end inside a quoted cell
        for _, text in split_lines(iter(head), separator, quote):
            rows.append(text.split(CELL))
    return rows


def _are_apostrophes(head: list[tuple[int, str]], separator: str) -> bool:
    """Quotes hold a row together, or else show in a row or a column."""
    bare, quoted = _rows(head, separator, '"'), _rows(head, separator, "'")
    n_bare, n_quoted = (max(Counter(map(len, rows)).values(), default=0) for rows in (bare, quoted))
    if n_bare != n_quoted or list(map(len, bare)) != list(map(len, quoted)):
        return n_bare > n_quoted
    whole_rows = (row for row in bare if len(row) > 1)
    return not any(map(are_quoted, chain(whole_rows, zip(*bare[len(bare) // 2 :], strict=False))))


def _plausibility(head: list[tuple[int, str]], separator: str, quote: str, names: Collection[str]) -> float:
    """Score a separator: rows of one width, cells that look whole, and the expected names among them."""
    rows = _rows(head, separator, quote)
    split = Counter(len(row) for row in rows if len(row) > 1)
    if not split:
        return 0
    width, n_alike = split.most_common(1)[0]
    cells = [cell.strip() for row in rows if len(row) == width for cell in row[:_SNIFFED_CELLS]]
    whole = sum(not _UNSPLIT.search(cell) or spells_number(cell) for cell in cells) / len(cells)
    edges = (row[:_SNIFFED_CELLS] + row[-_SNIFFED_CELLS:] for row in rows[:10] if len(row) == width)
    named = any(name_key(cell) in names for cell in set(chain.from_iterable(edges)))
    return (n_alike / len(rows)) ** 2 * (1 + whole) + named / 2 + _SEPARATOR_BONUS[separator]


def dialect(lines: Lines, form: Format, names: Collection[str]) -> tuple[str, str, int]:
    """Return (separator, quote, lines to skip). `names` are keys of columns that the caller expects."""
    head, size, separator = [], 0, form.separator
    for line in islice((line for line in lines if line[1].strip()), _SNIFFED_LINES):
        head.append(line)
        if (size := size + len(line[1])) > _SNIFFED_CHARACTERS:
            break
    single = sum(bool(_SINGLE_QUOTED.search(line)) for _, line in head if "'" in line)
    quote = "'" if single and single > sum(bool(_DOUBLE_QUOTED.search(line)) for _, line in head) else '"'
    if head and (declared := _SEPARATOR_LINE.fullmatch(head[0][1])) and declared[1] not in "\"'":
        return separator or declared[1], quote, head[0][0]
    if separator is None and head and name_key(head[0][1].strip('"')) in names:
        separator = "\t"  # one column, whose cells may hold spaces or decimal commas
    if separator is None:
        separator = max(_SEPARATOR_BONUS, key=lambda candidate: _plausibility(head, candidate, quote, names))
    if quote == "'" and not form.as_format_1 and _are_apostrophes(head, separator):
        quote = '"'
    return separator, quote, 0
