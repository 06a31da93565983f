"""The scale on which contributions add up: a prediction, the logarithm of a rate, or the logit of a class or a risk."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._outcomes import Outcome
from fastboot.measures import Rule

# As `logits_of`, a probability is never taken for less.
_LEAST = 1e-300
_MOST_LOGIT = -np.log(_LEAST)
# A forest often gives a probability of exactly 0, whose logit would swamp all others. It is taken as 0.001.
_UNANIMOUS = np.log(999)


# Each part of a model: its share, its mean score (n_rows, n_scores), and its values (n_rows, n_names, n_scores).
Parts = Iterable[tuple[float, Doubles, Doubles]]


class PredictionScale:
    """A row has one score, which is its prediction. Fits are averaged on this very scale."""

    def score_numbers(self, classes: Indices) -> tuple[Indices, Doubles]:
        """Which score explains each of the `classes`, and with what sign."""
        return classes, np.ones(len(classes))

    def of_classes(self, scores: Doubles) -> Doubles:
        """From (n_scores,) to one for each class that can be explained."""
        return scores

    def of_predictions(self, predictions: Doubles, score_numbers: Indices | None = None) -> Doubles:
        """Scores (n_rows, ..., n_scores), or only the score that `score_numbers` gives for each row."""
        return predictions[..., None]

    def of_outputs(self, outputs: Doubles, rule: Rule, score_numbers: Indices | None = None) -> Doubles:
        """As `of_predictions`, from one fit's `outputs` (n_rows, n_coalitions, n_outputs)."""
        return self.of_predictions(rule.scores(outputs), score_numbers)

    def of_mean(self, shares: Sequence[float], scores: Sequence[Doubles]) -> Doubles:
        """The score of the weighted mean of the predictions whose `scores` these are."""
        return sum((share * score for share, score in zip(shares, scores, strict=True)), np.zeros(()))

    def blend(self, parts: Parts) -> Doubles:
        """The whole model's values (n_rows, n_names, n_scores)."""
        return sum((share * values for share, _, values in parts), np.zeros(()))


class LogScale(PredictionScale):
    """A row's one score is the logarithm of its rate, so that contributions multiply."""

    def of_predictions(self, predictions: Doubles, score_numbers: Indices | None = None) -> Doubles:
        return np.log(predictions)[..., None]

    def of_mean(self, shares: Sequence[float], scores: Sequence[Doubles]) -> Doubles:
        return np.log(super().of_mean(shares, [np.exp(score) for score in scores]))

    def blend(self, parts: Parts) -> Doubles:
        """Predictions are what is averaged, so a part counts by how far its own moves with its score."""
        total, shares, means, ends = np.zeros(()), [], [], []
        for share, mean, values in parts:
            shares.append(share)
            means.append(mean)
            ends.append(mean + values.cumsum(axis=1)[:, -1])
            total = total + share * self._slope(mean, ends[-1])[:, None] * values
        return total / self._slope(self.of_mean(shares, means), self.of_mean(shares, ends))[:, None]

    def _slope(self, first: Doubles, last: Doubles) -> Doubles:
        """The change in a prediction over that in its score, between two scores."""
        gap = np.maximum(np.abs(last - first) / 2, 1e-100)
        return np.sinh(gap) / gap * np.exp((first + last) / 2)


@dataclass(frozen=True, eq=False)
class LogitScale(LogScale):
    """A row has a logit for each of many classes, against all others. Of two classes it has only that of the later.

    `stakes` (n_classes,) make two classes of many: the later has that share of each one's probability.
    """

    n_classes: int
    stakes: Doubles | None
    may_be_certain: bool

    @property
    def _are_many(self) -> bool:
        return self.n_classes > 2 and self.stakes is None

    def score_numbers(self, classes: Indices) -> tuple[Indices, Doubles]:
        if self._are_many:
            return super().score_numbers(classes)
        return np.zeros_like(classes), 2.0 * classes - 1

    def of_classes(self, scores: Doubles) -> Doubles:
        return scores if self._are_many else np.append(-scores, scores)

    def of_outputs(self, outputs: Doubles, rule: Rule, score_numbers: Indices | None = None) -> Doubles:
        if self.n_classes == 2:
            return (outputs + rule.offsets[0, 0]).clip(-_MOST_LOGIT, _MOST_LOGIT)
        return super().of_outputs(outputs, rule, score_numbers)

    def of_predictions(self, predictions: Doubles, score_numbers: Indices | None = None) -> Doubles:
        if score_numbers is None and self._are_many:
            # Summed from both ends, as 1 less a probability near to it has no digits.
            inside, outside = predictions, np.zeros(predictions.shape)
            outside[..., 1:] = predictions[..., :-1].cumsum(axis=-1)
            outside[..., :-1] += predictions[..., :0:-1].cumsum(axis=-1)[..., ::-1]
        else:
            inside = outside = np.zeros(())
            for number in range(self.n_classes):
                if score_numbers is not None and self._are_many:
                    stake = (score_numbers == number).reshape(-1, *[1] * (predictions.ndim - 1))
                else:
                    stake = np.asarray(number if self.stakes is None else self.stakes[number])
                probability = predictions[..., number : number + 1]
                inside, outside = inside + stake * probability, outside + (1.0 - stake) * probability
        logits = _logit(inside, outside)
        if self.may_be_certain:
            return np.where(np.abs(logits) > _MOST_LOGIT - 10, np.sign(logits) * _UNANIMOUS, logits)
        return logits

    def of_mean(self, shares: Sequence[float], scores: Sequence[Doubles]) -> Doubles:
        inside = outside = np.zeros(())
        for share, logit in zip(shares, scores, strict=True):
            odds = np.exp(logit)
            inside, outside = inside + share * (odds / (1 + odds)), outside + share / (1 + odds)
        return _logit(inside, outside)

    def _slope(self, first: Doubles, last: Doubles) -> Doubles:
        first, last = first / 2, last / 2
        gap = np.maximum(np.abs(last - first), 1e-100)
        return np.sinh(gap) / gap / (4 * np.cosh(first) * np.cosh(last))


@dataclass(frozen=True, eq=False)
class RiskScale(LogitScale):
    """The logit of the risk at the horizon."""

    outcome: Outcome

    def of_outputs(self, outputs: Doubles, rule: Rule, score_numbers: Indices | None = None) -> Doubles:
        return self.of_predictions(rule.scores(outputs))

    def of_predictions(self, predictions: Doubles, score_numbers: Indices | None = None) -> Doubles:
        return super().of_predictions(self.outcome.probabilities(predictions))


def _logit(inside: Doubles, outside: Doubles) -> Doubles:
    return np.log(np.maximum(inside, _LEAST)) - np.log(np.maximum(outside, _LEAST))
