"""What `learning_curve` returns, and what it concludes."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fastboot._display import Cells, Passage
from fastboot._text import Interval, figure, number, shortened, span
from fastboot.assessment import Facts, public_fields

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class CurvePoint:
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
class Gain:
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

    @property
    def _is_sure(self) -> bool:
        return self.interval is not None and self.interval[0] > 0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LearningCurve(Facts):
    """The result of `learning_curve`: the held-out score at each number of training rows, and what it implies.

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
        The score of predictions unrelated to the target, or of a constant prediction if that is better.
    n_rows : int
        The number of rows in the table.
    n_groups : int or None
        The number of groups; None if no `groups` were given.
    n_copies : int
        The number of rows that were taken for copies of others.
    left_out : dict
        ``{column: reason}`` for the columns that screening left out. `keep` overrules it.
    task : str
        "classification" or "regression".
    classes : dict or None
        ``{label: number of rows}``; None for a quantity.
    positive : label or None
        The positive class; None unless there are two classes.
    learner : str
        The learner, written as Python code.
    schemes : tuple of str
        The resampling schemes, as text.
    seed : int
        The seed that was used. Given as `rng`, it reproduces the result.
    instruction_sets : tuple of str
        The processor instruction sets that trained the fits, such as "avx2". The last bits of a result depend on them.
    releases : tuple of str
        The releases of fastboot that did the work. There are several if a checkpoint was begun by another release.
    status : dict of str to int
        How many fits ended in each way: "converged", "max_iter", "stopped_early", "not_fitted" or "diverged".
    warnings : tuple of str
        The text of each warning that was given about the table or the estimates.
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
        gains = {
            label: one.estimate / one.n_rows for label, one in self.class_gains.items() if one.estimate > 0
        }
        return max(gains, key=gains.__getitem__) if gains and self.more_rows_help is not False else None

    @property
    def verdict(self) -> str:
        """In plain words, whether more rows would help, and of which class."""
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
        """Return the result as plain Python values.

        Returns
        -------
        dict
            The attributes by name, with `best_class` and `verdict`. Each point and each gain is a dict.
        """
        return public_fields(self) | {
            "points": [dataclasses.asdict(point) for point in self.points],
            "gain": dataclasses.asdict(self.gain),
            "class_gains": {label: dataclasses.asdict(gain) for label, gain in self.class_gains.items()},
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

    def _passages(self) -> list[Passage]:
        return [self._heading(), self._cells(), self._gain_cells() if self.class_gains else "", self.verdict]
