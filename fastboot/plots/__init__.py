"""Plots of results: each takes one and an optional matplotlib `ax`, and returns the axes.

Most legends lie below the axes, so give your own figures ``layout="constrained"``. A plot that does not apply to a
result raises a `ValueError` that says why.

A plot of the result of `tune` uses out-of-fold predictions: each row's, averaged over the fits that did not train on
it. It leaves out rows that were never held out. It is not corrected for the choice of the winner, as
`Tuned.estimate` is. With `prevalence`, precision and calibration are weighted to it. Of many classes, curves show the
six commonest.

Labels are always text, so markup and dollar signs have no effect. A long one is shortened in the middle, and a
character that no installed font has is shown by its code, such as ``<65E5>``.
"""

from fastboot.plots._assessment import estimate_methods, learner_differences, row_instability
from fastboot.plots._axes import NotApplicable
from fastboot.plots._experiments import (
    learning_curve,
    null_scores,
    pareto_front,
    symmetry_distinct,
    symmetry_errors,
)
from fastboot.plots._explanation import MOST_COLUMNS, column_importance, driver_bars, effect_curve
from fastboot.plots._images import file_axes, png, svg
from fastboot.plots._mix import mix_curve
from fastboot.plots._monitoring import drift_by_period, recalibration_curve, score_by_period
from fastboot.plots._predictions import (
    MOST_CURVES,
    calibration_curve,
    confusion_matrix,
    decision_curve,
    precision_recall_curve,
    predicted_against_actual,
    prediction_stability,
    roc_curve,
    shown_classes,
)
from fastboot.plots._rates import (
    double_lift_chart,
    exposure_word,
    lift_chart,
    lorenz_curve,
    observed_over_expected,
)
from fastboot.plots._scorecard import scorecard_bins
from fastboot.plots._sites import forest_plot
from fastboot.plots._stability import (
    calibration_instability,
    classification_instability,
    mape_instability,
    prediction_instability,
    ratio_estimates,
)
from fastboot.plots._survival import has_competing_events, kaplan_meier
from fastboot.plots._theory import proportion_bars, proportion_bounds, proportion_curve
from fastboot.plots._tuning import candidate_scores, search_losses
from fastboot.plots._validation import column_drift, impact_ratios, subgroup_scores

__all__ = [
    "calibration_curve",
    "calibration_instability",
    "candidate_scores",
    "classification_instability",
    "column_drift",
    "column_importance",
    "confusion_matrix",
    "decision_curve",
    "double_lift_chart",
    "drift_by_period",
    "effect_curve",
    "estimate_methods",
    "forest_plot",
    "impact_ratios",
    "kaplan_meier",
    "learner_differences",
    "learning_curve",
    "lift_chart",
    "lorenz_curve",
    "mape_instability",
    "mix_curve",
    "null_scores",
    "observed_over_expected",
    "pareto_front",
    "precision_recall_curve",
    "predicted_against_actual",
    "prediction_instability",
    "prediction_stability",
    "proportion_bars",
    "proportion_bounds",
    "proportion_curve",
    "ratio_estimates",
    "recalibration_curve",
    "roc_curve",
    "row_instability",
    "score_by_period",
    "scorecard_bins",
    "search_losses",
    "subgroup_scores",
    "symmetry_distinct",
    "symmetry_errors",
]
