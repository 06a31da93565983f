"""The usual measures of the winner's held-out answers, whatever it was tuned for."""

from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Rows
from fastboot.assessment import Score, Scores, constant_value, redraw, score_interval, usual_measures
from fastboot.measures import Measure, Predictions, get_measure
from fastboot.resampling import Plan
from fastboot.tuning._selection import OVERLAP, spread_of

# A long table's intervals are narrow, so their width may be rough.
_FEWEST_REDRAWS, _MOST_REDRAWS, _REDRAWN_ROWS = 30, 300, 1_500_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """`redraws` is a plan for `redraw`, and `tuned` the corrected score of the `measure` that was tuned for.

    `references` has the headline measures of the "linear" model and the "constant" answer, where there are such.
    """

    rows: Rows
    predictions: Predictions
    redraws: Plan
    tuned: Score
    measure: Measure
    references: dict[str, dict[str, float]]
    compared_mixes: bool

    def scores(self) -> Scores:
        predictions, rows = self.predictions, self.rows
        usual = usual_measures(rows.task, predictions.probabilistic)
        measures = [measure for measure in usual if measure.name != self.tuned.measure]

        def values(drawn: Doubles, _: Doubles) -> Doubles:
            redrawn = predictions.replace(weights=drawn)
            return np.column_stack([measure(redrawn) for measure in measures])

        n_redraws = int(np.clip(_REDRAWN_ROWS // rows.n_rows, _FEWEST_REDRAWS, _MOST_REDRAWS))
        redrawn = redraw(self.redraws, range(n_redraws), predictions._weights[0], values, None)
        scores = {self.tuned.measure: self.tuned}
        for measure, own in zip(measures, redrawn.T, strict=True):
            estimate, error = self._estimate(measure), spread_of(own) * OVERLAP**0.5
            interval = score_interval(measure, predictions, rows, estimate, error)
            scores[measure.name] = score_of(measure, predictions, estimate, interval)
        return Scores(scores[name] for name in dict.fromkeys([*(one.name for one in usual), *scores]))

    def _estimate(self, measure: Measure) -> float:
        """One that is the tuned measure in another form shares its corrections, or the two would disagree."""
        names, tuned = {measure.name, self.tuned.measure}, self.tuned.estimate
        if names == {"error", "accuracy"}:
            return 1 - tuned
        if names <= {"mse", "rmse", "r2"} and not self.rows.task.n_classes and np.isfinite(tuned):
            variance = constant_value(get_measure("mse"), self.predictions) or np.nan
            mse = {"mse": tuned, "rmse": tuned * tuned, "r2": (1 - tuned) * variance}[self.tuned.measure]
            return {"mse": mse, "rmse": mse**0.5, "r2": 1 - mse / variance}[measure.name]
        return float(measure(self.predictions)[0])


def headline_measures(tuned_for: Measure, predictions: Predictions) -> list[Measure]:
    """The one that was tuned for, and those that most readers look for next."""
    names = ("auc", "brier")[: 1 + predictions.probabilistic] if predictions.n_classes else ("rmse", "r2")
    return [tuned_for, *(get_measure(name) for name in names if name != tuned_for.name)]


def score_of(
    measure: Measure, predictions: Predictions, estimate: float, interval: tuple[float, float] | None
) -> Score:
    reason = "it does not vary over the held-out rows" if np.isfinite(estimate) else "it is undefined on them"
    return Score(
        measure.name, estimate, interval, None if interval else reason, constant_value(measure, predictions)
    )
