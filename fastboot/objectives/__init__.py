"""What training minimises."""

from fastboot.objectives._losses import CrossEntropy, SquaredError
from fastboot.objectives._objective import Objective

__all__ = ["CrossEntropy", "Objective", "SquaredError"]
