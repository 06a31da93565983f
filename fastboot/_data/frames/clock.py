"""Time zones, written out as a table of offsets from UTC."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._cells import FIRST_DAY, LAST_DAY, Texts, written_offsets

SECONDS_A_DAY = 86_400
_MICROSECONDS_A_DAY = 86_400e6
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# A clock is known from 1900 to 2100, in weeks since 1970, but no further back from the first date than 30 years.
_FIRST_WEEK, _LAST_WEEK, _WEEKS_BEFORE = -3_653, 6_783, 1_565


@dataclass(frozen=True)
class Clock:
    """A time zone, in seconds: it is `offsets[i]` ahead of UTC after the first i of its `changes`.

    It is a table, so that a model reads a time alike on every machine, and in ONNX. If the times of training had no
    zone, it `is_wall`: each new time then counts by its own wall clock.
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

    def as_column(self, times: Array, texts: Texts) -> Any:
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
    ahead = (EPOCH + timedelta(seconds=second)).astimezone(zone).utcoffset()
    return int(ahead.total_seconds()) if ahead else 0


def offsets_in(zone: tzinfo, days: Doubles) -> Doubles:
    """How many seconds it is ahead of UTC at each time. Clocks change only on a quarter of an hour."""
    quarters = np.round(np.nan_to_num(days).clip(FIRST_DAY, LAST_DAY) * SECONDS_A_DAY) // 900
    distinct, inverse = np.unique(quarters, return_inverse=True)
    return np.array([_offset(zone, 900 * int(quarter)) for quarter in distinct.tolist()], np.float64)[inverse]


def _later(days: Doubles, seconds: Doubles) -> Doubles:
    """In whole microseconds, so that the days have the bits that the later time itself would give."""
    if not seconds.any():
        return days
    whole = np.floor(days)
    microseconds = np.round((days - whole) * _MICROSECONDS_A_DAY) + 1e6 * seconds
    carried, rest = np.divmod(microseconds, _MICROSECONDS_A_DAY)
    return np.where(seconds == 0, days, whole + carried + rest / _MICROSECONDS_A_DAY)
