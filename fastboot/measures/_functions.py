"""Measure functions: several measures combined into one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from fastboot._checks import real_number
from fastboot._data import Doubles
from fastboot.measures._measure import ANY_TASK, Lookup, Measure, Traits, number_text
from fastboot.measures._predictions import Predictions

# How much more a unit of shortfall weighs than a unit of the measure.
PENALTY = 10.0
# A recall of 0.9 summed from fractional weights may come out a few bits short, and still meets its limit.
_ROUNDING = 1e-12


def checked_measure(measure: Measure) -> Measure:
    if not isinstance(measure, Measure):
        raise TypeError(f"a part must be a Measure, such as get_measure returns, got {measure!r}")
    return measure


def joint_traits(
    parts: Sequence[Measure],
    direction: str,
    bounds: tuple[float, float],
    target: float | None = None,
    additive: bool = False,
) -> Traits:
    tasks = ANY_TASK.intersection(*(part.tasks for part in parts))
    if not tasks:
        raise ValueError(f"no task suits all of the measures {', '.join(part.name for part in parts)}")
    needs = frozenset[str]().union(*(part.needs for part in parts))
    return Traits(
        direction, bounds, needs, tasks, target, additive, all(part.confusion_only for part in parts)
    )


def total(values: Sequence[Doubles]) -> Doubles:
    return sum(values[1:], values[0])


def above_zero(merits: Doubles) -> Doubles:
    """Map any numbers to positive ones in the same order, keeping their relative precision."""
    return np.where(merits >= 0, 1 + merits, 1 / (1 + np.abs(merits)))


def _operand(measure: Measure) -> str:
    return f"({measure.name})" if measure.parts else measure.name


def _weighted(weight: float, text: str) -> str:
    return text if weight == 1 else f"{number_text(weight)}*{text}"


class Term(NamedTuple):
    """A measure and its weight in a `WeightedSum`."""

    weight: float
    measure: Measure


@dataclass(frozen=True, repr=False)
class WeightedSum(Measure):
    """The sum of weight * measure over `terms`. A measure with a target enters as its distance from it.

    The signs must agree on what is better: "auc - 0.5*brier" is a gain and "error + brier" a loss.
    """

    terms: Sequence[Term]

    def __post_init__(self) -> None:
        terms = tuple(
            Term(real_number("weight", weight), checked_measure(part)) for weight, part in self.terms
        )
        object.__setattr__(self, "terms", terms)
        if not terms or not all(weight for weight, _ in terms):
            raise ValueError(f"a sum needs at least one term, and no weight of 0, got {self.name!r}")
        _ = self._traits

    @property
    def parts(self) -> tuple[Measure, ...]:
        return tuple(part for _, part in self.terms)

    @property
    def name(self) -> str:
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
            raise ValueError(
                f"measure {self.name!r} rewards a better {self.parts[0].name} but a worse {odd.name}; "
                "add the measures where higher is better, and subtract the others"
            )
        ends = [
            sorted(weight * end for end in (part.bounds if part.target is None else (0, inf)))
            for weight, part in self.terms
        ]
        bounds = sum(low for low, _ in ends), sum(high for _, high in ends)
        additive = all(part.additive for part in self.parts)
        return joint_traits(self.parts, "higher" if gains[0] else "lower", bounds, additive=additive)

    def _value(self, lookup: Lookup) -> Doubles:
        return total([weight * _directed(part, lookup) for weight, part in self.terms])

    def _leanings(self) -> set[int]:
        return {leaning for part in self.parts for leaning in part._leanings()}


def _directed(measure: Measure, lookup: Lookup) -> Doubles:
    """The values, or their distance from the target if there is one."""
    values = measure._value(lookup)
    return values if measure.target is None else np.abs(values - measure.target)


class Range(NamedTuple):
    """A measure, its weight, its worst acceptable value and its desired value, in `AcceptableRanges`."""

    weight: float
    measure: Measure
    worst: float
    desired: float


@dataclass(frozen=True, repr=False)
class AcceptableRanges(Measure):
    """The candidate evaluation function, after Lavesson & Davidsson (2008).

    Each measure scores u = min(1, (value - worst) / (desired - worst)). The result is the weighted mean of
    the u, or 0 if any is negative. A measure with a target enters as its distance from it.
    """

    ranges: Sequence[Range]

    def __post_init__(self) -> None:
        ranges = tuple(
            Range(
                real_number("weight", weight, at_least=0),
                checked_measure(part),
                real_number("worst", worst),
                real_number("desired", desired),
            )
            for weight, part, worst, desired in self.ranges
        )
        object.__setattr__(self, "ranges", ranges)
        if not any(item.weight for item in ranges):
            raise ValueError(f"acceptable ranges need a weight above 0, got {self.name!r}")
        for _, part, worst, desired in ranges:
            if worst == desired or (desired > worst) != (part.direction == "higher"):
                side = "above" if part.direction == "higher" else "below"
                raise ValueError(
                    f"a range is [worst:desired], so for {part.name} the second number must be {side} the "
                    f"first, got [{worst:g}:{desired:g}]"
                )
            if part.target is None:
                Limit(part, ">=" if desired > worst else "<=", worst)
        _ = self._traits

    @property
    def parts(self) -> tuple[Measure, ...]:
        return tuple(item.measure for item in self.ranges)

    @property
    def name(self) -> str:
        return " + ".join(
            _weighted(weight, f"{_operand(part)}[{number_text(worst)}:{number_text(desired)}]")
            for weight, part, worst, desired in self.ranges
        )

    @cached_property
    def _traits(self) -> Traits:
        return joint_traits(self.parts, "higher", (0, 1))

    def feasible(self, predictions: Predictions) -> np.ndarray:
        """Return (B,) whether every measure is acceptable; a value of 0 does not tell."""
        return predictions._masked(self._mean_and_shortfall(self._lookup(predictions))[1]) == 0

    def _mean_and_shortfall(self, lookup: Lookup) -> tuple[Doubles, Doubles]:
        gains, shortfalls = [], []
        for weight, part, worst, desired in self.ranges:
            utility = np.minimum(1, (_directed(part, lookup) - worst) / (desired - worst))
            gains.append(weight * np.maximum(utility, 0))
            shortfalls.append(np.where(utility > -_ROUNDING, 0, -utility))
        return total(gains) / sum(item.weight for item in self.ranges), total(shortfalls)

    def _value(self, lookup: Lookup) -> Doubles:
        mean, shortfall = self._mean_and_shortfall(lookup)
        return np.where(shortfall > 0, 0, mean)

    def _merit(self, lookup: Lookup) -> Doubles:
        mean, shortfall = self._mean_and_shortfall(lookup)
        return np.where(shortfall > 0, mean - 1 - PENALTY * shortfall, mean)

    def _leanings(self) -> set[int]:
        return {leaning for part in self.parts for leaning in part._leanings()}


@dataclass(frozen=True)
class Limit:
    """The demand that `measure` be ">=" or "<=" `value`: a constraint, or a goal."""

    measure: Measure
    relation: str
    value: float

    def __post_init__(self) -> None:
        low, high = checked_measure(self.measure).bounds
        if self.relation not in (">=", "<="):
            raise ValueError(f"relation must be '>=' or '<=', got {self.relation!r}")
        object.__setattr__(self, "value", real_number(f"the limit on {self.measure.name}", self.value))
        if not low <= self.value <= high:
            raise ValueError(
                f"the limit on {self.measure.name} must lie between {low:g} and {high:g}, got {self.value:g}"
            )

    def __str__(self) -> str:
        return f"{_operand(self.measure)}{self.relation}{number_text(self.value)}"

    @property
    def scale(self) -> float:
        """The unit of a shortfall: 1 for a bounded measure, and otherwise the size of the limit."""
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


def checked_limits(name: str, limits: Sequence[Limit]) -> tuple[Limit, ...]:
    if not isinstance(limits, Sequence) or not limits or not all(isinstance(one, Limit) for one in limits):
        raise TypeError(f"{name} must be a list of one or more Limit, got {limits!r}")
    return tuple(limits)


@dataclass(frozen=True, repr=False)
class Constrained(Measure):
    """The best `measure` among the answers that keep to all `constraints`.

    `merit` ranks every answer that keeps to them above every other. The value is that of `measure`, made
    worse by 10 times the shortfall, as far as its bounds allow: a limit that is just met on training rows
    is just missed on about half of all held-out samples, and that should cost a little, not everything.
    """

    measure: Measure
    constraints: Sequence[Limit]

    def __post_init__(self) -> None:
        constraints = checked_limits("constraints", self.constraints)
        if isinstance(inner := checked_measure(self.measure), Constrained):
            constraints = (*inner.constraints, *constraints)
            object.__setattr__(self, "measure", inner.measure)
        object.__setattr__(self, "constraints", constraints)
        _ = self._traits

    @property
    def parts(self) -> tuple[Measure, ...]:
        return self.measure, *(limit.measure for limit in self.constraints)

    @property
    def name(self) -> str:
        return ", ".join([self.measure.name, *map(str, self.constraints)])

    @cached_property
    def _traits(self) -> Traits:
        return joint_traits(self.parts, self.measure.direction, self.measure.bounds, self.measure.target)

    def feasible(self, predictions: Predictions) -> np.ndarray:
        """Return (B,) whether every constraint holds."""
        return predictions._masked(self._shortfall(self._lookup(predictions))) == 0

    def _shortfall(self, lookup: Lookup) -> Doubles:
        return total([limit._shortfall(lookup) for limit in self.constraints])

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
        return np.where(shortfall == 0, above_zero(self.measure._merit(lookup)), -shortfall)

    def _leanings(self) -> set[int]:
        return self.measure._leanings().union(*(limit._leanings() for limit in self.constraints))
