"""An equation on a log link as rate or hazard ratios, each against its column's value in a reference row."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Coding, ColumnCode, ColumnSummary
from fastboot._display import Cells, Passage
from fastboot._outcomes import Outcome, Rate, Survival
from fastboot._text import counted, printable
from fastboot.deployment._averaging import reference_level, rounded
from fastboot.deployment._baseline import Baseline
from fastboot.deployment._equation import Curve, Equation, Line
from fastboot.deployment._table import (
    MOST_PRINTED_LEVELS,
    Entry,
    TableColumn,
    digits,
    limits_in_words,
    table_columns,
    term_label,
    terms_of,
)
from fastboot.exceptions import InputError


def _reference(code: ColumnCode, summary: ColumnSummary) -> float:
    """A category's commonest level, false, or about a number's median; as `Coding.encode` gives it."""
    if code.levels is not None:
        return reference_level(code, summary)
    if code.boolean or summary.span is None:
        return 0.0
    running, ends = np.cumsum(summary.shares), np.array([*summary.edges, summary.span[1]])
    median = ends[np.abs(running - running[-1] / 2).argmin()]
    # To about a thousandth of the column's spread.
    return float(rounded(median, 1e3 * (np.ptp(ends[:-1] if summary.edges else 0) or abs(median) or 1)))


@dataclass(frozen=True, eq=False)
class Ratios:
    """The `equation`'s total is a log rate or, if there is a `baseline`, each cause's log hazard ratio.

    references: (n_columns,) the coded cells of the reference row.
    """

    equation: Equation
    references: Doubles
    baseline: Baseline | None
    outcome: Outcome
    coding: Coding

    @classmethod
    def of(
        cls, equation: Equation, outcome: Outcome, coding: Coding, summaries: Sequence[ColumnSummary]
    ) -> Ratios | None:
        """`equation` has a total for each of the model's outputs. None for an outcome that has no ratios."""
        if not outcome.words.ratio:
            return None
        references = np.array([*map(_reference, coding.columns, summaries)], np.float64)
        if not isinstance(outcome, Survival):
            return cls(equation, references, None, outcome, coding)
        if equation.select(outcome.effect_signs == 0).has_points:
            raise InputError("this model's effects change over time, so no hazard ratios can stand for it")
        [outputs], is_effect = equation.totals(references[None]), outcome.effect_signs != 0
        equation = replace(equation, intercept=rounded(equation.intercept - outputs, 1)).select(is_effect)
        return cls(equation, references, Baseline.of(outcome, outputs), outcome, coding)

    @property
    def causes(self) -> list[int]:
        """Those that have a total of their own: none, unless events compete."""
        n_totals = len(self.equation.intercept)
        return list(range(1, n_totals + 1)) if n_totals > 1 else []

    @property
    def base_rate(self) -> float | None:
        return None if self.baseline else float(_ratios(self.equation.totals(self.references[None])[0])[0])

    def predictions(self, totals: Doubles) -> Doubles:
        """(n_rows,) rates, or risks by the horizon."""
        return self.baseline.risks(totals) if self.baseline else np.exp(totals[:, 0])

    def _columns(self) -> Iterator[tuple[TableColumn, list[Entry]]]:
        """Each column's rows of the table, of which the first states its reference."""
        positions = {code.name: position for position, code in enumerate(self.coding.columns)}
        for column in table_columns(self.equation, self.coding):
            code, cell = column.code, self.references[positions[column.code.name]]
            [at_reference] = column.points.at(np.array([cell]))
            value = float(cell) if code.levels is None else [*code.levels, None][int(cell)]
            rows = [Entry(code.name, "reference", value)]
            for term, value, points in terms_of(column):
                logs = points if points is None or term == "per_unit" else points - at_reference
                rows.append(Entry(code.name, term, value, points, None if logs is None else _ratios(logs)))
            yield column, rows

    def entries(self) -> Iterator[Entry]:
        """Those of the base and of the columns."""
        if self.baseline:
            for time, hazards in zip(self.baseline.times.tolist(), self.baseline.hazards, strict=True):
                yield Entry(None, "baseline_hazard", time, None, hazards)
            yield Entry(None, "horizon", self.baseline.horizon)
        else:
            yield Entry(None, "base_rate", None, None, np.array([self.base_rate]))
        for _, rows in self._columns():
            yield from rows

    # In print

    def cells(self) -> Cells:
        lines = []
        for column, rows in self._columns():
            for number, (label, row) in enumerate(_printed_terms(column, rows)):
                figures = [""] * len(self.equation.intercept)
                if row is not None and row.ratio is not None:
                    figures = [_figure(ratio, row.term == "per_unit") for ratio in row.ratio]
                lines.append(["" if number else printable(column.code.name), label, *figures])
        return ["column", "level or value", *self._headings(self.outcome.words.ratio)], lines

    def _headings(self, name: str) -> list[str]:
        return [f"{name}, cause {cause}" for cause in self.causes] or [name]

    def passages(self) -> list[Passage]:
        if self.baseline is None:
            return [self.base_in_words, self.cells()]
        pairs = zip(self.baseline.times, self.baseline.hazards, strict=True)
        lines = [[f"{time:g}", *(f"{hazard:.4g}" for hazard in hazards)] for time, hazards in pairs]
        return [self.base_in_words, self.cells(), (["time", *self._headings("baseline hazard")], lines)]

    @property
    def base_in_words(self) -> str:
        where = "with every column at its reference"
        if self.baseline is None:
            name = self.outcome.prediction_name
            return f"Rate ratios (relativities). The base rate, which is the {name} {where}, is {self.base_rate:.6g}."
        [risk] = self.baseline.risks(np.zeros((1, len(self.equation.intercept))))
        kind = "Cause-specific hazard ratios; cause 1 is the event" if self.causes else "Hazard ratios"
        return f"{kind}. The {self.outcome.prediction_name}, {where}, is {risk:.4g}."

    def how_to_multiply(self) -> str:
        text = (
            f"A row's {self.outcome.words.ratio} is the product of its columns' ratios. One that is per unit is raised "
            "to the power of the cell less its reference."
        )
        if any(isinstance(column, Curve) for column in self.equation.columns):
            text += " Between two listed values, interpolate the logarithm; beyond the first or last, take its ratio."
        return (
            f"{text} The ratios are shrunk towards 1 by the weight decay, and describe the model, not causes."
        )

    def how_to_read(self) -> str:
        if isinstance(self.outcome, Rate):
            times = " Multiply it by the row's exposure." * self.outcome.has_exposure
            low, high = np.exp(self.equation.limits or ())
            return (
                f"The {self.outcome.prediction_name} is the base rate times that ratio, or exp(total), held within "
                f"{low:.3g} and {high:.3g}.{times}"
            )
        assert self.baseline is not None
        name = self.outcome.prediction_name
        if not self.causes:
            return (
                f"The {name} is 1 - exp(-{digits(self.baseline.at_horizon[0])} * ratio), where the ratio is "
                "exp(total). For another time, take its cumulative baseline hazard."
            )
        return (
            f"For the {name}, start with S = 1 and take each listed time up to then. Let h be the rise in a cause's "
            "cumulative baseline hazard times its ratio, exp(total), and H the sum of h over the causes. Add "
            "S * (1 - exp(-H)) * h / H of cause 1 to the risk, and then multiply S by exp(-H)."
        )


def _n_zeros(ratio: float) -> int:
    """The decimals before it differs from 1. A ratio for each unit of a large number has many."""
    distance = abs(ratio - 1)
    return min(-math.floor(math.log10(distance)) - 1, 10) if 0 < distance < 0.1 else 0


def _ratios(logs: Doubles) -> Doubles:
    """To as many digits as the points have."""
    return np.array([float(f"{ratio:.{7 + _n_zeros(ratio)}g}") for ratio in np.exp(np.minimum(logs, 700))])


def _figure(ratio: float, is_per_unit: bool) -> str:
    n_decimals = 3 + _n_zeros(ratio) * is_per_unit
    return f"{ratio:.{n_decimals}f}" if 0.1 <= ratio < 1000 else f"{ratio:.3g}"


def _printed_terms(column: TableColumn, rows: list[Entry]) -> Iterator[tuple[str, Entry | None]]:
    """Each line's label and term. Missing cells and other levels, if training had none, are only in the file."""
    (code, points, unit, _), (reference, *rows) = column, rows
    is_shown = {"missing": code.marks_missing, "other": code.pooled}
    rows = [row for row in rows if row.ratio is not None and is_shown.get(row.term, True)]
    notes = [unit] if unit else []
    if isinstance(points, Line) and points.limits is not None:
        notes.append(limits_in_words(*points.limits))
    if (
        isinstance(points, Curve)
        and isinstance(median := reference.value, float)
        and median not in points.knots
    ):
        # It lies on the curve, so it can be read as one more knot.
        first = next(number for number, row in enumerate(rows) if row.term == "knot")
        place = first + int(points.knots.searchsorted(median))
        rows.insert(place, reference._replace(term="knot", ratio=np.ones(len(points.missing))))
    hidden = set((code.levels or ())[MOST_PRINTED_LEVELS:]) - {reference.value}
    for row in rows:
        if row.term == "per_unit":
            per_unit = "; ".join([f"per unit, from {term_label(row.term, reference.value)}", *notes])
            yield "true, against false" if code.boolean else per_unit, row
        elif row.term in ("level", "other", "knot") and row.value == reference.value:
            yield f"{term_label(row.term, row.value)} ({'; '.join(['reference', *notes])})", row
        elif row.value not in hidden:
            yield term_label(row.term, row.value), row
    if hidden:
        yield f"({counted(len(hidden), 'more level')} in the file)", None
