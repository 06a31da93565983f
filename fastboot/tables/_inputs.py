"""Read a file of new rows for a model that is already trained."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import choice, listing
from fastboot.tables._columns import Numbers, Texts, infer_columns, number_warnings, read_columns
from fastboot.tables._dates import read_times
from fastboot.tables._format import Format, Words, checked_format, several
from fastboot.tables._grid import Grid
from fastboot.tables._names import Names, column_names, position_of
from fastboot.tables._open import open_grid
from fastboot.tables._read import emit
from fastboot.tables._source import Source
from fastboot.tables._table import CATEGORICAL, DATE, DURATION, NUMERIC
from fastboot.tables._words import counted, tidy, word_key

if TYPE_CHECKING:
    import pandas as pd

_AUTO = "auto"
_KINDS = (NUMERIC, CATEGORICAL, DATE, DURATION, _AUTO)


def _by_name(grid: Grid, wanted: list[str], others: set[str | None]) -> list[int]:
    """`others` are no inputs of the model."""
    names = Names(column_names(grid))
    found = [names.matches(name) for name in wanted]
    if absent := [name for name, places in zip(wanted, found, strict=True) if not places]:
        needed = "" if others.issuperset(absent) else " that the model needs"
        raise ValueError(
            f"the file lacks {counted(len(absent), 'column')}{needed}: "
            f"{listing(absent, most=30)}; its columns are {listing(names.names)}"
        )
    owners: dict[int, str] = {}
    for name, places in zip(wanted, found, strict=True):
        if len(places) > 1 or (names.matches(f"{name} (2)") and f"{name} (2)" not in wanted):
            raise ValueError(f"the file has more than one column {name!r}; remove or rename one")
        if owners.setdefault(places[0], name) != name:
            raise ValueError(
                f"the model needs both {owners[places[0]]!r} and {name!r}, but the file has only one"
            )
    return list(owners)


def _without_target(places: list[int], width: int, target: str | None, warnings: list[str]) -> list[int]:
    """Return where the inputs lie once the target column is gone."""
    gaps = [known[0]] if (known := position_of(target or "")) else sorted(set(range(width)) - set(places))
    first, last = ([place - (place > gap) for place in places] for gap in (gaps[0], gaps[-1]))
    if first != last:
        if gaps[-1] != width - 1:
            raise ValueError(f"the file has no header, and one of its {width} columns is gone; put it back")
        warnings.append(
            f"the file has {width - 1} of {width} columns; the last was taken to be the one that is gone"
        )
    return last


def _by_position(grid: Grid, wanted: list[str], target: str | None, warnings: list[str]) -> list[int]:
    positions = [position for name in wanted if (position := position_of(name))]
    places, trained_width = [place for place, _ in positions], positions[0][1]
    for width in (grid.width, grid.n_filled):
        if width == trained_width:
            return places
        if target in wanted:
            continue  # Which column is gone cannot be told, and an input must never be taken for the target.
        if width == len(places):
            return [sorted(places).index(place) for place in places]
        if width == trained_width - 1:
            return _without_target(places, trained_width, target, warnings)
    raise ValueError(
        f"the file has {counted(grid.n_filled, 'column')}, but the model was trained on a file with "
        f"no header and {trained_width} columns; give the same columns, "
        f"{'the target among them' if target in wanted else 'with or without the target'}"
    )


def _in_order(grid: Grid, wanted: list[str], form: Format) -> list[int]:
    if form.header is False and len(wanted) in (grid.width, grid.n_filled):
        return list(range(len(wanted)))
    raise ValueError(
        f"the file has no header to match with the model's columns, {listing(wanted)}; add one, "
        f"or give --no-header if the file holds just those {len(wanted)} in that order"
    )


def _checked_numbers(
    name: str, column: Numbers, lines: NDArray[np.int64], warnings: list[str]
) -> NDArray[Any]:
    column.check_finite(name, lines)
    if len(column.units) > 1:
        raise ValueError(
            f"column {name!r} must hold numbers in one unit, but has {listing(sorted(column.units))}"
        )
    if 2 * len(column.stray_rows) > column.filled.sum() and column.is_text():
        raise ValueError(
            f"column {name!r} is numeric in the model but has {column.strays(lines)}; "
            "--missing WORD reads a word as missing"
        )
    if len(column.stray_rows):
        warnings.append(f"column {name!r} has {column.strays(lines)}, read as missing")
    warnings += number_warnings(name, column)
    return column.values


def _known_levels(
    name: str, column: Texts, levels: list[str], form: Format, warnings: list[str]
) -> pd.Categorical[str]:
    exact = set(levels)
    by_key = {word_key(level): level for level in levels}
    # A spreadsheet drops the zeros that begin a code.
    by_key = {
        key.lstrip("0"): level for key, level in by_key.items() if key.isdigit() and key.strip("0")
    } | by_key

    def spelling(word: str) -> str | None:
        if word in exact:
            return word
        return by_key.get(word_key(word)) or (None if form.missing.in_text(word) else tidy(word))

    column = column.renamed([spelling(word) for word in column.words])
    if levels and (unseen := [word for word in column.words if word not in exact]):
        warnings.append(f"column {name!r} has levels that the model never saw: {listing(unseen, most=5)}")
    return column.categorical()


def _dates_or_levels(name: str, column: Texts, lines: NDArray[np.int64], form: Format) -> Any:
    with suppress(ValueError):
        return read_times(name, column, lines, form.missing, durations=False)
    # Each word takes the first spelling of its kind, as "Female" and "female " are one level.
    spellings = {
        word_key(word): tidy(word) for word in reversed(column.words) if not form.missing.in_text(word)
    }
    return column.renamed([spellings.get(word_key(word)) for word in column.words]).categorical()


def read_inputs(
    source: Source,
    columns: Mapping[str, str],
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
    """Return (n_rows, len(columns)): every row of a file, in order, as a trained model needs it.

    Args:
        columns: {name: "numeric", "categorical", "date" or "duration"}, as in `Table.columns`. They are found
            by name, whatever the case, spacing and order; the file's other columns are ignored. The kind
            "auto" gives numbers or dates where the cells allow, and otherwise categories.
        levels: {name: known levels}, as in `Table.levels`. Cells take the known spelling.
        target: `Table.target`. It matters only for a file without a header, where it says which
            column is gone if the file has one fewer than the model was trained on.
        pooled: columns of which `levels` has only the commonest, so that any other gets no warning.

    The other arguments are those of `read_table`.
    """
    import pandas as pd

    if not isinstance(columns, Mapping) or not columns or not all(isinstance(name, str) for name in columns):
        raise TypeError(
            f"columns must map one name or more to a kind such as 'numeric' or 'categorical', got {columns!r}"
        )
    wanted = list(columns)
    kinds = [choice(f"columns[{name!r}]", columns[name], _KINDS) for name in wanted]
    pooled = several("pooled", pooled)
    form = checked_format(header, skip, separator, decimal, encoding, sheet, missing, not_missing)
    if (positional := all(map(position_of, wanted))) and header is None:
        form = replace(form, header=False)
    warnings: list[str] = []
    with open_grid(source, form, wanted, warnings) as grid:
        if positional and wanted[0] not in (grid.header or ()):
            places = _by_position(grid, wanted, target, warnings)
        else:
            others = {target, *(name for name in wanted if columns[name] == _AUTO)}
            places = _by_name(grid, wanted, others) if grid.header else _in_order(grid, wanted, form)
        numbers = {
            place
            for place, kind in zip(places, kinds, strict=True)
            if kind == NUMERIC or (kind == DURATION and place in grid.durations)
        }
        unsettled = {place for place, kind in zip(places, kinds, strict=True) if kind == _AUTO}
        cells: dict[int, Numbers | Texts] = {}
        if unsettled:
            lines, cells = infer_columns(grid, form, unsettled, (), None)
        if settled := set(places) - unsettled:
            lines, more = read_columns(grid, form, numbers, settled - numbers)
            cells |= more

    inputs: dict[str, Any] = {}
    for name, place, kind in zip(wanted, places, kinds, strict=True):
        if isinstance(column := cells.pop(place), Numbers):
            inputs[name] = _checked_numbers(name, column, lines, warnings)
            if kind == DURATION:
                inputs[name] = inputs[name].astype(grid.durations[place])
        elif kind == _AUTO:
            inputs[name] = _dates_or_levels(name, column, lines, form)
        elif kind != CATEGORICAL:
            inputs[name] = read_times(name, column, lines, form.missing, durations=kind == DURATION)
        else:
            known = [str(level) for level in (levels or {}).get(name, ())]
            inputs[name] = _known_levels(name, column, known, form, [] if name in pooled else warnings)
        if len(lines) > 1 and pd.isna(inputs[name]).all():
            warnings.append(f"column {name!r} is empty in this file")
    frame = pd.DataFrame(inputs, copy=False)
    if len(blank := lines[frame.isna().all(axis="columns").to_numpy()]):
        warnings.append(f"every input is missing in {counted(len(blank), 'row')}, first on line {blank[0]}")
    emit(warnings)
    return frame
