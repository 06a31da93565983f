"""`Surv`: each row's time of follow-up, and how it ended."""

from __future__ import annotations

import datetime
from typing import Any, Self, cast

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
from fastboot._outcomes.event_words import names_censoring
from fastboot._outcomes.regression import spelt_numbers
from fastboot.exceptions import InputError, InputTypeError


def as_days(times: Array) -> Doubles:
    """Numbers as they are, durations in days, and dates in days from 1970."""
    if times.dtype.kind not in "mM":
        return np.asarray(times, np.float64)
    days: Doubles = np.asarray(times).astype(f"{times.dtype.kind}8[us]").view("m8[us]") / np.timedelta64(
        1, "D"
    )
    return days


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
        job's `positive` names the event. A flag with a name such as "censored" or "CNSR" always leaves it open.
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

    # What messages call the fields, and whether the times were durations or dates, so that their unit is known.
    _time_name, _event_name, _in_days = "time", "event", False
    # That of pandas, which a part of the array does not have.
    _index = None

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
        in_days = times.dtype.kind in "mM"
        if times.dtype.kind != "M":
            times = not_negative(time_name, as_days(times))
        y = np.rec.fromarrays([times, events], [("time", times.dtype), ("event", events.dtype)]).view(cls)
        y._time_name, y._event_name, y._index = time_name, event_name, indexed[0].index if indexed else None
        y._in_days = in_days
        return y

    def __array_finalize__(self, whole: Any) -> None:
        """The event's name and the unit decide how it is read, so a part must keep them."""
        super().__array_finalize__(whole)
        if isinstance(whole, Surv):
            vars(self).update(whole._description)

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        """So must cohorts that are joined, which NumPy would return as plain records."""
        result = super().__array_function__(func, types, args, kwargs)
        parts = args[0] if func is np.concatenate and args else ()
        if not len(parts) or not all(isinstance(part, Surv) for part in parts):
            return result
        joined = result.view(Surv)
        vars(joined).update(max(parts, key=lambda part: names_censoring(part._event_name))._description)
        joined._in_days = all(part._in_days for part in parts)
        return joined

    def __reduce__(self) -> tuple[Any, ...]:
        make, arguments, state = cast(tuple[Any, ...], super().__reduce__())
        return make, arguments, (state, self._description)

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state[0])
        vars(self).update(state[1])

    @property
    def _description(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("_time_name", "_event_name", "_in_days")}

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
    event = names[not is_event_first]
    records = Surv(y[names[is_event_first]], y[event])
    # scikit-survival's booleans are true for the event, even in its tables that call them "cens" or "censor_d".
    is_settled = y.dtype[0].kind == "b" and event.casefold().partition("_")[0] in ("cens", "censor")
    if names_censoring(event) and not is_settled:
        records._event_name = f"column {event!r}"
    return records
