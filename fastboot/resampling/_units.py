"""Sampling units. A unit is what a scheme keeps whole: a row or, if there are groups, a group."""

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Indices
from fastboot._data import Rows


def unit_count(rows: Rows) -> int:
    return rows.n_rows if rows.groups is None else int(rows.groups.max()) + 1


def unit_of_rows(rows: Rows) -> NDArray[np.int32]:
    """(n_rows,) each row's unit, from 0."""
    return np.arange(rows.n_rows, dtype=np.int32) if rows.groups is None else rows.groups


def unit_numbers(rows: Rows) -> NDArray[np.int32]:
    """As `unit_of_rows`, except that rows in an order of time have their period as their unit."""
    return unit_of_rows(rows) if rows.units is None else rows.units


def units_of_classes(rows: Rows) -> NDArray[np.int64]:
    """(n_classes,) the number of units that hold a row of each class."""
    classes, n_classes = rows.outcome.strata(rows.targets), len(rows.outcome.decided_classes)
    if rows.groups is None:
        return np.bincount(classes, minlength=n_classes)
    pairs = np.unique(rows.groups.astype(np.int64) * n_classes + classes)
    return np.bincount(pairs % n_classes, minlength=n_classes)


def unit_strata(rows: Rows, stratify: bool) -> Indices:
    """(n_units,) each unit's stratum, as the outcome defines it, or 0 for all."""
    if not stratify:
        return np.zeros(unit_count(rows), dtype=np.intp)
    return rows.outcome.group_strata(rows.targets, unit_of_rows(rows))
