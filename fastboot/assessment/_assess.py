"""The two public calls: train once, then derive every estimate from the fits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from fastboot._checks import Seed, plain, seed_from
from fastboot._codes import Status
from fastboot._data import Costs, Dataset, Monotone, TableLike, VectorLike
from fastboot._faults import warn
from fastboot._parallel import Execution
from fastboot._storage import CheckpointLike
from fastboot.assessment._comparison import Comparison
from fastboot.assessment._estimates import cautions, estimate
from fastboot.assessment._methods import tally
from fastboot.assessment._results import Assessment
from fastboot.assessment._setup import (
    BOOTSTRAP,
    BUDGET,
    Setup,
    read_measures,
    read_plans,
    read_population,
    threshold_measure,
)
from fastboot.assessment._stability import decomposition, instability
from fastboot.engine import (
    Fitted,
    Learner,
    LearnerLike,
    NetworkRecipe,
    Recipe,
    Training,
    check_defaults,
    made_monotone,
    make_recipe,
    train,
)
from fastboot.exceptions import EstimateWarning
from fastboot.measures import MeasureLike
from fastboot.resampling import AllRows, Plan, ResamplingLike, Splitter, check_copies, unit_count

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
    recipes = [_recipe(learner, setup) for learner in learners]
    plans, schemes = read_plans(resampling, dataset, seed)
    remarks += check_copies(dataset.rows, plans.values())
    labelled = {"all rows": AllRows(1, dataset.n_rows), **plans}
    jobs = [Training(dataset, recipes, plan, seed, label) for label, plan in labelled.items()]
    fits = zip(*train(execution, *jobs), strict=True)
    return [
        _assessment(setup, plans, fitted, remarks, learner=_described(learner), schemes=schemes, _texts=texts)
        for learner, fitted in zip(learners, fits, strict=True)
    ], remarks


def _recipe(learner: LearnerLike, setup: Setup) -> Recipe:
    task = setup.dataset.task
    recipe = make_recipe(learner, setup.dataset, threshold_measure(setup.measures, task))
    for measure in setup.measures:
        measure.check(task.name, probabilistic=recipe.rule.probabilistic)
        if "networks" in measure.needs and not isinstance(recipe, NetworkRecipe):
            raise ValueError(f"measure {measure.name!r} needs a network, but the learner is {learner!r}")
    return recipe


def _described(learner: LearnerLike) -> str:
    """The learner's network, and those of its other settings that are not the default."""
    if not isinstance(learner, Learner | None):
        return " ".join(repr(learner).split())
    default = vars(Learner())
    settings = vars(learner or Learner()).items()
    shown = [
        f"{name}={value!r}"
        for name, value in settings
        if name == "network" or repr(value) != repr(default[name])
    ]
    return f"Learner({', '.join(shown)})"


def _assessment(
    setup: Setup, plans: dict[str, Plan], fits: Sequence[Fitted], remarks: tuple[str, ...], **texts: Any
) -> Assessment:
    """`fits` holds the fit to all rows, and then those of each plan."""
    dataset, task = setup.dataset, setup.dataset.task
    on_all_rows = fits[0].predictions(dataset)
    # Eq 4 and the stability of rows are about the bootstrap's fits, or failing those the last plan's.
    main = next((kind for kind in (BUDGET, BOOTSTRAP) if kind in plans), [*plans][-1])
    tallies = {
        kind: tally(setup, fitted, plan, kind, setup.population is not None and kind == main)
        for (kind, plan), fitted in zip(plans.items(), fits[1:], strict=True)
    }
    estimates = [estimate(measure, on_all_rows, [*tallies.values()]) for measure in setup.measures]
    codes = Counter(code for fitted in fits for code in fitted.ensemble.status.tolist())
    counts = dataset.rows.class_counts.tolist() if task.n_classes else []
    return Assessment(
        measures={result.measure: result for result in estimates},
        n_rows=dataset.n_rows,
        n_groups=None if dataset.rows.as_given.groups is None else unit_count(dataset.rows),
        n_copies=dataset.rows.n_copies,
        task=task.name,
        classes=dict(zip(task.classes.tolist(), counts, strict=True)) or None,
        positive=plain(task.classes[task.positive]) if task.n_classes == 2 else None,
        seed=setup.seed,
        instruction_sets=setup.execution.instruction_sets,
        releases=setup.execution.releases,
        status={Status(code).name.lower(): count for code, count in codes.most_common()},
        decomposition=decomposition(tallies[main].held_out),
        instability=instability(tallies[main].held_out),
        warnings=(*remarks, *cautions(setup, estimates, [*tallies.values()])),
        **texts,
    )
