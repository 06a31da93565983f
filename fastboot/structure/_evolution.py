"""A genetic search over connections and weights together (Khalid 2008, sections 6.2 and 6.3)."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Indices, Weights
from fastboot._backend import Spec
from fastboot._checks import real_number, whole_number
from fastboot._codes import Status
from fastboot._docstrings import shared_parameters
from fastboot.objectives import usual_loss
from fastboot.structure._connections import live
from fastboot.structure._search import Candidates, StructureSearch
from fastboot.trainers import LBFGS, Genetic, Trained, breed, fitness


@shared_parameters(StructureSearch, Genetic)
@dataclass(frozen=True)
class Evolution(StructureSearch):
    """A trainer that searches over connections and weights together, by a genetic algorithm.

    The learner's network is trained, and starts a population. Children take their units from two parents, their weights
    mutate, and they lose and gain connections. A network lives on while none as small is better for the learner's
    objective (after Khalid 2008, sections 6.2 and 6.3). All this uses most of the training rows. The survivors are
    judged on the others, and the one chosen is then trained further on all of them.

    Parameters
    ----------
    measure
    trainer : Trainer, optional
        What trains the first network and the chosen one. The default is ``LBFGS()``, or ``Genetic()`` for an objective
        with no gradient.
    validation, tol
    n_children : int, default 30
        The number of children in each generation.
    max_iter : int, default 40
        The number of generations.
    mutation
    n_steps : int, default 10
        The iterations of L-BFGS that half of the children get, to make up for lost connections. 0 gives none.

    References
    ----------
    Khalid, F. (2008). Measure-based learning algorithms: an analysis of back-propagated neural networks.

    Examples
    --------
    The network starts with 56 connections:

    >>> import numpy as np
    >>> import fastboot as fb
    >>> X = np.random.default_rng(0).normal(size=(200, 6))
    >>> y = np.where(X[:, 0] + X[:, 1] > 0, "high", "low")
    >>> learner = fb.Learner(trainer=fb.structure.Evolution("error", max_iter=10))
    >>> fb.structure.sizes(fb.fit(X, y, learner)).weights.item() < 40
    True
    """

    _: KW_ONLY
    n_children: int = 30
    max_iter: int = 40
    mutation: float = 1.0
    n_steps: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("n_children", self.n_children, 2, 100_000)
        whole_number("max_iter", self.max_iter)
        real_number("mutation", self.mutation, above=0, at_most=1000)
        whole_number("n_steps", self.n_steps)

    def _explore(self, candidates: Candidates) -> None:
        first = candidates.train(candidates.allowed)
        if not candidates.add(candidates.allowed, first):
            return
        rng = candidates.workspace.generator()
        population, scores = _scored(candidates, first.weights[None])
        for _ in range(self.max_iter):
            children, children_scores = _scored(candidates, self._children(candidates, rng, population))
            population, scores = np.vstack([population, children]), np.append(scores, children_scores)
            kept = _front(candidates.layout.n_connections(population), scores)
            population, scores = population[kept], scores[kept]
        for weights, score in zip(population, scores, strict=True):
            survivor = Trained(weights, Status.MAX_ITER, self.max_iter, -float(score))
            candidates.add(live(candidates.layout, weights), survivor)

    def _children(self, candidates: Candidates, rng: np.random.Generator, population: Weights) -> Weights:
        # Shuffled, as no survivor is better than another.
        parents = population[rng.permutation(len(population))]
        children = breed(rng, parents, self.n_children, candidates.layout, self.mutation, sparse=True)
        masks = live(candidates.layout, children * candidates.allowed)
        children *= masks
        if self.n_steps:
            workspace, objective, retrained = candidates.workspace, candidates.objective, children[::2]
            if objective._stages or not objective._has_gradient:
                objective = usual_loss(workspace.dataset.outcome)
            each = workspace.resample[np.zeros(len(retrained), int)]
            spec = Spec(
                candidates.network, objective, LBFGS(self.n_steps), each, retrained.copy(), masks=masks[::2]
            )
            fits = workspace.backend.train({0: spec})[0]
            np.copyto(retrained, fits.weights, where=fits.status[:, None] != Status.DIVERGED)
        return children


def _scored(candidates: Candidates, population: Weights) -> tuple[Weights, Doubles]:
    score, population = fitness(candidates.workspace, candidates.network, candidates.objective, population)
    return population, score(population)


def _front(sizes: NDArray[np.int64], scores: Doubles) -> Indices:
    """The Pareto front: the indices of the networks that beat all others of their size or less."""
    order = np.lexsort((-scores, sizes))
    best_so_far = np.maximum.accumulate(scores[order])
    return order[np.append(True, best_so_far[1:] > best_so_far[:-1])]
