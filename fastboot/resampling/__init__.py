"""Resampling schemes: which rows each network trains on, and which are held out from it."""

from fastboot.resampling._bootstrap import Bootstrap
from fastboot.resampling._budget import ClassBudget, TargetBudget
from fastboot.resampling._partitions import HoldOut, KFold, LeaveOneOut
from fastboot.resampling._proportions import ClassProportions
from fastboot.resampling._scheme import Scheme

__all__ = [
    "Bootstrap",
    "ClassBudget",
    "ClassProportions",
    "HoldOut",
    "KFold",
    "LeaveOneOut",
    "Scheme",
    "TargetBudget",
]
