"""The page of `validate`."""

from functools import partial

from fastboot import plots
from fastboot._text import counted
from fastboot.report._context import Context, copies_fact, listed
from fastboot.report._held_out import (
    add_benefit,
    add_calibration,
    add_decisions,
    add_fit,
    add_ranking,
    add_scores,
    add_where_they_apply,
    costs_in_words,
)
from fastboot.report._page import Page
from fastboot.validation import MODERATE_DRIFT, STRONG_DRIFT, Validation

_QUESTIONS = ("How good is it?", "Can I believe its probabilities?", "Has anything drifted?")
_CAUTION = (
    "Figures in brackets are 95% intervals. They hold for this model on new rows like these, and only if none of "
    "these rows played a part in training or choosing it. Rows of training are looked for, but a few can go unnoticed."
)
_MOST_DRIFTS, _MOST_BARS = 30, 16


def validation_page(checked: Validation, context: Context) -> Page:
    page, model = context.new_page("A validation", checked.n_rows), checked._model
    with page.answers():
        for question, finding in zip(_QUESTIONS, checked._findings, strict=True):
            page.answer(
                question if checked.classes else question.replace("probabilities", "predictions"), finding
            )
        context.answer_cautions(page, [_CAUTION])
    _measures(page, checked)
    of_classes = (add_ranking, add_decisions, add_benefit) if checked.classes else ()
    add_where_they_apply(page, checked, _comparison, *of_classes)
    page.heading("Calibration" if checked.classes else "Predicted against actual")
    add_where_they_apply(page, checked, add_calibration if checked.classes else add_fit, _subgroups, _drift)
    page.heading("What was validated")
    page.facts(
        {
            "Model": f"{model._made_of()}, on {counted(len(model.columns), 'column')}",
            "Its target": model._coding.target,
            "Its columns": listed(model.columns),
            "Its rule": checked._rule_text,
            "Cost of a mistake": costs_in_words(checked),
        }
    )
    facts = {
        "Positive class": None if checked.positive is None else str(checked.positive),
        "Groups": checked.n_groups and f"{checked.n_groups:,}",
        **copies_fact(checked.n_copies),
    }
    context.add_rows(page, len(checked._predictions.y), checked.classes, facts)
    context.add_ending(page, checked.seed)
    return page


def _measures(page: Page, checked: Validation) -> None:
    page.heading("How good it is")
    add_scores(page, checked, "Nothing was refitted, and the model decided by its own rule.")
    for reason in checked._reasons:
        page.paragraph(reason)


def _comparison(page: Page, checked: Validation) -> None:
    if checked.against is None:
        return
    page.subheading("Against the other")
    page.table(*checked._difference_cells())
    for reason in dict.fromkeys(one.reason for one in checked._differences.values() if one.reason):
        page.paragraph(f"Some measures have no difference or no interval: {reason}.")
    page.paragraph(
        "Each difference is this model minus the other, on the same rows and at this model's costs. The p-values are "
        "not corrected for there being several, so go by the measure that was chosen beforehand.",
        "guide",
    )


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
        "The population stability index compares these rows with those of training, by its deciles or levels. What "
        "chance adds to it on average is taken off. Where most cells are one value or missing, it may be the index of "
        "the others alone, and dates that have only moved later do not count. By "
        f"custom, {MODERATE_DRIFT} is a moderate change and {STRONG_DRIFT} a strong one. A tick marks what so few rows "
        "can reach by chance, and a bar is red if it passes both that and the moderate line. Drift says that "
        "the rows differ, not that the model fails on them."
    )
    drifts = sorted(checked._drifts.items(), key=lambda item: -item[1].psi)
    height = 1.9 + 0.25 * min(len(drifts) + 1, _MOST_BARS)
    page.figure(plots.column_drift, checked, "The drift of each column and of the score", guide, height)
    page.table(
        [
            "column",
            "index",
            "with chance left in",
            "missing in training",
            "missing now",
            "unlike any in training",
        ],
        [
            [
                name,
                f"{one.psi:z.3f}",
                f"{one.raw:z.3f}",
                *(f"{share:.1%}" for share in (*one.missing, one.outside)),
            ]
            for name, one in drifts[:_MOST_DRIFTS]
        ],
    )
