"""The page of `validate`."""

from functools import partial

from fastboot import plots
from fastboot._text import shortened
from fastboot.plots import NotApplicable
from fastboot.report._context import Context, copies_fact, listed
from fastboot.report._page import Page
from fastboot.tuning import Tuned
from fastboot.validation import MODERATE_DRIFT, STRONG_DRIFT, Validation

_QUESTIONS = ("How good is it?", "Can its probabilities be believed?", "Has anything drifted?")
_MOST_DRIFTS, _MOST_BARS = 30, 16


def validation_page(checked: Validation, context: Context) -> Page:
    page = context.new_page("A validation")
    _verdict(page, checked, context)
    _measures(page, checked)
    sections = (_calibration, add_benefit, _ranking, _decisions) if checked.classes else (_fit,)
    for section in (_comparison, *sections, _subgroups, _drift):
        try:
            section(page, checked)
        except NotApplicable as reason:
            page.paragraph(f"Not shown: it needs{str(reason).partition(' needs')[2]}.", "guide")
    facts = {
        "Positive class": None if checked.positive is None else str(checked.positive),
        "Groups": checked.n_groups and f"{checked.n_groups:,}",
        **copies_fact(checked.n_copies),
        "Model": repr(checked._model).removeprefix("<Model: ").removesuffix(">"),
        "Its target": checked._model._coding.target,
        "Its columns": listed(checked._model.columns),
    }
    context.add_rows(page, len(checked._predictions.y), checked.classes, facts)
    context.add_ending(page, checked.seed)
    return page


def _verdict(page: Page, checked: Validation, context: Context) -> None:
    for question, answer in zip(_QUESTIONS, checked._findings, strict=True):
        page.heading(question if checked.classes else question.replace("probabilities", "predictions"))
        page.paragraph(answer, "verdict")
    page.heading("What to be careful of")
    for text in context.warnings:
        page.paragraph(f"{text[:1].upper()}{text[1:]}.", "notice")
    page.paragraph(
        "Figures in brackets are 95% intervals. They hold for this model on new rows like these, and only if none "
        "of these rows played a part in training or choosing it, which cannot be checked here.",
        "guide",
    )


def _costs(checked: Validation) -> str:
    task, names = checked._model._rule.task, checked._model.columns
    if not task.n_classes or task.has_equal_costs:
        return ""
    cells = [
        (i, j) for i in range(task.n_classes) for j in range(task.n_classes) if i != j or task.costs[i, j]
    ]
    columns = task.cost_columns
    return listed(
        f"{f'{task.costs[i, j]:g}' if columns is None or columns[i, j] < 0 else names[columns[i, j]]} "
        f"for taking {task.classes[i]} as {task.classes[j]}"
        for i, j in cells
    )


def _measures(page: Page, checked: Validation) -> None:
    page.heading("The measures")
    header, lines = checked.scores._cells()
    page.table([name.capitalize() for name in header], lines)
    for reason in checked._reasons:
        page.paragraph(reason)
    page.facts({"Rule": checked._rule_text, "Costs": _costs(checked)})
    constant = "class shares" if checked.classes else "mean"
    guide = f"The constant answer is the loss of always predicting these rows' {constant}."
    if "calibration_intercept" in checked:
        guide += (
            " The calibration intercept, or calibration in the large, should be near 0, and the slope near 1."
        )
    page.paragraph(guide, "guide")


def _comparison(page: Page, checked: Validation) -> None:
    if checked.against is None:
        return
    page.heading("Against the other")
    header, lines = checked._difference_cells()
    page.table([name if name == "p" else name.capitalize() for name in header], lines)
    for reason in dict.fromkeys(one.reason for one in checked._differences.values() if one.reason):
        page.paragraph(f"Some measures have no difference or no interval: {reason}.")
    page.paragraph(
        "Each difference is this model minus the other, on the same rows and at this model's costs. The p-values are "
        "not corrected for there being several, so go by the measure that was chosen beforehand.",
        "guide",
    )


def _subject(checked: Validation) -> str:
    return "a class" if checked.positive is None else f"“{shortened(checked.positive, 40)}”"


def _calibration(page: Page, checked: Validation) -> None:
    page.heading("Calibration")
    guide = (
        f"Of the rows given a probability of 0.2 for {_subject(checked)}, about 20% should turn out so. Above the "
        "diagonal the model understates the risk, and below it overstates it."
    )
    if checked._smooth is not None:
        guide += (
            " The points are bins of rows. The band holds at each point of the curve, not at all at once."
        )
    page.figure(
        plots.calibration_curve, checked, "Observed shares against predicted probabilities", guide, 4.4
    )


def add_benefit(page: Page, result: Tuned | Validation) -> None:
    if len(result.classes or ()) != 2:
        return
    page.heading("Net benefit")
    guide = (
        "A threshold of 0.1 says that one true positive is worth nine false ones. At each threshold, the net benefit "
        "is the true positives per row, less the false ones at that rate (Vickers & Elkin 2006). The model is worth "
        "using at the thresholds where it lies above both treating all and treating none."
    )
    page.figure(plots.decision_curve, result, "The net benefit at each threshold", guide, 4.4)


def _ranking(page: Page, checked: Validation) -> None:
    page.heading("ROC and precision-recall")
    guide = (
        f"Lowering the threshold catches more rows of {_subject(checked)} (up) and raises more false alarms (right). "
        "The dot is the rule that the model applies. Gini is 2 x AUC - 1, and KS the curve's greatest height above "
        "the diagonal."
    )
    page.figure(plots.roc_curve, checked, "The ROC curve", guide)
    guide = (
        f"Precision is how often the answer is right when the model says {_subject(checked)}: the positive "
        "predictive value. It is lower where the class is rarer than in these rows."
    )
    page.figure(plots.precision_recall_curve, checked, "The precision-recall curve", guide)


def _decisions(page: Page, checked: Validation) -> None:
    page.heading("Confusion matrix")
    guide = "The rows, by what they are and what the model decided. Each counts once, whatever its weight."
    page.figure(
        plots.confusion_matrix,
        checked,
        "The confusion matrix",
        guide,
        4.6 if checked.positive is None else 3.0,
    )


def _fit(page: Page, checked: Validation) -> None:
    page.heading("Predicted against actual")
    guide = (
        "Each point is a row, and its distance above or below the diagonal is its error. A bend or a widening shows "
        "where the model is least to be trusted."
    )
    page.figure(plots.predicted_against_actual, checked, "Predicted against actual values", guide)


def _subgroups(page: Page, checked: Validation) -> None:
    measure = "auc" if "auc" in checked else next(iter(checked))
    for column, subgroups in checked.subgroups.items():
        page.heading(f"Subgroups by {column}")
        header, lines = checked._subgroup_cells(column)
        page.table(header, lines)
        for note in checked._subgroup_notes(column):
            page.paragraph(note)
        guide = (
            "One interval in twenty misses by chance, and small subgroups have wide ones. Within a subgroup the rows "
            "are more alike, so the model may rank them less well than it ranks all rows without being at fault."
        )
        plot = partial(plots.subgroup_scores, measure=measure, by=column)
        page.figure(plot, checked, f"{measure} in each subgroup", guide, 1.8 + 0.25 * len(subgroups))


def _drift(page: Page, checked: Validation) -> None:
    page.heading("Drift")
    guide = (
        "The population stability index compares these rows with those of training, by its deciles or levels. By "
        f"custom, {MODERATE_DRIFT} is a moderate change and {STRONG_DRIFT} a strong one. A tick marks what so few rows "
        "can reach by chance, and a red bar passes both it and the first mark. Drift says that the rows differ, not "
        "that the model fails on them."
    )
    drifts = sorted(checked._drifts.items(), key=lambda item: -item[1].psi)
    height = 1.9 + 0.25 * min(len(drifts) + 1, _MOST_BARS)
    page.figure(plots.column_drift, checked, "The drift of each column and of the score", guide, height)
    page.table(
        ["Column", "Index", "Missing in training", "Missing now", "Unlike any in training"],
        [
            [name, f"{one.psi:.3f}", *(f"{share:.1%}" for share in (*one.missing, one.outside))]
            for name, one in drifts[:_MOST_DRIFTS]
        ],
    )
