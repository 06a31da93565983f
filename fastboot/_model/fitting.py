"""The two public ways to train."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from fastboot._arrays import VectorLike, VectorOrName
from fastboot._checkpoints import CheckpointLike
from fastboot._checks import Seed, choice, seed_from
from fastboot._data import (
    APART,
    COPIES,
    Fingerprint,
    Keep,
    RowDigest,
    TableLike,
    read_dataset,
    summarise,
    summarise_scores,
)
from fastboot._docstrings import shared_parameters
from fastboot._faults import warn
from fastboot._model.fits import Fits
from fastboot._model.model import Model
from fastboot._outcomes import Costs, Horizon
from fastboot._parallel import Execution
from fastboot._storage import Provenance
from fastboot._training import (
    Blend,
    Learner,
    LearnerLike,
    Training,
    make_recipe,
    requirements,
    train,
    unused_costs,
)
from fastboot.exceptions import FastbootWarning, InputError
from fastboot.resampling import (
    AllRows,
    Bootstrap,
    ResamplingLike,
    Scheme,
    make_plan,
    register_plan,
    warn_of_duplicates,
)
from fastboot.trainers import ValidatedTrainer

# So many rows show how a model's scores are spread.
_MOST_SCORED = 20_000


@shared_parameters()
def fit(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    *,
    task: str = "auto",
    exposure: VectorOrName | None = None,
    horizon: Horizon = None,
    groups: VectorOrName | None = None,
    copies: str = "auto",
    keep: Keep = (),
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorOrName | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
) -> Model:
    """Train one network, or one scikit-learn estimator, on all rows.

    Nothing is tuned and no score is estimated: the learner is trained just as it is given.

    Parameters
    ----------
    X, y
    learner : Learner or scikit-learn estimator, optional
        What to train. The default, ``Learner()``, is a network of 8 hidden units that is trained by L-BFGS.
    task, exposure, horizon
    groups : array of shape (n_rows,) or str, optional
        Each row's subject, such as a patient with several visits. It matters only to a learner that splits the rows
        itself, as early stopping does. No such split divides a group. A str names that column of `X`, which is then no
        input.
    copies : {"auto", "together", "apart"}, default "auto"
        Whether identical rows are one case, which no split divides, or different cases. "auto" keeps them together,
        with a warning, if there are more of them than would match by chance. In a frame it also keeps
        repeated subjects and neighbours in time together. It matters only to a trainer that sets validation rows aside.
    keep, costs
    positive : label, optional
        The class that sensitivity, thresholds and monotone effects refer to. By default it is 1, true or yes, and of
        other labels the rarer.
    sample_weight : array of shape (n_rows,) or str, optional
        How much each row counts in training. Their unit changes nothing: whole multiples of the least count as so many
        copies of the row, and other weights are scaled to a mean of 1. A str names that column of `X`, which is then no
        input unless `keep` names it too.
    rng, n_threads

    Returns
    -------
    Model
        It predicts, explains its predictions and can be saved.

    Raises
    ------
    ValueError, TypeError
        For bad input and for settings that cannot take effect, or if training diverged.

    Warns
    -----
    DataWarning
        If the table may not mean what it was taken to mean.
    ConvergenceWarning
        If the trainer has `must_fit`, and the network still misclassifies a row.
    FastbootWarning
        If `costs` are given but neither the decision rule nor the objective reads them; ``decision="min_risk"`` would
        decide by them. Also if `positive` is given with more than two classes, or if there are too few rows for the
        learner's `size`. Training goes on.

    See Also
    --------
    fastboot.tune : Choose a model, and estimate how well it will do.
    fastboot.fit_networks : Train one network on each of many resamples.
    fastboot.assess : Estimate the scores of one learner.

    Notes
    -----
    **Data frames.** A frame is screened as by `fastboot.tune`, and an array is trained on as it is. Each column is read
    by its type, whether or not scikit-learn is installed:

    ================================= =========================================================================
    Column type                       Read as
    ================================= =========================================================================
    integer, float, decimal, boolean  A number, whether or not the type is nullable
    string                            Categories, unless it spells numbers or dates
    categorical, enum                 Categories, with the levels that training saw
    date, datetime                    A number of days, with its hour, weekday and month
    duration, time of day             A number of days
    list, struct                      Refused, with an error that names the column
    ================================= =========================================================================

    A null, NaN or ``pd.NA`` is a missing cell in any type. Give codes such as postcodes a categorical type.

    **scikit-learn estimators.** Any classifier or regressor with scikit-learn's interface can be the `learner`, here
    and in `fit_networks`, `assess`, `compare` and `tune`. A copy of it is fitted, and a `random_state` of None is set
    from `rng`. The first of these rules that applies says what table it is given:

    1. An estimator that handles categories itself gets a pandas frame of numbers and categories, with missing cells
       left missing. On a table with text or categories, those are LightGBM, XGBoost with ``enable_categorical=True``
       and scikit-learn's histogram gradient boosting; on any table, an estimator whose `cat_features` or
       `categorical_features` lists columns. The rule also holds behind samplers, and inside searches, calibration,
       `TransformedTargetRegressor`, and voting or stacking among such estimators. New rows get the categories of
       training, however they arrive, and a new level is missing. With its default setting, histogram gradient
       boosting falls to rule 4 if a column has more levels than `max_bins`.
    2. A pipeline gets `X` as you gave it. So does a search, calibration or bagging around one, and anything that holds
       a `ColumnTransformer`. scikit-learn's bagging makes an array of `X`, so a pipeline inside it must pick columns
       by position.
    3. Voting, stacking or `TransformedTargetRegressor` over pipelines gets `X` as you gave it if each pipeline has an
       encoder, a `FunctionTransformer` or a step from outside scikit-learn. On a table of numbers with none missing,
       one such pipeline is enough.
    4. Any other gets numbers, with no scaling. Categories become 0/1 columns, and a missing cell is filled with the
       mean of the estimator's own training rows.

    The other arguments reach it in these ways:

    Labels
        It gets yours, so ``class_weight={"default": 5}`` means what it says. One that refuses them, as XGBoost does,
        gets 0, 1, 2 and so on, in their sorted order.
    Costs
        With `predict_proba`, it decides by the least expected cost, whatever its own threshold. Without, it keeps its
        own decisions if the costs are equal, and otherwise gets the threshold that costs least on its training rows.
        In `assess`, `compare` and `tune`, a measure of decisions that judges it can take the place of that cost.
    Weights
        `sample_weight` goes to its `fit`, through pipelines, searches, voting and stacking. An estimator that takes no
        weights is then refused.
    Groups
        `groups` go to a search whose `cv` asks for them, and to a `fit` that has that parameter.
    Class mix
        Where `tune` trains it at another class mix, its rows are repeated or thinned, as not all take weights.

    A bootstrap resample repeats rows, so an estimator that cross-validates inside its own `fit` would meet the same
    row on both sides. Resample such an estimator with `resampling.KFold`.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> model = fb.fit(loans.X, loans.y, fb.Learner(fb.Network(hidden=(4,))), costs={"default": 4})
    >>> model
    <Model: classification on 9 columns, a single fit>
    >>> model.positive, round(model.threshold, 3)
    ('default', 0.2)

    A scikit-learn estimator needs no encoder or imputer for the same frame:

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> fb.fit(loans.X, loans.y, DecisionTreeClassifier(max_depth=2)).predict_proba(loans.X).shape
    (300, 2)
    """
    seed, execution = seed_from(rng), Execution(n_threads)
    choice("copies", copies, COPIES)
    if not (isinstance(learner, Learner) and isinstance(learner.trainer, ValidatedTrainer)):
        copies = APART  # No row is set aside, so there is nothing to look for.
    dataset = read_dataset(
        X,
        y,
        task=task,
        exposure=exposure,
        horizon=horizon,
        groups=groups,
        costs=costs,
        positive=positive,
        sample_weight=sample_weight,
        copies=copies,
        keep=keep,
        purpose="train",
        **requirements(X, [learner]),
    )
    warn_of_duplicates(dataset.rows, [])
    recipe = make_recipe(learner, dataset)
    for text in unused_costs(recipe):
        warn(text, FastbootWarning)
    [[fitted]] = train(execution, Training(dataset, [recipe], AllRows(1, dataset.n_rows), seed))
    if fitted.diverged[0]:
        raise InputError(f"training diverged, so there is no model; try a lower learning_rate in {learner!r}")
    # A model decides on corrected probabilities, so the offsets come out of the shifts.
    offsets = fitted.rule.offsets
    rule = replace(fitted.rule, offsets=np.zeros_like(offsets)).shifted(-offsets)
    rows = np.flatnonzero(dataset.weights)
    rows = rows[:: 1 + len(rows) // _MOST_SCORED]
    scores = summarise_scores(
        fitted.average(dataset.features.take(rows)), dataset.weights[rows], dataset.outcome
    )
    aim = recipe.family.trained_for
    provenance = Provenance(
        summarise(dataset),
        score_summary=scores,
        digest=RowDigest.of(dataset),
        trained_for=aim.name if aim else None,
    )
    return Model(Blend.single(fitted), dataset.coding, rule, seed, n_threads, provenance)


@shared_parameters()
def fit_networks(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    *,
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
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> Fits:
    """Train one network, or one scikit-learn estimator, on each resample of the rows.

    Each network learns its own scaling of the columns from the rows that its resample drew, so nothing leaks from the
    rows that are held out to judge it. The result keeps every network apart, with its resample.

    Parameters
    ----------
    X, y
    learner : Learner or scikit-learn estimator, optional
        What to train. The default, ``Learner()``, is a network of 8 hidden units that is trained by L-BFGS.
    resampling : Scheme, scikit-learn splitter or list of (train, test) row numbers, optional
        Which rows each fit trains on and is judged on. The default, ``Bootstrap()``, is 200 bootstrap resamples.
    task, exposure, horizon, groups
    copies : {"auto", "together", "apart"}, default "auto"
        Whether identical rows are one case, which no split divides, or different cases. "auto" keeps them together,
        with a warning, if there are more of them than would match by chance. In a frame it also keeps
        repeated subjects and neighbours in time together.
    keep, costs
    positive : label, optional
        The class that sensitivity, thresholds and monotone effects refer to. By default it is 1, true or yes, and of
        other labels the rarer.
    sample_weight : array of shape (n_rows,) or str, optional
        How much each row counts in training. A row is still resampled as one. If some weight is 1, a weight of 2 counts
        as two copies of the row; otherwise their unit changes nothing. A str names that column of `X`, which is then no
        input unless `keep` names it too.
    rng
    n_threads : int, optional
        By default all that the job may use, or one for each task of an `executor`. It never changes the result.
    executor, progress, checkpoint

    Returns
    -------
    Fits
        The networks, with each one's predictions, weights, status and held-out rows.

    Raises
    ------
    ValueError, TypeError
        For bad input and for settings that cannot take effect, before any training where that is possible.
    ShardFinished
        When `checkpoint` names a shard and that shard is done.

    Warns
    -----
    DataWarning
        If the table may not mean what it was taken to mean.
    ConvergenceWarning
        If some networks diverged, or misclassify a training row although the trainer has `must_fit`.
    FastbootWarning
        If `positive` is given with more than two classes, or a resample has too few rows for the learner's `size`.

    See Also
    --------
    fastboot.fit : Train once, on all rows.
    fastboot.assess : Estimate the learner's scores, with intervals, from such resamples.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> linear = fb.Learner(fb.Network(hidden=()))
    >>> fits = fb.fit_networks(loans.X, loans.y, linear, resampling=fb.resampling.Bootstrap(20))
    >>> fits.predict_proba(loans.X).shape
    (20, 300, 2)
    >>> aucs = fits.score("auc", loans.X, loans.y)  # each network on its own held-out rows
    >>> bool(aucs.mean() > 0.6)
    True
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    dataset = read_dataset(
        X,
        y,
        task=task,
        exposure=exposure,
        horizon=horizon,
        groups=groups,
        costs=costs,
        positive=positive,
        sample_weight=sample_weight,
        copies=copies,
        keep=keep,
        purpose="score later",
        **requirements(X, [learner]),
    )
    scheme = Bootstrap() if resampling is None else resampling
    plan = make_plan(scheme, dataset, seed)
    warn_of_duplicates(dataset.rows, [plan])
    [[fitted]] = train(execution, Training(dataset, [make_recipe(learner, dataset)], plan, seed))
    scoring = Execution(n_threads, origins=execution.origins)
    if isinstance(scheme, Scheme):
        register_plan(scheme, plan, dataset.rows, seed)
    return Fits(
        fitted, dataset.coding, plan, scoring, seed, Fingerprint.of(dataset.features.values, dataset.targets)
    )
