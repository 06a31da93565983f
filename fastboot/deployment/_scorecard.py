"""A model's equation, with how to apply it and how closely it follows the model."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import real_number
from fastboot._data import Coding, Features, TableLike
from fastboot._display import Passage, Shown
from fastboot._files import PathLike, atomic_write, path_text
from fastboot._inference import public_fields
from fastboot._model import Model
from fastboot._outcomes import Outcome
from fastboot._text import printable
from fastboot.deployment._averaging import FitAverage
from fastboot.deployment._equation import Curve, Equation
from fastboot.deployment._ratios import Ratios
from fastboot.deployment._simulation import simulated_rows, summaries_of
from fastboot.deployment._table import Entry, column_entries, digits, entries, printed
from fastboot.exceptions import InputTypeError
from fastboot.measures import Rule
from fastboot.tables import write_csv

if TYPE_CHECKING:
    import pandas as pd

# Of a logit, or of a quantity's standard deviation. At most it moves a probability by half a percentage point.
_TOLERANCE = 0.02
# How to read the total, by the outcome's link, where no decision follows.
_READINGS = {"identity": "The total is the prediction."}


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard(Shown):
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

    mean_difference: float
    max_difference: float
    same_decision: float | None
    n_rows: int
    simulated: bool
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

    def save(self, path: PathLike) -> None:
        """Write the table as UTF-8 CSV.

        A name or category that a spreadsheet would run as a formula gets a leading apostrophe, which is no part of it.
        The file holds single values from the training rows: knots, limits, and categories that several hold.

        Parameters
        ----------
        path : str or path
            The file to write, exactly as named. If writing fails, an earlier file is left as it was.
        """
        path, text = path_text("path", path), io.StringIO()
        write_csv(self.to_frame(), text)
        atomic_write(path, text.getvalue().encode(errors="replace"))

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
        if any(code.spelling.special_codes for code in self._coding.given):
            text += " A cell that holds a listed code gets that code's points, and no others for its column."
        if any(code.other_codes for code in self._coding.given):
            text += " In a column with codes, other customary ones are missing; the file lists them."
        if any(code.has_placeholders for code in self._coding.given):
            text += " A date that stands for none, such as 9999-12-31, is missing."
        if self._coding.missing:
            text += f" A cell that reads {' or '.join(map(printable, self._coding.missing))} is missing."
        return text

    def _how_close(self, word: str) -> str:
        rows = "rows, simulated column by column" if self.simulated else "given rows"
        text = (
            f"On {self.n_rows:,} {rows}, the table's {word} differs from the model's by "
            f"{self.mean_difference:.2g} on average and {self.max_difference:.2g} at most"
        )
        if self.same_decision is None:
            return text + "."
        n_differing = round((1 - self.same_decision) * self.n_rows)
        return text + f", and its decision in {f'{n_differing:,}' if n_differing else 'none'} of them."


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


def scorecard(model: Model, X: TableLike | None = None, *, tolerance: float | None = None) -> Scorecard:
    """Write a linear or additive model as one equation or table of points, in the units of its columns.

    The table may differ a little from the model, so the two are compared, and the result says by how much.

    Parameters
    ----------
    model : Model
        One with no hidden layers and no trees. `fastboot.tune` gives one with ``models="linear"``, ``"additive"`` or
        both, and with ``hidden=()``.
    X : data frame or array of shape (n_rows, n_columns), optional
        Rows on which to compare the table with the model; they do not change the table. By default rows are simulated,
        with independent columns, so give your own where you can. The flag of ``fastboot-nn export`` is ``--rows``.
    tolerance : float, optional
        The most points by which each column's curve may be moved to spare knots. By default it is 0.02 of a logit or a
        log ratio, or 2% of a quantity's standard deviation. Raise it for a shorter table; 0 keeps every bend.

    Returns
    -------
    Scorecard
        It prints as the equation, or as rate or hazard ratios, with how to apply it. `save` writes it as CSV.

    Raises
    ------
    ValueError
        If the model has hidden layers, trees or scikit-learn estimators.

    Notes
    -----
    The table of a single linear fit reproduces it to six digits. A model from `fastboot.tune` averages the
    probabilities of several fits, and its table departs from it in three ways:

    - The table averages the fits' logits, or the logarithms of their rates or hazards.
    - Each fit holds a number within limits of its own, and a line has their medians. This shows in extreme rows.
    - A curve keeps only the knots that hold it within `tolerance` of the fits' mean curve. A monotone curve stays so.

    Without `X`, up to 10,000 rows are simulated from the deciles, ranges and shares that the model remembers. A model
    saved by release 0.1.0 (format 1) has none, so its numbers are drawn as normal and its categories as equally common.

    Examples
    --------
    >>> import fastboot as fb
    >>> from fastboot.deployment import scorecard
    >>> loans = fb.tables.example_table(n_rows=600)
    >>> X = loans.X[["debt_ratio", "guarantor"]]
    >>> card = scorecard(fb.tune(X, loans.y, models="linear").model, X)
    >>> card.mean_difference < 0.01
    True
    >>> card.to_frame().query("column == 'guarantor'")["term"].tolist()
    ['level', 'level', 'other', 'missing']
    >>> card.save("points.csv")
    """
    if not isinstance(model, Model):
        raise InputTypeError(
            f"model must be a Model, such as tuned.model or fb.load(path), got {type(model).__name__}"
        )
    average, summaries, rule, coding = FitAverage(model), summaries_of(model), model._rule, model._coding
    if tolerance is None:
        tolerance = _TOLERANCE * average.unit
    tolerance = real_number("tolerance", tolerance, at_least=0)
    equation = average.equation(summaries, tolerance)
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


def _differences(totals: Doubles, scores: Doubles, outcome: Outcome, ratios: Ratios | None) -> Doubles:
    """(n_rows,) between what the table's `totals` give and the model's `scores`. Of many classes, the largest."""
    if ratios:
        return np.abs(ratios.predictions(totals) - outcome.headline(scores))
    predictions = outcome.predictions(totals)
    if outcome.decision and outcome.decision.is_binary:
        # The total is the logit of the positive class, whichever of the two that is.
        return np.abs(predictions[:, 1] - outcome.headline(scores))
    return np.abs(predictions - scores).reshape(len(scores), -1).max(axis=1)
