"""Scoring many altered copies of each row, for contributions, importance, effects and extrapolation."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Integers
from fastboot._codes import StopFlag, poll
from fastboot._data import Coding, ColumnCode, Columns, ColumnSummary, Features
from fastboot._families import Terms
from fastboot._model.decoding import with_source
from fastboot._model.shapley.background import background_rows
from fastboot._model.shapley.permutations import Permutations
from fastboot._training import Blend, Fitted

_ROWS_FOR_TREES = 1024
_CELLS_PER_CALL = 2**20


class SingleFit(NamedTuple):
    """`share` is of the whole model. A scikit-learn estimator has no `terms`."""

    share: float
    fitted: Fitted
    terms: Terms | None


class Perturber:
    def __init__(self, blend: Blend, coding: Coding, summaries: Sequence[ColumnSummary]) -> None:
        self.blend, self.coding, self._summaries = blend, coding, summaries
        self.outcome, self._needs_source = blend.heaviest.fitted.outcome, blend.needs_source
        self._fits: list[SingleFit] = []
        self._lock = threading.Lock()

    @property
    def fits(self) -> list[SingleFit]:
        """Taken apart on first use, and only once though many threads ask: `cached_property` does not promise that."""
        background = partial(self.background, _ROWS_FOR_TREES, 0, independent=True)
        with self._lock:
            if not self._fits:
                self._fits = [
                    SingleFit(share / len(fitted), fitted[b : b + 1], terms)
                    for _, share, fitted in self.blend.members
                    for b, terms in enumerate(fitted.ensemble.terms(self.coding, background))
                ]
        return self._fits

    def background(self, n_rows: int, number: int, *, independent: bool = False) -> Doubles:
        """As `background_rows`. There are none if the model has no summaries."""
        if not self._summaries:
            return np.empty((0, len(self.coding.columns)))
        summaries = self._summaries
        if self._needs_source:
            summaries = list(map(_without_pooled, self.coding.columns, summaries))
        return background_rows(self.coding, summaries, n_rows, number, independent=independent)

    def unpooled(self, features: Features) -> Features:
        """The rows to make altered copies of. A pipeline tells the pooled levels apart, so each gets a number again."""
        if not self._needs_source:
            return features
        codes, values = list(self.coding.columns), features.values.copy()
        for position, code in enumerate(self.coding.given):
            levels = code.levels or ()
            if code.pooled and len(rows := np.flatnonzero(values[:, position] == len(levels))):
                cells: Any = Columns(features.take(rows).source).read(position, categorical=True)
                used, numbers = np.unique(cells.codes, return_inverse=True)
                codes[position] = replace(code, levels=(*levels, *(cells.words[number] for number in used)))
                values[rows, position] += numbers
        return Features(values, replace(self.coding, columns=tuple(codes)), features.source)

    def features(self, values: Doubles, like: Features | None) -> Features:
        """Altered or synthetic rows. `like` are the `unpooled` ones that they were made from."""
        if not self._needs_source:
            return Features(values, self.coding)
        like = like or Features(values)
        return with_source(values, like.coding or self.coding, like.source)

    def along(
        self, rows: Doubles, like: Features | None, permutations: Permutations, stop: StopFlag | None
    ) -> Doubles:
        """The whole model's predictions (n_rows, n_coalitions, ...) along the `permutations`."""
        step, parts = max(_CELLS_PER_CALL // rows.size, 1), []
        for first in range(0, len(permutations), step):
            numbers, joined = permutations.joined(np.arange(first, min(first + step, len(permutations))))
            values = np.where(joined, rows[:, None], permutations.origins[numbers]).reshape(-1, rows.shape[1])
            parts.append(_by_row(self.blend.average(self.features(values, like), stop), len(rows)))
        return np.concatenate(parts, axis=1)

    def swapped(
        self, features: Features, columns: NDArray[np.int32], others: Doubles, stop: StopFlag
    ) -> Iterator[tuple[float, Doubles]]:
        """Yield each fit's share, and its predictions (n_rows, 1 + len(columns), ...).

        First comes the row itself, and then the row with each of its `others` in the user's column that `columns`
        gives, in rising order. They are as from `Coding.as_given`, and what is derived from a column moves with it.
        """
        is_alone = np.bincount(self.coding.sources)[columns] == 1
        # A kernel changes one coded column at a time.
        together = list(self._whole_rows(features, columns[~is_alone], others[:, ~is_alone]))
        order = np.argsort(np.concatenate([[-1], np.flatnonzero(is_alone), np.flatnonzero(~is_alone)]))
        alone = np.ascontiguousarray(others[:, is_alone])
        for share, fitted, terms in self.fits:
            poll(stop)
            if terms:
                parts = [fitted.rule.scores(terms.swaps(features.values, columns[is_alone], alone))]
                parts += [_by_row(fitted.average(rows, stop), len(features)) for rows in together]
                yield share, np.concatenate(parts, axis=1)[:, order] if together else parts[0]
            else:
                unchanged = self.coding.as_given(features.values)[:, 0]
                batches = self._whole_rows(
                    features, np.append(0, columns), np.column_stack([unchanged, others])
                )
                parts = [_by_row(fitted.average(rows, stop), len(features)) for rows in batches]
                yield share, np.concatenate(parts, axis=1)

    def _whole_rows(self, features: Features, columns: Integers, others: Doubles) -> Iterator[Features]:
        """Many copies go in each batch, as a call of an estimator can cost as much as a thousand rows."""
        rows, step = self.coding.as_given(features.values), max(_CELLS_PER_CALL // features.values.size, 1)
        for first in range(0, len(columns), step):
            some = columns[first : first + step]
            values = rows[:, None].repeat(len(some), axis=1)
            values[:, np.arange(len(some)), some] = others[:, first : first + step]
            yield self.features(self.coding.from_given(values.reshape(-1, rows.shape[1])), features)


def _by_row(scores: Doubles, n_rows: int) -> Doubles:
    return scores.reshape(n_rows, -1, *scores.shape[1:])


def _without_pooled(code: ColumnCode, summary: ColumnSummary) -> ColumnSummary:
    """A pipeline knows the pooled levels by their own names, which the model does not keep."""
    if not code.pooled or not (named := sum(summary.shares[:-1])):
        return summary
    return replace(
        summary, shares=tuple(share * sum(summary.shares) / named for share in summary.shares[:-1])
    )
