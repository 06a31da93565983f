import dataclasses
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

from fastboot._checks import Seed, seed_from
from fastboot._data import Costs, Dataset, Monotone, Proportions, TableLike, VectorLike
from fastboot._parallel import Execution
from fastboot._storage import CheckpointLike
from fastboot.engine import Learner, LearnerLike, check_defaults, made_monotone
from fastboot.measures import Measure, MeasureLike, get_measure
from fastboot.network import Network
from fastboot.resampling import Bootstrap, ResamplingLike, check_copies, make_plan
from fastboot.tuning._blending import bootstraps, folds
from fastboot.tuning._contest import blend_contest, plain_contest
from fastboot.tuning._delivery import deliver
from fastboot.tuning._families import is_auto, read_models
from fastboot.tuning._large import subsample
from fastboot.tuning._mixes import mixes_to_try, papers_optimum
from fastboot.tuning._question import Question
from fastboot.tuning._result import Tuned

FINAL_RESAMPLES = 100


def tune(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    *,
    models: str | Sequence[str] = "auto",
    measure: MeasureLike | None = None,
    hidden: int | tuple[int, ...] | None = None,
    decay: float | None = None,
    proportions: Proportions | str | None = None,
    decision: str | float | Measure = "auto",
    prevalence: Proportions | None = None,
    size: int | None = None,
    monotone: Monotone = None,
    resampling: ResamplingLike | None = None,
    task: str = "auto",
    groups: VectorLike | None = None,
    copies: str = "auto",
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorLike | None = None,
    time: VectorLike | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> Tuned:
    """Blend several families of model, choose the class mix and the decision rule, and score the result honestly.

    learner: a `Learner` or a scikit-learn estimator to use as it is, so that only the mix and the rule are
        searched, unless it fixes those too.
    models: the families to blend: "auto", or a list of "auto", "linear", "additive", "small", "deep" and "trees".
        "auto" is all but "trees", which needs LightGBM.
    measure: what to judge by. The default is "cost" if there are costs, else "error"; "mse" for regression.
    hidden, decay: give either to train one plain network in the place of a blend, and search only for the other.
    proportions, decision: give one to fix it. `proportions="natural"` fixes the natural mix.
    prevalence: `{label: share}` where the model will be used, if that differs from the rows at hand.
    size: a budget of distinct rows for each fit.
    monotone: `{column: 1 or -1}`. The positive class's probability, or the prediction, never falls (1) or never
        rises (-1) with that numeric column, in any family and at any value.
    sample_weight: (n_rows,) weights, in training and in every score. A row is still resampled as one.
    time: (n_rows,) dates or numbers. The later half of the rows is then judged, each part by fits to the rows
        before it, and the model is trained again on all rows.
    resampling: the scheme that judges the candidates. By default a blend gets 8 folds, dealt up to three times on
        a short table, and a plain network gets 100 bootstrap resamples; both are stratified.

    The other arguments are those of `fit_networks`.
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    families = read_models(models)
    dataset = Dataset.read(
        X,
        y,
        task=task,
        groups=groups,
        costs=costs,
        positive=positive,
        sample_weight=sample_weight,
        time=time,
        copies=copies,
    )
    dataset.require_each_class()
    if dataset.is_weighted and learner is None and decay is None:
        # The decays that are searched suit rows that count about once, and weights may be in any unit.
        weights = dataset.weights
        dataset = dataclasses.replace(dataset, weights=weights / weights[weights > 0].mean())
    execution.check_storable(learner)
    remarks = dataset.remarks + _check_defaults(dataset, learner, measure, decay, decision, monotone)
    whole = Question.read(dataset, learner, measure, proportions, decision, prevalence, size, seed, monotone)
    network = _fixed_network(whole.learner, hidden, decay)
    is_plain = _is_plain(whole, families, hidden, decay)
    whole = dataclasses.replace(whole, is_blend=not is_plain, is_folded=resampling is None and not is_plain)
    # A user's scheme may speak of rows by number, and so gets them all.
    question = subsample(whole) if resampling is None or isinstance(resampling, Bootstrap) else whole
    if question.is_folded:
        plan = folds(question)
    elif resampling is None:
        plan = bootstraps(question, FINAL_RESAMPLES)
    else:
        plan = make_plan(resampling, question.dataset, seed)

    if dataset.rows.copying:
        remarks += check_copies(dataset.rows, [plan if question is whole else folds(whole)])

    optimum = papers_optimum(question)
    mixes = mixes_to_try(whole, question, optimum)
    with execution.as_one("tune") as execution:
        comparing = execution.until(0.9) if question is whole else execution.for_search().until(0.5)
        if is_plain:
            contest = plain_contest(question, network, hidden, decay, mixes, plan, comparing)
        else:
            contest = blend_contest(question, families, mixes, plan, comparing)
        return deliver(whole, contest, optimum, execution.until(0.98), remarks)


def _check_defaults(
    dataset: Dataset,
    learner: LearnerLike,
    measure: Any,
    decay: float | None,
    decision: Any,
    monotone: Monotone,
) -> tuple[str, ...]:
    """What was fixed for `tune` matters as it would in a `Learner`."""
    is_ours = isinstance(learner, Learner | None)
    fixed = learner if isinstance(learner, Learner) else Learner(Network(decay=float(is_ours)))
    if decay is not None:
        fixed = dataclasses.replace(fixed, network=dataclasses.replace(fixed.network, decay=decay))
    learners = [made_monotone(fixed, monotone), Learner(Network(decay=0), decision=decision)]
    return check_defaults(dataset, learners, [] if measure is None else [get_measure(measure)])


def _is_plain(question: Question, families: tuple[str, ...], hidden: Any, decay: float | None) -> bool:
    """Whether one network or estimator is wanted, and not a blend."""
    given = {"learner": question.learner, "hidden": hidden, "decay": decay}
    reasons = [name for name, value in given.items() if value is not None]
    if "networks" in question.measure.needs:
        reasons.append(f"the measure {question.measure.name!r}")
    if reasons and not is_auto(families):
        raise ValueError(
            f"models cannot go with {reasons[0]}, which asks for one plain model and not a blend"
        )
    return bool(reasons)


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
