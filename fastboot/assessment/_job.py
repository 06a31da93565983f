"""What `assess` and `compare` both do: train once, and then derive every estimate from the fits."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastboot._inference import warn_of_estimates
from fastboot._training import Fitted, LearnerLike, Training, train
from fastboot.assessment._estimates import SchemeScores, estimate
from fastboot.assessment._results import Assessment
from fastboot.assessment._run_details import run_details
from fastboot.assessment._setup import BOOTSTRAP, BUDGET, Setup
from fastboot.assessment._stability import decomposition, instability
from fastboot.assessment._warnings import estimate_warnings
from fastboot.resampling import AllRows


def assess_learners(setup: Setup, learners: Mapping[Any, LearnerLike]) -> dict[Any, Assessment]:
    """Each learner's name, unless it is None, begins the warnings about it."""
    dataset = setup.dataset
    labelled = {"all rows": AllRows(1, dataset.n_rows), **setup.plans}
    jobs = [Training(dataset, setup.recipes, plan, setup.seed, label) for label, plan in labelled.items()]
    fits_by_learner = zip(*train(setup.execution, *jobs), strict=True)

    results = {}
    for (name, learner), fits in zip(learners.items(), fits_by_learner, strict=True):
        on_all_rows = fits[0].predictions(dataset)
        scored, repeated = _score_schemes(setup, fits[1:])
        estimates = [estimate(measure, on_all_rows, scored) for measure in setup.measures]
        warnings = tuple(estimate_warnings(setup, estimates, scored))
        warn_of_estimates(text if name is None else f"{name}: {text}" for text in warnings)
        results[name] = Assessment(
            measures={result.measure: result for result in estimates},
            decomposition=decomposition(repeated.held_out),
            instability=instability(repeated.held_out),
            **run_details(setup, learner, [fitted.ensemble.status for fitted in fits], warnings),
            _spellings=setup.spellings,
            _null_model=dataset.outcome.words.null_model,
        )
    return results


def _score_schemes(setup: Setup, fits: Sequence[Fitted]) -> tuple[list[SchemeScores], SchemeScores]:
    """The scores of each plan's fits, and those among them that best show how a row's prediction varies."""
    # The population's score and the stability of rows are about the bootstrap's fits, or else the last plan's.
    main = next((kind for kind in (BUDGET, BOOTSTRAP) if kind in setup.plans), [*setup.plans][-1])
    scored = {
        kind: SchemeScores(setup, fitted, plan, kind, with_population=kind == main)
        for (kind, plan), fitted in zip(setup.plans.items(), fits, strict=True)
    }
    # A single hold-out shows no spread, where repeated folds beside it do.
    repeated = [scheme for scheme in (scored[main], *scored.values()) if scheme.held_out.times.max() > 1]
    return [*scored.values()], repeated[0] if repeated else scored[main]
