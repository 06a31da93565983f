"""A model's equation, with how to apply it and how closely it follows the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import real_number
from fastboot._data import Coding, ColumnSummary, Features, TableLike
from fastboot._display import Passage
from fastboot._inference import public_fields
from fastboot._model import Model
from fastboot._outcomes import Outcome
from fastboot._text import printable
from fastboot.deployment._averaging import FitAverage, rounded
from fastboot.deployment._card import Card, how_to_read_cells
from fastboot.deployment._equation import Curve, Equation
from fastboot.deployment._ratios import Ratios
from fastboot.deployment._simulation import simulated_rows, summaries_of
from fastboot.deployment._table import Entry, column_entries, digits, entries, printed
from fastboot.measures import Rule

if TYPE_CHECKING:
    import pandas as pd

# Of a logit, or of a quantity's standard deviation. At most it moves a probability by half a percentage point.
_TOLERANCE = 0.02
# Curves with more knots in all than fill two pages get the next of these, unless that moves the mean total too far.
_MOST_KNOTS, _WIDER_TOLERANCES, _MOST_MOVED = 80, (0.03, 0.04, 0.05, 0.06, 0.08, 0.1), 0.08
# How to read the total, by the outcome's link, where no decision follows.
_READINGS = {"identity": "The total is the prediction."}


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard(Card):
    """One table of points that stands for a linear or additive model.

    `scorecard` makes it. Print it for the equation, how to apply it, and how closely it follows the model. A model
    of counts or amounts prints as rate ratios (relativities), and one of censored times as hazard ratios.

    Attributes
    ----------
    mean_difference, max_difference : float
        The mean and the largest absolute difference between the table's probability, prediction, rate or risk at the
        horizon, and the model's. With three classes or more, each row counts with the class that differs most. The
        largest is that of the rows tried, and is not a bound.
    same_decision : float or None
        The share of rows that the table's cutoff decides as the model does; None if it has no cutoff.
    n_rows : int
        The number of rows on which these were measured.
    simulated : bool
        Whether those rows were simulated, and not given.
    tolerance : float
        The most points by which a curve departs from the mean of the fits' curves.

    Notes
    -----
    The table has the columns `column`, `term`, `value` and `points`. **A row's total is the intercept plus the points
    of each of its columns**, which these terms give:

    ================  ==============================================================================================
    `term`            Meaning
    ================  ==============================================================================================
    `missing`         The `points` of a missing cell, in the place of all that follows.
    `means_missing`   A cell of this column that equals `value` is missing.
    `other_codes`     So is one that equals a number listed in `value`: a customary code that training lacked.
    `code`            The `points` of a cell that equals `value`, a special code, in the place of all that follows.
    `per_unit`        A line: the cell times `points`.
    `lower`, `upper`  If they are given, first hold the cell within these two values.
    `knot`            A curve: `points` at this `value`. Interpolate in a straight line between knots; beyond the
                      first or last, take its points.
    `level`           The `points` of the category `value`. The commonest has 0.
    `other`           The `points` of any category that is not listed: a new one, or one that was too rare to name.
    `unit`            How the cell is counted: a date as days since 1970-01-01 00:00 UTC, or by the local clock if
                      training had no zone; a duration as days; 50% as 50; and true or false as 1 or 0.
                      A date that stands for none, such as 9999-12-31, is missing.
    `source`          This column is the hour, weekday or month of the date `value`, in the time zone of its `unit`.
                      A level such as "6 to 8" includes both ends.
    ================  ==============================================================================================

    The other terms have no `column`:

    ============================  ===========================================================================
    `term`                        Meaning
    ============================  ===========================================================================
    `intercept`                   The `points` that every row starts with.
    `total_lower`, `total_upper`  Hold the total within those of these two that are given.
    `means_missing`               A number or category that equals this `value` is missing.
    `cutoff`                      Decide the positive class where the total is above this `value`.
    `note`                        In words: how to read the total, and how closely it follows the model.
    ============================  ===========================================================================

    For a quantity, the total is the prediction. For two classes it is the logit of the positive class, whose
    probability is ``1 / (1 + exp(-total))``. With more, each class has its own total, from the column
    ``points_<label>``, and its probability is ``exp(total)`` over the sum of those of all classes.

    There is a cutoff only for two classes, and not where costs come from a column. Otherwise apply your costs to the
    probabilities, or export the model with `fastboot.Model.to_onnx`, which includes the decision.

    **Rates and hazards.** For a count or an amount, ``exp(total)`` is the rate per unit of exposure. For censored times
    it is the hazard ratio against a reference row. The table then has the further column `ratio`, which is each term's
    rate or hazard ratio against its column's reference, or for each unit; and these terms:

    =================  =============================================================================================
    `term`             Meaning
    =================  =============================================================================================
    `reference`        The column's `value` in the reference row: its commonest level, false, or about its median.
                       There is none if that level is `other`.
    `base_rate`        Its `ratio` is the rate of the reference row. Multiplied by a row's ratios, it gives its rate.
    `baseline_hazard`  Its `ratio` is the reference row's cumulative hazard at the time `value`. The risk by then is
                       ``1 - exp(-baseline_hazard * exp(total))``.
    `horizon`          The time, as `value`, of the risk that the model decides by.
    =================  =============================================================================================

    Where events compete, each cause has its own ``points_<cause>`` and ``ratio_<cause>``, which are cause-specific
    hazard ratios. A note says how they give the cumulative incidence, and there is no cutoff.

    The ratios are those of penalised fits, and so lie nearer to 1 than a plain regression's. They have no intervals.
    """

    tolerance: float
    _equation: Equation
    _coding: Coding
    _rule: Rule
    _ratios: Ratios | None

    def _passages(self) -> list[Passage]:
        if self._ratios:
            in_file = "The file that `save` writes also has the logarithms, as points that add up to a total."
            return [*self._ratios.passages(), self._ratios.how_to_multiply(), in_file, *self._notes()[-2:]]
        suffixes = [f" for {printable(label)}" for label in self._labels] or [""]
        return [*printed(self._equation, self._coding, suffixes), *self._notes()]

    def to_frame(self) -> pd.DataFrame:
        """Return the table that `save` writes.

        Returns
        -------
        pandas.DataFrame
            One row for each term, with the columns `column`, `term`, `value` and `points`. With three classes or more,
            each has a column ``points_<label>`` in the place of `points`. Rates and hazards also have `ratio`.
        """
        import pandas as pd

        rows = self._entries()
        frame = pd.DataFrame([row[:3] for row in rows], columns=Entry._fields[:3], dtype=object)
        for field in self._figures:
            names = [f"{field}_{label}" for label in self._labels] or [field]
            blank, cells = np.full(len(names), np.nan), (getattr(row, field) for row in rows)
            frame = frame.join(
                pd.DataFrame([blank if cell is None else cell for cell in cells], columns=names)
            )
        return frame

    def to_dict(self) -> dict[str, Any]:
        """Return the table and its attributes in plain Python types.

        ``fastboot-nn export --table FILE --json`` prints the same, with "file", "format" and "warnings".

        Returns
        -------
        dict
            The attributes; the model's "task", "classes" and "positive" class; and the table's rows as "terms". Each
            term has "column", "term", "value" and "points", which is None or a list with one number for each total.
            For rates and hazards it also has "ratio", in the same form.
        """
        outcome = self._rule.outcome
        return {
            "task": outcome.task,
            "classes": outcome.classes.tolist(),
            "positive": outcome.positive_label,
            **public_fields(self),
            "terms": [
                dict(zip(Entry._fields[:3], row, strict=False))
                | {
                    name: None if (cells := getattr(row, name)) is None else cells.tolist()
                    for name in self._figures
                }
                for row in self._entries()
            ],
        }

    @property
    def _labels(self) -> list[Any]:
        """The classes or causes that have a total of their own: none, if there is a single total."""
        if self._ratios:
            return self._ratios.causes
        return self._rule.outcome.classes.tolist() if self._rule.outcome.n_outputs > 1 else []

    @property
    def _figures(self) -> list[str]:
        """The fields of an `Entry` that have a number for each total."""
        return ["points", "ratio"] if self._ratios else ["points"]

    def _entries(self) -> list[Entry]:
        of_columns = self._ratios.entries() if self._ratios else column_entries(self._equation, self._coding)
        rows = list(entries(self._equation, self._coding, of_columns))
        if (cutoff := _cutoff(self._rule, self._ratios)) is not None:
            rows.append(Entry(None, "cutoff", cutoff))
        return rows + [Entry(None, "note", note) for note in self._notes()]

    def _notes(self) -> list[str]:
        outcome = self._rule.outcome
        if ratios := self._ratios:
            reading = ratios.how_to_read()
            if (cutoff := _cutoff(self._rule, ratios)) is not None:
                reading += f" It passes the threshold of {self._rule.threshold:.3g} above a total of {digits(cutoff)}."
            return [
                self._how_to_add(),
                ratios.how_to_multiply(),
                reading,
                self._how_close(outcome.prediction_name),
            ]
        word = "score" if outcome.decision and not self._rule.probabilistic else outcome.words.prediction
        return [self._how_to_add(), _how_to_read(self._rule, word), self._how_close(word)]

    def _how_to_add(self) -> str:
        text = "The total is the intercept plus the points of each column."
        if any(isinstance(column, Curve) for column in self._equation.columns):
            text += (
                " Between two listed values of a number, interpolate in a straight line; beyond the first or the "
                f"last, take its points. Each curve is within {self.tolerance:.3g} points of the model's mean curve."
            )
        return text + how_to_read_cells(self._coding)


def _cutoff(rule: Rule, ratios: Ratios | None = None) -> float | None:
    """The total above which the positive one of two classes is decided, unless each row has its own."""
    decision = rule.outcome.decision
    if decision is None or not decision.is_binary or rule.by_risk:
        return None
    if ratios and ratios.baseline:
        total = ratios.baseline.total_at(rule.threshold or 0)
        return None if total is None else round(total, 6)
    return round(-float(rule.shifts[0, 0]) * rule.outcome.output_sign, 6) + 0.0


def _how_to_read(rule: Rule, word: str) -> str:
    if (decision := rule.outcome.decision) is None:
        return _READINGS[rule.outcome.link]
    if decision.is_binary:
        text = f"The {word} of class {decision.positive_label!r} is 1 / (1 + exp(-total))."
    else:
        text = f"A class's {word} is exp(its total) over the sum of exp(total) of all classes."
    if not rule.probabilistic:
        text += " Scores only rank the rows, and are not probabilities."
    if (cutoff := _cutoff(rule)) is not None:
        return text + f" Decide {decision.positive_label!r} where the total is above {digits(cutoff)}."
    if rule.by_risk or rule.shifts.any():
        return text + " The model decides by its own costs or thresholds, which are not in this table."
    return text + " Decide the class with the largest total."


def exact_scorecard(model: Model, X: TableLike | None, tolerance: float | None) -> Scorecard:
    average, summaries, rule, coding = FitAverage(model), summaries_of(model), model._rule, model._coding
    if tolerance is None:
        equation, tolerance = _short_equation(average, summaries, coding)
    else:
        equation = average.equation(summaries, tolerance := real_number("tolerance", tolerance, at_least=0))
    if ratios := Ratios.of(equation, rule.outcome, coding, summaries):
        equation = ratios.equation
    features = Features(simulated_rows(summaries, coding), coding) if X is None else model._features(X)
    totals, scores = equation.totals(features.values), model._scores(features)
    gaps, same_decision = _differences(totals, scores, rule.outcome, ratios), None
    if (cutoff := _cutoff(rule, ratios)) is not None:
        is_positive = model._decided(scores, features) == model.positive
        same_decision = float(np.mean((totals[:, 0] > cutoff) == is_positive))
    agreement = float(gaps.mean()), float(gaps.max()), same_decision, len(gaps), X is None
    return Scorecard(*agreement, tolerance, equation, coding, rule, ratios)


def _short_equation(
    average: FitAverage, summaries: Sequence[ColumnSummary], coding: Coding
) -> tuple[Equation, float]:
    """With its tolerance. Many columns that matter little would otherwise fill pages with their wiggles."""
    equation = average.equation(summaries, tolerance := _TOLERANCE * average.unit)
    if equation.n_knots <= _MOST_KNOTS:
        return equation, tolerance
    totals = equation.totals(rows := simulated_rows(summaries, coding))
    for wider in _WIDER_TOLERANCES:
        shorter = average.equation(summaries, wider * average.unit)
        # Chords all cut inside a curve's bend, so the intercept takes up their mean.
        bias = (moves := totals - shorter.totals(rows)).mean(axis=0)
        if equation.n_knots <= _MOST_KNOTS or np.abs(moves - bias).mean() > _MOST_MOVED * average.unit:
            break
        equation = replace(shorter, intercept=rounded(shorter.intercept + bias, average.unit))
        tolerance = wider * average.unit
    return equation, tolerance


def _differences(totals: Doubles, scores: Doubles, outcome: Outcome, ratios: Ratios | None) -> Doubles:
    """(n_rows,) between what the table's `totals` give and the model's `scores`. Of many classes, the largest."""
    if ratios:
        return np.abs(ratios.predictions(totals) - outcome.headline(scores))
    predictions = outcome.predictions(totals)
    if outcome.decision and outcome.decision.is_binary:
        # The total is the logit of the positive class, whichever of the two that is.
        return np.abs(predictions[:, 1] - outcome.headline(scores))
    return np.abs(predictions - scores).reshape(len(scores), -1).max(axis=1)
