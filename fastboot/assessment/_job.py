"""What `assess` and `compare` both do: train once, and then derive every estimate from the fits."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from fastboot._arrays import VectorLike
from fastboot._data import Dataset, Monotone, TableLike, read_dataset
from fastboot._faults import warn
from fastboot._parallel import Execution
from fastboot._training import Fitted, LearnerLike, Training, made_monotone, requirements, train
from fastboot.assessment._estimates import SchemeScores, estimate
from fastboot.assessment._results import Assessment
from fastboot.assessment._run_details import run_details
from fastboot.assessment._setup import BOOTSTRAP, BUDGET, Setup, read_measures, read_plans, read_population
from fastboot.assessment._stability import decomposition, instability
from fastboot.assessment._warnings import estimate_warnings
from fastboot.exceptions import EstimateWarning
from fastboot.resampling import AllRows, Plan, warn_of_duplicates


def dataset_to_score(
    X: TableLike,
    y: VectorLike,
    learners: Collection[LearnerLike],
    measures: Any,
    resampling: Any,
    monotone: Monotone,
    **problem: Any,
) -> Dataset:
    """The table on which these learners are to be scored. `problem` holds other arguments of `read_dataset`."""
    required = requirements(X, learners, measures, monotone)
    return read_dataset(X, y, may_go_forward=resampling is None, purpose="judge", **problem, **required)


def assess_learners(
    dataset: Dataset,
    learners: Mapping[Any, LearnerLike],
    measure_specs: Any,
    resampling: Any,
    monotone: Monotone,
    population: Any,
    seed: int,
    execution: Execution,
) -> dict[Any, Assessment]:
    """Each learner's name, unless it is None, begins the warnings about it."""
    learners = {name: made_monotone(learner, monotone) for name, learner in learners.items()}
    dataset.require_each_class()
    measures, spellings = read_measures(measure_specs, dataset.outcome)
    setup = Setup(dataset, measures, read_population(population, dataset), seed, execution)
    recipes = [setup.recipe(learner) for learner in learners.values()]
    plans, schemes = read_plans(resampling, dataset, seed)
    data_warnings = dataset.warnings + warn_of_duplicates(dataset.rows, plans.values())
    labelled = {"all rows": AllRows(1, dataset.n_rows), **plans}
    jobs = [Training(dataset, recipes, plan, seed, label) for label, plan in labelled.items()]
    fits_by_learner = zip(*train(execution, *jobs), strict=True)

    results = {}
    for (name, learner), fits in zip(learners.items(), fits_by_learner, strict=True):
        on_all_rows = fits[0].predictions(dataset)
        scored, repeated = _score_schemes(setup, plans, fits[1:])
        estimates = [estimate(measure, on_all_rows, scored) for measure in measures]
        warnings = list(estimate_warnings(setup, estimates, scored))
        for text in warnings:
            warn(text if name is None else f"{name}: {text}", EstimateWarning)
        results[name] = Assessment(
            measures={result.measure: result for result in estimates},
            decomposition=decomposition(repeated.held_out),
            instability=instability(repeated.held_out),
            warnings=(*data_warnings, *warnings),
            **run_details(setup, learner, schemes, [fitted.ensemble.status for fitted in fits]),
            _spellings=spellings,
            _null_model=dataset.outcome.words.null_model,
        )
    return results


def _score_schemes(
    setup: Setup, plans: dict[str, Plan], fits: Sequence[Fitted]
) -> tuple[list[SchemeScores], SchemeScores]:
    """The scores of each plan's fits, and those among them that best show how a row's prediction varies."""
    # The population's score and the stability of rows are about the bootstrap's fits, or else the last plan's.
    main = next((kind for kind in (BUDGET, BOOTSTRAP) if kind in plans), [*plans][-1])
    scored = {
        kind: SchemeScores(setup, fitted, plan, kind, with_population=kind == main)
        for (kind, plan), fitted in zip(plans.items(), fits, strict=True)
    }
    # A single hold-out shows no spread, where repeated folds beside it do.
    repeated = [scheme for scheme in (scored[main], *scored.values()) if scheme.held_out.times.max() > 1]
    return [*scored.values()], repeated[0] if repeated else scored[main]
