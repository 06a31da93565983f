"""Read the columns that a model wants from a file, each as training read it."""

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
    Spelling,
    Where,
    decimal_point_warnings,
    evident_mark,
    known_spellings,
    name_key,
    read_dates,
    read_new_times,
    spells_number,
    tidy,
    without_placeholders,
    word_key,
)
from fastboot._checks import listing
from fastboot._data import DATE, DURATION, Clock, collected_warnings, time_texts
from fastboot._faults import warn
from fastboot._model import Model
from fastboot.exceptions import DataWarning, InputError
from fastboot.tables._columns import (
    Column,
    categorical_of,
    check_finite,
    frame_of,
    infer_columns,
    read_columns,
)
from fastboot.tables._format import Format
from fastboot.tables._grid import Grid
from fastboot.tables._names import column_names, position_of
from fastboot.tables._open import open_grid
from fastboot.tables._places import find_places
from fastboot.tables._source import Source, plain_file
from fastboot.tables._table import CATEGORICAL, NUMERIC

if TYPE_CHECKING:
    import pandas as pd

AUTO, _BOOLEAN_WORDS = "auto", ("False", "True", "0", "1")
KINDS = (NUMERIC, CATEGORICAL, DATE, DURATION, AUTO)


@dataclass(frozen=True)
class Wanted:
    """What is known of a column. Numbers with no `reader` must show their own spelling, as in training."""

    kind: str
    levels: Sequence[str] = ()
    tells_new_levels: bool = False
    reader: NumberReader | None = None
    day_first: bool | None = None
    labels: Sequence[tuple[str, str]] = ()
    clock: Clock = Clock()  # noqa: RUF009


def model_columns(model: Model, form: Format) -> tuple[dict[str, Wanted], Format]:
    """Return what a model knows of its columns, and `form` with what it knows of its file."""
    coding, wanted = model._coding, {}
    missing, every_row = coding.missing_words | form.missing, form.every_row and coding.spellings
    form = replace(form, missing=missing, as_format_1=not coding.spellings, every_row=every_row)
    for place, code in enumerate(coding.given):
        if code.levels is not None or (code.boolean and form.as_format_1):
            levels = _BOOLEAN_WORDS if code.boolean else code.levels or ()
            wanted[code.name] = Wanted(CATEGORICAL, levels, labels=code.spelling.labels)
        elif code.time or form.as_format_1:
            wanted[code.name] = Wanted(
                code.time or NUMERIC, day_first=code.spelling.day_first, clock=code.clock
            )
        else:
            reader = coding.number_reader(place, model._provenance.summaries)
            wanted[code.name] = Wanted(NUMERIC, reader=replace(reader, missing=missing, decimal=form.decimal))
    return wanted, form


def target_kind(model: Model) -> str:
    return CATEGORICAL if len(model.classes) else NUMERIC


def _training_mark(model: Model) -> str | None:
    """The decimal mark of most of its numbers, if it had any."""
    coding = model._coding
    marks = [code.spelling.decimal for code in coding.given if code.levels is None and not code.time]
    if coding.target_spelling.decimal == ",":
        marks.insert(0, ",")
    return max(marks, key=marks.count) if marks and coding.spellings else None


def _wanted_target(model: Model, kind: str, form: Format) -> Wanted:
    spelling = model._coding.target_spelling
    if kind != NUMERIC:
        # A class such as "NA" is then not taken for a missing cell. An unknown one is for the caller to refuse.
        return Wanted(kind, tuple(map(str, model.classes)), labels=spelling.labels)
    if not model._coding.spellings:
        return Wanted(kind)
    if spelling == Spelling():  # as a model that was made in Python has it, whatever its file
        spelling = Spelling(_training_mark(model) or ".")
    reader = NumberReader(spelling, form.missing, decimal=form.decimal)
    # Its predictions in training show whether 57% is 57 or 0.57.
    if (scores := model._provenance.score_summary) and scores.span:
        span = scores.span if spelling.unit == "%" else None
        reader = replace(reader, span=span, usual=max(map(abs, scores.edges or scores.span)))
    return Wanted(kind, reader=reader)


def _aliases(wanted: Wanted, labels: Mapping[str, str]) -> Sequence[tuple[str, str]]:
    """Training may have had the value `labels` of which this file has only the codes, or the reverse."""
    if not any(labels.values()):
        return wanted.labels
    known = set(map(word_key, wanted.levels))
    if wanted.labels or known.issuperset(word_key(label) for label in labels.values() if label):
        return ()
    n_as_labels, n_as_codes = (
        len(known.intersection(map(word_key, words))) for words in (labels.values(), labels)
    )
    return [(label, code) for code, label in labels.items() if label] if n_as_codes > n_as_labels else ()


def _as_in_training(
    grid: Grid, readers: dict[int, NumberReader], names: dict[int, str], warnings: list[str]
) -> tuple[NDArray[np.int64], dict[int, NDArray[Any]]]:
    """The parser takes one decimal mark, so there is a pass for each that training had."""
    marks, found = {reader.mark for reader in readers.values()}, {}
    proven = evident_mark(grid.typed) if len(marks) == 1 else None
    if marks == {"."} and not proven and not any(reader.decimal for reader in readers.values()):
        warnings += decimal_point_warnings(grid.typed, grid.separator)
    for mark in marks:
        own = {place for place, reader in readers.items() if reader.mark == mark}
        blocks = list(grid.blocks(own, (), mark) if proven in (None, mark) else grid.blocks((), own, POINT))
        lines = np.concatenate([block_lines for block_lines, _ in blocks])
        for place in sorted(own):
            where, reader = Where(names[place], lines), replace(readers[place], evident_mark=proven)
            values = reader.read_blocks(where, [cells.pop(place) for _, cells in blocks], warnings)
            check_finite(where, values)
            found[place] = values.astype(grid.durations.get(place, "float64"), copy=False)
    return lines, found


def _cells(
    where: Where, column: Column, wanted: Wanted, labels: Mapping[str, str], form: Format, warnings: list[str]
) -> Any:
    if isinstance(column, Numbers):
        check_finite(where, column.values)
        warnings += column.check_new_rows(where)
        return column.values
    if wanted.kind == AUTO:
        with suppress(ValueError):
            return without_placeholders(read_dates(where, time_texts(where, column, form.missing))[0])
        return categorical_of(column.renamed(column.commonest_spellings(form.missing)))
    if wanted.kind != CATEGORICAL:
        texts = time_texts(where, column, form.missing)
        times = read_new_times(where, texts, wanted.kind == DURATION, wanted.day_first, warnings)
        return wanted.clock.as_column(times, texts)
    exact = set(wanted.levels)
    spelt = known_spellings(
        column.words,
        wanted.levels,
        form.missing,
        truths=not form.as_format_1,
        aliases=_aliases(wanted, labels),
    )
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


def read_for_model(
    source: Source, model: Model, form: Format, others: Mapping[str, str], target: str | None
) -> pd.DataFrame:
    """Read the model's columns, and then `others`, each with its kind, that are not among them."""
    columns, left_out = model._coding.names, model._coding.left_out
    others = {name: kind for name, kind in others.items() if name not in columns}

    def read(source: Source, form: Format, names: Sequence[str]) -> pd.DataFrame:
        own, form = model_columns(model, form)
        wanted = dict(zip(names, own.values(), strict=True))
        for name, kind in others.items():
            wanted[name] = _wanted_target(model, kind, form) if name == target else Wanted(kind)
        return read_wanted(source, wanted, form, target, left_out, _training_mark(model))

    if model._coding.by_name:
        return read(source, form, columns)
    # An array's columns have only numbers for names, so a search for them could take any row for the header.
    with plain_file(source) as path:
        if form.header is None:
            form = replace(form, header=_has_numbers_for_header(path, form, columns))
        names, has_header = file_columns(path, form)
        rows = read(path, replace(form, header=has_header), _in_order(columns, names, others, left_out))
    return rows.set_axis([*columns, *others], axis="columns")


def file_columns(path: Source, form: Format) -> tuple[list[str], bool]:
    """Their names, and whether a header gave them."""
    with open_grid(path, replace(form, every_row=False), (), []) as grid:
        return column_names(grid)[: grid.width - len(grid.aside)], grid.header is not None


def _has_numbers_for_header(path: Source, form: Format, numbers: list[str]) -> bool | None:
    """pandas writes an array under the header 0, 1, 2 and so on, which could be a row too. None if it is not there."""
    first: list[str] = []
    with suppress(ValueError):  # such as for a file of one row, which then has no header
        first = file_columns(path, replace(form, header=True))[0]
    if sorted(found := [name for name in first if name in numbers]) != sorted(numbers):
        return None
    if not all(spells_number(name) for name in first) and len(numbers) > 1:
        return True
    is_header = found == numbers and len(numbers) > 2
    taken, flag = ("the columns' names", "--no-header") if is_header else ("a row of data", "--header")
    warn(
        f"the first line, {listing(first, most=4)}, was taken for {taken}; if it is not, give {flag}",
        DataWarning,
    )
    return is_header


def _in_order(
    numbers: list[str], names: list[str], others: Mapping[str, str], left_out: Sequence[int]
) -> list[str]:
    """Which of the file's `names` hold the columns of a model that was fitted to an array."""
    inputs = [name for name in names if name_key(name) not in map(name_key, others)]
    if set(numbers) <= set(inputs):
        return numbers
    if len(inputs) == len(numbers) + len(left_out):
        return [name for place, name in enumerate(inputs) if place not in left_out]
    if len(inputs) != len(numbers):
        besides = f" besides {listing(others)}" if others else ""
        raise InputError(
            f"the model was fitted to an array, so its columns have no names; the file must hold just "
            f"those {len(numbers) + len(left_out)}, in their order, but it has {len(inputs)}{besides}"
        )
    return inputs


def read_wanted(
    source: Source,
    wanted: Mapping[str, Wanted],
    form: Format,
    target: str | None,
    left_out: Sequence[int] = (),
    mark: str | None = None,
) -> pd.DataFrame:
    """As `read_inputs`. A model tells of new levels, empty columns and ranges itself, as it does for any frame.

    Columns that training did not have are read by its decimal `mark`, unless the file shows the other.
    """
    form, others = (
        as_expected(form, wanted),
        {target, *(name for name in wanted if wanted[name].kind == AUTO)},
    )
    with collected_warnings() as warnings, open_grid(source, form, wanted, warnings) as grid:
        places = find_places(grid, form, list(wanted), target, others, left_out, warnings)
        if mark and not form.decimal:
            grid.decimal = evident_mark(grid.typed) or mark
        names = dict(zip(places, wanted, strict=True))
        readers = {place: reader for place, name in names.items() if (reader := wanted[name].reader)}
        kinds = {place: wanted[name].kind for place, name in names.items() if place not in readers}
        unsettled = {place for place, kind in kinds.items() if kind == AUTO}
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
            cells = _cells(
                Where(names[place], lines),
                columns[place],
                wanted[names[place]],
                grid.labels.get(place, {}),
                form,
                warnings,
            )
            found[place] = cells.astype(grid.durations[place]) if place in spans else cells
    frame = frame_of({name: found[place] for place, name in names.items()})
    units = {names[place]: one.spelling(".") for place, one in columns.items() if isinstance(one, Numbers)}
    units |= {names[place]: reader.spelling for place, reader in readers.items()}
    Notes({} if form.as_format_1 else units).attach(frame)
    return frame
