"""The page of `assess`."""

from fastboot import plots
from fastboot._text import fine_number, fine_span
from fastboot.assessment import Assessment
from fastboot.report._context import Context
from fastboot.report._page import Page


def assessment_page(result: Assessment, context: Context) -> Page:
    page = context.new_page("An assessment")
    _estimates(page, result)
    context.announce_warnings(page)
    _methods(page, result)
    if result.instability is not None and (result.instability.sd >= 0).any():
        page.heading("Prediction stability")
        guide = (
            "Each point is a row, and its height is how much its held-out answer changes from one resample to "
            "another. High points are rows whose answer depends on which others happened to be in the table."
        )
        page.figure(plots.row_instability, result, "The spread of each row's predictions", guide)
    facts = {
        "Learner": result._learner_in_words,
        "Fits": result._status_text(),
        "Held-out loss": result.decomposition,
    }
    context.add_facts(page, result, facts)
    return page


def _estimates(page: Page, result: Assessment) -> None:
    page.heading("Expected on new rows")
    page.table(
        ["Measure", "Estimate", "95% interval", "No skill", "Method", "Monte Carlo error"],
        [
            [
                one.measure,
                fine_number(one.estimate),
                fine_span(one.interval),
                fine_number(one._no_skill),
                one.method,
                fine_number(one.monte_carlo_error, 2),
            ]
            for one in result.values()
        ],
    )
    for one in result.values():
        if one.reason:
            page.paragraph(f"No interval for {one.measure}: {one.reason}.")
    page.paragraph(
        "Quote the estimate with its interval: it is how the learner, fitted to all these rows, should do on new "
        "rows like them. No skill is the score of answers unrelated to the target or, for a loss such as the Brier "
        "score, of always predicting the prevalence or the mean. The Monte Carlo error is how much "
        "another seed would move the estimate; more resamples shrink it, but only more rows narrow the interval.",
        "guide",
    )


def _methods(page: Page, result: Assessment) -> None:
    page.heading("By method")
    page.table(["Method", *result], result._method_cells())
    first = next(iter(result))
    guide = (
        "The apparent score is that of the training rows, and flatters the learner: a wide gap between it and the "
        "estimate means overfitting. The others are ways to remove that flattery. Do not pick the best of them."
    )
    page.figure(plots.estimate_methods, result, f"Every estimate of {first}", guide, height=3.2)
