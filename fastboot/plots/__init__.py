"""Plots of results: each takes one and an optional matplotlib `ax`, and returns the axes.

Most legends lie below the axes, so give your own figures ``layout="constrained"``. A plot that does not apply to a
result raises a `ValueError` that says why.

A plot of the result of `tune` uses each row's answer averaged over the fits that did not train on it, and leaves out
rows that were never held out. It is not corrected for the choice of the winner, as `Tuned.estimate` is. With
`prevalence`, precision and calibration are weighted to it. Of many classes, curves show the six commonest.

Labels are always text, so markup and dollar signs have no effect. A long one is shortened in the middle, and a
character that no installed font has is shown by its code, such as ``<65E5>``.
"""

from fastboot.plots._assessment import (
    drawn_differences,
    estimate_methods,
    learner_differences,
    row_instability,
)
from fastboot.plots._axes import NotApplicable, file_axes, lines_height
from fastboot.plots._comparison import candidate_scores, candidates_height, search_losses
from fastboot.plots._explanation import column_importance, driver_bars, effect_curve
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
