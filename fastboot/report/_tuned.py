"""The page of `tune`."""

import math
from contextlib import suppress

from fastboot import plots
from fastboot._text import number, shortened, span
from fastboot.plots import MOST_CURVES, NotApplicable, better, candidates_height, has_mix_curve, shown_classes
from fastboot.report._context import Context, copies_fact, listed
from fastboot.report._page import Page
from fastboot.report._validation import add_benefit
from fastboot.tuning import Candidate, Tuned, describe_model


def tuned_page(tuned: Tuned, context: Context) -> Page:
    page = context.new_page("A tuned model")
    _verdict(page, tuned)
    context.announce_warnings(page)
    _scores(page, tuned)
    if tuned.classes:
        _mix(page, tuned)
    _candidates(page, tuned)
    sections = (
        (_ranking, _calibration, add_benefit, _stability, _decisions) if tuned.classes else (_fit, _stability)
    )
    for section in sections:
        try:
            section(page, tuned)
        except NotApplicable as reason:
            page.paragraph(f"Not shown: it needs{str(reason).partition(' needs')[2]}.", "guide")
    shares = (tuned.prevalence or {}).items()
    facts = {
        "Positive class": str(tuned.positive) if len(tuned.classes) == 2 else None,
        "Prevalence in use": listed(f"{label}: {100 * share:.3g}%" for label, share in shares),
        "Cost of a mistake": _costs(tuned),
        "Monotone": listed(
            f"never {'falls' if direction > 0 else 'rises'} with {name}"
            for name, direction in (tuned.monotone or {}).items()
        ),
        "Weights": "each row counts by its own, in training and in every score" if tuned.weighted else None,
        **copies_fact(tuned.n_copies),
        "Time": "judged on the later half of the rows, by fits to earlier ones" if tuned.by_time else None,
        "Columns": None if context.table else listed(tuned.model.columns),
    }
    context.add_rows(page, tuned.n_rows, tuned.classes, facts)
    context.add_ending(page, tuned.seed)
    return page


def _costs(tuned: Tuned) -> str:
    task, labels = tuned.model._rule.task, list(tuned.classes)
    costs = [[f"{cost:g}" for cost in row] for row in task.costs]
    if task.cost_columns is not None:
        for i, j in zip(*(task.cost_columns >= 0).nonzero(), strict=True):
            costs[i][j] = f"the row's {tuned.model.columns[task.cost_columns[i, j]]}"
    unusual = []
    for i, (label, row) in enumerate(zip(labels, costs, strict=True)):
        if row[i] == "0" and len(mistakes := set(row[:i] + row[i + 1 :])) == 1:
            unusual += [f"{cost} for missing {label}" for cost in mistakes - {"1"}]
        else:
            unusual += [
                f"{c} for taking {label} as {labels[j]}" for j, c in enumerate(row) if c != str(int(i != j))
            ]
    return f"{listed(unusual)}; otherwise 1" if unusual else ""


def _verdict(page: Page, tuned: Tuned) -> None:
    page.heading("Verdict")
    page.paragraph(tuned.verdict, "verdict")
    interval = f" (95% interval {span(tuned.interval)})" if tuned.interval else ""
    page.paragraph(
        f"Expected {tuned.measure} on {'later' if tuned.by_time else 'new'} rows: {number(tuned.estimate)}{interval}",
        "score",
    )
    if tuned.parts:
        page.facts({name: number(value) for name, value in tuned.parts.items()})
    unit = "Cost is the mean for one row. " if tuned.measure == "cost" else ""
    page.paragraph(
        f"This is the figure to quote; {better(tuned)}. {unit}It comes from held-out rows, each answered only by "
        "fits that did not train on it, and it is corrected for having picked the best of several candidates. It "
        f"holds for new rows like these, not for another population. The model is {describe_model(tuned)}.",
        "guide",
    )


def _scores(page: Page, tuned: Tuned) -> None:
    page.heading("The usual measures")
    header, lines = tuned.scores._cells()
    page.table([title.capitalize() for title in header], lines)
    guide = (
        "All come from the same held-out rows. A loss should lie well below that of the constant answer, which always "
        f"predicts the {'prevalence' if tuned.classes else 'mean'}."
    )
    if tuned.chosen.decision == "tuned":
        guide += f" The threshold was tuned on these rows, and only {tuned.measure} is corrected for that."
    page.paragraph(guide, "guide")


def _positive(tuned: Tuned) -> str:
    return f"“{shortened(tuned.positive, 40)}”"


def _mix(page: Page, tuned: Tuned) -> None:
    page.heading("The class mix")
    if not has_mix_curve(tuned):
        page.paragraph("Only the natural mix was trained on, so there is no curve to show.", "guide")
        return
    guide = (
        f"Each point trains on a different share of {_positive(tuned)}, and all are judged on the same held-out rows. "
        "A mix whose bar crosses the orange line cannot be told from the chosen model. Resampling pays only if a "
        "mix clearly beats the triangle, which is the table as it is with the best decision rule."
    )
    if any(candidate.kind == "small" for candidate in tuned.candidates):
        guide += " The points and the triangle are small networks; a mix is tried on the blend only if it wins there."
    if tuned.optimum:
        guide += (
            " The paper's optimum is that of Dupret & Koda (2000), for a learner that memorises its rows."
        )
    if len(tuned.classes) > 2:
        guide += " The other classes' shares change too, so the points are not joined."
    page.figure(plots.mix_curve, tuned, "The score at each class mix", guide, height=4.8)


def _outcome(tuned: Tuned, candidate: Candidate) -> str:
    if candidate.chosen or candidate.difference_interval is None:
        return "chosen" if candidate.chosen else ""
    if candidate.tied or tuned._direction == "target":
        return "ties" if candidate.tied else "differs"
    return "better" if (candidate.difference > 0) == (tuned._direction == "higher") else "worse"


def _candidates(page: Page, tuned: Tuned) -> None:
    page.heading("The candidates")
    guide = (
        f"All were scored on the same {tuned.n_compared:,} rows, over up to {tuned.n_resamples:,} resamples. "
        "A bar is the 95% interval of a candidate's difference from the chosen one, and the bars hold for all at once. "
        "Among ties the simplest is chosen, so another may score a little better. These scores are not corrected "
        "for the choice: quote the one in the verdict."
    )
    page.figure(plots.candidate_scores, tuned, "Each candidate's score", guide, candidates_height(tuned))
    rows = [
        [
            one.name,
            number(one.estimate, like=tuned.estimate),
            "" if one.chosen else span(one.difference_interval, "+", tuned.estimate),
            _outcome(tuned, one),
        ]
        for one in tuned.candidates
    ]
    page.table(
        ["Candidate", "Score", "Minus chosen, 95%", "Outcome"], rows, tuned.candidates.index(tuned.chosen)
    )
    guide = (
        "The size and the decay were settled first; a lower loss is better. Decay holds the weights "
        "back: too little fits noise, and too much misses real effects. If no network lies well below the linear "
        "model, there is little that a plain regression would miss."
    )
    if any(trial.steps for trial in tuned.search):
        guide += " A level line is a family that is held back by stopping early instead."
    with suppress(NotApplicable):
        page.figure(plots.search_losses, tuned, "The loss at each size and decay", guide)


def _subject(tuned: Tuned) -> str:
    return _positive(tuned) if len(tuned.classes) == 2 else "a class"


def _ranking(page: Page, tuned: Tuned) -> None:
    page.heading("ROC and precision-recall")
    guide = (
        f"Lowering the threshold catches more rows of {_subject(tuned)} (up) and raises more false alarms (right). "
        "The dot is the rule that the model applies. AUC is the chance that a row of the class is ranked above "
        "another row: 0.5 is guessing and 1 is perfect."
    )
    if len(tuned.classes) > 2:
        some = f"of the {MOST_CURVES} commonest classes" if len(tuned.classes) > MOST_CURVES else "class"
        guide += f" Each {some} is set against all the rest."
    page.figure(plots.roc_curve, tuned, "The ROC curve", guide)
    shares = "the prevalence that you gave" if tuned.prevalence else "the class shares of this table"
    guide = (
        f"Precision is how often the answer is right when the model says {_subject(tuned)}: the positive predictive "
        f"value. It falls as a class gets rarer, and is shown at {shares}. AP is its average along the curve."
    )
    page.figure(plots.precision_recall_curve, tuned, "The precision-recall curve", guide)


def _calibration(page: Page, tuned: Tuned) -> None:
    page.heading("Calibration")
    guide = (
        f"Of the rows given a probability of 0.2 for {_subject(tuned)}, about 20% should turn out so. Points above "
        "the diagonal mean that the model understates the risk, and points below that it overstates it. The "
        "probabilities are already corrected for the training mix."
    )
    if len(tuned.classes) == 2:
        guide += " The bars take the rows as independent."
    page.figure(plots.calibration_curve, tuned, "Observed shares against predicted probabilities", guide)


def _stability(page: Page, tuned: Tuned) -> None:
    page.heading("Prediction stability")
    guide = (
        "The height is how much a row's answer changes from one resample of the table to another. High points are "
        "rows that the table says little about. The delivered average is steadier than its single fits, so this is "
        "not an interval for its answers."
    )
    if tuned.model.family:
        guide += " Fits of all families count here. Folds share most of their rows, so new tables would differ more."
    if tuned.model.threshold is not None:
        guide += " High points near the threshold are decisions that could have gone either way."
    page.figure(plots.prediction_stability, tuned, "The spread of each row's predictions", guide)


def _decisions(page: Page, tuned: Tuned) -> None:
    page.heading("Confusion matrix")
    guide = (
        "The held-out rows, by what they are and what the model decided; the diagonal is right. The shading is each "
        "cell's share of its actual class."
    )
    if tuned.prevalence:
        guide += " The counts are rows of this table, not weighted to the prevalence in use."
    if tuned.chosen.decision == "tuned":
        guide += " The rule was tuned on these rows, so expect slightly worse on new ones."
    height = 3.0 if len(tuned.classes) == 2 else 4.6
    page.figure(plots.confusion_matrix, tuned, "The confusion matrix", guide, height)
    rows = []
    for one in shown_classes(tuned, "the table of rates"):
        alarms, recall, precision = one.operating_point()
        precise = "never decided" if math.isnan(precision) else f"{precision:.1%}"
        rows.append([one.name, f"{recall:.1%}", f"{1 - alarms:.1%}", precise])
    page.table(["Class", "Sensitivity", "Specificity", "Precision"], rows)


def _fit(page: Page, tuned: Tuned) -> None:
    page.heading("Predicted against actual")
    guide = (
        "Each point is a held-out row, and its distance above or below the diagonal is its error. A cloud flatter "
        "than the diagonal is normal when the columns explain only part of the target; a bend or a widening shows "
        "where the model is least to be trusted."
    )
    page.figure(plots.predicted_against_actual, tuned, "Predicted against actual values", guide)
