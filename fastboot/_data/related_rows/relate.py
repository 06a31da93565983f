"""Act on what screening found of related rows: group them, order them in time, or leave them out.

Otherwise a fit would be scored on rows like those that it trained on, and the score would be optimistic.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, target_keys
from fastboot._checks import choice
from fastboot._data.dataset import Dataset
from fastboot._data.features import Features
from fastboot._data.frames.columns import Columns
from fastboot._data.later_follow_up import reach_horizon
from fastboot._data.related_rows.duplicates import APART, AUTO, COPIES, GIVE_APART, joined_groups, renumbered
from fastboot._data.related_rows.near_duplicates import near_duplicates
from fastboot._data.related_rows.neighbours import FeatureSpace
from fastboot._data.related_rows.smote import interpolated_rows
from fastboot._data.related_rows.time_order import whole_periods
from fastboot._data.rows import Rows
from fastboot._data.screening.autocorrelation import is_sorted
from fastboot._data.screening.frames import plain_variables
from fastboot._data.screening.sample import Sample
from fastboot._data.screening.screen import Screening
from fastboot._data.screening.subjects import find_subjects
from fastboot._data.screening.variables import Variable
from fastboot._primitives import find_copies
from fastboot._text import Serious

IF_INDEPENDENT = f"if they are independent, give {GIVE_APART}"
# Without forward validation, a series is held out in this many blocks. Only their ends have a neighbour in training.
_N_PERIODS = 16
_LEAST_TRAINED_ON = 0.2


def _allows_forward_validation(rows: Rows, times: NDArray[np.int32]) -> bool:
    """Whether the first fit has enough earlier rows to learn from, both halves have every class, and the later one
    is followed to any horizon.
    """
    before = np.bincount(times).cumsum()[:-1] / rows.n_rows
    half, first_fold = (np.abs(before - share).argmin() for share in (0.5, 0.5 + 1 / 16))
    drawn = is_early = times <= half
    if rows.groups is not None:
        in_first_fold = ~is_early & (times <= max(first_fold, half + 1))
        drawn = is_early & ~np.isin(rows.groups, rows.groups[in_first_fold])
    if drawn.mean() < _LEAST_TRAINED_ON or not reach_horizon(rows.outcome, rows.targets[~is_early]):
        return False
    n_present = (len(np.unique(rows.screened[part])) for part in (drawn, ~is_early))
    return not rows.outcome.is_categorical or min(n_present) == len(rows.outcome.classes)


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
    if rows.times is not None and not _allows_forward_validation(grouped, rows.times):
        return rows
    warnings.append(Serious(f"{related}, so each is resampled as one; {IF_INDEPENDENT}"))
    return grouped


def _as_series(rows: Rows, order: Variable, allow_rolling_origin: bool, warnings: list[str]) -> Rows:
    # A row without a date has that of the row above, if the table is in order, and is otherwise only trained on.
    above = np.maximum.accumulate(np.where(np.isnan(order.values), 0, np.arange(rows.n_rows)))
    dates = order.values[above] if is_sorted(order.values) else order.values
    times = renumbered(np.fmax(dates, np.nanmin(dates)))
    related = f"rows resemble their neighbours in the order of {order.name!r}"
    if allow_rolling_origin and _allows_forward_validation(rows, times):
        warnings.append(Serious(f"{related}, so each is judged by fits to earlier rows; {IF_INDEPENDENT}"))
        return replace(rows, times=times)
    if rows.as_given.groups is not None:
        return rows
    warnings.append(Serious(f"{related}, so whole periods are held out together; {IF_INDEPENDENT}"))
    return replace(rows.as_given, groups=whole_periods(times, _N_PERIODS), related=related)


def _with_duplicates(dataset: Dataset, rows: Rows, weights: Doubles, copies: str, serial: list[str]) -> Rows:
    """Duplicates may have been numbered or dated afterwards, and then differ in those `serial` columns alone."""
    coding, values = dataset.coding, dataset.features.values
    if serial:
        others = np.ascontiguousarray(values[:, [coding.names[at] not in serial for at in coding.sources]])
        found = rows.with_copies(AUTO, others, find_copies(others, target_keys(rows.targets)), weights)
        if found.duplicates:
            return found
    return rows.with_copies(copies, values, dataset.copies, weights)


def _without_oversampling(rows: Rows, weights: Doubles) -> tuple[Rows, Doubles]:
    duplicates = rows.duplicates
    if duplicates is None or duplicates.is_asked or not duplicates.oversampled(rows.outcome, rows.targets):
        return rows, weights
    return replace(rows, duplicates=replace(duplicates, are_left_out=True)), weights * duplicates.is_original


def relate(
    dataset: Dataset, screening: Screening, copies: str, allow_rolling_origin: bool, warnings: list[str]
) -> tuple[Rows, Doubles]:
    """Return the rows with their groups, duplicates and times, and their weights, which are 0 for oversampled rows.

    Only a `dataset` that is judged has rows left out.
    With `allow_rolling_origin`, a series is scored by forward validation: each part by fits to the rows before it.
    """
    rows, weights, values = dataset.rows, dataset.weights, dataset.features.values
    if copies == APART:
        return rows, weights
    is_categorical, is_first = rows.outcome.is_categorical, dataset.copies == np.arange(rows.n_rows)
    if subjects := screening.subjects:
        n_subjects = subjects.groups.max() + 1
        # Rows that were duplicated with their identifier are no subjects.
        each_is_one_row = np.count_nonzero(is_first) == n_subjects
        if not (each_is_one_row and _with_duplicates(dataset, rows, weights, copies, []).duplicates):
            related = f"the rows come from {n_subjects:,} subjects, which {subjects.column!r} tells apart"
            rows = _grouped(rows, subjects.groups, related, warnings)

    distinct = np.flatnonzero(is_first & (weights > 0))
    is_measured = np.array([code.levels is None and not code.time for code in dataset.coding.columns])
    space = FeatureSpace.of(values, is_measured, distinct)
    if is_categorical and dataset.is_judged:
        synthetic = interpolated_rows(values, is_measured, space, distinct, rows.targets)
        if len(synthetic):
            weights, distinct = (
                weights * ~np.isin(dataset.copies, synthetic),
                np.setdiff1d(distinct, synthetic),
            )
            found = f"{len(synthetic):,} of the {rows.n_rows:,} rows are interpolated between others"
            action = f"were left out; if they are real, give {GIVE_APART}"
            warnings.append(Serious(f"{found}, as SMOTE makes them, and {action}"))
    is_grouped = rows.related is not None
    rows = _with_duplicates(dataset, rows, weights, copies, screening.serial_columns)
    if dataset.is_judged:
        rows, weights = _without_oversampling(rows, weights)
    if screening.order:
        return _as_series(rows, screening.order, allow_rolling_origin, warnings), weights
    if space and not (is_grouped or rows.duplicates):
        clusters = near_duplicates(space, distinct, rows.screened, is_categorical)
        if clusters is not None:
            related = f"the rows lie in {clusters.max() + 1:,} tight clusters that share a target, as subjects' rows do"
            rows = _grouped(rows, clusters, related, warnings)
    return rows, weights


def related_new_rows(
    rows: Rows, columns: Columns, features: Features, weights: Doubles, copies: str, warnings: list[str]
) -> tuple[Rows, Doubles]:
    """As `relate`, for rows that a finished model is judged on. Any of the `columns` may mark their subjects."""
    assert features.coding
    dataset, screening = Dataset.of(rows, features.coding, features, weights), Screening([])
    if choice("copies", copies, COPIES) != APART and rows.groups is None:
        variables = [variable for variable in plain_variables(columns) if variable.varies]
        found = find_subjects(variables, Sample.of(rows.screened, rows.outcome.is_categorical))
        screening.subjects = found[0] if found else None
    return relate(replace(dataset, is_judged=True), screening, copies, False, warnings)
