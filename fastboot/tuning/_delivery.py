"""The last step: from the chosen finalist to a model, its score and the advice."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import numpy as np

from fastboot._checks import listing, plain
from fastboot._data import ErrorSummary, RowDigest, summarise, summarise_scores
from fastboot._faults import warn
from fastboot._model import Blend, Model
from fastboot._parallel import Execution
from fastboot._storage import Provenance
from fastboot.assessment import constant_answers, few_periods, score_interval
from fastboot.exceptions import EstimateWarning
from fastboot.explanation import Drivers
from fastboot.theory import OptimalProportions
from fastboot.tuning._averaging import gain_from_averaging
from fastboot.tuning._blending import folds
from fastboot.tuning._candidates import by_label, candidates, shape_of
from fastboot.tuning._contest import Contest
from fastboot.tuning._evidence import Evidence, headline_measures, score_of
from fastboot.tuning._finalists import Finalist, loses_no_more
from fastboot.tuning._large import on_all_rows, seen_every_row
from fastboot.tuning._question import Question
from fastboot.tuning._recalibration import delivered
from fastboot.tuning._result import Candidate, Tuned
from fastboot.tuning._selection import Selection, redraws
from fastboot.tuning._verdict import SIMPLE, compares_mixes, findings, tied_proportions

_FEW_ROWS = 10


def _positive_bounds(question: Question, optimum: OptimalProportions | None) -> tuple[float, float] | None:
    if optimum is None or optimum.bounds is None:
        return None
    low, high = optimum.bounds
    return (1 - high, 1 - low) if question.task.positive else (low, high)


def _cautions(whole: Question, n_compared: int, winner: Finalist) -> Iterator[str]:
    dataset = whole.dataset
    if n_compared < dataset.n_rows:
        yield (
            f"the candidates were compared on a subsample of {n_compared:,} of the {dataset.n_rows:,} rows; "
            "the model and its score come from all rows"
        )
    elif dataset.rows.times is None and (unjudged := np.count_nonzero(winner.held_out.times == 0)):
        yield f"{unjudged:,} of {dataset.n_rows:,} rows were never held out, and are in no score"
    yield from few_periods(dataset.rows)
    if len(unjudged_classes := winner.unjudged_classes):
        yield f"no score counts mistakes on {listing(unjudged_classes)}, of which no row was held out"
    if dataset.task.n_classes and len(rare := dataset.task.classes[dataset.rows.class_originals < _FEW_ROWS]):
        yield f"with fewer than {_FEW_ROWS} rows of {listing(rare)}, scores are rough and may flatter"
    if winner.penalty:
        yield f"no candidate meets the constraints of {whole.measure.name!r}; the score is penalised"
    elif whole.scored is not whole.measure and winner.rule.name == "tuned":
        yield "the threshold just meets the constraints on these rows, so on new ones it may just miss"


def _as_good(finalists: list[Finalist], selection: Selection) -> set[str]:
    """The simple families whose probabilities, or errors, are as good as the winner's."""
    winner = finalists[selection.chosen].held_out
    return {one.kind for one in finalists if one.kind in SIMPLE and loses_no_more(one.held_out, winner, 2)}


def _references(
    finalists: list[Finalist], candidates: tuple[Candidate, ...], winner: Finalist
) -> dict[str, dict[str, float]]:
    """The headline measures of what a reader holds the winner against. A linear winner is not held against itself."""
    tuned_for, *others = headline_measures(winner.question.measure, winner.predictions)
    answers = {one.kind: one.predictions for one in finalists if one.kind == "linear"}
    if "linear" in (winner.kind, winner.family):
        answers = {}
    answers["constant"] = constant_answers(winner.predictions)
    estimates = {candidate.kind: candidate.estimate for candidate in candidates}
    return {
        kind: {tuned_for.name: estimates[kind]} | {measure.name: float(measure(own)[0]) for measure in others}
        for kind, own in answers.items()
        if kind in estimates
    }


def deliver(
    whole: Question,
    contest: Contest,
    optimum: OptimalProportions | None,
    execution: Execution,
    warnings: tuple[str, ...],
) -> Tuned:
    """`whole` asks of all rows; the finalists may have been compared on a subsample. `warnings` have been said."""
    finalists, selection, trials, plan, swept = contest
    dataset, winner, n_resamples = whole.dataset, finalists[selection.chosen], plan.n_resamples
    compared = winner.question
    correction = selection.values[selection.chosen] + selection.correction - winner.value
    # The choice and the error rest on the compared rows, and both fade as the other rows join them.
    share = compared.dataset.n_rows / dataset.n_rows
    if compared is not whole:
        winner = on_all_rows(whole, winner, n_resamples, execution)
    if compared is whole or dataset.rows.times is not None:
        judged_by = plan if compared is whole else folds(whole)
        fitted = seen_every_row(whole, winner, judged_by, execution.for_search())
    else:
        fitted = winner.held_out.fitted
    fitted = delivered(winner.held_out, fitted)
    if winner.family and not winner.blended:
        fitted = Blend((Blend.of(fitted).members[0]._replace(family=winner.family),))
    averaging = (
        gain_from_averaging(winner, plan if compared is whole else folds(whole)) if winner.blended else 0
    )
    estimate = float(np.clip(winner.value + averaging + share * correction, *whole.measure.bounds))
    as_delivered = {"threshold": winner.rule.threshold, "family": winner.family, **shape_of(winner)}
    shown = tuple(
        dataclasses.replace(candidate, **as_delivered) if candidate.chosen else candidate
        for candidate in candidates(finalists, selection)
    )
    cautions = tuple(_cautions(whole, compared.dataset.n_rows, winner))
    cautions += tuple(compared.unmet(winner.recipe, plan)) if winner.recipe else ()
    for caution in cautions:
        warn(caution, EstimateWarning)

    error = float(selection.errors[selection.chosen] * share**0.5)
    counts = dataset.rows.class_counts.tolist() if dataset.task.n_classes else []
    interval = score_interval(whole.scored, winner.predictions, dataset.rows, estimate, error)
    defined = (estimate, interval) if np.isfinite([estimate, *(interval or ())]).all() else (None, None)
    scores, weights = winner.held_out.scores, winner.held_out.weights
    errors = None if dataset.task.n_classes else ErrorSummary.of(dataset, scores, weights)
    provenance = Provenance(summarise(dataset), whole.measure.name, *defined)._replace(
        score_summary=summarise_scores(scores, weights, dataset.task),
        errors=errors,
        digest=RowDigest.of(dataset),
    )
    of_mixes = (
        shown
        if swept is None
        else tuple(one for one in candidates(finalists, swept) if one.family == "small")
    )
    # Without the view of the networks, which would keep the whole table alive.
    predictions = winner.predictions.replace(networks=None)
    held_out = scores.copy()
    held_out[winner.held_out.times == 0] = np.nan
    found = findings(compared, shown, of_mixes, _as_good(finalists, selection))
    model = Model(fitted, dataset.coding, winner.rule, whole.seed, execution.n_threads, provenance)
    return Tuned(
        model=model,
        measure=whole.measure.name,
        estimate=estimate,
        interval=interval,
        parts={part.name: float(part(winner.predictions)[0]) for part in whole.measure.parts},
        verdict=" ".join(found),
        resample=winner.kind == "mix",
        candidates=shown,
        tied_proportions=tied_proportions(compared, of_mixes),
        optimum=by_label(compared, optimum.proportions) if optimum else None,
        optimum_bounds=_positive_bounds(compared, optimum),
        search=tuple(trials),
        n_rows=dataset.n_rows,
        n_copies=dataset.rows.n_copies,
        n_compared=compared.dataset.n_rows,
        left_out=dict(dataset.left_out),
        n_resamples=n_resamples,
        classes=dict(zip(dataset.task.classes.tolist(), counts, strict=True)),
        positive=plain(dataset.task.classes[dataset.task.positive]) if counts else None,
        prevalence=None if whole.prevalence is None else by_label(whole, whole.prevalence),
        seed=whole.seed,
        instruction_sets=execution.instruction_sets,
        releases=execution.releases,
        warnings=warnings + cautions,
        held_out=held_out,
        monotone=whole.monotone,
        weighted=dataset.is_weighted,
        by_time=dataset.rows.times is not None,
        _findings=found,
        _predictions=predictions,
        _evidence=Evidence(
            dataset.rows,
            predictions,
            redraws(whole),
            score_of(whole.measure, predictions, estimate, interval),
            whole.measure,
            _references(finalists, shown, winner),
            compares_mixes(whole),
        ),
        _drivers=Drivers.of(model, dataset),
        _spread=np.sqrt(winner.held_out.variance()),
    )
