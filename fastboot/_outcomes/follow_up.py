"""`Surv`: each row's time of follow-up, and how it ended."""

from __future__ import annotations

import datetime
from typing import Any, Self

import numpy as np

from fastboot._arrays import (
    Array,
    Doubles,
    VectorLike,
    as_array,
    as_vector,
    described,
    is_missing,
    not_negative,
)
from fastboot._checks import offers, plain
from fastboot._outcomes.regression import spelt_numbers
from fastboot.exceptions import InputError, InputTypeError

_MICROSECONDS_A_DAY = 86_400e6


def as_days(times: Array) -> Doubles:
    """Numbers as they are, durations in days, and dates in days from 1970."""
    if times.dtype.kind not in "mM":
        return np.asarray(times, np.float64)
    return np.asarray(times).astype(f"{times.dtype.kind}8[us]").astype(np.int64) / _MICROSECONDS_A_DAY


def _read_times(name: str, values: VectorLike, n_rows: int | None = None) -> Array:
    """Float64 numbers, or NumPy's durations or dates."""
    array = as_array(name, values)
    first = (
        next((cell for cell in array.flat if not is_missing(cell)), None)
        if array.dtype.kind in "OTU"
        else None
    )
    if isinstance(first, str) and (numbers := spelt_numbers(as_vector(name, values, n_rows))) is not None:
        return numbers
    if isinstance(first, str | datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64):
        array = _parsed_times(name, array, isinstance(first, datetime.timedelta | np.timedelta64))
    if array.dtype.kind not in "mM":
        return as_vector(name, values, n_rows).astype(np.float64)
    as_vector(
        name, np.where(np.isnat(array), np.nan, 0), n_rows
    )  # It refuses a wrong shape, or a missing cell.
    return array.ravel().astype(f"{array.dtype.kind}8[us]")


def _parsed_times(name: str, cells: Array, are_durations: bool) -> Array:
    import pandas as pd

    parsed: Array
    if are_durations:
        parsed = pd.to_timedelta(cells.ravel(), errors="coerce").to_numpy()
    else:
        parsed = (
            pd.to_datetime(cells.ravel(), errors="coerce", utc=True, format="ISO8601")
            .tz_localize(None)
            .to_numpy()
        )
    for row in np.flatnonzero(np.isnat(parsed)).tolist():
        if not is_missing(cell := plain(cells.flat[row])) and cell is not pd.NaT:
            raise InputTypeError(
                f"{name} must hold numbers, durations, or dates written as YYYY-MM-DD, but is {cell!r} in row {row} "
                "(counting from 0)"
            )
    return parsed.reshape(cells.shape)


class Surv(np.recarray[Any, Any]):
    """Each row's time of follow-up and how it ended: the `y` of a survival model.

    It is a NumPy record array with the fields `time` and `event`, so it can be indexed and split like any `y`. A
    structured array from scikit-survival may be given in its place.

    Parameters
    ----------
    time : array of shape (n_rows,)
        The time to the event or to censoring, in any unit. Zeros and ties are fine. Durations are read as days. Dates
        are counted in days from `start` or, without it, from the earliest.
    event : array of shape (n_rows,)
        0 for a censored row, 1 for the event, and 2 and up for competing events. It may also be booleans, 1 for
        censored and 2 for the event as in R, or words such as "alive" and "dead". Where the labels leave it open, the
        job's `positive` names the event.
    start : date or array of shape (n_rows,), optional
        The date on which each row's follow-up began, if `time` holds dates.

    Raises
    ------
    ValueError, TypeError
        For a time that is missing or negative, or an event that is missing. The message names the row.

    Examples
    --------
    >>> import fastboot as fb
    >>> y = fb.Surv([2.5, 4.0, 0.5], ["dead", "alive", "dead"])
    >>> y.time[:2]
    array([2.5, 4. ])
    """

    # What messages call the fields. A part of the array has neither these names nor the index of pandas.
    _time_name, _event_name, _index = "time", "event", None

    def __new__(
        cls, time: VectorLike, event: VectorLike, start: VectorLike | datetime.date | None = None
    ) -> Self:
        time_name, event_name = described("time", time), described("event", event)
        indexed: list[Any] = [values for values in (time, event, start) if offers(values, "index", "iloc")]
        if not all(
            values.index.equals(indexed[0].index) for values in indexed[1:] if len(values) == len(indexed[0])
        ):
            raise InputError("time and event have different index labels, so their rows cannot be paired")
        times = _read_times(time_name, time)
        events = as_vector(event_name, event, len(times))
        if start is not None:
            starts = np.full(len(times), start) if np.ndim(start) == 0 else start  # type: ignore[arg-type]
            starts = _read_times(described("start", start), starts, len(times))  # type: ignore[arg-type]
            if times.dtype.kind != "M" or starts.dtype.kind != "M":
                raise InputError(
                    "start is for times that are dates, and must hold dates; late entry is not supported"
                )
            times, time_name = times - starts, f"the time from {described('start', start)} to {time_name}"
        if times.dtype.kind != "M":
            times = not_negative(time_name, as_days(times))
        y = np.rec.fromarrays([times, events], [("time", times.dtype), ("event", events.dtype)]).view(cls)
        y._time_name, y._event_name, y._index = time_name, event_name, indexed[0].index if indexed else None
        return y

    @property
    def _holds_dates(self) -> bool:
        return self.dtype["time"].kind == "M"


def is_censored(y: Any) -> bool:
    """Whether it is a `Surv`, or any other array of records."""
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def as_surv(y: Any, n_rows: int | None = None) -> Surv:
    """scikit-survival's records have the event first, as booleans, and any names."""
    if not is_censored(y):
        raise InputError(f"y must be Surv(time, event) for a survival model, got a {type(y).__name__}")
    if len(names := y.dtype.names) != 2 or y.ndim != 1:
        raise InputError(
            f"y must have one record of a time and an event for each row, got the fields {names}"
        )
    if n_rows is not None and len(y) != n_rows:
        raise InputError(f"y has {len(y)} values, but there are {n_rows} rows")
    if isinstance(y, Surv):
        return y
    is_event_first = (
        y.dtype[0].kind in "bU" or names[1].casefold() == "time" or names[0].casefold() in ("event", "status")
    )
    return Surv(y[names[is_event_first]], y[names[not is_event_first]])
