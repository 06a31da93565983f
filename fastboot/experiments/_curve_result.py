"""What `learning_curve` returns, and what it concludes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fastboot._display import Cells, Passage
from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL, IntervalEstimate, public_fields
from fastboot._text import Interval, figure, number, shortened, span
from fastboot.assessment import RunDetails

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class CurvePoint(IntervalEstimate):
    """One point of a learning curve: the learner's score when it is trained on so many rows.

    Attributes
    ----------
    n_rows : int
        The number of distinct rows that a fit was trained on, on average.
    estimate : float
        The measure on held-out rows, which are the same at every point.
    interval : tuple of float, or None
        Its 95% interval, as (low, high).
    apparent : float
        The mean of the measure on the rows that each fit was trained on.
    """

    n_rows: int
    estimate: float
    interval: Interval | None
    apparent: float


@dataclass(frozen=True)
class Gain(IntervalEstimate):
    """How much the held-out score improved when the training rows, or one class's, went from half to all.

    Attributes
    ----------
    n_rows : int
        The number of rows that were added.
    estimate : float
        The improvement. It is positive for a better score, whichever way the measure runs.
    interval : tuple of float, or None
        Its paired 95% interval, as (low, high).
    """

    n_rows: int
    estimate: float
    interval: Interval | None


@shared_parameters(RunDetails)
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LearningCurve(RunDetails):
    """The result of `learning_curve`: the out-of-fold score at each number of training rows, and what it implies.

    Attributes
    ----------
    measure : str
        The measure's name.
    points : tuple of CurvePoint
        The curve, from the fewest rows to the most.
    gain : Gain
        The score with all training rows against that with half of them.
    class_gains : dict of label to Gain
        The score with all training rows against that with one class halved, for up to ten of the rarest classes. It is
        empty for a quantity.
    more_rows_help : bool or None
        True if the interval of `gain` is above 0, and its estimate is at least 2% of the score's lead over `no_skill`.
        Otherwise False if its whole interval is under 5% of that lead, and None if these rows cannot tell.
    no_skill : float
        The score of predictions unrelated to the target, or of the null model if that is better.
    n_rows, n_groups, n_copies, left_out, task, horizon, classes, positive, learner, schemes, seed
    instruction_sets, releases, status, warnings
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
        """The label of the class whose rows gained most, row for row.

        It is None if no class gained, or if `more_rows_help` is False.
        """
        per_row = {label: gain.estimate / gain.n_rows for label, gain in self.class_gains.items()}
        gained = [label for label in per_row if per_row[label] > 0]
        return None if self.more_rows_help is False else max(gained, key=per_row.__getitem__, default=None)

    @property
    def verdict(self) -> str:
        """In plain words, whether more rows would help, and of which class."""
        if math.isnan(self.gain.estimate):
            return f"Nothing can be said of more rows, as {self.measure} is undefined on the held-out rows."
        doubling = (
            f"Going from {self._n_trained - self.gain.n_rows:,} rows to {self._n_trained:,} gained "
            f"{figure(self.gain)} in {self.measure}."
        )
        if self.more_rows_help:
            text = f"More rows would help. {doubling} The next doubling usually gives less."
        elif self.more_rows_help is False:
            text = f"More rows would help little. {doubling} Other columns, or another learner, may do more."
        elif self.gain.estimate > 0:
            text = f"More rows may help, but the gain so far could be chance. {doubling}"
        else:
            text = f"These rows cannot tell whether more would help. {doubling}"
        if (label := self.best_class) is None:
            return text
        gain = self.class_gains[label]
        verb, caveat = ("is", "") if gain._side_of(0) > 0 else ("seems", ", which may be chance")
        return (
            f"{text} Row for row, the class {label!r} {verb} worth most: its last {gain.n_rows:,} rows gained "
            f"{figure(gain)}{caveat}."
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values.

        Returns
        -------
        dict
            The attributes by name, with `best_class` and `verdict`. Each point and each gain is a dict.
        """
        return public_fields(self) | {
            "points": [point.to_dict() for point in self.points],
            "gain": self.gain.to_dict(),
            "class_gains": {label: gain.to_dict() for label, gain in self.class_gains.items()},
            "best_class": self.best_class,
            "verdict": self.verdict,
        }

    def to_frame(self) -> pd.DataFrame:
        """Return the curve as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each point, with `n_rows`, the held-out `estimate`, its interval's `low` and `high`, and
            `apparent`, the score on the training rows.
        """
        import pandas as pd

        lines = [[point.n_rows, point.estimate, *point._ends, point.apparent] for point in self.points]
        return pd.DataFrame(lines, columns=["n_rows", "estimate", "low", "high", "apparent"])

    def _cells(self) -> Cells:
        estimates = [point.estimate for point in self.points]
        like, lines = max(map(abs, filter(math.isfinite, estimates)), default=None), []
        for point in self.points:
            held_out = number(point.estimate, like=like), span(point.interval, like=like)
            lines.append([f"{point.n_rows:,}", *held_out, number(point.apparent, like=like)])
        return ["rows trained on", f"out-of-fold {self.measure}", INTERVAL_LABEL, "on training rows"], lines

    def _gain_cells(self) -> Cells:
        gains = [("all", self.gain), *((shortened(label), gain) for label, gain in self.class_gains.items())]
        like = max((abs(end) for _, gain in gains for end in gain.interval or ()), default=None)
        return ["rows doubled", "added", "gain", INTERVAL_LABEL], [
            [name, f"{gain.n_rows:,}", number(gain.estimate, like=like), span(gain.interval, like=like)]
            for name, gain in gains
        ]

    def _passages(self) -> list[Passage]:
        return [self._heading(), self._cells(), self._gain_cells() if self.class_gains else "", self.verdict]
