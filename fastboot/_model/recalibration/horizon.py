"""The last step for hazards: a slope and a level that calibrate the risk at the horizon, as `validate` judges it.

A regression on each period's hazard gives those only if the baseline has the right shape, and if the columns' effects
fade over time as they did in training.
"""

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Dataset
from fastboot._model.recalibration.line import FittedLine, Predict
from fastboot._model.recalibration.rule import predictions_of
from fastboot._outcomes import Recalibration
from fastboot.measures import Rule, get_measure

_MOST_ROUNDS, _SECANT_STEPS = 6, 2
# In the logarithms of the hazard and of the slope.
_LEVEL_TOLERANCE, _SLOPE_TOLERANCE = 5e-4, 5e-3
# This is a small correction. A Cox slope that is further from 1 rests on too few events.
_MOST_LOG_SLOPE = 0.5
_LEAST_RESPONSE = 0.2


def calibrated_at_horizon(line: FittedLine, dataset: Dataset, rule: Rule, predict: Predict) -> FittedLine:
    outcome, known = dataset.outcome, predictions_of(rule, dataset, line.scores)
    observed = float(np.average(known.y, weights=known._weights[0]))
    of_event = np.eye(outcome.n_outputs)[0]

    def level_gap(scores: Doubles) -> float:
        risks = np.array([observed, np.average(outcome.headline(scores), weights=dataset.weights)])
        return float(np.subtract(*np.log(-np.log1p(-risks.clip(1e-12, 1 - 1e-12)))))

    def cox_slope(scores: Doubles) -> float:
        slope = float(get_measure("calibration_slope")(predictions_of(rule, dataset, scores))[0])
        return slope if slope > 0 and _SLOPE_TOLERANCE < abs(np.log(slope)) < _MOST_LOG_SLOPE else 1.0

    def levelled(scores: Doubles, slope: float) -> Recalibration:
        """Where risks differ widely, their mean moves by less than their level, so a secant finds that."""
        level, gap, response = (
            0.0,
            level_gap(outcome.recalibrated(scores, Recalibration(slope, 0 * of_event))),
            1.0,
        )
        for _ in range(_SECANT_STEPS if gap else 0):
            level += (step := gap / response)
            left = level_gap(outcome.recalibrated(scores, Recalibration(slope, level * of_event)))
            gap, response = left, max((gap - left) / step, _LEAST_RESPONSE)
            if abs(gap) < _LEVEL_TOLERANCE:
                break
        return Recalibration(slope, (level + gap / response) * of_event)

    for number in range(_MOST_ROUNDS):
        # The last round is left to the level.
        slope = cox_slope(line.scores) if line.slope_interval and number < _MOST_ROUNDS - 1 else 1.0
        if slope == 1 and abs(level_gap(line.scores)) < _LEVEL_TOLERANCE:
            break
        step = levelled(line.scores, slope)
        line = line.followed_by(step, predict(line.recalibration.followed_by(step)))
    return line
