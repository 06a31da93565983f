"""Sampling units. A unit is what a scheme keeps whole: a row or, if there are groups, a group."""

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Rows
from fastboot.exceptions import InputError

_QUANTILE_STRATA = 4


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
    if rows.groups is None:
        return rows.class_counts
    pairs = np.unique(rows.groups.astype(np.int64) * rows.task.n_classes + rows.targets)
    return np.bincount(pairs % rows.task.n_classes, minlength=rows.task.n_classes)


def unit_strata(rows: Rows, stratify: bool) -> NDArray[np.intp]:
    """Return each unit's stratum: its class, or its quartile of a quantity, or 0 for all.

    A group takes the rarest class that it holds, which keeps that class in every resample.
    """
    units, n_units = unit_of_rows(rows), unit_count(rows)
    if not stratify:
        return np.zeros(n_units, dtype=np.intp)
    if not rows.task.n_classes:
        means = np.bincount(units, rows.targets) / np.bincount(units)
        # A stratum of one unit would be drawn every time, and never held out.
        n_strata = max(1, min(_QUANTILE_STRATA, n_units // 5))
        return np.argsort(np.argsort(means, kind="stable")) * n_strata // n_units
    if rows.groups is None:
        return rows.targets.astype(np.intp)
    by_rarity = np.argsort(rows.class_counts, kind="stable")
    rarest = np.full(n_units, rows.task.n_classes)
    np.minimum.at(rarest, units, np.argsort(by_rarity)[rows.targets])
    return by_rarity[rarest]


def refuse_groups(rows: Rows, scheme: str, instead: str = "Bootstrap or KFold") -> None:
    if rows.groups is not None:
        raise InputError(f"{scheme} draws single rows, so it cannot keep groups whole; use {instead}")
