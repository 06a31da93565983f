"""A table that is ready to be learnt from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._cells import Spelling
from fastboot._data import DATE, DURATION
from fastboot._outcomes import AMOUNT, COUNT, OUTCOMES, read_events
from fastboot._text import counted, flag
from fastboot.exceptions import InputError
from fastboot.tables._names import Names

if TYPE_CHECKING:
    import pandas as pd

    from fastboot._model import Model

NUMERIC, CATEGORICAL = "numeric", "categorical"
_KINDS = {"f": NUMERIC, "M": DATE, "m": DURATION}
_QUANTITIES = {COUNT: "a count", AMOUNT: "an amount"}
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
        Each row's class label, as a string or a number, or its quantity, as a float. With an event column it is a
        `fastboot.Surv`.
    target : str
        The name of the column that `y` came from.
    task : {"classification", "regression", "count", "amount", "survival"}
        What `y` holds. Pass it on with `y`. A job that is told "count" takes every value as real, while one that is
        left to infer it leaves out wild ones.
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
    exposure : array of shape (n_rows,) or None
        What each count or amount is in proportion to. Pass it on with `y`.
    exposure_column : str or None
        The name of the column that `exposure` came from.
    event_column, start_column : str or None
        The names of the columns that gave a `Surv` its events, and the dates from which its times count.
    sites : array of shape (n_rows,) or None
        Each row's site, as a string, which is empty if it is missing.
    site_column : str or None
        The name of the column that `sites` came from.
    positive : str, int or None
        The label of the event, if it was given. Pass it on with `y`.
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
    exposure: Doubles | None = None
    exposure_column: str | None = None
    event_column: str | None = None
    start_column: str | None = None
    sites: NDArray[np.str_] | None = None
    site_column: str | None = None
    positive: str | int | None = None
    n_dropped: int = 0
    left_out: dict[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    _names: Names = field(default_factory=lambda: Names(()))  # of all the file's columns
    _lines: Array = field(default_factory=lambda: np.empty(0, np.int64))  # of each row, in the file
    _target_spelling: Spelling = field(default_factory=Spelling)
    _event_spelling: Spelling = field(default_factory=Spelling)
    _exposure_spelling: Spelling = field(default_factory=Spelling)

    def _remembered_by(self, model: Model) -> Model:
        """The model of this table, with what it must know to read the same columns from another file."""
        return model._of_file(
            self.target,
            self.missing,
            self._target_spelling,
            self.weight_column,
            self.group_column,
            self.exposure_column,
            event_column=self.event_column,
            start_column=self.start_column,
            event_spelling=self._event_spelling,
            exposure_spelling=self._exposure_spelling,
        )

    def _events(self) -> tuple[Array, Mapping[str, int]]:
        """Each row's code, which is 0 if it is censored and 1 for the event, and the code of each label."""
        return read_events("the event", self.y["event"], self.positive)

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
        """The rows of each class, as ``{label: count}`` in sorted order, or None for any other task."""
        if not OUTCOMES[self.task].is_categorical:
            return None
        labels, counts = np.unique(self.y, return_counts=True)
        return dict(zip(labels.tolist(), counts.tolist(), strict=True))

    @property
    def events(self) -> dict[str, int] | None:
        """The rows that had the "event", a "competing" one or were "censored", or None without an event column."""
        if self.event_column is None:
            return None
        n_censored, n_events, n_competing = np.bincount(self._events()[0].clip(max=2), minlength=3).tolist()
        return {"event": n_events, "competing": n_competing, "censored": n_censored}

    def to_dict(self) -> dict[str, Any]:
        """Return what was read, without the cells.

        Returns
        -------
        dict
            The keys are "source", "n_rows", "n_dropped", "target", "task", "classes", "columns", "n_missing_cells",
            "group_column", "n_groups", "weight_column", "time_column", "exposure_column", "event_column",
            "start_column", "events", "left_out" and "warnings".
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
            "exposure_column": self.exposure_column,
            "event_column": self.event_column,
            "start_column": self.start_column,
            "events": self.events,
            "left_out": dict(self.left_out),
            "warnings": list(self.warnings),
        }

    def _about_target(self) -> str:
        if classes := self.classes:
            counts = _first_few([f"{label}: {count:,}" for label, count in classes.items()])
            return f"{len(classes):,} classes ({counts})"
        if self.event_column is None:
            return f"{_QUANTITIES.get(self.task, 'a quantity')} from {self.y.min():g} to {self.y.max():g}"
        times = self.y["time"]
        if times.dtype.kind == "M":
            return f"a date from {times.min().astype('M8[D]')} to {times.max().astype('M8[D]')}"
        since = f" since {self.start_column}" if self.start_column else ""
        return f"a time from {times.min():g} to {times.max():g} {self._target_spelling.unit}".rstrip() + since

    def _about_events(self) -> str:
        events, codes = self._events()
        meanings = {0: "censored", 1: "the event"}
        return _first_few(
            [
                f"{label} is {meanings.get(code, 'a competing event')} ({np.count_nonzero(events == code):,})"
                for label, code in sorted(codes.items(), key=lambda pair: pair[1] or np.inf)
            ]
        )

    def __repr__(self) -> str:
        facts, texts, kinds = self.to_dict(), list(self.levels), list(self.columns.values())
        times = "".join(f"{counted(kinds.count(kind), kind)}, " for kind in (DATE, DURATION) if kind in kinds)
        inputs = f"{kinds.count(NUMERIC):,} numeric, {times}{len(texts):,} categorical"
        if texts and len(", ".join(texts)) < 60:
            inputs += f" ({', '.join(texts)})"
        lines = {"inputs": f"{inputs}; {counted(facts['n_missing_cells'], 'missing cell')}"}
        lines["target"] = f"{self.target}, {self._about_target()}"
        if self.event_column is not None:
            lines["event"] = f"{self.event_column}, {self._about_events()}"
        if (exposure := self.exposure) is not None:
            span = f"from {exposure.min():g} to {exposure.max():g}"
            lines["exposure"] = (
                f"{self.exposure_column}, {span}; the rate is {self.y.sum() / exposure.sum():.4g}"
            )
        if self.groups is not None:
            lines["groups"] = f"{self.group_column}, {counted(facts['n_groups'], 'group')}"
        if self.sites is not None:
            lines["sites"] = f"{self.site_column}, {counted(len(np.setdiff1d(self.sites, [''])), 'site')}"
        if (weights := self.sample_weight) is not None:
            lines["weights"] = f"{self.weight_column}, from {weights.min():g} to {weights.max():g}"
        if self.time is not None:
            lines["time"] = f"{self.time_column}, {counted(len(np.unique(self.time)), 'different value')}"
        if self.left_out:
            lines["left out"] = _first_few([f"{name} ({why})" for name, why in self.left_out.items()])
        dropped = f" ({self.n_dropped:,} more dropped for a missing target)" if self.n_dropped else ""
        title = f"{self.source}: {counted(self.n_rows, 'row')}{dropped}"
        return "\n".join([title, *(f"  {label:10}{text}" for label, text in lines.items())])
