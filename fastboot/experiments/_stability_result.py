"""What `stability` returns, and what it concludes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Doubles, VectorOrName, weighted_quantiles
from fastboot._checks import listing
from fastboot._data import Rows
from fastboot._display import Cells, Passage, Shown
from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL, LEVEL_TEXT, public_fields
from fastboot._model import Model, RowsLike
from fastboot._outcomes import Outcome, class_number
from fastboot._parallel import Execution
from fastboot._text import counted, number, percent, shortened, span
from fastboot.assessment import RunDetails
from fastboot.experiments._contrasts import AVERAGED_ROWS, Ratio
from fastboot.experiments._repeats import Repeats
from fastboot.experiments._row_stability import RowStability, row_stability
from fastboot.tuning import Tuned, describe_model

if TYPE_CHECKING:
    import pandas as pd

# The rows of the summary's table: those at these percentiles of the prediction.
_PERCENTILES = (5, 25, 50, 75, 95)
# Each stands for the rows within so many percentiles of it, as one row's interval may be unlike its neighbours'.
_NEARBY = 2.5
_MOST_PRINTED_RATIOS, _NAME_WIDTH = 40, 26


@dataclass(frozen=True, eq=False)
class PlottedRows:
    """The table's rows, or a random part of them, with every repeat's prediction. `weights` are to any prevalence."""

    rows: Rows
    weights: Doubles
    stability: RowStability


@shared_parameters(RunDetails)
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Stability(Shown):
    """The result of `stability`: how far a model's predictions and ratios depend on the sample that it was made from.

    Attributes
    ----------
    tuned : Tuned
        The result of `tune` on the table itself, with the same arguments.
    n_resamples : int
        The number of bootstrap resamples that gave a model.
    mape : float
        The mean absolute prediction error of Riley & Collins: how far a resample's prediction for a row lies from the
        model's, on average over resamples and rows. It is in the unit of the prediction, and is no percentage.
    classification_instability : float or None
        The share of the rows whose decision a resample's model changes, on average, at the model's own threshold. It is
        None where nothing is decided.
    ratio : str
        What the estimates of `ratios` are: "odds ratio", "hazard ratio", "rate ratio" or "difference".
    n_rows, n_copies, left_out, task, horizon, classes, positive, seed, instruction_sets, releases, warnings

    See Also
    --------
    fastboot.plots.prediction_instability : Each resample's predictions against the model's.
    fastboot.plots.ratio_estimates : The ratios, as a forest plot.
    """

    tuned: Tuned
    n_resamples: int
    mape: float
    classification_instability: float | None
    ratio: str
    n_rows: int
    n_copies: int
    left_out: dict[str, str]
    task: str
    horizon: float | None
    classes: dict[Any, int] | None
    positive: Any
    seed: int
    instruction_sets: tuple[str, ...]
    releases: tuple[str, ...]
    warnings: tuple[str, ...]
    _repeats: Repeats
    _ratios: list[Ratio]
    _by_row: RowStability
    _plotted: PlottedRows
    _index: Any
    # What each resample drew, such as "rows".
    _units: str

    @property
    def model(self) -> Model:
        """The model of the table itself, whose predictions and ratios the intervals are for."""
        return self.tuned.model

    @property
    def ratios(self) -> pd.DataFrame:
        """Each column's effect in `model`, as a frame of `column`, `contrast`, `estimate`, `low` and `high`.

        A contrast is a number's upper quartile against its lower, or a level against the commonest; a column shows up
        to 30 levels. Where one value is both quartiles, it is contrasted with the median of the others. `ratio` names
        the estimate, and `low` and `high` are its 95% interval. With more than two classes, a further column `class`
        names the one whose odds are taken against the commonest class. With competing events, hazard ratios are
        cause-specific.

        The other columns are held as they are in 32 typical rows, over which the logarithm of the ratio is averaged.
        That matters only where columns interact. Ratios describe the model, and not what causes the outcome.
        """
        import pandas as pd

        return pd.DataFrame(self._ratio_records(), columns=self._ratio_keys)

    def interval(
        self, X: RowsLike, *, exposure: VectorOrName | float | None = None, label: Any = None
    ) -> Doubles:
        """Return a 95% interval for each row's risk or prediction.

        It is for the true risk or mean of rows like this one. A single row's own value varies far more, and
        `Model.predict_interval` is for that.

        Parameters
        ----------
        X : data frame, array of shape (n_rows, n_columns) or mapping
            The rows, with the columns of training. A mapping or a pandas series is one row.
        exposure : float, array of shape (n_rows,) or str, optional
            For a count or an amount. The default is the column of `X` that gave it in training; 1 gives the rate.
        label : label, optional
            The class whose probability it is for. The default is the positive one of two, and of more, the one that
            `model` finds likeliest for each row.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The lower and upper ends: of a probability, of the risk at the horizon, or of what `Model.predict` gives.

        Notes
        -----
        It holds the middle 95% of the resamples' predictions. Shrinkage draws them all towards the average, so each
        resample counts twice: with its model, and with that model's linear and additive members fitted without it. It
        does not allow for the smoothing of curves, the bias of the other families, or a model of the wrong form.
        """
        model, of_class = self.model, None
        if label is not None:
            of_class = class_number("label", label, self._outcome.require_decision("label").classes)
        features = model._features(X)
        exposures = model._totals(np.ones(len(features)), X, exposure)
        execution = Execution(model._n_threads)
        return row_stability(
            model, self._repeats, features, exposures, execution, of_class=of_class
        ).intervals

    @property
    def verdict(self) -> str:
        """In plain words, how far the predictions and decisions would differ with another sample."""
        middle = self._typical()[len(_PERCENTILES) // 2]
        ends = middle["low"], middle["high"]
        like = max(map(abs, ends))
        change, median = (number(value, like=like) for value in (self.mape, middle["prediction"]))
        text = (
            f"When the model is made again from a resample, a row's {self._prediction_name} changes by {change} on "
            f"average. At the median of {median}, a typical {INTERVAL_LABEL} is {span(ends)}."
        )
        if (share := self.classification_instability) is None:
            return text
        threshold, risks = self.model.threshold, self._by_row.predictions
        at = "" if threshold is None else f" at the threshold of {threshold:.3g}"
        text = f"{text} The decision{at} changes for {percent(share)} of the rows"
        if threshold is not None and not risks.min() <= threshold < risks.max():
            text += ", which shows little, as the model puts every row on one side of that threshold"
        return f"{text}."

    def to_dict(self) -> dict[str, Any]:
        """Return the summary and the ratios as plain Python values. `to_frame` has each row's figures.

        Returns
        -------
        dict
            The attributes by name, without `tuned`; the `verdict`; the `model` in words; `ratios`, as a dict for each
            line; and `by_percentile`, the typical figures of the rows at five percentiles of the prediction.
        """
        return public_fields(self, "tuned") | {
            "model": describe_model(self.tuned),
            "verdict": self.verdict,
            "by_percentile": self._typical(),
            "ratios": self._ratio_records(),
        }

    def to_frame(self) -> pd.DataFrame:
        """Return the figures of each row of the table.

        Returns
        -------
        pandas.DataFrame
            A row for each row of `X`, in its order and with its index: the model's `prediction`, the `low` and `high`
            ends of its interval, and its `mape`. Where there is a decision, `classification_instability` is the share
            of resamples that change it. With more than two classes, `class` is the one whose probability is given.
        """
        import pandas as pd

        rows = self._by_row
        columns = {"prediction": rows.predictions, "low": rows.intervals[:, 0], "high": rows.intervals[:, 1]}
        columns["mape"] = rows.mape
        if self._outcome.decision:
            columns["classification_instability"] = rows.changed
        if self._has_many_classes:
            columns["class"] = self._outcome.classes[rows.classes]
        frame = pd.DataFrame(columns, self._index)
        return frame.rename_axis("row") if self._index is None else frame

    @property
    def _outcome(self) -> Outcome:
        return self.model._rule.outcome

    @property
    def _has_many_classes(self) -> bool:
        return len(self._outcome.classes) > 2

    @property
    def _prediction_name(self) -> str:
        outcome = self._outcome
        if not outcome.is_categorical:
            return outcome.prediction_name if outcome.decision else outcome.words.prediction
        if self._has_many_classes:
            return "probability of its likeliest class"
        return f"probability of class {shortened(repr(self.positive), _NAME_WIDTH)}"

    @property
    def _ratio_keys(self) -> list[str]:
        return ["column", "contrast", "estimate", "low", "high", *["class"] * self._has_many_classes]

    def _ratio_records(self) -> list[dict[str, Any]]:
        lines = (
            (column, f"{value} vs {reference}", *rest) for column, value, reference, *rest in self._ratios
        )
        return [dict(zip(self._ratio_keys, line, strict=False)) for line in lines]

    def _typical(self) -> list[dict[str, float]]:
        """At each percentile of the prediction, the median distances to the ends among the rows near it."""
        rows, weights, found = self._plotted.stability, self._plotted.weights, []
        for percentile in _PERCENTILES:
            levels = tuple((percentile + step) / 100 for step in (-_NEARBY, 0, _NEARBY))
            least, prediction, most = weighted_quantiles(rows.predictions, weights, levels)
            near = rows[(least <= rows.predictions) & (rows.predictions <= most)]
            ends = prediction + np.median(near.intervals - near.predictions[:, None], axis=0)
            low, high = ends.clip(near.intervals.min(), near.intervals.max())
            figures = {"prediction": prediction, "low": low, "high": high, "mape": np.median(near.mape)}
            found.append({"percentile": percentile} | {name: float(value) for name, value in figures.items()})
        return found

    def _cells(self) -> Cells:
        lines = []
        for row in self._typical():
            ends = row["low"], row["high"]
            like = max(map(abs, ends))
            figures = number(row["prediction"], like=like), span(ends), number(row["mape"], like=like)
            lines.append([f"{row['percentile']}th", *figures])
        return ["percentile", self._prediction_name, f"typical {INTERVAL_LABEL}", "mean change (MAPE)"], lines

    def _ratio_name(self, ratio: Ratio, width: int = _NAME_WIDTH) -> str:
        of_class = f" ({shortened(ratio.label)})" if self._has_many_classes else ""
        column, *sides = (shortened(text, width) for text in (ratio.column, ratio.value, ratio.reference))
        return f"{column}: {' vs '.join(sides)}{of_class}"

    def _ratio_cells(self, most: int | None = None) -> Cells:
        lines = []
        for ratio in self._ratios[:most]:
            ends = ratio.low, ratio.high
            if self._outcome.link == "identity":
                figures = number(ratio.estimate, like=max(map(abs, ends))), span(ends)
            else:
                figures = _figure(ratio.estimate), " to ".join(map(_figure, ends))
            lines.append([self._ratio_name(ratio), *figures])
        return ["contrast", self.ratio, INTERVAL_LABEL], lines

    def _ratio_notes(self) -> Iterator[str]:
        yield "A contrast is a number's upper quartile against its lower, or a level against the commonest."
        if self._has_many_classes:
            [reference] = set(self._outcome.classes.tolist()) - {ratio.label for ratio in self._ratios}
            yield f"The odds are those of the class in brackets against {shortened(reference, _NAME_WIDTH)!r}."
        if self._outcome.link == "hazard":
            yield "Hazards are cause-specific, and summed to the horizon."
        if bound := self.tuned.monotone:
            yield f"Monotone columns ({listing(bound)}) were given their direction, so an interval is no test."
        if not self.model._blend.is_additive:
            yield f"In this model columns may interact, so each is an average over {AVERAGED_ROWS} typical rows."
        yield "They describe the model, and not causes."

    @property
    def _interval_note(self) -> str:
        text = f"An interval holds the middle {LEVEL_TEXT} of the resamples' models"
        if self._repeats.are_unshrunk:
            text += ", with and without the shrinkage that draws slopes and levels towards no effect"
        if self._repeats.are_linear:
            return f"{text}. It assumes that a linear model is right."
        return f"{text}. Curves, networks and trees stay smoothed, so it may miss a strong or sharp effect."

    def _heading(self) -> str:
        return (
            f"{counted(self.n_rows, 'row')}, {self.task}. The model is {describe_model(self.tuned)}. Its development, "
            f"tuning included, was repeated on {self.n_resamples:,} bootstrap resamples of the {self._units}."
        )

    def _passages(self) -> list[Passage]:
        passages: list[Passage] = [self._heading(), self.verdict, self._cells()]
        if self._ratios:
            n_more = len(self._ratios) - _MOST_PRINTED_RATIOS
            more = [f"The frame `ratios`, the report and the JSON have {n_more:,} more."] * (n_more > 0)
            passages += [self._ratio_cells(_MOST_PRINTED_RATIOS), " ".join([*more, *self._ratio_notes()])]
        return [*passages, self._interval_note]


def _figure(ratio: float) -> str:
    return f"{ratio:.2f}" if 0.1 <= ratio < 100 else f"{ratio:.3g}"
