"""Out-of-fold predictions: for each row, the mean over the fits that held it out."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._backend import NetworksOnRows
from fastboot._data import Dataset, Features
from fastboot._inference.scoring import FitPredictions
from fastboot._training import Blend, Fitted
from fastboot.measures import Predictions, Rule


class HeldOut:
    """Running totals of some fits' out-of-fold predictions, whose mean is how the fits' average predicts a new row.

    n_held_out: (n_rows,) how often each row was held out. votes: (n_rows, n_classes) how often each class was decided.
    """

    def __init__(self, dataset: Dataset, fitted: Fitted) -> None:
        n_rows, outcome = dataset.n_rows, dataset.outcome
        self.dataset, self.blend = dataset, Blend.single(fitted)
        self.n_held_out = np.zeros(n_rows, np.int64)
        self.votes = np.zeros((n_rows, len(outcome.decided_classes)), np.int32)
        # Flat, class after class: NumPy is several times slower along an axis as short as two classes.
        self._starts = n_rows * np.arange(math.prod(outcome.prediction_shape))[:, None]
        self._totals = np.zeros(n_rows * len(self._starts))
        self._squares = np.zeros(n_rows * max(len(outcome.decided_classes), 1))
        # A quantity is summed about its mean, or one near 1e9 would lose its digits.
        self._origin = float(dataset.targets.mean()) if outcome.link == "identity" else 0.0

    def add(self, fit: FitPredictions) -> None:
        rows, scores = fit.rows, np.subtract(np.atleast_2d(fit.scores.T), self._origin, order="C")
        cells = rows + self._starts
        times, totals = self.n_held_out[rows], self._totals.take(cells)
        # Welford's update, in which the variance does not cancel.
        means, outcome = totals / np.maximum(times, 1), self.dataset.outcome
        gaps = (
            scores - means
            if outcome.link != "hazard"
            else (outcome.probabilities(scores.T) - outcome.probabilities(means.T)).T
        )
        self._squares[cells[: len(gaps)]] += gaps**2 * (times / (times + 1))
        self._totals[cells], self.n_held_out[rows] = totals + scores, times + 1
        if self.dataset.outcome.decision:
            self.votes[rows, fit.decisions] += 1

    def _per_row(self, sums: Doubles, divisors: Array) -> Doubles:
        shares = np.ascontiguousarray((sums.reshape(-1, len(divisors)) / np.maximum(divisors, 1)).T)
        return shares if self.dataset.outcome.prediction_shape else shares[:, 0]

    @property
    def heaviest_fits(self) -> Fitted:
        """The fits or, of a blend, its heaviest."""
        return self.blend.heaviest.fitted

    @property
    def weights(self) -> Doubles:
        """(n_rows,), with 0 for a row that was never held out."""
        return self.dataset.weights * (self.n_held_out > 0)

    @cached_property
    def scores(self) -> Doubles:
        """(n_rows, n_classes) or (n_rows,) means. A row that was never held out gets the whole table's."""
        means = self._per_row(self._totals, self.n_held_out) + self._origin
        if self.dataset.outcome.is_categorical:
            means[self.n_held_out == 0] = self.dataset.class_weights / self.dataset.weights.sum()
        elif self.dataset.outcome.link != "identity" and not self.n_held_out.all():
            means[self.n_held_out == 0] = self.dataset.null_prediction
        return means

    def variance(self, ddof: int = 0) -> Doubles:
        """Of the probabilities, or other predictions, behind each of `scores`; 0 where there are too few."""
        return self._per_row(self._squares, self.n_held_out - ddof)

    def reported(self, ddof: int = 0) -> tuple[Doubles, Doubles]:
        """The means as a user gets them, and their standard deviations."""
        outcome, targets, spread = self.dataset.outcome, self.dataset.targets, np.sqrt(self.variance(ddof))
        return outcome.reported(self.scores, targets), spread if outcome.decision else outcome.reported(
            spread, targets
        )

    def with_scores(self, scores: Doubles) -> Self:
        """The same fits and rows, with other `scores`."""
        rescored = copy.copy(self)
        rescored.scores = scores
        return rescored

    def predictions(self, rule: Rule) -> Predictions:
        """The mean predictions, decided by `rule`."""
        members = self.heaviest_fits.view(self.dataset)
        view = members and _AverageOnRows(
            members.networks, rule, members.features, slice(None), fitted=self.heaviest_fits
        )
        return rule.averaged(
            self.dataset.targets, self.scores[None], self.weights, self.dataset.row_costs, view
        )

    @property
    def loss_inputs(self) -> Doubles:
        return self.dataset.outcome.loss_inputs(self.scores, self.dataset.targets)

    @property
    def row_losses(self) -> Doubles:
        return self.dataset.outcome.row_losses(self.loss_inputs, self.dataset.targets)


class BlendHeldOut(HeldOut):
    """The predictions of `blend`, as the sum of those of `parts` times each row's own `shares` (n_rows, n_parts)."""

    def __init__(self, blend: Blend, parts: Sequence[HeldOut], shares: Doubles) -> None:
        self.dataset, self.blend = parts[0].dataset, blend
        self.n_held_out = np.min([part.n_held_out for part in parts], axis=0)
        # (n_parts, n_rows), and an axis of 1 for any that a row's prediction has.
        by_part = np.expand_dims(shares.T, tuple(range(2, 1 + parts[0].scores.ndim)))
        self.scores, self._variance = np.zeros(()), np.zeros(())
        for share, part in zip(by_part, parts, strict=True):
            self.scores = self.scores + share * part.scores
        for share, part in zip(by_part, parts, strict=True):
            gaps = self.dataset.outcome.probabilities(part.scores) - self.dataset.outcome.probabilities(
                self.scores
            )
            self._variance = self._variance + share * (part.variance() + gaps**2)

    def variance(self, ddof: int = 0) -> Doubles:
        """Among all the fits that predicted a row, each counted by its share."""
        return self._variance


@dataclass(frozen=True, eq=False)
class _AverageOnRows(NetworksOnRows):
    fitted: Fitted = field(kw_only=True)

    @property
    def n_weights(self) -> Doubles:
        return super().n_weights.mean(keepdims=True)

    def decide(self, points: Doubles) -> NDArray[np.int32]:
        return self.rule.decide_by(self.fitted.average(Features.of(points))[None])
