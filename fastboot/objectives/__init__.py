"""What training minimises."""

from fastboot.objectives._custom import CustomObjective
from fastboot.objectives._losses import (
    CostSensitiveError,
    CrossEntropy,
    FigureOfMerit,
    SquaredError,
    usual_loss,
)
from fastboot.objectives._measured import SmoothMeasure, why_not_smooth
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
