"""A table that is ready to be learnt from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._cells import Spelling
from fastboot._data import DATE, DURATION
from fastboot._outcomes import OUTCOMES
from fastboot._text import counted, flag
from fastboot.exceptions import InputError
from fastboot.tables._names import Names

if TYPE_CHECKING:
    import pandas as pd

NUMERIC, CATEGORICAL = "numeric", "categorical"
_KINDS = {"f": NUMERIC, "M": DATE, "m": DURATION}
_MOST_SHOWN = 8


def _first_few(items: list[str]) -> str:
    shown = ", ".join(items[:_MOST_SHOWN])
    return f"{shown} and {len(items) - _MOST_SHOWN} more" if len(items) > _MOST_SHOWN else shown


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Table:
    """A table that is ready to be learnt from, with an account of what was read.

    `read_table` makes it. Print it for a summary.

    Attributes
    ----------
    X : pandas.DataFrame of shape (n_rows, n_columns)
        The inputs. Each column is float64, a category of strings, datetime64 in UTC or timedelta64. NaN or NaT is
        missing.
    y : array of shape (n_rows,)
        Each row's class label, as a string or a number, or its quantity, as a float.
    target : str
        The name of the column that `y` came from.
    task : {"classification", "regression"}
        Whether `y` holds classes or a quantity. Pass it on with `y`.
    source : str
        The name of the file.
    groups : array of shape (n_rows,) or None
        Each row's subject, as a string.
    group_column : str or None
        The name of the column that `groups` came from.
    sample_weight : array of shape (n_rows,) or None
        How much each row counts.
    weight_column : str or None
        The name of the column that `sample_weight` came from.
    time : array of shape (n_rows,) or None
        Each row's date or number.
    time_column : str or None
        The name of the column that `time` came from.
    n_dropped : int
        The number of rows of the file that had no target, and are not here.
    left_out : dict
        ``{column: reason}`` for the file's other columns that are not in `X`.
    missing : tuple of str
        The spellings of a missing cell that were given beside the usual ones.
    warnings : tuple of str
        The text of each `DataWarning` that reading gave.
    """

    X: pd.DataFrame
    y: Array
    target: str
    task: str
    source: str
    groups: NDArray[np.str_] | None = None
    group_column: str | None = None
    sample_weight: Doubles | None = None
    weight_column: str | None = None
    time: Array | None = None
    time_column: str | None = None
    n_dropped: int = 0
    left_out: dict[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    _names: Names = field(default_factory=lambda: Names(()))  # of all the file's columns
    _target_spelling: Spelling = field(default_factory=Spelling)

    def _input(self, option: str, given: str) -> str:
        """The name of the column of `X` that a flag means."""
        if (name := self._names.names[self._names.find(option, given)]) not in self.X:
            why = self.left_out.get(name, "--drop")
            way = "" if why == "--drop" else f" ({why}); {flag('--keep', name)} makes it one"
            raise InputError(f"{option} names {name!r}, which is not an input{way}")
        return name

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.y)

    @property
    def columns(self) -> dict[str, str]:
        """The kind of each column of `X`, as ``{name: "numeric", "categorical", "date" or "duration"}``."""
        return {str(name): _KINDS.get(dtype.kind, CATEGORICAL) for name, dtype in self.X.dtypes.items()}

    @property
    def levels(self) -> dict[str, list[str]]:
        """The different values of each categorical column of `X`, as ``{name: levels}``."""
        names = (name for name, kind in self.columns.items() if kind == CATEGORICAL)
        return {name: list(self.X[name].cat.categories) for name in names}

    @property
    def classes(self) -> dict[Any, int] | None:
        """The rows of each class, as ``{label: count}`` in sorted order, or None for a quantity."""
        if not OUTCOMES[self.task].is_categorical:
            return None
        labels, counts = np.unique(self.y, return_counts=True)
        return dict(zip(labels.tolist(), counts.tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        """Return what was read, without the cells.

        Returns
        -------
        dict
            The keys are "source", "n_rows", "n_dropped", "target", "task", "classes", "columns", "n_missing_cells",
            "group_column", "n_groups", "weight_column", "time_column", "left_out" and "warnings".
        """
        return {
            "source": self.source,
            "n_rows": self.n_rows,
            "n_dropped": self.n_dropped,
            "target": self.target,
            "task": self.task,
            "classes": self.classes,
            "columns": self.columns,
            "n_missing_cells": int(self.X.isna().to_numpy().sum()),
            "group_column": self.group_column,
            "n_groups": None if self.groups is None else len(np.unique(self.groups)),
            "weight_column": self.weight_column,
            "time_column": self.time_column,
            "left_out": dict(self.left_out),
            "warnings": list(self.warnings),
        }

    def __repr__(self) -> str:
        facts, texts, kinds = self.to_dict(), list(self.levels), list(self.columns.values())
        times = "".join(f"{counted(kinds.count(kind), kind)}, " for kind in (DATE, DURATION) if kind in kinds)
        inputs = f"{kinds.count(NUMERIC):,} numeric, {times}{len(texts):,} categorical"
        if texts and len(", ".join(texts)) < 60:
            inputs += f" ({', '.join(texts)})"
        lines = {"inputs": f"{inputs}; {counted(facts['n_missing_cells'], 'missing cell')}"}
        if classes := facts["classes"]:
            counts = _first_few([f"{label}: {count:,}" for label, count in classes.items()])
            lines["target"] = f"{self.target}, {len(classes):,} classes ({counts})"
        else:
            lines["target"] = f"{self.target}, a quantity from {self.y.min():g} to {self.y.max():g}"
        if self.groups is not None:
            lines["groups"] = f"{self.group_column}, {counted(facts['n_groups'], 'group')}"
        if (weights := self.sample_weight) is not None:
            lines["weights"] = f"{self.weight_column}, from {weights.min():g} to {weights.max():g}"
        if self.time is not None:
            lines["time"] = f"{self.time_column}, {counted(len(np.unique(self.time)), 'different value')}"
        if self.left_out:
            lines["left out"] = _first_few([f"{name} ({why})" for name, why in self.left_out.items()])
        dropped = f" ({self.n_dropped:,} more dropped for a missing target)" if self.n_dropped else ""
        title = f"{self.source}: {counted(self.n_rows, 'row')}{dropped}"
        return "\n".join([title, *(f"  {label:10}{text}" for label, text in lines.items())])
