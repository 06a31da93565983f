"""What `validate` returns."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._checks import listing
from fastboot._data import Features
from fastboot._display import Cells, Passage
from fastboot._inference import (
    INTERVAL_LABEL,
    ByMeasure,
    PairedDifference,
    Score,
    ScoredSample,
    Scores,
    grouped,
    public_fields,
)
from fastboot._model import Model
from fastboot._text import Serious, figure, number, printable, shortened, span
from fastboot.exceptions import InputError
from fastboot.measures import MeasureLike, Predictions, RatePredictions, Rule
from fastboot.validation._curves import SmoothCalibration, net_benefits, smooth_calibration
from fastboot.validation._decision_rates import DecisionRates
from fastboot.validation._drift import Drift
from fastboot.validation._levels import LevelTables, level_tables
from fastboot.validation._lift import double_lift_table, lift_table, lorenz_table
from fastboot.validation._risk_groups import risk_group_table
from fastboot.validation._roc import roc_table
from fastboot.validation._subgroups import Subgroup

if TYPE_CHECKING:
    import pandas as pd

_FEW_IN_SUBGROUP = 20
_FOR_SUBGROUPS, _MOST_FOR_SUBGROUPS = ("c_index", "auc", "observed_over_expected", "error", "mae", "r2"), 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation(ByMeasure[Score]):
    """The result of `validate`: a mapping from each measure to the model's `Score` on the rows given.

    Look a measure up by any spelling of it, as in ``checked["auc"]``. Print the result for a summary.

    Attributes
    ----------
    scores : Scores
        That mapping by itself.
    against : Scores or None
        The comparator's scores. A measure that cannot score it is NaN, with a `reason`.
    expected : Score or None
        What `tune` expected on new rows, of the measure that it tuned for; None for a model that was not tuned.
    subgroups : dict
        ``subgroups[column][value]`` is a `Subgroup`, for each column of `by`. A quartile's value is text such as
        "up to 30", "over 30 to 45" or "over 45".
    decision_rates : dict
        ``decision_rates[column]`` is a `DecisionRates`: each subgroup's rate of the favourable decision, such as
        approval, and its adverse impact ratio. It is empty where nothing is decided, or no decision is favourable.
    drift : dict of str to float
        Each column's population stability index (PSI), against the training rows, less what chance adds to it. It is
        empty for a model from a file of format 1, which holds no summary of them.
    score_drift : float or None
        The same index of the model's output: the positive class's probability, the highest probability of many
        classes, or the predicted value.
    n_rows : int
        The number of rows given.
    n_scored : int
        The number of those that were scored: all but any with a weight of 0, or that may have been used in training.
    n_groups : int or None
        The number of groups, without any that have a weight of 0; None if no `groups` were given.
    n_copies : int
        The number of rows that were taken for duplicates of others.
    task : str
        "classification", "regression", "count", "amount" or "survival".
    classes : dict or None
        ``{label: number of rows}``, without any that have a weight of 0; None for a quantity.
    positive : label or None
        The model's positive class; None unless there are two classes.
    threshold : float or None
        The probability of that class above which the model decides for it; None if it has no such threshold.
    horizon : float or None
        For a survival outcome, the time at which risks were judged. `classes` then counts as 1 the rows that are known
        to have had the event by then.
    seed : int
        The seed of the intervals. Given as `rng`, it reproduces the result.
    warnings : tuple of str
        The text of each warning that was given about the rows or the scores, the most serious first.

    See Also
    --------
    fastboot.plots.calibration_curve : Draw the observed share against the predicted probability.
    fastboot.plots.decision_curve : Draw the net benefit at each threshold.
    fastboot.plots.roc_curve : Draw the ROC curve.
    fastboot.plots.precision_recall_curve : Draw precision against recall.
    fastboot.plots.confusion_matrix : Draw the decisions against the true classes.
    fastboot.plots.predicted_against_actual : Draw a quantity's predictions against its values.
    fastboot.plots.lorenz_curve : Draw the ordered Lorenz curve of counts or amounts.
    fastboot.plots.lift_chart : Draw their observed and predicted rates by decile.
    fastboot.plots.double_lift_chart : Draw them against a current tariff.
    fastboot.plots.observed_over_expected : Draw their totals by the levels of a column.
    fastboot.plots.kaplan_meier : Draw observed and predicted survival by risk group.
    fastboot.plots.subgroup_scores : Draw each subgroup's score.
    fastboot.plots.impact_ratios : Draw each subgroup's adverse impact ratio.
    fastboot.plots.column_drift : Draw each column's drift.

    Notes
    -----
    The population stability index is the sum over bins of ``(now - then) * log(now / then)``, where ``then`` is a bin's
    share of the training rows and ``now`` its share of these. The bins are the deciles or the levels of training, the
    missing cells, and levels never seen. Each is taken to hold at least half a row, and at least 0.01%.

    Chance alone gives about ``(bins - 1) * (1 / rows then + 1 / rows now)``, with rows counted as their weights and
    groups make them worth. That is taken off, down to 0. A file of format 2 does not say how many rows it had.

    Where most cells of a number hold one value, such as 0, that is a bin and the others are cut in five. If they have
    clearly drifted among themselves, the index is theirs alone. The same goes for a column that is mostly missing.
    Dates that have moved later count only by their missing cells.
    """

    scores: Scores
    against: Scores | None
    expected: Score | None
    subgroups: dict[Any, dict[Any, Subgroup]]
    decision_rates: dict[Any, DecisionRates]
    drift: dict[str, float]
    score_drift: float | None
    n_rows: int
    n_scored: int
    n_groups: int | None
    n_copies: int
    task: str
    classes: dict[Any, int] | None
    positive: Any
    threshold: float | None
    horizon: float | None
    seed: int
    warnings: tuple[str, ...]
    _model: Model | None
    _rule: Rule
    # Of the rows in `_sample`.
    _features: Features | None
    _sample: ScoredSample
    _spellings: dict[str, str]
    _differences: dict[str, PairedDifference]
    _comparator_has_probabilities: bool
    _drifts: dict[str, Drift]
    _score_drift: Drift | None
    _findings: tuple[str, str, str]

    def __post_init__(self) -> None:
        vars(self)["_by_name"] = self.scores._by_name

    @property
    def verdict(self) -> str:
        """In plain words: how good the model is, whether its probabilities hold, and what has drifted.

        A column counts as drifted if its population stability index passes both 0.1 and what so few rows, then
        and now, reach by chance once in 100 times; with many columns, what any of them reaches once in 20.
        """
        return " ".join(filter(None, self._findings))

    def difference(self, measure: MeasureLike | None = None) -> PairedDifference:
        """Return the model's score minus that of `against`, paired on the same rows.

        Parameters
        ----------
        measure : str, callable or Measure, optional
            One of those that were scored; by default the first.

        Returns
        -------
        PairedDifference
            With its `estimate`, `interval` and `p_value`.

        Raises
        ------
        ValueError
            If `validate` was given no `against`.
        KeyError
            If the measure was not scored.
        """
        if self.against is None:
            raise InputError("difference needs something to compare with; give validate against=")
        return self._differences[next(iter(self)) if measure is None else self[measure].measure]

    @property
    def calibration_curve(self) -> pd.DataFrame | None:
        """The smoothed share of the positive class at each predicted probability, as a pandas frame.

        Its columns are `predicted`, `observed`, and the `low` and `high` ends of a pointwise 95% band. The curve is a
        logistic regression on a natural spline of the predicted logit. It is None without probabilities of two classes,
        or if the labels or the probabilities never vary. Calibration in the large is the measure
        "calibration_intercept".

        For censored times it is of the risk by the horizon. This, `decision_curve` and `roc_curve` then weight each row
        whose outcome is known by the inverse of its probability of being uncensored, and the band allows for that.
        """
        return _frame(None if self._smooth is None else self._smooth._asdict())

    @property
    def decision_curve(self) -> pd.DataFrame | None:
        """The net benefit of acting on the rows whose probability reaches each threshold, as a pandas frame.

        Net benefit is the true positives, less the false positives times the threshold's odds, divided by the number
        of rows (Vickers and Elkin 2006). The columns are `threshold`, and the net benefit of `model`, `treat_all`,
        `treat_none` and, if it has probabilities, `against`. There is no band. It is None without probabilities of two
        classes.

        References
        ----------
        Vickers, A. J. and Elkin, E. B. (2006). Decision curve analysis: a novel method for evaluating prediction
        models.
        """
        return _frame(self._benefits)

    @property
    def roc_curve(self) -> pd.DataFrame | None:
        """Up to 200 points of the ROC curve, as a pandas frame.

        Its columns are `threshold`, and the `sensitivity` and `specificity` of acting on the rows whose probability
        reaches it. For censored times it is the time-dependent curve, of events by the horizon against all other rows.
        It is None without probabilities of two classes, or if the labels never vary.
        """
        return _frame(self._roc)

    @property
    def kaplan_meier(self) -> pd.DataFrame | None:
        """The observed and predicted risk over time in each risk group, as a pandas frame; None without censored times.

        There are two to four groups of equal weight, by the predicted risk at the horizon, and `group` 1 has the
        lowest. At each `time`, `at_risk` counts its rows that are still followed. `observed` is 1 less the Kaplan-Meier
        estimate or, where events compete, the Aalen-Johansen cumulative incidence. It takes censoring to be independent
        within the group, and is NaN after its last row. `predicted` is the mean of the rows' predicted risks. For risks
        that were given in the place of a model, it is NaN but at the horizon.
        """
        return _frame(self._risk_groups)

    @property
    def lorenz_curve(self) -> pd.DataFrame | None:
        """The ordered Lorenz curve of counts or amounts, as a pandas frame; None for other outcomes or a total of 0.

        Rows are ordered by their predicted rate, from the lowest. At each share of `exposure`, `model` is the share of
        the observed total so far, and so is `against` in the comparator's order. The measure "gini" is twice the area
        between the curve and the diagonal.
        """
        return _frame(self._lorenz)

    @property
    def lift(self) -> pd.DataFrame | None:
        """Rates in each decile of exposure by predicted rate, as a pandas frame; None without counts or amounts.

        Each `bin` has its `n_rows` and `exposure`, the `observed` rate with the `low` and `high` ends of its 95%
        interval, and the rate of the `model`. Rows with one prediction stay together, so there may be fewer than ten.
        Exposures and totals are weighted: by multiples of the least weight if all are whole, and else to a mean of 1.

        The interval is Garwood's for a Poisson count, widened for overdispersion, weights and groups. Its variance is
        the greater of the bin's own sandwich estimate and that which the dispersion of all rows implies.
        """
        return _frame(self._lift)

    @property
    def double_lift(self) -> pd.DataFrame | None:
        """As `lift`, by the ratio of the model's rate to that of `against`, whose rate is a further column.

        It is None without a comparator.
        """
        return _frame(self._double_lift)

    @property
    def observed_over_expected(self) -> pd.DataFrame | None:
        """Totals of counts or amounts by the levels of each column, as a pandas frame; None for other outcomes.

        Each `column` and `level` has its `n_rows`, `exposure`, `observed` and `expected` totals, their `ratio`, and the
        `low` and `high` ends of its 95% interval, which is found as in `lift`. No interval is corrected for there being
        many. A number of over 12 values is cut into ten bands of equal exposure, and the levels beyond the 20 with most
        exposure are one. The columns whose levels differ most clearly, by a chi-squared test, come first. A
        column that does not vary is left out, and if none does there is no frame.
        """
        return _frame(self._all_levels)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values, which is what ``fastboot-nn validate --json`` prints.

        Returns
        -------
        dict
            The attributes by name, with `scores` as "measures", and also "verdict", "differences", and each frame
            from "calibration_curve" to "observed_over_expected" as a dict of lists, or None. Each score is found by the
            text that was given for its measure.
        """

        def each(scores: Mapping[str, Score | PairedDifference] | None) -> dict[str, Any] | None:
            if not scores:
                return None
            return {self._spellings.get(name, name): score.to_dict() for name, score in scores.items()}

        def of_subgroup(subgroup: Subgroup) -> dict[str, Any]:
            return public_fields(subgroup) | {"measures": each(subgroup)}

        return {"measures": each(self.scores), "verdict": self.verdict, **public_fields(self, "scores")} | {
            "against": each(self.against),
            "differences": each(self._differences),
            "expected": self.expected and self.expected.to_dict(),
            "subgroups": {
                column: {value: of_subgroup(subgroup) for value, subgroup in subgroups.items()}
                for column, subgroups in self.subgroups.items()
            },
            "decision_rates": {column: rates.to_dict() for column, rates in self.decision_rates.items()},
            "calibration_curve": _lists(None if self._smooth is None else self._smooth._asdict()),
            "decision_curve": _lists(self._benefits),
            "roc_curve": _lists(self._roc),
            "kaplan_meier": _lists(self._risk_groups),
            "lorenz_curve": _lists(self._lorenz),
            "lift": _lists(self._lift),
            "double_lift": _lists(self._double_lift),
            "observed_over_expected": _lists(self._all_levels),
        }

    def to_frame(self) -> pd.DataFrame:
        """Return the scores as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each measure, with `estimate`, the interval's `low` and `high`, and `constant`, the score of
            the null model. After a comparison it also has `against`, `difference`, `difference_low`,
            `difference_high` and `p_value`.
        """
        import pandas as pd

        frame = self.scores.to_frame()
        if self.against is None:
            return frame
        lines = [
            [self.against[name].estimate, gap.estimate, *gap._ends, gap.p_value]
            for name, gap in self._differences.items()
        ]
        names = ["against", "difference", "difference_low", "difference_high", "p_value"]
        return frame.join(pd.DataFrame(lines, frame.index, names, dtype=float))

    @property
    def _predictions(self) -> Predictions:
        return self._sample.predictions

    @property
    def _has_curves(self) -> bool:
        return self.positive is not None and self._rule.probabilistic

    @property
    def _given_as(self) -> str | None:
        """Either "labels" or "scores", for predictions of classes that were given and are no probabilities."""
        if self._model is not None or self._rule.probabilistic:
            return None
        # Labels are held as probabilities of 0 and 1.
        return "labels" if self._predictions.probabilistic else "scores"

    @property
    def _has_rates(self) -> bool:
        return isinstance(self._predictions, RatePredictions)

    @property
    def _roc(self) -> dict[str, Array] | None:
        return roc_table(self._predictions) if self._has_curves else None

    @property
    def _risk_groups(self) -> dict[str, Array] | None:
        return None if self.horizon is None else risk_group_table(self._sample, self._model is not None)

    @property
    def _lorenz(self) -> dict[str, Array] | None:
        return lorenz_table(self._sample) if self._has_rates else None

    @property
    def _lift(self) -> dict[str, Array] | None:
        return lift_table(self._sample) if self._has_rates else None

    @property
    def _double_lift(self) -> dict[str, Array] | None:
        return double_lift_table(self._sample) if self._has_rates else None

    @cached_property
    def _by_level(self) -> LevelTables:
        if self._features is None or not self._has_rates:
            return {}
        return level_tables(self._sample, self._features)

    @property
    def _all_levels(self) -> dict[str, Array] | None:
        tables = [
            {"column": np.full(len(table["level"]), name, object)} | table
            for name, table in self._by_level.items()
        ]
        return (
            {key: np.concatenate([table[key] for table in tables]) for key in tables[0]} if tables else None
        )

    @cached_property
    def _smooth(self) -> SmoothCalibration | None:
        return smooth_calibration(self._sample) if self._has_curves else None

    @cached_property
    def _benefits(self) -> dict[str, Doubles] | None:
        if not self._has_curves:
            return None
        model = net_benefits(self._predictions)
        curves = model._asdict() | {"treat_none": 0 * model.threshold}
        if self._comparator_has_probabilities:
            curves["against"] = net_benefits(self._sample.by_model[1], model.threshold).model
        return curves

    @property
    def _rule_text(self) -> str:
        """How the model decides; nothing for regression."""
        if self.horizon is not None:
            acts = "" if self.threshold in (None, 0.5) else f", acted on above {self.threshold:.3g}"
            return f"{self._rule.outcome.summary}{acts}"
        if self.threshold is not None:
            return f"class {self.positive!r} is decided above a probability of {self.threshold:.3g}"
        if self._predictions.row_costs is not None:
            return "each row is decided at its own costs"
        return "" if self.positive is None else f"the positive class is {self.positive!r}"

    def _difference_cells(self) -> Cells:
        """Of the measures that both the model and the comparator have."""
        assert self.against is not None
        lines = []
        for name, gap in self._differences.items():
            if not math.isnan(gap.estimate):
                ours, theirs = self[name].estimate, self.against[name].estimate
                difference = number(gap.estimate, "+", like=ours), span(gap.interval, "+", like=ours)
                lines.append([name, number(ours), number(theirs), *difference, gap._p_text])
        return ["measure", "model", "comparator", "difference", INTERVAL_LABEL, "p"], lines

    @property
    def _subgroup_measures(self) -> list[str]:
        """As many as a table has room for."""
        names = [next(iter(self)), *(name for name in _FOR_SUBGROUPS if name in self), *self]
        return list(dict.fromkeys(names))[:_MOST_FOR_SUBGROUPS]

    def _subgroup_cells(self, column: Any) -> Cells:
        names, lines = self._subgroup_measures, []
        for value, subgroup in self.subgroups[column].items():
            counts = [subgroup.n_rows]
            if subgroup.classes and self.positive is not None:
                counts.append(subgroup.classes[self.positive])
            figures = [figure(subgroup[name]) for name in names]
            lines.append([printable(value), *(f"{count:,}" for count in counts), *figures])
        counted = ["rows"] if self.positive is None else ["rows", "events"]
        return [printable(column), *counted, *names], lines

    def _subgroup_notes(self, column: Any) -> list[str]:
        """Why its table has gaps, and which of its lines say little."""
        gaps, few = [], []
        for value, subgroup in self.subgroups[column].items():
            gaps += [((name, subgroup[name].reason), value) for name in self._subgroup_measures]
            if min(subgroup.classes.values() if subgroup.classes else [subgroup.n_rows]) < _FEW_IN_SUBGROUP:
                few.append(value)
        by_gap = grouped(gaps).items()
        notes = [
            f"No interval for {name} of {listing(values)}: {why}." for (name, why), values in by_gap if why
        ]
        if few:
            what = "rows of some class" if self.classes else "rows"
            what = what if self.horizon is None else "rows with the event by the horizon, or without it"
            notes.append(f"Fewer than {_FEW_IN_SUBGROUP} {what}, too few to tell much: {listing(few)}.")
        return notes

    def _heading(self) -> str:
        text = f"{self.n_scored:,} of " if self.n_scored < self.n_rows else ""
        text += f"{self.n_rows:,} rows"
        if self.n_groups:
            text += f" in {self.n_groups:,} groups"
        if self.classes and self.positive is not None:
            text += f", {self.classes[self.positive]:,} events"
        return f"{text}; {self._rule_text or self._rule.outcome.summary or self.task}"

    def _passages(self) -> list[Passage]:
        findings, notes = "\n".join(filter(None, self._findings)), "\n".join(self._notes())
        parts: list[Passage] = [self._heading(), findings, self.scores._cells(), notes]
        if self.against is not None:
            header, lines = self._difference_cells()
            parts.append((header, lines) if lines else f"No difference in {listing(self)} is defined.")
        for column in self.subgroups:
            header, lines = self._subgroup_cells(column)
            parts.append((header, [[shortened(name, 40), *rest] for name, *rest in lines]))
            parts.append("\n".join(self._subgroup_notes(column)))
            if column in self.decision_rates:
                parts += self.decision_rates[column]._passages()
        minor = [f"Warning: {text}" for text in self.warnings if not isinstance(text, Serious)]
        return [*parts, "\n".join(minor)]


def _lists(columns: dict[str, Array] | None) -> dict[str, list[Any]] | None:
    """JSON has no NaN."""
    if columns is None:
        return None
    return {name: np.where(cells != cells, None, cells).tolist() for name, cells in columns.items()}  # type: ignore[call-overload]


def _frame(columns: dict[str, Array] | None) -> pd.DataFrame | None:
    import pandas as pd

    return None if columns is None else pd.DataFrame(columns)
