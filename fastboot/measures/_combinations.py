"""Several measures combined into one: sums, acceptable ranges, constraints and goals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import choice, real_number
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures._measure import Lookup, Measure, Traits, number_text
from fastboot.measures._predictions import Predictions

# How much more a unit of shortfall weighs than a unit of the measure.
PENALTY = 10.0
# A recall of 0.9 summed from fractional weights may come out a few bits short, and still meets its limit.
_ROUNDING = 1e-12
_GOAL_METHODS = ("weighted", "chebyshev", "lexicographic")
# The most that later goals, or a surplus, can count: they settle ties and nothing else.
_LATER_GOALS = 1e-6
_SURPLUS = 1e-9


def _checked_measure(measure: Measure) -> Measure:
    if not isinstance(measure, Measure):
        raise InputTypeError(f"a part must be a Measure, such as get_measure returns, got {measure!r}")
    return measure


def _joint_traits(
    parts: Sequence[Measure],
    direction: str,
    bounds: tuple[float, float],
    target: float | None = None,
    additive: bool = False,
) -> Traits:
    tasks = frozenset.intersection(*(part.tasks for part in parts))
    tasks = tasks or frozenset.intersection(*(part._judged_tasks for part in parts))
    if not tasks:
        raise InputError(f"no task suits all of the measures {', '.join(part.name for part in parts)}")
    needs = frozenset[str]().union(*(part.needs for part in parts))
    return Traits(
        direction, bounds, needs, tasks, target, additive, all(part.confusion_only for part in parts)
    )


def _total(values: Sequence[Doubles]) -> Doubles:
    return sum(values[1:], values[0])


def _above_zero(merits: Doubles) -> Doubles:
    """Map any numbers to positive ones in the same order, keeping their relative precision."""
    return np.where(merits >= 0, 1 + merits, 1 / (1 + np.abs(merits)))


def _operand(measure: Measure) -> str:
    return f"({measure.name})" if measure.parts else measure.name


def _weighted(weight: float, text: str) -> str:
    return text if weight == 1 else f"{number_text(weight)}*{text}"


class Term(NamedTuple):
    """A measure and its weight in a `WeightedSum`.

    Parameters
    ----------
    weight : float
        The factor of the measure. It may be negative, but not 0.
    measure : Measure
        The measure, such as `get_measure` returns.
    """

    weight: float
    measure: Measure


@dataclass(frozen=True, repr=False)
class WeightedSum(Measure):
    """A weighted sum of measures, written as text like ``"0.7*auc + 0.3*f1 - brier"``.

    The signs must agree on what is better. Higher is better for ``"auc - 0.5*brier"``, lower is better for
    ``"error + brier"``, and ``"auc + error"`` is refused. A measure with a target, such as the calibration slope,
    enters as its distance from that target.

    Parameters
    ----------
    terms : list of Term
        One or more ``(weight, measure)`` pairs.

    Examples
    --------
    >>> from fastboot.measures import Term, WeightedSum, get_measure
    >>> WeightedSum([Term(1, get_measure("auc")), Term(-0.5, get_measure("brier"))])
    <Measure auc - 0.5*brier>
    """

    terms: Sequence[Term]

    def __post_init__(self) -> None:
        terms = tuple(
            Term(real_number("weight", weight), _checked_measure(part)) for weight, part in self.terms
        )
        object.__setattr__(self, "terms", terms)
        if not terms or not all(weight for weight, _ in terms):
            raise InputError(f"a sum needs at least one term, and no weight of 0, got {self.name!r}")
        _ = self._traits

    @property
    def parts(self) -> tuple[Measure, ...]:
        """The measures of the terms, in order."""
        return tuple(part for _, part in self.terms)

    @property
    def name(self) -> str:
        """The sum as text, such as ``"auc - 0.5*brier"``."""
        if len(self.terms) == 1:
            return f"{number_text(self.terms[0].weight)}*{_operand(self.terms[0].measure)}"
        signed = [
            f"{'-' if weight < 0 else '+'} {_weighted(abs(weight), _operand(part))}"
            for weight, part in self.terms
        ]
        text = " ".join(signed)
        return text[2:] if text.startswith("+") else "-" + text[2:]

    @cached_property
    def _traits(self) -> Traits:
        gains = [(weight > 0) == (part.direction == "higher") for weight, part in self.terms]
        if len(set(gains)) > 1:
            odd = self.parts[gains.index(not gains[0])]
            raise InputError(
                f"measure {self.name!r} rewards a better {self.parts[0].name} but a worse {odd.name}; "
                "add the measures where higher is better, and subtract the others"
            )
        ends = [
            sorted(weight * end for end in (part.bounds if part.target is None else (0, inf)))
            for weight, part in self.terms
        ]
        bounds = sum(low for low, _ in ends), sum(high for _, high in ends)
        additive = all(part.additive for part in self.parts)
        return _joint_traits(self.parts, "higher" if gains[0] else "lower", bounds, additive=additive)

    def _value(self, lookup: Lookup) -> Doubles:
        return _total([weight * _directed(part, lookup) for weight, part in self.terms])


def _directed(measure: Measure, lookup: Lookup) -> Doubles:
    """The values, or their distance from the target if there is one."""
    values = measure._value(lookup)
    return values if measure.target is None else np.abs(values - measure.target)


class Range(NamedTuple):
    """A measure, its weight and the range of its acceptable values, in `AcceptableRanges`.

    Parameters
    ----------
    weight : float
        How much the measure counts, relative to the others. It must not be negative.
    measure : Measure
        The measure, such as `get_measure` returns.
    worst : float
        The worst value that is still acceptable.
    desired : float
        The value beyond which nothing more is gained. It is below `worst` if lower is better, or if the measure has a
        target, in which case both are distances from that target.
    """

    weight: float
    measure: Measure
    worst: float
    desired: float


@dataclass(frozen=True, repr=False)
class AcceptableRanges(Measure):
    """A score from 0 to 1 for how far each of several measures lies within its acceptable range.

    As text, a range is ``[worst acceptable:desired]``, as in ``"0.7*sensitivity[0.8:1] + 0.3*size[100:20]"``. Each
    measure scores ``u = min(1, (value - worst) / (desired - worst))``. The result is the weighted mean of the u, or 0
    if any u is negative, even one of weight 0. Where it is 0 for that reason, a search is guided by how far the
    measures lie outside their ranges. A measure with a target enters as its distance from that target.

    Parameters
    ----------
    ranges : list of Range
        One or more ``(weight, measure, worst, desired)``. At least one weight must be above 0.

    Notes
    -----
    This is the candidate evaluation function of Lavesson and Davidsson (2008).

    References
    ----------
    Lavesson, N. and Davidsson, P. (2008). Generic methods for multi-criteria evaluation.

    Examples
    --------
    A recall of 0.9 is halfway from 0.8 to 1:

    >>> from fastboot.measures import AcceptableRanges, Range, get_measure
    >>> measure = AcceptableRanges([Range(1, get_measure("recall"), worst=0.8, desired=1)])
    >>> round(float(measure.from_confusion([[80, 10], [1, 9]])), 3)
    0.5
    """

    ranges: Sequence[Range]

    def __post_init__(self) -> None:
        ranges = tuple(
            Range(
                real_number("weight", weight, at_least=0),
                _checked_measure(part),
                real_number("worst", worst),
                real_number("desired", desired),
            )
            for weight, part, worst, desired in self.ranges
        )
        object.__setattr__(self, "ranges", ranges)
        if not any(item.weight for item in ranges):
            raise InputError(f"acceptable ranges need a weight above 0, got {self.name!r}")
        for _, part, worst, desired in ranges:
            if worst == desired or (desired > worst) != (part.direction == "higher"):
                side = "above" if part.direction == "higher" else "below"
                raise InputError(
                    f"a range is [worst:desired], so for {part.name} the second number must be {side} the "
                    f"first, got [{worst:g}:{desired:g}]"
                )
            if part.target is None:
                Limit(part, ">=" if desired > worst else "<=", worst)
        _ = self._traits

    @property
    def parts(self) -> tuple[Measure, ...]:
        """The measures of the ranges, in order."""
        return tuple(item.measure for item in self.ranges)

    @property
    def name(self) -> str:
        """The ranges as text, such as ``"0.7*recall[0.8:1] + 0.3*size[100:20]"``."""
        return " + ".join(
            _weighted(weight, f"{_operand(part)}[{number_text(worst)}:{number_text(desired)}]")
            for weight, part, worst, desired in self.ranges
        )

    @cached_property
    def _traits(self) -> Traits:
        return _joint_traits(self.parts, "higher", (0, 1))

    def feasible(self, predictions: Predictions) -> np.ndarray:
        """Tell for each network whether every measure is acceptable.

        A value of 0 does not tell, since a network that is just acceptable on every measure also scores 0.

        Parameters
        ----------
        predictions : Predictions
            What the networks predict, with the true targets.

        Returns
        -------
        ndarray of bool, of shape (n_networks,)
            False where a measure is worse than its worst acceptable value, or is undefined.
        """
        return predictions._masked(self._mean_and_shortfall(self._lookup(predictions))[1]) == 0

    def _mean_and_shortfall(self, lookup: Lookup) -> tuple[Doubles, Doubles]:
        gains, shortfalls = [], []
        for weight, part, worst, desired in self.ranges:
            utility = np.minimum(1, (_directed(part, lookup) - worst) / (desired - worst))
            gains.append(weight * np.maximum(utility, 0))
            shortfalls.append(np.where(utility > -_ROUNDING, 0, -utility))
        return _total(gains) / sum(item.weight for item in self.ranges), _total(shortfalls)

    def _value(self, lookup: Lookup) -> Doubles:
        mean, shortfall = self._mean_and_shortfall(lookup)
        return np.where(shortfall > 0, 0, mean)

    def _merit(self, lookup: Lookup) -> Doubles:
        mean, shortfall = self._mean_and_shortfall(lookup)
        return np.where(shortfall > 0, mean - 1 - PENALTY * shortfall, mean)


@dataclass(frozen=True)
class Limit:
    """A lower or upper limit on a measure: a constraint in `Constrained`, or a goal in `Goals`.

    The shortfall of a value that breaks the limit is its distance from the limit, divided by `scale`.

    Parameters
    ----------
    measure : Measure
        The measure, such as `get_measure` returns.
    relation : {">=", "<="}
        Whether the measure must be at least `value`, or at most.
    value : float
        The limit. It must lie within the measure's bounds.
    """

    measure: Measure
    relation: str
    value: float

    def __post_init__(self) -> None:
        low, high = _checked_measure(self.measure).bounds
        if self.relation not in (">=", "<="):
            raise InputError(f"relation must be '>=' or '<=', got {self.relation!r}")
        object.__setattr__(self, "value", real_number(f"the limit on {self.measure.name}", self.value))
        if not low <= self.value <= high:
            raise InputError(
                f"the limit on {self.measure.name} must lie between {low:g} and {high:g}, got {self.value:g}"
            )

    def __str__(self) -> str:
        return f"{_operand(self.measure)}{self.relation}{number_text(self.value)}"

    @property
    def scale(self) -> float:
        """The unit of a shortfall.

        It is 1 for a measure with two finite bounds. For another, such as size or cost, it is the absolute value of the
        limit, or 1 if that is 0.
        """
        return 1.0 if all(map(isfinite, self.measure.bounds)) else abs(self.value) or 1.0

    def _surplus(self, lookup: Lookup) -> Doubles:
        gap = (self.measure._value(lookup) - self.value) / self.scale
        return gap if self.relation == ">=" else -gap

    def _shortfall(self, lookup: Lookup) -> Doubles:
        surplus = self._surplus(lookup)
        return np.where(surplus > -_ROUNDING, 0, -surplus)

    def _leanings(self) -> set[int]:
        sign = 1 if (self.relation == ">=") == (self.measure.direction == "higher") else -1
        return {sign * leaning for leaning in self.measure._leanings()}


def _checked_limits(name: str, limits: Sequence[Limit]) -> tuple[Limit, ...]:
    are_limits = isinstance(limits, Sequence) and all(isinstance(limit, Limit) for limit in limits)
    if not (are_limits and limits):
        raise InputTypeError(f"{name} must be a list of one or more Limit, got {limits!r}")
    return tuple(limits)


@dataclass(frozen=True, repr=False)
class Constrained(Measure):
    """A measure to optimise subject to limits on others, written as text like ``"precision, recall>=0.9"``.

    A search ranks every network that keeps to the limits above every network that does not, and ranks the latter by
    their total shortfall. A shortfall is the distance to the limit, divided by the limit if its measure is unbounded,
    as size and cost are.

    Parameters
    ----------
    measure : Measure
        The measure to optimise.
    constraints : list of Limit
        One or more limits to keep to.

    Notes
    -----
    The reported value is that of `measure`, made worse by 10 times the total shortfall and kept within its bounds. If
    `measure` is unbounded, that penalty is multiplied by ``max(1, abs(value))``, so that it is felt in any unit.

    The penalty is gradual because a limit that is only just met on training rows is often missed on held-out rows, and
    that should cost a little and not everything. For the same reason, assess the `parts` as well.

    Examples
    --------
    >>> from fastboot.measures import Constrained, Limit, get_measure
    >>> measure = Constrained(get_measure("precision"), [Limit(get_measure("recall"), ">=", 0.9)])
    >>> measure == get_measure("precision, recall>=0.9")
    True

    A precision of 0.6 at a recall of 0.88 is reported as 0.4:

    >>> round(float(measure.from_confusion([[100, 44], [9, 66]])), 3)
    0.4
    """

    measure: Measure
    constraints: Sequence[Limit]

    def __post_init__(self) -> None:
        constraints = _checked_limits("constraints", self.constraints)
        if isinstance(inner := _checked_measure(self.measure), Constrained):
            constraints = (*inner.constraints, *constraints)
            object.__setattr__(self, "measure", inner.measure)
        object.__setattr__(self, "constraints", constraints)
        _ = self._traits

    @property
    def parts(self) -> tuple[Measure, ...]:
        """The measure to optimise, followed by those of the constraints."""
        return self.measure, *(limit.measure for limit in self.constraints)

    @property
    def name(self) -> str:
        """The measure and its constraints as text, such as ``"precision, recall>=0.9"``."""
        return ", ".join([self.measure.name, *map(str, self.constraints)])

    @cached_property
    def _traits(self) -> Traits:
        return _joint_traits(self.parts, self.measure.direction, self.measure.bounds, self.measure.target)

    def feasible(self, predictions: Predictions) -> np.ndarray:
        """Tell for each network whether every constraint holds.

        Parameters
        ----------
        predictions : Predictions
            What the networks predict, with the true targets.

        Returns
        -------
        ndarray of bool, of shape (n_networks,)
            False where a constraint is broken, or its measure is undefined.
        """
        return predictions._masked(self._shortfall(self._lookup(predictions))) == 0

    def _shortfall(self, lookup: Lookup) -> Doubles:
        return _total([limit._shortfall(lookup) for limit in self.constraints])

    def _value(self, lookup: Lookup) -> Doubles:
        values, penalty = self.measure._value(lookup), PENALTY * self._shortfall(lookup)
        if not all(map(isfinite, self.bounds)):
            # The measure may be in any unit, such as squared euros, and the penalty must still be felt.
            penalty = penalty * np.maximum(np.abs(values), 1)
        if self.target is not None:
            return np.clip(values + np.copysign(penalty, values - self.target), *self.bounds)
        return np.clip(values - penalty if self.direction == "higher" else values + penalty, *self.bounds)

    def _merit(self, lookup: Lookup) -> Doubles:
        shortfall = self._shortfall(lookup)
        return np.where(shortfall == 0, _above_zero(self.measure._merit(lookup)), -shortfall)

    def _leanings(self) -> set[int]:
        return self.measure._leanings().union(*(limit._leanings() for limit in self.constraints))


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
        goals = _checked_limits("goals", self.goals)
        choice("method", self.method, _GOAL_METHODS)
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
        return _joint_traits(self.parts, "lower", (0, inf))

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
            return _total(shortfalls)
        if self.method == "chebyshev":
            return reduce(np.maximum, shortfalls)
        value: Doubles = np.zeros(())
        for n_later, shortfall in enumerate(reversed(shortfalls)):
            missed = n_later + 1 - 1 / (1 + shortfall) + _LATER_GOALS * value / len(shortfalls)
            value = np.where(shortfall == 0, value, missed)
        return value

    def _merit(self, lookup: Lookup) -> Doubles:
        value, surplus = self._value(lookup), _total([goal._surplus(lookup) for goal in self.goals])
        return np.where(value == 0, _above_zero(surplus), -value - _SURPLUS / (1 + _above_zero(surplus)))

    def _leanings(self) -> set[int]:
        return {leaning for goal in self.goals for leaning in goal._leanings()}
