"""The parts that the pages of `tune` and `validate` share: a model's answers to rows that it was not trained on."""

import math
from collections.abc import Callable
from typing import Any

from fastboot import plots
from fastboot._text import shortened
from fastboot.plots import MOST_CURVES, NotApplicable, shown_classes
from fastboot.report._context import listed
from fastboot.report._page import Page
from fastboot.tuning import Tuned
from fastboot.validation import Validation

Answered = Tuned | Validation

_MEANINGS = {
    "cost": "The mean cost of mistakes for one row",
    "auc": "The chance that a positive row is ranked above a negative one; 0.5 is guessing",
    "gini": "2 x AUC - 1",
    "ks": "Kolmogorov-Smirnov: the widest gap between the two classes' scores",
    "average_precision": "Precision, averaged over all thresholds",
    "brier": "The squared error of the probabilities; lower is better",
    "cross_entropy": "Log loss; lower is better",
    "calibration_intercept": "Calibration in the large; 0 is right, and above 0 the probabilities are too low",
    "calibration_slope": "1 is right; below 1 the probabilities are too extreme",
    "observed_over_expected": "Events seen over events predicted; 1 is right",
    "error": "The share of rows decided wrongly",
    "accuracy": "The share of rows decided rightly",
    "balanced_accuracy": "The mean over the classes of the share decided rightly",
    "sensitivity": "The share of positive rows that are found",
    "specificity": "The share of negative rows that are passed",
    "precision": "The share of flagged rows that are positive",
    "f1": "The harmonic mean of precision and sensitivity",
    "net_benefit": "True positives for one row, less the false ones at the rate that the threshold implies",
    "mse": "The mean squared error",
    "rmse": "The root of the mean squared error, in the unit of the target",
    "mae": "The mean absolute error",
    "r2": "The share of the target's variance that is explained",
}


def add_where_they_apply(page: Page, result: Any, *parts: Callable[[Page, Any], None]) -> None:
    for part in parts:
        try:
            part(page, result)
        except NotApplicable as reason:
            page.paragraph(f"Not shown: it needs{str(reason).partition(' needs')[2]}.", "guide")


def add_scores(page: Page, result: Answered, remark: str) -> None:
    page.table(*result.scores._cells(), notes=_MEANINGS)
    answer = "class shares" if result.classes else "mean"
    many = " Measures of one class are averaged over the classes." * (len(result.classes or ()) > 2)
    page.paragraph(
        f"{remark} The last column is the loss of always predicting these rows' {answer}.{many}", "guide"
    )


def costs_in_words(result: Answered) -> str:
    model = result.model if isinstance(result, Tuned) else result._model
    task = model._rule.task
    if not task.n_classes:
        return ""
    costs = [[f"{cost:g}" for cost in row] for row in task.costs]
    if task.cost_columns is not None:
        for i, j in zip(*(task.cost_columns >= 0).nonzero(), strict=True):
            costs[i][j] = f"the row's {model.columns[task.cost_columns[i, j]]}"
    unusual = []
    for i, (label, row) in enumerate(zip(task.classes, costs, strict=True)):
        if row[i] == "0" and len(mistakes := set(row[:i] + row[i + 1 :])) == 1:
            unusual += [f"{cost} for misclassifying {label}" for cost in mistakes - {"1"}]
        else:
            unusual += [
                f"{cost} for taking {label} as {task.classes[j]}"
                for j, cost in enumerate(row)
                if cost != str(int(i != j))
            ]
    has_ones = any("1" in row[:i] + row[i + 1 :] for i, row in enumerate(costs))
    return listed(unusual) + "; otherwise 1" * (has_ones and bool(unusual))


def quoted(label: Any) -> str:
    return f"“{shortened(label, 40)}”"


def _subject(result: Answered) -> str:
    return quoted(result.positive) if len(result.classes or ()) == 2 else "a class"


def add_ranking(page: Page, result: Answered) -> None:
    page.subheading("ROC and precision-recall")
    guide = (
        f"Lowering the threshold catches more rows of {_subject(result)} (up) and raises more false alarms (right). "
        "The circle is the rule that the model applies. AUC is the area under the curve."
    )
    if (n_classes := len(result.classes or ())) > 2:
        some = f"of the {MOST_CURVES} commonest classes" if n_classes > MOST_CURVES else "class"
        guide += f" Each {some} is set against all the rest."
    page.figure(plots.roc_curve, result, "The ROC curve", guide)
    shares = (
        "the prevalence that you gave"
        if getattr(result, "prevalence", None)
        else "the class shares of these rows"
    )
    guide = (
        f"Precision is how often the answer is right when the model says {_subject(result)}: the positive predictive "
        f"value. It falls as a class gets rarer, and is shown at {shares}. AP is its average along the curve."
    )
    page.figure(plots.precision_recall_curve, result, "The precision-recall curve", guide)


def add_calibration(page: Page, result: Answered) -> None:
    guide = (
        f"Of the rows given a probability of 0.2 for {_subject(result)}, about 20% should turn out so. Each point is a "
        "bin of rows. Above the diagonal the model understates the risk, and below it overstates it."
    )
    if len(result.classes or ()) == 2:
        guide += " The band holds at each point of the curve, and not at all at once."
    if isinstance(result, Tuned):
        guide += " Only new rows can show whether the model is calibrated at another time or place."
    page.figure(
        plots.calibration_curve, result, "Observed shares against predicted probabilities", guide, 4.4
    )


def add_benefit(page: Page, result: Answered) -> None:
    if len(result.classes or ()) != 2:
        return
    page.subheading("Net benefit")
    guide = (
        "A threshold of 0.1 says that one true positive is worth nine false ones. At each threshold, the net benefit "
        "is the true positives per row, less the false ones at that rate (Vickers & Elkin 2006). The model is worth "
        "using at the thresholds where it lies above both treating all and treating none."
    )
    page.figure(plots.decision_curve, result, "The net benefit at each threshold", guide, 4.4)


def add_decisions(page: Page, result: Answered) -> None:
    page.subheading("Confusion matrix")
    guide = (
        "The rows, by what they are and what the model decided; the diagonal is right. The shading is each cell's "
        "share of its actual class. Each row counts once here, whatever its weight or the prevalence in use."
    )
    if isinstance(result, Tuned) and result.chosen.decision == "tuned":
        guide += " The rule was tuned on these rows, so expect slightly worse on new ones."
    is_two = len(result.classes or ()) == 2
    page.figure(plots.confusion_matrix, result, "The confusion matrix", guide, 3.0 if is_two else 4.6)
    if is_two:
        return
    lines = []
    for one in shown_classes(result, "the table of rates"):
        alarms, recall, precision = one.operating_point()
        precise = "never decided" if math.isnan(precision) else f"{precision:.1%}"
        lines.append([one.name, f"{recall:.1%}", f"{1 - alarms:.1%}", precise])
    page.table(["class", "sensitivity", "specificity", "precision"], lines)


def add_fit(page: Page, result: Answered) -> None:
    guide = (
        "Each point is a row, and its distance above or below the diagonal is its error. A cloud flatter than the "
        "diagonal is normal when the columns explain only part of the target. A bend or a widening shows where the "
        "model is least to be trusted."
    )
    page.figure(plots.predicted_against_actual, result, "Predicted against actual values", guide)
