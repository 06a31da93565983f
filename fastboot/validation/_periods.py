"""Dividing the rows into periods, in the order of time, by a column of labels or of dates."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles, Indices, Integers
from fastboot._cells import Texts, name_key
from fastboot._checks import choice, listing
from fastboot._choices import PERIODS
from fastboot._data import (
    DATE,
    SECONDS_A_DAY,
    Clock,
    Columns,
    Features,
    by_position,
    frame_variables,
    zone_of,
)
from fastboot.exceptions import InputError, InputTypeError
from fastboot.validation._subgroups import numbered_levels, plain_number, rows_by_name

_MOST_PERIODS = 400
# Dates are cut into months, unless that would give fewer or more periods than these.
_FEWEST_CHOSEN, _MOST_CHOSEN = 3, 36
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = re.compile(
    r"(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    r"|(nov|dec)(ember)?)(?![a-z])"
)


class Periods(NamedTuple):
    """The `rows` of each period of the `column`. `unit` is one of PERIODS if that holds dates, and otherwise None."""

    column: str
    unit: str | None
    rows: dict[Any, Indices]


def period_column(by: Any, columns: Columns) -> int | None:
    """The position of the column that `by` names; None if there is none, but it is a length of period."""
    if isinstance(by, bool) or not isinstance(by, str | int | np.integer):
        raise InputTypeError(f"by must be the name of one column of X, got a {type(by).__name__}")
    alike = [name for name in columns.names if name_key(name) == name_key(str(by))]
    if str(by) in alike or len(alike) == 1:
        return columns.names.index(str(by) if str(by) in alike else alike[0])
    if by not in PERIODS:
        raise InputError(f"by names {by!r}, but the columns of X are {listing(columns.names, most=30)}")
    return None


def split_periods(by: Any, unit: str | None, columns: Columns, features: Features, rows: Indices) -> Periods:
    """The periods of the `rows`, each with the indices among them of its own. `features` are the model's columns."""
    unit = None if unit is None else choice("period", unit, PERIODS)
    if (position := period_column(by, columns)) is None:
        if unit not in (None, by):
            raise InputError(
                f"by is {by!r}, which is no column, and period is {unit!r}; by must name the dates"
            )
        position, unit = _only_dates(by, columns, features), by
    name, column = columns.names[position], columns.read(position)
    if (days := _days(columns, position, features)) is not None:
        unit = unit or (by if by in PERIODS else _usual_unit(days[rows]))
        names, indices = _calendar(days[rows], unit)
    elif unit is not None:
        raise InputError(f"period is for a column of dates, but {name!r} holds none that can be read")
    elif isinstance(column, Texts):
        names, indices = _in_order(column, rows, _declared_order(columns.column(position)))
    elif isinstance(column, np.ndarray):
        numbers, indices = _numbered(column[rows])
        names = list(map(bool if columns.is_boolean(position) else plain_number, numbers))
    else:
        raise InputError(f"by names {name!r}, which holds durations; give a column of dates or of periods")
    if not names:
        raise InputError(f"by names {name!r}, which is missing in every row")
    if days is not None and len(names) > _MOST_PERIODS:
        raise InputError(
            f"{name!r} has dates in {len(names):,} {unit}s; the limit is {_MOST_PERIODS}, so give a longer period"
        )
    is_text = days is None and isinstance(column, Texts)
    return Periods(name, unit, rows_by_name(name, names, indices, is_text, _MOST_PERIODS))


def _only_dates(unit: str, columns: Columns, features: Features) -> int:
    found = [at for at in range(columns.n_columns) if _days(columns, at, features, may_fail=True) is not None]
    if len(found) == 1:
        return found[0]
    if not found:
        raise InputError(
            f"by is {unit!r}, but there is no column of that name, and none of dates to cut into {unit}s; "
            f"the columns are {listing(columns.names, most=30)}"
        )
    names = [columns.names[at] for at in found]
    raise InputError(
        f"by is {unit!r}, but there are several columns of dates: {listing(names)}. Name one, as in by={names[0]!r}, "
        f"period={unit!r} (--by and --period)"
    )


def _days(columns: Columns, position: int, features: Features, may_fail: bool = False) -> Doubles | None:
    """Whole days since 1970 by the column's own clock, or None unless it holds dates. Text may spell them."""
    assert features.coding
    name, coding = columns.names[position], features.coding
    alone = Columns(by_position(columns.source)[:, [position]])
    try:
        is_written = isinstance(alone.read(0), Texts)
        # The model knows whether its own dates have the day first.
        if is_written and name in coding.names and coding.given[at := coding.names.index(name)].time == DATE:
            return np.floor(coding.given[at].clock.seconds(features.values[:, at]) / SECONDS_A_DAY)
        [variable] = frame_variables(alone, keep=(), warnings=[])
    except (TypeError, ValueError):
        if may_fail:
            return None
        raise
    if variable.is_unreadable_date and not may_fail and len(variable.levels) > _MOST_CHOSEN:
        raise InputError(
            f"{name!r} looks like dates, but cannot be read without a guess; write them as 2024-01-31"
        )
    if variable.kind != DATE:
        return None
    days = variable.values
    seconds = Clock.of(zone_of(alone.column(0)), days).seconds(days) + (variable.spelling.utc_offset or 0)
    return np.floor(seconds / SECONDS_A_DAY)


def _numbered(values: Doubles) -> tuple[Doubles, Integers]:
    distinct = np.unique(values[~np.isnan(values)])
    return distinct, np.where(np.isnan(values), -1, np.searchsorted(distinct, values))


def _calendar(days: Doubles, unit: str) -> tuple[list[Any], Integers]:
    """The periods' names, and each row's index among them. Weeks are ISO's."""
    distinct, of_rows = _numbered(days)
    dates: Array = distinct.astype(np.int64).astype("datetime64[D]")
    if unit == "week":
        names = ["{}-W{:02}".format(*date.isocalendar()) for date in dates.tolist()]
    elif unit == "quarter":
        names = [f"{date.year}-Q{(date.month + 2) // 3}" for date in dates.tolist()]
    else:
        names = np.datetime_as_string(dates.astype(f"datetime64[{unit[0].upper()}]")).tolist()
    index = {name: at for at, name in enumerate(dict.fromkeys(names))}
    return list(index), np.array([*(index[name] for name in names), -1])[of_rows]


def _usual_unit(days: Doubles) -> str:
    distinct = np.unique(days)
    counts = {unit: len(_calendar(distinct, unit)[0]) for unit in PERIODS}
    # Dates that each stand for a month or a week are periods already.
    if counts["month"] == counts["day"]:
        return "month"
    if counts["week"] == counts["day"] <= _MOST_CHOSEN:
        return "week"
    if counts["month"] < _FEWEST_CHOSEN:
        return "week" if counts["week"] >= _FEWEST_CHOSEN else "day"
    return next((unit for unit in ("month", "quarter") if counts[unit] <= _MOST_CHOSEN), "year")


def _declared_order(column: Any) -> bool:
    return bool(getattr(column.dtype, "ordered", False))


def _in_order(column: Texts, rows: Indices, is_declared: bool) -> tuple[list[Any], Integers]:
    """Labels such as "Q3 2023" and "March 2024" go by what they spell, and others by their first row."""
    names, indices = numbered_levels(column)
    indices, codes = indices[rows], column.codes[rows]
    used, firsts = np.unique(indices, return_index=True)
    used, firsts = used[used >= 0], firsts[used >= 0]
    keys: list[Any] = (codes[firsts] if is_declared else firsts).tolist()
    if not is_declared and all(spelt := [_time_key(str(names[index])) for index in used]):
        keys = spelt
    order = used[sorted(range(len(used)), key=keys.__getitem__)]
    ranks = np.full(len(names) + 1, -1)
    ranks[order] = np.arange(len(order))
    return [names[index] for index in order], ranks[indices]


def _time_key(label: str) -> list[int]:
    """Any year, then any month's name, then the other numbers. Beside a month, a lone number is its year."""
    numbers = re.findall(r"[0-9]{1,18}", label)
    months = [_MONTHS.index(found[0][:3]) for found in _MONTH_NAME.finditer(label.casefold())]
    years = [number for number in numbers if len(number) == 4 or (months and len(numbers) == 1)]
    return [*map(int, years), *months, *(int(number) for number in numbers if number not in years)]
