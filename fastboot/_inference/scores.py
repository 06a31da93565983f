"""One model's scores on rows that it was not trained on, beside those of the null model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._checks import listing
from fastboot._display import Cells, Passage, Shown
from fastboot._inference.estimate import IntervalEstimate
from fastboot._inference.level import INTERVAL_LABEL
from fastboot._outcomes import Task
from fastboot._text import Interval, number, span
from fastboot.measures import Measure, MeasureLike, Predictions, get_measure

if TYPE_CHECKING:
    import pandas as pd

_FOR_A_QUANTITY = ("mse", "rmse", "mae", "r2")
_FOR_TWO_CLASSES = (
    *("auc", "gini", "ks", "average_precision", "brier", "cross_entropy"),
    *("calibration_intercept", "calibration_slope", "observed_over_expected"),
    *("error", "accuracy", "sensitivity", "specificity", "precision", "f1"),
)
_FOR_MANY_CLASSES = ("auc", "brier", "cross_entropy", "error", "accuracy", "balanced_accuracy", "f1")


def usual_measures(task: Task, probabilistic: bool) -> list[Measure]:
    """What a reader expects to be told of a model for this task."""
    names = {0: _FOR_A_QUANTITY, 2: _FOR_TWO_CLASSES}.get(task.n_classes, _FOR_MANY_CLASSES)
    measures = map(get_measure, ["cost"] * (task.n_classes > 0 and not task.has_equal_costs) + [*names])
    return [measure for measure in measures if probabilistic or "probabilities" not in measure.needs]


def null_model_score(measure: Measure, predictions: Predictions) -> float | None:
    """The null model's R², or its loss of probabilities or of values; None for any other measure."""
    if measure.name == "r2":
        return 0.0
    if measure.direction != "lower" or not measure.needs <= {"probabilities", "values"}:
        return None
    return float(measure(null_predictions(predictions))[0])


def null_predictions(predictions: Predictions) -> Predictions:
    """The null model always predicts the prevalence, or the mean."""
    constant = predictions._shares if predictions.n_classes else predictions._mean(predictions.y)
    scores = np.broadcast_to(constant[:1, None], (1, len(predictions.y), *constant.shape[1:]))
    return predictions.replace(scores=scores, decisions=None)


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
    """

    measure: str
    estimate: float
    interval: Interval | None
    reason: str | None = None
    constant: float | None = None

    def __repr__(self) -> str:
        return f"{self.measure} {number(self.estimate)} ({self._interval_text(self.reason)})"


class Scores(Shown, Mapping[str, Score]):
    """A mapping from each measure to its `Score`, for one model.

    Look a measure up by its name, as in ``scores["auc"]``, by any other spelling of it, or by the `Measure` itself.
    Print the mapping for a table.

    Parameters
    ----------
    scores : iterable of Score
        The scores, in the order in which they are to be listed.
    """

    def __init__(self, scores: Iterable[Score]) -> None:
        self._scores = {score.measure: score for score in scores}

    def __getitem__(self, measure: MeasureLike) -> Score:
        try:
            is_name = isinstance(measure, str) and measure in self._scores
            return self._scores[str(measure) if is_name else get_measure(measure).name]
        except (KeyError, ValueError, TypeError):
            raise KeyError(f"{measure!r} was not scored; the measures are {listing(self, most=30)}") from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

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
