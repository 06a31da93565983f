"""The two public calls: train once, then derive every estimate from the fits."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from fastboot._checks import Seed, seed_from
from fastboot._data import Costs, Dataset, Monotone, TableLike, VectorLike
from fastboot._faults import warn
from fastboot._parallel import Execution
from fastboot._storage import CheckpointLike
from fastboot.assessment._comparison import Comparison
from fastboot.assessment._estimates import cautions, estimate
from fastboot.assessment._facts import facts_of
from fastboot.assessment._methods import tally
from fastboot.assessment._results import Assessment
from fastboot.assessment._setup import (
    BOOTSTRAP,
    BUDGET,
    SchemeName,
    Setup,
    read_measures,
    read_plans,
    read_population,
)
from fastboot.assessment._stability import decomposition, instability
from fastboot.engine import (
    Fitted,
    LearnerLike,
    Training,
    check_defaults,
    made_monotone,
    train,
)
from fastboot.exceptions import EstimateWarning
from fastboot.measures import MeasureLike
from fastboot.resampling import AllRows, Plan, ResamplingLike, Splitter, check_copies

Measures = MeasureLike | Sequence[MeasureLike] | None
Schemes = ResamplingLike | Sequence[Splitter] | None


def assess(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    measures: Measures = None,
    *,
    resampling: Schemes = None,
    task: str = "auto",
    groups: VectorLike | None = None,
    copies: str = "auto",
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorLike | None = None,
    time: VectorLike | None = None,
    monotone: Monotone = None,
    population: tuple[TableLike, VectorLike] | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> Assessment:
    """Estimate how the learner, fitted to all these rows, will do on new rows.

    X: (n_rows, n_columns) array or data frame. y: (n_rows,) labels or values.
    learner: a `Learner`, by default `Learner()`, or a scikit-learn estimator or pipeline.
    measures: names, measures or functions. By default error and AUC, after the cost if there are costs;
        for regression, mse and R². A "tuned" decision is tuned for the first that a threshold can improve.
    resampling: a scheme, a scikit-learn splitter, a list of the rows drawn by each resample, or a list of
        schemes. By default 5 x 10 stratified folds, which give the recommended estimate, and 200 bootstraps.
    sample_weight: (n_rows,) weights, in training and in every score. A row is still resampled as one.
    time: (n_rows,) dates or numbers. The later half of the rows is then judged, each part by a fit to the rows
        before it, and intervals redraw whole periods.
    monotone: `{column: 1 or -1}`, added to the learner's `Network`.
    population: (X, y) of the complete population, where it is known. Scoring each fit on it gives the
        method "population" (Dupret & Koda 2000, Eq 4).
    checkpoint: a folder in which finished fits are kept, so that a stopped job can resume.

    The other arguments are those of `fit_networks`.
    """
    execution = Execution(n_threads, executor, progress, checkpoint)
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
    bound = [made_monotone(learner, monotone)]
    [result], remarks = _assess_all(
        dataset, bound, measures, resampling, population, seed_from(rng), execution
    )
    for text in result.warnings[len(remarks) :]:
        warn(text, EstimateWarning)
    return result


def compare(
    X: TableLike,
    y: VectorLike,
    learners: Mapping[str, LearnerLike],
    measures: Measures = None,
    *,
    resampling: Schemes = None,
    task: str = "auto",
    groups: VectorLike | None = None,
    copies: str = "auto",
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorLike | None = None,
    time: VectorLike | None = None,
    monotone: Monotone = None,
    population: tuple[TableLike, VectorLike] | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> Comparison:
    """Assess `{name: learner}` on the same resamples, so that their differences are paired.

    The other arguments are those of `assess`, and each learner's result is the one that `assess` gives.
    """
    if not isinstance(learners, Mapping):
        raise TypeError(f"learners must be a dict of names and learners, got {learners!r}")
    if len(learners) < 2:
        raise ValueError(f"learners must hold at least two to compare, got {len(learners)}")
    execution = Execution(n_threads, executor, progress, checkpoint)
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
    bound = [made_monotone(learner, monotone) for learner in learners.values()]
    results, remarks = _assess_all(
        dataset, bound, measures, resampling, population, seed_from(rng), execution
    )
    comparison = Comparison(dict(zip(learners, results, strict=True)))
    for name, result in comparison.items():
        for text in result.warnings[len(remarks) :]:
            warn(f"{name}: {text}", EstimateWarning)
    return comparison


def _assess_all(
    dataset: Dataset,
    learners: Sequence[LearnerLike],
    specs: Measures,
    resampling: Schemes,
    population: tuple[TableLike, VectorLike] | None,
    seed: int,
    execution: Execution,
) -> tuple[list[Assessment], tuple[str, ...]]:
    """Also return the remarks on the table, which have been said already, and begin each result's warnings."""
    dataset.require_each_class()
    measures, texts = read_measures(specs, dataset.task)
    remarks = dataset.remarks + check_defaults(dataset, learners, measures)
    setup = Setup(dataset, measures, read_population(population, dataset), seed, execution)
    recipes = [setup.recipe(learner) for learner in learners]
    plans, schemes = read_plans(resampling, dataset, seed)
    remarks += check_copies(dataset.rows, plans.values())
    labelled = {"all rows": AllRows(1, dataset.n_rows), **plans}
    jobs = [Training(dataset, recipes, plan, seed, label) for label, plan in labelled.items()]
    fits = zip(*train(execution, *jobs), strict=True)
    return [
        _assessment(setup, plans, learner, fitted, remarks, schemes, texts)
        for learner, fitted in zip(learners, fits, strict=True)
    ], remarks


def _assessment(
    setup: Setup,
    plans: dict[str, Plan],
    learner: LearnerLike,
    fits: Sequence[Fitted],
    remarks: tuple[str, ...],
    schemes: Sequence[SchemeName],
    texts: dict[str, str],
) -> Assessment:
    """`fits` holds the fit to all rows, and then those of each plan."""
    on_all_rows = fits[0].predictions(setup.dataset)
    # Eq 4 and the stability of rows are about the bootstrap's fits, or failing those the last plan's.
    main = next((kind for kind in (BUDGET, BOOTSTRAP) if kind in plans), [*plans][-1])
    tallies = {
        kind: tally(setup, fitted, plan, kind, setup.population is not None and kind == main)
        for (kind, plan), fitted in zip(plans.items(), fits[1:], strict=True)
    }
    estimates = [estimate(measure, on_all_rows, [*tallies.values()]) for measure in setup.measures]
    return Assessment(
        measures={result.measure: result for result in estimates},
        decomposition=decomposition(tallies[main].held_out),
        instability=instability(tallies[main].held_out),
        warnings=(*remarks, *cautions(setup, estimates, [*tallies.values()])),
        **facts_of(setup, learner, schemes, [fitted.ensemble.status for fitted in fits]),
        _texts=texts,
    )
