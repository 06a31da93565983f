"""The hour, weekday and month of dates, which are given as days since 1970 in UTC.

They are categories. As numbers they would leave the date's own trend to follow the seasons, which it cannot foretell.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise

import numpy as np

from fastboot._data.arrays import Doubles

HOUR, WEEKDAY, MONTH = "hour", "weekday", "month"
SECONDS_A_DAY = 86_400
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

    It is spelt out, so that a model reads a time alike on every machine, and in ONNX.
    """

    name: str = "UTC"
    changes: tuple[int, ...] = ()
    offsets: tuple[int, ...] = (0,)

    @classmethod
    def of(cls, zone: tzinfo | None, days: Doubles) -> Clock:
        if zone is None or np.isnan(days).all():
            return cls()

        def offset(second: int) -> int:
            ahead = (_EPOCH + timedelta(seconds=second)).astimezone(zone).utcoffset()
            return int(ahead.total_seconds()) if ahead else 0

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
