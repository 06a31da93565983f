"""Read given columns from a file of new rows, each in the way that its `ColumnSpec` says."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array
from fastboot._cells import (
    POINT,
    FileSpellings,
    NumberReader,
    Texts,
    Where,
    decimal_point_warnings,
    evident_mark,
    known_spellings,
    read_new_times,
    tidy,
    time_texts,
    word_key,
)
from fastboot._checks import listing
from fastboot._data import DATE, DURATION, Clock, collected_warnings
from fastboot.exceptions import InputError
from fastboot.tables._columns import (
    Column,
    categorical_of,
    check_finite,
    frame_of,
    infer_columns,
    read_as_dates,
    read_columns,
    texts_of,
)
from fastboot.tables._matching import match_by_name, match_by_position, match_in_order
from fastboot.tables._names import Names, column_names, position_of
from fastboot.tables._options import Format
from fastboot.tables._readers.grid import Grid
from fastboot.tables._readers.opening import open_grid
from fastboot.tables._readers.source import Source
from fastboot.tables._table import CATEGORICAL, NUMERIC
from fastboot.tables._times import read_times, time_unit, with_durations_as_text

if TYPE_CHECKING:
    import pandas as pd

AUTO = "auto"
KINDS = (NUMERIC, CATEGORICAL, DATE, DURATION, AUTO)
# A time of follow-up or its start, which may be numbers, durations or dates.
TIMES = "times"


class ColumnSpec(NamedTuple):
    """What is known of a column. Numbers without a `reader` have their spelling inferred, as in training.

    unit: that of TIMES in training, "" for plain numbers, or None if it is not known.
    role: what a column that is no input is for, and what to do if the file lacks it.
    matches_booleans: whether true and yes stand for a level of 1, and the like.
    """

    kind: str
    levels: Sequence[str] = ()
    warns_of_new_levels: bool = False
    reader: NumberReader | None = None
    day_first: bool | None = None
    labels: Sequence[tuple[str, str]] = ()
    clock: Clock = Clock()
    unit: str | None = None
    role: str = ""
    matches_booleans: bool = True


def read_new_rows(
    source: Source,
    specs: Mapping[str, ColumnSpec],
    form: Format,
    target: str | None,
    left_out: Sequence[int] = (),
    mark: str | None = None,
) -> pd.DataFrame:
    """As `read_inputs`. A model warns of new levels, empty columns and ranges itself, as it does for any frame.

    Columns that training did not have are read by its decimal `mark`, unless the file shows the other. The frame's
    index is each row's line in the file.
    """
    wanted, form = list(specs), _with_expected_header(form, specs)
    others = {target, *(name for name, spec in specs.items() if spec.kind == AUTO)}
    roles = {name: spec.role for name, spec in specs.items() if spec.role}
    with collected_warnings() as warnings, open_grid(source, form, specs, warnings) as grid:
        if all(map(position_of, wanted)) and wanted[0] not in (grid.header or ()):
            positions = match_by_position(grid, wanted, target, left_out, warnings)
        elif grid.header:
            positions = match_by_name(grid, wanted, others, roles)
        elif roles:
            raise InputError(f"the file needs a header, to show which column is {next(iter(roles))!r}")
        else:
            positions = match_in_order(grid, wanted, form, left_out)
        if mark and not form.decimal:
            grid.decimal = evident_mark(grid.text_rows) or mark
        names = dict(zip(positions, specs, strict=True))
        readers = {position: reader for position, name in names.items() if (reader := specs[name].reader)}
        kinds = {position: specs[name].kind for position, name in names.items() if position not in readers}
        texts = {position for position, kind in kinds.items() if kind in (CATEGORICAL, DATE)}
        lines, found, columns = _read_as_in_training(grid, readers, texts, names, warnings)
        spellings = {names[position]: reader.spelling for position, reader in readers.items()}
        if unread := {position: kind for position, kind in kinds.items() if position not in columns}:
            lines, more = _read_by_kind(grid, form, unread)
            columns |= more
        for position, kind in kinds.items():
            column, spec, where = columns[position], specs[names[position]], Where(names[position], lines)
            if kind == TIMES:
                column = with_durations_as_text(grid, form, position, column)
                found[position], spelling = read_times(grid, form, position, where, column, spec.day_first)
                warnings += _unit_warnings(where, spelling.unit, spec.unit)
                continue
            if isinstance(column, Texts):
                spec = spec._replace(labels=_aliases(spec, grid.labels.get(position, {})))
                found[position] = _from_text(where, column, spec, form, warnings)
                continue
            check_finite(where, column.values)
            warnings += column.check_new_rows(where)
            dtype = grid.durations[position] if kind == DURATION else "float64"
            found[position] = column.values.astype(dtype, copy=False)
            spellings[where.name] = column.spelling(".")
    frame = frame_of({name: found[position] for position, name in names.items()})
    frame.index = lines
    FileSpellings({} if form.as_format_1 else spellings).attach(frame)
    return frame


def _unit_warnings(where: Where, unit: str, in_training: str | None) -> list[str]:
    """A model's times mean nothing in another unit."""
    if unit and in_training and time_unit(unit) != time_unit(in_training):
        raise InputError(f"{where} is in {unit}, but in training it was in {in_training}")
    is_new = unit and in_training == ""
    return (
        [f"{where} was read in {unit}, taken to be the unit of the plain numbers of training"]
        if is_new
        else []
    )


def read_written(
    path: Source, form: Format, inputs: Sequence[str], flag: str | None, wanted: Sequence[str]
) -> tuple[dict[str, list[str]], int]:
    """Return the `wanted` columns as they are written, by the file's own names, and how many columns the file has.

    One that is absent is an error, if a `flag` names it. The sheet and the header are found by the `inputs`.
    """
    with open_grid(path, _with_expected_header(form, inputs), inputs, []) as grid:
        names = Names(column_names(grid), len(grid.metadata))
        positions = dict.fromkeys(
            names.find(flag or "", name) for name in wanted if flag or names.matches(name)
        )
        columns: dict[int, Any] = read_columns(grid, form, (), positions)[1] if positions else {}
    return {names.names[position]: texts.cells() for position, texts in columns.items()}, len(names.names)


def _with_expected_header(form: Format, names: Collection[str]) -> Format:
    """Names that were made up for a file with no header say that this one has none either."""
    are_made_up = names and all(map(position_of, names))
    return replace(form, header=False) if form.header is None and are_made_up else form


def _read_as_in_training(
    grid: Grid, readers: dict[int, NumberReader], texts: set[int], names: dict[int, str], warnings: list[str]
) -> tuple[Array, dict[int, Any], dict[int, Column]]:
    """Return the rows' lines and the numbers. The parser takes one decimal mark, so there is a pass for each.

    A pass with a decimal point also reads the `texts`, which are returned last.
    """
    columns: dict[int, Column] = {}
    lines: Array = np.empty(0, np.int64)
    marks, found = {reader.mark for reader in readers.values()}, {}
    evident = evident_mark(grid.text_rows) if len(marks) == 1 else None
    if marks == {"."} and not evident and not any(reader.decimal for reader in readers.values()):
        warnings += decimal_point_warnings(grid.text_rows, grid.separator)
    for mark in marks:
        positions = {position for position, reader in readers.items() if reader.mark == mark}
        along = texts if mark == "." and evident in (None, mark) else set()
        blocks = list(
            grid.blocks(positions, along, mark)
            if evident in (None, mark)
            else grid.blocks((), positions, POINT)
        )
        for position in along:
            columns[position] = Texts.joined([texts_of(cells.pop(position)) for _, cells in blocks])
        lines = np.concatenate([block_lines for block_lines, _ in blocks])
        for position in sorted(positions):
            where, reader = Where(names[position], lines), replace(readers[position], evident_mark=evident)
            values = reader.read_blocks(where, [cells.pop(position) for _, cells in blocks], warnings)
            check_finite(where, values)
            found[position] = values.astype(grid.durations.get(position, "float64"), copy=False)
    return lines, found, columns


def _read_by_kind(grid: Grid, form: Format, kinds: dict[int, str]) -> tuple[Array, dict[int, Column]]:
    """As `read_columns`. Dates are read as text, and so are durations unless the file stores them as numbers."""
    lines: NDArray[np.int64] = np.empty(0, np.int64)
    columns: dict[int, Column] = {}
    # Times are amounts, whatever value labels they have.
    grid.declared_text = [position for position in grid.declared_text if kinds.get(position) != TIMES]
    if to_infer := {position for position, kind in kinds.items() if kind in (AUTO, TIMES)}:
        lines, columns = infer_columns(grid, form, to_infer, (), None)
    if known := kinds.keys() - to_infer:
        numbers = {position for position in known if kinds[position] == NUMERIC}
        numbers |= {position for position in grid.durations if kinds.get(position) == DURATION}
        lines, more = read_columns(grid, form, numbers, known - numbers)
        columns |= more
    return lines, columns


def _from_text(where: Where, column: Texts, spec: ColumnSpec, form: Format, warnings: list[str]) -> Any:
    """A frame's column of dates, durations or categories."""
    if spec.kind == AUTO:
        with suppress(ValueError):
            return read_as_dates(where, column, form)
        return categorical_of(column.renamed(column.commonest_spellings(form.missing)))
    if spec.kind != CATEGORICAL:
        texts = time_texts(where, column, form.missing)
        times = read_new_times(where, texts, spec.kind == DURATION, spec.day_first, warnings)
        return spec.clock.as_column(times, texts)
    known = set(spec.levels)
    words = known_spellings(
        column.words,
        spec.levels,
        form.missing,
        match_booleans=spec.matches_booleans and not form.as_format_1,
        aliases=spec.labels,
    )
    column = column.renamed([word if word is None or word in known else tidy(word) for word in words])
    if known and spec.warns_of_new_levels and (new := [word for word in column.words if word not in known]):
        warnings.append(f"{where} has levels that the model never saw: {listing(new, most=5)}")
    return categorical_of(column)


def _aliases(spec: ColumnSpec, labels: Mapping[str, str]) -> Sequence[tuple[str, str]]:
    """Training may have had value labels where this file has codes, or the reverse. `labels` are the file's own."""
    if not any(labels.values()):
        return spec.labels
    known = set(map(word_key, spec.levels))
    if spec.labels or known.issuperset(word_key(label) for label in labels.values() if label):
        return ()
    known_codes, known_labels = (known & set(map(word_key, words)) for words in (labels, labels.values()))
    if len(known_codes) <= len(known_labels):
        return ()
    return [(label, code) for code, label in labels.items() if label]
