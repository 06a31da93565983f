"""Scoring a population of networks on one resample."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from fastboot._arrays import Array, Counts, Doubles, Weights
from fastboot._backend import NetworksOnRows, Workspace
from fastboot._outcomes import as_outputs
from fastboot.measures import Measure, Predictions, Rule, best_shifts
from fastboot.network import Network
from fastboot.objectives import Objective

# The most outputs to hold at once.
_CELLS_PER_CALL = 2**21
# Rows that were not trained on: their counts (n_rows,), and the factors (n_classes,) of the mix to correct for.
ValidationCounts = tuple[Counts, Doubles] | None


class Evaluator:
    """The predictions of populations (n, n_weights) on a workspace's drawn rows, or else on `validation` rows.

    Rows count as they were drawn, whatever the mix, and outputs are corrected for the mix.
    """

    def __init__(
        self, workspace: Workspace, network: Network, probabilistic: bool, validation: ValidationCounts = None
    ) -> None:
        self.workspace, self.network, self.layout = workspace, network, workspace.layout(network)
        dataset, self.outcome, self.features = workspace.dataset, workspace.dataset.outcome, None
        counts, factors = validation or (workspace.counts, workspace.factors)
        self.rows: Array = np.flatnonzero(counts) if validation else workspace.rows
        self.y, weights = dataset.targets[self.rows], counts * dataset.weights
        if validation:
            self.features = dataset.features.without_source().take(self.rows)
            self.weights = weights[self.rows]
        else:
            self.weights = np.bincount(dataset.copies, weights)[dataset.copies[self.rows]]
        offsets = as_outputs(-np.log(factors))[None] if self.outcome.is_categorical else np.zeros((1, 1))
        # The class with the highest corrected score.
        self.rule = replace(Rule.plain(self.outcome, probabilistic), offsets=offsets, shifts=offsets)

    def predictions(self, population: Weights, rule: Rule | None = None) -> Predictions:
        rule, dataset = rule or self.rule, self.workspace.dataset
        networks = self.workspace.networks(self.network, population)
        if self.features is None:
            outputs = self.workspace.outputs(self.network, population)
        else:
            outputs = networks.outputs(self.features, stop=self.workspace.backend.stop)
        view = NetworksOnRows(networks, rule, dataset.features, self.rows)
        return rule.predictions(self.y, outputs, self.weights, dataset.costs_of(self.rows), view)

    def merits(self, measure: Measure, population: Weights) -> Doubles:
        """Return (n,) merits, with minus infinity where the measure is undefined.

        The output biases serve as thresholds if they can. If not, each network is given its best ones.
        """
        needs_thresholds, merits = measure.uses_decisions and not self._biases_are_free(measure), []
        for part in self.parts(population):
            rule = self.rule.shifted(self.best_shifts(measure, part)) if needs_thresholds else None
            merits.append(measure.merit(self.predictions(part, rule)))
        return np.fmax(np.concatenate(merits), -np.inf)

    def parts(self, population: Weights) -> Iterator[Weights]:
        """Cut a population into as few parts as memory allows."""
        size = max(1, _CELLS_PER_CALL // (len(self.y) * self.outcome.n_outputs))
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
        return not (self.rule.probabilistic or (self.outcome.n_outputs > 1 and "ranking" in measure.needs))

    def best_shifts(self, measure: Measure, population: Weights) -> Doubles:
        """Return the (n, n_outputs) shifts under which each network's decisions are best for the measure."""
        return best_shifts(measure, self.predictions(population))


def fitness(
    workspace: Workspace, network: Network, objective: Objective, start: Weights
) -> tuple[Callable[[Weights], Doubles], Weights]:
    """Return what a search should maximise, as a function of a population, and `start` with its thresholds tuned.

    For a measure that is its merit. The thresholds of `start` (n, n_weights) are tuned once, and then evolve
    as biases. For a loss it is minus what gradient trainers minimise, with the decay.
    """
    measure = objective._measure
    if measure is None:
        return lambda population: -np.fmin(workspace.losses(network, objective, population), np.inf), start
    evaluator = Evaluator(workspace, network, objective._probabilistic)
    return lambda population: evaluator.merits(measure, population), evaluator.tuned(measure, start)
