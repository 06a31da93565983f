"""`explain`: check the arguments, choose the rows, and gather the result."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fastboot._arrays import Array, Indices, VectorLike, VectorOrName, first_field
from fastboot._checks import Seed, seed_from, whole_number
from fastboot._choices import MOST_EXPLAINED_ROWS
from fastboot._data import Columns, Features, NamedColumns, TableLike, with_censoring_strata
from fastboot._inference import Score, warn_of_estimates
from fastboot._model import Model, read_labelled, read_weights
from fastboot._parallel import Execution
from fastboot._text import Serious
from fastboot.exceptions import InputError, InputTypeError
from fastboot.explanation._effects import effects_of
from fastboot.explanation._importance import FEWEST_ROWS, importance_of
from fastboot.explanation._result import ByColumn, Explanation
from fastboot.measures import Measure, MeasureLike, default_measures, get_measure

# If more of a table than this is training rows, the rest may only be training rows that were edited.
_MOST_OVERLAP = 0.85


def explain(
    model: Model,
    X: TableLike,
    y: VectorLike | None = None,
    *,
    measure: MeasureLike | None = None,
    sample_weight: VectorOrName | None = None,
    exposure: VectorOrName | None = None,
    max_rows: int = MOST_EXPLAINED_ROWS,
    rng: Seed = 0,
) -> Explanation:
    """Say how much a model relies on each column, and how its prediction moves with each.

    A column's permutation importance is how much worse the measure gets when that whole column is shuffled among the
    rows. Its effect is the partial dependence: the mean prediction when every row is given one value in that column.
    Both describe the model, and not what causes the outcome.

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
    sample_weight : array of shape (n_rows,) or str, optional
        How much each row counts. A weight of 0 leaves it out. The intervals still take the rows as independent. A str
        names that column of `X`. The default is the one that was named as the weights in training, if any.
    exposure : str or array of shape (n_rows,), optional
        For a count or an amount. The default is the column of `X` that gave it in training.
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
    features = model._features(X)
    y, sample_weight = NamedColumns(X, y=y, sample_weight=sample_weight).vectors.values()
    columns = Columns(X)
    if y is None:
        weights, warnings = read_weights(model, columns, sample_weight), tuple[str, ...]()
    else:
        targets, weights, warnings = read_labelled(model, columns, y, sample_weight, exposure)
        targets = with_censoring_strata(model._rule.outcome, targets, features, weights)
    order = np.random.default_rng(seed).permutation(np.flatnonzero(weights))
    execution = Execution(model._n_threads)

    importance, measure_name = ByColumn[Score]({}, "there is no importance without y, the outcomes"), None
    if y is not None:
        judge, costs = _read_measure(model, measure), features.costs(model._rule.outcome)
        judge._check_targets(first_field(targets), weights)
        rows, overlap_warnings = _unseen_rows(model, features, targets, order)
        rows = rows[:max_rows]
        labelled = features.take(rows), targets[rows], weights[rows] / weights[rows].max()
        scores = importance_of(model, *labelled, None if costs is None else costs[rows], judge, execution)
        importance, measure_name = ByColumn(scores), judge.name
        reasons = dict.fromkeys(score.reason for score in scores.values() if score.reason)
        warnings += (*overlap_warnings, *(f"importance has no interval: {reason}" for reason in reasons))
    warn_of_estimates(warnings)

    rows = order[:max_rows]
    sample = features.take(rows), weights[rows] / weights[rows].max()
    effects = effects_of(model, *sample, execution, model.columns)
    result = Explanation._of(model, effects, len(rows), seed)
    return replace(
        result, measure=measure_name, importance=importance, n_rows=len(features), warnings=warnings
    )


def _unseen_rows(
    model: Model, features: Features, targets: Array, rows: Indices
) -> tuple[Indices, tuple[str, ...]]:
    """Of the `rows`, those to measure importance on, and a warning if the model was trained on any."""
    digest, used = model._provenance.digest, np.sort(rows)
    overlap = digest and digest.overlap(model._coding.as_given(features.values[used]), targets[used])
    if not overlap:
        return rows, ()
    seen = f"the model was trained on {overlap.in_words} these rows"
    new = rows[np.isin(rows, used[overlap.is_new])]
    if overlap.is_fair and overlap.share < _MOST_OVERLAP and len(new) >= FEWEST_ROWS:
        return new, (Serious(f"{seen}, so importance is measured on {len(new):,} that it surely never saw"),)
    message = f"{seen}, so importance also counts what it has overfitted; give new rows to see what helps"
    return rows, (Serious(message),)


def _read_measure(model: Model, spec: MeasureLike | None) -> Measure:
    outcome, probabilistic = model._rule.outcome, model._rule.probabilistic
    measure = default_measures(outcome, "loss", probabilistic)[0] if spec is None else get_measure(spec)
    measure.check(model.task, probabilistic=probabilistic)
    if "networks" in measure.needs:
        raise InputError(
            f"measure {measure.name!r} looks at the networks themselves, which no shuffle changes"
        )
    return measure
