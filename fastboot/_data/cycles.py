"""The hour, weekday and month of dates, which are given as days since 1970 in UTC.

They are categories. As numbers they would leave the date's own trend to follow the seasons, which it cannot foretell.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles
from fastboot._cells import FIRST_DAY, LAST_DAY, Texts, written_offsets

HOUR, WEEKDAY, MONTH = "hour", "weekday", "month"
SECONDS_A_DAY = 86_400
_MICROSECONDS_A_DAY = 86_400e6
# Over fewer days, a cycle could not be told from the trend, and would repeat it in later rows.
_FEWEST_DAYS = {HOUR: 2, WEEKDAY: 14, MONTH: 450}
_STEPS = {
    HOUR: tuple(map(str, range(24))),
    WEEKDAY: ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    MONTH: ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
}
# How many steps may share a level.
_WIDTHS = {HOUR: (1, 2, 3, 4), WEEKDAY: (1,), MONTH: (1, 2, 3)}
_ROWS_A_LEVEL = 15
_SHORTEST_MONTH = 28
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# A clock is known from 1900 to 2100, in weeks since 1970, but no further back from the first date than 30 years.
_FIRST_WEEK, _LAST_WEEK, _WEEKS_BEFORE = -3_653, 6_783, 1_565


@dataclass(frozen=True)
class Clock:
    """A time zone, in seconds: it is `offsets[i]` ahead of UTC once i of its `changes` since 1970 have come.

    It is spelt out, so that a model reads a time alike on every machine, and in ONNX. If the times of training had
    no zone, it `is_wall`, and days count by whatever clock a time is given in.
    """

    name: str = "UTC"
    changes: tuple[int, ...] = ()
    offsets: tuple[int, ...] = (0,)
    is_wall: bool = False

    @classmethod
    def of(cls, zone: tzinfo | None, days: Doubles) -> Clock:
        if zone is None or np.isnan(days).all():
            return cls("", is_wall=True)
        offset = partial(_offset, zone)
        first = int(np.clip(np.nanmin(days) // 7 - _WEEKS_BEFORE, _FIRST_WEEK, _LAST_WEEK - 1))
        weeks = [week * 7 * SECONDS_A_DAY for week in range(first, _LAST_WEEK)]
        changes, offsets = [], [offset(weeks[0])]
        for before, after in pairwise(weeks):
            if offset(after) != offsets[-1]:
                while after - before > 1:
                    middle = (before + after) // 2
                    before, after = (middle, after) if offset(middle) == offsets[-1] else (before, middle)
                changes.append(after)
                offsets.append(offset(after))
        return cls(str(zone), tuple(changes), tuple(offsets))

    def seconds(self, days: Doubles) -> Doubles:
        """Local time in whole seconds since 1970. Rounding undoes that of the days, or 9:00 might fall in hour 8."""
        seconds = np.round(days * SECONDS_A_DAY)
        return seconds + np.take(self.offsets, np.searchsorted(self.changes, seconds, "right"))

    @property
    def local_changes(self) -> Doubles:
        """The `changes` in local time. An hour that is skipped or repeated keeps the earlier offset."""
        return np.add(self.changes, np.maximum(self.offsets[:-1], self.offsets[1:]), dtype=np.float64)

    def read(self, days: Doubles, offsets: Doubles) -> Doubles:
        """Count new times as training did. Those that have `offsets`, in seconds, are in UTC; the others have NaN."""
        return _later(days, self._shifts(np.round(days * SECONDS_A_DAY), offsets))

    def as_column(self, times: NDArray[Any], texts: Texts) -> Any:
        """A frame's column for the `times` of a file's `texts`. A bare time in UTC would be taken for a local one."""
        import pandas as pd

        if self == Clock() or np.isnan(offsets := written_offsets(texts)).all():
            return times
        times = times + self._shifts(times.astype("M8[s]").astype(np.float64), offsets).astype("m8[s]")
        return times if self.is_wall else pd.DatetimeIndex(times, tz="UTC").array

    def _shifts(self, seconds: Doubles, offsets: Doubles) -> Doubles:
        if self.is_wall:
            return np.nan_to_num(offsets)
        n_changes = np.searchsorted(self.local_changes, seconds, "right")
        return np.where(np.isnan(offsets), -np.take(self.offsets, n_changes), 0.0)


def _offset(zone: tzinfo, second: int) -> int:
    ahead = (_EPOCH + timedelta(seconds=second)).astimezone(zone).utcoffset()
    return int(ahead.total_seconds()) if ahead else 0


def offsets_in(zone: tzinfo, days: Doubles) -> Doubles:
    """How many seconds it is ahead of UTC at each time. Clocks change only on a quarter of an hour."""
    quarters = np.round(np.nan_to_num(days).clip(FIRST_DAY, LAST_DAY) * SECONDS_A_DAY) // 900
    distinct, places = np.unique(quarters, return_inverse=True)
    return np.array([_offset(zone, 900 * int(quarter)) for quarter in distinct.tolist()], np.float64)[places]


def _later(days: Doubles, seconds: Doubles) -> Doubles:
    """In whole microseconds, so that the days have the bits that the later time itself would give."""
    if not seconds.any():
        return days
    whole = np.floor(days)
    carried, rest = np.divmod(
        np.round((days - whole) * _MICROSECONDS_A_DAY) + 1e6 * seconds, _MICROSECONDS_A_DAY
    )
    return np.where(seconds == 0, days, whole + carried + rest / _MICROSECONDS_A_DAY)


def places_in_cycle(cycle: str, n_levels: int, seconds: Doubles) -> Doubles:
    """Which of its `n_levels` equal stretches each local time lies in, from midnight, Monday or January."""
    is_missing = np.isnan(seconds)
    whole = np.where(is_missing, 0, seconds).astype(np.int64)
    if cycle == HOUR:
        steps = whole // 3600
    elif cycle == WEEKDAY:
        steps = whole // SECONDS_A_DAY + 3
    else:
        steps = (whole // SECONDS_A_DAY).astype("M8[D]").astype("M8[M]").astype(np.int64)
    period = len(_STEPS[cycle])
    return np.where(is_missing, np.nan, steps % period * n_levels // period)


def cycles_shown(seconds: Doubles) -> dict[str, tuple[str, ...]]:
    """The levels of each cycle that these local times go round often enough, and stop at several places of."""
    if not len(seconds := seconds[~np.isnan(seconds)]):
        return {}
    # A few stray dates do not make the span longer.
    first, last = np.quantile(seconds, [0.02, 0.98]) / SECONDS_A_DAY
    shown = {cycle: _levels(cycle, seconds) for cycle, days in _FEWEST_DAYS.items() if last - first >= days}
    # A date that stands for its month or year falls on some weekday, which means nothing.
    if WEEKDAY in shown and np.diff(np.unique(seconds // SECONDS_A_DAY)).min() >= _SHORTEST_MONTH:
        del shown[WEEKDAY]
    return {cycle: levels for cycle, levels in shown.items() if levels}


def _levels(cycle: str, seconds: Doubles) -> tuple[str, ...]:
    """As fine as the rows can pin down, since each level adds noise where the target has no such cycle."""
    steps = _STEPS[cycle]
    by_step = np.bincount(places_in_cycle(cycle, len(steps), seconds).astype(np.intp), minlength=len(steps))
    for width in _WIDTHS[cycle]:
        counts = by_step.reshape(-1, width).sum(axis=1)
        if (
            len(seconds) >= _ROWS_A_LEVEL * np.count_nonzero(counts)
            and len(seconds) - counts.max() >= _ROWS_A_LEVEL
        ):
            ends = zip(steps[::width], steps[width - 1 :: width], strict=True)
            return steps if width == 1 else tuple(map(" to ".join, ends))
    return ()
