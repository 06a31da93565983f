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
    name_key,
    read_dates,
    read_new_times,
    shown_mark,
    spells_number,
    tidy,
)
from fastboot._checks import choice, listing
from fastboot._data import gathered
from fastboot._faults import warn
from fastboot.engine import Model
from fastboot.exceptions import DataWarning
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
from fastboot.tables._names import column_names, position_of
from fastboot.tables._open import open_grid
from fastboot.tables._places import find_places
from fastboot.tables._source import Source, plain_file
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
    for place, code in enumerate(coding.columns[: len(coding.names)]):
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


def read_for_model(
    source: Source, model: Model, form: Format, others: Mapping[str, str], target: str | None
) -> pd.DataFrame:
    """Read the model's columns, and then `others`, each with its kind, that are not among them."""
    columns, left_out = model._coding.names, model._coding.left_out
    others = {name: kind for name, kind in others.items() if name not in columns}

    def read(source: Source, form: Format, names: Sequence[str]) -> pd.DataFrame:
        own, form = model_columns(model, form)
        wanted = dict(zip(names, own.values(), strict=True))
        # A class such as "NA" is then not taken for a missing cell. An unknown one is for the caller to refuse.
        labels = tuple(map(str, model.classes))
        wanted |= {name: Wanted(kind, labels if name == target else ()) for name, kind in others.items()}
        return _read_wanted(source, wanted, form, target, left_out)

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
        raise ValueError(
            f"the model was fitted to an array, so its columns have no names; the file must hold just "
            f"those {len(numbers) + len(left_out)}, in their order, but it has {len(inputs)}{besides}"
        )
    return inputs


def _read_wanted(
    source: Source,
    wanted: Mapping[str, Wanted],
    form: Format,
    target: str | None,
    left_out: Sequence[int] = (),
) -> pd.DataFrame:
    """As `read_inputs`. A model tells of new levels, empty columns and ranges itself, as it does for any frame."""
    form, others = (
        as_expected(form, wanted),
        {target, *(name for name in wanted if wanted[name].kind == _AUTO)},
    )
    with gathered() as warnings, open_grid(source, form, wanted, warnings) as grid:
        places = find_places(grid, form, list(wanted), target, others, left_out, warnings)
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
    r"""Read a file of new rows as a trained model needs them.

    This is how ``fastboot-nn predict`` reads its file. Each keyword from `header` on is also a flag of that command,
    and messages name it so: ``not_missing="NA"`` is ``--not-missing NA``, and ``header=False`` is ``--no-header``.

    Parameters
    ----------
    source : str, path or open file
        Delimited text, ARFF, .xlsx, Parquet, SPSS, Stata or SAS, compressed or not. "-" reads standard input.
    columns : Model or dict
        The model. Without one, give ``{name: "numeric", "categorical", "date" or "duration"}``, such as a table's
        `columns`; "auto" gives numbers or dates where the cells allow. The file must then show its own decimal mark and
        units, as a file to learn from does.
    levels : dict, optional
        ``{name: known levels}`` of the categorical columns, such as a table's `levels`. Cells take the known spelling.
        It cannot go with a model, which knows its own.
    target : str, optional
        The name of the target in training, which a model knows. It matters only for a file without a header, where it
        says which column is gone if the file has one fewer than in training.
    pooled : str or list of str, optional
        Columns of which `levels` has only the commonest, so that any other gets no warning. It cannot go with a model.
    header : bool, optional
        Whether the table has a row of names. It is needed when the first row is partly like the data, and for a header
        of numbers only, which is otherwise taken for data.
    skip : int, default 0
        The lines to pass over at the top. It is needed when they look like data, or there are more than 50.
    separator : str, optional
        "comma", "semicolon", "tab", "space" (any run of whitespace) or "pipe", which are told from the file, or any
        other symbol.
    decimal : {"point", "comma"}, optional
        The decimal mark. It is needed when every number with a mark is like ``1,234``, which may be either, or a column
        has both ``950`` and ``4.500``.
    encoding : str, optional
        Such as "cp1251". UTF-8, UTF-16, UTF-32 and Windows-1252 are told apart by chardet. Any other code page is taken
        for the last, which always gets a warning. A file with over 1% of control characters may need this too.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 1. It is needed when several sheets could be meant.
    missing : str, number or list of them, optional
        More spellings of a missing cell, for all columns, such as -999 or "unknown".
    not_missing : str or list of str, optional
        Usual spellings of a missing cell that are values here, such as "NA".

    Returns
    -------
    pandas.DataFrame of shape (n_rows, n_columns)
        The file's rows in order, with just the columns that were asked for.

    Raises
    ------
    ValueError
        If the file is damaged, too large or ambiguous, or lacks columns, all of which the message names.

    Warns
    -----
    DataWarning
        For each assumption that may be wrong. Given a model, warnings of new levels, gaps and ranges come when it
        predicts.

    See Also
    --------
    read_table : Read a file to learn from.

    Notes
    -----
    A model keeps each column's kind and how it was written in training, and reads each new cell by that alone. So a row
    gets the same prediction, or is refused, whatever its neighbours and its file's format, and in Python as at the
    command line. The one exception gets a warning: a date such as ``03/04/2021``, for a model that learnt no order of
    day and month. The spellings travel from `read_table` to the model in the frame's `attrs`; a model of any other
    frame knows a decimal point and no unit.

    **Columns** are matched by name, whatever its case and spacing, in any order, and extra ones are ignored. A model
    trained on a file without a header takes the same columns with or without the target, or just its inputs. Any other
    reads such a file with ``header=False``, if it holds just the inputs, in order. A model that was fitted to an array
    takes just its columns, in order, with or without a header.

    **Cells.**

    - A missing cell is taken as the training mean. The `missing` and `not_missing` of training still hold. It gets a
      warning if training had none, but had a level that pandas reads as one, such as ``None``.
    - A number that only one decimal mark can read is read by that mark. ``4.500`` or ``4,500`` is read by the mark of
      training, unless that makes thousands of it, over ten times the largest value of training. If other cells show
      the other mark, an error asks for `decimal`.
    - A number without the unit of training is taken to be in that unit. Fractions for percentages, which
      `pandas.read_excel` gives, get a warning.
    - Another unit, or a word among numbers, is missing, with a warning; if most cells are so, it is an error. Words
      that training had among its numbers are missing without one.
    - A unit where training had none is dropped, with a warning. ``57%`` is 0.57 if nine tenths of training was at most
      2, and otherwise 57.
    - ``1``, ``True`` and ``yes`` are one, in a column that had two such values.
    - A level in another case or spacing, or without its leading zeros, is the known level, if only one can be meant.
    - A level never seen is taken as the column's average, with a warning. In a column that had over 1,000 levels it
      joins the rare ones, without a warning.
    - A warning names a column that is empty, mostly outside its training range, or five times beyond its outer deciles.

    **Rows.** With a model, every row that has the table's width is kept; one that looks like units or totals gets a
    warning. (The commands ``validate`` and ``explain`` pass over those, as training does.) These are no rows: a
    repeated header, a comment, a blank line, a sheet's row with no cells, and two or more rows of bare separators at
    the end. In a text file of one column, though, a blank line between rows is a row.

    **A model saved by release 0.1.0** (format 1) knows no spellings or ranges, and reads files as that release did: the
    decimal mark and unit come from the new file, a workbook's ``45%`` is 0.45, merged cells stay empty, and units and
    totals are passed over.

    Examples
    --------
    >>> import io
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=600)
    >>> model = fb.fit(loans.X[["age", "purpose"]], loans.y)
    >>> file = io.StringIO("Purpose;Age;Note\n CAR ;41,5;called twice\n")
    >>> fb.tables.read_inputs(file, model).to_numpy().tolist()
    [[41.5, 'car']]
    """
    form = checked_format(header, skip, separator, decimal, encoding, sheet, missing, not_missing)
    if isinstance(columns, Model):
        if levels is not None or pooled:
            raise ValueError("levels and pooled cannot go with a model, which knows its own")
        return read_for_model(
            source, columns, replace(form, every_row=True), {}, target or columns._coding.target
        )
    if not isinstance(columns, Mapping) or not columns or not all(isinstance(name, str) for name in columns):
        raise TypeError(
            f"columns must be a Model, or map one name or more to a kind such as 'numeric', got {columns!r}"
        )
    pooled, wanted = several("pooled", pooled), {}
    for name, kind in columns.items():
        known = [str(level) for level in (levels or {}).get(name, ())]
        wanted[name] = Wanted(choice(f"columns[{name!r}]", kind, _KINDS), known, name not in pooled)
    return _read_wanted(source, wanted, form, target)
