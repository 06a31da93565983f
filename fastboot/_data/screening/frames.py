"""A user's frame or array as variables, and the screened variables as a frame that `Coding` can learn from."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fastboot._arrays import MAX_VALUE
from fastboot._cells import (
    MissingWords,
    Notes,
    Numbers,
    Spelling,
    Texts,
    Where,
    shown,
    spells_number,
    tidy,
)
from fastboot._data.frames.alignment import index_of
from fastboot._data.frames.columns import Categories, Columns, by_position
from fastboot._data.frames.times import Times
from fastboot._data.screening.cells import are_padded_codes, written_times
from fastboot._data.screening.variables import NUMBER, TEXT, Variable

_DECLARED_TYPES = ("category", "categorical", "enum", "dictionary")
_PROBED_WORDS, _FEW_CODES = 30, 10


def _respelt(
    name: str, written: Texts, is_declared: bool, missing: MissingWords, warnings: list[str]
) -> Texts:
    """Spell each level in one way. A declared category's differ by more than spacing."""
    tidied = [tidy(word) for word in written.words]
    levels = [word or None for word in tidied] if is_declared else written.commonest_spellings(missing)
    counts = written.counts()
    # A warning is kept with the result, and so must not quote what only a row or two hold.
    changed = [
        (old, new) for old, new, n in zip(tidied, levels, counts, strict=True) if new and old != new and n > 2
    ]
    if changed:
        warnings.append(
            f"column {name!r} has several spellings of one level, so {shown(changed[0][0])} was read as "
            f"{shown(changed[0][1])}; as a category it keeps them apart"
        )
    return written.renamed(levels)


def _numbers(
    name: str, texts: Texts, missing: MissingWords, warnings: list[str], are_codes_meant: bool
) -> Any:
    """Text that spells numbers, as `Numbers`, or None."""
    common = np.argsort(-texts.counts(), kind="stable")[:_PROBED_WORDS].tolist()
    if 2 * sum(spells_number(texts.words[code]) for code in common) <= len(common) - 1:
        return None
    numbers = Numbers.joined(
        [Numbers.parsed(texts, ".", missing, is_sure=False, as_format_1=False)], ".", missing
    )
    is_few = len(texts.words) <= _FEW_CODES and not (numbers.values > np.floor(numbers.values)).any()
    if len(numbers.stray_words) > _FEW_CODES and len(numbers.stray_rows) > len(texts.codes) / 20:
        return None
    if (
        numbers.is_text()
        or are_padded_codes(numbers)
        or (is_few and (are_codes_meant or len(numbers.stray_rows)))
    ):
        return None
    if (np.abs(numbers.values) > MAX_VALUE).any():
        # Codes such as 12E400.
        return None
    if n_words := len(numbers.stray_rows):
        warnings.append(
            f"column {name!r} holds numbers as text, and words in {n_words:,} of its rows, read as missing"
        )
    return numbers


class Frames:
    """Reads the columns of X. What screening leaves alone is handed on as the user's own column, with its type."""

    def __init__(self, columns: Columns) -> None:
        self._columns, self._notes = columns, Notes.of(columns.source)
        self._missing = MissingWords(not_missing=self._notes.not_missing)

    def variables(self, keep: Collection[str], warnings: list[str]) -> list[Variable]:
        read = [self._columns.read(position) for position in range(self._columns.n_columns)]
        # Beside true numbers, a few whole ones that are held as text were made so on purpose.
        has_numbers = any(isinstance(column, np.ndarray) for column in read)
        return [
            self._variable(position, column, keep, has_numbers, warnings)
            for position, column in enumerate(read)
        ]

    def _variable(
        self, position: int, column: Any, keep: Collection[str], has_numbers: bool, warnings: list[str]
    ) -> Variable:
        name, own = self._columns.names[position], by_position(self._columns.source)[:, position]
        spelling, where = self._notes.spellings.get(name, Spelling()), Where(name)
        if isinstance(column, Times):
            return Variable(name, column.kind, column.days, spelling=spelling, cells=own)
        if not isinstance(column, Categories):
            # Such as 20200131.
            dates = written_times(where, Numbers(column), self._missing, False) if column[0] > 1e7 else None
            if dates and not dates.is_unread:
                return dates
            return Variable(name, NUMBER, column, spelling=spelling, cells=own)
        written = Texts(column.numbers, column.levels).renamed(column.levels)
        is_declared = str(own.dtype).lower().startswith(_DECLARED_TYPES)
        if not is_declared and written.words:
            if numbers := _numbers(name, written, self._missing, warnings, has_numbers):
                return Variable(name, NUMBER, numbers.values, spelling=numbers.spelling("."), was_text=True)
            filled = written.without(self._missing.in_numbers)
            if times := written_times(where, filled, self._missing, name in keep, ", or make it a category"):
                return times
        texts = _respelt(name, written, is_declared, self._missing, warnings)
        return Variable.of_texts(
            name, texts, spelling=spelling, cells=own if texts.words == written.words else None
        )

    def screened(self, inputs: Sequence[Variable]) -> ScreenedFrame:
        notes = replace(self._notes, spellings={variable.name: variable.spelling for variable in inputs})
        notes.attach(
            frame := ScreenedFrame([variable.name for variable in inputs], list(map(_cells_of, inputs)))
        )
        return frame


def plain_variables(columns: Columns) -> list[Variable]:
    """The numbers and text among the columns, as they stand. One that no model could read is passed over."""
    variables = []
    for position, name in enumerate(columns.names):
        with suppress(TypeError, ValueError):
            if isinstance(column := columns.read(position), Categories):
                variables.append(Variable.of_texts(name, Texts(column.numbers, column.levels)))
            elif not isinstance(column, Times):
                variables.append(Variable(name, NUMBER, column))
    return variables


def index_variables(columns: Columns) -> list[Variable]:
    """A pandas index may hold the dates of a series, or name subjects. Bare numbers say neither."""
    index = index_of(columns.source)
    if index is None or (index.nlevels == 1 and index.name is None and index.dtype.kind in "iuf"):
        return []
    variables: list[Variable] = []
    for level, label in enumerate(index.names):
        name = "the index" if label is None or str(label) in columns.names else str(label)
        with suppress(TypeError, ValueError):
            cells = Columns(index.get_level_values(level).to_frame(index=False, name=name))
            read = cells.read(0)
            found = (
                [Variable(name, read.kind, read.days)] if isinstance(read, Times) else plain_variables(cells)
            )
            variables += [variable for variable in found if name not in {known.name for known in variables}]
    return variables


def _cells_of(variable: Variable) -> Any:
    """The column that a model is to learn from."""
    if variable.cells is not None or variable.kind != TEXT:
        return variable.values if variable.cells is None else variable.cells
    import pandas as pd

    return pd.Series(pd.Categorical.from_codes(variable.texts.codes, pd.Index(variable.levels, dtype=str)))


class ScreenedFrame:
    """As much of a frame as `Coding` reads, so that an array needs no pandas, and no column is copied."""

    def __init__(self, names: list[str], cells: list[Any]) -> None:
        self._names, self._cells, self._attrs = names, cells, dict[str, Any]()

    @property
    def columns(self) -> list[str]:
        return self._names

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._cells[0]), len(self._names)

    @property
    def attrs(self) -> dict[str, Any]:
        return self._attrs

    def __getitem__(self, index: tuple[slice, int]) -> Any:
        return self._cells[index[1]]
