"""The best class mix for a budget of distinct rows (Dupret & Koda 2000, section 4 and the appendix)."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import listing, real_number
from fastboot._docstrings import shared_parameters
from fastboot._faults import warn
from fastboot._outcomes import Costs, Proportions, class_number, whole_counts
from fastboot.exceptions import EstimateWarning, InputError
from fastboot.theory._binary import TwoClasses
from fastboot.theory._problem import PARAMETERS, ClassCounts, MixProblem, labelled, read_problem, read_shares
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
        raise InputError(f"ability needs two classes and no cost for a correct decision, got {ability!r}")
    given = labelled(ability)
    if not isinstance(given, Mapping):
        if np.shape(given) != (2,):
            raise InputError(f"ability must be {{label: value}} or one value per class, got {ability!r}")
        given = dict(zip(problem.classes, given, strict=True))
    terms = np.zeros(2)
    for label, value in given.items():
        number = class_number("ability", label, problem.classes)
        terms[number] = real_number(f"ability[{label!r}]", value, at_least=0)
    if terms.sum() > 1:
        raise InputError(f"ability must sum to at most 1, got {ability!r}")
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
        costs = problem.costs.sum(axis=1).tolist()
        pair = TwoClasses(problem.available.tolist(), problem.population.tolist(), problem.size, costs)
        share, limit = pair.optimum((0, 0) if ability is None else ability.tolist())
        bounds = pair.bounds()
        solution = Solution(np.array([float(share), float(1 - share)]), convex=True, proved=True)
    else:
        solution = solve(problem, time_limit)
    return OptimalProportions(
        classes=problem.classes,
        proportions=solution.proportions,
        counts=whole_counts(solution.proportions, problem.size),
        total_cost=problem.total_cost(solution.proportions, ability),
        natural_cost=problem.total_cost(problem.available / problem.available.sum(), ability),
        proved=solution.proved,
        convex=solution.convex,
        active=_active(problem, solution.proportions),
        multipliers=_multipliers(problem, solution.proportions) if ability is None else None,
        bounds=bounds,
        limit=limit,
        size=problem.size,
        available=problem.available,
        population=problem.population,
        costs=problem.costs,
        ability=ability,
    )


@shared_parameters(PARAMETERS)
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
    """Find the class mix that costs least when only `size` distinct rows can be trained on.

    The class mix is the classes' shares of the training rows. This is the optimum for the minimum-assumption learner of
    Dupret and Koda (2000), which knows its training rows and guesses the class of any other row in proportion to the
    mix. A real model generalises, so treat it as a starting point; `fastboot.tune` measures the best mix for a table.

    Parameters
    ----------
    counts
    size : int
        The budget, m: the number of distinct rows to train on. It cannot exceed the sum of `counts`.
    costs
        A cost on the diagonal is charged only to rows that were not trained on.
    prevalence : dict or array of shape (n_classes,), optional
        ``{label: share}`` where the model will be used, if that differs from `counts`. Classes that a dict leaves out
        divide the rest as their rows do.
    population : float, optional
        The number of rows, N, that the learner will meet, its training rows included. By default the sum of `counts`.
    ability : dict or array of shape (2,), optional
        For two classes, ``{label: gamma}``: by how much the learner lowers the probability that an unseen row of the
        other class is mistaken *for* this one. They are 0 by default, sum to at most 1, and need correct decisions to
        be free of cost.
    time_limit : float, default 10
        The seconds to spend on more than 12 classes. The result's `proved` says whether the minimum is certain.

    Returns
    -------
    OptimalProportions
        Print it for a summary. Its `proportions` and `counts` are the mix, and `total_cost` is what it costs.

    Warns
    -----
    EstimateWarning
        If the mix takes more rows of a class than the population holds.

    See Also
    --------
    fastboot.theory.total_cost : The cost of any other mix.
    fastboot.theory.optimal_draws : The best split of draws with replacement.

    Notes
    -----
    **Two classes.** With A and S rows in the population, whose misclassification costs c_a and c_s, the first class's
    best share is ``alpha = 1/2 + (c_a A - c_s S) / (2 m (c_a + c_s))`` (Eq 22). The paper's practical rule (section
    4.4.2) evaluates this at the `prevalence` in use. If a class has too few rows at hand, all are taken and the other
    fills the budget. The rule may take more rows of a class than the population holds, where the cost (Eq 13) would
    count a negative number of unseen rows. fastboot follows the rule, counts none, and warns.

    **Learning ability.** The first class's gamma_a lowers the probability that an unseen row of the second is mistaken
    for the first from alpha to ``alpha - gamma_a``, and gamma_s does the reverse. The paper's optimum (Eq 41) needs
    ``gamma_a <= alpha <= 1 - gamma_s``. Outside that range fastboot floors the probability at 0 and returns the minimum
    of that cost; the result's `limit` is then "ability", unless a class runs out first.

    The result's `bounds` hold only for constant gammas within that range, because Eq 39 differentiates with them fixed.
    For A = S = 50 and m = 20 they are 1/3 and 2/3, yet ``gamma_a = alpha / 2`` has its optimum at 11/12, and
    ``gamma_a = 0.9`` at 0.9.

    **More classes.** The cost (Eq 63) is a quadratic with the Hessian ``-m (E + E.T)``, for the matrix of costs E. It
    is convex only if that is positive semidefinite along the mixes that sum to 1, as it is for equal costs, costs
    ``|i - j|`` and costs ``(i - j)**2``. For arbitrary costs it often is not, so the global minimum is sought thus:

    ============================  =====================================  ==========================================
    Problem                       Method                                 Proved
    ============================  =====================================  ==========================================
    Convex                        Active-set descent, to the             Yes; beyond 12 classes, if it ends within
                                  first-order conditions                 `time_limit`
    Not convex, up to 12 classes  The minima of all faces on which the   Always
                                  cost is strictly convex
    13 to 18 classes              Descent from many starts, then the     If it ends within `time_limit`
                                  same enumeration
    More                          Descent from many starts, until        No, unless the budget takes every row
                                  `time_limit` or 1,000 failures in a
                                  row
    ============================  =====================================  ==========================================

    Proofs are in float64, so they hold to within rounding. A proved result is the same on every run; where several
    mixes cost the same, it is one of them.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    Section 4 and the appendix.

    Examples
    --------
    >>> import fastboot as fb
    >>> best = fb.optimal_proportions([56, 8], size=40)
    >>> best.counts.tolist(), round(best.total_cost, 6), best.bounds
    ([32, 8], 4.8, (0.8, 1.0))

    Where 70% of the people to be met are well, Eq 22 asks for 300 of them, but only 250 are at hand:

    >>> best = fb.optimal_proportions({"ill": 750, "well": 250}, size=400, prevalence={"well": 0.7})
    >>> best.sampling_strategy
    {'ill': 150, 'well': 250}

    Three classes, with costs that are not convex:

    >>> best = fb.optimal_proportions([105, 82, 75], size=126, costs=[[0, 21, 3], [21, 0, 1], [2, 1, 0]])
    >>> best.convex, best.proved, round(best.total_cost, 2), best.active
    (False, True, 734.67, {2: 'full'})
    """
    problem = read_problem(counts, size, costs, prevalence, population)
    best = best_mix(problem, _read_ability(ability, problem), real_number("time_limit", time_limit, above=0))
    _warn_beyond_population(problem, best.proportions)
    return best


@shared_parameters(optimal_proportions)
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
    """Compute the expected cost of training on `size` distinct rows at a given class mix.

    The cost is that of the minimum-assumption learner, which knows its training rows and guesses the class of any other
    row in proportion to the mix, the classes' shares of the training rows.

    Parameters
    ----------
    counts, size
    proportions : dict or array of shape (n_classes,)
        The class mix, as ``{label: share}``. Classes that a dict leaves out divide the rest as their rows do.
    costs, prevalence, population, ability

    Returns
    -------
    float
        The expected cost over the whole population. With the default costs, it is the number of rows misclassified.

    Raises
    ------
    ValueError
        If the mix needs more rows of a class than `counts` has.

    Warns
    -----
    EstimateWarning
        If the mix takes more rows of a class than the population holds.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    Eq 14 for two classes, Eq 38 with `ability`, and Eq 63 for more classes.

    Examples
    --------
    >>> from fastboot.theory import total_cost
    >>> round(total_cost([56, 8], size=40, proportions=[0.8, 0.2]), 6)
    4.8
    """
    problem = read_problem(counts, size, costs, prevalence, population)
    shares = read_shares("proportions", proportions, problem.classes, problem.available)
    for label, share, rows in zip(problem.classes, shares, problem.available, strict=True):
        if share > rows / size + _OVERDRAW:
            raise InputError(f"proportions needs {share * size:g} rows of class {label!r}, which has {rows}")
    _warn_beyond_population(problem, shares)
    return problem.total_cost(shares, _read_ability(ability, problem))
