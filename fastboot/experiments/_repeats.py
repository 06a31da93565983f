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
    """The `model` of one resample. `unshrunk` is its linear member, if it has one, fitted without the ridge penalty."""

    model: Blend
    unshrunk: Blend | None

    def predictions(self, features: Features, stop: StopFlag) -> tuple[Doubles, Doubles]:
        """Those of the model, and those of the model with `unshrunk` in its member's place."""
        as_developed = without_shrinkage = np.zeros(())
        for family, share, fitted in self.model.members:
            as_developed = as_developed + share * (of_member := fitted.average(features, stop))
            if self.unshrunk is not None and self.unshrunk.members[0].family == family:
                of_member = self.unshrunk.average(features, stop)
            without_shrinkage = without_shrinkage + share * of_member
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
        """Whether any has a linear member that was also fitted without its penalty."""
        return any(repeat.unshrunk is not None for repeat in self.repeats)

    @property
    def are_linear(self) -> bool:
        return all(repeat.unshrunk is not None and len(repeat.model.members) == 1 for repeat in self.repeats)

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

        A ridge penalty draws every repeat towards no effect, so the repeats alone would miss a strong one. The
        bootstrap cannot show that bias, as the estimate has it too. bench/stability.py checks the coverage.
        """
        low, high = self.percentiles(replicates.reshape(-1, *estimates.shape))
        return np.stack([np.minimum(low, estimates), np.maximum(high, estimates)], axis=-1)
