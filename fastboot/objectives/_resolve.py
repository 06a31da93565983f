"""From what a learner names to an objective."""

from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import Measure, MeasureLike, get_measure
from fastboot.objectives._losses import CostSensitiveError, SquaredError, usual_loss
from fastboot.objectives._measured import ExactMeasure, SmoothMeasure, why_not_smooth
from fastboot.objectives._objective import Objective

ObjectiveLike = MeasureLike | Objective


def read_objective(spec: ObjectiveLike) -> Objective | Measure | None:
    """As much as can be settled without the outcome; None stands for "auto"."""
    if isinstance(spec, Objective):
        return spec
    if isinstance(spec, type) or not (isinstance(spec, str) or callable(spec)):
        raise InputTypeError(
            "objective must be a measure's name, a Measure, a function f(y_true, y_score), or an objective "
            f"such as objectives.FigureOfMerit(), got {spec!r}"
        )
    if spec == "auto":
        return None
    if spec == "squared_error":
        return SquaredError()
    try:
        return get_measure(spec)
    except ValueError as error:
        raise InputError(f"objective {spec!r} is not 'auto' or a measure: {error}") from None


def get_objective(spec: ObjectiveLike, outcome: Outcome) -> Objective:
    named = read_objective(spec) or usual_loss(outcome)
    objective = named if isinstance(named, Objective) else _for_measure(named, outcome)
    objective._check(outcome)
    measure = objective._measure
    reads_costs = measure._reads_costs if measure else isinstance(objective, CostSensitiveError)
    has_row_costs = outcome.decision is not None and outcome.decision.cost_columns is not None
    if has_row_costs and reads_costs and objective._has_gradient:
        raise InputError(
            "the objective needs one cost for each kind of mistake, but costs names a column; leave the objective "
            "at 'auto', and each row is decided at its own costs"
        )
    return objective


def _for_measure(measure: Measure, outcome: Outcome) -> Objective:
    if measure.name == outcome.loss or measure.name == f"{outcome.loss}_explained":
        return usual_loss(outcome)
    if outcome.link == "identity" and measure in map(get_measure, ("mse", "rmse", "r2")):
        return SquaredError()
    if outcome.is_categorical and measure == get_measure("rmse"):
        return SmoothMeasure("mse")
    return ExactMeasure(measure) if why_not_smooth(measure, outcome) else SmoothMeasure(measure)
