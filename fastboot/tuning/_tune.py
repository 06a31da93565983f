from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

from fastboot._arrays import VectorLike
from fastboot._checkpoints import CheckpointLike
from fastboot._checks import Seed, seed_from
from fastboot._data import Dataset, Keep, Monotone, TableLike
from fastboot._docstrings import shared_parameters
from fastboot._outcomes import Costs, Proportions
from fastboot._parallel import Execution
from fastboot._training import Learner, LearnerLike, requirements
from fastboot.exceptions import InputError
from fastboot.measures import Measure, MeasureLike
from fastboot.network import Network
from fastboot.resampling import Bootstrap, ResamplingLike, check_copies, make_plan
from fastboot.tuning._blending import bootstraps, folds
from fastboot.tuning._contest import blend_contest, plain_contest
from fastboot.tuning._delivery import deliver
from fastboot.tuning._families import is_auto, read_models
from fastboot.tuning._large import subsample
from fastboot.tuning._mixes import mixes_to_try, papers_optimum
from fastboot.tuning._question import Question
from fastboot.tuning._result import Tuned

FINAL_RESAMPLES = 100


@shared_parameters()
def tune(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    *,
    models: str | Sequence[str] = "auto",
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
    groups: VectorLike | None = None,
    copies: str = "auto",
    keep: Keep = (),
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorLike | None = None,
    time: VectorLike | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> Tuned:
    """Make a model of a table, choose how it decides, and estimate how well it will do on new rows.

    Linear models, additive models and neural networks are trained on the same folds, and blended by how well they
    predict the rows that they did not see. For classes, `tune` then compares class mixes (the classes' shares in
    training) and decision thresholds, and keeps the simplest that is as good as any. The score is corrected for that
    choice, so no test set needs to be kept aside.

    Parameters
    ----------
    X, y
    learner : Learner or scikit-learn estimator, optional
        Use this in the place of a blend. Only the class mix and the decision rule are then searched, unless it fixes
        those too.
    models : str or list of str, default "auto"
        The families to blend: "linear", "additive" (a curve for each column), "small" and "deep" networks, and "trees",
        which needs LightGBM. "auto" is all but "trees", and may be listed with it.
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
        estimator. Trees keep to it by LightGBM's own constraints.
    resampling : Scheme, scikit-learn splitter or list of (train, test) row numbers, optional
        Which rows each fit trains on and is judged on. By default a blend gets 8 folds, repeated up to three times on
        a short table, and a plain network gets 100 bootstrap resamples; both are stratified.
    task, groups, copies, keep
    costs
        If neither the measure nor the decision reads the costs, a warning says so.
    positive, sample_weight
    time : array of shape (n_rows,), optional
        Each row's date, period or number. The later half of the rows is then judged, part by part, by fits to the
        rows before it, and the model is trained again on all rows.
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
        If the score is rough or may flatter, as with under 10 rows of a class.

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
        keep=keep,
        may_go_forward=resampling is None,
        purpose="judge",
        **requirements(X, [learner], measure, monotone),
    )
    dataset.require_each_class()
    if dataset.is_weighted and learner is None and decay is None:
        # The decays that are searched suit rows that count about once.
        weights = dataset.weights
        dataset = dataclasses.replace(dataset, weights=weights / weights[weights > 0].mean())
    execution.check_storable(learner)
    warnings = dataset.warnings
    whole = Question.read(dataset, learner, measure, proportions, decision, prevalence, size, seed, monotone)
    network = _fixed_network(whole.learner, hidden, decay)
    is_plain = _is_plain(whole, families, hidden, decay)
    whole = dataclasses.replace(whole, is_blend=not is_plain, is_folded=resampling is None and not is_plain)
    # A user's scheme may speak of rows by number, and so gets them all.
    question = subsample(whole) if resampling is None or isinstance(resampling, Bootstrap) else whole
    if question.is_folded:
        plan = folds(question)
    elif resampling is None:
        plan = bootstraps(question, FINAL_RESAMPLES)
    else:
        plan = make_plan(resampling, question.dataset, seed)

    if dataset.rows.duplicates:
        warnings += check_copies(dataset.rows, [plan if question is whole else folds(whole)])

    optimum = papers_optimum(question)
    mixes = mixes_to_try(whole, question, optimum)
    with execution.as_one("tune") as execution:
        comparing = execution.until(0.9) if question is whole else execution.for_search().until(0.5)
        if is_plain:
            contest = plain_contest(question, network, hidden, decay, mixes, plan, comparing)
        else:
            contest = blend_contest(question, families, mixes, plan, comparing)
        return deliver(whole, contest, optimum, execution.until(0.98), warnings)


def _is_plain(question: Question, families: tuple[str, ...], hidden: Any, decay: float | None) -> bool:
    """Whether one network or estimator is wanted, and not a blend."""
    given = {"learner": question.learner, "hidden": hidden, "decay": decay}
    reasons = [name for name, value in given.items() if value is not None]
    if "networks" in question.measure.needs:
        reasons.append(f"the measure {question.measure.name!r}")
    if reasons and not is_auto(families):
        raise InputError(
            f"models cannot go with {reasons[0]}, which asks for one plain model and not a blend"
        )
    return bool(reasons)


def _fixed_network(learner: LearnerLike, hidden: Any, decay: float | None) -> Network | None:
    """The network of a user's `Learner`, with any changes; None if there is none."""
    changes: dict[str, Any] = {
        name: value for name, value in (("hidden", hidden), ("decay", decay)) if value is not None
    }
    if isinstance(learner, Learner):
        return dataclasses.replace(learner.network, **changes)
    if learner is not None and changes:
        raise InputError(f"{' and '.join(changes)} cannot be set for a scikit-learn estimator")
    Network(**changes)
    return None
