"""The page of `assess`."""

from fastboot import plots
from fastboot._text import expected
from fastboot.assessment import Assessment
from fastboot.report._context import Context
from fastboot.report._page import Page

_METHODS = {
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


def assessment_page(result: Assessment, context: Context) -> Page:
    page = context.new_page("An assessment", result.n_rows)
    context.add_verdict(page, " ".join(map(expected, result.values())))
    _estimates(page, result)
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
    page.heading("The estimates")
    page.table(*result._cells())
    for note in result._notes():
        page.paragraph(note)
    page.paragraph(
        "Quote the estimate with its interval: it is how the learner, fitted to all these rows, should do on new "
        "rows like them. No skill is the score of this learner's answers, were they unrelated to the target; "
        "always answering one class may do better than that. The Monte Carlo error is how much "
        "another seed would move the estimate; more resamples shrink it, but only more rows narrow the interval.",
        "guide",
    )


def _methods(page: Page, result: Assessment) -> None:
    page.heading("By method")
    page.table(["method", *result], result._method_cells(), notes=_METHODS)
    first = next(iter(result))
    guide = (
        "The apparent score is that of the training rows, and flatters the learner: a wide gap between it and the "
        "estimate means overfitting. The others are ways to remove that flattery. Do not pick the best of them."
    )
    page.figure(plots.estimate_methods, result, f"Every estimate of {first}", guide, height=3.2)
