"""The best class mix for a budget of distinct rows (Dupret & Koda 2000, section 4 and the appendix)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastboot._checks import listing, real_number
from fastboot._data import Costs, Doubles, Proportions, class_number, whole_counts
from fastboot._faults import warn
from fastboot.exceptions import EstimateWarning
from fastboot.theory._binary import TwoClasses
from fastboot.theory._problem import ClassCounts, MixProblem, labelled, read_problem, read_shares
from fastboot.theory._result import Multipliers, OptimalProportions
from fastboot.theory._solver import Solution, solve

# Proportions typed to six decimals may overdraw a class by this much.
_OVERDRAW = 1e-5


def _has_closed_form(problem: MixProblem) -> bool:
    return len(problem.classes) == 2 and not problem.costs.diagonal().any()


def _read_ability(ability: Proportions | None, problem: MixProblem) -> Doubles | None:
    if ability is None:
        return None
    if not _has_closed_form(problem):
        raise ValueError(f"ability needs two classes and no cost for a right answer, got {ability!r}")
    given = labelled(ability)
    if not isinstance(given, Mapping):
        if np.shape(given) != (2,):
            raise ValueError(f"ability must be {{label: value}} or one value per class, got {ability!r}")
        given = dict(zip(problem.classes, given, strict=True))
    terms = np.zeros(2)
    for label, value in given.items():
        number = class_number("ability", label, problem.classes)
        terms[number] = real_number(f"ability[{label!r}]", value, at_least=0)
    if terms.sum() > 1:
        raise ValueError(f"ability must sum to at most 1, got {ability!r}")
    return terms


def _multipliers(problem: MixProblem, proportions: Doubles) -> Multipliers:
    """Solve Eq 68. At a corner, where several sets would do, take the one with the least `total`."""
    costs = problem.costs
    gradient = problem.population @ costs - problem.size * (costs + costs.T) @ proportions
    total = float(gradient[proportions > 0].max())
    return Multipliers(
        total=total,
        empty=np.where(proportions == 0, np.maximum(gradient - total, 0), 0),
        full=np.where(proportions == problem.caps, np.minimum(gradient - total, 0), 0) / problem.size,
    )


def _active(problem: MixProblem, proportions: Doubles) -> dict[Any, str]:
    return {
        label: "empty" if share == 0 else "full"
        for label, share, cap in zip(problem.classes, proportions, problem.caps, strict=True)
        if share in (0, cap)
    }


def _warn_beyond_population(problem: MixProblem, proportions: Doubles) -> None:
    beyond = proportions > problem.population / problem.size + _OVERDRAW
    if beyond.any():
        labels = listing(label for label, over in zip(problem.classes, beyond, strict=True) if over)
        warn(
            f"the mix takes more rows of class {labels} than a population of {problem.population.sum():g} "
            "holds at this prevalence. The practical rule allows that, but the cost formula does not cover "
            "it, so total_cost counts no mistakes on that class; give the population if it is larger",
            EstimateWarning,
        )


def best_mix(
    problem: MixProblem, ability: Doubles | None = None, time_limit: float = 10
) -> OptimalProportions:
    """`optimal_proportions` for checked arguments."""
    bounds = limit = None
    if _has_closed_form(problem):
        pair = TwoClasses(
            problem.available.tolist(),
            problem.population.tolist(),
            problem.size,
            problem.costs.sum(1).tolist(),
        )
        share, limit = pair.optimum((0, 0) if ability is None else ability.tolist())
        bounds = pair.bounds()
        found = Solution(np.array([float(share), float(1 - share)]), convex=True, proved=True)
    else:
        found = solve(problem, time_limit)
    return OptimalProportions(
        classes=problem.classes,
        proportions=found.proportions,
        counts=whole_counts(found.proportions, problem.size),
        total_cost=problem.total_cost(found.proportions, ability),
        natural_cost=problem.total_cost(problem.available / problem.available.sum(), ability),
        proved=found.proved,
        convex=found.convex,
        active=_active(problem, found.proportions),
        multipliers=_multipliers(problem, found.proportions) if ability is None else None,
        bounds=bounds,
        limit=limit,
        size=problem.size,
        available=problem.available,
        population=problem.population,
        costs=problem.costs,
        ability=ability,
    )


def optimal_proportions(
    counts: ClassCounts,
    size: int,
    costs: Costs = None,
    *,
    prevalence: Proportions | None = None,
    population: float | None = None,
    ability: Proportions | None = None,
    time_limit: float = 10,
) -> OptimalProportions:
    """Return the class mix that costs least when only `size` distinct rows can be trained on.

    This is the optimum for the minimum-assumption learner of Dupret & Koda (2000), which knows its
    training rows and guesses each other row's class in proportion to the mix: Eq 22 for two classes,
    and the global minimum of Eq 63 for more. A proved result is the same on every run.

    Parameters
    ----------
    counts : (n_classes,) whole numbers, or {label: count}
        The rows at hand. Labels are put in sorted order; those of a list are 0, 1, ...
    size : int
        The budget, m.
    costs : {label: cost}, {(true, predicted): cost} or (n_classes, n_classes), optional
        A matrix has true classes as rows. Mistakes left out cost 1. As in Eq 63, the training rows
        cost nothing, even if the diagonal is not zero.
    prevalence : {label: share} or (n_classes,), optional
        The priors in use, where they differ from `counts` (the practical rule of section 4.4.2).
    population : number, optional
        N, the number of rows that the learner will meet. By default, the sum of `counts`.
    ability : {label: gamma} or (2,), optional
        For two classes, the terms of Eq 41: by how much the learner lowers the probability that an
        unseen row of the other class is mistaken *for* this one.
    time_limit : float
        Seconds to spend on more than 12 classes; see `proved` in the result.
    """
    problem = read_problem(counts, size, costs, prevalence, population)
    best = best_mix(problem, _read_ability(ability, problem), real_number("time_limit", time_limit, above=0))
    _warn_beyond_population(problem, best.proportions)
    return best


def total_cost(
    counts: ClassCounts,
    size: int,
    proportions: Proportions,
    costs: Costs = None,
    *,
    prevalence: Proportions | None = None,
    population: float | None = None,
    ability: Proportions | None = None,
) -> float:
    """Return the minimum-assumption learner's expected cost at any mix (Dupret & Koda 2000, Eqs 14, 38, 63).

    `proportions` is (n_classes,) or {label: share}; the rest is as in `optimal_proportions`.
    """
    problem = read_problem(counts, size, costs, prevalence, population)
    shares = read_shares("proportions", proportions, problem.classes, problem.available)
    for label, share, rows in zip(problem.classes, shares, problem.available, strict=True):
        if share > rows / size + _OVERDRAW:
            raise ValueError(f"proportions needs {share * size:g} rows of class {label!r}, which has {rows}")
    _warn_beyond_population(problem, shares)
    return problem.total_cost(shares, _read_ability(ability, problem))
