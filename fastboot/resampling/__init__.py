"""Resampling schemes: which rows each fit trains on, and which are held out (out-of-fold) to judge it.

Pass a scheme as the `resampling` of `fastboot.assess`, `fastboot.tune` or `fastboot.fit_networks`, or as scikit-learn's
``cv=``. A scheme holds only settings; the seed is the `rng` of the function that uses it. Given `groups`, the schemes
resample whole groups, except for `ClassProportions`, `ClassBudget` and `TargetBudget`, which refuse them.

The scheme decides which estimates `fastboot.assess` can give. Every scheme gives "apparent", the score of the fit to
all rows on those same rows, and these:

======================================================== ================== ==========================================
Scheme                                                   Recommended        Also gives
======================================================== ================== ==========================================
`KFold`, `LeaveOneOut`                                   "cv"
A scikit-learn splitter, or a list of (train, test) rows "cv"
`Bootstrap`, or a list of bootstrap draws                ".632+"            "simple", "optimism", "out_of_bag", ".632"
`HoldOut`                                                "hold_out"         "validation", if it has that part
`ClassProportions`, `ClassBudget`, `TargetBudget`        "population"       "out_of_bag", "simple"
======================================================== ================== ==========================================

`fastboot.assess` also takes a list of schemes that give different estimates, such as ``[KFold(5, 2), Bootstrap(500)]``.
The one that comes first in this table then gives the recommended estimate.

The three schemes in the last line suit a population that is known in full, as in Dupret and Koda (2000), which you pass
as ``population=(X, y)``. Without one, "out_of_bag" is recommended where it can be had, and otherwise "simple". They
give no interval, and cannot be listed with `Bootstrap`. On a sample, put the class mix in the learner instead, with
``Learner(proportions=...)``, so that the held-out rows keep their natural mix.

A scikit-learn splitter that divides a group is refused, and one whose `random_state` is None takes it from `rng`.

References
----------
Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
"""

from fastboot.resampling._bootstrap import Bootstrap
from fastboot.resampling._derived import ResampleMatrix, SelectedResamples, Subsampled
from fastboot.resampling._draws import Draws
from fastboot.resampling._duplicates import warn_of_duplicates
from fastboot.resampling._listed import Listed
from fastboot.resampling._live_plans import register_plan
from fastboot.resampling._mixes import ClassBudget, ClassProportions, TargetBudget
from fastboot.resampling._partitions import VALIDATION, HoldOut, HoldOutParts, KFold, LeaveOneOut
from fastboot.resampling._plan import AllRows, Plan
from fastboot.resampling._rolling_origin import RollingOrigin
from fastboot.resampling._scheme import ResamplingLike, Scheme, Splitter, make_plan
from fastboot.resampling._units import unit_count, unit_numbers, unit_of_rows, unit_strata, units_of_classes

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
