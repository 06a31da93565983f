"""Genetic operators, as plain functions of populations: arrays with one member per row."""

from itertools import pairwise

import numpy as np

from fastboot._arrays import Array, Doubles, Flags, Indices, Weights
from fastboot.measures import Measure
from fastboot.network import Layout

# Children's steps range over this many powers of ten, so that no one scale has to suit the problem.
_DECADES = 2.5


def receiving_units(layout: Layout) -> Indices:
    """Return (n_weights,): for each weight and bias, the number of the unit that it leads into."""
    sizes = [n_inputs + 1 for n_inputs, n_units in pairwise(layout.sizes) for _ in range(n_units)]
    return np.repeat(np.arange(len(sizes)), sizes)


def are_biases(layout: Layout) -> Flags:
    """Return (n_weights,) flags."""
    return np.diff(receiving_units(layout), append=-1) != 0


def random_population(rng: np.random.Generator, layout: Layout, size: int) -> Weights:
    """Uniform weights, in a range that gives each unit's net input a deviation of about 1."""
    units = receiving_units(layout)
    limits = np.sqrt(3 / np.bincount(units))[units]
    return (rng.uniform(-1, 1, (size, len(units))) * limits).astype(np.float32)


def fittest(fitness: Doubles, population: Weights, size: int) -> Indices:
    """Return the indices of the best `size` members, best first. A tie goes to the smaller weights."""
    return np.lexsort((np.square(population, dtype=np.float64).sum(axis=1), -fitness))[:size]


def tournament(rng: np.random.Generator, n_members: int, n_winners: int) -> Indices:
    """Return the indices of the winners of binary tournaments, in a population that is sorted with the best first."""
    return rng.integers(n_members, size=(2, n_winners)).min(axis=0)


def crossover(rng: np.random.Generator, first: Array, second: Array, units: Indices) -> Array:
    """Give each child each unit from one parent or the other: a unit's weights make sense only together."""
    from_first = rng.random((len(first), units[-1] + 1)) < 0.5
    return np.where(from_first[:, units], first, second)


def mutate(rng: np.random.Generator, population: Weights, scale: float) -> Weights:
    """Add normal steps of deviation up to `scale`. Each member changes from about one weight to all."""
    size, n_weights = population.shape
    shares = (n_weights ** -rng.random((size, 1))).astype(np.float32)
    deviations = (scale * 10 ** (-_DECADES * rng.random((size, 1)))).astype(np.float32)
    chosen = rng.random(population.shape, dtype=np.float32) < shares
    chosen[np.arange(size), rng.integers(n_weights, size=size)] = True
    mutated = population.copy()
    steps = rng.standard_normal(np.count_nonzero(chosen), dtype=np.float32)
    mutated[chosen] += np.broadcast_to(deviations, chosen.shape)[chosen] * steps
    return mutated


def differential_step(rng: np.random.Generator, children: Weights, ranked: Weights) -> Weights:
    """Move half the children along the line from a worse member of `ranked` to a better one: differential evolution.

    Weights that must change together to gain anything seldom do so by mutation.
    """
    better, worse = np.sort(rng.integers(len(ranked), size=(2, len(children))), axis=0)
    lengths = np.maximum(rng.uniform(-1, 1, (len(children), 1)), 0).astype(np.float32)
    return children + lengths * (ranked[better] - ranked[worse])


def thin(rng: np.random.Generator, population: Weights, biases: Flags) -> Weights:
    """In half the members, set some weights to 0: from one to nearly all, and mostly the small ones."""
    present = (population != 0) & ~biases
    sizes = np.where(present, np.abs(population) * rng.lognormal(0, 0.5, population.shape), np.inf)
    ranks = sizes.argsort(axis=1).argsort(axis=1)
    draws = rng.uniform(-1, 1, (len(population), 1))
    n_dropped = np.where(draws > 0, np.floor(present.sum(axis=1, keepdims=True) ** np.abs(draws)), 0)
    return np.where(present & (ranks < n_dropped), np.float32(0), population)


def counts_weights(measure: Measure | None) -> bool:
    """Whether a weight of 0 can improve the measure, so that breeding should be `sparse`."""
    return measure is not None and any(single.name == "size" for single in measure._singles())


def breed(
    rng: np.random.Generator,
    ranked: Weights,
    n_children: int,
    layout: Layout,
    scale: float,
    sparse: bool = False,
) -> Weights:
    """Return children of `ranked`, whose best comes first. If `sparse`, they gain and lose zero weights."""
    first, second = (ranked[tournament(rng, len(ranked), n_children)] for _ in range(2))
    crossed = crossover(rng, first, second, receiving_units(layout))
    children = mutate(rng, differential_step(rng, crossed, ranked), scale)
    if not sparse:
        return children
    biases = are_biases(layout)
    stays_absent = (crossed == 0) & ~biases & (rng.random(children.shape) * layout.n_weights > 1)
    return thin(rng, np.where(stays_absent, np.float32(0), children), biases)
