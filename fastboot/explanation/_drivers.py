"""The columns that move a model's answer most, for the summary of `tune`.

That has only the training rows to go by, on which importance would also count what the model has overfitted. How far
a shuffle moves the answer needs no outcomes, and is as true of those rows as of any.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastboot._data import Dataset, Doubles, Features
from fastboot._parallel import Execution
from fastboot.engine import Model
from fastboot.explanation._effects import AVERAGED_ROWS, effects_of
from fastboot.explanation._importance import donors_within, shuffled_answers
from fastboot.explanation._result import Explanation

_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 50, 1000, 50_000
# An estimator runs on the whole row for each shuffled cell, so its time grows as the square of the columns.
MOST_COLUMNS_OF_AN_ESTIMATOR = 200
_MOST_LEADING, _LEAST_OF_THE_FIRST = 3, 0.1


def _distance(first: Doubles, second: Doubles) -> Doubles:
    """(n_rows, n_shuffles). What one class's probability gains the others lose, so their sum counts a move twice."""
    gaps = np.abs(first - second)
    return gaps if gaps.ndim == 2 else gaps.sum(axis=2) / 2


class Movements(NamedTuple):
    """`by_column` has the largest first. `leading` holds the effects of the first few, if any moves the answer."""

    by_column: dict[str, float]
    leading: Explanation | None

    @property
    def names(self) -> list[str]:
        """Those of the leading columns."""
        return list(self.by_column)[: len(self.leading._effects)] if self.leading else []


@dataclass(eq=False)
class Drivers:
    """A sample of the training rows, kept until `movements` are wanted: most callers of `tune` never ask."""

    model: Model
    features: Features
    weights: Doubles

    @classmethod
    def of(cls, model: Model, dataset: Dataset) -> Drivers:
        n_rows = int(np.clip(_MOST_CELLS // len(model.columns), _FEWEST_ROWS, _MOST_ROWS))
        rows = np.random.default_rng(model.seed).permutation(np.flatnonzero(dataset.weights))[:n_rows]
        return cls(model, dataset.features.take(rows), dataset.weights[rows] / dataset.weights[rows].max())

    def __getstate__(self) -> dict[str, Any]:
        """A pickled estimator gets shared, and must not carry whole rows of the table with it."""
        return {"movements": self.movements}

    @cached_property
    def movements(self) -> Movements:
        model, weights = self.model, self.weights
        if len(model.columns) > MOST_COLUMNS_OF_AN_ESTIMATOR and not model._versions.fits[0].terms:
            return Movements({}, None)
        execution = Execution(model._n_threads)
        donors = donors_within(np.zeros(len(weights), np.intp))[: _MOST_ROWS // len(weights)]
        pair_weights = weights[:, None] * weights[donors.T]
        as_given = next(versions := shuffled_answers(model, self.features, donors, execution))
        sizes = [float(np.average(_distance(one, as_given), weights=pair_weights)) for one in versions]
        by_column = dict(sorted(zip(model.columns, sizes, strict=True), key=lambda item: -item[1]))
        least = _LEAST_OF_THE_FIRST * max(sizes)
        names = [name for name, size in by_column.items() if size > least][:_MOST_LEADING]
        return Movements(by_column, self._effects(names, execution) if names else None)

    def _effects(self, names: list[str], execution: Execution) -> Explanation:
        model, n_rows = self.model, len(self.weights)
        return Explanation(
            task=model.task,
            positive=model.positive,
            measure=None,
            importance={},
            n_rows=n_rows,
            n_sampled=n_rows,
            seed=model.seed,
            warnings=(),
            _effects=effects_of(model, self.features, self.weights, execution, names),
            _classes=model.classes.tolist(),
            _probabilistic=model._rule.probabilistic,
            _n_fits=len(model._fitted),
            _n_averaged=min(n_rows, AVERAGED_ROWS),
        )
