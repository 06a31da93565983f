"""What training minimises."""

from fastboot.objectives._custom import CustomObjective
from fastboot.objectives._losses import CostSensitiveError, CrossEntropy, FigureOfMerit, SquaredError
from fastboot.objectives._measured import SmoothMeasure
from fastboot.objectives._objective import Objective

__all__ = [
    "CostSensitiveError",
    "CrossEntropy",
    "CustomObjective",
    "FigureOfMerit",
    "Objective",
    "SmoothMeasure",
    "SquaredError",
]
