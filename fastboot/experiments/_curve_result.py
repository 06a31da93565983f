"""What `learning_curve` returns, and what it concludes."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fastboot._display import Block, Cells
from fastboot._text import Interval, figure, number, shortened, span
from fastboot.assessment import Facts, public_fields

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class CurvePoint:
    """The score of the learner when it is trained on so many rows.

    Attributes
    ----------
    n_rows : int
        The distinct rows that each fit was trained on.
    estimate : float
        The measure on held-out rows, which are the same at every point.
    interval : tuple of float, or None
        Its 95% interval.
    apparent : float
        The measure on the rows that each fit was trained on.
    """

    n_rows: int
    estimate: float
    interval: Interval | None
    apparent: float


@dataclass(frozen=True)
class Gain:
    """How much the measure improved when some rows were doubled, from half of them to all.

    Attributes
    ----------
    n_rows : int
        The rows that were added.
    estimate : float
        The improvement. It is positive for a better score, whichever way the measure runs.
    interval : tuple of float, or None
        Its paired 95% interval.
    """

    n_rows: int
    estimate: float
    interval: Interval | None

    @property
    def _is_sure(self) -> bool:
        return self.interval is not None and self.interval[0] > 0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LearningCurve(Facts):
    """What `learning_curve` returns.

    Attributes
    ----------
    measure : str
        The measure's name.
    points : tuple of CurvePoint
        From the fewest rows to the most.
    gain : Gain
        What the last doubling of all rows gave.
    class_gains : dict of label to Gain
        What doubling each class alone gave, for up to ten of the rarest. It is empty for a quantity.
    more_rows_help : bool or None
        True if that gain is beyond chance and at least 2% of the score's lead over `no_skill`. Otherwise False if
        its whole interval is under 5% of that lead, and None if these rows cannot tell.
    no_skill : float
        The score of answers unrelated to the target, or of a constant answer if that is better.
    n_rows, n_groups, n_copies, task, classes, positive, learner, schemes, seed, status, warnings
        What was studied and how; `status` counts the ways in which the fits ended.
    instruction_sets, releases : tuple of str
        Those that did the work.
    """

    measure: str
    points: tuple[CurvePoint, ...]
    gain: Gain
    class_gains: dict[Any, Gain]
    more_rows_help: bool | None
    no_skill: float
    _n_trained: int

    @property
    def best_class(self) -> Any:
        """The class whose rows gained most, row for row; None if none gained, or if more rows would not help."""
        gains = {
            label: one.estimate / one.n_rows for label, one in self.class_gains.items() if one.estimate > 0
        }
        return max(gains, key=gains.__getitem__) if gains and self.more_rows_help is not False else None

    @property
    def verdict(self) -> str:
        """Whether more rows would help, and of which class."""
        if math.isnan(self.gain.estimate):
            return f"Nothing can be said of more rows, as {self.measure} is undefined on the held-out rows."
        opening, ending = {
            True: ("More rows would help.", "The next doubling usually gives less."),
            False: ("More rows would help little.", "Other columns, or another learner, may do more."),
            None: (
                "More rows may help, but the gain so far could be chance."
                if self.gain.estimate > 0
                else "These rows cannot tell whether more would help.",
                "",
            ),
        }[self.more_rows_help]
        doubling = (
            f"Going from {self._n_trained - self.gain.n_rows:,} rows to {self._n_trained:,} gained "
            f"{figure(self.gain)} in {self.measure}."
        )
        return " ".join(filter(None, [opening, doubling, ending, self._class_advice()]))

    def _class_advice(self) -> str:
        if (label := self.best_class) is None:
            return ""
        gain = self.class_gains[label]
        doubt = "" if gain._is_sure else ", which may be chance"
        return (
            f"Row for row, the class {label!r} {'is' if gain._is_sure else 'seems'} worth most: its last "
            f"{gain.n_rows:,} rows gained {figure(gain)}{doubt}."
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes by name, with `best_class` and `verdict`."""
        return public_fields(self) | {
            "points": [dataclasses.asdict(point) for point in self.points],
            "gain": dataclasses.asdict(self.gain),
            "class_gains": {label: dataclasses.asdict(gain) for label, gain in self.class_gains.items()},
            "best_class": self.best_class,
            "verdict": self.verdict,
        }

    def to_frame(self) -> pd.DataFrame:
        """Return a line for each point: `n_rows`, `estimate`, `low`, `high` and `apparent`."""
        import pandas as pd

        lines = [
            [one.n_rows, one.estimate, *(one.interval or [math.nan] * 2), one.apparent] for one in self.points
        ]
        return pd.DataFrame(lines, columns=["n_rows", "estimate", "low", "high", "apparent"])

    def _cells(self) -> Cells:
        like = max((abs(one.estimate) for one in self.points if math.isfinite(one.estimate)), default=None)
        return ["rows trained on", f"held-out {self.measure}", "95% interval", "on its own rows"], [
            [
                f"{one.n_rows:,}",
                number(one.estimate, like=like),
                span(one.interval, like=like),
                number(one.apparent, like=like),
            ]
            for one in self.points
        ]

    def _gain_cells(self) -> Cells:
        gains = [("all", self.gain), *((shortened(label), one) for label, one in self.class_gains.items())]
        like = max((abs(end) for _, one in gains for end in one.interval or ()), default=None)
        return ["rows doubled", "added", "gain", "95% interval"], [
            [name, f"{one.n_rows:,}", number(one.estimate, like=like), span(one.interval, like=like)]
            for name, one in gains
        ]

    def _blocks(self) -> list[Block]:
        return [self._heading(), self._cells(), self._gain_cells() if self.class_gains else "", self.verdict]
