"""The first step: each path's best setting, by the loss of the averaged held-out output at the natural mix."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._parallel import Execution
from fastboot._training import Fitted, NetworkRecipe, Recipe
from fastboot.network import Network
from fastboot.resampling import Plan
from fastboot.tuning._families import SMALL_SIZES, SearchPath, decay_path
from fastboot.tuning._question import Question

# A path ends once a step along it gains less than this share of the loss.
_LEAST_GAIN = 1e-3
# A rung must gain more, as it is dearer; but less where over so many held-out rows can show a small gain to be real.
_LEAST_GAIN_OF_A_RUNG, _FEW_ROWS, _NEAR = 4e-3, 1250, 1.1
# A ladder is climbed again from its foot, so by two rungs at a time while each gains this share.
_STEEP = 0.03


@dataclass(frozen=True)
class Trial:
    """One setting of the search, and its loss: cross-entropy, or squared error.

    steps: those of `AdamW` or the rounds of boosting; None for a network that is trained to its optimum.
    Trees have None for `hidden`, `activation` and `decay`.
    """

    hidden: tuple[int, ...] | None
    activation: str | None
    decay: float | None
    loss: float
    family: str = "small"
    steps: int | None = None
    inputs: str | None = "standard"

    @property
    def network(self) -> Network | None:
        if self.hidden is None or self.activation is None or self.decay is None or self.inputs is None:
            return None
        return Network(self.hidden, self.activation, self.decay, inputs=self.inputs)


class Tried(NamedTuple):
    """`loss_inputs` and `weights` are those of `HeldOut`, on just the rows that the search held out."""

    recipe: Recipe
    fitted: Fitted
    loss: float
    loss_inputs: Doubles
    weights: Doubles


@dataclass(eq=False)
class Searched:
    path: SearchPath
    tried: dict[float, Tried] = field(default_factory=dict)

    @property
    def setting(self) -> float:
        return min(self.tried, key=lambda setting: self.tried[setting].loss)

    @property
    def best(self) -> Tried:
        return self.tried[self.setting]

    @property
    def trials(self) -> list[Trial]:
        found = []
        for setting, (recipe, _, loss, *_) in sorted(self.tried.items()):
            rest = loss, self.path.family, int(setting) if self.path.is_ladder else None
            if isinstance(recipe, NetworkRecipe):
                network = recipe.network
                found.append(Trial(network.hidden, network.activation, network.decay, *rest, network.inputs))
            else:
                found.append(Trial(None, None, None, *rest, None))
        return found

    def next_settings(self, to_beat: float) -> Sequence[float]:
        """The loss falls and then rises along a path, so only a best setting at an end needs a further step.

        A ladder costs twice as much at each rung, and is left once it cannot hope to come near the loss `to_beat`.
        """
        if not self.tried:
            return self.path.first
        settings, loss = self.path.settings, self.best.loss
        at = settings.index(self.setting)
        for step in (1, -1):
            if 0 < at < len(settings) - 1 and settings[at + step] not in self.tried:
                gain = self.tried[settings[at - step]].loss - loss
                if not self.path.is_ladder:
                    return [settings[at + step]] if gain > _LEAST_GAIN * loss else []
                least = _LEAST_GAIN_OF_A_RUNG * min(1, (_FEW_ROWS / len(self.best.weights)) ** 0.5)
                if gain > least * loss and loss - 2 * gain < _NEAR * to_beat:
                    return settings[at + 1 :][: 1 + (gain > _STEEP * loss)]
        return []


def search(
    question: Question, paths: Sequence[SearchPath], plan: Plan, n_resamples: int, execution: Execution
) -> list[Searched]:
    """On the plan's first `n_resamples`."""
    found, least = [Searched(path) for path in paths], np.inf
    while step := [(one, setting) for one in found for setting in one.next_settings(least)]:
        recipes = [one.path.recipe(setting) for one, setting in step]
        [fits] = question.train(plan, execution, "search", (recipes, range(n_resamples)))
        answers = question.judge(fits, plan, execution)
        for (one, setting), recipe, fitted, held_out in zip(step, recipes, fits, answers, strict=True):
            loss, judged = np.average(held_out.row_losses, weights=held_out.weights), held_out.weights > 0
            one.tried[setting] = Tried(
                recipe, fitted, float(loss), held_out.loss_inputs[judged], held_out.weights[judged]
            )
            least = min(least, float(loss))
    return found


def plain_paths(question: Question, hidden: Any, decay: float | None) -> list[SearchPath]:
    """For one plain network: each shape along the decays, unless they are fixed. The linear model is always tried."""
    sizes = () if question.learner is not None else SMALL_SIZES if hidden is None else (hidden,)
    shapes = dict.fromkeys(Network(size) for size in ((), *sizes))
    return [decay_path(question, shape, decay) for shape in shapes]


def best_network(searched: Sequence[Searched], family: str) -> Network | None:
    tried = [one.best for one in searched if one.path.family == family]
    recipe = min(tried, key=lambda one: one.loss).recipe if tried else None
    return recipe.network if isinstance(recipe, NetworkRecipe) else None
