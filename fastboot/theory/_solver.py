"""The global minimum of the appendix's problem, which is often not convex from three classes on."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot.theory._problem import MixProblem
from fastboot.theory._quadratic import ON_LIMIT, Quadratic, descend

# Up to here the work is at most 3^12 candidates, so there is no time limit that could alter the result.
ALWAYS_PROVED = 12
# One face has up to 2^(n - 1) candidates, which are held in memory together.
_MOST_ENUMERATED = 18
# Searches in a row that find nothing better, before giving up; fewer when enumeration is to follow.
_PATIENCE, _SHORT_PATIENCE = 1000, 50


class Solution(NamedTuple):
    proportions: Doubles
    convex: bool
    proved: bool


def _convex_faces(problem: Quadratic) -> Iterator[tuple[Indices, Doubles]]:
    """Yield each set of free classes on which the cost is strictly convex, with its inverse Hessian.

    On any other face the minimum is also reached on the boundary, and so it is on every face that
    contains it: such sets need not be grown.
    """
    n_classes = len(problem.caps)
    waiting = [[first] for first in range(n_classes)]
    for members in waiting:
        free = np.array(members)
        curvatures, directions = problem.curvatures(free)
        if np.all(curvatures > problem.curvature_tolerance):
            yield free, directions / curvatures @ directions.T
            waiting.extend([*members, more] for more in range(members[-1] + 1, n_classes))


def _face_minima(problem: Quadratic, free: Indices, inverse: Doubles) -> Doubles:
    """Return the feasible solutions of Eq 75 for the `free` classes, the others being empty or full."""
    caps = problem.caps
    fixed = np.setdiff1d(np.arange(len(caps)), free)
    taken = np.zeros(1)
    for number in fixed:
        taken = np.concatenate([taken, taken + caps[number]])
    # Bit i of a choice says that fixed[i] is full. Most choices overfill the budget or cannot fill it.
    choices = np.flatnonzero((taken <= 1 + ON_LIMIT) & (taken + caps[free].sum() >= 1 - ON_LIMIT))
    points = np.zeros((len(choices), len(caps)))
    points[:, fixed] = (choices[:, None] >> np.arange(len(fixed)) & 1) * caps[fixed]
    points[:, free] = (1 - taken[choices, None]) / len(free)
    slopes = problem.linear[free] + points @ problem.hessian[:, free]
    # Centring first keeps a large common slope from leaking into the sum through rounding.
    points[:, free] -= (slopes - slopes.mean(axis=1, keepdims=True)) @ inverse
    return points[np.all((points >= -ON_LIMIT) & (points <= caps + ON_LIMIT), axis=1)]


def _enumerate(problem: Quadratic, deadline: float) -> Doubles | None:
    """Return the best of the minima of all faces, or None if time ran out."""
    best, lowest = None, math.inf
    for free, inverse in _convex_faces(problem):
        if time.monotonic() >= deadline:
            return None
        points = _face_minima(problem, free, inverse)
        if len(points):
            values = problem.value(points)
            # Costs within rounding of each other are a tie, which the earlier candidate wins.
            tied = values.min() + problem.slope_tolerance
            if tied < lowest:
                best, lowest = points[np.argmax(values <= tied)], values.min()
    return None if best is None else problem.snap(best)


def _multistart(problem: Quadratic, best: Doubles, deadline: float, patience: int) -> Doubles:
    """Descend from random corners, and from points between them and the best so far."""
    rng = np.random.default_rng(0)
    failures = 0
    while failures < patience and time.monotonic() < deadline:
        order = rng.permutation(len(best))
        corner = np.empty_like(best)
        corner[order] = np.diff(np.minimum(np.cumsum(problem.caps[order]), 1), prepend=0)
        weight = min(1, rng.uniform(0, 2))
        point, _ = descend(problem, weight * corner + (1 - weight) * best, deadline)
        failures += 1
        if problem.value(point) < problem.value(best) - problem.slope_tolerance:
            best, failures = point, 0
    return best


def _minimise(problem: Quadratic, time_limit: float) -> Solution:
    n_classes = len(problem.caps)
    deadline = math.inf if n_classes <= ALWAYS_PROVED else time.monotonic() + time_limit
    convex = problem.is_convex()
    natural = problem.caps / problem.caps.sum()
    if problem.caps.sum() <= 1 + ON_LIMIT:
        return Solution(problem.caps, convex, proved=True)
    best, stationary = descend(problem, natural, deadline)
    if convex and stationary:
        return Solution(best, convex, proved=True)
    if n_classes > _MOST_ENUMERATED:
        return Solution(_multistart(problem, best, deadline, _PATIENCE), convex, proved=False)
    if n_classes > ALWAYS_PROVED:
        best = _multistart(problem, best, deadline, _SHORT_PATIENCE)
    exact = _enumerate(problem, deadline)
    return Solution(best if exact is None else exact, convex, proved=exact is not None)


def solve(problem: MixProblem, time_limit: float) -> Solution:
    """Minimise Eq 63 subject to Eqs 64-66."""
    present = problem.available > 0
    costs = problem.costs / problem.costs.max()
    linear = problem.population / problem.size @ costs
    quadratic = Quadratic(linear[present], costs[np.ix_(present, present)], problem.caps[present])
    solution = _minimise(quadratic, time_limit)
    proportions = np.zeros(len(present))
    proportions[present] = solution.proportions
    return solution._replace(proportions=proportions)
