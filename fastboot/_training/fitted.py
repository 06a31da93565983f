"""The fits of one recipe with the rule that reads their outputs, and a model's weighted blend of such sets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Counts, Doubles, Flags, Stacked
from fastboot._backend import NetworksOnRows
from fastboot._codes import Status, StopFlag
from fastboot._data import Dataset, Features
from fastboot._families import BLENDABLE, Ensemble
from fastboot._outcomes import Outcome, Recalibration
from fastboot._text import counted
from fastboot.measures import Predictions, Rule

_FITS_PER_SUM = 32


@dataclass(frozen=True, eq=False)
class Fitted(Stacked):
    """One fit for each resample. `rule` has a row for each.

    final_recalibration: that of a black box, which cannot be rescaled. It acts on the average.
    """

    ensemble: Ensemble
    rule: Rule
    final_recalibration: Recalibration | None = None

    def __len__(self) -> int:
        return len(self.ensemble.status)

    @property
    def outcome(self) -> Outcome:
        return self.rule.outcome

    @property
    def diverged(self) -> Flags:
        return np.equal(self.ensemble.status, Status.DIVERGED)

    def view(self, dataset: Dataset) -> NetworksOnRows | None:
        """What the measures of a network's size and of its class borders read."""
        networks = self.ensemble.networks
        return NetworksOnRows(networks, self.rule, dataset.features) if networks else None

    def predictions(
        self, dataset: Dataset, counts: Counts | None = None, stop: StopFlag | None = None
    ) -> Predictions:
        """On a dataset whose rows count `counts` (n or 1, n_rows) times their weight. A diverged fit's are NaN."""
        outputs = self.ensemble.outputs(dataset.features, counts, stop)
        weights = dataset.weights if counts is None else counts * dataset.weights
        return self.rule.predictions(dataset.targets, outputs, weights, dataset.row_costs, self.view(dataset))

    def average(self, features: Features, stop: StopFlag | None = None) -> Doubles:
        """The mean of their predictions (n_rows, *prediction_shape), each corrected for its class mix."""
        total = np.zeros(())
        for first in range(0, len(self), _FITS_PER_SUM):
            batch = self[first : first + _FITS_PER_SUM]
            # One by one: the order in which NumPy sums an axis depends on the array's shape.
            total = sum(batch.rule.scores(batch.ensemble.outputs(features, stop=stop)), total)
        if self.final_recalibration:
            return self.outcome.recalibrated(total / len(self), self.final_recalibration)
        return total / len(self)

    def recalibrated(self, recalibration: Recalibration) -> Fitted:
        """Where it can, it becomes part of the fits, so that files, ONNX and contributions need know nothing of it."""
        rule, slope = replace(self.rule, probabilistic=True), recalibration.slope
        if self.ensemble.is_black_box:
            earlier = self.final_recalibration
            return Fitted(
                self.ensemble, rule, earlier.followed_by(recalibration) if earlier else recalibration
            )
        # The rule goes on adding the same offsets, which tell the mix that each fit was trained on.
        intercepts = recalibration.intercepts + (slope - 1) * rule.offsets
        return Fitted(self.ensemble.rescaled(slope, intercepts), rule)


class Member(NamedTuple):
    """`family` is the name that `tune` gives it, such as "deep", or None. A family may have several members."""

    family: str | None
    share: float
    fitted: Fitted


@dataclass(frozen=True, eq=False)
class Blend:
    """What a model predicts by: the weighted mean of its members' averages. Their shares sum to 1."""

    members: tuple[Member, ...]

    @property
    def is_additive(self) -> bool:
        """Whether every fit is a sum over its columns, with no hidden layer and no tree."""
        networks = (member.fitted.ensemble.networks for member in self.members)
        return all(fits is not None and len(fits.layout.sizes) == 2 for fits in networks)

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
        nouns = {name: family.fit_noun for name, family in BLENDABLE.items()}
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

    def of_outcome(self, outcome: Outcome) -> Blend:
        """The same fits, whose predictions are held to the limits of this `outcome`."""
        return self._changed(lambda fitted: replace(fitted, rule=replace(fitted.rule, outcome=outcome)))

    def _changed(self, change: Callable[[Fitted], Fitted]) -> Blend:
        return Blend(tuple(member._replace(fitted=change(member.fitted)) for member in self.members))

    def average(self, features: Features, stop: StopFlag | None = None) -> Doubles:
        """As `Fitted.average`."""
        return sum(
            (share * fitted.average(features, stop) for _, share, fitted in self.members), np.zeros(())
        )
