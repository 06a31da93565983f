"""The held-out score against the number of rows trained on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fastboot._arrays import VectorLike, VectorOrName
from fastboot._checkpoints import CheckpointLike
from fastboot._checks import Seed, plain, real_number, seed_from
from fastboot._choices import CURVE_FOLDS
from fastboot._data import Dataset, Keep, Monotone, TableLike
from fastboot._docstrings import shared_parameters
from fastboot._inference import defined_mean, few_periods_warnings, null_predictions, warn_of_estimates
from fastboot._model import fit_scores
from fastboot._outcomes import Costs, Horizon, Outcome
from fastboot._parallel import Execution
from fastboot._quiet import ignoring
from fastboot._training import LearnerLike, Training, made_monotone, train
from fastboot.assessment import (
    Difference,
    Estimate,
    GivenTable,
    held_out_estimate,
    leave_one_out_bias,
    run_details,
)
from fastboot.exceptions import InputError
from fastboot.experiments._curve_result import CurvePoint, Gain, LearningCurve
from fastboot.experiments._study import STUDY_PARAMETERS, Study
from fastboot.measures import Measure, MeasureLike, Predictions
from fastboot.resampling import AllRows, KFold, Plan, ResamplingLike, Subsampled, unit_of_rows, unit_strata

_DEFAULT_SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1.0)
# As shares of the score's lead over no skill: the least gain that is worth a doubling, and one that is still small.
_LEAST_GAIN, _SMALL_GAIN = 0.02, 0.05
_FEWEST_ROWS, _FEWEST_OF_A_CLASS = 10, 2
_MOST_CLASSES, _MOST_SIZES = 10, 200
# Resamples are alike, so this many tell how many rows a fit has.
_RESAMPLES_COUNTED = 10


def _n_trained(plan: Plan, dataset: Dataset) -> int:
    n = min(plan.n_resamples, _RESAMPLES_COUNTED)
    return round(sum(np.count_nonzero(plan.counts(b, b + 1) * dataset.weights) for b in range(n)) / n)


def _default_shares(dataset: Dataset, n_trained: int) -> list[float]:
    """Without the smallest, where they would leave too few rows, or too few of some class."""
    least = _FEWEST_ROWS / n_trained
    if dataset.outcome.is_categorical:
        n_rarest = dataset.rows.class_counts.min() * n_trained / dataset.n_rows
        least = max(least, _FEWEST_OF_A_CLASS / n_rarest)
    return [share for share in _DEFAULT_SHARES if share >= min(least, 1 / 4)]


def _read_sizes(sizes: Any, n_trained: int) -> list[float]:
    """Return them as shares of the `n_trained` rows, in rising order."""
    if np.ndim(sizes) != 1 or not 0 < len(sizes) <= _MOST_SIZES:
        raise InputError(f"sizes must list 1 to {_MOST_SIZES} numbers of rows or shares, got {sizes!r:.80}")
    shares = set()
    for size in sizes:
        is_count = real_number("sizes", size, above=0) > 1
        if is_count and not (size == int(size) and size <= n_trained):
            raise InputError(
                f"sizes must be shares up to 1, or whole numbers of rows up to the {n_trained:,} that a fit has once "
                f"some are held out; got {plain(size)!r}"
            )
        shares.add(float(size) / (n_trained if is_count else 1))
    return sorted(shares)


def _plans_by_share(study: Study, shares: Sequence[float]) -> dict[float, Plan]:
    """The plan that trains on each share of the rows. The verdict also needs those of all and of half."""
    rows, plans = study.dataset.rows, {1.0: study.plan}
    strata = unit_strata(rows, stratify=True)[unit_of_rows(rows)]
    for share in sorted({*shares, 0.5} - {1.0}, reverse=True):
        plans[share] = Subsampled.of(study.plan, rows, strata, np.full(strata.max() + 1, share), study.seed)
    return plans


def _plans_by_class(study: Study) -> dict[Any, Plan]:
    """For each of the rarest classes, the plan that halves its training rows."""
    rows, plans = study.dataset.rows, dict[Any, Plan]()
    if decision := rows.outcome.class_decision:
        for number in np.sort(np.argsort(rows.class_counts, kind="stable")[:_MOST_CLASSES]):
            label = decision.classes[number]
            shares = np.where(np.arange(decision.n_classes) == number, 0.5, 1)
            plans[plain(label)] = Subsampled.of(study.plan, rows, rows.targets, shares, study.seed)
    return plans


def _gain(measure: Measure, full: Estimate, halved: Estimate, n_rows: int) -> Gain:
    higher, lower = (full, halved) if measure.direction == "higher" else (halved, full)
    difference = Difference._of(higher, lower, averaged=True)
    return Gain(n_rows, difference.estimate, difference.interval)


def _no_skill(measure: Measure, full: Estimate, predictions: Predictions, outcome: Outcome) -> float:
    """The better of two scores: that of predictions unrelated to the target, and that of the null model."""
    # A user's measure may warn of constant predictions, which the user never asked it to score.
    with ignoring():
        null = float(measure(null_predictions(predictions, outcome, measure))[0])
    return null if measure.merit_of(null) > measure.merit_of(full.chance) else full.chance


def _more_rows_help(gain: Gain, lead: float) -> bool | None:
    """`lead` is how much better than no skill the score is. Without a lead, even a flat curve may yet rise."""
    if gain.interval is None:
        return None
    if gain._side_of(0) > 0 and gain.estimate >= _LEAST_GAIN * lead:
        return True
    return False if gain.interval[1] < _SMALL_GAIN * lead else None


def _estimate_warnings(study: Study, estimates: Sequence[Estimate]) -> Iterator[str]:
    yield from few_periods_warnings(study.dataset.rows)
    yield from leave_one_out_bias(study, study.plan.n_folds)
    if n_undefined := sum(estimate.n_undefined[estimate.method] for estimate in estimates):
        n_fits = len(estimates) * study.plan.n_resamples
        yield f"{study.measure.name} is undefined for {n_undefined:,} of the {n_fits:,} fits, which are left out"


@shared_parameters(STUDY_PARAMETERS)
def learning_curve(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    measure: MeasureLike | None = None,
    *,
    sizes: Sequence[float] | None = None,
    resampling: ResamplingLike | None = None,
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
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> LearningCurve:
    """Score a learner when it is trained on fewer rows, to tell whether more would help, and of which class.

    For each resample, the learner is trained on nested random parts of the training rows, which keep the classes'
    shares, and is always judged on the same held-out (out-of-fold) rows. It is also trained with each class halved in
    turn, and its probabilities are corrected for that. Only the ten rarest classes are tried.

    Parameters
    ----------
    X, y, learner, measure
    sizes : sequence of int or float, optional
        Up to 200 sizes to train on: whole numbers of rows, or shares up to 1 of the rows that a fit has once some are
        held out. By default they are 1/32, 1/16, 1/8, 1/4, 1/2, 3/4 and 1, without any of the first three that would
        leave under 10 rows, or under 2 of some class.
    resampling : Scheme, scikit-learn splitter or list of (train, test) row numbers, optional
        Which rows each fit may train on and is judged on. The default is 10 stratified folds, repeated 5 times. The
        held-out rows must be a fair sample, so a scheme that sets the class mix or a budget of rows is refused.
    task, exposure, horizon
    groups
        The smaller sizes leave out whole groups.
    copies, keep, costs, positive, sample_weight
    time : array of shape (n_rows,) or str, optional
        Each row's date, period or number. The later half of the rows is then judged, part by part, by fits to random
        parts of the rows before it. A str names that column of `X`, which is then no input unless `keep` names it too.
    monotone, rng, n_threads, executor, progress, checkpoint

    Returns
    -------
    LearningCurve
        Print it for a summary. Its `points` are the curve, `gain` is what the last doubling of the rows gave, and
        `more_rows_help` and `best_class` are the conclusions.

    Raises
    ------
    ValueError, TypeError
        For bad input, such as a `Learner` with a `size`, which would hold every point to the same rows.
    ShardFinished
        When `checkpoint` names a shard and that shard is done.

    Warns
    -----
    DataWarning
        If the table may not mean what it was taken to mean.
    EstimateWarning
        If the measure is undefined for some fits, or the estimates are known to mislead in this case.
    ConvergenceWarning
        If some networks diverged.

    See Also
    --------
    fastboot.plots.learning_curve : Draw the result.

    Notes
    -----
    Nothing is extrapolated: the next doubling of the rows usually gains less than the last. The learner's settings are
    the same at every size, so one with too little weight decay gains more from rows than a tuned one would.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=400)
    >>> linear = fb.Learner(fb.Network(hidden=()))
    >>> curve = fb.experiments.learning_curve(loans.X, loans.y, linear, "auc", sizes=[0.25, 0.5, 1])
    >>> [point.n_rows for point in curve.points]
    [90, 180, 360]
    >>> curve.gain.n_rows, list(curve.class_gains)
    (180, ['default', 'repaid'])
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
    dataset = table.read([learner], measure, allow_rolling_origin=resampling is None)
    learner = made_monotone(learner, monotone)
    study = Study(dataset, learner, measure, resampling, KFold(*CURVE_FOLDS, stratify=True), seed, execution)
    if study.recipes[0].mix.size is not None:
        raise InputError(
            "the learner's size would hold every point to the same rows; leave it out, and give sizes"
        )
    n_trained = _n_trained(study.plan, dataset)
    shares = _default_shares(dataset, n_trained) if sizes is None else _read_sizes(sizes, n_trained)
    by_share, by_class = _plans_by_share(study, shares), _plans_by_class(study)
    if _n_trained(by_share[0.5], dataset) == n_trained:
        raise InputError("a fit has too few rows or groups to train on half of them, so there is no curve")

    plans = [*by_share.values(), *by_class.values()]
    jobs = [Training(dataset, study.recipes, plan, seed) for plan in (AllRows(1, dataset.n_rows), *plans)]
    [on_all_rows], *others = train(execution, *jobs)
    fits = {plan: fitted for plan, [fitted] in zip(plans, others, strict=True)}
    predictions = on_all_rows.predictions(dataset)
    estimates = {plan: held_out_estimate(study, predictions, fits[plan], plan) for plan in plans}
    full = estimates[study.plan]

    def point_of(plan: Plan) -> CurvePoint:
        apparent = defined_mean(fit_scores(fits[plan], dataset, plan, study.measure, "drawn", execution))
        held_out = estimates[plan]
        return CurvePoint(_n_trained(plan, dataset), held_out.estimate, held_out.interval, apparent)

    def gain_over(plan: Plan) -> Gain:
        return _gain(study.measure, full, estimates[plan], n_trained - _n_trained(plan, dataset))

    warnings = warn_of_estimates(_estimate_warnings(study, [*estimates.values()]))
    no_skill = _no_skill(study.measure, full, predictions, dataset.outcome)
    lead = float(np.diff(study.measure.merit_of([no_skill, full.estimate]))[0])
    # Shares that round to the same number of rows make one point.
    points = {point.n_rows: point for point in (point_of(by_share[share]) for share in shares)}
    overall = gain_over(by_share[0.5])
    return LearningCurve(
        measure=study.measure.name,
        points=tuple(points.values()),
        gain=overall,
        class_gains={label: gain for label, plan in by_class.items() if (gain := gain_over(plan)).n_rows},
        more_rows_help=_more_rows_help(overall, lead),
        no_skill=no_skill,
        _n_trained=n_trained,
        **run_details(
            study, learner, [fitted.ensemble.status for fitted in (on_all_rows, *fits.values())], warnings
        ),
    )
