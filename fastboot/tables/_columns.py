"""Read the columns of a grid, each as numbers or as text."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data import MAX_VALUE
from fastboot.tables._format import Format
from fastboot.tables._grid import Grid
from fastboot.tables._numbers import proven_mark, split_unit, to_number
from fastboot.tables._words import MissingWords, counted, shown, tidy, word_key

if TYPE_CHECKING:
    import pandas as pd

_FEW_STRAYS = 0.05  # of a column's filled cells
_MANY_VALUES, _FEW_WORDS = 20, 10
_SAMPLED = 2000


@dataclass
class Numbers:
    """A numeric column. Words in it, the strays, are NaN in `values`."""

    values: NDArray[np.float64]  # (n_rows,)
    stray_rows: NDArray[np.intp]
    stray_words: Counter[str]  # in order of appearance
    units: set[str]  # "" stands for plain numbers
    marks: set[str]  # decimal marks that the column itself proves, and that are not the file's

    @property
    def filled(self) -> NDArray[np.bool_]:
        filled = ~np.isnan(self.values)
        filled[self.stray_rows] = True
        return filled

    def is_text(self) -> bool:
        """Say whether the words are too many to be slips, or marks such as "<0.5" among measurements."""
        if len(self.units) > 1:
            return True
        n_words = len(self.stray_rows)
        if not n_words:
            return False
        numbers = self.values[~np.isnan(self.values)]
        n_distinct = len(np.unique(numbers))
        if n_distinct < 2:
            return True
        if n_words <= _FEW_STRAYS * (n_words + len(numbers)) or (n_words == 1 and len(numbers) > 3):
            return False
        return n_distinct <= _MANY_VALUES or (n_words > len(numbers) and len(self.stray_words) > _FEW_WORDS)

    def is_few_values_with_unit(self) -> bool:
        return any(self.units) and len(np.unique(self.values)) <= _MANY_VALUES

    def strays(self, lines: NDArray[np.int64]) -> str:
        words = ", ".join(map(shown, list(self.stray_words)[:3]))
        count, line = counted(len(self.stray_rows), "word"), lines[self.stray_rows[0]]
        return f"{count} among its numbers ({words}; first on line {line})"

    def check_finite(self, name: str, lines: NDArray[np.int64]) -> None:
        for row in np.flatnonzero(np.abs(self.values) > MAX_VALUE)[:1]:
            value = self.values[row]
            raise ValueError(
                f"column {name!r} holds {value:g} on line {lines[row]}, which is too large to use; "
                f"--missing={value:g} reads it as missing"
            )


@dataclass
class Texts:
    """A text column: row i holds `words[codes[i]]`, or is missing if its code is -1."""

    codes: NDArray[np.intp]
    words: list[str]

    @property
    def filled(self) -> NDArray[np.bool_]:
        return self.codes >= 0

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]

    def renamed(self, words: list[str | None]) -> "Texts":
        """Give each word a new spelling, or None for missing. Words that no row holds are forgotten."""
        used = [word if count else None for word, count in zip(words, self.counts().tolist(), strict=True)]
        levels = sorted({word for word in used if word is not None})
        code: dict[str | None, int] = {word: number for number, word in enumerate(levels)}
        return Texts(np.array([code.get(word, -1) for word in (*used, None)])[self.codes], levels)

    def merged(self, missing: MissingWords) -> tuple["Texts", dict[str, str]]:
        """Spell each level in its commonest way. Also return the changes that are more than spacing."""
        spellings = [tidy(word) for word in self.words]
        counts: Counter[str] = Counter()
        for spelling, count in zip(spellings, self.counts().tolist(), strict=True):
            counts[spelling] += count
        commonest: dict[str, str] = {}
        level = {
            spelling: commonest.setdefault(word_key(spelling), spelling)
            for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling))
            if not missing.in_text(spelling)
        }
        changed = {spelling: new for spelling, new in level.items() if spelling != new}
        return self.renamed([level.get(spelling) for spelling in spellings]), changed

    def categorical(self) -> "pd.Categorical[str]":
        import pandas as pd

        return pd.Categorical.from_codes(self.codes, pd.Index(self.words, dtype=str))


Column = Numbers | Texts


def _texts(cells: "pd.Series[Any]") -> Texts:
    codes, words = cells.factorize()
    return Texts(codes, [str(word) for word in words.tolist()])


def _values_and_units(words: list[str], mark: str) -> tuple[NDArray[np.float64], NDArray[np.object_]]:
    """Return each word's value, or NaN, and its unit."""
    import pandas as pd

    values, units = np.full(len(words), np.nan), np.full(len(words), "", dtype=object)
    if mark == ".":  # beside a few stray words most cells are plain, and need no work in Python
        values[:] = pd.to_numeric(np.array(words, dtype=object), errors="coerce")
    for place in np.flatnonzero(np.isnan(values)).tolist():
        digits, units[place] = split_unit(words[place])
        values[place] = to_number(digits, mark)
    return values, units


def _parsed(texts: Texts, mark: str, form: Format) -> Numbers:
    """Read as numbers the cells that pandas could not: those with thousands, units or words among them."""
    sample = texts.words[:: len(texts.words) // _SAMPLED + 1]
    own_mark = form.decimal or proven_mark(split_unit(word)[0] for word in sample) or mark
    values, units = _values_and_units(texts.words, own_mark)
    bears_unit = ~np.isnan(values) & ((units != "") | (values != 0))  # a plain 0 suits any unit
    unit_of_rows = np.repeat(units, texts.counts() * bears_unit)
    usual = {unit for unit, _ in Counter(unit_of_rows.tolist()).most_common(1)}
    for unit in usual:
        values[bears_unit & (units != unit)] = np.nan
    stray = np.append(np.isnan(values), False)
    stray[stray] = [not form.missing.in_numbers(texts.words[place]) for place in np.flatnonzero(stray)]
    stray_rows = np.flatnonzero(stray[texts.codes])
    stray_words = Counter(texts.words[code].strip() for code in texts.codes[stray_rows].tolist())
    return Numbers(
        np.append(values, np.nan)[texts.codes], stray_rows, stray_words, usual, {own_mark} - {mark}
    )


def _numbers(cells: "pd.Series[Any]", mark: str, form: Format) -> Numbers:
    if cells.dtype.kind not in "iuf":
        return _parsed(_texts(cells), mark, form)
    values = cells.to_numpy(np.float64, copy=True)
    return Numbers(
        values, np.empty(0, np.intp), Counter(), {""} if (np.abs(values) > 0).any() else set(), set()
    )


def _joined_numbers(parts: list[Numbers], mark: str, form: Format) -> Numbers:
    starts = np.cumsum([0, *(len(part.values) for part in parts[:-1])])
    values = np.concatenate([part.values for part in parts])
    for word in form.missing.declared:  # -999 also stands for -999.0
        for code in {to_number(word, mark), to_number(word, ".")} - {None}:
            values[values == code] = np.nan
    stray_words: Counter[str] = Counter()
    for part in parts:
        stray_words.update(part.stray_words)
    return Numbers(
        values,
        np.concatenate([part.stray_rows + start for part, start in zip(parts, starts, strict=True)]),
        stray_words,
        set().union(*(part.units for part in parts)),
        set().union(*(part.marks for part in parts)),
    )


def _joined_texts(parts: list[Texts]) -> Texts:
    code: dict[str, int] = {}
    codes = [
        np.array([*(code.setdefault(word, len(code)) for word in part.words), -1])[part.codes]
        for part in parts
    ]
    return Texts(np.concatenate(codes), list(code))


def read_columns(
    grid: Grid, form: Format, numbers: Collection[int], texts: Collection[int]
) -> tuple[NDArray[np.int64], dict[int, Column]]:
    """Return the line number of each row, and the columns asked for, by position."""
    lines = []
    number_parts: dict[int, list[Numbers]] = {column: [] for column in numbers}
    text_parts: dict[int, list[Texts]] = {column: [] for column in texts}
    for block_lines, cells in grid.blocks(numbers, texts):
        lines.append(block_lines)
        for column in numbers:
            number_parts[column].append(_numbers(cells[column], grid.decimal, form))
        for column in texts:
            text_parts[column].append(_texts(cells[column]))
    if not lines:
        raise ValueError(
            "the file has a header but no rows of data; if its one line is data, give --no-header"
        )
    columns: dict[int, Column] = {column: _joined_texts(text_parts.pop(column)) for column in texts}
    columns |= {column: _joined_numbers(number_parts.pop(column), grid.decimal, form) for column in numbers}
    return np.concatenate(lines), columns


def _plainly_text(grid: Grid, form: Format, columns: Collection[int]) -> set[int]:
    """Find the columns whose first block has words and no numbers, which saves reading the file twice."""
    found = set()
    for _, cells in grid.blocks(columns, ()):
        for column in columns:
            part = _numbers(cells[column].iloc[:_SAMPLED], grid.decimal, form)
            if len(part.stray_words) > 1 and np.isnan(part.values).all():
                found.add(column)
        break
    return found


def infer_columns(
    grid: Grid, form: Format, wanted: Collection[int], texts: Collection[int], labels: int | None
) -> tuple[NDArray[np.int64], dict[int, Column]]:
    """Like `read_columns`, but each wanted column that is not in `texts` is numbers if its cells allow.

    In the column `labels`, a few values such as "30 days" or "2b" keep their spelling.
    """
    known = {*texts, *grid.declared_text} & set(wanted)
    if undecided := set(wanted) - known:
        known |= _plainly_text(grid, form, undecided)
    lines, columns = read_columns(grid, form, set(wanted) - known, known)
    again = [
        place
        for place, column in columns.items()
        if isinstance(column, Numbers)
        if column.is_text() or (place == labels and column.is_few_values_with_unit())
    ]
    if again:
        columns |= read_columns(grid, form, (), again)[1]
    return lines, dict(sorted(columns.items()))


def number_warnings(name: str, column: Numbers) -> list[str]:
    """Tell of what was assumed to read a column as numbers."""
    return [
        *(
            f"column {name!r} was read as numbers, without the unit {shown(unit)}"
            for unit in column.units
            if unit
        ),
        *(
            f"column {name!r} was read with a decimal {'comma' if mark == ',' else 'point'}; "
            "if that is wrong, give --decimal"
            for mark in column.marks
        ),
    ]
