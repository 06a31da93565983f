"""Warnings that an estimate or its interval may mislead."""

from collections.abc import Iterable

from fastboot._data import FEWEST_PERIODS, Rows, whole_periods
from fastboot._faults import warn
from fastboot.exceptions import EstimateWarning


def warn_of_estimates(warnings: Iterable[str]) -> tuple[str, ...]:
    """Give each as an `EstimateWarning`, and return them all for the result to keep."""
    texts = tuple(warnings)
    for text in texts:
        warn(text, EstimateWarning)
    return texts


def few_periods_warnings(rows: Rows) -> list[str]:
    """The warning, if there is one, that the rows have too few different times for an interval."""
    if rows.times is None or whole_periods(rows.times).max() + 1 >= FEWEST_PERIODS:
        return []
    return [
        f"time has only {rows.times.max() + 1:,} different values, or most rows share a few, so the intervals "
        "cannot allow in full for the change from one period to the next"
    ]
