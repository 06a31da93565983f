from __future__ import annotations

import dataclasses
import warnings
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fastboot._checks import Seed, listing, plain, seed_from
from fastboot._data.classes import Costs, Proportions
from fastboot._data.dataset import Dataset
from fastboot._files import PathLike
from fastboot.engine import Model
from fastboot.engine._checkpoint import Checkpoint
from fastboot.engine._execution import Execution
from fastboot.exceptions import EstimateWarning
from fastboot.measures import Measure
from fastboot.measures._parse import MeasureSpec
from fastboot.network import Network
from fastboot.resampling import Bootstrap, Scheme
from fastboot.resampling._scheme import make_plan
from fastboot.theory import OptimalProportions
from fastboot.tuning._arguments import fixed_network, read_question, shapes_to_search
from fastboot.tuning._candidates import by_label, candidates
from fastboot.tuning._entries import Entry, entries
from fastboot.tuning._finalists import finalists, train_finalists
from fastboot.tuning._interval import score_interval
from fastboot.tuning._large import on_all_rows, subsample
from fastboot.tuning._mixes import NamedMix, mixes, papers_optimum
from fastboot.tuning._question import Question
from fastboot.tuning._result import HeldOut, Tuned
from fastboot.tuning._search import Trial, search
from fastboot.tuning._selection import select
from fastboot.tuning._verdict import tied_proportions, verdict

FINAL_RESAMPLES = 100
_SEARCH_RESAMPLES = 20
_FEW_ROWS = 10


def tune(
    X: Any,
    y: Any,
    learner: Any = None,
    *,
    measure: MeasureSpec | None = None,
    hidden: int | tuple[int, ...] | None = None,
    decay: float | None = None,
    proportions: Proportions | str | None = None,
    decision: str | float | Measure = "auto",
    prevalence: Proportions | None = None,
    size: int | None = None,
    resampling: Scheme | None = None,
    task: str = "auto",
    groups: Any = None,
    costs: Costs = None,
    positive: Any = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: Checkpoint | PathLike | None = None,
) -> Tuned:
    """Choose size and decay, then the class mix, then the decision rule, and deliver an averaged model.

    learner: a `Learner` or a scikit-learn estimator to use as it is, so that only the mix and the rule are
        searched, unless it fixes those too.
    measure: what to judge by. The default is "cost" if there are costs, else "error"; "mse" for regression.
    hidden, decay, proportions, decision: give one to fix it. `proportions="natural"` fixes the natural mix.
    prevalence: `{label: share}` where the model will be used, if that differs from the rows at hand.
    size: a budget of distinct rows for each network.
    resampling: the scheme that the finalists share; by default 100 bootstrap resamples, stratified by class.

    The other arguments are those of `fit_networks`.
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    dataset = Dataset.read(X, y, task=task, groups=groups, costs=costs, positive=positive)
    execution.check_storable(learner)
    network = fixed_network(learner, hidden, decay)
    settings = {"proportions": proportions, "decision": decision, "prevalence": prevalence, "size": size}
    whole = read_question(dataset, learner, measure=measure, seed=seed, **settings)  # type: ignore[arg-type]
    # A user's scheme may speak of rows by number, and so gets them all.
    question = subsample(whole) if resampling is None or isinstance(resampling, Bootstrap) else whole
    # Stratified, or a row's absence would shift its class's prior, and its own score with it.
    default = Bootstrap(FINAL_RESAMPLES, stratify=bool(dataset.task.n_classes))
    plan = make_plan(default if resampling is None else resampling, question.dataset, seed)

    n_search = min(_SEARCH_RESAMPLES, max(plan.n_resamples, 5))
    search_plan = make_plan(dataclasses.replace(default, n_resamples=n_search), question.dataset, seed)
    trials = search(question, shapes_to_search(learner, hidden), decay, search_plan, execution.for_search())
    linear = _best(trials, linear=True)
    if learner is None:
        network = _best(trials, linear=all(not trial.hidden for trial in trials))

    optimum = papers_optimum(question)
    entrants = finalists(question, network, linear, _mixes_to_try(question, optimum))
    comparing = execution if question is whole else execution.for_search()
    averages = train_finalists(question, entrants, plan, comparing, "candidates")
    compared = entries(question, entrants, averages, searched=learner is None and hidden is None)
    selection = select(question, compared, execution)

    winner = compared[selection.chosen]
    correction = selection.values[selection.chosen] + selection.correction - winner.value
    # The choice and the error rest on the compared rows, and both fade as the other rows join them.
    share = question.dataset.n_rows / dataset.n_rows
    if question is not whole:
        winner = on_all_rows(whole, winner, execution)
    estimate = float(np.clip(winner.value + share * correction, *whole.measure.bounds))
    shown = candidates(compared, selection)
    cautions = _cautions(whole, question, winner)
    for caution in cautions:
        warnings.warn(caution, EstimateWarning, stacklevel=2)

    assert winner.average.fitted
    model = Model(
        dataclasses.replace(winner.average.fitted, rule=winner.rule),
        dataset.coding,
        winner.rule.shift,
        seed,
        n_threads,
    )
    counts = dataset.rows.class_counts.tolist() if dataset.task.n_classes else []
    return Tuned(
        model=model,
        measure=whole.measure.name,
        estimate=estimate,
        interval=score_interval(winner, estimate, selection.errors[selection.chosen] * share**0.5),
        parts={part.name: float(part(winner.predictions)[0]) for part in whole.measure.parts},
        verdict=verdict(question, shown),
        resample=winner.kind == "mix",
        candidates=shown,
        tied_proportions=tied_proportions(question, shown),
        optimum=by_label(question, optimum.proportions) if optimum else None,
        optimum_bounds=_positive_bounds(question, optimum),
        search=tuple(trials),
        n_rows=dataset.n_rows,
        n_compared=question.dataset.n_rows,
        n_resamples=plan.n_resamples,
        classes=dict(zip(dataset.task.classes.tolist(), counts, strict=True)),
        positive=plain(dataset.task.classes[dataset.task.positive]) if counts else None,
        prevalence=None if whole.prevalence is None else by_label(whole, whole.prevalence),
        seed=seed,
        instruction_sets=execution.used,
        warnings=cautions,
        _direction=whole.measure.direction,
        _held_out=HeldOut(winner.predictions, winner.average.spread),
    )


def _best(trials: list[Trial], *, linear: bool) -> Network:
    return min(
        (trial for trial in trials if linear == (not trial.hidden)), key=lambda trial: trial.loss
    ).network


def _mixes_to_try(question: Question, optimum: OptimalProportions | None) -> list[NamedMix]:
    if not question.task.n_classes:
        return []
    if question.shares is None:
        return mixes(question, optimum)
    fixed = [] if np.allclose(question.shares, question.natural) else [NamedMix(question.shares)]
    return [NamedMix(question.natural), *fixed]


def _positive_bounds(question: Question, optimum: OptimalProportions | None) -> tuple[float, float] | None:
    if optimum is None or optimum.bounds is None:
        return None
    low, high = optimum.bounds
    return (1 - high, 1 - low) if question.task.positive else (low, high)


def _cautions(whole: Question, question: Question, winner: Entry) -> tuple[str, ...]:
    dataset, cautions = whole.dataset, []
    if question is not whole:
        cautions.append(
            f"the candidates were compared on a subsample of {question.dataset.n_rows:,} of the {dataset.n_rows:,} "
            "rows; the model and its score come from all rows"
        )
    elif unjudged := np.count_nonzero(~winner.average.judged):
        cautions.append(
            f"{unjudged:,} of {dataset.n_rows:,} rows were never held out, and play no part in any score"
        )
    if dataset.task.n_classes and len(rare := dataset.task.classes[dataset.rows.class_counts < _FEW_ROWS]):
        cautions.append(
            f"with fewer than {_FEW_ROWS} rows of {listing(rare)}, scores and intervals are rough"
        )
    if whole.size and whole.size > 0.6 * dataset.n_rows:
        cautions.append(
            f"size is {whole.size:,}, but a resample holds only about 63% of the {dataset.n_rows:,} rows"
        )
    return tuple(cautions)
