"""The drivers of a model, for the summary of `tune`: the columns that change its prediction most.

A column's size is the mean absolute change in the prediction between two random values of that column. `tune` has only
the training rows, on which permutation importance would also count what the model has overfitted. This measure needs
no outcomes, and so is as true of those rows as of any.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._codes import StopFlag
from fastboot._data import Dataset, Features
from fastboot._model import Model
from fastboot._parallel import Execution
from fastboot.explanation._effects import effects_of
from fastboot.explanation._result import Explanation

# Values are drawn from many rows, so that a rare one is seen, and are tried in a few.
_KEPT_ROWS, _KEPT_CELLS = (200, 20_000), 2_000_000
_TRIED_ROWS, _TRIED_CELLS = (50, 500), 25_000
_FEWEST_PAIRS, _ROWS_PER_BATCH = 2000, 256
# An estimator runs on the whole row for each changed cell, so its time grows as the square of the columns.
MOST_COLUMNS_OF_AN_ESTIMATOR, _FITS_OF_AN_ESTIMATOR, _CELLS_OF_AN_ESTIMATOR = 200, 4, 5000
# A leading column must have this share of the largest size.
_MOST_LEADING, _LEADING_SHARE = 3, 0.1


class Movements(NamedTuple):
    """`by_column` has each column's size, the largest first. `leading` has the effects of the first few, if any."""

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

    @classmethod
    def of(cls, model: Model, dataset: Dataset) -> Drivers:
        rng = np.random.default_rng(model.seed)
        n_rows = int(np.clip(_KEPT_CELLS // len(model.columns), *_KEPT_ROWS))
        if dataset.is_weighted:
            # Drawn by weight, so that all later steps can count rows alike. Four draws a row leave few out.
            shares = dataset.weights / dataset.weights.sum()
            rows = rng.choice(dataset.n_rows, min(n_rows, 4 * dataset.n_rows), p=shares)
        else:
            rows = rng.permutation(dataset.n_rows)[:n_rows]
        features = dataset.features if model._blend.needs_source else dataset.features.without_source()
        return cls(model, features.take(rows))

    def __getstate__(self) -> dict[str, Any]:
        """A pickled estimator gets shared, and must not carry whole rows of the table with it."""
        return {"movements": self.movements}

    @cached_property
    def movements(self) -> Movements:
        model, n_cells = self.model, _TRIED_CELLS
        if model._blend.is_black_box:
            if len(model.columns) > MOST_COLUMNS_OF_AN_ESTIMATOR:
                return Movements({}, None)
            model = model._with_fits(model._blend.first(_FITS_OF_AN_ESTIMATOR))
            n_cells = _CELLS_OF_AN_ESTIMATOR
        execution = Execution(model._n_threads)
        n_rows = int(np.clip(n_cells // len(model.columns), *_TRIED_ROWS))
        sizes = _mean_changes(model, self.features, n_rows, execution).tolist()
        by_column = dict(sorted(zip(model.columns, sizes, strict=True), key=lambda item: -item[1]))
        least = _LEADING_SHARE * max(sizes)
        if not (names := [name for name, size in by_column.items() if size > least][:_MOST_LEADING]):
            return Movements(by_column, None)
        effects = effects_of(model, self.features, np.ones(len(self.features)), execution, names)
        return Movements(by_column, Explanation._of(model, effects, len(self.features), model.seed))


def _unequal_pairs(cells: Doubles, n_pairs: int, rng: np.random.Generator) -> tuple[Doubles, float]:
    """(n_pairs, 2) random cells that differ, and the chance that two do. Equal ones would change nothing."""
    pairs = rng.choice(cells, (max(2 * len(cells), _FEWEST_PAIRS), 2))
    differ = (pairs[:, 0] != pairs[:, 1]) & ~np.isnan(pairs).all(axis=1)
    return np.resize(pairs[differ] if differ.any() else pairs, (n_pairs, 2)), float(differ.mean())


def _mean_changes(model: Model, features: Features, n_rows: int, execution: Execution) -> Doubles:
    """(n_columns,) the size of each column, which is tried in `n_rows` rows."""
    rng, perturber = np.random.default_rng(model.seed), model._perturber
    features = perturber.unpooled(features)
    given = model._coding.as_given(features.values)
    pairs, chances = zip(*(_unequal_pairs(cells, n_rows, rng) for cells in given.T), strict=True)
    values, columns = np.hstack(pairs), np.arange(len(pairs), dtype=np.int32).repeat(2)

    def work(start: int, stop: int, flag: StopFlag) -> Doubles:
        rows = features.take(np.arange(start, stop) % len(features))
        by_fit = perturber.swapped(rows, columns, values[start:stop], flag)
        predictions = sum((share * scores for share, scores in by_fit), np.zeros(()))
        predictions = model._rule.outcome.probabilities(predictions)
        changes = np.abs(predictions[:, 1::2] - predictions[:, 2::2])
        # What one class's probability gains the others lose, so their sum counts each change twice.
        return changes.sum(axis=2) / 2 if model._rule.outcome.decision else changes

    batch = n_rows if model._blend.is_black_box else _ROWS_PER_BATCH
    return execution.gather(work, n_rows, batch).mean(axis=0) * chances
