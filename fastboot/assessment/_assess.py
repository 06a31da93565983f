"""`assess` and `compare`: train once, and then derive every estimate from the fits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from fastboot._arrays import VectorLike, VectorOrName
from fastboot._checkpoints import CheckpointLike
from fastboot._checks import Seed, seed_from
from fastboot._data import Keep, Monotone, TableLike
from fastboot._docstrings import shared_parameters
from fastboot._inference import warn_of_estimates
from fastboot._outcomes import Costs, Horizon
from fastboot._parallel import Execution
from fastboot._training import Fitted, LearnerLike, Training, made_monotone, train
from fastboot.assessment._comparison import Comparison
from fastboot.assessment._estimates import SchemeScores, estimate
from fastboot.assessment._results import Assessment
from fastboot.assessment._run_details import run_details
from fastboot.assessment._setup import BOOTSTRAP, BUDGET, GivenTable, Setup
from fastboot.assessment._stability import decomposition, instability
from fastboot.assessment._warnings import estimate_warnings
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import MeasureLike
from fastboot.resampling import AllRows, ResamplingLike, Splitter

Measures = MeasureLike | Sequence[MeasureLike] | None
Schemes = ResamplingLike | Sequence[Splitter] | None


@shared_parameters()
def assess(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    measures: Measures = None,
    *,
    resampling: Schemes = None,
    task: str = "auto",
    exposure: VectorOrName | None = None,
    horizon: Horizon = None,
    groups: VectorOrName | None = None,
    copies: str = "auto",
    keep: Keep = (),
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorOrName | None = None,
    time: VectorOrName | None = None,
    monotone: Monotone = None,
    population: tuple[TableLike, VectorLike] | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> Assessment:
    """Estimate how well a learner, fitted to all these rows, will do on new rows.

    The learner is trained on all rows and on resamples of them, and every estimate of every measure comes from those
    same fits. Nothing is tuned. If you try many learners and report the best one's estimate, it is optimistic;
    `fastboot.tune` allows for such a choice.

    Parameters
    ----------
    X, y
    learner : Learner or scikit-learn estimator, optional
        What to train: any classifier, regressor or pipeline. The default is ``Learner()``, a network of 8 hidden
        units with a weight decay of 1.
    measures : str, callable, Measure or list of them, optional
        What to estimate, such as ``["auc", "f1"]``. The default is "error" and "auc" for classes, after "cost" if
        there are `costs`, and "mse" and "r2" for a quantity. A learner with ``decision="tuned"`` gets the best
        threshold for the first measure that a threshold can improve.
    resampling : Scheme, scikit-learn splitter or list, optional
        Which rows each fit trains on and is scored on. A list holds several schemes, such as
        ``[KFold(5, 2), Bootstrap(500)]``, or each resample's (train, test) row numbers, or each resample's drawn
        rows. The default is 10 stratified folds repeated 5 times, which give the recommended estimate and its
        interval, and 200 bootstrap resamples, which give the other methods.
    task, exposure, horizon, groups, copies, keep, costs, positive, sample_weight, time, monotone
    population : tuple of (X, y), optional
        The whole population, where it is known. Each resample's fit is then scored on it too, as the method
        "population".
    rng, n_threads, executor, progress, checkpoint

    Returns
    -------
    Assessment
        A mapping from each measure to its `Estimate`. The figures to report are that one's `estimate` and `interval`,
        and its `methods` has the other estimates. Print the result for a summary.

    Raises
    ------
    ValueError, TypeError
        For bad input, before any training where that is possible.
    ShardFinished
        When `checkpoint` names a shard and that shard is done.

    Warns
    -----
    DataWarning
        If the table may not mean what it was taken to mean.
    EstimateWarning
        If a measure is undefined on some resamples, or a method is known to mislead in this case.
    ConvergenceWarning
        If some networks diverged.

    See Also
    --------
    fastboot.compare : Assess several learners on the same resamples.
    fastboot.tune : Choose a model, and correct its score for the choice.
    fastboot.assessment.Estimate : The definition of each method and of the interval.
    fastboot.plots.estimate_methods : Draw the estimates of one measure.

    Notes
    -----
    The scheme decides which methods of estimation there are, and which is recommended. Every scheme also gives
    "apparent", the score on the training rows.

    ==================================================== ============ ===========================================
    Scheme                                               Recommended  Also gives
    ==================================================== ============ ===========================================
    `KFold`, `LeaveOneOut`, a splitter, or listed splits "cv"
    `Bootstrap`, or listed draws with repeats            ".632+"      "simple", "optimism", "out_of_bag", ".632"
    `HoldOut`                                            "hold_out"   "validation", if it has a validation part
    `ClassProportions`, `ClassBudget`, `TargetBudget`    "population" "simple"; "out_of_bag" for most measures
    ==================================================== ============ ===========================================

    A list may hold one scheme from each line, but not from both the second and the last. The one that comes first in
    the table gives the recommendation. Where ".632+" is undefined, "out_of_bag" takes its place. With `HoldOut`, choose
    among learners on the validation part, and report the test part. A splitter that divides a group is refused, and one
    with no `random_state` takes it from `rng`.

    The schemes of the last line suit a population that is known in full, as in Dupret and Koda (2000). Their held-out
    rows are no fair sample of new ones, so they give no interval. Without `population` they recommend "out_of_bag", or
    failing that "simple". If your rows are a sample, set the class mix by ``Learner(proportions=...)`` instead, so that
    the held-out rows keep the natural mix.

    Sample weights suit surveys, samples that kept only some rows of a class, and rows of unequal importance. Uneven
    weights widen an interval. If each row stands for many identical cases, the intervals are wider than those of the
    cases themselves: repeat the rows instead, with ``copies="apart"``.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Examples
    --------
    Assess a linear model, where missing a default costs five times as much as refusing a good loan:

    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=600)
    >>> linear = fb.Learner(fb.Network(hidden=()))
    >>> result = fb.assess(loans.X, loans.y, linear, ["cost", "auc"], costs={"default": 5})
    >>> auc = result["auc"]
    >>> auc.method, round(auc.estimate, 1), auc.interval[0] > 0.5
    ('cv', 0.8, True)
    >>> list(auc.methods)
    ['apparent', 'simple', 'optimism', 'out_of_bag', '.632', '.632+', 'cv']

    Find the five rows whose predictions depend most on the resample:

    >>> list(result.instability.to_frame().nlargest(5, "sd"))
    ['n_held_out', 'mean', 'sd', 'disagreement']

    Train on a chosen class mix, and score on a population that is known in full:

    >>> X, y = fb.experiments.symmetry_table()
    >>> scheme = fb.resampling.ClassProportions([0.8, 0.2], n_resamples=50)
    >>> learner = fb.Learner(fb.Network(hidden=(6,), decay=0), decision="uncorrected")
    >>> fb.assess(X, y, learner, "error", resampling=scheme, population=(X, y))["error"].method
    'population'
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    table = GivenTable(
        X,
        y,
        task,
        groups,
        copies,
        keep,
        costs,
        positive,
        sample_weight,
        time,
        monotone,
        exposure=exposure,
        horizon=horizon,
    )
    dataset = table.read([learner], measures, allow_rolling_origin=resampling is None)
    learner = made_monotone(learner, monotone)
    setup = Setup(dataset, [learner], measures, resampling, seed, execution, population)
    return _assess_learners(setup, {None: learner})[None]


@shared_parameters(assess)
def compare(
    X: TableLike,
    y: VectorLike,
    learners: Mapping[str, LearnerLike],
    measures: Measures = None,
    *,
    resampling: Schemes = None,
    task: str = "auto",
    exposure: VectorOrName | None = None,
    horizon: Horizon = None,
    groups: VectorOrName | None = None,
    copies: str = "auto",
    keep: Keep = (),
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorOrName | None = None,
    time: VectorOrName | None = None,
    monotone: Monotone = None,
    population: tuple[TableLike, VectorLike] | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> Comparison:
    """Assess several learners on the same resamples, so that their differences are paired.

    Each learner is trained on all rows and on the resamples, to estimate how well it will do on new rows. Its result is
    the one that `assess` would give for it alone. Nothing is tuned, so the estimate of the best of many is optimistic.

    Parameters
    ----------
    X, y
    learners : dict of str to Learner or scikit-learn estimator
        Two or more learners, by name. Any classifier, regressor or pipeline will do.
    measures, resampling, task, exposure, horizon, groups, copies, keep, costs, positive, sample_weight, time, monotone
    population
    rng, n_threads, executor, progress
    checkpoint
        If a learner is added, only its fits are trained.

    Returns
    -------
    Comparison
        A mapping from each name to its `Assessment`, with the `difference` between any two. Printed, it ranks the
        learners by the first measure, each with its distance from the best.

    Raises
    ------
    ValueError, TypeError
        For bad input, before any training where that is possible.
    ShardFinished
        When `checkpoint` names a shard and that shard is done.

    Warns
    -----
    DataWarning
        If the table may not mean what it was taken to mean.
    EstimateWarning
        If a measure is undefined on some resamples, or a method is known to mislead in this case.
    ConvergenceWarning
        If some networks diverged.

    See Also
    --------
    fastboot.assess : Assess one learner.
    fastboot.plots.learner_differences : Draw the differences.
    fastboot.report.write_report : Write a page about all the learners.

    Examples
    --------
    >>> import fastboot as fb
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> loans = fb.tables.example_table(n_rows=600)
    >>> learners = {"stump": DecisionTreeClassifier(max_depth=1), "linear": fb.Learner(fb.Network(hidden=()))}
    >>> folds = fb.resampling.KFold(5, 2, stratify=True)
    >>> versus = fb.compare(loans.X, loans.y, learners, "auc", resampling=folds)
    >>> versus.ranking()
    ['linear', 'stump']
    >>> round(versus["linear"]["auc"].estimate, 1)
    0.8
    >>> versus.difference("linear", "stump").estimate > 0
    True
    """
    if not isinstance(learners, Mapping):
        raise InputTypeError(f"learners must be a dict of names and learners, got {learners!r}")
    if len(learners) < 2:
        raise InputError(f"learners must hold at least two to compare, got {len(learners)}")
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    table = GivenTable(
        X,
        y,
        task,
        groups,
        copies,
        keep,
        costs,
        positive,
        sample_weight,
        time,
        monotone,
        exposure=exposure,
        horizon=horizon,
    )
    dataset = table.read(learners.values(), measures, allow_rolling_origin=resampling is None)
    learners = {name: made_monotone(learner, monotone) for name, learner in learners.items()}
    setup = Setup(dataset, learners.values(), measures, resampling, seed, execution, population)
    return Comparison(_assess_learners(setup, learners))


def _null_model_in_words(setup: Setup) -> str:
    usual = setup.dataset.outcome.words.null_model
    if relative := dict.fromkeys(name for measure in setup.measures for name in measure._relative_errors):
        return f"{usual} or, for {' and '.join(relative)}, the best constant"
    return usual


def _assess_learners(setup: Setup, learners: Mapping[Any, LearnerLike]) -> dict[Any, Assessment]:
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
            _null_model=_null_model_in_words(setup),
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
    repeated = [scheme for scheme in (scored[main], *scored.values()) if scheme.held_out.n_held_out.max() > 1]
    return [*scored.values()], repeated[0] if repeated else scored[main]
