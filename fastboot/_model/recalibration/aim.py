"""A model that does not aim at the mean keeps its aim, which a line by least squares would undo."""

from typing import Any

import numpy as np

from fastboot._arrays import Doubles, weighted_quantiles
from fastboot._confidence import Z
from fastboot._data import Dataset
from fastboot._model.recalibration.level import ANY_LOG_FACTORS, best_factor
from fastboot._model.recalibration.line import FEWEST_FOR_SLOPE, NOT_POSITIVE, FittedLine, Predict
from fastboot._outcomes import Outcome, Recalibration
from fastboot._storage import Provenance
from fastboot._text import Serious
from fastboot.exceptions import InputError
from fastboot.measures import Measure, Predictions, stored_measure

# In the logarithm of the slope, and in typical errors. A start at 0 would otherwise get first steps of next to nothing.
_SEARCH: Any = {"initial_simplex": [[0, 0], [0.3, 0], [0, 0.3]], "xatol": 1e-5, "fatol": 1e-9}


def aim_of(stored: Provenance, outcome: Outcome) -> Measure | None:
    """The measure of absolute or relative errors that the model is for. `tune` leaves rates at their mean for mae."""
    for name, heeds_mae in ((stored.measure, outcome.link == "identity"), (stored.trained_for, True)):
        measure = None if outcome.decision else stored_measure(name)
        if measure and (measure._relative_errors or (heeds_mae and measure.name == "mae")):
            return measure
    return None


def line_for(
    aim: Measure, dataset: Dataset, scores: Doubles, predict: Predict, slope: bool, n_rows: int
) -> FittedLine:
    """The line of a quantity that is best by `aim`. The level of relative errors is a factor, as in `tune`."""
    outcome, y, weights = dataset.outcome, dataset.targets, dataset.weights
    own = Predictions(y, scores[None], weights=weights)

    def loss(predictions: Doubles) -> float:
        return -float(aim.merit(own.replace(scores=predictions[None]))[0])

    if aim._relative_errors:
        level = outcome.scaling(best_factor(aim, own, ANY_LOG_FACTORS))
    else:
        level = Recalibration(1.0, weighted_quantiles(y - scores, weights, (0.5,)))
    lines, warnings = [level], list[str]()
    if slope and (doubt := _doubt(scores, y, n_rows)):
        warnings.append(Serious(f"only the level was moved: {doubt}"))
    elif slope:
        from scipy.optimize import minimize

        centre, levelled = float(np.median(scores)), outcome.recalibrated(scores, level)
        unit = float(np.median(np.abs(y - levelled))) or float(y.std())
        # The search starts from the slope that gives the predictions the spread of the targets, whatever their unit.
        start = float(np.abs(y - np.median(y)).mean() / np.abs(scores - centre).mean())

        def line_at(point: Doubles) -> Recalibration:
            steepness, middle = start * float(np.exp(point[0])), np.median(levelled) + unit * point[1]
            return Recalibration(steepness, np.array([middle - steepness * centre]))

        typical = abs(loss(levelled)) or 1.0

        def loss_at(point: Doubles) -> float:
            return loss(outcome.recalibrated(scores, line_at(point))) / typical

        lines.append(line_at(minimize(loss_at, np.zeros(2), method="Nelder-Mead", options=_SEARCH).x))
    # Each fit is held at 0 before they are averaged, so the model itself says which line is the better.
    fitted = [FittedLine(line, predict(line), None, False, warnings) for line in lines]
    return min(fitted, key=lambda line: loss(line.scores))


def _doubt(scores: Doubles, y: Doubles, n_rows: int) -> str:
    """Why there can be no slope, if there cannot. It goes by ranks, as such targets have heavy tails."""
    from scipy.stats import spearmanr

    if n_rows < FEWEST_FOR_SLOPE:
        return f"a slope needs at least {FEWEST_FOR_SLOPE} rows"
    z = spearmanr(scores, y).statistic * np.sqrt(n_rows - 1) if np.ptp(scores) and np.ptp(y) else 0
    if z < -Z:
        raise InputError(NOT_POSITIVE)
    return "" if z > Z else "these rows cannot tell the slope from 0"
