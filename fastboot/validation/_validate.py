"""`validate`: from a model and labelled rows to a `Validation`."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastboot._checks import Seed, seed_from
from fastboot._data import (
    Columns,
    Doubles,
    Features,
    Places,
    Rows,
    TableLike,
    VectorLike,
    check_indexes,
    group_numbers,
    headline_scores,
    row_weights,
)
from fastboot._faults import warn
from fastboot._primitives import find_copies
from fastboot.assessment import Score, read_measures, usual_measures
from fastboot.engine import Model, positive_remarks
from fastboot.exceptions import EstimateWarning
from fastboot.measures import BuiltinMeasure, Measure, MeasureLike, get_measure
from fastboot.validation._answers import other_answers, own_answers, read_features
from fastboot.validation._cases import Cases
from fastboot.validation._drift import Drift, drift_of
from fastboot.validation._intervals import judge
from fastboot.validation._result import Validation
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
    """Judge a model on labelled rows that it was not trained on, at its own costs and threshold.

    Nothing is refitted. Each interval holds for this model on new rows like these.

    Parameters
    ----------
    model : Model
        From `fit`, `load` or `tune(...).model`.
    X : data frame or array of shape (n_rows, n_columns)
        The model's columns, and any that `by` or `against` needs.
    y : array of shape (n_rows,)
        The labels, all of which the model must know, or the values.
    measures : measure or list of measures, optional
        Names, `Measure` objects or functions. By default, the usual ones for the task and the one it was tuned for.
    by : str or list of str, optional
        Columns of `X` (positions, for an array) whose subgroups are scored apart. A column of more than 12 numbers
        or dates is cut at its quartiles, and missing cells make the subgroup "(missing)".
    against : Model, or array of shape (n_rows,) or (n_rows, n_classes), optional
        What to compare with, on the same rows: another model, probabilities, predicted values or labels. One column
        is of the positive class. If it has values outside 0 to 1, it only ranks: higher is more likely positive.
    sample_weight : array of shape (n_rows,), optional
        Sampling weights: each row is one observation, whatever its weight. A weight of 0 leaves it out.
    groups : array of shape (n_rows,), optional
        Each row's subject or site. The intervals then take whole groups as independent, and not rows.
    copies : {"auto", "together", "apart"}, default "auto"
        Whether identical rows count as one case in the intervals. "auto" counts them so, with a warning, where there
        are more than the coarseness of the columns explains.
    rng : int, numpy.random.Generator or None, default 0
        The seed of the redraws behind the intervals. No estimate depends on it.

    Returns
    -------
    Validation
        A mapping from measures to their scores, with the subgroups, the differences, the drift and the curves.

    Warns
    -----
    EstimateWarning
        If there are too few events or groups to tell much, or the model's file lacks what some figure needs.

    Examples
    --------
    >>> table = fb.tables.example_table(2000)
    >>> model = fb.fit(table.X[:1000], table.y[:1000])
    >>> checked = fb.validate(model, table.X[1000:], table.y[1000:], ["auc", "brier"])
    >>> low, high = checked["auc"].interval
    """
    if not isinstance(model, Model):
        hint = "; pass its .model" if isinstance(getattr(model, "model", None), Model) else ""
        raise TypeError(f"model must be a Model, from fit or load, got a {type(model).__name__}{hint}")
    task, seed, columns = model._rule.task, seed_from(rng), Columns(X)
    asked, texts = read_measures(_default_measures(model) if measures is None else measures, task)
    named = {one.name: _at_own_threshold(model) if one == _NET_BENEFIT else one for one in asked}
    barred = {(0, name): _NO_COSTS for name, one in named.items() if one._reads_costs and _lacks_costs(model)}
    positions, weights = column_positions(by, columns), row_weights(sample_weight, columns.n_rows)
    rows, extra = np.flatnonzero(weights), list(positions.values())
    splits = {name: split_rows(columns, position, rows) for name, position in positions.items()}

    features = read_features(model, columns, extra)
    scores = model._scores(features)
    answers = [own_answers(model, features, scores, y, weights)]
    if against is not None:
        other = other_answers(against, model, answers[0], columns, extra)
        answers.append(other.answers)
        barred |= {(1, name): reason for (_, name), reason in barred.items()}
        barred |= {(1, name): other.lacks for name, one in named.items() if not one.needs <= other.gives}
    remarks = check_indexes(X=X, y=y, against=against, sample_weight=sample_weight, groups=groups)
    given = Rows(task, answers[0].y, group_numbers(groups, columns.n_rows))
    joined = given.with_copies(copies, features.values, find_copies(features.values, given.targets), weights)
    cases = Cases(tuple(answers), joined.groups).take(rows)

    judged, alone = judge(cases, named, seed, barred), Cases(cases.answers[:1], cases.groups)
    subgroups = {
        column: {name: _subgroup(alone.take(some), named, seed, barred) for name, some in split.items()}
        for column, split in splits.items()
    }
    drifts, score_drift = _drifts(model, features, scores, rows, cases)
    calibration = calibration_scores(alone, judged.own, seed)
    stored = model._provenance
    expected = None
    if stored.measure is not None and stored.estimate is not None:
        expected = Score(
            stored.measure, stored.estimate, stored.interval, None if stored.interval else "none was stored"
        )
    notes = (
        *_copy_remarks(joined),
        *positive_remarks(task, named.values()),
        *cautions(cases, judged, drifts, lacks_costs=_lacks_costs(model)),
    )
    for note in notes:
        warn(note, EstimateWarning)
    return Validation(
        scores=judged.own,
        against=judged.other,
        expected=expected,
        subgroups=subgroups,
        drift={name: one.psi for name, one in drifts.items()},
        score_drift=None if score_drift is None else score_drift.psi,
        n_rows=columns.n_rows,
        n_groups=None if groups is None else cases.n_units,
        n_copies=joined.n_copies,
        task=task.name,
        classes=_class_counts(cases),
        positive=model.positive,
        threshold=model.threshold,
        seed=seed,
        warnings=remarks + notes,
        _model=model,
        _cases=cases,
        _measures=named,
        _texts=texts,
        _differences=judged.differences,
        _other_has_probabilities=against is not None and "probabilities" in other.gives,
        _drifts=drifts,
        _score_drift=score_drift,
        _findings=findings(cases, named, judged, expected, calibration, drifts, score_drift),
    )


def _copy_remarks(rows: Rows) -> list[str]:
    if rows.copying is None:
        return []
    outcome = "the intervals count each row and its copies as one case"
    if not rows.copying.is_within(rows.groups):
        outcome = "they cannot all be counted as one case, so the intervals are too narrow"
    return rows.copying.remarks(rows.task, rows.targets, outcome, "Validate on the original rows")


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


def _class_counts(cases: Cases) -> dict[Any, int] | None:
    if not (n_classes := cases.own.n_classes):
        return None
    return dict(
        zip(cases.own.classes.tolist(), np.bincount(cases.own.y, minlength=n_classes).tolist(), strict=True)
    )


def _subgroup(
    cases: Cases, measures: dict[str, Measure], seed: int, barred: dict[tuple[int, str], str]
) -> Subgroup:
    return Subgroup(
        judge(cases, measures, seed, barred).own.values(), len(cases.weights), _class_counts(cases)
    )


def _drifts(
    model: Model, features: Features, scores: Doubles, rows: Places, cases: Cases
) -> tuple[dict[str, Drift], Drift | None]:
    """Of each column, and of the score."""
    stored, sample = model._provenance, (cases.weights, float(cases.class_observations.sum()))
    of_columns = {
        code.name: drift_of(summary, features.values[rows, at], *sample, levels=code.levels is not None)
        for at, (code, summary) in enumerate(zip(model._coding.columns, stored.summaries, strict=False))
    }
    if stored.score_summary is None:
        return of_columns, None
    headline = headline_scores(scores, model._rule.task)[rows]
    return of_columns, drift_of(stored.score_summary, headline, *sample, levels=False)
