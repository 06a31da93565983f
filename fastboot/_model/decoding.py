"""From coded values back to a user's cells."""

import re
from typing import Any

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._data import DATE, Coding, ColumnCode, Features, by_position
from fastboot.exceptions import InputError

OTHER_LEVELS = "(other)"
_MICROSECONDS_A_DAY = 86_400e6
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def decoded(code: ColumnCode, values: Doubles) -> Array:
    """Numbers, dates, durations or the names of levels."""
    if code.levels is not None:
        names = np.array([*code.levels, OTHER_LEVELS, np.nan], object)
        known = np.where(values >= 0, values, len(code.levels))
        return names[np.where(np.isnan(values), -1, known).astype(np.intp)]
    if code.time:
        # A date in float64 days can hardly tell microseconds apart.
        step = 1000 if code.time == DATE else 1
        times = np.round(np.nan_to_num(values) * (_MICROSECONDS_A_DAY / step)).astype(np.int64) * step
        times[np.isnan(values)] = np.iinfo(np.int64).min  # NaT
        return times.view("M8[us]" if code.time == DATE else "m8[us]")
    return values.astype(bool) if code.boolean and np.isin(values, (0, 1)).all() else values


def with_source(values: Doubles, coding: Coding, like: Any) -> Features:
    """Coded rows with a table for a scikit-learn pipeline. `like` is a user's own, or None."""
    import pandas as pd

    columns = list(map(decoded, coding.given, coding.as_given(values).T))
    frame = pd.DataFrame(dict(enumerate(columns)))
    for position, code in enumerate(coding.given):
        if code.levels is not None:
            cells = [] if like is None else by_position(like)[:, position]
            frame[position] = _typed_as(code, frame[position], pd.Series(cells))
    labels = getattr(like, "columns", coding.names)
    return Features(values, coding, frame.set_axis(labels, axis=1) if coding.by_name else frame.to_numpy())


def _number_in(level: str) -> float | None:
    if level in ("False", "True"):
        return level == "True"
    if not _NUMBER.fullmatch(level):
        return None
    return int(level) if level.lstrip("-").isdigit() else float(level)


def _typed_as(code: ColumnCode, levels: Any, like: Any) -> Any:
    """A level's name is text, but a pipeline may know it as the number 3."""
    is_category = str(like.dtype) == "category"
    numbers = {level: _number_in(level) for level in code.levels or ()}
    if numbers and None not in numbers.values():
        if not len(cells := list(like.cat.categories if is_category else like.dropna())):
            raise InputError(
                f"the pipeline may know the levels of {code.name!r} as numbers or as text; first call "
                "contributions on rows that have some"
            )
        if not isinstance(cells[0], str):
            levels = levels.map(numbers)
    return levels.astype("category") if is_category else levels
