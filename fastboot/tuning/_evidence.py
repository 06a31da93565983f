"""The usual measures of the winner's out-of-fold predictions, whatever it was tuned for."""

from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Rows
from fastboot._inference import (
    Score,
    Scores,
    bootstrap_replicates,
    bootstrap_standard_error,
    null_model_score,
    score_interval,
)
from fastboot._outcomes import Outcome
from fastboot._text import Interval
from fastboot.measures import Measure, Predictions, Rule, default_measures, get_measure
from fastboot.resampling import Plan
from fastboot.tuning._selection import VARIANCE_INFLATION

# A long table's intervals are narrow, so their width may be rough: the replicates draw about so many rows in all.
_FEWEST_REPLICATES, _MOST_REPLICATES, _DRAWN_ROWS = 30, 300, 1_500_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """What `Tuned.scores` and the summary are worked out from, when they are first asked for.

    plan: that of the bootstrap replicates. estimate, interval: the corrected ones of the `measure` that was tuned for.
    comparators: the headline measures of the "linear" model and the "constant" one, where there are such.
    """

    rows: Rows
    predictions: Predictions
    rule: Rule
    plan: Plan
    measure: Measure
    estimate: float
    interval: Interval | None
    comparators: dict[str, dict[str, float]]
    compared_mixes: bool

    def scores(self) -> Scores:
        predictions, rows = self.predictions, self.rows
        usual = self.rule.reported_measures
        others = [measure for measure in usual if measure.name != self.measure.name]

        def values(in_bag: Doubles, _: Doubles) -> Doubles:
            replicate = predictions.replace(weights=in_bag)
            return np.column_stack([measure(replicate) for measure in others])

        n_replicates = int(np.clip(_DRAWN_ROWS // rows.n_rows, _FEWEST_REPLICATES, _MOST_REPLICATES))
        replicates = bootstrap_replicates(self.plan, range(n_replicates), predictions._row_weights[0], values)
        scores = {self.measure.name: self._score(self.measure, self.estimate, self.interval)}
        for measure, of_measure in zip(others, replicates.T, strict=True):
            estimate = self._estimate(measure)
            error = bootstrap_standard_error(of_measure) * VARIANCE_INFLATION**0.5
            interval = score_interval(measure, predictions, rows, estimate, error)
            scores[measure.name] = self._score(measure, estimate, interval)
        return Scores(scores[name] for name in dict.fromkeys([*(measure.name for measure in usual), *scores]))

    def _estimate(self, measure: Measure) -> float:
        """One that is the tuned measure in another form shares its corrections, or the two would disagree."""
        names, tuned = {measure.name, self.measure.name}, self.estimate
        if names == {"error", "accuracy"}:
            return 1 - tuned
        if names == {"deviance", "deviance_explained"} and np.isfinite(tuned):
            null = null_model_score(get_measure("deviance"), self.predictions, self.rows.outcome) or np.nan
            return (1 - tuned) * null if measure.name == "deviance" else 1 - tuned / null
        if names <= {"mse", "rmse", "r2"} and np.isfinite(tuned):
            variance = null_model_score(get_measure("mse"), self.predictions, self.rows.outcome) or np.nan
            mse = {"mse": tuned, "rmse": tuned * tuned, "r2": (1 - tuned) * variance}[self.measure.name]
            return {"mse": mse, "rmse": mse**0.5, "r2": 1 - mse / variance}[measure.name]
        return float(measure(self.predictions)[0])

    def _score(self, measure: Measure, estimate: float, interval: Interval | None) -> Score:
        reason = (
            "it does not vary over the held-out rows" if np.isfinite(estimate) else "it is undefined on them"
        )
        null = null_model_score(measure, self.predictions, self.rows.outcome)
        return Score(measure.name, estimate, interval, None if interval else reason, null)


def headline_measures(tuned_for: Measure, outcome: Outcome, probabilistic: bool) -> list[Measure]:
    """The one that was tuned for, and those that most readers look for next."""
    usual = default_measures(outcome, "headline", probabilistic)
    return [tuned_for, *(measure for measure in usual if measure.name != tuned_for.name)]
