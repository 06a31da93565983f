"""A model's fits, made ready to run on many versions of each row."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._backend import Networks, NetworkTerms, Trees, TreeTerms
from fastboot._codes import StopFlag, poll
from fastboot._data import Coding, ColumnSummary, Doubles, Features
from fastboot.engine._background import background_rows
from fastboot.engine._blend import Blend
from fastboot.engine._decoding import with_source
from fastboot.engine._fitted import Fitted
from fastboot.engine._row import needs_source

_ROWS_FOR_TREES = 1024
_CELLS_PER_CALL = 2**20


class OneFit(NamedTuple):
    """`share` is of the whole model. A scikit-learn estimator has no `terms`."""

    share: float
    fitted: Fitted
    terms: NetworkTerms | TreeTerms | None


class Versions:
    def __init__(self, blend: Blend, coding: Coding, summaries: Sequence[ColumnSummary]) -> None:
        self.blend, self.coding, self._summaries = blend, coding, summaries
        self.task, self._needs_source = blend.heaviest.fitted.task, needs_source(blend)
        self.fits = [
            OneFit(share / len(fitted), fitted[b : b + 1], terms)
            for _, share, fitted in blend.members
            for b, terms in enumerate(self._terms(fitted))
        ]

    def _terms(self, fitted: Fitted) -> Sequence[NetworkTerms | TreeTerms | None]:
        if isinstance(ensemble := fitted.ensemble, Networks):
            return list(NetworkTerms.of_each(ensemble, self.coding))
        if isinstance(ensemble, Trees):
            background = self.background(_ROWS_FOR_TREES)
            return [TreeTerms(ensemble, b, background) for b in range(len(fitted))]
        return [None] * len(fitted)

    def background(self, n_rows: int) -> Doubles:
        """There are none if the model has no summaries."""
        if not self._summaries:
            return np.empty((0, len(self.coding.columns)))
        return background_rows(self._summaries, n_rows)

    def features(self, values: Doubles, like: Any) -> Features:
        """Made-up rows. `like` is the `source` of the rows that they were made from."""
        return with_source(values, self.coding, like) if self._needs_source else Features(values, self.coding)

    def swapped(
        self, features: Features, columns: NDArray[np.int32], others: Doubles, stop: StopFlag
    ) -> Iterator[tuple[float, Doubles]]:
        """Yield each fit's share, and its probabilities or values (n_rows, 1 + len(columns), ...).

        First comes the row itself, and then the row with each of its `others` in the column that `columns` gives,
        which never fall.
        """
        for share, fitted, terms in self.fits:
            poll(stop)
            if terms:
                yield share, fitted.rule.scores(terms.swaps(features.values, columns, others))
            else:
                yield share, self._swapped_in_full(fitted, features, columns, others, stop)

    def _swapped_in_full(
        self, fitted: Fitted, features: Features, columns: NDArray[np.int32], others: Doubles, stop: StopFlag
    ) -> Doubles:
        """Many versions go in each call, as a call of an estimator can cost as much as a thousand rows."""
        rows = features.values
        columns, others = np.append(0, columns), np.column_stack([rows[:, 0], others])
        step, parts = max(_CELLS_PER_CALL // rows.size, 1), []
        for first in range(0, len(columns), step):
            some = columns[first : first + step]
            values = rows[:, None].repeat(len(some), axis=1)
            values[:, np.arange(len(some)), some] = others[:, first : first + step]
            scores = fitted.average(self.features(values.reshape(-1, rows.shape[1]), features.source), stop)
            parts.append(scores.reshape(*values.shape[:2], *scores.shape[1:]))
        return np.concatenate(parts, axis=1)
