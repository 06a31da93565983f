"""Read the columns of a grid, each as numbers or as text."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import MAX_VALUE, Array, Doubles
from fastboot._cells import (
    FEWEST_ROWS_STORED,
    Numbers,
    Spelling,
    Texts,
    Where,
    read_dates,
    spells_number,
    time_texts,
    without_placeholders,
)
from fastboot.exceptions import InputError
from fastboot.tables._options import Format
from fastboot.tables._readers.grid import Grid

if TYPE_CHECKING:
    import pandas as pd

Column = Numbers | Texts


def check_finite(where: Where, values: Doubles) -> None:
    if (large := np.abs(values) > MAX_VALUE).any():
        value = values[row := int(large.argmax())]
        raise InputError(
            f"{where} holds {value:g} {where.row(row)}, which is too large to use; "
            f"--missing={value:g} reads it as missing"
        )


def read_as_dates(where: Where, column: Texts, form: Format) -> Array:
    return without_placeholders(read_dates(where, time_texts(where, column, form.missing))[0])


@lru_cache(64)  # in a wide table, many columns have the same levels
def _dtype(*levels: str) -> Any:
    import pandas as pd

    return pd.CategoricalDtype(pd.Index(levels, dtype=str))


def categorical_of(texts: Texts) -> Any:
    import pandas as pd

    return pd.Categorical.from_codes(texts.codes, dtype=_dtype(*texts.words), validate=False)


def frame_of(columns: dict[str, Any]) -> "pd.DataFrame":
    """A wide table of numbers is quickest in one piece, and a long one must not be held twice."""
    import pandas as pd

    cells = list(columns.values())
    if len(cells) > len(cells[0]) and all(column.dtype.kind == "f" for column in cells):
        return pd.DataFrame(np.array(cells).T, columns=list(columns), copy=False)
    return pd.DataFrame(columns, copy=False)


def _texts(cells: Any) -> Texts:
    import pandas as pd

    codes, words = pd.factorize(cells)
    return Texts(codes, list(map(str, words.tolist())))


def _numbers(cells: Any, mark: str, form: Format) -> Numbers:
    if cells.dtype.kind in "iuf":
        values = np.array(cells, np.float64)
        return Numbers(values, units={"": ""} if np.fmax.reduce(np.abs(values)) > 0 else {})
    is_sure = form.decimal is not None
    return Numbers.parsed(_texts(cells), mark, form.missing, is_sure=is_sure, as_format_1=form.as_format_1)


def read_columns(
    grid: Grid, form: Format, numbers: Collection[int], texts: Collection[int]
) -> tuple[NDArray[np.int64], dict[int, Column]]:
    """Return the line number of each row, and the columns asked for, by position."""
    lines, mark = [], grid.decimal if numbers else "."
    parts: dict[int, list[Any]] = {column: [] for column in (*numbers, *texts)}
    for block_lines, cells in grid.blocks(numbers, texts, mark):
        lines.append(block_lines)
        for column, block in cells.items():
            parts[column].append(_numbers(block, mark, form) if column in numbers else _texts(block))
    columns: dict[int, Column] = {column: Texts.joined(parts.pop(column)) for column in texts}
    columns |= {column: Numbers.joined(parts.pop(column), mark, form.missing) for column in numbers}
    for position, codes in grid.missing_codes.items():
        if isinstance(coded := columns.get(position), Numbers):
            coded.values[np.isin(coded.values, codes)] = np.nan
    return np.concatenate(lines), columns


def spelling_of(grid: Grid, position: int, column: Column) -> Spelling:
    """What a model must know to read the column from another file, which may have codes and not their labels."""
    if isinstance(column, Numbers):
        return replace(column.spelling(grid.decimal), missing_codes=grid.missing_codes.get(position, ()))
    if not (labels := grid.labels.get(position)):
        return Spelling()
    common = {"", *compress(column.words, column.counts() >= FEWEST_ROWS_STORED)}
    return Spelling(labels=tuple((code, label) for code, label in labels.items() if label in common))


def _is_plainly_text(grid: Grid, column: int, form: Format) -> bool:
    """Words and no number in the first rows, which saves reading the file twice."""
    words: set[str] = set()
    for _, cells in grid.head:
        if column < len(cells) and cells[column] not in words:
            if spells_number(cells[column]):
                return False
            words.add(cells[column])
    return len(words) > 1 and sum(not form.missing.in_numbers(word) for word in words) > 1


def infer_columns(
    grid: Grid, form: Format, positions: Collection[int], texts: Collection[int], labels: int | None
) -> tuple[NDArray[np.int64], dict[int, Column]]:
    """Like `read_columns`, but each of the `positions` that is not in `texts` is numbers if its cells allow.

    In the column `labels`, a few values such as "30 days" or "2b" keep their spelling.
    """
    known = {*texts, *grid.declared_text}
    known = {column for column in positions if column in known or _is_plainly_text(grid, column, form)}
    lines, columns = read_columns(grid, form, set(positions) - known, known)

    def is_better_as_text(position: int) -> bool:
        if isinstance(column := columns[position], Texts):
            return False
        if column.is_text():
            return True
        return column.is_few_values_with_unit() if position == labels else column.is_padded_codes()

    if again := set(filter(is_better_as_text, columns)):
        columns |= read_columns(grid, form, (), again)[1]
    return lines, dict(sorted(columns.items()))
