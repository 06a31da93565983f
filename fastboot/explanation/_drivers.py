"""The columns that move a model's answer most, for the summary of `tune`.

That has only the training rows to go by, on which importance would also count what the model has overfitted. How far
the answer moves between two random values of a column needs no outcomes, and is as true of those rows as of any.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._codes import StopFlag
from fastboot._data import Dataset, Features
from fastboot._model import Model, needs_source
from fastboot._parallel import Execution
from fastboot._training import Fitted
from fastboot.explanation._effects import effects_of
from fastboot.explanation._result import Explanation

# Values are drawn from many rows, so that a rare one is seen, and are tried in a few.
_KEPT_ROWS, _KEPT_CELLS = (200, 20_000), 2_000_000
_TRIED_ROWS, _TRIED_CELLS = (50, 500), 25_000
_FEWEST_PAIRS, _ROWS_PER_BATCH = 2000, 25
# An estimator runs on the whole row for each changed cell, so its time grows as the square of the columns.
MOST_COLUMNS_OF_AN_ESTIMATOR, _FITS_OF_AN_ESTIMATOR, _CELLS_OF_AN_ESTIMATOR = 200, 4, 5000
_MOST_LEADING, _LEAST_OF_THE_FIRST = 3, 0.1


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
        features = dataset.features if needs_source(model._fitted) else dataset.features.without_source()
        return cls(model, features.take(rows))

    def __getstate__(self) -> dict[str, Any]:
        """A pickled estimator gets shared, and must not carry whole rows of the table with it."""
        return {"movements": self.movements}

    @cached_property
    def movements(self) -> Movements:
        model, n_cells = self.model, _TRIED_CELLS
        if isinstance(model._fitted, Fitted) and not model._versions.fits[0].terms:
            if len(model.columns) > MOST_COLUMNS_OF_AN_ESTIMATOR:
                return Movements({}, None)
            model = replace(model, _fitted=model._fitted[:_FITS_OF_AN_ESTIMATOR])
            n_cells = _CELLS_OF_AN_ESTIMATOR
        execution = Execution(model._n_threads)
        n_rows = int(np.clip(n_cells // len(model.columns), *_TRIED_ROWS))
        sizes = _mean_moves(model, self.features, n_rows, execution).tolist()
        by_column = dict(sorted(zip(model.columns, sizes, strict=True), key=lambda item: -item[1]))
        least = _LEAST_OF_THE_FIRST * max(sizes)
        names = [name for name, size in by_column.items() if size > least][:_MOST_LEADING]
        return Movements(by_column, _effects(model, self.features, names, execution) if names else None)


def _unlike_pairs(cells: Doubles, n_pairs: int, rng: np.random.Generator) -> tuple[Doubles, float]:
    """(n_pairs, 2) random cells that differ, and the chance that two do. Equal ones would move nothing."""
    pairs = rng.choice(cells, (max(2 * len(cells), _FEWEST_PAIRS), 2))
    differ = (pairs[:, 0] != pairs[:, 1]) & ~np.isnan(pairs).all(axis=1)
    return np.resize(pairs[differ] if differ.any() else pairs, (n_pairs, 2)), float(differ.mean())


def _mean_moves(model: Model, features: Features, n_rows: int, execution: Execution) -> Doubles:
    """(n_columns,), each tried in `n_rows` rows."""
    rng, versions = np.random.default_rng(model.seed), model._versions
    features = versions.unpooled(features)
    given = model._coding.as_given(features.values)
    pairs, chances = zip(*(_unlike_pairs(cells, n_rows, rng) for cells in given.T), strict=True)
    values, columns = np.hstack(pairs), np.arange(len(pairs), dtype=np.int32).repeat(2)

    def work(start: int, stop: int, flag: StopFlag) -> Doubles:
        rows = features.take(np.arange(start, stop) % len(features))
        each = versions.swapped(rows, columns, values[start:stop], flag)
        answers = sum((share * scores for share, scores in each), np.zeros(()))
        gaps = np.abs(answers[:, 1::2] - answers[:, 2::2])
        # What one class's probability gains the others lose, so their sum counts each move twice.
        return gaps if gaps.ndim == 2 else gaps.sum(axis=2) / 2

    batch = _ROWS_PER_BATCH if versions.fits[0].terms else n_rows
    return execution.gather(work, n_rows, batch).mean(axis=0) * chances


def _effects(model: Model, features: Features, names: list[str], execution: Execution) -> Explanation:
    n_rows = len(features)
    effects = effects_of(model, features, np.ones(n_rows), execution, names)
    return Explanation._of(
        model, effects, n_rows, measure=None, importance={}, n_rows=n_rows, seed=model.seed, warnings=()
    )
