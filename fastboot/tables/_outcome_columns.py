"""Check the columns that go with a target, in training and in new rows alike: the event, the start and the exposure.

Each is a series with its column's name. `lines` (n_rows,) are the rows' lines in the file.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._outcomes import Surv, as_days
from fastboot.exceptions import InputError
from fastboot.tables._lines import naming_lines, refuse_rows

if TYPE_CHECKING:
    import pandas as pd

_MOST_FLAG_VALUES = 3


def checked_exposure(lines: Array, exposure: pd.Series) -> Doubles:
    """Durations are in days."""
    what, values = f"the exposure {exposure.name!r}", exposure.to_numpy()
    if values.dtype.kind == "M":
        raise InputError(f"{what} must hold numbers or durations, such as years at risk, but has dates")
    refuse_rows(what, "missing", lines, exposure.isna().to_numpy(), "; every row needs one")
    refuse_rows(what, "negative", lines, (values := as_days(values)) < 0)
    return values


def checked_follow_up(lines: Array, time: pd.Series, event: pd.Series, start: pd.Series | None) -> Surv:
    """Rows that lack a part are refused: they are mostly censored, so dropping them would overstate the risk."""
    advice = "; a censored row needs the time at which it was last seen"
    refuse_rows(f"the time {time.name!r}", "missing", lines, time.isna().to_numpy(), advice)
    advice = "; every row must say whether it had the event or was censored"
    refuse_rows(f"the event {event.name!r}", "missing", lines, event.isna().to_numpy(), advice)
    if start is not None:
        refuse_rows(f"the start {start.name!r}", "missing", lines, start.isna().to_numpy())
        for dates in (time, start):
            if dates.dtype.kind != "M":
                raise InputError(
                    f"--start is for times that are dates, but column {dates.name!r} holds no dates; write a "
                    "spreadsheet's day numbers as YYYY-MM-DD. Late entry, as from an age, is not supported"
                )
    if _look_swapped(time, event):
        raise InputError(
            f"the time {time.name!r} has only {time.nunique()} different values, and the event {event.name!r} has "
            f"{event.nunique():,}. Are they swapped? --target is the time, and --event says how it ended"
        )
    with naming_lines(lines):
        return Surv(time, event, start)


def _look_swapped(time: pd.Series, event: pd.Series) -> bool:
    """A few whole times could otherwise pass for competing events."""
    is_flag = time.dtype.kind == "f" and np.isin(time, range(_MOST_FLAG_VALUES)).all()
    return bool(is_flag and event.nunique() > _MOST_FLAG_VALUES + 1)
