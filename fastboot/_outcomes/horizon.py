"""The time at which a risk is judged: how it is read, its default, and what follow-up it needs."""

import datetime
from typing import Any

import numpy as np

from fastboot._arrays import Array, Doubles, Integers
from fastboot._checks import real_number
from fastboot._outcomes.follow_up import as_days
from fastboot.exceptions import InputError

Horizon = float | datetime.timedelta | datetime.date | np.timedelta64 | np.datetime64 | None
FEW_AT_HORIZON = 10


def usual_horizon(times: Doubles) -> float:
    """The median of these times of events, as a round number."""
    median = float(np.median(times)) or float(times.max())
    rounded = float(f"{median:.1e}")
    return rounded if times.min() <= rounded <= times.max() else median


def default_horizon(times: Doubles, events: Integers) -> float:
    horizon, last = usual_horizon(times[events == 1]) or float(times.max()), float(times.max())
    if horizon < last or (events != 1).any() or times.min() == last:
        return horizon
    # Every row has the event by then.
    return float(times[times < last].max()) or last / 2


def require_event_free(times: Doubles, events: Integers, horizon: float, name: str) -> None:
    if (events != 1).any() or horizon < times.max():
        return
    remedy = (
        f"give an earlier one, below {times.max():g}"
        if times.min() < times.max()
        else f"no earlier one would do, as {name} is {times.max():g} in every row"
    )
    raise InputError(f"every row has the event by the horizon of {horizon:g}, so all risks are 1; {remedy}")


def read_horizon(horizon: Any, origin: float | None, in_days: bool, name: str = "horizon") -> float:
    """A duration is in days, as times of that kind are."""
    if isinstance(horizon, datetime.timedelta | np.timedelta64):
        if not in_days:
            raise InputError(
                f"{name} is a duration, but the times are numbers in a unit that is not known; give a plain number "
                "in that unit"
            )
        # Only `astype` turns months and years into days.
        unit = None if isinstance(horizon, np.timedelta64) else "m8[us]"
        horizon = float(as_days(np.array(horizon, unit)))
    elif isinstance(horizon, datetime.date | np.datetime64):
        if origin is None:
            raise InputError(f"{name} is a date, but the times are not; give a length of time")
        horizon = float(as_days(np.array(horizon, "M8[us]"))) - origin
    return real_number(name, horizon, at_least=0)


def require_follow_up(targets: Array, horizon: float, name: str) -> None:
    """A Kaplan-Meier curve says nothing after its last row."""
    last = targets["time"].max()
    if horizon > last:
        raise InputError(
            f"the horizon of {horizon:g} is beyond follow-up, as {name} ends at {last:g}; give a horizon within it, in "
            "the same unit"
        )
