from __future__ import annotations

import dataclasses
from concurrent.futures import Executor
from typing import Any

from fastboot._checks import Seed, seed_from
from fastboot._data import Costs, Dataset, Proportions, TableLike, VectorLike
from fastboot._parallel import Execution
from fastboot._storage import CheckpointLike
from fastboot.engine import LearnerLike
from fastboot.measures import Measure, MeasureLike
from fastboot.network import Network
from fastboot.resampling import Bootstrap, ResamplingLike, make_plan
from fastboot.tuning._arguments import fixed_network, read_question, shapes_to_search
from fastboot.tuning._average import require_both_classes_judged
from fastboot.tuning._delivery import deliver
from fastboot.tuning._entries import entries
from fastboot.tuning._finalists import finalists, train_finalists
from fastboot.tuning._large import subsample
from fastboot.tuning._mixes import mixes_to_try, papers_optimum
from fastboot.tuning._result import Tuned
from fastboot.tuning._search import Trial, search
from fastboot.tuning._selection import select

FINAL_RESAMPLES = 100
_SEARCH_RESAMPLES = 20


def tune(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    *,
    measure: MeasureLike | None = None,
    hidden: int | tuple[int, ...] | None = None,
    decay: float | None = None,
    proportions: Proportions | str | None = None,
    decision: str | float | Measure = "auto",
    prevalence: Proportions | None = None,
    size: int | None = None,
    resampling: ResamplingLike | None = None,
    task: str = "auto",
    groups: VectorLike | None = None,
    costs: Costs = None,
    positive: Any = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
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
    entrants = finalists(question, network, linear, mixes_to_try(whole, question, optimum))
    comparing = execution if question is whole else execution.for_search()
    averages = train_finalists(question, entrants, plan, comparing, "candidates")
    require_both_classes_judged(averages[0])
    compared = entries(question, entrants, averages, searched=learner is None and hidden is None)
    selection = select(question, compared, execution)

    return deliver(whole, compared, selection, trials, optimum, plan.n_resamples, execution)


def _best(trials: list[Trial], *, linear: bool) -> Network:
    return min(
        (trial for trial in trials if linear == (not trial.hidden)), key=lambda trial: trial.loss
    ).network
