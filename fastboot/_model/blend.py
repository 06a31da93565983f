"""A weighted mean of the averages of several kinds of fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._codes import StopFlag
from fastboot._data import Features
from fastboot._training import Fitted
from fastboot.measures import Recalibration


class Member(NamedTuple):
    """`family` is one of `tune`'s, or None for a plain model. A family may have several members."""

    family: str | None
    share: float
    fitted: Fitted


@dataclass(frozen=True, eq=False)
class Blend:
    """The members' shares sum to 1."""

    members: tuple[Member, ...]

    @classmethod
    def of(cls, fitted: Fitted | Blend) -> Blend:
        return fitted if isinstance(fitted, Blend) else cls((Member(None, 1.0, fitted),))

    @classmethod
    def single(cls, fitted: Fitted, family: str | None = None) -> Blend:
        """The plain average of one set of fits."""
        return cls((Member(family, 1.0, fitted),))

    @property
    def needs_source(self) -> bool:
        """Whether it holds a scikit-learn pipeline, which reads the user's own table."""
        return any(member.fitted.ensemble.needs_source for member in self.members)

    @property
    def is_black_box(self) -> bool:
        """As `Ensemble.is_black_box`: an altered copy of a row then costs a whole prediction."""
        return any(member.fitted.ensemble.is_black_box for member in self.members)

    def first(self, n_fits: int) -> Blend:
        """With at most so many fits in each member."""
        return Blend(tuple(member._replace(fitted=member.fitted[:n_fits]) for member in self.members))

    def __len__(self) -> int:
        return sum(len(member.fitted) for member in self.members)

    @property
    def families(self) -> list[tuple[float, Blend]]:
        """Each with its share, the heaviest first."""
        found = []
        for family in dict.fromkeys(member.family for member in self.members):
            own = [member for member in self.members if member.family == family]
            total = sum(member.share for member in own)
            found.append((total, Blend(tuple(member._replace(share=member.share / total) for member in own))))
        return sorted(found, key=lambda pair: -pair[0])

    @property
    def heaviest(self) -> Member:
        """Of the heaviest family of networks, if there is one."""
        members = [max(family.members, key=lambda member: member.share) for _, family in self.families]
        return next((one for one in members if one.fitted.ensemble.networks), members[0])

    def recalibrated(self, recalibration: Recalibration) -> Blend:
        return Blend(
            tuple(
                member._replace(fitted=member.fitted.recalibrated(recalibration)) for member in self.members
            )
        )

    def average(self, features: Features, stop: StopFlag | None = None) -> Doubles:
        """As `Fitted.average`."""
        return sum(
            (share * fitted.average(features, stop) for _, share, fitted in self.members), np.zeros(())
        )
