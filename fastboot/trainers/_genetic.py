"""A search over the weights that needs no gradient."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from fastboot._arrays import Weights
from fastboot._backend import Monitor, Workspace
from fastboot._checks import real_number, whole_number
from fastboot._codes import Status, poll
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError, InputTypeError
from fastboot.network import Network
from fastboot.objectives import Objective, usual_loss
from fastboot.trainers._evaluator import fitness
from fastboot.trainers._gradient import LBFGS
from fastboot.trainers._operators import breed, counts_weights, fittest, random_population
from fastboot.trainers._trainer import Assignment, Trained, Trainer, is_set


@dataclass(frozen=True)
class Genetic(Trainer):
    """A genetic search over the weights, which needs no gradient and so can train for any measure or objective.

    It is the default for an objective that has no gradient. On the training rows, it never ends worse than it starts.

    Parameters
    ----------
    population_size : int, default 40
        The number of children that each generation breeds, and of networks that live on.
    max_iter : int, default 100
        The most generations.
    patience : int, default 25
        Stop after so many generations without a better network.
    mutation : float, default 1.0
        The largest standard deviation of a mutation. Each child takes its own, from about 1/300 of this to all of it.
    warm_start : Trainer or None, default LBFGS()
        The trainer whose network starts the population. It trains for the objective if that has a gradient, and
        otherwise for cross-entropy or squared error. None starts from random weights, and needs more generations.

    Notes
    -----
    Each parent is the better of two members picked at random. A child takes each unit's weights whole from one parent
    or the other, may move along the line from a worse member to a better one, and mutates by steps of a random scale.
    If the measure counts `size`, the child may also lose small weights. The best of parents and children live on.

    A whole generation is run at once in compiled code. A default search scores up to about 4,000 networks, and calls a
    measure function of your own once for each.

    When the objective is a measure, the network's `decay` acts only on the warm start, so a long search can overfit.
    Setting `decay` with ``warm_start=None`` is then refused.

    Examples
    --------
    Train a linear score to meet two goals at once:

    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> goals = "goals(recall>=0.9, precision>=0.8, method=chebyshev)"
    >>> learner = fb.Learner(fb.Network(hidden=()), fb.trainers.Genetic(max_iter=20), goals)
    >>> fb.fit(loans.X, loans.y, learner).predict(loans.X).shape
    (300,)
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
            raise InputTypeError(
                f"warm_start must be a trainer, such as trainers.LBFGS(), or None, got {self.warm_start!r}"
            )

    def _validate(self, network: Network, objective: Objective, outcome: Outcome) -> None:
        super()._validate(network, objective, outcome)
        if self.warm_start is not None:
            self.warm_start._validate(network, _with_gradient(objective, outcome), outcome)
        elif objective._measure is not None and is_set(network, "decay"):
            raise InputError(
                "decay has no effect on a genetic search for a measure, unless it has a warm_start"
            )

    def _train(self, workspace: Workspace, assignment: Assignment) -> Trained:
        network, objective, _, mask, monitor = assignment
        layout, rng = workspace.layout(network), workspace.generator()
        starts = self._starts(workspace, assignment)
        if starts and starts[-1].status == Status.STOPPED_EARLY:
            return starts[-1]
        known = [trained.weights for trained in starts if trained.status != Status.DIVERGED]
        population = np.array(known) if known else random_population(rng, layout, self.population_size)
        present = workspace.mask(network, mask)
        score, population = fitness(workspace, network, objective, population * present)
        scores = score(population)
        sparse = counts_weights(objective._measure)

        n_iter = n_without_gain = 0
        while True:
            kept = fittest(scores, population, self.population_size)
            population, scores = population[kept], scores[kept]
            if (status := self._stop_status(n_iter, n_without_gain, monitor, population[0])) is not None:
                loss = -float(scores[0]) if np.isfinite(scores[0]) else np.nan
                return Trained(population[0].copy(), status, n_iter, loss)
            poll(workspace.backend.stop)
            children = breed(rng, population, self.population_size, layout, self.mutation, sparse) * present
            children_scores = score(children)
            n_iter += 1
            n_without_gain = 0 if children_scores.max() > scores[0] else n_without_gain + 1
            population, scores = np.vstack([population, children]), np.append(scores, children_scores)

    def _starts(self, workspace: Workspace, assignment: Assignment) -> list[Trained]:
        objective, start = assignment.objective, assignment.start
        starts = [] if start is None else [Trained(start, Status.CONVERGED, 0, np.nan)]
        if self.warm_start is not None:
            loss = _with_gradient(objective, workspace.dataset.outcome)
            starts.append(self.warm_start._train(workspace, assignment._replace(objective=loss)))
        return starts

    def _stop_status(
        self, n_iter: int, n_without_gain: int, monitor: Monitor | None, best: Weights
    ) -> int | None:
        if monitor and n_iter and n_iter % max(monitor.interval, 1) == 0 and monitor.should_stop(best.copy()):
            return Status.STOPPED_EARLY
        if n_without_gain >= self.patience:
            return Status.CONVERGED
        return Status.MAX_ITER if n_iter >= self.max_iter else None


def _with_gradient(objective: Objective, outcome: Outcome) -> Objective:
    return objective if objective._has_gradient else usual_loss(outcome)


def default_trainer(objective: Objective) -> Trainer:
    """The trainer that a learner gets when it names none."""
    return LBFGS() if objective._has_gradient else Genetic()
