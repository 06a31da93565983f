"""Studies of a learner on a table, and the experiments of the two publications."""

from fastboot.experiments._curve_result import CurvePoint, Gain, LearningCurve
from fastboot.experiments._labellings import PERMUTE
from fastboot.experiments._learning_curve import CURVE_FOLDS, learning_curve
from fastboot.experiments._pareto import ParetoFront, pareto_front
from fastboot.experiments._permutation import PERMUTATION_FOLDS, PermutationTest, permutation_test
from fastboot.experiments._symmetry import SymmetryResult, SymmetryRun, symmetry, symmetry_table

__all__ = [
    "CurvePoint",
    "Gain",
    "LearningCurve",
    "ParetoFront",
    "PermutationTest",
    "SymmetryResult",
    "learning_curve",
    "pareto_front",
    "permutation_test",
    "symmetry",
    "symmetry_table",
]
