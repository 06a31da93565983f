"""The experiments of the two publications."""

from fastboot.experiments._symmetry import SymmetryResult, symmetry, symmetry_table

__all__ = ["SymmetryResult", "symmetry", "symmetry_table"]
