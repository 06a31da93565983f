"""A search over the weights that needs no gradient."""

from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from fastboot._backend import Monitor, Workspace
from fastboot._checks import real_number, whole_number
from fastboot._codes import Status, poll
from fastboot._data import Task, Weights
from fastboot.network import Network
from fastboot.objectives import Objective, usual_loss
from fastboot.trainers._gradient import LBFGS
from fastboot.trainers._judge import fitness
from fastboot.trainers._operators import breed, counts_weights, fittest, random_population
from fastboot.trainers._trainer import Assignment, Trained, Trainer


@dataclass(frozen=True)
class Genetic(Trainer):
    """A genetic search over the weights, for any measure or objective. It never ends worse than it starts.

    Each generation breeds `population_size` children, and the best of parents and children live on.

    max_iter: the most generations.
    patience: stop after so many generations without a better network.
    mutation: the largest deviation of a mutation; each child takes one from 1/300 of this to all of it.
    warm_start: the trainer whose network founds the population, or None for random weights. It trains for
        the objective if that has a gradient, and otherwise for cross-entropy or squared error.
    """

    population_size: int = 40
    max_iter: int = 100
    _: KW_ONLY
    patience: int = 25
    mutation: float = 1.0
    warm_start: Trainer | None = field(default_factory=LBFGS)

    def __post_init__(self) -> None:
        whole_number("population_size", self.population_size, 2, 100_000)
        whole_number("max_iter", self.max_iter)
        whole_number("patience", self.patience, 1)
        real_number("mutation", self.mutation, above=0, at_most=1000)
        if not isinstance(self.warm_start, Trainer | None):
            raise TypeError(
                f"warm_start must be a trainer, such as trainers.LBFGS(), or None, got {self.warm_start!r}"
            )

    def _check(self, objective: Objective, task: Task) -> None:
        if self.warm_start is not None:
            self.warm_start._check(objective if objective._has_gradient else usual_loss(task), task)

    def _check_network(self, network: Network) -> None:
        if self.warm_start is not None:
            self.warm_start._check_network(network)

    def _train(self, workspace: Workspace, assignment: Assignment) -> Trained:
        network, objective, _, mask, monitor = assignment
        layout, rng = workspace.layout(network), workspace.generator()
        founders = self._founders(workspace, assignment)
        if founders and founders[-1].status == Status.STOPPED_EARLY:
            return founders[-1]
        known = [founder.weights for founder in founders if founder.status != Status.DIVERGED]
        population = np.array(known) if known else random_population(rng, layout, self.population_size)
        present = workspace.mask(network, mask)
        score, population = fitness(workspace, network, objective, population * present)
        scores = score(population)
        sparse = counts_weights(objective._measure)

        n_iter = n_idle = 0
        while True:
            kept = fittest(scores, population, self.population_size)
            population, scores = population[kept], scores[kept]
            if (ending := self._ending(n_iter, n_idle, monitor, population[0])) is not None:
                loss = -float(scores[0]) if np.isfinite(scores[0]) else np.nan
                return Trained(population[0].copy(), ending, n_iter, loss)
            poll(workspace.backend.stop)
            children = breed(rng, population, self.population_size, layout, self.mutation, sparse) * present
            children_scores = score(children)
            n_iter, n_idle = n_iter + 1, 0 if children_scores.max() > scores[0] else n_idle + 1
            population, scores = np.vstack([population, children]), np.append(scores, children_scores)

    def _founders(self, workspace: Workspace, assignment: Assignment) -> list[Trained]:
        objective, start = assignment.objective, assignment.start
        founders = [] if start is None else [Trained(start, Status.CONVERGED, 0, np.nan)]
        if self.warm_start is not None:
            aim = objective if objective._has_gradient else usual_loss(workspace.dataset.task)
            founders.append(self.warm_start._train(workspace, assignment._replace(objective=aim)))
        return founders

    def _ending(self, n_iter: int, n_idle: int, monitor: Monitor | None, best: Weights) -> int | None:
        if monitor and n_iter and n_iter % max(monitor.interval, 1) == 0 and monitor.should_stop(best.copy()):
            return Status.STOPPED_EARLY
        if n_idle >= self.patience:
            return Status.CONVERGED
        return Status.MAX_ITER if n_iter >= self.max_iter else None


def default_trainer(objective: Objective) -> Trainer:
    """The trainer that a learner gets when it names none."""
    return LBFGS() if objective._has_gradient else Genetic()
