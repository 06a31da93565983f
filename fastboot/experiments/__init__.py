"""Studies of a learner on a table, and the experiments of Dupret and Koda (2000) and Khalid (2008).

=================== =================================================================== ==================
Function            Question                                                            Result
=================== =================================================================== ==================
`stability`         Would another sample have given the same predictions and ratios?    `Stability`
`internal_external` How well will the model do at a new site?                           `InternalExternal`
`permutation_test`  Do the columns tell anything of the target?                         `PermutationTest`
`learning_curve`    Would more rows help, and of which class?                           `LearningCurve`
`pareto_front`      Which networks trade several measures against each other best?      `ParetoFront`
`symmetry`          Which class mix best teaches a network to see symmetry in patterns? `SymmetryResult`
=================== =================================================================== ==================

Print any result for a summary. All the functions but `pareto_front` take an `executor` and a `checkpoint`, so that a
long study can be spread over a cluster, stopped and resumed.
"""

from fastboot.experiments._curve_result import CurvePoint, Gain, LearningCurve
from fastboot.experiments._internal_external import internal_external
from fastboot.experiments._learning_curve import learning_curve
from fastboot.experiments._pareto import ParetoFront, pareto_front
from fastboot.experiments._permutation import PermutationTest, permutation_test
from fastboot.experiments._pooled_score import PooledScore
from fastboot.experiments._sites_result import InternalExternal
from fastboot.experiments._stability import stability
from fastboot.experiments._stability_result import PlottedRows, Stability
from fastboot.experiments._symmetry import symmetry, symmetry_table
from fastboot.experiments._symmetry_result import SymmetryResult, SymmetryRun

__all__ = [
    "CurvePoint",
    "Gain",
    "InternalExternal",
    "LearningCurve",
    "ParetoFront",
    "PermutationTest",
    "PooledScore",
    "Stability",
    "SymmetryResult",
    "internal_external",
    "learning_curve",
    "pareto_front",
    "permutation_test",
    "stability",
    "symmetry",
    "symmetry_table",
]
