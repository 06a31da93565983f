"""The entry: check the arguments, choose the rows, and gather the result."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Places, VectorLike
from fastboot._checks import Seed, seed_from, whole_number
from fastboot._data import Columns, Features, TableLike, aligned
from fastboot._faults import warn
from fastboot._model import Model, read_labelled, read_weights
from fastboot._parallel import Execution
from fastboot._text import Serious
from fastboot.exceptions import EstimateWarning, InputError, InputTypeError
from fastboot.explanation._effects import effects_of
from fastboot.explanation._importance import FEWEST_ROWS, importance_of
from fastboot.explanation._result import ByColumn, Explanation
from fastboot.measures import Measure, MeasureLike, get_measure

MOST_ROWS = 10_000
# Where more of a table is rows of training, the rest may only be those of them that were edited.
_MOSTLY = 0.85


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
    """Say how much a model relies on each column, and how its prediction moves with each.

    A column's importance is how much worse the measure gets when that whole column is shuffled among the rows. Its
    effect is the partial dependence: the mean prediction when every row is given one value in that column. Both
    describe the model, and not what causes the outcome.

    Parameters
    ----------
    model : Model
        Any from `fit`, `load` or ``tune(...).model``, blends included.
    X : data frame or array of shape (n_rows, n_columns)
        Rows with the model's columns. Importance leaves out those that it was trained on, if enough others are left.
        On its own rows alone, importance also counts what it has overfitted.
    y : array of shape (n_rows,), optional
        Each row's class label or quantity. Without it there are effects, but no importance. Rows with a code for no
        value, such as -999, are left out with a warning.
    measure : str, callable or Measure, optional
        What importance is measured by. The default is "cross_entropy" for classes, "mse" for a quantity, and "auc"
        for a model whose scores are not probabilities. It needs `y`.
    sample_weight : array of shape (n_rows,), optional
        How much each row counts. A weight of 0 leaves it out. The intervals still take the rows as independent. The
        default is the column of `X` that weighted training at the command line, if any.
    max_rows : int, default 10_000
        A longer table is explained on a random sample of so many rows, and the result says so. Raise it if a class is
        rare.
    rng : int, numpy.random.Generator or None, default 0
        The seed of that sample and of the shuffles. None takes a fresh one, which the result keeps as `seed`.

    Returns
    -------
    Explanation
        Print it for a summary. It has `importance` and `effects` by column.

    Raises
    ------
    ValueError, TypeError
        For bad input, or if the measure is undefined on these rows.

    Warns
    -----
    EstimateWarning
        If importance has no interval, as with under 100 rows, or under 20 outside the commonest class. If the model was
        trained on some of the rows.

    See Also
    --------
    fastboot.Model.contributions : Say why one row got its prediction.
    fastboot.plots.column_importance : Draw the importance of each column.
    fastboot.plots.effect_curve : Draw a column's effect.
    fastboot.report.write_report : Write the result as a page.

    Notes
    -----
    Importance follows Breiman (2001). Columns that say the same thing share their importance, so each may look small.
    A date takes its hour, weekday and month with it, when it is shuffled and when it is varied.
    Where costs come from a column, each row keeps its own cost while the model sees the shuffled one.

    The 95% interval of importance is for this model on rows like these. It allows for the sampling of the rows and for
    the shuffles, and not for retraining. Cells are shuffled within 30 random blocks of rows, and a jackknife leaves out
    one block at a time.

    Effects follow Friedman (2001). The mean is over at most 200 rows, taken at evenly spaced ranks of the model's
    prediction. Where columns go together, some of the averaged rows are unlike any real one, so trust a curve most at
    the values that are common. Its plot shows their frequency as bars.

    References
    ----------
    Breiman, L. (2001). Random forests.

    Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine.

    Examples
    --------
    >>> import fastboot as fb
    >>> old, new = fb.tables.example_table(), fb.tables.example_table(rng=1)
    >>> model = fb.fit(old.X, old.y, fb.Learner(fb.Network(hidden=())))
    >>> explained = fb.explain(model, new.X, new.y)
    >>> explained.importance["debt_ratio"].interval[0] > 0
    True
    >>> list(explained.effects["age"])
    ['value', 'effect', 'low', 'high']
    >>> list(explained.effects["housing"]["value"])
    ['family', 'own', 'rent']
    """
    if not isinstance(model, Model):
        raise InputTypeError(
            f"model must be a Model, such as tuned.model or an estimator's model_, got a {type(model).__name__}"
        )
    max_rows, seed = whole_number("max_rows", max_rows, 2), seed_from(rng)
    if y is None and measure is not None:
        raise InputError("measure is for importance, which needs the outcomes; give y")
    features, task = model._features(X), model._rule.task
    y, sample_weight = aligned(X, y=y, sample_weight=sample_weight).values()
    n_rows, columns = len(features), Columns(X)
    targets, weights, cautions = (
        (None, read_weights(model, columns, sample_weight), ())
        if y is None
        else read_labelled(model, columns, y, sample_weight)
    )
    judge = None if y is None else _measure(model, measure)
    costs = None if y is None else features.costs(task)

    order = np.random.default_rng(seed).permutation(np.flatnonzero(weights))
    execution, importance = Execution(model._n_threads), {}
    if targets is not None and judge is not None:
        rows, overlaps = _unseen(model, features, targets, order)
        rows, cautions = rows[:max_rows], cautions + overlaps
        own = weights[rows] / weights[rows].max(), None if costs is None else costs[rows]
        importance = importance_of(model, features.take(rows), targets[rows], *own, judge, execution)
    reasons = dict.fromkeys(score.reason for score in importance.values() if score.reason)
    cautions += tuple(f"importance has no interval: {reason}" for reason in reasons)
    rows = order[:max_rows]
    features, weights = features.take(rows), weights[rows] / weights[rows].max()
    for caution in cautions:
        warn(caution, EstimateWarning)
    return Explanation._of(
        model,
        effects_of(model, features, weights, execution),
        len(rows),
        measure=judge.name if judge else None,
        importance=ByColumn(importance, None if judge else "there is no importance without y, the outcomes"),
        n_rows=n_rows,
        seed=seed,
        warnings=cautions,
    )


def _unseen(
    model: Model, features: Features, targets: NDArray[Any], rows: Places
) -> tuple[Places, tuple[str, ...]]:
    """Of the `rows`, those to measure importance on, and what to say of them."""
    digest, used = model._provenance.digest, np.sort(rows)
    overlap = digest and digest.overlap(model._coding.as_given(features.values[used]), targets[used])
    if not overlap:
        return rows, ()
    how_many = "all" if overlap.share == 1 else f"about {min(overlap.share, 0.99):.0%} of"
    found, new = f"the model was trained on {how_many} these rows", rows[np.isin(rows, used[overlap.is_new])]
    if overlap.is_fair and overlap.share < _MOSTLY and len(new) >= FEWEST_ROWS:
        return new, (Serious(f"{found}, so importance is measured on {len(new):,} that it surely never saw"),)
    return rows, (
        Serious(
            f"{found}, so importance also counts what it has overfitted; give new rows to see what helps"
        ),
    )


def _measure(model: Model, measure: MeasureLike | None) -> Measure:
    probabilistic = model._rule.probabilistic
    if measure is None:
        measure = "mse" if not len(model.classes) else "cross_entropy" if probabilistic else "auc"
    found = get_measure(measure)
    found.check(model.task, probabilistic=probabilistic)
    if "networks" in found.needs:
        raise InputError(f"measure {found.name!r} looks at the networks themselves, which no shuffle changes")
    return found
