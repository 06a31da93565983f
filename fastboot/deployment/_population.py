"""The rows on which a binned card is fitted and described, with the model's predictions and any outcomes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._cells import name_key
from fastboot._data import Columns, Features, TableLike, exposure_of
from fastboot._model import Model, read_labelled, read_weights
from fastboot._outcomes import Rate, read_exposure
from fastboot.deployment._scales import CardScale, OddsScale
from fastboot.deployment._simulation import correlated_rows
from fastboot.exceptions import InputError
from fastboot.measures import score


class Population(NamedTuple):
    """`scores` are the model's. `weights` (n_rows,) include any exposure, and have a mean of 1."""

    features: Features
    scores: Doubles
    weights: Doubles
    has_exposure: bool = False

    @classmethod
    def simulated(cls, model: Model, n_rows: int, like: Features | None) -> Population:
        features = model._perturber.features(correlated_rows(model, n_rows), like)
        return cls(features, model._scores(features), np.ones(len(features)))

    @classmethod
    def given(cls, model: Model, X: TableLike, sample_weight: Any, exposure: Any) -> Population:
        features, columns = model._features(X), Columns(X)
        weights = read_weights(model, columns, sample_weight)
        if exposure is not None or has_exposure_column(model, X):
            exposure = exposure_of(X, exposure, model._coding, model._rule.outcome)
            weights = weights * read_exposure(exposure, len(features))
        if not weights.any():
            raise InputError("no row of X has any weight or exposure")
        return cls(features, model._scores(features), weights / weights.mean(), exposure is not None)


def has_exposure_column(model: Model, X: Any) -> bool:
    """A rate needs no exposure, so rows may lack that of training. X may be one row, as a mapping or a series."""
    if (name := model._coding.exposure_column) is None:
        return False
    names = X.keys() if hasattr(X, "keys") else Columns(X).names
    return name_key(name) in {name_key(str(other)) for other in names}


class Observed(NamedTuple):
    """(n_rows,) what the card predicts, as it turned out, and the weights under which its mean is fair."""

    values: Doubles
    weights: Doubles
    warnings: tuple[str, ...] = ()

    @classmethod
    def read(
        cls,
        model: Model,
        scale: CardScale,
        rows: Population,
        X: TableLike,
        y: Any,
        sample_weight: Any,
        exposure: Any,
    ) -> Observed:
        targets, weights, warnings = read_labelled(model, Columns(X), y, sample_weight, exposure)
        outcome = scale.outcome
        if isinstance(scale, OddsScale):
            # Censored times become two classes at the horizon, weighted by the inverse probability of censoring.
            costs = model._row_costs(rows.features)
            two_classes = model._rule.averaged(targets, rows.scores[None], weights, costs)
            return cls(1.0 * (two_classes.y == scale.bad), two_classes._weights[0], warnings)
        if isinstance(outcome, Rate):
            weights = weights * targets["exposure"]
        return cls(outcome.observed(targets), weights, warnings)

    def measure(self, name: str, scale: CardScale, predictions: Doubles) -> float:
        """The values may be the model's predictions, which gives the measure to expect if the model is right."""
        values, weights = self.values, self.weights
        if isinstance(scale, OddsScale):
            weights = np.concatenate([weights * (1 - values), weights * values])
            events, counts = np.repeat([0, 1], len(values)), weights > 0
            if len(np.unique(events[counts])) < 2:
                return np.nan
            return score(name, events[counts], np.tile(predictions, 2)[counts], sample_weight=weights[counts])
        task = scale.outcome.task if isinstance(scale.outcome, Rate) else "auto"
        return score(name, values, predictions, sample_weight=weights, task=task)
