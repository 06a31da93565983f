"""Goal programming as a measure function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import inf

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import choice, real_number
from fastboot.exceptions import InputError
from fastboot.measures._functions import Limit, above_zero, checked_limits, joint_traits, total
from fastboot.measures._measure import Lookup, Measure, Traits, number_text
from fastboot.measures._predictions import Predictions

METHODS = ("weighted", "chebyshev", "lexicographic")
# The most that later goals, or a surplus, can count: they settle ties and nothing else.
_LATER_GOALS = 1e-6
_SURPLUS = 1e-9


@dataclass(frozen=True, repr=False)
class Goals(Measure):
    """Goal programming: how far several measures fall short of their goals.

    As text it is ``"goals(recall>=0.9, precision>=0.6, method=chebyshev, weights=[2, 1])"``. Lower is better, and the
    value is 0 when all goals are met. A search settles ties by the surplus over the goals, so it does not stop
    improving once they are met.

    Parameters
    ----------
    goals : list of Limit
        One or more goals. A goal's shortfall is the distance to its limit, divided by the limit if its measure is
        unbounded, as size and cost are.
    method : {"weighted", "chebyshev", "lexicographic"}, default "weighted"
        How the weighted shortfalls d are combined. "weighted" sums them, and "chebyshev" takes the largest.
        "lexicographic" goes by the first goal that is missed: the value is its ``d / (1 + d)`` plus the number of goals
        after it, and those later goals add less than 1e-6.
    weights : list of float, optional
        A factor above 0 for each goal's shortfall. By default each is 1.

    Examples
    --------
    A recall of 0.8 and a precision of 0.5 each fall 0.1 short:

    >>> from fastboot.measures import Goals, Limit, get_measure
    >>> goals = Goals([Limit(get_measure("recall"), ">=", 0.9), Limit(get_measure("precision"), ">=", 0.6)])
    >>> round(float(goals.from_confusion([[82, 8], [2, 8]])), 3)
    0.2
    """

    goals: Sequence[Limit]
    method: str = "weighted"
    weights: Sequence[float] = ()

    def __post_init__(self) -> None:
        goals = checked_limits("goals", self.goals)
        choice("method", self.method, METHODS)
        weights = tuple(real_number("weights", weight, above=0) for weight in self.weights)
        if len(weights) not in (0, len(goals)):
            raise InputError(f"weights must have one entry for each of {len(goals)} goals, got {weights}")
        object.__setattr__(self, "goals", goals)
        object.__setattr__(self, "weights", weights or (1.0,) * len(goals))
        _ = self._traits

    @property
    def parts(self) -> tuple[Measure, ...]:
        """The measures of the goals, in order."""
        return tuple(goal.measure for goal in self.goals)

    @property
    def name(self) -> str:
        """The goals as text, such as ``"goals(recall>=0.9, precision>=0.6)"``."""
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
        """Tell for each network whether every goal is met.

        Parameters
        ----------
        predictions : Predictions
            What the networks predict, with the true targets.

        Returns
        -------
        ndarray of bool, of shape (n_networks,)
            False where a goal is missed, or its measure is undefined.
        """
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
