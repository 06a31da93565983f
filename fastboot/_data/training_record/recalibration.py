"""What a model remembers of being recalibrated."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fastboot._display import Cells, Passage, Shown
from fastboot._text import Serious, counted, number, percent, printable, span
from fastboot.exceptions import InputError


@dataclass(frozen=True, repr=False, kw_only=True)
class RecalibrationRecord(Shown):
    """What one call of `Model.recalibrate` changed. A model lists these as `recalibrations`, and its file keeps them.

    Print it for a summary. Its figures for "after" are of the rows that the line was fitted to, and so are no
    validation.

    Attributes
    ----------
    n_rows : int
        The number of rows that were used.
    n_events : int or None
        Those of the rarer of two classes, or with the event by the horizon; with weights, as many of equal weight as
        they are worth. None for other outcomes.
    scale : str
        What the line acts on, such as "log hazard ratio". A new one is `intercept` + `slope` x the old one.
    intercept : float or tuple of float
        With many classes there is one for each, and they sum to 0. A survival model's is that of the event's hazard,
        over the average hazard of training.
    slope : float
        It is below 1 if the old predictions were too extreme.
    slope_interval : tuple of float, or None
        Wald's 95% interval. None if only the level was moved, and for a quantity's model of mae, rmsle or mape.
    factor : float or None
        What every prediction was multiplied by, if that is all that changed: as when a count or an amount is rebased
        with ``slope=False``.
    factor_interval : tuple of float, or None
        Wald's 95% interval, where `factor` is a count's or an amount's observed over expected. It allows for
        overdispersion and for groups.
    classes : tuple of str
        The labels of many classes, in the order of the tuples here; otherwise empty.
    prediction : str
        What the model predicts, in words.
    observed, mean_before, mean_after : float or tuple of float
        The rows' observed share, risk, rate or mean, and their mean prediction by the old model and by the new.
    measure : str
        The name of the loss, or of the measure that the model aims at.
    loss_before, loss_after : float or None
        Its value on the rows; None where it is undefined.
    threshold_before, threshold_after : float or None
        Each model's `threshold`.
    changed_decisions : float or None
        The share of the rows that the two models decide differently; None if they decide nothing.
    calibration : tuple of tuple of float
        (observed, before, after) in up to ten equal bins of the prediction.
    changes : tuple of str
        What else was changed, in sentences.
    warnings : tuple of str
        The text of each warning that was given.

    See Also
    --------
    fastboot.plots.recalibration_curve : Draw the calibration before and after.
    fastboot.report.write_report : Write it as a page.
    """

    n_rows: int
    n_events: int | None
    scale: str
    intercept: float | tuple[float, ...]
    slope: float
    slope_interval: tuple[float, float] | None
    factor: float | None
    factor_interval: tuple[float, float] | None
    classes: tuple[str, ...]
    prediction: str
    observed: float | tuple[float, ...]
    mean_before: float | tuple[float, ...]
    mean_after: float | tuple[float, ...]
    measure: str
    loss_before: float | None
    loss_after: float | None
    threshold_before: float | None
    threshold_after: float | None
    changed_decisions: float | None
    calibration: tuple[tuple[float, float, float], ...]
    changes: tuple[str, ...]
    warnings: tuple[str, ...]

    def __post_init__(self) -> None:
        shape = (len(self.classes),) if self.classes else ()
        if any(np.shape(values) != shape for values in self._by_class):
            raise InputError("a record of recalibration has not one figure for each class")

    @property
    def verdict(self) -> str:
        """The line, and how far it moved the predictions, in plain words."""
        events = "" if self.n_events is None else f" with {counted(self.n_events, 'event')}"
        text = f"Recalibrated on {counted(self.n_rows, 'row')}{events}: {self._line}."
        for name, interval in (("slope", self.slope_interval), ("factor", self.factor_interval)):
            text += f" The {name}'s 95% interval is {span(interval)}." if interval else ""
        if not self.classes:
            observed, before, after = (number(mean, like=self._by_class[1]) for mean in self._by_class[1:])
            text += (
                f" The mean {self.prediction} went from {before} to {after}, where {observed} was observed."
            )
        return text

    def to_dict(self) -> dict[str, Any]:
        """Return the record as plain Python values, which is what ``fastboot-nn recalibrate --json`` prints.

        Returns
        -------
        dict
            The attributes by name, and "verdict".
        """
        return {"verdict": self.verdict, **asdict(self)}

    @property
    def _by_class(self) -> tuple[Any, ...]:
        return self.intercept, self.observed, self.mean_before, self.mean_after

    @property
    def _line(self) -> str:
        if self.factor is not None:
            return f"each {self.prediction} was multiplied by {number(self.factor)} ({self.factor - 1:+z.1%})"
        intercept = "its class's intercept" if self.classes else number(self._by_class[0])
        if self.slope == 1 and self.slope_interval is None:
            return f"the new {self.scale} is {intercept} + the old one, as only the level was moved"
        return f"the new {self.scale} is {intercept} + {number(self.slope)} x the old one"

    @property
    def _brief(self) -> str:
        intercept = "" if self.classes else f"intercept {number(self._by_class[0])}, "
        return f"recalibrated on {counted(self.n_rows, 'row')} ({intercept}slope {number(self.slope)})"

    @property
    def _changes(self) -> list[str]:
        if self.changed_decisions is None:
            return list(self.changes)
        return [f"Of these rows, {percent(self.changed_decisions)} are decided differently.", *self.changes]

    def _tables(self) -> list[Cells]:
        _, observed, before, after = self._by_class
        pairs = {} if self.classes else {f"mean {self.prediction}": (before, after)}
        if not self.classes and min(observed, before, after) > 0:
            pairs["observed over expected"] = observed / before, observed / after
        pairs[self.measure] = self.loss_before, self.loss_after
        if self.threshold_after is not None:
            pairs["threshold"] = self.threshold_before, self.threshold_after
        lines = [[printable(name), *map(number, pair)] for name, pair in pairs.items()]
        tables: list[Cells] = [(["on these rows", "before", "after"], lines)]
        if self.classes:
            rows = zip(self.classes, *self._by_class, strict=True)
            header = ["class", "intercept", "observed share", "mean before", "mean after"]
            tables.append((header, [[printable(label), *map(number, row)] for label, *row in rows]))
        return tables

    def _passages(self) -> list[Passage]:
        minor = [f"Warning: {text}" for text in self.warnings if not isinstance(text, Serious)]
        return [self.verdict, *self._tables(), "\n".join(self._changes), "\n".join(minor)]
