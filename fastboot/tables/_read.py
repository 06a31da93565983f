"""Read a file to learn from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._cells import (
    Notes,
    Numbers,
    Spelling,
    Texts,
    Where,
    are_durations,
    doubts_of_levels,
    doubts_of_numbers,
    lack_centuries,
    read_dates,
    read_durations,
    settled_levels,
    shown,
)
from fastboot._checks import choice, listing
from fastboot._data import CLASSIFICATION, POOLED_PAST, REGRESSION, TASKS, gathered
from fastboot._text import counted
from fastboot.tables._columns import Column, categorical_of, check_finite, frame_of, infer_columns, time_texts
from fastboot.tables._format import Format, Words, checked_format, several
from fastboot.tables._grid import Grid
from fastboot.tables._names import ColumnRef, Names, column_names, expected_names, is_unnamed
from fastboot.tables._open import open_grid
from fastboot.tables._screening import gives_away, is_date, unfit_as_input
from fastboot.tables._source import Source, source_name
from fastboot.tables._table import Table
from fastboot.tables._target import target_values, text_array

ColumnRefs = ColumnRef | Iterable[ColumnRef]


@dataclass(frozen=True)
class _Roles:
    """What the user said of each column, by index."""

    target: int
    groups: int | None
    weights: int | None
    time: int | None
    drop: set[int]
    keep: set[int]
    categorical: set[int]


def _roles(names: Names, target: Any, singles: dict[str, Any], lists: dict[str, tuple[Any, ...]]) -> _Roles:
    places: dict[str, Any] = {"target": names.find("--target", "last" if target is None else target)}
    places |= {flag: None if one is None else names.find(f"--{flag}", one) for flag, one in singles.items()}
    places |= {flag: {names.find(f"--{flag}", one) for one in listed} for flag, listed in lists.items()}
    roles = _Roles(**places)
    for clash, flags in (
        *(({roles.target} & {getattr(roles, flag)}, f"--target and --{flag}") for flag in singles),
        ({roles.target} & roles.drop, "--target and --drop"),
        (roles.keep & roles.drop, "--keep and --drop"),
    ):
        for place in clash:
            raise ValueError(f"column {names.names[place]!r} cannot be both {flags}")
    return roles


def _keep_rows(columns: dict[int, Column], rows: NDArray[np.bool_]) -> None:
    new_row = np.cumsum(rows) - 1
    for place, column in columns.items():
        if isinstance(column, Texts):
            columns[place] = Texts(column.codes[rows], column.words).renamed(list(column.words))
        else:
            strays = column.stray_rows[rows[column.stray_rows]]
            columns[place] = replace(column, values=column.values[rows], stray_rows=new_row[strays])


def _rows_with_target(name: str, columns: dict[int, Column], target: int) -> tuple[NDArray[np.bool_], int]:
    """Return which rows have a target, and how many of the others are not simply empty."""
    rows = columns[target].filled
    if rows.all():
        return rows, 0
    if not rows.any():
        raise ValueError(f"the target {name!r} has no values")
    filled = rows.copy()
    for column in columns.values():
        filled |= column.filled
    _keep_rows(columns, rows)
    return rows, int(filled.sum() - rows.sum())


def _group_labels(name: str, column: Column, lines: NDArray[np.int64]) -> NDArray[np.str_]:
    assert isinstance(column, Texts)
    if len(lacking := lines[~column.filled]):
        raise ValueError(
            f"--groups {name!r} is missing in {counted(len(lacking), 'row')}, first on line {lacking[0]}; "
            "every row needs a group"
        )
    return text_array(name, column)


def _weights_or_times(flag: str, where: Where, column: Column, form: Format) -> NDArray[Any]:
    name, lines = where
    values: Any
    if isinstance(column, Texts) and flag == "--time":
        values = read_dates(where, time_texts(where, column, form))[0]
    elif isinstance(column, Texts):
        raise ValueError(f"{flag} {name!r} must hold numbers, but has {listing(column.words, most=3)}")
    else:
        check_finite(where, values := column.values)
    faults = {"missing or unreadable": np.isnan(values), "negative": flag == "--weights" and values < 0}
    for fault, rows in faults.items():
        if np.any(rows):
            raise ValueError(
                f"{flag} {name!r} is {fault} in {counted(np.sum(rows), 'row')}, first on line {lines[rows][0]}"
            )
    return values


def _times(where: Where, column: Column, form: Format, are_spans: bool) -> tuple[NDArray[Any], Spelling]:
    texts = time_texts(where, column, form)
    also = f", or give --categorical {where.name!r} to read the column as categories"
    # A time of day is the duration since midnight.
    if are_spans or re.match(r"\d+:", texts.words[texts.counts().argmax()]):
        return read_durations(where, texts, also), Spelling()
    dates, day_first = read_dates(where, texts, also=also)
    return dates, Spelling(day_first=day_first)


def _unfit(place: int, name: str, column: Column, y: NDArray[Any], grid: Grid) -> tuple[str, str] | None:
    if place not in grid.aside:
        return unfit_as_input(name, column, place == 0, y)
    use = f"--{'weights' if grid.aside[place] == 'weights' else 'keep'} {name!r} uses it"
    return grid.aside[place], f"column {name!r} holds the file's {grid.aside[place]} and was left out; {use}"


def _screened(
    names: list[str],
    columns: dict[int, Column],
    roles: _Roles,
    y: NDArray[Any],
    lines: NDArray[np.int64],
    grid: Grid,
    form: Format,
    warnings: list[str],
) -> tuple[dict[str, Any], dict[str, Spelling], dict[str, str]]:
    """Return the inputs, their spellings, and the reasons for leaving others out. `y` is as `gives_away` takes it."""
    inputs: dict[str, Any] = {}
    spellings, used, dropped = {}, [], roles.drop - {roles.groups, roles.weights, roles.time}
    left_out = {names[place]: "--drop" for place in sorted(dropped)}
    for place, column in columns.items():
        where, declared = Where(name := names[place], lines), place in roles.categorical
        are_spans = isinstance(column, Texts) and not declared and are_durations(column.words)
        unfit = None if are_spans else _unfit(place, name, column, y, grid)
        if unfit and (unfit[0] == "empty" or not (declared or place in roles.keep)):
            if unfit[0] not in ("empty", "index") or not is_unnamed(name):
                left_out[name] = unfit[0]
                warnings.append(unfit[1])
            continue
        is_kept = place in roles.keep and not declared and place not in grid.durations
        # Half is enough, so that a few dates with a slip among them get an error and do not become levels.
        if are_spans or (is_kept and is_date(column, 0.5) and not lack_centuries(column)):
            inputs[name], spellings[name] = times, _ = _times(where, column, form, are_spans)
            # Rows that are near in time are neighbours, however their dates are spelt.
            column = Numbers(np.where(np.isnat(times), np.nan, times.astype(np.int64)))
        elif isinstance(column, Numbers):
            check_finite(where, column.values)
            warnings += doubts_of_numbers(where, column)
            inputs[name] = column.values.astype(grid.durations.get(place, "float64"), copy=False)
            spellings[name] = column.spelling(grid.decimal)
        else:
            warnings += [] if declared else doubts_of_levels(where, column, POOLED_PAST)
            inputs[name] = categorical_of(column)
        used.append(column)
    if not inputs:
        reasons = ", ".join(f"{name!r} ({why})" for name, why in list(left_out.items())[:5])
        advice = f"left out were {reasons}; --keep COL uses one" if left_out else "the others are empty"
        raise ValueError(f"the table has no input column beside the target; {advice}")
    warnings += (
        f"column {name!r} alone gives the answer away, or nearly; unless it is known before the target is, "
        f"give --drop {name!r}"
        for name in compress(inputs, gives_away(used, y))
    )
    return inputs, spellings, left_out


def _comparable(y: NDArray[Any], task: str) -> NDArray[Any]:
    _, numbers, counts = np.unique(y, return_inverse=True, return_counts=True)
    return numbers if task == CLASSIFICATION else (np.cumsum(counts) - counts / 2)[numbers]


def read_table(
    source: Source,
    *,
    target: ColumnRef | None = None,
    groups: ColumnRef | None = None,
    weights: ColumnRef | None = None,
    time: ColumnRef | None = None,
    drop: ColumnRefs = (),
    task: str = "auto",
    keep: ColumnRefs = (),
    categorical: ColumnRefs = (),
    header: bool | None = None,
    skip: int = 0,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    missing: Words = (),
    not_missing: Words = (),
) -> Table:
    """Read a table to learn from: delimited text, ARFF, .xlsx or Parquet, compressed or not.

    A column is given by name, whatever its case and spacing, or by position: 1 or "first", up to
    -1 or "last". Messages name options as the command line does: `--not-missing` is `not_missing=`.

    Args:
        source: a path, an open file, or "-" for standard input.
        target: the column to predict; the last by default. Rows without it are dropped and counted.
        groups: a column that names each row's subject. It is not an input.
        weights, time: the columns for `sample_weight` and `time`. Neither is an input, unless `keep` names it too.
        drop: columns to leave out.
        task: "classification" or "regression" declares what a target of whole numbers is.
        keep: columns to use although they look like an identifier, a date or a constant. Dates become
            datetime64.
        categorical: columns to read as categories, whatever they look like.
        header: whether the table has a row of names. This and the next options are worked out
            from the file when left alone; where the file is ambiguous, the error names one.
        skip: lines to pass over at the top.
        separator: "comma", "semicolon", "tab", "space" (any run of whitespace), "pipe" or a symbol.
        decimal: "point" or "comma".
        encoding: such as "cp1251".
        sheet: a workbook's sheet, by name or position.
        missing: more spellings of a missing cell, such as -999 or "unknown".
        not_missing: usual spellings of missing that are values here, such as "NA".
    """
    choice("task", task, TASKS)
    form = checked_format(header, skip, separator, decimal, encoding, sheet, missing, not_missing)
    given = {"drop": drop, "keep": keep, "categorical": categorical}
    lists = {flag: several(flag, listed) for flag, listed in given.items()}
    singles = {"groups": groups, "weights": weights, "time": time}
    expected = expected_names([target, *singles.values(), *lists["drop"]])
    with gathered() as warnings, open_grid(source, form, expected, warnings) as grid:
        names = column_names(grid)
        if len(names) == 1:
            raise ValueError(
                f"the file has only one column, {shown(names[0])}; if it has more, give --separator"
            )
        roles = _roles(index := Names(names, len(grid.aside)), target, singles, lists)
        grouping = set() if roles.groups is None else {roles.groups}
        aside = {
            flag: at for flag, at in (("--weights", roles.weights), ("--time", roles.time)) if at is not None
        }
        wanted = set(range(len(names))) - roles.drop | grouping | {*aside.values()}
        labelled = None if task == REGRESSION else roles.target
        lines, columns = infer_columns(grid, form, wanted, roles.categorical | grouping, labelled)
        declared = {*roles.categorical, *grid.declared_text}
        for place, column in columns.items():
            if isinstance(column, Texts):
                columns[place] = settled_levels(
                    Where(names[place]), column, form.missing, place in declared, warnings
                )

        name = names[roles.target]
        rows, n_dropped = _rows_with_target(name, columns, roles.target)
        lines = lines[rows]
        if n_dropped:
            warnings.append(f"dropped {counted(n_dropped, 'row')} in which the target {name!r} is missing")
        y, task = target_values(name, columns.pop(roles.target), task, lines, warnings)
        found = {
            flag: _weights_or_times(flag, Where(names[at], lines), columns[at], form)
            for flag, at in aside.items()
        }
        for place in {*aside.values()} - roles.keep - grouping:
            del columns[place]
        labels = next((_group_labels(names[place], columns.pop(place), lines) for place in grouping), None)
        inputs, spellings, left_out = _screened(
            names, columns, roles, _comparable(y, task), lines, grid, form, warnings
        )
    Notes(spellings, form.missing.declared, form.missing.spared).attach(X := frame_of(inputs))
    return Table(
        X=X,
        y=y,
        target=name,
        task=task,
        source=source_name(source),
        groups=labels,
        group_column=None if roles.groups is None else names[roles.groups],
        sample_weight=found.get("--weights"),
        weight_column=None if roles.weights is None else names[roles.weights],
        time=found.get("--time"),
        time_column=None if roles.time is None else names[roles.time],
        _names=index,
        n_dropped=n_dropped,
        left_out=left_out,
        missing=form.missing.declared,
        warnings=tuple(warnings),
    )
