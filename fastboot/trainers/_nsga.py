"""A search for the Pareto front of several measures, after NSGA-II (Deb et al. 2002).

Survival and selection are NSGA-II's. Children come from the operators that `Genetic` uses, which keep a
unit's weights together and need no bounds.
"""

from collections.abc import Callable

import numpy as np

from fastboot._arrays import Doubles, Indices, Weights


def front_numbers(merits: Doubles) -> Indices:
    """For (n, n_measures) merits: 0 where none dominates, 1 where only those do, and so on."""
    no_worse = np.logical_and.reduce([column[:, None] >= column for column in merits.T])
    dominates = no_worse & ~no_worse.T
    n_dominating, numbers = dominates.sum(axis=0), np.full(len(merits), -1)
    while (front := (n_dominating == 0) & (numbers < 0)).any():
        numbers[front] = numbers.max() + 1
        n_dominating -= dominates[front].sum(axis=0)
    return numbers


def crowding(merits: Doubles) -> Doubles:
    """The crowding distances of one front's (n, n_measures) merits: between neighbours, and infinite at an end."""
    distance = np.zeros(len(merits))
    for column in merits.T:
        order = np.argsort(column, kind="stable")
        if (extent := column[order[-1]] - column[order[0]]) > 0:
            distance[order[1:-1]] += (column[order[2:]] - column[order[:-2]]) / extent
            distance[order[[0, -1]]] = np.inf
    return distance


def distinct(merits: Doubles) -> Indices:
    """The first index of each vector of merits in which every measure is defined."""
    indices = np.sort(np.unique(merits, axis=0, return_index=True)[1])
    return indices[np.isfinite(merits[indices]).all(axis=1)]


def survivors(merits: Doubles, size: int) -> Indices:
    """The indices of the best `size`, best first: by front, and then by crowding distance."""
    indices = distinct(merits)
    numbers, distance = front_numbers(merits[indices]), np.empty(len(indices))
    for number in np.unique(numbers):
        distance[numbers == number] = crowding(merits[indices[numbers == number]])
    return indices[np.lexsort((-distance, numbers))[:size]]


def pareto_set(merits: Doubles) -> Indices:
    """The indices that none dominates, without repeats, by rising merit of the first measure."""
    indices = distinct(merits)
    indices = indices[front_numbers(merits[indices]) == 0]
    return indices[np.argsort(merits[indices, 0], kind="stable")]


def search_front(
    initial: Weights,
    score: Callable[[Weights], Doubles],
    breed: Callable[[Weights], Weights],
    size: int,
    n_generations: int,
) -> Weights:
    """Return the last generation's front. `score` gives merits; `breed` takes members with the best first."""
    population, merits = initial, score(initial)
    for _ in range(n_generations):
        if len(kept := survivors(merits, size)):
            population, merits = population[kept], merits[kept]
        children = breed(population)
        population = np.vstack([population[:size], children])
        merits = np.vstack([merits[:size], score(children)])
    kept = survivors(merits, size)
    return population[kept[pareto_set(merits[kept])]]
