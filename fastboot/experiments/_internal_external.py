"""Internal-external cross-validation: judge each site by a model of the others (Steyerberg & Harrell 2016)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fastboot._arrays import Doubles, VectorLike, VectorOrName
from fastboot._checkpoints import CheckpointLike
from fastboot._checks import Seed, listing, seed_from
from fastboot._data import Keep, Monotone, TableLike
from fastboot._docstrings import shared_parameters
from fastboot._families import read_models
from fastboot._inference import grouped, warn_of_estimates
from fastboot._model import Model
from fastboot._outcomes import Costs, Horizon, Proportions, Survival
from fastboot._parallel import Execution, thread_count
from fastboot._quiet import ignoring
from fastboot._text import Serious, counted, serious_first
from fastboot._training import LearnerLike
from fastboot.assessment import GivenTable, read_measures
from fastboot.exceptions import FastbootWarning, InputError, InputTypeError
from fastboot.experiments._development import Development
from fastboot.experiments._pooled_score import PooledScores, pooled_score
from fastboot.experiments._site_job import SiteJob, SiteModel
from fastboot.experiments._sites import Sites, part_of, read_sites, settled
from fastboot.experiments._sites_result import InternalExternal
from fastboot.measures import Measure, MeasureLike
from fastboot.resampling import ResamplingLike, Scheme
from fastboot.tuning import ClassShares, tune, unconstrained
from fastboot.validation import Validation, validate

# With fewer, tau is too rough for the interval of a new site to be trusted.
_FEW_SITES = 5
_FEW_OF_A_CLASS = 10
# The share of a site's rows from which values unlike any in development are worth a warning.
_MANY_OUTSIDE = 0.2
_MOST_NAMED = 5


@shared_parameters(tune)
def internal_external(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    *,
    sites: VectorOrName,
    models: str | Sequence[str] = "auto",
    effort: str = "normal",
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
    exposure: VectorOrName | None = None,
    horizon: Horizon = None,
    groups: VectorOrName | None = None,
    copies: str = "auto",
    keep: Keep = (),
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorOrName | None = None,
    time: VectorOrName | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> InternalExternal:
    """Tell how well a model will do at a new site, by leaving out each site in turn.

    All of `tune`, screening included, is done without a site, and `validate` judges that model at the site. A
    random-effects meta-analysis then pools each measure, with a prediction interval for a new site.

    Parameters
    ----------
    X, y, learner
    sites : str or array of shape (n_rows,)
        Each row's hospital, study, region or period. A str names that column of `X`, which is then no input. Labels
        that differ only in case or spacing are one site. Rows with no label are left out, with a warning. A site of one
        or two rows is used to develop the models, and is not judged.
    models
        Each site takes as long as `tune`, so with many sites "linear" or a quick `effort` saves much time.
    effort
    measure
        It is scored and pooled beside the usual ones for the task.
    hidden, decay, proportions, decision
    prevalence
        The same class weights serve all sites, which so keep their differences.
    size, monotone
    resampling : Scheme or scikit-learn splitter, optional
        The folds within each development, by default those of `tune`.
    task, exposure
    horizon
        One serves all sites.
    groups
        Rows at other sites that share a group with the site that is judged are left out of its model.
    copies, keep, costs, positive, sample_weight, time, rng, n_threads, executor, progress
    checkpoint : str, path or Checkpoint, optional
        A folder in which each site's model is stored, so that the same call made again tunes only what is left.

    Returns
    -------
    InternalExternal
        Print it for a summary. `by_site` has each site's `Validation`, and `pooled` each measure's `PooledScore`.

    Raises
    ------
    ValueError, TypeError
        For bad input, or if fewer than two sites can be judged.
    ShardFinished
        When `checkpoint` names a shard and that shard is done.

    Warns
    -----
    DataWarning
        If the table may not mean what it was taken to mean.
    EstimateWarning
        If some site cannot be judged, or the sites are few or small, or one has values that no other has.

    See Also
    --------
    fastboot.tune : Make the model to use, from all the sites.
    fastboot.plots.forest_plot : Draw each site's score with the pooled one.

    Notes
    -----
    The task, the positive class and the horizon are settled once, on the whole table. So are the rows that count for
    nothing, such as those with a code for no outcome, and which rows are duplicates or of one subject.

    The result holds every site's model, which for a blend with deep networks is some megabytes each.

    References
    ----------
    Steyerberg, E. W. and Harrell, F. E. (2016). Prediction models need appropriate internal, internal-external, and
    external validation.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=2000)
    >>> X = loans.X.assign(branch=["Leeds", "York", "Hull", "Bath", "Ely"] * 400)
    >>> sites = fb.experiments.internal_external(X, loans.y, sites="branch", models="linear")
    >>> sites.by_site["Leeds"]["auc"].estimate > 0.7
    True
    >>> low, high = sites.pooled["observed_over_expected"].prediction_interval
    >>> low < 1 < high
    True
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    if not (isinstance(resampling, Scheme | None) or hasattr(resampling, "split")):
        raise InputTypeError(
            "resampling must be a Scheme or a scikit-learn splitter, since each development has other rows; got "
            f"{resampling!r:.60}"
        )
    settings = {"hidden": hidden, "decay": decay, "measure": measure, "proportions": proportions}
    settings |= {"decision": decision, "prevalence": prevalence, "size": size, "monotone": monotone}
    development = Development(learner, read_models(models), effort, resampling, settings)
    reading = task, groups, copies, keep, costs, positive, sample_weight, time, monotone, exposure, horizon
    table, names, numbers = read_sites(GivenTable(X, y, *reading), sites)
    request = development.request(table)
    dataset, outcome = request.dataset, request.dataset.outcome
    found = Sites.of(names, numbers, dataset)
    # An executor's workers have `n_threads` each. Here, threads beyond one for each site are shared out.
    per_site = (n_threads or 1) if executor else max(thread_count(n_threads) // len(found.names), 1)
    job = SiteJob(settled(table, dataset), dataset, found, development, seed, per_site, execution.stores)

    with execution.as_one("internal-external") as execution:
        [results] = execution.until(0.95).run(job)
        site_models = dict(zip(found.names, job.site_models(results, n_threads), strict=True))
        goal, weights = (
            unconstrained(request.measure),
            ClassShares(dataset, request.prevalence).reweighted().weights,
        )
        measures, by_site, not_judged = _judge(job, site_models, goal, weights, execution)
    if len(by_site) < 2:
        raise InputError(f"fewer than two sites can be judged: {'; '.join(_failures(not_judged))}")

    pooled = PooledScores(pooled_score(each, by_site) for each in measures)
    doubtful = [
        *found.warnings(int(np.count_nonzero(numbers < 0))),
        *map(Serious, _failures(not_judged)),
        *_site_warnings(by_site),
        *_screening_warnings(site_models, dataset.left_out),
    ]
    return InternalExternal(
        by_site=by_site,
        pooled=pooled,
        not_judged=not_judged,
        measure=goal.name,
        n_rows=dataset.n_rows,
        n_copies=dataset.rows.n_copies,
        left_out=dict(dataset.left_out),
        task=outcome.task,
        horizon=outcome.horizon if isinstance(outcome, Survival) else None,
        classes=outcome.rows_by_class(dataset.targets) or None,
        positive=outcome.positive_label,
        seed=seed,
        instruction_sets=execution.instruction_sets,
        releases=execution.releases,
        warnings=tuple(serious_first([*dataset.warnings, *warn_of_estimates(doubtful)])),
        _outcome=outcome,
        _measure_was_given=measure is not None or costs is not None,
    )


def _validated(
    job: SiteJob, site: int, model: Model, measures: Sequence[Measure], weights: Doubles
) -> Validation:
    rows, all_groups = job.sites.rows_of(site), job.dataset.rows.as_given.groups
    table, groups = part_of(job.table, rows), None if all_groups is None else all_groups[rows]
    if groups is not None and not np.ptp(groups):
        # What the whole site shares is part of its true score, and no sampling error.
        groups = np.arange(len(rows), dtype=np.int32)
    # Its warnings stay in its result. They are summed up for all sites.
    with ignoring(FastbootWarning):
        by_row: dict[str, Any] = {
            "exposure": table.exposure,
            "sample_weight": weights[rows],
            "groups": groups,
        }
        return validate(model, table.X, table.y, measures, **by_row, copies=table.copies, rng=job.seed)


def _judge(
    job: SiteJob, site_models: Mapping[Any, SiteModel], goal: Measure, weights: Doubles, execution: Execution
) -> tuple[Sequence[Measure], dict[Any, Validation], dict[Any, str]]:
    """The measures, each site's validation, and why each of the other sites has none. `weights` are the rows'."""
    models = [each.model for each in site_models.values()]
    usual = next((model._rule.reported_measures for model in models if model), [])
    # The size of networks is no matter of rows.
    specs = [goal, *usual] if "networks" not in goal.needs or not usual else usual
    measures, _ = read_measures(specs, job.dataset.outcome)

    def judged(site: int, _: Execution) -> Validation | str | None:
        if (model := models[site]) is None:
            return site_models[job.sites.names[site]].failure
        try:
            return _validated(job, site, model, measures, weights)
        except InputError as refusal:
            return str(refusal)

    results = dict(zip(site_models, execution.each(judged, range(len(models))), strict=True))
    by_site = {site: result for site, result in results.items() if isinstance(result, Validation)}
    return measures, by_site, {site: result for site, result in results.items() if isinstance(result, str)}


def _failures(not_judged: Mapping[Any, str]) -> Iterator[str]:
    by_reason = [*grouped((reason, site) for site, reason in not_judged.items()).items()]
    for reason, names in by_reason[:_MOST_NAMED]:
        yield f"{listing(names, most=_MOST_NAMED)} could not be judged: {reason}"
    if others := [site for _, names in by_reason[_MOST_NAMED:] for site in names]:
        yield f"{counted(len(others), 'more site')} could not be judged; not_judged says why"


def _site_warnings(by_site: Mapping[Any, Validation]) -> Iterator[str]:
    if len(by_site) == 2:
        yield "two sites cannot show how sites vary, so there is no interval for a new site; go by each site's scores"
    elif len(by_site) < _FEW_SITES:
        yield f"with only {len(by_site)} sites, tau, I² and the interval for a new site are rough"
    counts = {site: (checked.classes or {None: checked.n_scored}) for site, checked in by_site.items()}
    if small := [site for site, of_classes in counts.items() if min(of_classes.values()) < _FEW_OF_A_CLASS]:
        first = next(iter(by_site.values()))
        what = "rows of some class" if first.classes else "rows"
        what = what if first.horizon is None else "rows with the event by the horizon, or without it"
        yield (
            f"at {len(small):,} of the {len(by_site):,} sites there are under {_FEW_OF_A_CLASS} {what}, so the scores "
            f"there are rough or undefined: {listing(small, most=_MOST_NAMED)}"
        )
    outside = Counter(
        column
        for checked in by_site.values()
        for column, drift in checked._drifts.items()
        if drift.outside > _MANY_OUTSIDE and drift.psi > drift.noise
    )
    for column, n_sites in outside.most_common(_MOST_NAMED):
        yield (
            f"at {counted(n_sites, 'site')}, over {_MANY_OUTSIDE:.0%} of the rows have values of {column!r} unlike any "
            "at the other sites, so the model had to do without them or extrapolate"
        )


def _screening_warnings(site_models: Mapping[Any, SiteModel], of_whole: Mapping[str, str]) -> Iterator[str]:
    """Where a site's model has other columns than a model of all the sites would have."""
    changes = grouped(
        (column, site)
        for site, (model, left_out, _) in site_models.items()
        if model is not None
        for column in sorted(left_out.keys() ^ of_whole.keys())
    )
    for column, names in [*changes.items()][:_MOST_NAMED]:
        did = "used" if column in of_whole else f"left out ({site_models[names[0]].left_out[column]})"
        yield (
            f"column {column!r} was {did} in the models for {listing(names, most=_MOST_NAMED)}, unlike in a model of "
            "all the sites"
        )
