"""`validate`: from a model and labelled rows to a `Validation`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastboot._arrays import Doubles, Indices, VectorLike, VectorOrName
from fastboot._checks import Seed, seed_from
from fastboot._data import APART, Columns, Features, NamedColumns, Rows, TableLike
from fastboot._inference import ScoredSample, score_sample, warn_of_estimates
from fastboot._model import Fits, Model, not_recalibrated_on, read_features, unseen_rows
from fastboot._outcomes import Costs, Horizon, Outcome, Survival
from fastboot._text import serious_first
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import MeasureLike, Predictions
from fastboot.validation._calibration import describe_calibration
from fastboot.validation._comparator import (
    Comparator,
    array_as_comparator,
    model_as_comparator,
    require_same_outcome,
)
from fastboot.validation._decision_rates import decision_rates
from fastboot.validation._drift import Drift, column_drifts, reference_name, score_drift
from fastboot.validation._findings import drift_warnings, how_drifted, how_good, score_warnings
from fastboot.validation._judged import (
    AboutY,
    Judged,
    judged_model,
    judged_predictions,
    own_predictions,
    with_related_rows,
)
from fastboot.validation._measures import (
    chosen_measures,
    expected_score,
    lacks_costs,
    undefined_measures,
    unscorable_measures,
)
from fastboot.validation._result import Validation
from fastboot.validation._subgroups import column_positions, score_subgroups, split_rows

_APPARENT = "These rows recalibrated the model, so they cannot tell whether it is calibrated on new ones."


def validate(
    model: Model | ArrayLike | str,
    X: TableLike,
    y: VectorLike,
    measures: MeasureLike | Iterable[MeasureLike] | None = None,
    *,
    by: str | int | list[str] | list[int] | None = None,
    favourable: Any = None,
    reference: Any = None,
    against: Model | ArrayLike | str | None = None,
    exposure: VectorOrName | None = None,
    horizon: Horizon = None,
    task: str = "auto",
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorOrName | None = None,
    groups: VectorOrName | None = None,
    copies: str = "auto",
    rng: Seed = 0,
) -> Validation:
    """Score a model on labelled rows that it was not trained on, such as later patients or another site's.

    Nothing is refitted, and the model decides at its own costs and threshold. Beside each measure and its 95% interval,
    the result tells whether the probabilities hold and which columns have drifted since training.

    Parameters
    ----------
    model : Model, array of shape (n_rows,) or (n_rows, n_classes), or str
        From `fit`, `load` or ``tune(...).model``. In its place may stand anyone's predictions of these rows, or the
        name of the column that holds them: probabilities, risks by the `horizon`, expected totals or predicted values.
        They are read as `against` is, and get the same report, apart from drift and the integrated Brier score.
    X : data frame or array of shape (n_rows, n_columns)
        The model's columns, and any others that another argument names or needs.
    y : array of shape (n_rows,)
        Each row's class label, which must be one that the model knows, or its quantity, or a `Surv`. Like each other
        pandas argument, a series is paired with a frame `X` by its index labels. Rows with a code for no value, such
        as -999, are left out with a warning. 1, "1", True and "yes" are one label, if the classes are two of that kind.
    measures : str, callable, Measure or list of them, optional
        What to score, such as ``["auc", "brier"]``. The default is the measure that the model was tuned for, and the
        usual ones for the task. For a model without costs, a plain "net_benefit" is taken at the model's threshold.
    by : str, int or list of them, optional
        Columns of `X` (positions, for an array) whose subgroups are scored apart. They need not be the model's. Each
        value is a subgroup, and a column of over 100 levels is refused. Numbers and dates are cut at their quartiles
        if they take more than 12 values. Missing cells make the subgroup "(missing)", and text that only one or
        two rows hold makes "(rare levels)".
    favourable : label, optional
        The decision that a person would want, such as approval, whose rate is given for each subgroup of `by`. Of two
        classes, the default goes by a label or a name of `y` that plainly says so, such as "good" or "default"; else it
        is the class that costs less to miss, or else the one that is not positive. For a `Surv` that is 0, a risk
        within the threshold. More classes have rates only if this names one.
    reference : dict or subgroup, optional
        ``{column: subgroup}``, with whose rate the others' are compared; for one column, the subgroup alone will do.
        The default is the largest, apart from "(missing)" and "(rare levels)".
    against : Model, array of shape (n_rows,) or (n_rows, n_classes), or str, optional
        The comparator, to be scored on the same rows: another model, probabilities, scores, labels or predicted
        values, such as a current tariff's. A str names that column of `X`. The Notes say how each is read.
    exposure : str or array of shape (n_rows,), optional
        That of each count or amount, or the name of its column. The default is the model's own column.
    horizon : float or duration, optional
        For a `Surv`, the time at which risks are judged. The default is the model's own.
    task : str, default "auto"
        What `y` holds, as in `fastboot.tune`. This and `costs` are only for predictions in the place of a model.
    costs : dict or array of shape (n_classes, n_classes), optional
        The costs of mistakes, by which probabilities are decided.
    positive : label, optional
        The class whose probability is given, or the label of the event. Of models, only a survival model takes it, for
        rows whose events are not coded as in training.
    sample_weight : array of shape (n_rows,) or str, optional
        Sampling weights: each row is one observation, whatever its weight. A weight of 0 leaves it out, and their unit
        changes nothing. A str names that column of `X`. The default is the one that was named as the weights in
        training, if any.
    groups : array of shape (n_rows,) or str, optional
        Each row's subject or site. The intervals then take whole groups as independent, and not rows. A str names that
        column of `X`. The default is the one that was named as the groups in training, if any.
    copies : {"auto", "together", "apart"}, default "auto"
        Whether identical rows are one case in the intervals, or different cases. "auto" counts them as one, with a
        warning, if there are more than chance would give among the columns' few values. "apart" also takes rows that
        equal those of training for different cases.
    rng : int, numpy.random.Generator or None, default 0
        The seed of the intervals; no estimate depends on it. None takes a fresh one, which the result keeps as `seed`.

    Returns
    -------
    Validation
        A mapping from each measure to its `Score`, with the `subgroups` and their `decision_rates`, each `difference`,
        the `drift`, and the calibration and decision curves. Print it for a summary.

    Raises
    ------
    ValueError, TypeError
        For bad input, such as a column that is missing or a label that the model does not know. Also for rows
        of training on which the score would be optimistic, as the Notes tell.

    Warns
    -----
    EstimateWarning
        If there are too few rows to tell much (under 100 of some class, or under 50 of a quantity) or under 20 groups,
        if some were used in training, if many are unlike any in training or a column has drifted strongly, if `against`
        ranks the rows backwards, or if the model's file lacks what some figure needs.

    See Also
    --------
    fastboot.explain : Say what each column does in the model.
    fastboot.report.write_report : Write the result as a page.

    Notes
    -----
    `against` is scored at this model's costs and for its positive class. It may be:

    Another `Model`
        `X` must hold its columns too. It decides by its own rule, and is compared by every measure that can judge it.
    Probabilities, of the positive class or with a column for each class
        They are decided by this model's rule or, if this model has no probabilities, by the least expected cost. They
        are compared by every measure. With two classes, any numbers that all lie from 0 to 1 are read this way.
    Scores with values outside 0 to 1, such as a credit bureau's
        They are compared by measures of ranking only. A higher score must mean that the positive class is likelier,
        so negate one that runs the other way. A missing score is refused, and so is a code for one, such as 9999.
    Labels, as text or, with more than two classes, as numbers
        They are the decisions, and are compared by measures of decisions only.
    Predicted values of a quantity, or each row's expected total for its own exposure
        They are compared by every measure.
    Risks of the event by the horizon
        They are compared by every measure but the integrated Brier score, which needs whole curves.

    The intervals come from the Bayesian bootstrap, which gives each row or group a random weight. They hold for this
    model on new rows like these. No interval or p-value is corrected for there being several measures or subgroups.

    **Rows of training** are known again by a digest in the model, and in an `against` that is a `Model`:

    - If the model has so few parameters that its optimism is under a standard error, all rows are scored. So
      they are up to two standard errors, if its heuristic shrinkage factor is 0.9 or more.
    - Otherwise, if enough new rows are among them, a random two thirds of those are scored, and no others.
    - Otherwise they are refused.

    Rows that `Model.recalibrate` used are known too. They are left out if enough others remain. Otherwise they are
    scored with a warning, as their calibration is right by construction. Drift is measured against the latest of them.

    The digest cannot tell one row, so it finds an overlap only from about a fifth of 200 rows, or a twelfth of 1,000.
    Where the columns have so few values that most new rows equal old ones, it knows only the whole table. It does not
    know rows that were edited, or rounded to a few digits. Files of formats 1 and 2 hold no digest.

    A measure function of your own that has no `sample_weight` argument is called about 1,000 times on all rows, which
    is slow on a long table. A long table of a few very large groups is slow too.

    A model file of format 1 holds no summary of training, and mostly no costs. Its model gets no drift, and without
    costs its "cost" is NaN.

    Examples
    --------
    Judge a model on later loans, in each kind of housing, and against a model of age alone:

    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=4000)
    >>> X, y = loans.X, loans.y
    >>> linear = fb.Learner(fb.Network(hidden=()))
    >>> model = fb.fit(X[:2000], y[:2000], linear)
    >>> simpler = fb.fit(X[:2000][["age"]], y[:2000], linear)
    >>> checked = fb.validate(model, X[2000:], y[2000:], ["auc", "brier"], by="housing", against=simpler)
    >>> checked["auc"].interval[0] > 0.7
    True
    >>> checked.difference("auc").p_value < 0.05
    True
    >>> list(checked.subgroups["housing"])
    ['family', 'own', 'rent', '(missing)']
    >>> rates = checked.decision_rates["housing"]
    >>> rates.favourable, rates["rent"].ratio_interval[0] > 0.8
    ('repaid', True)
    >>> checked.drift["income"] < 0.1
    True
    """
    _require_model_or_predictions(model)
    seed, columns, about = seed_from(rng), Columns(X), AboutY(exposure, horizon, task, costs, positive)
    named = NamedColumns(
        X, y=y, model=model, against=against, sample_weight=sample_weight, groups=groups, exposure=exposure
    )
    positions = column_positions(by, columns)
    extra = [*positions.values(), *map(columns.names.index, named.names.values())]
    if isinstance(model, Model):
        judged = judged_model(model, columns, named, about, extra)
    else:
        judged = judged_predictions(columns, named, about)
    judged, related, row_warnings = with_related_rows(judged, columns, named.vectors["groups"], copies)
    first, rule = own_predictions(judged, named.vectors["model"])
    fitted, outcome = judged.model, rule.outcome

    by_name, spellings = chosen_measures(fitted, rule, first, measures)
    undefined = undefined_measures(
        outcome, by_name, judged.targets, judged.weights, are_defaults=measures is None
    )
    comparator, other = None, None
    if isinstance(against, Model):
        comparator, other = _other_model(against, outcome, first.predictions, X, columns, extra)
    elif against is not None:
        comparator = array_as_comparator(named.vectors["against"], rule, first.predictions)
    unscorable = unscorable_measures(fitted, by_name, first, comparator) | undefined

    rows, omissions, is_apparent = _scored_rows(judged, other, first.predictions, copies)
    splits = {name: split_rows(columns, position, rows) for name, position in positions.items()}
    by_model = (first.predictions, comparator.predictions) if comparator else (first.predictions,)
    sample = ScoredSample(by_model, related.groups, outcome).take(rows)
    model_alone = ScoredSample(sample.by_model[:1], sample.groups, outcome)
    target = fitted._outcome_name(y) if fitted else getattr(y, "name", None)
    rates = decision_rates(model_alone, splits, favourable, reference, target, "decisions" in first.gives)
    performance = score_sample(sample, by_name, seed, unscorable)
    subgroups = {
        column: score_subgroups(model_alone, split, by_name, seed, unscorable)
        for column, split in splits.items()
    }

    drifted = _drifted(judged, rows, sample)
    row_warnings += [*_duplicate_warnings(related), *score_warnings(sample, performance), *drifted.warnings]
    warn_of_estimates(serious_first([*omissions, *row_warnings]))
    # These were given as the features were read.
    range_warnings = fitted._ranges.warnings(judged.features.values) if fitted else []
    expected = expected_score(fitted, first.predictions) if fitted else None
    calibration = _APPARENT if is_apparent else ""
    if not is_apparent and first.gives != {"decisions"}:
        calibration = describe_calibration(model_alone, performance.model, seed)
    return Validation(
        scores=performance.model,
        against=performance.comparator,
        expected=expected,
        subgroups=subgroups,
        decision_rates=rates,
        drift={name: drift.psi for name, drift in drifted.columns.items()},
        score_drift=None if drifted.score is None else drifted.score.psi,
        n_rows=columns.n_rows,
        n_scored=len(rows),
        n_groups=None if related.as_given.groups is None else sample.n_units,
        n_copies=related.n_copies,
        task=outcome.task,
        classes=outcome.rows_by_class(judged.targets[rows]) or None,
        positive=outcome.positive_label,
        threshold=rule.threshold,
        horizon=outcome.horizon if isinstance(outcome, Survival) else None,
        seed=seed,
        warnings=tuple(serious_first([*omissions, *range_warnings, *row_warnings])),
        _model=fitted,
        _rule=rule,
        _features=judged.features.without_source().take(rows) if judged.has_columns else None,
        _sample=sample,
        _spellings=spellings,
        _differences=performance.differences,
        _comparator_has_probabilities=comparator is not None and "probabilities" in comparator.gives,
        _drifts=drifted.columns,
        _score_drift=drifted.score,
        _findings=(how_good(by_name, performance, expected, outcome.skill[0]), calibration, drifted.finding),
    )


def _require_model_or_predictions(model: Any) -> None:
    if isinstance(model, Model | str) or (
        hasattr(model, "__len__") and not isinstance(model, Mapping | Fits)
    ):
        return
    hint = "; pass its .model" if isinstance(getattr(model, "model", None), Model) else ""
    raise InputTypeError(
        f"model must be a Model, from fit or load, or a prediction for each row, got a {type(model).__name__}{hint}"
    )


class _Predicted(NamedTuple):
    """A model, with the rows as it codes them and its predictions of them."""

    model: Model
    features: Features
    scores: Doubles


def _other_model(
    against: Model, outcome: Outcome, like: Predictions, X: TableLike, columns: Columns, extra: list[int]
) -> tuple[Comparator, _Predicted]:
    require_same_outcome(against, outcome)
    try:
        features = read_features(against, columns, extra)
        scores = against._scores(features)
        return model_as_comparator(against, features, scores, like, X), _Predicted(against, features, scores)
    except ValueError as error:
        raise InputError(f"for against, {error}") from None


def _scored_rows(
    judged: Judged, other: _Predicted | None, predictions: Predictions, copies: str
) -> tuple[Indices, tuple[str, ...], bool]:
    """Those that neither model has seen; warnings of all that were left out; and whether they recalibrated it."""
    rows, omissions, is_apparent = np.flatnonzero(judged.weights), judged.omissions, False
    if copies == APART:
        return rows, omissions, is_apparent
    models = {}
    if judged.model is not None and judged.scores is not None:
        models["the model"] = _Predicted(judged.model, judged.features, judged.scores)
    if other is not None:
        models["the model given as against"] = other
    for name, (model, features, scores) in models.items():
        rows, overlap_warnings = unseen_rows(model, name, features, scores, predictions, rows)
        rows, refitted, are_kept = not_recalibrated_on(model, name, features, judged.targets, rows)
        omissions += (*overlap_warnings, *refitted)
        is_apparent |= are_kept and model is judged.model
    return rows, omissions, is_apparent


class _Drifted(NamedTuple):
    columns: dict[str, Drift]
    score: Drift | None
    warnings: list[str]
    finding: str


def _drifted(judged: Judged, rows: Indices, sample: ScoredSample) -> _Drifted:
    """Only a model knows the rows that it was trained on."""
    if (model := judged.model) is None or judged.scores is None:
        return _Drifted({}, None, [], "")
    of_columns = column_drifts(model, judged.features.values[rows], sample.weights, sample.groups)
    headlines, since = model._rule.outcome.headline(judged.scores)[rows], reference_name(model)
    of_score = score_drift(model, headlines, sample.weights, sample.groups)
    warnings = [*drift_warnings(of_columns, lacks_costs(model), since)]
    return _Drifted(of_columns, of_score, warnings, how_drifted(of_columns, of_score, since))


def _duplicate_warnings(rows: Rows) -> list[str]:
    if rows.duplicates is None:
        return []
    result = "the intervals count each row and its duplicates as one case"
    if not rows.duplicates.is_within(rows.groups):
        result = "they cannot all be counted as one case, so the intervals are too narrow"
    return rows.duplicates.warnings(rows.outcome, rows.targets, result)
