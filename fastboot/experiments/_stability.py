"""The stability of a model's development: `tune` again on each bootstrap resample (Riley & Collins 2023)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fastboot._arrays import VectorLike, VectorOrName
from fastboot._checkpoints import CheckpointLike
from fastboot._checks import Seed, seed_from, whole_number
from fastboot._choices import STABILITY_RESAMPLES
from fastboot._codes import Purpose
from fastboot._data import Dataset, Keep, Monotone, Rows, TableLike, index_of
from fastboot._docstrings import shared_parameters
from fastboot._families import read_models
from fastboot._inference import LEVEL_TEXT, warn_of_estimates
from fastboot._model import Model
from fastboot._outcomes import Costs, Horizon, Proportions
from fastboot._parallel import Execution
from fastboot._text import Serious, counted
from fastboot._training import LearnerLike
from fastboot.assessment import GivenTable
from fastboot.exceptions import InputError, InputTypeError
from fastboot.experiments._contrasts import ratio_name, ratio_table, sparse_data_warnings
from fastboot.experiments._development import Development
from fastboot.experiments._repeats import Repeats
from fastboot.experiments._row_stability import RowStability, row_stability
from fastboot.experiments._stability_job import StabilityJob
from fastboot.experiments._stability_result import PlottedRows, Stability
from fastboot.measures import Measure, MeasureLike
from fastboot.resampling import Bootstrap, HoldOut, KFold, LeaveOneOut, Scheme, unit_numbers, units_of_classes
from fastboot.tuning import ClassShares, Tuned, TuneRequest, develop, replicate_plan, tune

# With fewer, even the least and the greatest of them enclose under 95%.
_FEWEST_FOR_TAILS = 39
# A resample of fewer units of a class, or of events, too often has none or one.
_FEW_OF_A_CLASS = 10
# Past this share of failures, the resamples that are left are no fair sample.
_MANY_FAILURES = 0.05
_FEW_UNITS = 15
_MOST_PLOTTED_ROWS = 20_000


@shared_parameters(tune)
def stability(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    *,
    n_resamples: int = STABILITY_RESAMPLES,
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
    resampling: Scheme | None = None,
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
) -> Stability:
    """Tell how far a model's predictions depend on its sample, by developing it again on bootstrap resamples.

    `tune` makes a model of the table, and then of each resample, with its own search, blend and recalibration. Their
    spread gives an interval for each row's risk or prediction, and for each column's odds, hazard or rate ratio.

    Parameters
    ----------
    X, y, learner
    n_resamples : int, default 200
        The number of bootstrap resamples. Riley & Collins advise at least 200.
    models
        "linear" takes seconds. With other families, each resample takes nearly as long as `tune`.
    effort, measure, hidden, decay, proportions, decision, prevalence, size, monotone
    resampling : Scheme, optional
        The folds within the table and within each resample, by default those of `tune`. It must be fastboot's own
        `KFold`, `Bootstrap`, `HoldOut` or `LeaveOneOut`, as no other splitter keeps the copies of a drawn row together.
    task, exposure, horizon
    groups
        Whole groups are drawn.
    copies, keep, costs, positive, sample_weight
    time
        Whole periods are drawn.
    rng, n_threads, executor, progress
    checkpoint : str, path or Checkpoint, optional
        A folder in which each resample's model is stored, so that the same call made again does only what is left.
        Every run, and every shard, first tunes on the table itself.

    Returns
    -------
    Stability
        Print it for a summary. `interval` is for new rows, `to_frame` has the table's own, and `ratios` the columns'.

    Raises
    ------
    ValueError, TypeError
        For bad input, or if hardly any resample can be tuned on.
    ShardFinished
        When `checkpoint` names a shard and that shard is done.

    Warns
    -----
    DataWarning
        If the table may not mean what it was taken to mean.
    EstimateWarning
        If the resamples are too few for the intervals, or some gave no model, or a level has hardly any events.

    See Also
    --------
    fastboot.tune : Make the model alone.

    Notes
    -----
    Screening, the coding of the columns and a survival model's periods are those of the whole table, and are not
    repeated. Other class mixes, and training for the measure, are tried on the resamples only if one of them won on the
    table. Each class keeps its number of rows if a `prevalence` is given, or if one has under 10.

    The result holds every resample's model, which for a blend with deep networks is some megabytes each.

    References
    ----------
    Riley, R. D. and Collins, G. S. (2023). Stability of clinical prediction models developed using statistical or
    machine learning methods.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=600)
    >>> boot = fb.experiments.stability(loans.X, loans.y, n_resamples=50, models="linear")
    >>> boot.interval(loans.X[:3]).shape
    (3, 2)
    >>> boot.ratio, list(boot.ratios)
    ('odds ratio', ['column', 'contrast', 'estimate', 'low', 'high'])
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    n_resamples, families = whole_number("n_resamples", n_resamples, 2), read_models(models)
    if not isinstance(resampling, KFold | Bootstrap | HoldOut | LeaveOneOut | None):
        raise InputTypeError(
            "resampling must be fastboot's own KFold, Bootstrap, HoldOut or LeaveOneOut, since no other keeps the "
            f"copies of a drawn row in one fold; got {resampling!r:.60}"
        )
    reading = task, groups, copies, keep, costs, positive, sample_weight, time, monotone, exposure, horizon
    settings = {"hidden": hidden, "decay": decay, "measure": measure, "proportions": proportions}
    settings |= {"decision": decision, "prevalence": prevalence, "size": size, "monotone": monotone}
    request = Development(learner, families, effort, resampling, settings).request(GivenTable(X, y, *reading))
    execution.check_storable(learner)
    dataset = request.dataset

    # The checkpoint is for the resamples.
    tuned = develop(request, resampling, seed, execution.for_search())
    repeats, failures = _repeat(request, resampling, tuned, n_resamples, execution)
    doubtful = [*_warnings(repeats, failures, dataset.rows), *sparse_data_warnings(tuned.model, dataset)]
    warnings = tuned.warnings + warn_of_estimates(doubtful)
    return _summarise(request, tuned, repeats, warnings, execution)


def _repeat(
    request: TuneRequest, resampling: Scheme | None, tuned: Tuned, n_resamples: int, execution: Execution
) -> tuple[Repeats, list[str]]:
    """Also return why each resample that gave no model did not."""
    dataset, rows = request.dataset, request.dataset.rows
    is_rare = rows.outcome.decision is not None and units_of_classes(rows).min() < _FEW_OF_A_CLASS
    job = StabilityJob(
        dataset,
        (),
        replicate_plan(rows, tuned.seed, bool(is_rare) or request.prevalence is not None, n_resamples),
        tuned.seed,
        "stability",
        request=request,
        resampling=resampling,
        may_vary=tuned.chosen.kind == "measure" or (tuned.resample and request.mix.shares is None),
        model_bytes=sum(
            array.nbytes for member in tuned.model._blend.members for array in member.fitted.arrays.values()
        ),
        stores=execution.stores,
    )
    [results] = execution.run(job)
    repeats, failures = job.repeats(results)
    if len(repeats) < max(2, n_resamples / 2):
        raise InputError(f"the table cannot be resampled: {_describe_failures(n_resamples, failures)}")
    return Repeats(repeats, int(unit_numbers(rows).max()) + 1), failures


def _describe_failures(n_resamples: int, failures: list[str]) -> str:
    [(cause, _)] = Counter(failures).most_common(1)
    return f"{len(failures):,} of the {n_resamples:,} resamples gave no model, most often because {cause}"


def _warnings(repeats: Repeats, failures: list[str], rows: Rows) -> Iterator[str]:
    n_repeats = len(repeats)
    if failures:
        text = f"{_describe_failures(n_repeats + len(failures), failures)}; the intervals rest on the others"
        yield (
            Serious(f"{text}, and may be too narrow") if len(failures) > _MANY_FAILURES * n_repeats else text
        )
    if repeats.n_units < _FEW_UNITS:
        yield f"there are only {repeats.n_units} {_units(rows)} to resample, so the intervals are rough"
    if n_repeats < _FEWEST_FOR_TAILS:
        yield (
            f"with only {counted(n_repeats, 'resample')}, the intervals are too narrow for {LEVEL_TEXT}; "
            f"use at least {STABILITY_RESAMPLES}"
        )


def _of_own_rows(
    model: Model, repeats: Repeats, dataset: Dataset, execution: Execution, keeps_replicates: bool
) -> RowStability:
    outcome = dataset.outcome
    exposures = np.ones(dataset.n_rows)
    exposures = exposures if outcome.decision else outcome.reported(exposures, dataset.targets)
    return row_stability(
        model, repeats, dataset.features, exposures, execution, keeps_replicates=keeps_replicates
    )


def _units(rows: Rows) -> str:
    if rows.times is not None:
        return "periods"
    if rows.as_given.groups is not None:
        return "groups"
    return "rows" if rows.duplicates is None else "distinct rows"


def _summarise(
    request: TuneRequest, tuned: Tuned, repeats: Repeats, warnings: tuple[str, ...], execution: Execution
) -> Stability:
    dataset, model = ClassShares(request.dataset, request.prevalence).reweighted(), tuned.model
    outcome, is_long = dataset.outcome, dataset.n_rows > _MOST_PLOTTED_ROWS
    by_row = _of_own_rows(model, repeats, dataset, execution, keeps_replicates=not is_long)
    generator = np.random.default_rng([tuned.seed, Purpose.ORDER])
    shown = generator.permutation(np.flatnonzero(dataset.weights))[:_MOST_PLOTTED_ROWS]
    shuffled = dataset.take(shown)
    plotted = _of_own_rows(model, repeats, shuffled, execution, True) if is_long else by_row[shown]
    changed = float(np.average(by_row.changed, weights=dataset.weights))
    return Stability(
        tuned=tuned,
        n_resamples=len(repeats),
        mape=float(np.average(by_row.mape, weights=dataset.weights)),
        classification_instability=changed if outcome.decision else None,
        ratio=ratio_name(outcome),
        n_rows=dataset.n_rows,
        n_copies=tuned.n_copies,
        left_out=tuned.left_out,
        task=outcome.task,
        horizon=model.horizon,
        classes=tuned.classes or None,
        positive=outcome.positive_label,
        seed=tuned.seed,
        instruction_sets=execution.instruction_sets,
        releases=execution.releases,
        warnings=warnings,
        _repeats=repeats,
        _ratios=ratio_table(model, repeats, dataset, shuffled, execution),
        _by_row=by_row,
        _plotted=PlottedRows(shuffled.rows, shuffled.weights, plotted),
        _index=index_of(dataset.features.source),
        _units=_units(dataset.rows),
    )
