"""Plots. Each takes a result and an optional matplotlib `ax`, and returns the axes."""

from fastboot.plots._pareto import pareto_front
from fastboot.plots._symmetry import symmetry_distinct, symmetry_errors
from fastboot.plots._theory import proportion_bars, proportion_bounds, proportion_curve

__all__ = [
    "pareto_front",
    "proportion_bars",
    "proportion_bounds",
    "proportion_curve",
    "symmetry_distinct",
    "symmetry_errors",
]
