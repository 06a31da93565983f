"""Read the columns of a grid, each as numbers or as text."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import compress, islice, zip_longest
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


def texts_of(cells: Any) -> Texts:
    import pandas as pd

    codes, words = pd.factorize(cells)
    return Texts(codes, list(map(str, words.tolist())))


def _parsed(texts: Texts, mark: str, form: Format) -> Numbers:
    is_sure = form.decimal is not None
    return Numbers.parsed(texts, mark, form.missing, is_sure=is_sure, as_format_1=form.as_format_1)


def _numbers(cells: Any, mark: str, form: Format) -> Numbers:
    if cells.dtype.kind not in "iuf":
        return _parsed(texts_of(cells), mark, form)
    values = np.array(cells, np.float64)
    return Numbers(values, units={"": ""} if (np.abs(values) > 0).any() else {})


def read_columns(
    grid: Grid, form: Format, numbers: Collection[int], texts: Collection[int]
) -> tuple[NDArray[np.int64], dict[int, Column]]:
    """Return the line number of each row, and the columns asked for, by position."""
    lines, mark = [], grid.decimal if numbers else "."
    parts: dict[int, list[Any]] = {column: [] for column in (*numbers, *texts)}
    for block_lines, cells in grid.blocks(numbers, texts, mark):
        lines.append(block_lines)
        for column, block in cells.items():
            parts[column].append(_numbers(block, mark, form) if column in numbers else texts_of(block))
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


def _has_words(cells: Iterable[str], form: Format) -> bool:
    """Whether two of these different cells are neither numbers nor missing."""
    words = (cell for cell in cells if not (spells_number(cell) or form.missing.in_numbers(cell)))
    return len(list(islice(words, 2))) == 2


def infer_columns(
    grid: Grid, form: Format, positions: Collection[int], texts: Collection[int], labels: int | None
) -> tuple[NDArray[np.int64], dict[int, Column]]:
    """Like `read_columns`, but each of the `positions` that is not in `texts` is numbers if its cells allow.

    In the column `labels`, a few values such as "30 days" or "2b" keep their spelling.
    """
    known = {*texts, *grid.declared_text}.intersection(positions)
    # The first rows show most columns of text, which saves reading the file twice.
    heads = dict(enumerate(zip_longest(*(cells for _, cells in grid.head), fillvalue="")))
    heads = {column: tuple({*heads.get(column, ())}) for column in set(positions) - known}
    worded = {column for column, cells in heads.items() if _has_words(cells, form)}
    mixed = {column for column in worded if any(map(spells_number, heads[column]))}
    known |= worded - mixed
    # Beside numbers with a decimal comma, a workbook would write those among text in that way too.
    mixed = mixed if mixed and grid.decimal == "." else set()
    lines, columns = read_columns(grid, form, set(positions) - known - mixed, known | mixed)
    # Those that mix words with numbers are then at hand in both readings.
    written: dict[int, Any] = {column: columns[column] for column in mixed}
    for column, cells in written.items():
        columns[column] = Numbers.joined([_parsed(cells, ".", form)], ".", form.missing)

    def is_better_as_text(position: int) -> bool:
        if isinstance(column := columns[position], Texts):
            return False
        if column.is_text():
            return True
        return column.is_few_values_with_unit() if position == labels else column.is_padded_codes()

    as_text = set(filter(is_better_as_text, columns))
    columns |= {column: written[column] for column in as_text & mixed}
    if again := as_text - mixed:
        columns |= read_columns(grid, form, (), again)[1]
    return lines, dict(sorted(columns.items()))
