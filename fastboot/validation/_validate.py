"""`validate`: from a model and labelled rows to a `Validation`."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._arrays import VectorLike, group_numbers, without_unit
from fastboot._checks import Seed, seed_from
from fastboot._data import APART, Columns, Rows, TableLike, aligned, headline_scores, related_new_rows
from fastboot._faults import warn
from fastboot._inference import Score, ScoredSample, usual_measures
from fastboot._model import Model, read_labelled, remembered_column
from fastboot._text import serious_first
from fastboot.assessment import read_measures
from fastboot.exceptions import EstimateWarning, InputTypeError
from fastboot.measures import BuiltinMeasure, Measure, MeasureLike, get_measure
from fastboot.validation._answers import other_answers, own_answers, read_features
from fastboot.validation._drift import column_drifts, score_drift
from fastboot.validation._overlap import unseen_rows
from fastboot.validation._result import Validation
from fastboot.validation._scoring import score_sample
from fastboot.validation._subgroups import Subgroup, column_positions, split_rows
from fastboot.validation._verdict import calibration_scores, cautions, findings

_NET_BENEFIT = BuiltinMeasure("net_benefit")
_NO_COSTS = "the model's file, of format 1, did not store its costs"


def validate(
    model: Model,
    X: TableLike,
    y: VectorLike,
    measures: MeasureLike | Iterable[MeasureLike] | None = None,
    *,
    by: str | int | list[str] | list[int] | None = None,
    against: Model | ArrayLike | None = None,
    sample_weight: VectorLike | None = None,
    groups: VectorLike | None = None,
    copies: str = "auto",
    rng: Seed = 0,
) -> Validation:
    """Judge a model on labelled rows that it was not trained on, such as later patients or another site's.

    Nothing is refitted, and the model decides at its own costs and threshold. Beside each measure and its 95% interval,
    the result tells whether the probabilities hold and which columns have drifted since training.

    Parameters
    ----------
    model : Model
        From `fit`, `load` or ``tune(...).model``.
    X : data frame or array of shape (n_rows, n_columns)
        The model's columns, and any others that `by` or `against` needs.
    y : array of shape (n_rows,)
        Each row's class label, which must be one that the model knows, or its quantity. Like each other pandas
        argument, a series is paired with a frame `X` by its index labels. Rows with a code for no value, such as
        -999, are left out with a warning. 1, "1", True and "yes" are one label, if the classes are two of that kind.
    measures : str, callable, Measure or list of them, optional
        What to score, such as ``["auc", "brier"]``. The default is the measure that the model was tuned for, and the
        usual ones for the task. For a model without costs, a plain "net_benefit" is taken at the model's threshold.
    by : str, int or list of them, optional
        Columns of `X` (positions, for an array) whose subgroups are scored apart. They need not be the model's. Each
        value is a subgroup, and a column of over 100 levels is refused. Numbers and dates are cut at their quartiles
        if they take more than 12 values. Missing cells make the subgroup "(missing)", and text that only one or
        two rows hold makes "(rare levels)".
    against : Model, or array of shape (n_rows,) or (n_rows, n_classes), optional
        What to compare the model with on the same rows: another model, probabilities, scores, labels or predicted
        values. The Notes say how each is read.
    sample_weight : array of shape (n_rows,), optional
        Sampling weights: each row is one observation, whatever its weight. A weight of 0 leaves it out, and their
        unit changes nothing. The default is the column of `X` that weighted training at the command line, if any.
    groups : array of shape (n_rows,), optional
        Each row's subject or site. The intervals then take whole groups as independent, and not rows. The default is
        the column of `X` that named them in training at the command line, if any.
    copies : {"auto", "together", "apart"}, default "auto"
        Whether identical rows are one case in the intervals, or different cases. "auto" counts them as one, with a
        warning, if there are more than the coarseness of the columns explains. "apart" also takes rows that equal
        those of training for different cases.
    rng : int, numpy.random.Generator or None, default 0
        The seed of the intervals; no estimate depends on it. None takes a fresh one, which the result keeps as `seed`.

    Returns
    -------
    Validation
        A mapping from each measure to its `Score`, with the `subgroups`, each `difference`, the `drift`, and the
        calibration and decision curves. Print it for a summary.

    Raises
    ------
    ValueError, TypeError
        For bad input, such as a column that is missing or a label that the model does not know. Also for rows
        of training that would flatter the model, as the Notes tell.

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
    Predicted values of a quantity
        They are compared by every measure.

    The intervals come from the Bayesian bootstrap, which gives each row or group a random weight. They hold for this
    model on new rows like these. No interval or p-value is corrected for there being several measures or subgroups.

    **Rows of training** are known again by a digest in the model, and in an `against` that is a `Model`:

    - If the model has so few parameters that they flatter it by less than a standard error, all rows are scored. So
      they are up to two standard errors, if its heuristic shrinkage factor is 0.9 or more.
    - Otherwise, if enough new rows are among them, a random two thirds of those are scored, and no others.
    - Otherwise they are refused.

    The digest cannot tell one row, so it finds an overlap only from about a fifth of 200 rows, or a twelfth of 1,000.
    Where the columns are so coarse that most new rows equal old ones, it knows only the whole table. It does not know
    rows that were edited, or rounded to a few digits. Files of formats 1 and 2 hold no digest.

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
    >>> checked.drift["income"] < 0.1
    True
    """
    if not isinstance(model, Model):
        hint = "; pass its .model" if isinstance(getattr(model, "model", None), Model) else ""
        raise InputTypeError(f"model must be a Model, from fit or load, got a {type(model).__name__}{hint}")
    task, seed, columns = model._rule.task, seed_from(rng), Columns(X)
    asked, texts = read_measures(_default_measures(model) if measures is None else measures, task)
    named = {one.name: _at_own_threshold(model) if one == _NET_BENEFIT else one for one in asked}
    barred = {(0, name): _NO_COSTS for name, one in named.items() if one._reads_costs and _lacks_costs(model)}
    vectors = aligned(X, y=y, against=against, sample_weight=sample_weight, groups=groups)
    y, against, groups = vectors["y"], vectors["against"], vectors["groups"]
    positions = column_positions(by, columns)
    targets, weights, left_out = read_labelled(model, columns, y, vectors["sample_weight"])
    weights = without_unit(weights)
    extra = list(positions.values())

    features = read_features(model, columns, extra)
    scores = model._scores(features)
    given, related = Rows(task, targets, _groups(model, columns, groups)), list[str]()
    joined, weights = related_new_rows(given, columns, features, weights, copies, related)
    rows, answers = np.flatnonzero(weights), [own_answers(model, features, scores, targets, weights)]
    judged_models = {"the model": (model, features, scores)}
    if against is not None:
        other = other_answers(against, model, answers[0], columns, extra)
        answers.append(other.answers)
        barred |= {(1, name): reason for (_, name), reason in barred.items()}
        barred |= {(1, name): other.lacks for name, one in named.items() if not one.needs <= other.gives}
        if other.read is not None:
            judged_models["the model given as against"] = (against, *other.read)
    omissions = left_out
    for whose, (whom, its_features, its_scores) in judged_models.items() if copies != APART else ():
        rows, warnings = unseen_rows(whom, whose, its_features, its_scores, answers[0], rows)
        omissions += warnings
    splits = {name: split_rows(columns, position, rows) for name, position in positions.items()}
    cases = ScoredSample(tuple(answers), joined.groups).take(rows)

    judged, alone = score_sample(cases, named, seed, barred), ScoredSample(cases.by_model[:1], cases.groups)
    subgroups = {
        column: {name: _subgroup(alone.take(some), named, seed, barred) for name, some in split.items()}
        for column, split in splits.items()
    }
    drifts = column_drifts(model, features.values[rows], cases)
    of_score = score_drift(model, headline_scores(scores, task)[rows], cases)
    calibration = calibration_scores(alone, judged.model, seed)
    stored = model._provenance
    expected = None
    if stored.measure is not None and stored.estimate is not None:
        expected = Score(
            stored.measure, stored.estimate, stored.interval, None if stored.interval else "none was stored"
        )
    notes = (
        *omissions,
        *related,
        *_copy_remarks(joined),
        *cautions(cases, judged, drifts, lacks_costs=_lacks_costs(model)),
    )
    for note in serious_first(notes):
        warn(note, EstimateWarning)
    return Validation(
        scores=judged.model,
        against=judged.comparator,
        expected=expected,
        subgroups=subgroups,
        drift={name: one.psi for name, one in drifts.items()},
        score_drift=None if of_score is None else of_score.psi,
        n_rows=columns.n_rows,
        n_scored=len(rows),
        n_groups=None if joined.as_given.groups is None else cases.n_units,
        n_copies=joined.n_copies,
        task=task.name,
        classes=_class_counts(cases),
        positive=model.positive,
        threshold=model.threshold,
        seed=seed,
        # Those of the ranges were said as the rows were read.
        warnings=tuple(
            serious_first([*omissions, *model._ranges.warnings(features.values), *notes[len(omissions) :]])
        ),
        _model=model,
        _cases=cases,
        _measures=named,
        _texts=texts,
        _differences=judged.differences,
        _other_has_probabilities=against is not None and "probabilities" in other.gives,
        _drifts=drifts,
        _score_drift=of_score,
        _findings=findings(cases, named, judged, expected, calibration, drifts, of_score),
    )


def _groups(model: Model, columns: Columns, groups: Any) -> NDArray[np.int32] | None:
    """Those that are given, or else training's column of subjects, if it tells these rows apart."""
    if groups is None:
        with suppress(TypeError, ValueError):
            return group_numbers(remembered_column(columns, model._coding.group_column), columns.n_rows)
    return group_numbers(groups, columns.n_rows)


def _copy_remarks(rows: Rows) -> list[str]:
    if rows.duplicates is None:
        return []
    outcome = "the intervals count each row and its copies as one case"
    if not rows.duplicates.is_within(rows.groups):
        outcome = "they cannot all be counted as one case, so the intervals are too narrow"
    return rows.duplicates.warnings(rows.task, rows.targets, outcome)


def _lacks_costs(model: Model) -> bool:
    """Format 1 never held summaries, and costs only where the rule needed them; otherwise they load as equal."""
    task = model._rule.task
    return bool(task.n_classes) and task.has_equal_costs and not model._provenance.summaries


def _at_own_threshold(model: Model) -> Measure:
    """Without costs, the threshold is all that says what a false alarm is worth."""
    threshold = model.threshold
    if model._rule.task.has_equal_costs and threshold is not None and 0 < threshold < 1:
        return BuiltinMeasure("net_benefit", (threshold,))
    return _NET_BENEFIT


def _default_measures(model: Model) -> list[Measure]:
    task, probabilistic = model._rule.task, model._rule.probabilistic
    measures = usual_measures(task, probabilistic)
    if task.n_classes == 2 and (probabilistic or not task.has_equal_costs):
        measures.append(_NET_BENEFIT)
    # A user's own function is stored only by its name, and the size of networks is no matter of rows.
    with suppress(ValueError):
        if (name := model._provenance.measure) and "networks" not in (tuned_for := get_measure(name)).needs:
            tuned_for.check(task.name, probabilistic=probabilistic)
            measures.insert(0, tuned_for)
    return measures


def _class_counts(cases: ScoredSample) -> dict[Any, int] | None:
    if not (n_classes := cases.predictions.n_classes):
        return None
    return dict(
        zip(
            cases.predictions.classes.tolist(),
            np.bincount(cases.predictions.y, minlength=n_classes).tolist(),
            strict=True,
        )
    )


def _subgroup(
    cases: ScoredSample, measures: dict[str, Measure], seed: int, barred: dict[tuple[int, str], str]
) -> Subgroup:
    return Subgroup(
        score_sample(cases, measures, seed, barred).model.values(), len(cases.weights), _class_counts(cases)
    )
