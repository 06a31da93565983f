"""Read a file of new rows for a model that is already trained."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import (
    POINT,
    Notes,
    NumberReader,
    Numbers,
    Where,
    doubts_of_points,
    known_spellings,
    read_dates,
    read_new_times,
    shown_mark,
    tidy,
)
from fastboot._checks import choice, listing
from fastboot._data import gathered
from fastboot.engine import Model
from fastboot.tables._columns import (
    Column,
    categorical_of,
    check_finite,
    frame_of,
    infer_columns,
    read_columns,
    time_texts,
)
from fastboot.tables._format import Format, Words, checked_format, several
from fastboot.tables._grid import Grid
from fastboot.tables._names import position_of
from fastboot.tables._open import open_grid
from fastboot.tables._places import find_places
from fastboot.tables._source import Source
from fastboot.tables._table import CATEGORICAL, DATE, DURATION, NUMERIC

if TYPE_CHECKING:
    import pandas as pd

_AUTO, _BOOLEAN_WORDS = "auto", ("False", "True", "0", "1")
_KINDS = (NUMERIC, CATEGORICAL, DATE, DURATION, _AUTO)


@dataclass(frozen=True)
class Wanted:
    """What is known of a column. Numbers with no `reader` must show their own spelling, as in training."""

    kind: str
    levels: Sequence[str] = ()
    tells_new_levels: bool = False
    reader: NumberReader | None = None
    day_first: bool | None = None


def model_columns(model: Model, form: Format) -> tuple[dict[str, Wanted], Format]:
    """Return what a model knows of its columns, and `form` with what it knows of its file."""
    coding, wanted = model._coding, {}
    missing, every_row = coding.missing_words | form.missing, form.every_row and coding.spellings
    form = replace(form, missing=missing, as_format_1=not coding.spellings, every_row=every_row)
    for place, code in enumerate(coding.columns):
        if code.levels is not None or (code.boolean and form.as_format_1):
            wanted[code.name] = Wanted(CATEGORICAL, _BOOLEAN_WORDS if code.boolean else code.levels or ())
        elif code.time or form.as_format_1:
            wanted[code.name] = Wanted(code.time or NUMERIC, day_first=code.spelling.day_first)
        else:
            reader = coding.number_reader(place, model._provenance.summaries)
            wanted[code.name] = Wanted(NUMERIC, reader=replace(reader, missing=missing, decimal=form.decimal))
    return wanted, form


def _as_in_training(
    grid: Grid, readers: dict[int, NumberReader], names: dict[int, str], warnings: list[str]
) -> tuple[NDArray[np.int64], dict[int, NDArray[Any]]]:
    """The parser takes one decimal mark, so there is a pass for each that training had."""
    marks, found = {reader.mark for reader in readers.values()}, {}
    proven = shown_mark(grid.typed) if len(marks) == 1 else None
    if marks == {"."} and not proven and not any(reader.decimal for reader in readers.values()):
        warnings += doubts_of_points(grid.typed, grid.separator)
    for mark in marks:
        own = {place for place, reader in readers.items() if reader.mark == mark}
        blocks = list(grid.blocks(own, (), mark) if proven in (None, mark) else grid.blocks((), own, POINT))
        lines = np.concatenate([block_lines for block_lines, _ in blocks])
        for place in sorted(own):
            where, reader = Where(names[place], lines), replace(readers[place], proven=proven)
            values = reader.read_blocks(where, [cells.pop(place) for _, cells in blocks], warnings)
            check_finite(where, values)
            found[place] = values.astype(grid.durations.get(place, "float64"), copy=False)
    return lines, found


def _cells(where: Where, column: Column, wanted: Wanted, form: Format, warnings: list[str]) -> Any:
    if isinstance(column, Numbers):
        check_finite(where, column.values)
        warnings += column.as_new_rows(where)
        return column.values
    if wanted.kind == _AUTO:
        with suppress(ValueError):
            return read_dates(where, time_texts(where, column, form))[0]
        return categorical_of(column.renamed(column.commonest_spellings(form.missing)))
    if wanted.kind != CATEGORICAL:
        texts = time_texts(where, column, form)
        return read_new_times(where, texts, wanted.kind == DURATION, wanted.day_first, warnings)
    exact = set(wanted.levels)
    spelt = known_spellings(column.words, wanted.levels, form.missing, truths=not form.as_format_1)
    column = column.renamed([word if word is None or word in exact else tidy(word) for word in spelt])
    if exact and wanted.tells_new_levels and (unseen := [word for word in column.words if word not in exact]):
        warnings.append(f"{where} has levels that the model never saw: {listing(unseen, most=5)}")
    return categorical_of(column)


def as_expected(form: Format, names: Iterable[str]) -> Format:
    """Names that were made up for a file with no header say that this one has none either."""
    return (
        replace(form, header=False)
        if form.header is None and names and all(map(position_of, names))
        else form
    )


def read_wanted(
    source: Source, wanted: Mapping[str, Wanted], form: Format, target: str | None
) -> pd.DataFrame:
    """As `read_inputs`. A model tells of new levels, empty columns and ranges itself, as it does for any frame."""
    form, others = (
        as_expected(form, wanted),
        {target, *(name for name in wanted if wanted[name].kind == _AUTO)},
    )
    with gathered() as warnings, open_grid(source, form, wanted, warnings) as grid:
        places = find_places(grid, form, list(wanted), target, others, warnings)
        names = dict(zip(places, wanted, strict=True))
        readers = {place: reader for place, name in names.items() if (reader := wanted[name].reader)}
        kinds = {place: wanted[name].kind for place, name in names.items() if place not in readers}
        unsettled = {place for place, kind in kinds.items() if kind == _AUTO}
        spans = {place for place in grid.durations if kinds.get(place) == DURATION}
        numbers = {place for place, kind in kinds.items() if kind == NUMERIC} | spans
        found: dict[int, Any] = {}
        columns: dict[int, Column] = {}
        if readers:
            lines, found = _as_in_training(grid, readers, names, warnings)
        if unsettled:
            lines, columns = infer_columns(grid, form, unsettled, (), None)
        if settled := kinds.keys() - unsettled:
            lines, more = read_columns(grid, form, numbers, settled - numbers)
            columns |= more
        for place in kinds:
            cells = _cells(Where(names[place], lines), columns[place], wanted[names[place]], form, warnings)
            found[place] = cells.astype(grid.durations[place]) if place in spans else cells
    frame = frame_of({name: found[place] for place, name in names.items()})
    units = {names[place]: one.spelling(".") for place, one in columns.items() if isinstance(one, Numbers)}
    units |= {names[place]: reader.spelling for place, reader in readers.items()}
    Notes({} if form.as_format_1 else units).attach(frame)
    return frame


def read_inputs(
    source: Source,
    columns: Model | Mapping[str, str],
    levels: Mapping[str, Iterable[Any]] | None = None,
    *,
    target: str | None = None,
    pooled: str | Iterable[str] = (),
    header: bool | None = None,
    skip: int = 0,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    missing: Words = (),
    not_missing: Words = (),
) -> pd.DataFrame:
    """Return (n_rows, n_columns): every row of a file, in order, as a trained model needs it.

    Args:
        columns: a `Model`, for which the file is then read as `fastboot-nn predict` reads it. Or {name: "numeric",
            "categorical", "date" or "duration"}, as in `Table.columns`; "auto" gives numbers or dates where the
            cells allow. Columns are found by name, whatever the case, spacing and order, and others are ignored.
        levels: {name: known levels}, as in `Table.levels`. Cells take the known spelling.
        target: `Table.target`. It matters only for a file without a header, where it says which
            column is gone if the file has one fewer than the model was trained on.
        pooled: columns of which `levels` has only the commonest, so that any other gets no warning.

    The other arguments are those of `read_table`.
    """
    form = checked_format(header, skip, separator, decimal, encoding, sheet, missing, not_missing)
    if isinstance(columns, Model):
        if levels is not None or pooled:
            raise ValueError("levels and pooled cannot go with a model, which knows its own")
        wanted, form = model_columns(columns, replace(form, every_row=True))
        return read_wanted(source, wanted, form, target or columns._coding.target)
    if not isinstance(columns, Mapping) or not columns or not all(isinstance(name, str) for name in columns):
        raise TypeError(
            f"columns must be a Model, or map one name or more to a kind such as 'numeric', got {columns!r}"
        )
    pooled, wanted = several("pooled", pooled), {}
    for name, kind in columns.items():
        known = [str(level) for level in (levels or {}).get(name, ())]
        wanted[name] = Wanted(choice(f"columns[{name!r}]", kind, _KINDS), known, name not in pooled)
    return read_wanted(source, wanted, form, target)
