"""The pages of `compare`, `learning_curve` and `permutation_test`."""

from fastboot import plots
from fastboot.assessment import Comparison
from fastboot.experiments import LearningCurve, PermutationTest
from fastboot.report._context import Context
from fastboot.report._page import Page


def comparison_page(versus: Comparison, context: Context) -> Page:
    page = context.new_page(f"A comparison of {len(versus):,} learners", versus._first.n_rows)
    context.add_verdict(page, versus.verdict)
    page.heading("Ranking")
    page.table(*versus._cells(), marked=0)
    page.paragraph(
        "All were judged on the same resamples, so a difference is known better than either score. Each interval is "
        "at 95% alone, with no allowance for their number.",
        "guide",
    )
    guide = "A learner whose line crosses 0 may be as good as the other."
    height = 1.6 + 0.22 * len(plots.drawn_differences(versus))
    page.figure(plots.learner_differences, versus, "Paired differences between the learners", guide, height)
    page.heading("The learners")
    page.facts({name: versus[name]._learner_in_words for name in versus.ranking()})
    context.add_facts(page, versus._first, {})
    return page


def curve_page(curve: LearningCurve, context: Context) -> Page:
    page = context.new_page("A learning curve", curve.n_rows)
    context.add_verdict(page, curve.verdict)
    guide = (
        "A held-out score that still improves on the right wants more rows. Where the two lines have met, the learner "
        "no longer overfits, and only a richer one or other columns can do better."
    )
    page.figure(plots.learning_curve, curve, f"{curve.measure} against the rows trained on", guide)
    page.table(*curve._cells())
    page.heading("What the last doubling gained")
    page.table(*curve._gain_cells())
    page.paragraph(
        "Each line compares training on all rows with training on half of those named. Both are judged on the same "
        "rows, so a gain is known better than either score. A positive gain is a better score.",
        "guide",
    )
    context.add_facts(page, curve, {"Learner": curve._learner_in_words, "Fits": curve._status_text()})
    return page


def permutation_page(test: PermutationTest, context: Context) -> Page:
    page = context.new_page("A permutation test", test.n_rows)
    context.add_verdict(page, test.verdict)
    guide = (
        "The bars are what the learner scores when there is nothing to learn. A small p-value says that there is "
        "something, and not that it is enough to be of use. It holds only if the learner and the columns were chosen "
        "without looking at this target."
    )
    page.figure(plots.null_scores, test, f"The held-out {test.measure} with the target shuffled", guide)
    context.add_facts(page, test, {"Learner": test._learner_in_words, "Fits": test._status_text()})
    return page
