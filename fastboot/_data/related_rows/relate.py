"""Rows that are not independent of each other, and what is done so that they flatter no score."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles
from fastboot._checks import choice
from fastboot._data.coding.coding import Coding
from fastboot._data.dataset import Features
from fastboot._data.frames.columns import Columns
from fastboot._data.related_rows.duplicates import APART, AUTO, COPIES, joined_groups
from fastboot._data.related_rows.near_duplicates import near_copies
from fastboot._data.related_rows.neighbours import Space
from fastboot._data.related_rows.smote import interpolated
from fastboot._data.rows import Rows
from fastboot._data.screening.autocorrelation import is_sorted
from fastboot._data.screening.frames import plain_variables
from fastboot._data.screening.screen import Screening, subjects_in
from fastboot._data.screening.variables import Variable
from fastboot._primitives import find_copies
from fastboot._text import Serious

IF_INDEPENDENT = "if they are independent, give copies='apart' (--copies apart)"
# Without an order of time, so many runs of dates are held out whole. Only their ends then have a neighbour in training.
_N_PERIODS = 16
_LEAST_TRAINED_ON = 0.2


def _can_go_forward(rows: Rows, times: NDArray[np.int32]) -> bool:
    """Whether the first fit has enough to learn from, and the later half every class to judge."""
    before = np.bincount(times).cumsum()[:-1] / rows.n_rows
    half, first_fold = (np.abs(before - share).argmin() for share in (0.5, 0.5 + 1 / 16))
    drawn = is_early = times <= half
    if rows.groups is not None:
        drawn = is_early & ~np.isin(
            rows.groups, rows.groups[~is_early & (times <= max(first_fold, half + 1))]
        )
    if drawn.mean() < _LEAST_TRAINED_ON:
        return False
    n_classes = rows.task.n_classes
    return not n_classes or all(
        len(np.unique(rows.targets[part])) == n_classes for part in (drawn, ~is_early)
    )


def _grouped(rows: Rows, groups: NDArray[np.int32], related: str, warnings: list[str]) -> Rows:
    """Keep these groups whole too, as far as the rows' own groups and times allow."""
    if rows.groups is not None:
        leaders = np.unique(groups, return_index=True)[1][groups]
        joined = joined_groups(rows.groups, leaders)
        if joined is None or joined.max() == rows.groups.max():
            return rows
        groups = joined
    grouped = replace(rows, groups=groups, related=related)
    # Later rows of the same subjects are then all that there is to predict.
    if rows.times is not None and not _can_go_forward(grouped, rows.times):
        return rows
    warnings.append(Serious(f"{related}, so each is resampled as one; {IF_INDEPENDENT}"))
    return grouped


def _in_order(rows: Rows, order: Variable, may_go_forward: bool, warnings: list[str]) -> Rows:
    # A row without a date has that of the row above, if the table is in order, and is otherwise only trained on.
    above = np.maximum.accumulate(np.where(np.isnan(order.values), 0, np.arange(rows.n_rows)))
    dates = order.values[above] if is_sorted(order.values) else order.values
    times = np.unique(np.fmax(dates, np.nanmin(dates)), return_inverse=True)[1].astype(np.int32)
    related = f"rows resemble their neighbours in the order of {order.name!r}"
    if may_go_forward and _can_go_forward(rows, times):
        warnings.append(Serious(f"{related}, so each is judged by fits to earlier rows; {IF_INDEPENDENT}"))
        return replace(rows, times=times)
    if rows.as_given.groups is not None:
        return rows
    warnings.append(Serious(f"{related}, so whole periods are held out together; {IF_INDEPENDENT}"))
    counts = np.bincount(times)
    periods = np.unique((counts.cumsum() - counts) * _N_PERIODS // len(times), return_inverse=True)[1]
    return replace(rows.as_given, groups=periods.astype(np.int32)[times], related=related)


class CodedRows(NamedTuple):
    """The coded table. `firsts` (n_rows,) is the first row identical to each."""

    coding: Coding
    values: Doubles
    firsts: NDArray[np.int32]


def _with_copies(
    rows: Rows, copies: str, cells: CodedRows, weights: Doubles, serial_columns: list[str]
) -> Rows:
    """Copies may have been numbered or dated afterwards, and then differ in those `serial_columns` alone."""
    coding, values, firsts = cells
    if serial_columns:
        unstamped = np.ascontiguousarray(
            values[:, [coding.names[at] not in serial_columns for at in coding.sources]]
        )
        found = rows.with_copies(AUTO, unstamped, find_copies(unstamped, rows.targets), weights)
        if found.duplicates:
            return found
    return rows.with_copies(copies, values, firsts, weights)


def _without_oversampling(rows: Rows, weights: Doubles) -> tuple[Rows, Doubles]:
    duplicates = rows.duplicates
    if duplicates is None or duplicates.is_asked or not duplicates.oversampled(rows.task, rows.targets):
        return rows, weights
    return replace(rows, duplicates=replace(duplicates, are_left_out=True)), weights * duplicates.is_original


def relate(
    rows: Rows,
    screening: Screening,
    cells: CodedRows,
    weights: Doubles,
    warnings: list[str],
    *,
    copies: str,
    may_go_forward: bool,
    may_drop_rows: bool,
) -> tuple[Rows, Doubles]:
    """Return the rows with their groups, copies and times, and their weights, which are 0 for oversampled rows."""
    if copies == APART:
        return rows, weights
    is_categorical, is_first = bool(rows.task.n_classes), cells.firsts == np.arange(rows.n_rows)
    # Rows that were copied with their identifier are no subjects.
    if (subjects := screening.subjects) and not (
        np.count_nonzero(is_first) == subjects.groups.max() + 1
        and _with_copies(rows, copies, cells, weights, []).duplicates
    ):
        related = f"the rows come from {subjects.groups.max() + 1:,} subjects, which {subjects.column!r} tells apart"
        rows = _grouped(rows, subjects.groups, related, warnings)

    distinct = np.flatnonzero(is_first & (weights > 0))
    is_measured = np.array([code.levels is None and not code.time for code in cells.coding.columns])
    space = Space.of(cells.values, is_measured, distinct)
    if (
        is_categorical
        and may_drop_rows
        and len(synthetic := interpolated(cells.values, is_measured, space, distinct, rows.targets))
    ):
        weights, distinct = weights * ~np.isin(cells.firsts, synthetic), np.setdiff1d(distinct, synthetic)
        warnings.append(
            Serious(
                f"{len(synthetic):,} of the {rows.n_rows:,} rows are interpolated between others, as SMOTE makes them, "
                "and were left out; if they are real, give copies='apart' (--copies apart)"
            )
        )
    is_grouped = rows.related is not None
    rows = _with_copies(rows, copies, cells, weights, screening.serial_columns)
    if may_drop_rows:
        rows, weights = _without_oversampling(rows, weights)
    if screening.order:
        return _in_order(rows, screening.order, may_go_forward, warnings), weights
    if space and not (is_grouped or rows.duplicates):
        clusters = near_copies(space, distinct, rows.targets, is_categorical)
        if clusters is not None:
            related = f"the rows lie in {clusters.max() + 1:,} tight clusters that share a target, as subjects' rows do"
            rows = _grouped(rows, clusters, related, warnings)
    return rows, weights


def related_new_rows(
    rows: Rows, columns: Columns, features: Features, weights: Doubles, copies: str, warnings: list[str]
) -> tuple[Rows, Doubles]:
    """As `relate`, for rows that a finished model is judged on. Any of the `columns` may mark their subjects."""
    assert features.coding
    screening = Screening([])
    if choice("copies", copies, COPIES) != APART and rows.groups is None:
        screening.subjects = subjects_in(plain_variables(columns), rows.targets, bool(rows.task.n_classes))
    cells = CodedRows(features.coding, features.values, find_copies(features.values, rows.targets))
    return relate(
        rows, screening, cells, weights, warnings, copies=copies, may_go_forward=False, may_drop_rows=True
    )
