"""A value with its confidence interval: what every job reports."""

import math
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

from fastboot._confidence import INTERVAL_LABEL, LEVEL
from fastboot._text import Interval, span


def public_fields(result: Any, *but: str) -> dict[str, Any]:
    return {name: value for name, value in vars(result).items() if name[0] != "_" and name not in but}


def grouped(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, list[Any]]:
    """{key: its values}, in the order of the pairs, so that one note can serve several results."""
    groups: dict[Any, list[Any]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


class Uncertainty(NamedTuple):
    """An interval and any standard error behind it, or the `reason` that there is no interval."""

    interval: Interval | None = None
    standard_error: float | None = None
    reason: str | None = None


class IntervalEstimate:
    """The base of every reported value that has an interval.

    A subclass is a frozen dataclass. It lists `estimate` and `interval` among its own fields, since their order is
    that of its constructor and of its JSON.
    """

    estimate: float
    interval: Interval | None
    #: Why there is no interval, if there is none and the cause is known.
    reason: str | None = None
    #: The confidence level of `interval`.
    level: ClassVar[float] = LEVEL

    def to_dict(self) -> dict[str, Any]:
        """Return the estimate as plain Python values.

        Returns
        -------
        dict
            The attributes by name.
        """
        return public_fields(self)

    @property
    def _ends(self) -> Interval:
        """The interval, or two NaNs, for a table or a plot."""
        return self.interval or (math.nan, math.nan)

    def _side_of(self, value: float) -> int:
        """1 if the interval lies above `value`, and -1 if below. It is 0 if it holds `value`, or there is none."""
        low, high = self._ends
        return int(low > value) - int(high < value)

    def _interval_text(self, ends_as_text: Callable[[Interval], str] = span) -> str:
        if self.interval is None:
            return f"no interval: {self.reason}"
        return f"{INTERVAL_LABEL} {ends_as_text(self.interval)}"
