"""What `validate` returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fastboot._checks import listing
from fastboot._data import Doubles
from fastboot._display import Block, Cells, Shown
from fastboot._text import figure, number, printable, shortened, span
from fastboot.assessment import Score, Scores
from fastboot.engine import Model
from fastboot.measures import Measure, MeasureLike, Predictions
from fastboot.validation._cases import Cases
from fastboot.validation._curves import SmoothCalibration, net_benefits, smooth_calibration
from fastboot.validation._drift import Drift
from fastboot.validation._intervals import PairedDifference
from fastboot.validation._subgroups import Subgroup

if TYPE_CHECKING:
    import pandas as pd

_FEW_IN_SUBGROUP = 20
_FOR_SUBGROUPS, _MOST_FOR_SUBGROUPS = ("auc", "observed_over_expected", "error", "mae", "r2"), 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation(Shown, Mapping[str, Score]):
    """A mapping from measures to their `Score` on the rows given. Any spelling of a measure finds it.

    Attributes
    ----------
    scores : Scores
        That mapping by itself.
    against : Scores or None
        The same of what the model was held against.
    expected : Score or None
        What `tune` expected on new rows, of the measure that it tuned for.
    subgroups : dict
        For each column of `by`, a dict from its values to their `Subgroup`.
    drift : dict of str to float
        Each column's population stability index against the training rows. Empty for a model of format 1.
    score_drift : float or None
        The same of the positive class's probability, of the highest of many, or of the predicted value.
    n_rows, n_groups : int, and int or None
        The rows given, and the groups that have weight.
    n_copies : int
        The rows that were taken for copies of others.
    task : str
        "classification" or "regression".
    classes : dict or None
        The rows that have weight, by label.
    positive, threshold
        The model's.
    seed : int
        That of the redraws.
    warnings : tuple of str
        The text of each warning given about the rows or the scores.
    """

    scores: Scores
    against: Scores | None
    expected: Score | None
    subgroups: dict[Any, dict[Any, Subgroup]]
    drift: dict[str, float]
    score_drift: float | None
    n_rows: int
    n_groups: int | None
    n_copies: int
    task: str
    classes: dict[Any, int] | None
    positive: Any
    threshold: float | None
    seed: int
    warnings: tuple[str, ...]
    _model: Model
    _cases: Cases
    _measures: dict[str, Measure]
    # The name of each measure that was given as text.
    _texts: dict[str, str]
    _differences: dict[str, PairedDifference]
    _other_has_probabilities: bool
    _drifts: dict[str, Drift]
    _score_drift: Drift | None
    _findings: tuple[str, str, str]

    def __getitem__(self, measure: MeasureLike) -> Score:
        return self.scores[measure]

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def verdict(self) -> str:
        """In plain words: how good the model is, whether its probabilities hold, and what has drifted."""
        return " ".join(self._findings)

    def difference(self, measure: MeasureLike | None = None) -> PairedDifference:
        """Return the model's score minus that of `against`, paired on the same rows.

        Parameters
        ----------
        measure : str, Measure or function, optional
            One of those that were scored; by default the first.

        Returns
        -------
        PairedDifference
            With its `estimate`, `interval` and `p_value`.
        """
        if self.against is None:
            raise ValueError("difference needs something to compare with; give validate against=")
        return self._differences[next(iter(self)) if measure is None else self[measure].measure]

    @property
    def calibration_curve(self) -> pd.DataFrame | None:
        """The smooth share `observed` at each `predicted` probability, with a pointwise 95% band, `low` to `high`.

        It is None without probabilities of two classes, or if the labels or the probabilities never vary.
        """
        return _frame(None if self._smooth is None else self._smooth._asdict())

    @property
    def decision_curve(self) -> pd.DataFrame | None:
        """The net benefit at each `threshold` of the `model`, `treat_all`, `treat_none` and any `against`.

        It is None without probabilities of two classes.
        """
        return _frame(self._benefits)

    def to_dict(self) -> dict[str, Any]:
        """Return everything in plain Python types. Each measure is under the text that was given for it."""
        given = {name: text for text, name in self._texts.items()}

        def each(scores: Mapping[str, Score | PairedDifference] | None) -> dict[str, Any] | None:
            return {given.get(name, name): one.to_dict() for name, one in scores.items()} if scores else None

        def lists(curve: dict[str, Doubles] | None) -> dict[str, list[float]] | None:
            return None if curve is None else {name: values.tolist() for name, values in curve.items()}

        plain = {name: value for name, value in vars(self).items() if name[0] != "_" and name != "scores"}
        return {"measures": each(self.scores), "verdict": self.verdict, **plain} | {
            "against": each(self.against),
            "differences": each(self._differences),
            "expected": self.expected and self.expected.to_dict(),
            "subgroups": {
                column: {
                    name: {"n_rows": one.n_rows, "classes": one.classes, "measures": each(one)}
                    for name, one in subgroups.items()
                }
                for column, subgroups in self.subgroups.items()
            },
            "calibration_curve": lists(None if self._smooth is None else self._smooth._asdict()),
            "decision_curve": lists(self._benefits),
        }

    def to_frame(self) -> pd.DataFrame:
        """Return a line for each measure: `estimate`, `low`, `high` and `constant`.

        After a comparison it also has `against`, `difference`, `difference_low`, `difference_high` and `p_value`.
        """
        import pandas as pd

        frame = self.scores.to_frame()
        if self.against is None:
            return frame
        lines = [
            [self.against[name].estimate, one.estimate, *(one.interval or (None, None)), one.p_value]
            for name, one in self._differences.items()
        ]
        names = ["against", "difference", "difference_low", "difference_high", "p_value"]
        return frame.join(pd.DataFrame(lines, frame.index, names, dtype=float))

    @property
    def _predictions(self) -> Predictions:
        return self._cases.own

    @property
    def _has_curves(self) -> bool:
        return self._predictions.n_classes == 2 and self._predictions.probabilistic

    @cached_property
    def _smooth(self) -> SmoothCalibration | None:
        return smooth_calibration(self._cases) if self._has_curves else None

    @cached_property
    def _benefits(self) -> dict[str, Doubles] | None:
        if not self._has_curves:
            return None
        own = net_benefits(self._predictions)
        curves = own._asdict() | {"treat_none": 0 * own.threshold}
        if self._other_has_probabilities:
            curves["against"] = net_benefits(self._cases.answers[1], own.threshold).model
        return curves

    @property
    def _rule_text(self) -> str:
        """How the model decides; nothing for regression."""
        if self.threshold is not None:
            return f"class {self.positive!r} is decided above a probability of {self.threshold:.3g}"
        if self._predictions.row_costs is not None:
            return "each row is decided at its own costs"
        return "" if self.positive is None else f"the positive class is {self.positive!r}"

    @property
    def _reasons(self) -> list[str]:
        """Why some measures have no interval, with those that share a reason together."""
        names: dict[str, list[str]] = {}
        for name, one in self.items():
            if one.reason:
                names.setdefault(one.reason, []).append(name)
        return [f"No interval for {', '.join(some)}: {reason}." for reason, some in names.items()]

    def _difference_cells(self) -> Cells:
        """Of the measures that both sides have."""
        assert self.against is not None
        lines = [
            [
                name,
                number(self[name].estimate),
                number(self.against[name].estimate),
                number(one.estimate, "+", self[name].estimate),
                span(one.interval, "+", self[name].estimate),
                one._p_text,
            ]
            for name, one in self._differences.items()
            if one.estimate == one.estimate
        ]
        return ["measure", "model", "other", "difference", "95% interval", "p"], lines

    @property
    def _subgroup_measures(self) -> list[str]:
        """As many as a table has room for."""
        names = [next(iter(self)), *(name for name in _FOR_SUBGROUPS if name in self), *self]
        return list(dict.fromkeys(names))[:_MOST_FOR_SUBGROUPS]

    def _subgroup_cells(self, column: Any) -> Cells:
        names, has_events = self._subgroup_measures, self.positive is not None
        lines = []
        for value, one in self.subgroups[column].items():
            events = [f"{one.classes[self.positive]:,}"] if one.classes and has_events else []
            figures = [figure(one[name]) for name in names]
            lines.append([printable(value), f"{one.n_rows:,}", *events, *figures])
        return [printable(column), "rows", *["events"] * has_events, *names], lines

    def _subgroup_notes(self, column: Any) -> list[str]:
        """Why its table has gaps, and which of its lines say little."""
        subgroups, gaps = self.subgroups[column], dict[tuple[str, str], list[Any]]()
        for value, one in subgroups.items():
            for name in self._subgroup_measures:
                if reason := one[name].reason:
                    gaps.setdefault((name, reason), []).append(value)
        notes = [
            f"No interval for {name} of {listing(values)}: {why}." for (name, why), values in gaps.items()
        ]
        counts = {value: min((one.classes or {0: one.n_rows}).values()) for value, one in subgroups.items()}
        if few := [value for value, count in counts.items() if count < _FEW_IN_SUBGROUP]:
            what = "rows of some class" if self.classes else "rows"
            notes.append(f"Fewer than {_FEW_IN_SUBGROUP} {what}, too few to tell much: {listing(few)}.")
        return notes

    def _blocks(self) -> list[Block]:
        groups = f" in {self.n_groups:,} groups" if self.n_groups else ""
        events = (
            f", {self.classes[self.positive]:,} events" if self.classes and self.positive is not None else ""
        )
        heading = "; ".join(
            filter(None, [f"{self.n_rows:,} rows{groups}{events}", self._rule_text or self.task])
        )
        parts: list[Block] = [
            heading,
            "\n".join(self._findings),
            self.scores._cells(),
            "\n".join(self._reasons),
        ]
        if self.against is not None:
            header, lines = self._difference_cells()
            parts.append((header, lines) if lines else f"No difference in {listing(self)} is defined.")
        for column in self.subgroups:
            header, lines = self._subgroup_cells(column)
            parts.append((header, [[shortened(name, 40), *rest] for name, *rest in lines]))
            parts.append("\n".join(self._subgroup_notes(column)))
        return [*parts, "\n".join(f"Warning: {text}" for text in self.warnings)]


def _frame(columns: dict[str, Doubles] | None) -> pd.DataFrame | None:
    import pandas as pd

    return None if columns is None else pd.DataFrame(columns)
