"""What each column adds to a row's score: Shapley values against the average training row."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from fastboot._backend import Networks
from fastboot._codes import StopFlag, poll
from fastboot._data import Doubles, Features, Places
from fastboot._parallel import Execution
from fastboot.engine._coalitions import Coalitions
from fastboot.engine._versions import OneFit, Versions

# Every coalition is counted for so many columns, or if all the fits together have only so many.
_FEW_COLUMNS, _FEW_COALITIONS = 5, 1024
# Otherwise the fits together take at least so many orders, each with its reverse.
_N_ORDERS = 16
_CELLS_PER_BATCH = 2**16
# As `logits_of`, a probability is never taken for less.
_LEAST = 1e-300
_MOST_LOGIT = -np.log(_LEAST)
# A forest often gives a probability of exactly 0, whose logit would swamp all others. It is taken as 0.001.
_UNANIMOUS = np.log(999)
# Float32 rounding leaves a thousandth of this between the fits taken apart and the fits whole.
_MOST_GAP = 1e-2


class Shapley:
    """`explained` is always (n_rows,) the class whose logit is the score, and is ignored for a quantity."""

    def __init__(self, versions: Versions) -> None:
        self._versions, self._fits, self._n_classes = versions, versions.fits, versions.task.n_classes
        n_columns = len(versions.coding.columns)
        # An estimator cannot leave a column out, so each order takes those cells from a background row.
        self._background = None if self._fits[0].terms else versions.background(_N_ORDERS)
        if self._background is not None and not len(self._background):
            raise ValueError("contributions of scikit-learn estimators need a model that fit or tune made")
        n_games = len(self._fits) if self._background is None else _N_ORDERS
        self._is_exact = n_columns <= _FEW_COLUMNS or n_games * 2**n_columns <= _FEW_COALITIONS
        if self._is_exact:
            self._coalitions = [Coalitions.all(n_columns)] * n_games
        else:
            n = -(-_N_ORDERS // n_games)
            self._coalitions = [
                Coalitions.in_orders(n_columns, range(n * i, n * i + n)) for i in range(n_games)
            ]

    @cached_property
    def baselines(self) -> Doubles:
        """(n_classes,), or (1,) for a quantity."""
        return self._baselines(None)

    def _baselines(self, like: object) -> Doubles:
        explained = np.arange(max(self._n_classes, 1))
        if self._background is not None:
            scores = self._versions.blend.average(self._versions.features(self._background, like))
            return np.array([self._score(scores, np.full(len(scores), one)).mean() for one in explained])
        values = np.zeros((len(explained), len(self._versions.coding.columns)))
        empty = [self._read(fit, self._coalitions[0], values, explained)[:, 0] for fit in self._fits]
        return self._blended(empty)

    def values(self, features: Features, scores: Doubles, explained: Places, execution: Execution) -> Doubles:
        """(n_rows, n_columns), for rows whose probabilities or predictions are `scores`."""

        def work(start: int, stop: int, flag: StopFlag | None) -> Doubles:
            way = self._of_fits if self._background is None else self._of_estimators
            return way(features.take(slice(start, stop)), explained[start:stop], flag)

        if "baselines" not in vars(self):
            # A pipeline may know its levels by a type that only the user's own table tells.
            self.baselines = self._baselines(features.source)
        limit = max(_CELLS_PER_BATCH // (len(self._coalitions[0]) * self._versions.task.n_outputs), 32)
        n_rows = len(features)
        values = work(0, n_rows, None) if n_rows <= 8 else execution.gather(work, n_rows, limit)
        return self._closed(values, self._score(scores, explained) - self.baselines[explained])

    def _closed(self, values: Doubles, totals: Doubles) -> Doubles:
        """Share out the rounding by size, which keeps each 0 and each sign."""
        gaps, sizes = totals - values.cumsum(axis=1)[:, -1], np.abs(values).cumsum(axis=1)[:, -1]
        if not (close := np.abs(gaps) <= _MOST_GAP * (sizes + self._unit)).all():
            raise ValueError(
                f"the contributions of row {close.argmin()} of X (counting from 0) do not add up to its score; "
                "it may lie too far from the training rows"
            )
        return values + np.abs(values) * (gaps / np.where(sizes > 0, sizes, 1)).clip(-1, 1)[:, None]

    @cached_property
    def _unit(self) -> float:
        """The size of a score, for its rounding."""
        if self._n_classes:
            return 1.0
        ensemble = self._versions.blend.heaviest.fitted.ensemble
        spread = ensemble.transform.spread[:, -1].max() if isinstance(ensemble, Networks) else 0
        return float(spread + 1e-3 * abs(self.baselines[0]))

    def _of_fits(self, features: Features, explained: Places, stop: StopFlag | None) -> Doubles:
        def read(fit: OneFit, coalitions: Coalitions) -> Doubles:
            poll(stop)
            return self._read(fit, coalitions, features.values, explained)

        each = map(read, self._fits, self._coalitions)
        if self._is_exact:
            return self._coalitions[0].shares(self._blended(list(each)))
        # Probabilities are what is averaged, so a fit counts by how far its own moves with its logit.
        total, ends = np.zeros(features.values.shape), []
        for fit, coalitions, scores in zip(self._fits, self._coalitions, each, strict=True):
            ends.append(scores[:, [0, -1]])
            total += fit.share * self._slope(ends[-1]) * coalitions.shares(scores)
        return total / self._slope(self._blended(ends))

    def _of_estimators(self, features: Features, explained: Places, stop: StopFlag | None) -> Doubles:
        assert self._background is not None
        n_games, (n_rows, n_columns) = len(self._background), features.values.shape
        members = np.stack([one.members for one in self._coalitions], axis=1)
        scores = np.empty((n_games, n_rows, len(members)))
        for number, own in enumerate(members):
            values = np.where(own[:, None], features.values, self._background[:, None]).reshape(-1, n_columns)
            answers = self._versions.blend.average(self._versions.features(values, features.source), stop)
            scores[..., number] = self._score(answers, np.tile(explained, n_games)).reshape(n_games, n_rows)
        return sum(map(Coalitions.shares, self._coalitions, scores), np.zeros(())) / n_games

    def _read(self, fit: OneFit, coalitions: Coalitions, values: Doubles, explained: Places) -> Doubles:
        """(n_rows, n_coalitions) one fit's scores."""
        assert fit.terms is not None
        outputs = fit.terms.coalitions(values, coalitions.parents, coalitions.columns)
        if not self._n_classes:
            return outputs[..., 0]
        if self._n_classes > 2:
            return self._score(fit.fitted.rule.scores(outputs), explained)
        logits = (outputs[..., 0] + fit.fitted.rule.offsets[0, 0]).clip(-_MOST_LOGIT, _MOST_LOGIT)
        return logits * (2 * explained - 1)[:, None]

    def _score(self, scores: Doubles, explained: Places) -> Doubles:
        """From probabilities (n_rows, ..., n_classes), or values."""
        if not self._n_classes:
            return scores
        own = rest = np.zeros(())
        for number in range(self._n_classes):
            is_own = (explained == number).reshape(-1, *[1] * (scores.ndim - 2))
            own, rest = own + is_own * scores[..., number], rest + ~is_own * scores[..., number]
        logits = _logit(own, rest)
        if self._background is None:
            return logits
        return np.where(np.abs(logits) > _MOST_LOGIT - 10, np.sign(logits) * _UNANIMOUS, logits)

    def _blended(self, each: list[Doubles]) -> Doubles:
        """The model's scores, from those of each fit."""
        own = rest = np.zeros(())
        for fit, scores in zip(self._fits, each, strict=True):
            if self._n_classes:
                odds = np.exp(scores)
                own, rest = own + fit.share * (odds / (1 + odds)), rest + fit.share / (1 + odds)
            else:
                own = own + fit.share * scores
        return _logit(own, rest) if self._n_classes else own

    def _slope(self, ends: Doubles) -> Doubles | float:
        """(n_rows, 1) the change in a probability over that in its logit, between `ends` (n_rows, 2)."""
        if not self._n_classes:
            return 1.0
        first, last = ends[:, :1] / 2, ends[:, 1:] / 2
        gap = np.maximum(np.abs(last - first), 1e-100)
        return np.sinh(gap) / gap / (4 * np.cosh(first) * np.cosh(last))


def _logit(own: Doubles, rest: Doubles) -> Doubles:
    return np.log(np.maximum(own, _LEAST)) - np.log(np.maximum(rest, _LEAST))
