"""Plots. Each takes a result and an optional matplotlib `ax`, and returns the axes."""

from fastboot.plots._assessment import estimate_methods, learner_differences, row_instability
from fastboot.plots._comparison import candidate_scores, search_losses
from fastboot.plots._held_out import (
    calibration_curve,
    confusion_matrix,
    precision_recall_curve,
    predicted_against_actual,
    prediction_stability,
    roc_curve,
)
from fastboot.plots._mix import mix_curve
from fastboot.plots._pareto import pareto_front
from fastboot.plots._symmetry import symmetry_distinct, symmetry_errors
from fastboot.plots._theory import proportion_bars, proportion_bounds, proportion_curve

__all__ = [
    "calibration_curve",
    "candidate_scores",
    "confusion_matrix",
    "estimate_methods",
    "learner_differences",
    "mix_curve",
    "pareto_front",
    "precision_recall_curve",
    "predicted_against_actual",
    "prediction_stability",
    "proportion_bars",
    "proportion_bounds",
    "proportion_curve",
    "roc_curve",
    "row_instability",
    "search_losses",
    "symmetry_distinct",
    "symmetry_errors",
]
