"""The cells of the tables that only a page shows, and the notes under the names in the others."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from fastboot._data import DATE, DURATION
from fastboot._display import Cells
from fastboot._outcomes import AMOUNT, COUNT, SURVIVAL
from fastboot._text import number
from fastboot.plots import NotApplicable, shown_classes
from fastboot.report._wording import listed
from fastboot.validation import Monitoring, Validation, reference_name

if TYPE_CHECKING:
    from fastboot.experiments import SymmetryRun
    from fastboot.tables import Table
    from fastboot.theory import OptimalProportions
    from fastboot.tuning import Tuned

_MOST_DRIFTS, _MOST_RATIOS = 30, 100
MEASURES = {
    "cost": "The mean cost of mistakes per row",
    "auc": "The chance that a positive row is ranked above a negative one; 0.5 is guessing",
    "gini": "2 x AUC - 1",
    "ks": "Kolmogorov-Smirnov: the widest gap between the two classes' scores",
    "average_precision": "Precision, averaged over all thresholds",
    "brier": "The squared error of the probabilities; lower is better",
    "cross_entropy": "Log loss; lower is better",
    "calibration_intercept": "Calibration in the large; 0 is right, and above 0 the probabilities are too low",
    "calibration_slope": "1 is right; below 1 the probabilities are too extreme",
    "observed_over_expected": "Observed events over expected events; 1 is right",
    "error": "The share of rows classified wrongly",
    "accuracy": "The share of rows classified correctly",
    "balanced_accuracy": "The mean over the classes of the share classified correctly",
    "sensitivity": "The true positive rate: the share of positive rows that are predicted positive",
    "specificity": "The true negative rate: the share of negative rows that are predicted negative",
    "precision": "The positive predictive value: the share of predicted positives that are positive",
    "f1": "The harmonic mean of precision and sensitivity",
    "net_benefit": "True positives per row, less the false ones at the rate that the threshold implies",
    "mse": "The mean squared error",
    "rmse": "The root of the mean squared error, in the unit of the target",
    "mae": "The mean absolute error",
    "rmsle": "The root mean squared logarithmic error: the RMSE of log(1 + y). Its null model is the best constant",
    "mape": "The mean absolute percentage error, as a fraction: 0.1 is 10%. Its null model is the best constant",
    "r2": "The share of the target's variance that is explained",
}
_OF_RATES = {
    "deviance": "The mean deviance per row; lower is better",
    "deviance_explained": "The share of the null model's deviance that is explained",
    "gini": "Twice the area between the ordered Lorenz curve and the diagonal; 0 is one rate for all",
    "observed_over_expected": "The observed total over the expected total; 1 is right",
}
_OF_RISKS = {
    "c_index": "Harrell's c-statistic: the chance that the earlier of two events had the higher risk; 0.5 is guessing",
    "uno_c": "Uno's c-statistic, which does not depend on how the rows are censored",
    "auc": "Time-dependent: the chance that a row with the event by the horizon is ranked above one without",
    "brier": "The squared error of the risks at the horizon; lower is better",
    "integrated_brier": "The mean of the Brier score over the times up to the horizon",
    "calibration_slope": "1 is right; below 1 the risks are too extreme",
    "observed_over_expected": "The observed risk by the horizon over the mean predicted risk; 1 is right",
    "sensitivity": "The share of the events by the horizon whose risk is above the threshold",
    "specificity": "The share of the rows without the event whose risk is not above it",
    "precision": "The positive predictive value: the observed risk of the rows above the threshold",
}
_BY_TASK = {COUNT: _OF_RATES, AMOUNT: _OF_RATES, SURVIVAL: _OF_RISKS}
METHODS = {
    "apparent": "The fit to all rows, scored on those rows",
    "simple": "Each bootstrap fit, scored on all rows",
    "optimism": "The apparent score, less the bootstrap's estimate of its optimism",
    "out_of_bag": "Each row, scored by the bootstrap fits that left it out",
    ".632": "A weighted mean of the apparent and out-of-bag scores",
    ".632+": "The same, nearer the out-of-bag score as the learner overfits more",
    "cv": "Cross-validation",
    "validation": "The validation part of a hold-out",
    "hold_out": "The test part of a hold-out",
    "population": "Each fit, scored on the known population",
}


def measure_notes(task: str) -> dict[str, str]:
    return MEASURES | _BY_TASK.get(task, {})


def ratios(result: Tuned) -> dict[str, Any]:
    """The rate or hazard ratios of a linear or additive model, with the words that go before and after them."""
    from fastboot.deployment import scorecard

    card = scorecard(result.model)
    assert card._ratios is not None
    header, rows = card._ratios.cells()
    return {
        "base": card._ratios.base_in_words,
        "cells": (header, rows[:_MOST_RATIOS]),
        "guide": card._ratios.how_to_multiply()
        + f" These are the first {_MOST_RATIOS} of {len(rows):,} lines." * (len(rows) > _MOST_RATIOS),
    }


def what_was_read(table: Table | None, left_out: dict[str, str]) -> dict[str, Any]:
    """`left_out` has the columns that the job left out, beside those that the reader did."""
    left_out = (table.left_out if table else {}) | left_out
    facts = {"Left out": listed(f"{name} ({reason})" for name, reason in left_out.items())}
    if table is None:
        return facts
    read = table.to_dict()

    def columns(*kinds: str) -> str:
        return listed(name for name, kind in read["columns"].items() if kind in kinds)

    return facts | {
        "Rows dropped": f"{table.n_dropped:,}, for a missing target" if table.n_dropped else "none",
        "Numeric columns": columns("numeric"),
        "Categorical columns": columns("categorical"),
        "Dates and durations": columns(DATE, DURATION),
        "Missing cells": f"{read['n_missing_cells']:,}",
        "Groups": read["n_groups"] and f"{read['n_groups']:,}, by {table.group_column}",
        "Sites": table.site_column and f"by {table.site_column}",
    }


def class_rates(result: Tuned | Validation) -> list[list[str]]:
    """Each class's sensitivity, specificity and precision; nothing if the rows are all of one class."""
    try:
        classes = shown_classes(result, "confusion_matrix")
    except NotApplicable:
        return []
    rows = []
    for curve in classes:
        false_positive_rate, sensitivity, precision = curve.operating_point()
        precision_text = "never predicted" if math.isnan(precision) else f"{precision:.1%}"
        rows.append([curve.name, f"{sensitivity:.1%}", f"{1 - false_positive_rate:.1%}", precision_text])
    return rows


def drift(result: Validation | Monitoring) -> Cells:
    assert result._model
    then = reference_name(result._model)
    header = ["column", "PSI", "uncorrected PSI", f"missing in {then}", "missing now", "unseen in training"]
    rows = []
    for name, column in sorted(result._drifts.items(), key=lambda item: -item[1].psi)[:_MOST_DRIFTS]:
        shares = [f"{share:.1%}" for share in (*column.missing, column.outside)]
        rows.append([name, f"{column.psi:z.3f}", f"{column.raw:z.3f}", *shares])
    return header, rows


def symmetry(run: SymmetryRun) -> dict[str, Any]:
    header, rows = ["symmetric", "mean errors", "SD", "theory", "distinct", "not fitted"], []
    for row in run.rows:
        errors = [number(value, like=1) for value in (row.mean_errors, row.sd_errors, row.predicted_errors)]
        rows.append([row.symmetric, *errors, f"{row.mean_distinct:.1f}", row.unconverged])
    best = next((i for i, row in enumerate(run.rows) if row.symmetric == run.best), None)
    return {"header": header, "rows": rows, "marked": best}


def proportions(best: OptimalProportions) -> Cells:
    columns = best._columns()
    cells = [
        [f"{x:,}" if values.dtype.kind == "i" else f"{x:z.4g}" for x in values] for values in columns.values()
    ]
    return ["class", *columns], [list(row) for row in zip(best.classes, *cells, strict=True)]
