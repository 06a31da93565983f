"""The hour, weekday and month of dates, which are given as days since 1970 in UTC.

They are categories. As numbers they would leave the date's own trend to follow the seasons, which it cannot foretell.
"""

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data.frames.clock import SECONDS_A_DAY

HOUR, WEEKDAY, MONTH = "hour", "weekday", "month"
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
    """The levels of each cycle that these local times span several times over, and in which they vary."""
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
        has_enough_rows = len(seconds) >= _ROWS_A_LEVEL * np.count_nonzero(counts)
        if has_enough_rows and len(seconds) - counts.max() >= _ROWS_A_LEVEL:
            ends = zip(steps[::width], steps[width - 1 :: width], strict=True)
            return steps if width == 1 else tuple(map(" to ".join, ends))
    return ()
