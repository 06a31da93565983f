"""Turn a user's frame or array into variables, and the screened variables into a frame that `Coding` can learn from."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastboot._arrays import MAX_VALUE, Doubles
from fastboot._cells import (
    FEWEST_ROWS_STORED,
    FileSpellings,
    MissingWords,
    Numbers,
    Spelling,
    Texts,
    Where,
    shown,
    spells_number,
    tidied,
)
from fastboot._data.frames.alignment import index_of
from fastboot._data.frames.columns import Columns
from fastboot._data.frames.times import Times
from fastboot._data.screening.variables import TEXT, Variable, parse_times

_DECLARED_TYPES = ("category", "categorical", "enum", "dictionary")
_PROBED_WORDS, _FEW_CODES = 30, 10


def _levels(
    name: str, written: Texts, is_declared: bool, missing: MissingWords, warnings: list[str]
) -> Texts:
    """Give each level its commonest spelling. In a declared category, only differences of spacing are ignored."""
    spellings = tidied(written.words)
    levels = [word or None for word in spellings] if is_declared else written.commonest_spellings(missing)
    for old, new, n_rows in zip(spellings, levels, written.counts().tolist(), strict=True):
        # A warning is kept with the result, and so must not quote what only a row or two hold.
        if new and old != new and n_rows >= FEWEST_ROWS_STORED:
            warnings.append(
                f"column {name!r} has several spellings of one level, so {shown(old)} was read as "
                f"{shown(new)}; as a category it keeps them apart"
            )
            break
    return written.renamed(levels)


def _numbers(texts: Texts, missing: MissingWords, are_codes_meant: bool) -> Numbers | None:
    """Read text as numbers, unless it is better read as categories."""
    common = np.argsort(-texts.counts(), kind="stable")[:_PROBED_WORDS].tolist()
    if 2 * sum(spells_number(texts.words[code]) for code in common) < len(common):
        return None
    numbers = Numbers.parsed(texts, ".", missing)
    n_strays = len(numbers.stray_rows)
    has_many_words = len(numbers.stray_words) > _FEW_CODES and n_strays > len(texts.codes) / 20
    if has_many_words or numbers.is_text() or numbers.is_padded_codes():
        return None
    has_fractions = (numbers.values > np.floor(numbers.values)).any()
    are_few_and_whole = len(texts.words) <= _FEW_CODES and not has_fractions
    are_too_large = (np.abs(numbers.values) > MAX_VALUE).any()  # as a code such as 12E400 is
    return None if are_too_large or (are_few_and_whole and (are_codes_meant or n_strays)) else numbers


def frame_variables(columns: Columns, keep: Collection[str], warnings: list[str]) -> list[Variable]:
    """Read the columns of X. What screening leaves alone is handed on as the user's own column, with its type."""
    file = FileSpellings.of(columns.source)
    missing = MissingWords(not_missing=file.not_missing)
    read = [columns.read(position) for position in range(columns.n_columns)]
    # Beside true numbers, a few whole ones that are held as text were made so on purpose.
    has_numbers = any(isinstance(column, np.ndarray) for column in read)

    def variable(position: int, column: Doubles | Texts | Times) -> Variable:
        name, original = columns.names[position], columns.column(position)
        spelling, where = file.spellings.get(name, Spelling()), Where(name)
        if isinstance(column, np.ndarray) and column[0] > 1e7:  # perhaps dates such as 20200131
            dates = parse_times(where, Numbers(column), missing, False)
            if dates and not dates.is_unreadable_date:
                return dates
        if not isinstance(column, Texts):
            return Variable.of(name, column, spelling=spelling, cells=original)
        written = column.renamed(column.words)
        is_declared = str(original.dtype).lower().startswith(_DECLARED_TYPES)
        if not is_declared and written.words:
            if numbers := _numbers(written, missing, are_codes_meant=has_numbers):
                if n_words := len(numbers.stray_rows):
                    rows = f"{n_words:,} of its rows"
                    warnings.append(f"{where} holds numbers as text, and words in {rows}, read as missing")
                return Variable.of(name, numbers.values, spelling=numbers.spelling("."), was_text=True)
            filled = written.without_missing(missing)
            if times := parse_times(where, filled, missing, name in keep, ", or make it a category"):
                return times
        texts = _levels(name, written, is_declared, missing, warnings)
        cells = original if texts.words == written.words else None
        return Variable.of(name, texts, spelling=spelling, cells=cells)

    return [variable(position, column) for position, column in enumerate(read)]


def screened_frame(columns: Columns, inputs: Sequence[Variable]) -> ScreenedFrame:
    """The frame of those of the `columns` that screening kept."""
    spellings = {variable.name: variable.spelling for variable in inputs}
    cells = [*map(_cells_of, inputs)]
    frame = ScreenedFrame(list(spellings), (columns.n_rows, len(cells)), cells, attrs={})
    replace(FileSpellings.of(columns.source), spellings=spellings).attach(frame)
    return frame


def plain_variables(columns: Columns, with_times: bool = False) -> list[Variable]:
    """The numbers and text among the columns, as they stand. A column that no model could read is skipped."""
    variables = []
    for position, name in enumerate(columns.names):
        with suppress(TypeError, ValueError):
            column = columns.read(position)
            if with_times or not isinstance(column, Times):
                variables.append(Variable.of(name, column))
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
            if all(variable.name != name for variable in variables):
                variables += plain_variables(cells, with_times=True)
    return variables


def _cells_of(variable: Variable) -> Any:
    """The column that a model is to learn from."""
    if variable.cells is not None or variable.kind != TEXT:
        return variable.values if variable.cells is None else variable.cells
    import pandas as pd

    return pd.Series(pd.Categorical.from_codes(variable.texts.codes, pd.Index(variable.levels, dtype=str)))


# With slots, the fields are attributes of the type, which is where `Columns` looks for those of a frame.
@dataclass(eq=False, slots=True)
class ScreenedFrame:
    """As much of a frame as `Coding` reads, so that an array needs no pandas, and no column is copied."""

    columns: list[str]
    shape: tuple[int, int]
    cells: list[Any]
    attrs: dict[str, Any]

    def __getitem__(self, index: tuple[slice, int]) -> Any:
        return self.cells[index[1]]
