"""What the steps hand on: a trained model, and a candidate, which is such a model with a decision rule."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fastboot._inference import HeldOut
from fastboot._outcomes import Recalibration
from fastboot._training import Blend, Recipe
from fastboot.measures import Measure, Predictions, Rule
from fastboot.tuning._request import unconstrained
from fastboot.tuning._search import SearchPoint

# The settings that may join a blend, each with its out-of-fold predictions.
Members = dict[SearchPoint, HeldOut]


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """The average of one recipe's fits, or a blend of several, with its out-of-fold predictions.

    kind: as in `Candidate`. recipe: of a blend, that of its heaviest networks.
    family: its name, or "blend" for several; None if one plain model was asked for.
    members, weights: of a blend, all that could have joined it, and the weights of those that did.
    recalibration: any that `held_out` has been given, and that the fits have yet to be.
    in_rank_order: `held_out` under that one recalibration, which keeps the rows' ranks. In `held_out` itself each row's
        slope was fitted without it, so that no loss is optimistic.
    """

    kind: str
    recipe: Recipe
    held_out: HeldOut
    family: str | None = None
    members: Members = field(default_factory=dict)
    weights: dict[SearchPoint, float] = field(default_factory=dict)
    recalibration: Recalibration | None = None
    in_rank_order: HeldOut | None = None

    @property
    def is_beside_a_blend(self) -> bool:
        """Whether it is one of the small networks with which the variants are tried in the blend's place."""
        return self.family is not None and not self.members

    @property
    def is_probabilistic(self) -> bool:
        """Recalibration gives probabilities even to fits that only rank the rows."""
        return self.held_out.heaviest_fits.rule.probabilistic or self.recalibration is not None

    @property
    def fits(self) -> Blend:
        """As they were trained."""
        return self.held_out.blend if self.members else Blend.single(self.held_out.heaviest_fits, self.family)

    def recalibrated(self, fits: Blend) -> Blend:
        """Build its recalibration into `fits`, which are its own or others of its recipes."""
        return fits.recalibrated(self.recalibration) if self.recalibration else fits


@dataclass(frozen=True, eq=False)
class CandidateModel:
    """A model read by one `rule`, to be judged by `measure`. The public `Candidate` is its row in the result.

    `predictions` are `held_out` as the rule decides it. The null model has its own, and borrows the rest.
    """

    model: TrainedModel
    measure: Measure
    rule: Rule
    held_out: HeldOut
    predictions: Predictions

    @classmethod
    def without_decision(cls, model: TrainedModel, measure: Measure) -> CandidateModel:
        rule = Rule.plain(model.held_out.dataset.outcome, model.is_probabilistic)
        return cls(model, measure, rule, model.held_out, model.held_out.predictions(rule))

    @property
    def kind(self) -> str:
        return self.model.kind

    @cached_property
    def value(self) -> float:
        return float(self.measure(self.predictions)[0])

    @cached_property
    def penalty(self) -> float:
        """What its value loses by breaking a constraint; 0 if it keeps them all."""
        return float(np.nan_to_num(self.value - unconstrained(self.measure)(self.predictions)[0]))

    @property
    def merit(self) -> float:
        return float(np.nan_to_num(self.measure.merit_of(self.value), nan=-np.inf))
