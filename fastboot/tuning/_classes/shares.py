"""The classes' shares in the table, and where the model will be used."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Dataset
from fastboot._outcomes import prior_offsets
from fastboot._training import Fitted


@dataclass(frozen=True, eq=False)
class ClassShares:
    """Without a `prevalence` (n_classes,), the model is used at the table's own shares and nothing is corrected."""

    dataset: Dataset
    prevalence: Doubles | None = None

    @cached_property
    def natural(self) -> Doubles:
        """(n_classes,) the shares of the table's rows."""
        return self.dataset.class_weights / self.dataset.weights.sum()

    @property
    def in_use(self) -> Doubles:
        return self.natural if self.prevalence is None else self.prevalence

    @property
    def offsets(self) -> Doubles:
        """(n_outputs,) added to the logits, they turn probabilities at the natural mix into those in use."""
        if self.prevalence is None:
            return np.zeros(self.dataset.outcome.n_logits)
        return prior_offsets(self.natural, self.prevalence)

    def corrected(self, fitted: Fitted) -> Fitted:
        """The fits, giving probabilities at the prevalence."""
        return replace(fitted, rule=replace(fitted.rule, offsets=fitted.rule.offsets + self.offsets))

    def reweighted(self) -> Dataset:
        """The table, with its rows weighted to the prevalence."""
        if self.prevalence is None:
            return self.dataset
        factors = self.prevalence / self.natural
        return replace(self.dataset, weights=self.dataset.weights * factors[self.dataset.targets])

    def to_natural(self, probabilities: Doubles) -> Doubles:
        """From probabilities (n_rows, n_classes) in use to odds at the natural mix, none of which is 0."""
        return np.maximum(probabilities, 1e-300) * self.natural / self.in_use

    def from_natural(self, probabilities: Doubles) -> Doubles:
        if self.prevalence is None:
            return probabilities
        odds = probabilities * self.prevalence / self.natural
        return odds / odds.sum(axis=1, keepdims=True)


def distance(first: Doubles | None, second: Doubles | None) -> float:
    """Between two class mixes: the largest log ratio of a class's shares."""
    assert first is not None
    assert second is not None
    return float(np.abs(np.log(first / second)).max())
