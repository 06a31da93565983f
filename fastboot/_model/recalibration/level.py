"""What is done beside fitting a line: the last correction of the level, and the smoothing of probabilities of 0."""

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Dataset
from fastboot._model.recalibration.line import FittedLine
from fastboot._text import Interval
from fastboot.measures import Measure, Predictions

# The weight of the null model that is mixed into probabilities of 0.
_SMOOTHING = 0.005
# The logarithms of the factors that are searched. Under log-normal noise of variance v, MAPE's is -1.5 v.
_LOG_FACTORS = -10.0, 2.0
# A new population may lie far above the old one, too.
ANY_LOG_FACTORS = -10.0, 10.0


def balancing_factor(dataset: Dataset, scores: Doubles, weights: Doubles) -> float:
    """Observed over expected. Only Poisson's deviance is least where that is 1, and only in a converged linear fit."""
    expected = dataset.outcome.reported(scores, dataset.targets)
    return float((weights * dataset.rows.screened).sum() / (weights * expected).sum()) or 1.0


def best_factor(measure: Measure, predictions: Predictions, log_factors: Interval = _LOG_FACTORS) -> float:
    """What to multiply the `predictions` by, for a `measure` of relative errors."""
    from scipy.optimize import minimize_scalar

    def loss(log_factor: float) -> float:
        return -float(measure.merit(predictions.replace(scores=np.exp(log_factor) * predictions.scores))[0])

    best = minimize_scalar(loss, bounds=log_factors, method="bounded", options={"xatol": 1e-7})
    return float(np.exp(best.x)) if best.fun < loss(0) else 1.0


def smoothing_for(probabilities: Doubles, only_ranks: bool, class_shares: Doubles) -> Doubles:
    """The `Recalibration.smoothing` of an estimator, which is 0 unless it rules some class out."""
    rules_out_a_class = probabilities.min() < (1e-12 if only_ranks else 1e-290)
    return (_SMOOTHING if rules_out_a_class else 0.0) * class_shares


def scaled(line: FittedLine, dataset: Dataset, aim: Measure | None) -> FittedLine:
    """As `tune` does last to rates: for the measure that is their `aim`, or else so that they add up to the total."""
    outcome, weights = dataset.outcome, dataset.weights
    if aim:
        totals = outcome.reported(line.scores, dataset.targets)
        factor = best_factor(
            aim, Predictions(dataset.rows.screened, totals[None], weights=weights), ANY_LOG_FACTORS
        )
    else:
        factor = balancing_factor(dataset, line.scores, weights)
    step = outcome.scaling(factor)
    return line.followed_by(step, outcome.recalibrated(line.scores, step))
