"""The two public ways to train."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from fastboot._checks import Seed, choice, seed_from
from fastboot._data import (
    APART,
    COPIES,
    Costs,
    Dataset,
    Fingerprint,
    TableLike,
    VectorLike,
    summarise,
    summarise_scores,
)
from fastboot._faults import warn
from fastboot._parallel import Execution
from fastboot._storage import CheckpointLike, Provenance
from fastboot.engine._defaults import check_defaults
from fastboot.engine._fits import Fits
from fastboot.engine._learner import Learner, LearnerLike
from fastboot.engine._model import Model
from fastboot.engine._recipe import make_recipe
from fastboot.engine._training import Training, train
from fastboot.engine._unmet import unused_costs
from fastboot.exceptions import FastbootWarning
from fastboot.resampling import AllRows, Bootstrap, ResamplingLike, Scheme, check_copies, make_plan, note_use
from fastboot.trainers import ValidatedTrainer

# So many rows show how a model's scores are spread.
_MOST_SCORED = 20_000


def fit(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    *,
    task: str = "auto",
    groups: VectorLike | None = None,
    copies: str = "auto",
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorLike | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
) -> Model:
    """Train one network on all rows.

    X: (n_rows, n_columns) array or data frame, with numeric, categorical and missing cells.
    y: (n_rows,) labels or values.
    learner: a `Learner`, by default `Learner()`, or a scikit-learn estimator.
    task: "classification", "regression", or "auto" to tell from y.
    groups: (n_rows,) names of groups, such as subjects, that no split may divide.
    copies: what a split does with identical rows. "auto" keeps them together, with a warning, where there are more
        than the coarseness of the columns explains; "together" always does, and "apart" never.
    costs: `{label: cost of misclassifying a row of that class}`, or a matrix with true classes as rows. A cost
        may be the name of a column of X, and each row is then decided at its own.
    positive: the label of the positive class; by default the rarer of two.
    sample_weight: (n_rows,) weights; 2 counts as two copies of the row.
    rng: a seed, a NumPy generator, or None for a fresh seed, which the result keeps as `seed`.
    n_threads: by default, all that this process may use. It never changes a result.
    """
    seed, execution = seed_from(rng), Execution(n_threads)
    choice("copies", copies, COPIES)
    if not (isinstance(learner, Learner) and isinstance(learner.trainer, ValidatedTrainer)):
        copies = APART  # No row is set aside, so there is nothing to look for.
    dataset = Dataset.read(
        X,
        y,
        task=task,
        groups=groups,
        costs=costs,
        positive=positive,
        sample_weight=sample_weight,
        copies=copies,
    )
    check_defaults(dataset, [learner])
    check_copies(dataset.rows, [])
    recipe = make_recipe(learner, dataset)
    for text in unused_costs(recipe):
        warn(text, FastbootWarning)
    [[fitted]] = train(execution, Training(dataset, [recipe], AllRows(1, dataset.n_rows), seed))
    if fitted.diverged[0]:
        raise ValueError(f"training diverged, so there is no model; try a lower learning_rate in {learner!r}")
    # A model decides on corrected probabilities, so the offsets come out of the shifts.
    offsets = fitted.rule.offsets
    rule = replace(fitted.rule, offsets=np.zeros_like(offsets)).shifted(-offsets)
    rows = np.flatnonzero(dataset.weights)
    rows = rows[:: 1 + len(rows) // _MOST_SCORED]
    scores = summarise_scores(
        fitted.average(dataset.features.take(rows)), dataset.weights[rows], dataset.task
    )
    return Model(
        fitted, dataset.coding, rule, seed, n_threads, Provenance(summarise(dataset), score_summary=scores)
    )


def fit_networks(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    *,
    resampling: ResamplingLike | None = None,
    task: str = "auto",
    groups: VectorLike | None = None,
    copies: str = "auto",
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorLike | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> Fits:
    """Train one network on each resample.

    resampling: the scheme; by default `Bootstrap()`.
    executor: any `concurrent.futures.Executor` to train on, in place of this process's threads.
        Each of its tasks uses one thread, or `n_threads`.
    progress: whether to show progress on stderr.
    checkpoint: a folder, or a `Checkpoint`, that stores finished work; the same call then does only the rest.

    The other arguments are those of `fit`.
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    dataset = Dataset.read(
        X,
        y,
        task=task,
        groups=groups,
        costs=costs,
        positive=positive,
        sample_weight=sample_weight,
        copies=copies,
    )
    check_defaults(dataset, [learner])
    scheme = Bootstrap() if resampling is None else resampling
    plan = make_plan(scheme, dataset, seed)
    check_copies(dataset.rows, [plan])
    [[fitted]] = train(execution, Training(dataset, [make_recipe(learner, dataset)], plan, seed))
    scoring = Execution(n_threads, origins=execution.origins)
    if isinstance(scheme, Scheme):
        note_use(scheme, plan, dataset.rows, seed)
    return Fits(
        fitted, dataset.coding, plan, scoring, seed, Fingerprint.of(dataset.features.values, dataset.targets)
    )
