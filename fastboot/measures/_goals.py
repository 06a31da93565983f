"""Goal programming as a measure function."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import inf

import numpy as np

from fastboot._checks import choice, real_number
from fastboot._data import Doubles
from fastboot.measures._functions import Limit, above_zero, checked_limits, joint_traits, total
from fastboot.measures._measure import Lookup, Measure, Traits, number_text
from fastboot.measures._predictions import Predictions

METHODS = ("weighted", "chebyshev", "lexicographic")
# The most that later goals, or a surplus, can count: they settle ties and nothing else.
_LATER_GOALS = 1e-6
_SURPLUS = 1e-9


@dataclass(frozen=True, repr=False)
class Goals(Measure):
    """How far the measures fall short of their `goals`; 0 if all are met.

    Each shortfall is in units of its goal's `scale`, times its weight. The `method` "weighted" sums them,
    and "chebyshev" takes the largest. "lexicographic" minds the first goal that is missed: the value is the
    number of goals after it, plus d / (1 + d) for its shortfall d. `merit` settles ties by the surplus over
    the goals, so that an answer never beats one that is better on every measure.
    """

    goals: Sequence[Limit]
    method: str = "weighted"
    weights: Sequence[float] = ()

    def __post_init__(self) -> None:
        goals = checked_limits("goals", self.goals)
        choice("method", self.method, METHODS)
        weights = tuple(real_number("weights", weight, above=0) for weight in self.weights)
        if len(weights) not in (0, len(goals)):
            raise ValueError(f"weights must have one entry for each of {len(goals)} goals, got {weights}")
        object.__setattr__(self, "goals", goals)
        object.__setattr__(self, "weights", weights or (1.0,) * len(goals))
        _ = self._traits

    @property
    def parts(self) -> tuple[Measure, ...]:
        return tuple(goal.measure for goal in self.goals)

    @property
    def name(self) -> str:
        words = [str(goal) for goal in self.goals]
        if self.method != "weighted":
            words.append(f"method={self.method}")
        if set(self.weights) != {1}:
            words.append(f"weights=[{', '.join(map(number_text, self.weights))}]")
        return f"goals({', '.join(words)})"

    @cached_property
    def _traits(self) -> Traits:
        return joint_traits(self.parts, "lower", (0, inf))

    def feasible(self, predictions: Predictions) -> np.ndarray:
        """Return (B,) whether every goal is met."""
        return self(predictions) == 0

    def _value(self, lookup: Lookup) -> Doubles:
        shortfalls = [
            weight * goal._shortfall(lookup) for weight, goal in zip(self.weights, self.goals, strict=True)
        ]
        if self.method == "weighted":
            return total(shortfalls)
        if self.method == "chebyshev":
            return reduce(np.maximum, shortfalls)
        value: Doubles = np.zeros(())
        for n_later, shortfall in enumerate(reversed(shortfalls)):
            missed = n_later + 1 - 1 / (1 + shortfall) + _LATER_GOALS * value / len(shortfalls)
            value = np.where(shortfall == 0, value, missed)
        return value

    def _merit(self, lookup: Lookup) -> Doubles:
        value, surplus = self._value(lookup), total([goal._surplus(lookup) for goal in self.goals])
        return np.where(value == 0, above_zero(surplus), -value - _SURPLUS / (1 + above_zero(surplus)))

    def _leanings(self) -> set[int]:
        return {leaning for goal in self.goals for leaning in goal._leanings()}
