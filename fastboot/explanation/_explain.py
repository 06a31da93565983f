"""The entry: check the arguments, choose the rows, and gather the result."""

from __future__ import annotations

import numpy as np

from fastboot._checks import Seed, seed_from, whole_number
from fastboot._data import TableLike, VectorLike, check_indexes, row_weights, said
from fastboot._faults import warn
from fastboot._parallel import Execution
from fastboot.engine import Model, positive_remarks
from fastboot.exceptions import EstimateWarning
from fastboot.explanation._effects import AVERAGED_ROWS, effects_of
from fastboot.explanation._importance import importance_of
from fastboot.explanation._result import ByColumn, Explanation
from fastboot.measures import Measure, MeasureLike, get_measure

MOST_ROWS = 10_000


def explain(
    model: Model,
    X: TableLike,
    y: VectorLike | None = None,
    *,
    measure: MeasureLike | None = None,
    sample_weight: VectorLike | None = None,
    max_rows: int = MOST_ROWS,
    rng: Seed = 0,
) -> Explanation:
    """Say how much a model relies on each column, and how its answer moves with each.

    Importance is how much worse the measure gets when one whole column is shuffled among the rows (Breiman 2001).
    An effect is the partial dependence (Friedman 2001): the mean answer when every row is given one value in that
    column. Both describe the model, and not what causes the outcome. For single rows, see `Model.contributions`.

    Parameters
    ----------
    model : Model
        From `tune`, `fit` or `load`.
    X : data frame or array
        The rows, with the columns of training. On the rows that it was trained on, importance also counts what the
        model has overfitted.
    y : array of shape (n_rows,), optional
        The outcomes. Without them there are effects, but no importance.
    measure : str, callable or Measure, optional
        What importance is measured by. The default is "cross_entropy" for classes, "mse" for a quantity, and "auc"
        for a model whose scores are not probabilities.
    sample_weight : array of shape (n_rows,), optional
        How much each row counts. The intervals still take each row as one independent draw.
    max_rows : int, default 10_000
        A longer table is explained on a random sample of so many rows. Raise it if events are rare.
    rng : int, numpy.random.Generator or None, default 0
        The seed of that sample and of the shuffles. None takes fresh entropy.

    Returns
    -------
    Explanation
        With `importance` and `effects` by column.

    Examples
    --------
    >>> import fastboot as fb
    >>> old, new = fb.tables.example_table(), fb.tables.example_table(rng=1)
    >>> explained = fb.explain(fb.fit(old.X, old.y), new.X, new.y)
    >>> list(explained.effects["age"])
    ['value', 'effect', 'low', 'high']
    """
    if not isinstance(model, Model):
        raise TypeError(
            f"model must be a Model, such as tuned.model or an estimator's model_, got a {type(model).__name__}"
        )
    max_rows, seed = whole_number("max_rows", max_rows, 2), seed_from(rng)
    if y is None and measure is not None:
        raise ValueError("measure is for importance, which needs the outcomes; give y")
    features, task = model._features(X), model._rule.task
    n_rows, weights = len(features), row_weights(sample_weight, len(features))
    remarks = check_indexes(X=X, y=y, sample_weight=sample_weight)
    targets = None if y is None else task.encode(y, n_rows)
    judge = None if y is None else _measure(model, measure)
    costs = None if y is None else features.costs(task)
    remarks += said(positive_remarks(task, [judge] if judge else [], "the direction of the effects"))

    rows = np.random.default_rng(seed).permutation(np.flatnonzero(weights))[:max_rows]
    features, weights = features.take(rows), weights[rows] / weights[rows].max()
    execution, importance = Execution(model._n_threads), {}
    if targets is not None and judge is not None:
        costs = None if costs is None else costs[rows]
        importance = importance_of(model, features, targets[rows], weights, costs, judge, execution)
    cautions = tuple(
        dict.fromkeys(
            f"importance has no interval: {one.reason}" for one in importance.values() if one.reason
        )
    )
    for caution in cautions:
        warn(caution, EstimateWarning)
    return Explanation(
        task=task.name,
        positive=model.positive,
        measure=judge.name if judge else None,
        importance=ByColumn(importance, None if judge else "there is no importance without y, the outcomes"),
        n_rows=n_rows,
        n_sampled=len(rows),
        seed=seed,
        warnings=remarks + cautions,
        _effects=effects_of(model, features, weights, execution),
        _classes=task.classes.tolist(),
        _probabilistic=model._rule.probabilistic,
        _n_fits=len(model._fitted),
        _n_averaged=min(len(rows), AVERAGED_ROWS),
    )


def _measure(model: Model, measure: MeasureLike | None) -> Measure:
    probabilistic = model._rule.probabilistic
    if measure is None:
        measure = "mse" if not len(model.classes) else "cross_entropy" if probabilistic else "auc"
    found = get_measure(measure)
    found.check(model.task, probabilistic=probabilistic)
    if "networks" in found.needs:
        raise ValueError(f"measure {found.name!r} looks at the networks themselves, which no shuffle changes")
    return found
