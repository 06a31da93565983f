"""The pages of the experiment and the theory of Dupret & Koda (2000)."""

from functools import partial

from fastboot import plots
from fastboot._text import counted, number
from fastboot.experiments import SymmetryResult, SymmetryRun
from fastboot.report._context import Context
from fastboot.report._page import Page
from fastboot.theory import OptimalProportions


def _finding(run: SymmetryRun) -> str:
    if run.best is None:
        return f"With {run.draws} draws, no network fitted its sample."
    return (
        f"With {run.draws} draws, errors are fewest when {run.best} are symmetric; the natural mix has "
        f"{run.natural:g}, and the theory says {run.predicted_best}."
    )


def _run(page: Page, result: SymmetryResult, run: SymmetryRun) -> None:
    page.heading(f"{run.draws} draws")
    guide = (
        "The lowest point is the best mix. The boxes show how single networks vary, not the uncertainty of the "
        "mean. Networks that could not fit their own sample are left out, and counted below."
    )
    page.figure(partial(plots.symmetry_errors, draws=run.draws), result, "Errors at each mix", guide)
    guide = "Patterns are drawn with replacement, so more symmetric draws soon only repeat the same few."
    page.figure(
        partial(plots.symmetry_distinct, draws=run.draws), result, "Distinct patterns at each mix", guide
    )
    page.table(
        ["symmetric", "mean errors", "SD", "theory", "distinct", "not fitted"],
        [
            [
                row.symmetric,
                *(number(value, like=1) for value in (row.mean_errors, row.sd_errors, row.predicted_errors)),
                f"{row.mean_distinct:.1f}",
                row.unconverged,
            ]
            for row in run.rows
        ],
        next((i for i, row in enumerate(run.rows) if row.symmetric == run.best), None),
    )


def symmetry_page(result: SymmetryResult, context: Context) -> Page:
    page = context.new_page("The symmetry experiment")
    context.add_verdict(page, " ".join(map(_finding, result.runs)))
    page.paragraph(
        f"After Dupret & Koda (2000), section 3. At each mix, {counted(result.n_resamples, 'network')} of shape "
        f"{'-'.join(map(str, (result.bits, *result.hidden, 1)))}, trained by {result.trainer}, learn to tell which "
        f"patterns of {result.bits} bits read the same backwards. Each is tested on all {2**result.bits:,}.",
        "guide",
    )
    for run in result.runs:
        _run(page, result, run)
    context.add_ending(page, result.seed)
    return page


def proportions_page(best: OptimalProportions, context: Context) -> Page:
    page = context.new_page(f"Optimal proportions for {best.size:,} of {best.available.sum():,} rows")
    costs = f"Total cost {best.total_cost:.6g}, against {best.natural_cost:.6g} at the natural mix."
    context.add_verdict(page, f"{costs} {best._verdict()}")
    page.paragraph(
        "This is the theory of Dupret & Koda (2000), for a learner that knows its training rows and guesses the "
        "rest. Nothing was trained: to see what a mix does on a real table, use tune.",
        "guide",
    )
    page.heading("The mix")
    columns = best._columns()
    cells = [
        [f"{x:,}" if values.dtype.kind == "i" else f"{x:z.4g}" for x in values] for values in columns.values()
    ]
    page.table(["class", *columns], zip(best.classes, *cells, strict=True))
    guide = "Train on the blue rows, out of the grey ones at hand. A class with no grey left is used in full."
    page.figure(plots.proportion_bars, best, "The rows of each class to train on", guide)
    if best.bounds is not None:
        page.heading("At other priors")
        guide = (
            "Where the curve is above the diagonal, train on more of the first class than its natural share."
        )
        page.figure(plots.proportion_curve, best, "The best proportion at each prior", guide)
        guide = "For a learner that generalises, the theory puts the best proportion within the shaded band."
        page.figure(plots.proportion_bounds, best, "Bounds on the best proportion", guide)
    context.add_ending(page, None)
    return page
