"""The paper's question, answered cheaply: every mix is tried with small networks, and clear losers get no more."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastboot._parallel import Execution
from fastboot._training import Fitted, Mix, NetworkRecipe, Recipe
from fastboot.assessment import HeldOut
from fastboot.network import Network
from fastboot.resampling import Plan
from fastboot.trainers import LBFGS
from fastboot.tuning._finalists import Finalist, finalists, recipes_to_compare
from fastboot.tuning._question import Question, Unfinished
from fastboot.tuning._recalibration import recalibrate
from fastboot.tuning._selection import clear_losers

_FURTHER = LBFGS(max_iter=30, tol=2e-4)


def _from_natural(recipe: Recipe) -> Recipe:
    """No recipe rests on another that may be dropped. From so near a start, a few iterations do nearly all."""
    if isinstance(recipe, NetworkRecipe) and isinstance(recipe.trainer, LBFGS):
        return replace(recipe, start=0, trainer=_FURTHER)
    return replace(recipe, start=0)


def _n_to_judge_all(plan: Plan) -> int:
    """The fewest resamples that hold out every row that the whole plan does."""
    judged, needed = np.zeros(plan.n_rows, bool), 1
    for n in range(1, plan.n_resamples + 1):
        if ((held_out := plan.held_out(n - 1, n)[0]) & ~judged).any():
            judged, needed = judged | held_out, n
        if judged.all():
            break
    return needed


@dataclass(frozen=True, eq=False)
class Sweep:
    """`recipes` begin with the natural mix, from which all others start. `going` are those that get more resamples."""

    question: Question
    recipes: list[tuple[str, Recipe]]
    fits: Sequence[Fitted | None]
    held_out: dict[int, HeldOut]
    going: list[int]

    @classmethod
    def begin(
        cls, question: Question, network: Network, mixes: list[Mix], plan: Plan, execution: Execution
    ) -> Sweep:
        """A first round judges every row once, if the plan has more resamples than that takes."""
        natural, *others = recipes_to_compare(question, network, network, mixes)
        recipes = [natural, *((kind, _from_natural(recipe)) for kind, recipe in others)]
        everyone = list(range(len(recipes)))
        if len(recipes) == 1 or (n_first := _n_to_judge_all(plan)) == plan.n_resamples:
            return cls(question, recipes, [None] * len(recipes), {}, everyone if len(recipes) > 1 else [])
        [fits] = question.train(plan, execution, "mixes", ([recipe for _, recipe in recipes], range(n_first)))
        held_out = dict(enumerate(question.judge(fits, plan, execution)))
        compared = finalists(question, recipes, [*held_out.values()], searched=False)
        lost = clear_losers(question, compared, execution)
        left = {one.held_out for one, has_lost in zip(compared, lost, strict=True) if not has_lost}
        return cls(question, recipes, fits, held_out, [i for i in everyone if i == 0 or held_out[i] in left])

    @property
    def unfinished(self) -> list[Unfinished]:
        return [Unfinished(self.recipes[i][1], self.fits[i]) for i in self.going]

    def finalists(self, finished: Sequence[HeldOut], plan: Plan, execution: Execution) -> list[Finalist]:
        """`finished` are the answers of `unfinished` on the whole plan."""
        if not self.going:
            return []
        held_out = self.held_out | dict(zip(self.going, finished, strict=False))
        # Of these, only one that was trained for the measure can become the model.
        ready = [
            recalibrate(self.question, recipe, held_out[i], plan, execution)
            if kind == "measure"
            else held_out[i]
            for i, (kind, recipe) in enumerate(self.recipes)
        ]
        return finalists(self.question, self.recipes, ready, searched=False)
