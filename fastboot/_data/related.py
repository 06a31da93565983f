"""Rows that are not independent of each other, and what is done so that they flatter no score."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import choice
from fastboot._data.arrays import Doubles, Flags
from fastboot._data.coding import Coding
from fastboot._data.columns import Columns
from fastboot._data.copies import APART, AUTO, COPIES
from fastboot._data.dataset import Features
from fastboot._data.rows import Rows
from fastboot._data.screening.frames import plain_variables
from fastboot._data.screening.neighbours import Space
from fastboot._data.screening.screen import Order, Screening, subjects_in
from fastboot._primitives import find_copies
from fastboot._text import Grave

IF_INDEPENDENT = "if they are independent, give copies='apart' (--copies apart)"
# Without an order of time, so many runs of dates are held out whole. Only their ends then have a neighbour in training.
_N_PERIODS = 16
_LEAST_TRAINED_ON = 0.2


def _grouped(rows: Rows, groups: NDArray[np.int32], related: str) -> Rows:
    return replace(rows, groups=groups, related=related)


def _can_go_forward(rows: Rows, times: NDArray[np.int32]) -> bool:
    """Whether the earlier half has enough to learn from, and the later half every class to judge."""
    before = np.bincount(times).cumsum()[:-1] / rows.n_rows
    is_early = times <= np.abs(before - 0.5).argmin()
    drawn = is_early if rows.groups is None else is_early & ~np.isin(rows.groups, rows.groups[~is_early])
    if drawn.mean() < _LEAST_TRAINED_ON:
        return False
    n_classes = rows.task.n_classes
    return not n_classes or all(
        len(np.unique(rows.targets[part])) == n_classes for part in (drawn, ~is_early)
    )


def _in_order(rows: Rows, order: Order, may_go_forward: bool, warnings: list[str]) -> Rows:
    # A row without a date is only trained on.
    times = np.unique(np.fmax(order.times, np.nanmin(order.times)), return_inverse=True)[1].astype(np.int32)
    related = f"rows resemble their neighbours in the order of {order.column!r}"
    if may_go_forward and _can_go_forward(rows, times):
        warnings.append(Grave(f"{related}, so each is judged by fits to earlier rows; {IF_INDEPENDENT}"))
        return replace(rows, times=times)
    if rows.as_given.groups is not None:
        return rows
    warnings.append(Grave(f"{related}, so whole periods are held out together; {IF_INDEPENDENT}"))
    counts = np.bincount(times)
    periods = np.unique((counts.cumsum() - counts) * _N_PERIODS // len(times), return_inverse=True)[1]
    return _grouped(rows.as_given, periods.astype(np.int32)[times], related)


def _with_copies(
    rows: Rows, copies: str, values: Doubles, firsts: NDArray[np.int32], weights: Doubles, is_stamp: Flags
) -> Rows:
    """Copies may have been numbered or dated afterwards, and then differ in that column alone."""
    if is_stamp.any():
        unstamped = np.ascontiguousarray(values[:, ~is_stamp])
        found = rows.with_copies(AUTO, unstamped, find_copies(unstamped, rows.targets), weights)
        if found.copying:
            return found
    return rows.with_copies(copies, values, firsts, weights)


def relate(
    rows: Rows,
    screening: Screening,
    coding: Coding,
    values: Doubles,
    firsts: NDArray[np.int32],
    weights: Doubles,
    copies: str,
    may_go_forward: bool,
    may_drop_rows: bool,
    warnings: list[str],
) -> tuple[Rows, Doubles]:
    """Return the rows with their groups, copies and times, and their weights, which are 0 for what oversampling added.

    `firsts` (n_rows,) is the first row identical to each.
    """
    if copies == APART:
        return rows, weights
    if subjects := screening.subjects:
        related = f"the rows come from {subjects.groups.max() + 1:,} subjects, which {subjects.column!r} tells apart"
        warnings.append(Grave(f"{related}, so each subject is resampled as one; {IF_INDEPENDENT}"))
        rows = _grouped(rows, subjects.groups, related)

    has_classes = bool(rows.task.n_classes)
    distinct = np.flatnonzero((firsts == np.arange(rows.n_rows)) & (weights > 0))
    is_stamp = np.array([coding.names[source] in screening.stamps for source in coding.sources])
    is_measured = np.array(
        [code.levels is None and not (code.time or code.source) for code in coding.columns]
    )
    space = Space.of(
        values, is_measured, distinct, rows.targets if has_classes else np.zeros(rows.n_rows, np.int32)
    )
    if space and may_drop_rows and len(synthetic := space.interpolated()):
        weights = weights * ~np.isin(firsts, synthetic)
        warnings.append(
            Grave(
                f"{len(synthetic):,} of the {rows.n_rows:,} rows are interpolated between others, as SMOTE makes them, "
                "and were left out; if they are real, give copies='apart' (--copies apart)"
            )
        )
        space = None
    rows = _with_copies(rows, copies, values, firsts, weights, is_stamp)
    if (
        may_drop_rows
        and (copying := rows.copying)
        and not copying.is_asked
        and copying.oversampled(rows.task, rows.targets)
    ):
        rows, weights = (
            replace(rows, copying=replace(copying, are_left_out=True)),
            weights * copying.is_original,
        )
    if screening.order:
        rows = _in_order(rows, screening.order, may_go_forward, warnings)
    is_open = rows.groups is None and rows.times is None
    if space and is_open and (clusters := space.near_copies(rows.targets, has_classes)) is not None:
        related = (
            f"the rows lie in {clusters.max() + 1:,} tight clusters that share a target, as subjects' rows do"
        )
        warnings.append(Grave(f"{related}, so each is resampled as one; {IF_INDEPENDENT}"))
        rows = _grouped(rows, clusters, related)
    return rows, weights


def related_new_rows(
    rows: Rows, columns: Columns, features: Features, weights: Doubles, copies: str, warnings: list[str]
) -> tuple[Rows, Doubles]:
    """As `relate`, for rows that a finished model is judged on. Any of the `columns` may mark their subjects."""
    assert features.coding
    screening = Screening([])
    if choice("copies", copies, COPIES) != APART and rows.groups is None:
        screening = subjects_in(plain_variables(columns), rows.targets, bool(rows.task.n_classes))
    firsts = find_copies(features.values, rows.targets)
    return relate(
        rows, screening, features.coding, features.values, firsts, weights, copies, False, True, warnings
    )
