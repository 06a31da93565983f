"""The experiments of the two publications."""

from fastboot.experiments._pareto import ParetoFront, pareto_front
from fastboot.experiments._symmetry import SymmetryResult, SymmetryRun, symmetry, symmetry_table

__all__ = ["ParetoFront", "SymmetryResult", "pareto_front", "symmetry", "symmetry_table"]
