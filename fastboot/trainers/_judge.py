"""Scoring a population of networks on the loaded resample."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._data.arrays import Doubles
from fastboot.measures import Measure, Predictions, best_shifts
from fastboot.network import Network
from fastboot.objectives import Objective
from fastboot.objectives._losses import usual_loss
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
        self.rows = np.empty(n_rows, dtype=np.int32)
        workspace.sample.read(self.rows, np.empty(n_rows, np.float32), np.empty(n_rows, np.float32))
        self.y = dataset.targets[self.rows]
        self.weights = np.bincount(dataset.copies, workspace.counts * dataset.weights)[
            dataset.copies[self.rows]
        ]
        logs = -np.log(workspace.factors)
        self.offsets = logs[1:] - logs[:1] if self.task.n_classes == 2 else logs

    def predictions(self, population: Weights, shifts: Doubles | None = None) -> Predictions:
        outputs = np.empty((len(population), len(self.y), self.task.n_outputs), dtype=np.float32)
        self.problem.outputs(np.ascontiguousarray(population), outputs)
        if not self.task.n_classes:
            spread = np.nan_to_num(self.workspace.scale[-1], posinf=0)
            values = self.workspace.center[-1] + spread * outputs[..., 0].astype(np.float64)
            view = _View(self, population, np.zeros((len(population), 1)))
            return Predictions(self.y, values, weights=self.weights, networks=view)
        raw_shifts = np.zeros((len(population), 1)) + self.offsets + (0 if shifts is None else shifts)
        return Predictions.from_logits(
            self.y,
            outputs + self.offsets if self.offsets.any() else outputs,
            # Left to themselves, scores that only rank are decided by the highest.
            decisions=_decide(outputs, raw_shifts) if self.probabilistic or shifts is not None else None,
            weights=self.weights,
            positive=self.task.positive,
            costs=self.task.costs,
            classes=self.task.classes,
            probabilistic=self.probabilistic,
            networks=_View(self, population, raw_shifts),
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


def _decide(outputs: NDArray[np.float32], shifts: Doubles) -> NDArray[np.int32]:
    decisions = np.empty(outputs.shape[:2], dtype=np.int32)
    _kernels.active.decide(outputs, shifts, None, decisions)
    return decisions


@dataclass(frozen=True, eq=False)
class _View:
    """What measures of size and shape may ask of a population."""

    judge: Judge
    population: Weights
    shifts: Doubles

    @property
    def n_weights(self) -> NDArray[Any]:
        layers = self.judge.layout.layers(self.population)
        return np.sum([np.count_nonzero(weights, axis=(1, 2)) for weights, _ in layers], axis=0)

    @property
    def inputs(self) -> Doubles:
        table = self.judge.workspace.dataset.inputs[self.judge.rows]
        return np.where(np.isnan(table), self.judge.workspace.center[:-1], table)

    def decide(self, points: Doubles) -> NDArray[np.int32]:
        workspace, n = self.judge.workspace, len(self.population)
        scorer = _kernels.active.Scorer(
            self.judge.problem.network,
            np.ascontiguousarray(self.population),
            np.tile(workspace.center, (n, 1)),
            np.tile(workspace.scale, (n, 1)),
            np.ascontiguousarray(points, dtype=np.float64),
            workspace.stop,
        )
        outputs = np.empty((n, len(points), self.judge.task.n_outputs), dtype=np.float32)
        scorer.outputs(np.ones((1, len(points)), dtype=np.int32), outputs)
        return _decide(outputs, self.shifts)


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
    judge = Judge(workspace, network, objective.gives_probabilities)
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
