"""The page of `tune`: the reader's questions in brief, the same at length, and then how the model was chosen."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from fastboot import plots
from fastboot._text import counted, number
from fastboot.plots import NotApplicable, candidates_height, driver_bars, has_mix_curve, lines_height
from fastboot.report._context import Context, copies_fact, listed
from fastboot.report._explanation import add_effect
from fastboot.report._held_out import (
    add_benefit,
    add_calibration,
    add_decisions,
    add_fit,
    add_ranking,
    add_scores,
    add_where_they_apply,
    costs_in_words,
    quoted,
)
from fastboot.report._page import Page
from fastboot.tuning import Tuned, describe_model

_MOST_DRIVERS = 15


def tuned_page(tuned: Tuned, context: Context) -> Page:
    page, summary = context.new_page("A model", tuned.n_rows), tuned._summary
    with page.answers():
        page.answer("How good is it?", summary.how_good, table=summary.table)
        page.answer("How do I use it?", summary.use)
        page.answer(
            "Can I believe its probabilities?" if tuned.classes else "How far off is it?", summary.calibration
        )
        page.answer("What drives it?", summary.drivers)
        context.answer_cautions(page, summary.cautions)
    _how_good(page, tuned)
    _use(page, tuned, context.folder)
    _calibration(page, tuned)
    _drivers(page, tuned)
    _cautions(page, tuned, context)
    if tuned.classes:
        _mix(page, tuned)
    _search(page, tuned)
    context.add_reproduction(page, tuned.seed)
    return page


def next_commands(folder: Path, has_classes: bool) -> str:
    """What to do with the model that `tune --out` wrote. They can be pasted into a shell."""
    # A name that begins with a hyphen would be taken for a flag.
    model = shlex.quote(os.path.join(".", folder) if str(folder).startswith("-") else str(folder))
    steps = {
        f"predict {model} new.csv {'--reasons 3' if has_classes else '--interval 0.9'}": "answer new rows",
        f"validate {model} later.csv --out checked": "check it on later rows with known outcomes",
        f"explain {model} later.csv --out drivers": "see what each column does",
    }
    width = max(map(len, steps))
    return "\n".join(f"fastboot-nn {command:{width}}  # {why}" for command, why in steps.items())


def _next_calls(tuned: Tuned) -> str:
    of_classes = "predict_proba" if tuned.model._rule.probabilistic else "decision_function"
    second = of_classes if tuned.classes else "predict_interval"
    return "\n".join(
        f"tuned.model.{call}" for call in ("predict(new_rows)", f"{second}(new_rows)", 'save("model.npz")')
    )


def _how_good(page: Page, tuned: Tuned) -> None:
    page.heading("How good it is")
    page.paragraph(
        f"The model is {describe_model(tuned)}. Every score comes from held-out rows: each row was answered only by "
        "fits that did not train on it."
    )
    remark = f"Quote {tuned.measure} first: it alone is corrected for having picked the best of several candidates."
    add_scores(page, tuned, remark)
    if tuned.classes:
        add_where_they_apply(page, tuned, add_ranking)


def _use(page: Page, tuned: Tuned, folder: Path | None) -> None:
    page.heading("Using it")
    order = "any" if tuned.model._coding.by_name else "the same"
    page.paragraph(f"Give it the same columns as in training, in {order} order.")
    page.code(_next_calls(tuned) if folder is None else next_commands(folder, bool(tuned.classes)))
    if tuned.classes:
        add_where_they_apply(page, tuned, add_decisions, add_benefit)


def _calibration(page: Page, tuned: Tuned) -> None:
    page.heading("Calibration" if tuned.classes else "Predicted against actual")
    add_where_they_apply(page, tuned, add_calibration if tuned.classes else add_fit)


def _drivers(page: Page, tuned: Tuned) -> None:
    page.heading("What drives it")
    movements = tuned._drivers.movements
    if movements.leading is None:
        page.paragraph(tuned._summary.drivers)
        return
    guide = (
        "The longer the bar, the more the model reads that column, in a sample of the rows. This describes the "
        "model, and not what causes the outcome. Whether a column truly helps takes new rows to tell, which is what "
        "explain does."
    )
    shown = dict(list(movements.by_column.items())[:_MOST_DRIVERS])
    if len(shown) < len(movements.by_column):
        guide += f" These are the first {len(shown)} of {len(movements.by_column):,} columns."
    bars = shown, movements.leading._answer
    page.figure(driver_bars, bars, "How far each column moves the answer", guide, lines_height(len(shown)))
    page.paragraph(
        f"Below is the mean {movements.leading._answer} when typical rows are all given one value in a column.",
        "guide",
    )
    for name in movements.names:
        add_effect(page, movements.leading, name)


def _cautions(page: Page, tuned: Tuned, context: Context) -> None:
    page.heading("What to be careful of")
    context.add_other_warnings(page)
    shares = (tuned.prevalence or {}).items()
    facts = {
        "Positive class": str(tuned.positive) if len(tuned.classes) == 2 else None,
        "Prevalence in use": listed(f"{label}: {100 * share:.3g}%" for label, share in shares),
        "Cost of a mistake": costs_in_words(tuned),
        "Monotone": listed(
            f"never {'falls' if direction > 0 else 'rises'} with {name}"
            for name, direction in (tuned.monotone or {}).items()
        ),
        "Weights": "each row counts by its own, in training and in every score" if tuned.weighted else None,
        **copies_fact(tuned.n_copies),
        "Time": "judged on the later half of the rows, by fits to earlier ones" if tuned.by_time else None,
        "Columns": None if context.table else listed(tuned.model.columns),
        **context.left_out_fact(tuned.left_out),
    }
    context.add_rows(page, tuned.n_rows, tuned.classes, facts)
    add_where_they_apply(page, tuned, _stability)


def _stability(page: Page, tuned: Tuned) -> None:
    page.subheading("Prediction stability")
    guide = (
        "The height is how much a row's answer changes from one resample of the table to another. High points are "
        "rows that the table says little about. The model's average is steadier than its single fits, so this is "
        "not an interval for its answers."
    )
    if tuned.model.family:
        guide += " Fits of all families count here. Folds share most of their rows, so new tables would differ more."
    if tuned.model.threshold is not None:
        guide += " High points near the threshold are decisions that could have gone either way."
    page.figure(plots.prediction_stability, tuned, "The spread of each row's predictions", guide)


def _mix(page: Page, tuned: Tuned) -> None:
    page.heading("The class mix")
    if not has_mix_curve(tuned):
        page.paragraph(
            "Only the table's own mix of classes was trained on, so there is no curve to show.", "guide"
        )
        return
    guide = (
        f"Does it pay to over- or under-sample? Each point trains on a different share of {quoted(tuned.positive)}, "
        "and all are judged on the same held-out rows. A mix whose bar crosses the orange line cannot be told from the "
        "chosen model. The natural mix is the table as it is, and the cost-matched one weighs each class by its cost."
    )
    if any(candidate.kind == "mix" and candidate.decision == "uncorrected" for candidate in tuned.candidates):
        guide += " Each point answers with its most likely class, as a model of resampled rows would."
    if any(candidate.kind == "small" for candidate in tuned.candidates):
        guide += (
            " The points are small networks. A mix is tried on the whole blend only if it wins among those."
        )
    if tuned.optimum:
        guide += (
            " The paper's optimum is that of Dupret & Koda (2000), for a learner that memorises its rows."
        )
    if len(tuned.classes) > 2:
        guide += " The other classes' shares change too, so the points are not joined."
    page.figure(plots.mix_curve, tuned, "The score at each class mix", guide, height=4.8)


def _search(page: Page, tuned: Tuned) -> None:
    page.heading("The search")
    page.items(tuned._findings)
    guide = (
        f"All were scored on the same {tuned.n_compared:,} rows, over up to {counted(tuned.n_resamples, 'resample')}. "
        "A bar is the 95% interval of a candidate's difference from the chosen one, and the bars hold for all at once. "
        "Among ties the simplest is chosen, so another may score a little better. These scores are not corrected "
        f"for the choice: quote {number(tuned.estimate)}."
    )
    page.figure(plots.candidate_scores, tuned, "Each candidate's score", guide, candidates_height(tuned))
    page.table(*tuned._candidate_cells(), tuned.candidates.index(tuned.chosen))
    guide = (
        "The size and the decay were settled first; a lower loss is better. Decay holds the weights "
        "back: too little fits noise, and too much misses real effects. If no network lies well below the linear "
        "model, there is little that a plain regression would miss."
    )
    if any(trial.steps for trial in tuned.search):
        guide += " A level line is a family that is held back by stopping early instead."
    with suppress(NotApplicable):
        page.figure(plots.search_losses, tuned, "The loss at each size and decay", guide)
