import dataclasses
from concurrent.futures import Executor
from typing import Any

from fastboot._checks import Seed, seed_from
from fastboot._data import Costs, Dataset, Proportions, TableLike, VectorLike
from fastboot._parallel import Execution
from fastboot._storage import CheckpointLike
from fastboot.engine import Learner, LearnerLike
from fastboot.measures import Measure, MeasureLike
from fastboot.network import Network
from fastboot.resampling import Bootstrap, ResamplingLike, make_plan
from fastboot.tuning._delivery import deliver
from fastboot.tuning._finalists import finalists, recipes_to_compare
from fastboot.tuning._large import subsample
from fastboot.tuning._mixes import mixes_to_try, papers_optimum
from fastboot.tuning._question import Question
from fastboot.tuning._result import Tuned
from fastboot.tuning._search import best_network, search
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
    network = _fixed_network(learner, hidden, decay)
    whole = Question.read(dataset, learner, measure, proportions, decision, prevalence, size, seed)
    # A user's scheme may speak of rows by number, and so gets them all.
    question = subsample(whole) if resampling is None or isinstance(resampling, Bootstrap) else whole
    # Stratified, or a row's absence would shift its class's prior, and its own score with it.
    default = Bootstrap(FINAL_RESAMPLES, stratify=bool(dataset.task.n_classes))
    plan = make_plan(default if resampling is None else resampling, question.dataset, seed)

    n_search = min(_SEARCH_RESAMPLES, max(plan.n_resamples, 5))
    search_plan = make_plan(dataclasses.replace(default, n_resamples=n_search), question.dataset, seed)
    trials = search(question, hidden, decay, search_plan, execution.for_search())
    linear = best_network(trials, linear=True)
    if learner is None:
        network = best_network(trials, linear=all(not trial.hidden for trial in trials))

    optimum = papers_optimum(question)
    recipes = recipes_to_compare(question, network, linear, mixes_to_try(whole, question, optimum))
    comparing = execution if question is whole else execution.for_search()
    held_out = question.hold_out([recipe for _, recipe in recipes], plan, comparing, "candidates")
    compared = finalists(question, recipes, held_out, searched=learner is None and hidden is None)
    selection = select(question, compared, execution)
    return deliver(whole, compared, selection, trials, optimum, plan.n_resamples, execution)


def _fixed_network(learner: LearnerLike, hidden: Any, decay: float | None) -> Network | None:
    """The network of a user's `Learner`, with any changes; None if there is none."""
    changes: dict[str, Any] = {
        name: value for name, value in (("hidden", hidden), ("decay", decay)) if value is not None
    }
    if isinstance(learner, Learner):
        return dataclasses.replace(learner.network, **changes)
    if learner is not None and changes:
        raise ValueError(f"{' and '.join(changes)} cannot be set for a scikit-learn estimator")
    Network(**changes)
    return None
