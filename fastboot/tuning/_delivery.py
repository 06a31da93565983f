"""The last step: from the chosen entry to a model, its score and the advice."""

from __future__ import annotations

import dataclasses

import numpy as np

from fastboot._checks import listing, plain
from fastboot._faults import warn
from fastboot._parallel import Execution
from fastboot.engine import Model
from fastboot.exceptions import EstimateWarning
from fastboot.theory import OptimalProportions
from fastboot.tuning._candidates import by_label, candidates, threshold
from fastboot.tuning._entries import Entry
from fastboot.tuning._interval import score_interval
from fastboot.tuning._large import on_all_rows
from fastboot.tuning._question import Question
from fastboot.tuning._result import HeldOut, Tuned
from fastboot.tuning._search import Trial
from fastboot.tuning._selection import Selection
from fastboot.tuning._verdict import tied_proportions, verdict

_FEW_ROWS = 10


def _positive_bounds(question: Question, optimum: OptimalProportions | None) -> tuple[float, float] | None:
    if optimum is None or optimum.bounds is None:
        return None
    low, high = optimum.bounds
    return (1 - high, 1 - low) if question.task.positive else (low, high)


def _cautions(whole: Question, n_compared: int, winner: Entry) -> tuple[str, ...]:
    dataset, cautions = whole.dataset, []
    if n_compared < dataset.n_rows:
        cautions.append(
            f"the candidates were compared on a subsample of {n_compared:,} of the {dataset.n_rows:,} rows; "
            "the model and its score come from all rows"
        )
    elif unjudged := np.count_nonzero(~winner.average.judged):
        cautions.append(f"{unjudged:,} of {dataset.n_rows:,} rows were never held out, and are in no score")
    if len(unjudged_classes := winner.average.unjudged_classes):
        cautions.append(
            f"no score counts mistakes on {listing(unjudged_classes)}, of which no row was held out"
        )
    if dataset.task.n_classes and len(rare := dataset.task.classes[dataset.rows.class_counts < _FEW_ROWS]):
        cautions.append(
            f"with fewer than {_FEW_ROWS} rows of {listing(rare)}, scores are rough and may flatter"
        )
    if whole.size and whole.size > 0.6 * dataset.n_rows:
        cautions.append(
            f"size is {whole.size:,}, but a resample holds only about 63% of {dataset.n_rows:,} rows"
        )
    if winner.penalty:
        cautions.append(
            f"no candidate meets the constraints of {whole.measure.name!r}; the score is penalised"
        )
    elif whole.scored is not whole.measure and winner.rule.name == "tuned":
        cautions.append(
            "the threshold just meets the constraints on these rows, so on new ones it may just miss"
        )
    return tuple(cautions)


def deliver(
    whole: Question,
    entries: list[Entry],
    selection: Selection,
    trials: list[Trial],
    optimum: OptimalProportions | None,
    n_resamples: int,
    execution: Execution,
) -> Tuned:
    """`whole` asks of all rows; the entries may have been compared on a subsample."""
    dataset, winner = whole.dataset, entries[selection.chosen]
    compared = winner.average.question
    correction = selection.values[selection.chosen] + selection.correction - winner.value
    # The choice and the error rest on the compared rows, and both fade as the other rows join them.
    share = compared.dataset.n_rows / dataset.n_rows
    if compared is not whole:
        winner = on_all_rows(whole, winner, n_resamples, execution)
    estimate = float(np.clip(winner.value + share * correction, *whole.measure.bounds))
    shown = tuple(
        dataclasses.replace(candidate, threshold=threshold(winner)) if candidate.chosen else candidate
        for candidate in candidates(entries, selection)
    )
    cautions = _cautions(whole, compared.dataset.n_rows, winner)
    for caution in cautions:
        warn(caution, EstimateWarning)

    assert winner.average.fitted
    fitted = dataclasses.replace(winner.average.fitted, rule=winner.rule)
    counts = dataset.rows.class_counts.tolist() if dataset.task.n_classes else []
    return Tuned(
        model=Model(fitted, dataset.coding, winner.rule.shift, whole.seed, execution.n_threads),
        measure=whole.measure.name,
        estimate=estimate,
        interval=score_interval(winner, estimate, selection.errors[selection.chosen] * share**0.5),
        parts={part.name: float(part(winner.predictions)[0]) for part in whole.measure.parts},
        verdict=verdict(compared, shown),
        resample=winner.kind == "mix",
        candidates=shown,
        tied_proportions=tied_proportions(compared, shown),
        optimum=by_label(compared, optimum.proportions) if optimum else None,
        optimum_bounds=_positive_bounds(compared, optimum),
        search=tuple(trials),
        n_rows=dataset.n_rows,
        n_compared=compared.dataset.n_rows,
        n_resamples=n_resamples,
        classes=dict(zip(dataset.task.classes.tolist(), counts, strict=True)),
        positive=plain(dataset.task.classes[dataset.task.positive]) if counts else None,
        prevalence=None if whole.prevalence is None else by_label(whole, whole.prevalence),
        seed=whole.seed,
        instruction_sets=execution.used,
        warnings=cautions,
        _direction=whole.measure.direction,
        _held_out=HeldOut(winner.predictions, winner.average.spread),
    )
