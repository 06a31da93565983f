"""Read a file to learn from."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import choice, listing
from fastboot._data import CLASSIFICATION, POOLED_PAST, REGRESSION, TASKS
from fastboot._faults import warn
from fastboot.exceptions import DataWarning
from fastboot.tables._columns import Column, Numbers, Texts, infer_columns, number_warnings
from fastboot.tables._dates import read_times
from fastboot.tables._format import Format, Words, checked_format, several
from fastboot.tables._names import ColumnRef, Names, column_names, expected_names, is_unnamed
from fastboot.tables._numbers import spells_number
from fastboot.tables._open import open_grid
from fastboot.tables._screening import gives_away, is_date, unfit_as_input
from fastboot.tables._source import Source, source_name
from fastboot.tables._table import Table
from fastboot.tables._target import target_values, text_array
from fastboot.tables._words import MissingWords, counted, shown

ColumnRefs = ColumnRef | Iterable[ColumnRef]

_MOST_WARNINGS = 20
_MANY_LEVELS = 100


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


def _merge_spellings(names: list[str], columns: dict[int, Column], form: Format, warnings: list[str]) -> None:
    for place, column in columns.items():
        if isinstance(column, Texts):
            columns[place], changed = column.merged(form.missing)
            if changed:
                pairs = ", ".join(f"{shown(old)} as {shown(new)}" for old, new in list(changed.items())[:3])
                warnings.append(f"column {names[place]!r} has several spellings of one value; read {pairs}")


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


def _weights_or_times(
    flag: str, name: str, column: Column, lines: NDArray[np.int64], form: Format
) -> NDArray[Any]:
    if isinstance(column, Texts) and flag == "--time":
        values = read_times(name, column, lines, form.missing, durations=False)
    elif isinstance(column, Texts):
        raise ValueError(f"{flag} {name!r} must hold numbers, but has {listing(column.words, most=3)}")
    else:
        column.check_finite(name, lines)
        values = column.values
    faults = {"missing or unreadable": np.isnan(values), "negative": flag == "--weights" and values < 0}
    for fault, rows in faults.items():
        if np.any(rows):
            raise ValueError(
                f"{flag} {name!r} is {fault} in {counted(np.sum(rows), 'row')}, first on line {lines[rows][0]}"
            )
    return values


def _input_warnings(name: str, column: Column, declared: bool, lines: NDArray[np.int64]) -> list[str]:
    if isinstance(column, Numbers):
        column.check_finite(name, lines)
        if not len(column.stray_rows):
            return number_warnings(name, column)
        return [
            f"column {name!r} has {column.strays(lines)}, read as missing; --missing WORD confirms that, "
            f"and --categorical {name!r} reads the column as categories",
            *number_warnings(name, column),
        ]
    n_levels = len(column.words)
    if declared:
        return []
    numeric = np.array([spells_number(word) for word in column.words], dtype=bool)
    if numeric.sum() > 4 and column.counts()[numeric].sum() > len(lines) / 2:
        words = [word for word, number in zip(column.words, numeric, strict=True) if not number]
        return [
            f"column {name!r} mixes numbers with {listing(words, most=3) or 'different units'} and was read "
            f"as categories; --categorical {name!r} confirms that, and --missing WORD reads a word as missing"
        ]
    if n_levels > POOLED_PAST:
        return [
            f"column {name!r} has {n_levels:,} levels, of which a model tells only the commonest apart; "
            f"--drop {name!r} leaves it out, and --groups {name!r} is for one that names subjects"
        ]
    if n_levels > _MANY_LEVELS:
        return [
            f"column {name!r} has {n_levels} levels, each an input of its own; --drop {name!r} leaves it out"
        ]
    return []


def _kept_times(name: str, column: Column, lines: NDArray[np.int64], missing: MissingWords) -> NDArray[Any]:
    # A time of day is the duration since midnight.
    clocks = isinstance(column, Texts) and bool(re.match(r"\d+:", column.words[column.counts().argmax()]))
    also = f", or give --categorical {name!r} to read the column as categories"
    return read_times(name, column, lines, missing, durations=clocks, also=also)


def _screened(
    names: list[str],
    columns: dict[int, Column],
    roles: _Roles,
    y: NDArray[Any],
    lines: NDArray[np.int64],
    durations: Mapping[int, str],
    missing: MissingWords,
    warnings: list[str],
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the inputs and the reasons for leaving others out. `y` is as `gives_away` takes it."""
    inputs: dict[str, Any] = {}
    left_out = {
        names[place]: "--drop" for place in sorted(roles.drop - {roles.groups, roles.weights, roles.time})
    }
    for place, column in columns.items():
        name = names[place]
        unfit = unfit_as_input(name, column, place == 0, y)
        if unfit and (unfit[0] == "empty" or place not in roles.keep | roles.categorical):
            if unfit[0] != "empty" or not is_unnamed(name):
                left_out[name] = unfit[0]
                warnings.append(unfit[1])
            continue
        # Half is enough, so that a few dates with a slip among them get an error and do not become levels.
        if place in roles.keep - roles.categorical and place not in durations and is_date(column, 0.5):
            inputs[name] = times = _kept_times(name, column, lines, missing)
            # Rows that are near in time are neighbours, however their dates are spelt.
            ticks = np.where(np.isnat(times), np.nan, times.astype(np.int64))
            column = Numbers(ticks, np.empty(0, np.intp), Counter(), set(), set())
        else:
            warnings += _input_warnings(name, column, place in roles.categorical, lines)
            inputs[name] = (
                column.values.astype(durations.get(place, "float64"), copy=False)
                if isinstance(column, Numbers)
                else column.categorical()
            )
        if gives_away(column, y):
            warnings.append(
                f"column {name!r} alone gives the answer away, or nearly; "
                f"unless it is known before the target is, give --drop {name!r}"
            )
    if not inputs:
        reasons = ", ".join(f"{name!r} ({why})" for name, why in list(left_out.items())[:5])
        advice = f"left out were {reasons}; --keep COL uses one" if left_out else "the others are empty"
        raise ValueError(f"the table has no input column beside the target; {advice}")
    return inputs, left_out


def _comparable(y: NDArray[Any], task: str) -> NDArray[Any]:
    _, numbers, counts = np.unique(y, return_inverse=True, return_counts=True)
    return numbers if task == CLASSIFICATION else (np.cumsum(counts) - counts / 2)[numbers]


def emit(warnings: list[str]) -> None:
    """Give the warnings; a flood of them is cut short."""
    for message in warnings[:_MOST_WARNINGS]:
        warn(message, DataWarning)
    if rest := warnings[_MOST_WARNINGS:]:
        warn(f"{len(rest):,} more warnings about the table are not shown", DataWarning)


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
    import pandas as pd

    choice("task", task, TASKS)
    form = checked_format(header, skip, separator, decimal, encoding, sheet, missing, not_missing)
    given = {"drop": drop, "keep": keep, "categorical": categorical}
    lists = {flag: several(flag, listed) for flag, listed in given.items()}
    warnings: list[str] = []
    singles = {"groups": groups, "weights": weights, "time": time}
    expected = expected_names([target, *singles.values(), *lists["drop"]])
    with open_grid(source, form, expected, warnings) as grid:
        names = column_names(grid)
        if len(names) == 1:
            raise ValueError(
                f"the file has only one column, {shown(names[0])}; if it has more, give --separator"
            )
        roles = _roles(Names(names), target, singles, lists)
        grouping = set() if roles.groups is None else {roles.groups}
        aside = {
            flag: at for flag, at in (("--weights", roles.weights), ("--time", roles.time)) if at is not None
        }
        wanted = set(range(len(names))) - roles.drop | grouping | {*aside.values()}
        labelled = None if task == REGRESSION else roles.target
        lines, columns = infer_columns(grid, form, wanted, roles.categorical | grouping, labelled)

    _merge_spellings(names, columns, form, warnings)
    name = names[roles.target]
    rows, n_dropped = _rows_with_target(name, columns, roles.target)
    lines = lines[rows]
    if n_dropped:
        warnings.append(f"dropped {counted(n_dropped, 'row')} in which the target {name!r} is missing")
    y, task = target_values(name, columns.pop(roles.target), task, lines, warnings)
    found = {flag: _weights_or_times(flag, names[at], columns[at], lines, form) for flag, at in aside.items()}
    for place in {*aside.values()} - roles.keep - grouping:
        del columns[place]
    labels = (
        None if roles.groups is None else _group_labels(names[roles.groups], columns.pop(roles.groups), lines)
    )
    inputs, left_out = _screened(
        names, columns, roles, _comparable(y, task), lines, grid.durations, form.missing, warnings
    )
    emit(warnings)
    return Table(
        X=pd.DataFrame(inputs, copy=False),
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
        _names=tuple(names),
        n_dropped=n_dropped,
        left_out=left_out,
        missing=form.missing.declared,
        warnings=tuple(warnings),
    )
