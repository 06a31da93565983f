"""The first step: size and decay, by the loss of the averaged out-of-bag output at the natural mix."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastboot._parallel import Execution
from fastboot.network import Network
from fastboot.resampling import Plan
from fastboot.tuning._question import Question

_SIZES = ((4,), (16,))
DECAYS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
_FIRST_DECAYS = (0.3, 1.0, 3.0)
# A path of decays ends once a step along it gains less than this share of the loss.
_LEAST_GAIN = 1e-3


@dataclass(frozen=True)
class Trial:
    """One setting of the search, and its loss: cross-entropy, or squared error."""

    hidden: tuple[int, ...]
    activation: str
    decay: float
    loss: float

    @property
    def network(self) -> Network:
        return Network(self.hidden, self.activation, self.decay)


def _next_decays(losses: dict[float, float]) -> list[float]:
    """The loss falls and then rises along the decays, so only a best one at an end needs a further step."""
    if not losses:
        return list(_FIRST_DECAYS)
    best = min(losses, key=losses.__getitem__)
    at = DECAYS.index(best)
    for step in (1, -1):
        if 0 < at < len(DECAYS) - 1 and DECAYS[at + step] not in losses:
            gained = losses[DECAYS[at - step]] - losses[best] > _LEAST_GAIN * losses[best]
            return [DECAYS[at + step]] if gained else []
    return []


def search(
    question: Question, hidden: Any, decay: float | None, plan: Plan, execution: Execution
) -> list[Trial]:
    """Try each shape along a path of decays, unless they are fixed. The linear model is always tried."""
    sizes = () if question.learner is not None else _SIZES if hidden is None else (hidden,)
    losses: dict[Network, dict[float, float]] = {Network(size): {} for size in ((), *sizes)}

    def to_try(tried: dict[float, float]) -> list[float]:
        return _next_decays(tried) if decay is None else [] if tried else [float(decay)]

    while step := [(shape, value) for shape, tried in losses.items() for value in to_try(tried)]:
        recipes = [
            question.plain_recipe(Network(shape.hidden, shape.activation, value)) for shape, value in step
        ]
        for (shape, value), held_out in zip(
            step, question.hold_out(recipes, plan, execution, "size and decay"), strict=True
        ):
            losses[shape][value] = float(np.average(held_out.row_losses, weights=held_out.weights))
    return [
        Trial(shape.hidden, shape.activation, value, tried[value])
        for shape, tried in losses.items()
        for value in sorted(tried)
    ]


def best_network(trials: list[Trial], *, linear: bool) -> Network:
    return min(
        (trial for trial in trials if linear == (not trial.hidden)), key=lambda trial: trial.loss
    ).network
