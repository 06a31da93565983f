"""One model's scores on rows that it was not trained on, beside those of the null model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import listing
from fastboot._confidence import INTERVAL_LABEL
from fastboot._display import Cells, Passage, Shown
from fastboot._inference.estimate import IntervalEstimate, grouped
from fastboot._outcomes import Outcome
from fastboot._text import Interval, number, span
from fastboot.measures import Measure, MeasureLike, Predictions, get_measure

if TYPE_CHECKING:
    import pandas as pd


def null_model_score(measure: Measure, predictions: Predictions, outcome: Outcome) -> float | None:
    """The null model's R², or its loss of probabilities or of values; None for any other measure."""
    if measure.name in ("r2", "deviance_explained"):
        return 0.0
    if measure.direction != "lower" or not measure.needs <= {"probabilities", "values", "curves"}:
        return None
    return float(measure(null_predictions(predictions, outcome, measure))[0])


def null_predictions(
    predictions: Predictions, outcome: Outcome, measure: Measure | None = None
) -> Predictions:
    """Those of the null model, which predicts the same for every row, such as the prevalence or the mean.

    A `measure` of relative errors gets its own best constant, as a model with no skill can beat the mean by far.
    """
    y, weights = predictions._targets, predictions._row_weights[0]

    def always(constant: Doubles | float) -> Predictions:
        scores = np.broadcast_to(constant, (1, len(y), *outcome.prediction_shape))
        return predictions._predicting(scores, **{"outcome": outcome} if outcome.link == "hazard" else {})

    usual = always(outcome.null_prediction(y, weights))
    if measure is None or not measure._relative_errors:
        return usual
    others = [
        always(error.best_constant(outcome.observed(y), weights))
        for error in measure._relative_errors.values()
    ]
    return max([usual, *others], key=lambda null: measure.merit(null)[0])


@dataclass(frozen=True, repr=False)
class Score(IntervalEstimate):
    """One measure of one model, with its 95% interval.

    Attributes
    ----------
    measure : str
        The measure's name.
    estimate : float
        Its value; NaN where it is undefined.
    interval : tuple of float, or None
        The 95% interval, as (low, high).
    reason : str or None
        Why there is no interval, if there is none.
    constant : float or None
        For R², or a loss such as the Brier score, that of the null model, which predicts the mean or the prevalence.
        For "rmsle" and "mape" it predicts the constant that scores best.
    """

    measure: str
    estimate: float
    interval: Interval | None
    reason: str | None = None
    constant: float | None = None

    def __repr__(self) -> str:
        return f"{self.measure} {number(self.estimate)} ({self._interval_text()})"


Reported = TypeVar("Reported", bound=IntervalEstimate)


class ByMeasure(Shown, Mapping[str, Reported]):
    """A result that maps each measure, by its name, any other spelling or the `Measure` itself, to its estimate."""

    _by_name: Mapping[str, Reported]

    def __getitem__(self, measure: MeasureLike) -> Reported:
        if isinstance(measure, str) and measure in self._by_name:
            return self._by_name[measure]
        try:
            return self._by_name[get_measure(measure).name]
        except (KeyError, ValueError, TypeError):
            raise KeyError(f"{measure!r} was not scored; the measures are {listing(self, most=30)}") from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def _notes(self) -> list[str]:
        """Why some measures have no interval, with those that share a reason together."""
        by_reason = grouped((result.reason, name) for name, result in self.items() if result.reason)
        return [f"No interval for {', '.join(names)}: {reason}." for reason, names in by_reason.items()]


class Scores(ByMeasure[Score]):
    """A mapping from each measure to its `Score`, for one model.

    Look a measure up by its name, as in ``scores["auc"]``, by any other spelling of it, or by the `Measure` itself.
    Print the mapping for a table.

    Parameters
    ----------
    scores : iterable of Score
        The scores, in the order in which they are to be listed.
    """

    def __init__(self, scores: Iterable[Score]) -> None:
        self._by_name = {score.measure: score for score in scores}

    def to_dict(self) -> dict[str, Any]:
        """Return the scores as plain Python values.

        Returns
        -------
        dict of str to dict
            By the measure's name, each score's `measure`, `estimate`, `interval`, `reason` and `constant`.
        """
        return {name: score.to_dict() for name, score in self.items()}

    def to_frame(self) -> pd.DataFrame:
        """Return the scores as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each measure, with `estimate`, the interval's `low` and `high`, and `constant`, the score of
            the null model. A figure that does not exist is NaN.
        """
        import pandas as pd

        lines = [[score.estimate, *score._ends, score.constant] for score in self.values()]
        index = pd.Index(list(self), name="measure")
        return pd.DataFrame(lines, index, ["estimate", "low", "high", "constant"], dtype=float)

    def _cells(self) -> Cells:
        """The header and the lines of its table."""
        header, lines = ["measure", "estimate", INTERVAL_LABEL, "null model"], []
        for name, score in self.items():
            like = max(map(abs, score.interval or [score.estimate]))
            constant = "" if score.constant is None else number(score.constant, like=like)
            lines.append([name, number(score.estimate, like=like), span(score.interval), constant])
        return header, lines

    def _passages(self) -> list[Passage]:
        return [self._cells()]
