"""The models of the bootstrap resamples: what they predict, and the interval that follows from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._codes import StopFlag
from fastboot._data import Features
from fastboot._inference import Z, small_sample_factor
from fastboot._training import Blend


class Repeat(NamedTuple):
    """The `model` of one resample. `unshrunk` has any linear and additive members, fitted without their shrinkage."""

    model: Blend
    unshrunk: Blend | None

    @property
    def is_linear(self) -> bool:
        """Whether it is a linear model alone, so that `unshrunk` is rid of all its shrinkage."""
        networks = self.model.heaviest.fitted.ensemble.networks
        if self.unshrunk is None or len(self.model.members) > 1 or networks is None:
            return False
        return networks.layout.inputs is None or networks.layout.inputs.kind != "curves"

    def predictions(self, features: Features, stop: StopFlag) -> tuple[Doubles, Doubles]:
        """Those of the model, and those of the model with the `unshrunk` members in their families' places."""
        as_developed = without_shrinkage = np.zeros(())
        members = () if self.unshrunk is None else self.unshrunk.members
        unshrunk = {family: fitted.average(features, stop) for family, _, fitted in members}
        for family, share, fitted in self.model.members:
            as_developed = as_developed + share * (of_member := fitted.average(features, stop))
            without_shrinkage = without_shrinkage + share * unshrunk.get(family, of_member)
        return as_developed, without_shrinkage


@dataclass(frozen=True, eq=False)
class Repeats:
    """`n_units` is the number of rows, groups or periods that each resample drew."""

    repeats: Sequence[Repeat]
    n_units: int

    def __len__(self) -> int:
        return len(self.repeats)

    @property
    def are_unshrunk(self) -> bool:
        """Whether any has a member that was also fitted without its shrinkage."""
        return any(repeat.unshrunk is not None for repeat in self.repeats)

    @property
    def are_linear(self) -> bool:
        return all(repeat.is_linear for repeat in self.repeats)

    def predictions(self, features: Features, stop: StopFlag) -> Iterator[tuple[Doubles, Doubles]]:
        """Those of each repeat in turn: as developed, and without the shrinkage."""
        return (repeat.predictions(features, stop) for repeat in self.repeats)

    def percentiles(self, replicates: Doubles) -> Doubles:
        """(2, ...) the ends of the middle of (n_repeats, ...) values.

        Resamples of few units spread too little, so the tails are then thinner (Hesterberg's expanded percentiles).
        """
        tail = NormalDist().cdf(-Z * small_sample_factor(self.n_units))
        # With this rule, one more replicate would fall between the ends as often as the level says.
        return np.quantile(replicates, [tail, 1 - tail], axis=0, method="weibull")

    def interval(self, estimates: Doubles, replicates: Doubles) -> Doubles:
        """(..., 2) the middle of both sets of `replicates` (2, n_repeats, ...) together. It holds the `estimates`.

        Shrinkage draws every repeat towards no effect, so the repeats alone would miss a strong one. The
        bootstrap cannot show that bias, as the estimate has it too. bench/stability.py checks the coverage.
        """
        low, high = self.percentiles(replicates.reshape(-1, *estimates.shape))
        return np.stack([np.minimum(low, estimates), np.maximum(high, estimates)], axis=-1)
