"""What `validate` judges: a model's predictions of the rows, or anyone's that are given in its place."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles, row_weights, without_unit
from fastboot._data import (
    Coding,
    Columns,
    Features,
    NamedColumns,
    Rows,
    read_dataset,
    related_new_rows,
    with_censoring_strata,
)
from fastboot._model import Model, read_features, read_groups, read_labelled
from fastboot._outcomes import Costs, Horizon, Survival, read_targets, require_follow_up
from fastboot._quiet import ignoring
from fastboot.exceptions import DataWarning, InputError
from fastboot.measures import Predictions, Rule
from fastboot.validation._comparator import Comparator, array_as_comparator


class Judged(NamedTuple):
    """`model` and its `scores` are None for predictions that were given. `omissions` warn of how `y` was read."""

    model: Model | None
    scores: Doubles | None
    rule: Rule
    features: Features
    targets: Array
    weights: Doubles
    omissions: tuple[str, ...]
    # If X has none that can be used, the `features` are the rows' numbers.
    has_columns: bool = True


class AboutY(NamedTuple):
    """The arguments that say how to read `y`. A model knows all but the first two."""

    exposure: Any
    horizon: Horizon
    task: str
    costs: Costs
    positive: Any


def judged_model(
    model: Model, columns: Columns, named: NamedColumns, about: AboutY, extra: Collection[int]
) -> Judged:
    # New rows may code their events in another way than training did.
    has_idle_positive = about.positive is not None and model.horizon is None
    if about.task not in ("auto", model.task) or about.costs is not None or has_idle_positive:
        raise InputError("task, costs and positive are for predictions that are given; a model has its own")
    rule, vectors = model._rule, named.vectors
    targets, weights, omissions = read_labelled(
        model, columns, vectors["y"], vectors["sample_weight"], about.exposure, about.positive
    )
    if about.horizon is not None:
        rule = replace(rule, outcome=model._survival("horizon").at_horizon(about.horizon))
    if isinstance(rule.outcome, Survival):
        require_follow_up(targets[weights > 0], rule.outcome.horizon, "the time of these rows")
    features = read_features(model, columns, extra)
    return Judged(model, model._scores(features), rule, features, targets, without_unit(weights), omissions)


def judged_predictions(columns: Columns, named: NamedColumns, about: AboutY) -> Judged:
    y, weights = named.vectors["y"], row_weights(named.vectors["sample_weight"], columns.n_rows)
    settings = about._asdict() | {"exposure": named.vectors["exposure"]}
    outcome, targets = read_targets(y, columns.n_rows, weights=weights, **settings)
    if isinstance(outcome, Survival) and about.horizon is None:
        raise InputError("horizon must say by what time these are the risks, got None")
    cautions = tuple(outcome.warnings(targets)) if isinstance(outcome, Survival) else ()
    # The columns show only which rows are related, and what censoring depends on. Those that give y away must go.
    index = np.arange(columns.n_rows, dtype=np.float64)[:, None]
    features, has_columns = Features(index, Coding.learn(index)), False
    with suppress(InputError), ignoring(DataWarning):
        features, has_columns = read_dataset(named.inputs(), y, **settings, purpose="judge").features, True
    weights = without_unit(weights * outcome.is_informative(targets))
    return Judged(
        None, None, Rule.of("auto", outcome, True), features, targets, weights, cautions, has_columns
    )


def with_related_rows(
    judged: Judged, columns: Columns, groups: Any, copies: str
) -> tuple[Judged, Rows, list[str]]:
    """With strata of censoring, and no weight on oversampled rows. Also the rows with their groups, and warnings."""
    outcome, targets, warnings = judged.rule.outcome, judged.targets, list[str]()
    if judged.has_columns:
        targets = with_censoring_strata(outcome, targets, judged.features, judged.weights)
    given = Rows(outcome, targets, read_groups(judged.model, columns, groups))
    related, weights = related_new_rows(given, columns, judged.features, judged.weights, copies, warnings)
    return judged._replace(targets=targets, weights=weights), related, warnings


def own_predictions(judged: Judged, given: Any) -> tuple[Comparator, Rule]:
    """The model's, or else those that were `given`; and the rule that reads them."""
    rule, outcome = judged.rule, judged.rule.outcome
    if judged.scores is not None:
        return Comparator(_predictions(judged, judged.scores)), rule
    null = outcome.null_prediction(judged.targets, judged.weights)
    like = _predictions(judged, np.broadcast_to(null, (len(judged.targets), *outcome.prediction_shape)))
    first = array_as_comparator(given, rule, like, "model")
    return first, replace(rule, probabilistic=not outcome.decision or "probabilities" in first.gives)


def _predictions(judged: Judged, scores: Doubles) -> Predictions:
    rule = judged.rule
    predictions = rule.averaged(
        judged.targets, scores[None], judged.weights, judged.features.costs(rule.outcome)
    )
    if rule.outcome.is_categorical and rule.probabilistic:
        # The probabilities as `predict_proba` gives them, to the last bit, unless only their logits keep their order.
        return predictions.replace(scores=scores[None])
    return predictions
