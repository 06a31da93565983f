"""Resampling schemes: which rows each network trains on, and which are held out from it."""

from fastboot.resampling._bootstrap import Bootstrap
from fastboot.resampling._budget import ClassBudget, TargetBudget
from fastboot.resampling._copies import check_copies
from fastboot.resampling._derived import Picked, Thinned, Written
from fastboot.resampling._draws import Draws, unit_strata
from fastboot.resampling._forward import Forward
from fastboot.resampling._in_use import note_use
from fastboot.resampling._listed import Listed
from fastboot.resampling._partitions import (
    VALIDATION,
    HoldOut,
    KFold,
    LeaveOneOut,
    ThreeParts,
    unit_count,
    unit_numbers,
    units_of_classes,
)
from fastboot.resampling._proportions import ClassProportions
from fastboot.resampling._scheme import AllRows, Plan, ResamplingLike, Scheme, Splitter, make_plan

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
