"""Eq 63 as a quadratic on the proportions that Eqs 64-66 allow, and descent to a local minimum."""

import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastboot._arrays import Doubles, Indices

# A proportion this close to a limit is on it. One row of the largest budget is 400 times as much.
ON_LIMIT = 1e-12
_MAX_ROUNDS = 1000


def helmert_contrasts(n: int) -> Doubles:
    """Return (n, n - 1) orthonormal directions that keep a sum unchanged (Helmert's contrasts)."""
    steps = np.arange(1, n)
    basis = np.triu(np.ones((n, n - 1)))
    basis[steps, steps - 1] = -steps
    return basis / np.sqrt(steps * (steps + 1.0))


@dataclass(frozen=True, eq=False)
class Quadratic:
    """Minimise (linear - p . costs) . p over 0 <= p <= caps with sum(p) = 1: Eq 63 divided by m."""

    linear: Doubles
    costs: Doubles
    caps: Doubles

    @cached_property
    def hessian(self) -> Doubles:
        return -(self.costs + self.costs.T)

    @cached_property
    def curvature_tolerance(self) -> float:
        """A curvature below this is rounding error."""
        return 1e-14 * len(self.caps) * float(np.abs(self.hessian).max())

    @cached_property
    def slope_tolerance(self) -> float:
        """A slope below this is rounding error."""
        return 1e-13 * float(self.linear.max() + np.abs(self.hessian).max())

    def value(self, points: Doubles) -> Doubles:
        """Return the objective of each of (..., n_classes) points."""
        return ((self.linear - points @ self.costs) * points).sum(axis=-1)

    def gradient(self, point: Doubles) -> Doubles:
        return self.linear + self.hessian @ point

    def curvatures(self, free: Indices) -> tuple[Doubles, Doubles]:
        """Return the principal curvatures, ascending, and their directions, when only `free` classes move."""
        basis = helmert_contrasts(len(free))
        values, vectors = np.linalg.eigh(basis.T @ self.hessian[np.ix_(free, free)] @ basis)
        return values, basis @ vectors

    def is_convex(self) -> bool:
        return bool(np.all(self.curvatures(np.arange(len(self.caps)))[0] >= -self.curvature_tolerance))

    def snap(self, point: Doubles) -> Doubles:
        """Put proportions that are within rounding of a limit exactly on it."""
        return np.where(point < ON_LIMIT, 0, np.where(point > self.caps - ON_LIMIT, self.caps, point))


def _pairwise_steps(problem: Quadratic, point: Doubles) -> bool:
    """Pairwise coordinate descent: move share from the dearest class to the cheapest. True if no such step helps."""
    gradient, hessian = problem.gradient(point), problem.hessian
    for _ in range(2 * len(point)):
        can_rise = np.where(point < problem.caps - ON_LIMIT, gradient, np.inf)
        can_fall = np.where(point > ON_LIMIT, gradient, -np.inf)
        up, down = can_rise.argmin(), can_fall.argmax()
        slope = can_fall[down] - can_rise[up]
        if slope <= problem.slope_tolerance:
            return True
        room = min(problem.caps[up] - point[up], point[down])
        curvature = hessian[up, up] + hessian[down, down] - 2 * hessian[up, down]
        step = slope / curvature if slope < curvature * room else room
        point[up] += step
        point[down] -= step
        gradient += step * (hessian[up] - hessian[down])
    return False


def _step_on_face(problem: Quadratic, point: Doubles) -> bool:
    """Move the classes that are on no limit towards their joint minimum. True if a limit stopped them."""
    free = np.flatnonzero((point > ON_LIMIT) & (point < problem.caps - ON_LIMIT))
    if len(free) < 2:
        return False
    curvatures, directions = problem.curvatures(free)
    slopes = problem.gradient(point)[free] @ directions
    is_curved = curvatures > problem.curvature_tolerance
    if curvatures[0] < -problem.curvature_tolerance:
        move, longest = -np.copysign(1, slopes[0]) * directions[:, 0], np.inf
    elif np.linalg.norm(slopes[~is_curved]) > problem.slope_tolerance / 2:
        move, longest = -directions[:, ~is_curved] @ slopes[~is_curved], np.inf
    else:
        move, longest = -directions[:, is_curved] @ (slopes[is_curved] / curvatures[is_curved]), 1
    room = np.where(move > 0, problem.caps[free] - point[free], point[free])
    step = min(longest, (room[move != 0] / np.abs(move[move != 0])).min(initial=np.inf))
    point[free] += step * move
    return bool(step < longest)


def descend(problem: Quadratic, start: Doubles, deadline: float) -> tuple[Doubles, bool]:
    """Return a feasible point no worse than `start`, and whether it meets the first-order conditions.

    An active-set method: pairwise steps find which limits bind, and Newton steps on that face then finish exactly.
    """
    point = start.copy()
    for _ in range(_MAX_ROUNDS):
        _pairwise_steps(problem, point)
        while time.monotonic() < deadline and _step_on_face(problem, point):
            pass
        # A run that the time limit cut short is never called finished, so finished runs are repeatable.
        if time.monotonic() >= deadline:
            break
        if _pairwise_steps(problem, point):
            return problem.snap(point), True
    return problem.snap(point), False
