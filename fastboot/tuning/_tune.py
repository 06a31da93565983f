"""`tune`, as its seven steps: screen, split, search, blend, recalibrate, decide, score. Each has a file of its name.

All training goes through `CrossValidation.train`. What only classes have is in `_classes/`.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

from fastboot._arrays import VectorLike, VectorOrName
from fastboot._checkpoints import CheckpointLike
from fastboot._checks import Seed, seed_from
from fastboot._data import Keep, Monotone, TableLike
from fastboot._docstrings import shared_parameters
from fastboot._families import read_effort, read_models
from fastboot._outcomes import Costs, Horizon, Proportions
from fastboot._parallel import Execution
from fastboot._training import LearnerLike
from fastboot.assessment import GivenTable
from fastboot.measures import Measure, MeasureLike
from fastboot.resampling import ResamplingLike
from fastboot.tuning._blend import blend
from fastboot.tuning._decide import decide
from fastboot.tuning._recalibrate import recalibrate
from fastboot.tuning._request import TuneRequest
from fastboot.tuning._result import Tuned
from fastboot.tuning._score import score
from fastboot.tuning._screen import screen
from fastboot.tuning._search import search
from fastboot.tuning._split import split
from fastboot.tuning._variants import variants_to_try


@shared_parameters()
def tune(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    *,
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
) -> Tuned:
    """Make a model of a table, choose how it decides, and estimate how well it will do on new rows.

    Linear and additive models, neural networks and boosted trees are trained on the same folds, and blended by how
    well they predict held-out (out-of-fold) rows. For classes, `tune` then compares class mixes (the classes' shares in
    training) and decision thresholds, and keeps the simplest that is as good as any. The score is corrected for that
    choice, so no test set needs to be kept aside.

    Parameters
    ----------
    X, y
    learner : Learner or scikit-learn estimator, optional
        Use this in the place of a blend. Only the class mix and the decision rule are then searched, unless it fixes
        those too.
    models : str or list of str, default "auto"
        The families to blend: "linear", "additive" (a curve for each column), "small" and "deep" networks, and
        boosted "trees". "auto" is all of them.
    effort : {"quick", "normal", "thorough"}, default "normal"
        How much work goes into a blend. "quick" takes about a fifth of the time, and tries no other class mix.
        "thorough" takes about four times as long, with more members, repeated folds and longer training. Each is an
        amount of work and not a time, so results repeat.
    measure : str, callable or Measure, optional
        What to choose by and report, such as "auc", "f1" or "precision, recall>=0.9". The default is "cost" if there
        are `costs`, else "error" for classes and "mse" for a quantity.
    hidden : int or tuple of int, optional
        Train one plain network with these hidden layers, in the place of a blend. ``()`` is a linear model.
    decay : float, optional
        Train one plain network with this weight decay. Whichever of `hidden` and `decay` is left out is searched.
    proportions : dict or "natural", optional
        Fix the class mix, as ``{label: share}``. Probabilities are corrected for it.
    decision : str, float or Measure, default "auto"
        Fix the decision rule: a threshold on the positive class's probability, "min_risk" for the least expected cost,
        "tuned" or a measure for the best threshold, or "uncorrected" for the most likely class at the mix trained on.
    prevalence : dict, optional
        ``{label: share}`` where the model will be used, if that differs from these rows. Probabilities are corrected
        to it, and scores are weighted to it.
    size : int, optional
        A budget: each fit trains on only so many distinct rows. Mixes are then limited to what 63% of a class's rows,
        a bootstrap resample's share, can reach.
    monotone : dict, optional
        ``{column: 1 or -1}``. The positive class's probability, or the prediction, never falls (1) or never rises (-1)
        as that numeric or date column grows. It needs two classes or a quantity, and cannot go with a scikit-learn
        estimator.
    resampling : Scheme, scikit-learn splitter or list of (train, test) row numbers, optional
        Which rows each fit trains on and is judged on. By default a blend gets 8 folds, which a short table repeats
        up to three times; past 15,000 rows it gets 5. A plain network gets 100 bootstrap resamples. Both are
        stratified.
    task, exposure, horizon, groups, copies, keep
    costs
        If neither the measure nor the decision reads the costs, a warning says so.
    positive, sample_weight
    time : array of shape (n_rows,) or str, optional
        Each row's date, period or number. The later half of the rows is then judged, part by part, by fits to the rows
        before it, and the model is trained again on all rows. A str names that column of `X`, which is then no input
        unless `keep` names it too.
    rng, n_threads, executor, progress, checkpoint

    Returns
    -------
    Tuned
        Print it for a summary. Its `model` predicts and can be saved, `estimate` and `interval` are the score to
        expect on new rows, and `scores` has the other usual measures.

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
        If the score is rough or may be optimistic, as with under 10 rows of a class.

    See Also
    --------
    fastboot.validate : Judge the model on later rows.
    fastboot.explain : Say what each column does in it.
    fastboot.assess : Estimate the scores of one learner, with nothing tuned.

    Notes
    -----
    The model is the average of the very fits that were judged, so it has seen every row. Past 40,000 rows, the
    candidates are compared on a subsample, and the winner is trained and scored on all rows.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Tsamardinos, I., Greasidou, E. and Borboudakis, G. (2018). Bootstrapping the out-of-sample predictions for
    efficient and accurate cross-validation.

    Examples
    --------
    Missing a default costs five times as much as refusing a good loan:

    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=600)
    >>> tuned = fb.tune(loans.X, loans.y, costs={"default": 5})
    >>> tuned.measure, round(tuned.model.threshold, 3)
    ('cost', 0.167)
    >>> tuned.scores["auc"].interval[0] > 0.5
    True
    >>> tuned.model.predict_proba(loans.X).shape
    (600, 2)
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    families = read_models(models)

    # 1. Screen: read the table, leave out columns that would mislead, and find rows that belong together.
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
    dataset = screen(table, learner, decay, measure, resampling)
    execution.check_storable(learner)
    request = TuneRequest(
        dataset,
        learner,
        families,
        read_effort(effort, dataset.n_rows, dataset.outcome.is_noisy),
        hidden,
        decay,
        measure,
        proportions,
        decision,
        prevalence,
        size,
        monotone,
    )
    return develop(request, resampling, seed, execution)


def develop(
    request: TuneRequest, resampling: ResamplingLike | None, seed: int, execution: Execution
) -> Tuned:
    """The steps after screening. `_repeat.py` follows them too, on a resample of the table."""
    # 2. Split: the folds on which every candidate is trained and judged.
    cv, warnings = split(request, resampling, seed)

    with execution.as_one("tune") as execution:
        # A checkpoint holds one run of training. On a subsampled table, that is the winner's on all rows.
        # `until` only sets how far the progress bar gets.
        is_whole = cv.dataset is request.dataset
        comparing = execution.until(0.9) if is_whole else execution.for_search().until(0.5)

        # 3. Search: the best settings of each family, on the first few folds.
        shortlist, cv = search(request, cv, comparing)

        # Then train the shortlist on all folds, with the variants that step 6 will decide among: other class mixes,
        # and training for the measure. They go in one run, so that a checkpoint holds them and shards can share them.
        variants = variants_to_try(request, cv, shortlist.best, comparing)
        *members, finished = cv.finish(comparing, *shortlist.members_by_mix, variants.in_the_running)

        # 4. Blend: weight the members by their out-of-fold loss. A plain model has none, and only its variants.
        trained = blend(request, cv, members, comparing) + variants.models(finished)

        # 5. Recalibrate: correct each model's slope and level by its out-of-fold predictions.
        trained = recalibrate(request, cv, trained, comparing)

        # 6. Decide: try class mixes and decision rules, and keep the simplest candidate that is as good as any.
        selection = decide(request, cv, trained, comparing)

        # 7. Score: estimate how the winner will do on new rows, corrected for its having been chosen.
        scoring = execution.until(0.98)
        return score(request, cv, selection, shortlist.trials, variants.sweep, warnings, scoring)
