"""Plots. Each takes a result and an optional matplotlib `ax`, and returns the axes."""

from fastboot.plots._assessment import (
    drawn_differences,
    estimate_methods,
    learner_differences,
    row_instability,
)
from fastboot.plots._axes import NotApplicable, file_axes
from fastboot.plots._comparison import better, candidate_scores, candidates_height, search_losses
from fastboot.plots._explanation import column_importance, effect_curve
from fastboot.plots._held_out import (
    MOST_CURVES,
    calibration_curve,
    confusion_matrix,
    precision_recall_curve,
    predicted_against_actual,
    prediction_stability,
    roc_curve,
    shown_classes,
)
from fastboot.plots._mix import MIX_SIZE, has_mix_curve, mix_curve
from fastboot.plots._pareto import pareto_front
from fastboot.plots._studies import learning_curve, null_scores
from fastboot.plots._symmetry import symmetry_distinct, symmetry_errors
from fastboot.plots._text import add_fonts
from fastboot.plots._theory import proportion_bars, proportion_bounds, proportion_curve
from fastboot.plots._validation import column_drift, decision_curve, subgroup_scores

__all__ = [
    "calibration_curve",
    "candidate_scores",
    "column_drift",
    "column_importance",
    "confusion_matrix",
    "decision_curve",
    "effect_curve",
    "estimate_methods",
    "learner_differences",
    "learning_curve",
    "mix_curve",
    "null_scores",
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
    "subgroup_scores",
    "symmetry_distinct",
    "symmetry_errors",
]
