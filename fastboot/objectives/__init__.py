"""What training minimises."""

from fastboot.objectives._custom import CheckedFunction, CustomObjective
from fastboot.objectives._forms import RANKING_FORMS, TABLE_FORMS, smooth_form
from fastboot.objectives._losses import (
    CostSensitiveError,
    CrossEntropy,
    FigureOfMerit,
    SquaredError,
    usual_loss,
)
from fastboot.objectives._measured import ExactMeasure, SmoothMeasure, why_not_smooth
from fastboot.objectives._objective import Objective
from fastboot.objectives._resolve import ObjectiveLike, get_objective, read_objective

__all__ = [
    "CostSensitiveError",
    "CrossEntropy",
    "CustomObjective",
    "FigureOfMerit",
    "Objective",
    "SmoothMeasure",
    "SquaredError",
]
