"""The scores that contributions add up to: a quantity itself, or the logit of a class against all others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Doubles, Places
from fastboot.measures import Rule

# As `logits_of`, a probability is never taken for less.
_LEAST = 1e-300
_MOST_LOGIT = -np.log(_LEAST)
# A forest often gives a probability of exactly 0, whose logit would swamp all others. It is taken as 0.001.
_UNANIMOUS = np.log(999)


@dataclass(frozen=True, eq=False)
class Logits:
    """A row has a score for each of many classes, and else one: of two classes, that of the later.

    `stakes` (n_classes,) make two classes of many: the later has that share of each one's probability.
    """

    n_classes: int
    stakes: Doubles | None
    may_be_certain: bool

    @property
    def _are_many(self) -> bool:
        return self.n_classes > 2 and self.stakes is None

    def places(self, classes: Places) -> tuple[Places, Doubles]:
        """Which score is each class's logit, and with what sign."""
        if self._are_many or not self.n_classes:
            return classes, np.ones(len(classes))
        return np.zeros_like(classes), 2.0 * classes - 1

    def of_classes(self, scores: Doubles) -> Doubles:
        """From (n_scores,) to (n_classes,), or (1,) for a quantity."""
        return scores if self._are_many or not self.n_classes else np.append(-scores, scores)

    def of_outputs(self, outputs: Doubles, rule: Rule, places: Places | None = None) -> Doubles:
        """As `of_scores`, from one fit's `outputs` (n_rows, n_versions, n_outputs)."""
        if self.n_classes == 2:
            return (outputs + rule.offsets[0, 0]).clip(-_MOST_LOGIT, _MOST_LOGIT)
        return self.of_scores(rule.scores(outputs), places)

    def of_scores(self, scores: Doubles, places: Places | None = None) -> Doubles:
        """(n_rows, ..., n_scores) from probabilities or values; or only the score that `places` gives for each row."""
        if not self.n_classes:
            return scores[..., None]
        if places is None and self._are_many:
            # Summed from both ends, as 1 less a probability near to it has no digits.
            own, rest = scores, np.zeros(scores.shape)
            rest[..., 1:] = scores[..., :-1].cumsum(axis=-1)
            rest[..., :-1] += scores[..., :0:-1].cumsum(axis=-1)[..., ::-1]
        else:
            own = rest = np.zeros(())
            for number in range(self.n_classes):
                if places is not None and self._are_many:
                    stake = (places == number).reshape(-1, *[1] * (scores.ndim - 1))
                else:
                    stake = np.asarray(number if self.stakes is None else self.stakes[number])
                probability = scores[..., number : number + 1]
                own, rest = own + stake * probability, rest + (1.0 - stake) * probability
        logits = _logit(own, rest)
        if self.may_be_certain:
            return np.where(np.abs(logits) > _MOST_LOGIT - 10, np.sign(logits) * _UNANIMOUS, logits)
        return logits


def logit_of_mean(shares: Sequence[float], logits: Sequence[Doubles]) -> Doubles:
    """The logit of the mean of the probabilities whose `logits` these are."""
    own = rest = np.zeros(())
    for share, logit in zip(shares, logits, strict=True):
        odds = np.exp(logit)
        own, rest = own + share * (odds / (1 + odds)), rest + share / (1 + odds)
    return _logit(own, rest)


def slope(first: Doubles, last: Doubles) -> Doubles:
    """The change in a probability over that in its logit, between two logits."""
    first, last = first / 2, last / 2
    gap = np.maximum(np.abs(last - first), 1e-100)
    return np.sinh(gap) / gap / (4 * np.cosh(first) * np.cosh(last))


def _logit(own: Doubles, rest: Doubles) -> Doubles:
    return np.log(np.maximum(own, _LEAST)) - np.log(np.maximum(rest, _LEAST))
