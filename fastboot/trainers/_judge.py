"""Scoring a population of networks on the loaded resample."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._data import Counts, Doubles
from fastboot.measures import (
    Measure,
    Predictions,
    as_outputs,
    best_shifts,
    class_fields,
    decide,
    target_values,
)
from fastboot.network import Network
from fastboot.objectives import Objective, usual_loss
from fastboot.trainers._workspace import Weights, Workspace

# The most outputs to hold at once.
_CELLS_PER_CALL = 2**21


class Judge:
    """The answers of populations (n, n_weights) on the drawn rows. It serves until the next resample is loaded.

    As in the engine, rows count as they were drawn, whatever the mix, and outputs are corrected for the mix.
    Without `shifts` (n or 1, n_outputs), the decision is the class with the highest score.
    """

    def __init__(self, workspace: Workspace, network: Network, probabilistic: bool) -> None:
        dataset, n_rows = workspace.dataset, workspace.sample.n_rows
        self.workspace, self.task, self.probabilistic = workspace, dataset.task, probabilistic
        self.layout = workspace.layout(network)
        self.problem = workspace.problem(network, usual_loss(self.task))
        self.center, self.scale = workspace.center.copy(), workspace.scale.copy()
        rows = np.empty(n_rows, dtype=np.int32)
        workspace.sample.read(rows, np.empty(n_rows, np.float32), np.empty(n_rows, np.float32))
        merged = np.bincount(dataset.copies, workspace.counts * dataset.weights)
        self._judge_on(rows, merged[dataset.copies[rows]], workspace.factors)

    def _judge_on(self, rows: NDArray[np.integer], weights: NDArray[Any], factors: Doubles) -> None:
        self.rows, self.y, self.weights = rows, self.workspace.dataset.targets[rows], weights
        self.offsets = as_outputs(-np.log(factors))

    def outputs(self, population: Weights) -> NDArray[np.float32]:
        """Raw outputs (n, n_rows, n_outputs) on the rows judged."""
        outputs = np.empty((len(population), len(self.y), self.task.n_outputs), dtype=np.float32)
        self.problem.outputs(np.ascontiguousarray(population), outputs)
        return outputs

    def outputs_at(self, population: Weights, points: Doubles) -> NDArray[np.float32]:
        """The same at any `points` (n_points, n_inputs), which are not packed."""
        n = len(population)
        scorer = _kernels.active.Scorer(
            self.problem.network,
            np.ascontiguousarray(population),
            np.tile(self.center, (n, 1)),
            np.tile(self.scale, (n, 1)),
            np.ascontiguousarray(points, dtype=np.float64),
            self.workspace.stop,
        )
        outputs = np.empty((n, len(points), self.task.n_outputs), dtype=np.float32)
        scorer.outputs(np.ones((1, len(points)), dtype=np.int32), outputs)
        return outputs

    def predictions(self, population: Weights, shifts: Doubles | None = None) -> Predictions:
        outputs = self.outputs(population)
        if not self.task.n_classes:
            values = target_values(outputs[..., 0], self.center[-1], self.scale[-1])
            view = _PopulationView(self, population, np.zeros((len(population), 1)))
            return Predictions(self.y, values, weights=self.weights, networks=view)
        raw_shifts = np.zeros((len(population), 1)) + self.offsets + (0 if shifts is None else shifts)
        return Predictions.from_logits(
            self.y,
            outputs + self.offsets if self.offsets.any() else outputs,
            # Left to themselves, scores that only rank are decided by the highest.
            decisions=decide(outputs, raw_shifts, None) if self.probabilistic or shifts is not None else None,
            weights=self.weights,
            networks=_PopulationView(self, population, raw_shifts),
            **class_fields(self.task, self.probabilistic),
        )

    def merits(self, measure: Measure, population: Weights) -> Doubles:
        """Return (n,) merits, with minus infinity where the measure is undefined.

        The output biases serve as thresholds if they can. If not, each network is given its best ones.
        """
        searches = measure.uses_decisions and not self._biases_are_free(measure)
        merits = [
            measure.merit(self.predictions(part, self.best_shifts(measure, part) if searches else None))
            for part in self.parts(population)
        ]
        return np.fmax(np.concatenate(merits), -np.inf)

    def parts(self, population: Weights) -> Iterator[Weights]:
        """Cut a population into as few parts as memory allows."""
        size = max(1, _CELLS_PER_CALL // (len(self.y) * self.task.n_outputs))
        return (population[start : start + size] for start in range(0, len(population), size))

    def tuned(self, measure: Measure, population: Weights) -> Weights:
        """Return a copy whose output biases hold the best thresholds, if they can."""
        population = population.copy()
        if measure.uses_decisions and self._biases_are_free(measure):
            for part in self.parts(population):
                _, biases = self.layout.layers(part)[-1]
                biases += self.best_shifts(measure, part).astype(np.float32)
        return population

    def _biases_are_free(self, measure: Measure) -> bool:
        """Moving them changes probabilities and, through the softmax, the order of many classes' scores."""
        return not (self.probabilistic or (self.task.n_classes > 2 and "ranking" in measure.needs))

    def best_shifts(self, measure: Measure, population: Weights) -> Doubles:
        """Return the (n, n_outputs) shifts under which each network's decisions are best for the measure."""
        return best_shifts(measure, self.predictions(population))


class JudgeApart(Judge):
    """A judge of the loaded resample's networks on other rows, which count `counts` (n_rows,) times.

    `factors` (n_classes,) are those of the mix that the outputs are corrected for.
    """

    def __init__(
        self, workspace: Workspace, network: Network, probabilistic: bool, counts: Counts, factors: Doubles
    ) -> None:
        super().__init__(workspace, network, probabilistic)
        rows = np.flatnonzero(counts)
        self._judge_on(rows, counts[rows] * workspace.dataset.weights[rows], factors)
        self._inputs = workspace.dataset.inputs[rows]

    def outputs(self, population: Weights) -> NDArray[np.float32]:
        return self.outputs_at(population, self._inputs)


@dataclass(frozen=True, eq=False)
class _PopulationView:
    """The `NetworkView` of a population in training."""

    judge: Judge
    population: Weights
    shifts: Doubles

    @property
    def n_weights(self) -> NDArray[Any]:
        return self.judge.layout.n_connections(self.population)

    @property
    def inputs(self) -> Doubles:
        table = self.judge.workspace.dataset.inputs[self.judge.rows]
        return np.where(np.isnan(table), self.judge.center[:-1], table)

    def decide(self, points: Doubles) -> NDArray[np.int32]:
        return decide(self.judge.outputs_at(self.population, points), self.shifts, None)


def fitness(
    workspace: Workspace, network: Network, objective: Objective, start: Weights
) -> tuple[Callable[[Weights], Doubles], Weights]:
    """Return what a search should maximise, as a function of a population, and `start` made ready for it.

    For a measure that is its merit. The thresholds of `start` (n, n_weights) are tuned once, and then evolve
    as biases. For a loss it is minus what gradient trainers minimise, with the decay.
    """
    measure = objective._measure
    if measure is None:
        return lambda population: -_losses(workspace, network, objective, population), start
    judge = Judge(workspace, network, objective._probabilistic)
    return lambda population: judge.merits(measure, population), judge.tuned(measure, start)


def _losses(workspace: Workspace, network: Network, objective: Objective, population: Weights) -> Doubles:
    losses = np.empty(len(population))
    problem = workspace.problem(network, objective)
    _kernels.active.population_losses(problem, np.ascontiguousarray(population), losses)
    for weights, _ in workspace.layout(network).layers(population):
        losses += (
            network.decay / (2 * workspace.sample.total) * np.square(weights, dtype=float).sum(axis=(1, 2))
        )
    return np.fmin(losses, np.inf)
