"""What a model predicts by: a weighted mean of the averages of one or more sets of fits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._codes import StopFlag
from fastboot._data import Features
from fastboot._families import FAMILIES
from fastboot._outcomes import Recalibration
from fastboot._text import counted
from fastboot._training.fitted import Fitted


class Member(NamedTuple):
    """`family` is the name that `tune` gives it, such as "deep", or None. A family may have several members."""

    family: str | None
    share: float
    fitted: Fitted


@dataclass(frozen=True, eq=False)
class Blend:
    """The members' shares sum to 1."""

    members: tuple[Member, ...]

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

    def __len__(self) -> int:
        return sum(len(member.fitted) for member in self.members)

    @property
    def families(self) -> list[tuple[float, Blend]]:
        """Each with its share, the heaviest first."""
        found = []
        for family in dict.fromkeys(member.family for member in self.members):
            members = [member for member in self.members if member.family == family]
            total = sum(member.share for member in members)
            found.append(
                (total, Blend(tuple(member._replace(share=member.share / total) for member in members)))
            )
        return sorted(found, key=lambda pair: -pair[0])

    @property
    def heaviest(self) -> Member:
        """Of the heaviest family of networks, if there is one."""
        members = [max(family.members, key=lambda member: member.share) for _, family in self.families]
        return next((member for member in members if member.fitted.ensemble.networks), members[0])

    def describe(self, noun: str) -> str:
        """`noun` is what to call one fit that is of none of `tune`'s families."""
        nouns = {name: family.fit_noun for name, family in FAMILIES.items()}
        kinds = [(share, nouns.get(str(family.heaviest.family), noun)) for share, family in self.families]
        if len(kinds) > 1:
            return f"a blend of {len(self):,} fits: " + ", ".join(
                f"{share:.0%} {kind}s" for share, kind in kinds
            )
        [(_, kind)] = kinds
        return f"the average of {counted(len(self), kind)}" if len(self) > 1 else f"a single {kind}"

    def first(self, n_fits: int) -> Blend:
        """With at most so many fits in each member."""
        return self._changed(lambda fitted: fitted[:n_fits])

    def recalibrated(self, recalibration: Recalibration) -> Blend:
        return self._changed(lambda fitted: fitted.recalibrated(recalibration))

    def _changed(self, change: Callable[[Fitted], Fitted]) -> Blend:
        return Blend(tuple(member._replace(fitted=change(member.fitted)) for member in self.members))

    def average(self, features: Features, stop: StopFlag | None = None) -> Doubles:
        """As `Fitted.average`."""
        return sum(
            (share * fitted.average(features, stop) for _, share, fitted in self.members), np.zeros(())
        )
