"""The one call that trains networks."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._arrays import Counts, Doubles, Stacked, Weights
from fastboot._backend import kernels
from fastboot._backend.lanes import n_lanes
from fastboot._backend.networks import Networks
from fastboot._codes import StopFlag
from fastboot._data import Dataset, Transform
from fastboot.network import Layout, Network
from fastboot.objectives import Objective

# What runs of one setting have left, by their resamples' numbers. A longer run resumes there, to the same bits.
SavedRuns = dict[int, Any]


@dataclass(frozen=True, eq=False)
class Resamples(Stacked):
    """numbers: (n,) int64, which address their random streams. counts: (n, n_rows) draws of each row.
    factors: (n, n_classes), by which each class's rows are weighted to make the mix.
    bases: (n, n_rows) the draws that each transform is learnt from, if not `counts`.
    """

    numbers: NDArray[np.int64]
    counts: Counts
    factors: Doubles
    bases: Counts | None = None


class Spec(NamedTuple):
    """A network to train on each of n resamples, by a `trainers.CompiledTrainer`, for an objective's own kernel.

    start: None for random weights, (n, n_weights), or the number of an earlier spec, whose network on
        the same resample is trained on. If that one diverged or was stopped, it is copied as it is, with its status.
    bias_shifts: (n, n_outputs), added to the output biases of the start.
    masks: (n, n_weights), with 0 for each connection to leave out beyond those that the network does.
    is_alone: whether it never has more than one resample, so that no other network could train beside it.
    saved: for `AdamW`, where its runs are to be kept.
    """

    network: Network
    objective: Objective
    trainer: Any
    resamples: Resamples
    start: Weights | int | None = None
    bias_shifts: Weights | None = None
    masks: Weights | None = None
    is_alone: bool = False
    saved: SavedRuns | None = None


class Monitor(NamedTuple):
    """`should_stop(weights)` is asked every `interval` iterations."""

    should_stop: Callable[[Weights], bool]
    interval: int


class Backend:
    """One thread's kernels and buffers, to train networks with one kind of `inputs` on a table.

    Kernels are made once, so that their buffers serve every resample.
    """

    def __init__(self, dataset: Dataset, seed: int, stop: StopFlag, inputs: str = "standard") -> None:
        self.dataset, self.seed, self.stop, self.inputs = dataset, seed, stop, dataset.inputs_of(inputs)
        self._inputs, features = kernels.inputs_kernel(self.inputs), dataset.features
        table, order = (features.values, features.order) if self.inputs else (features.inputs, None)
        self.sample = kernels.sample_kernel(dataset, table, stop, self._inputs, order)
        self._descents: dict[Hashable, _kernels.active.Descent] = {}
        self._connections: dict[Network, Weights] = {}
        self._problems: dict[Hashable, _kernels.active.Problem] = {}
        self._trainers: dict[Hashable, _kernels.active.Trainer] = {}

    def train(self, specs: Mapping[int, Spec], monitor: Monitor | None = None) -> dict[int, Networks]:
        """Train numbered specs, which have equally many resamples. Those with the same counts share a packing.

        A network's bits depend on its own spec, resample and start, and on nothing else in the call.
        """
        compiled: dict[int, _kernels.active.Spec] = {}
        fits = {}
        for i, spec in specs.items():
            network, resamples, start = spec.network, spec.resamples, spec.start
            loop = self._trainer(network, spec.objective, spec.trainer, spec.is_alone or monitor is not None)
            if spec.saved is not None:
                _save_runs(
                    self._descent(network, spec.objective, spec.trainer), resamples.numbers, spec.saved
                )
            drawn = resamples.numbers, resamples.counts, resamples.factors
            masks = self.connections(network)[None] * (1 if spec.masks is None else spec.masks)
            origin, starts = (compiled[start], None) if isinstance(start, int) else (None, start)
            compiled[i] = _kernels.active.Spec(
                loop, *drawn, masks, origin, starts, spec.bias_shifts, resamples.bases
            )
            weights, center, scale, knots, *record = compiled[i].results
            transform = Transform(center, scale, knots if self.inputs else None)
            layout = Layout.of(network, self.dataset)
            fits[i] = Networks(self.dataset.outcome, layout, weights, transform, *record)
        _kernels.active.train([*compiled.values()], self.seed, *(monitor or (None, 0)))
        return fits

    def _trainer(
        self, network: Network, objective: Objective, trainer: Any, is_alone: bool
    ) -> _kernels.active.Trainer:
        if (key := (network, objective, trainer, is_alone)) not in self._trainers:
            interleaved = not is_alone and n_lanes(network, objective, trainer, self.dataset) > 1
            problem = self.problem(network, objective, interleaved)
            descent = self._descent(network, objective, trainer) if trainer._loop == "adamw" else None
            self._trainers[key] = kernels.trainer_kernel(trainer, problem, descent)
        return self._trainers[key]

    def _descent(self, network: Network, objective: Objective, trainer: Any) -> _kernels.active.Descent:
        """Specs of `AdamW` that differ only in their steps share one, so in rising order they cost one run."""
        if (key := (network, objective, *(vars(trainer) | {"max_iter": 0}).values())) not in self._descents:
            owners = self.inputs.cell_owners if self.inputs else self.dataset.coding.owners
            self._descents[key] = kernels.descent_kernel(trainer, self.problem(network, objective), owners)
        return self._descents[key]

    def connections(self, network: Network) -> Weights:
        """(n_weights,): 0 for each connection that the network's masks leave out, and otherwise 1."""
        if network not in self._connections:
            self._connections[network] = network._connections(self.dataset)
        return self._connections[network]

    def problem(
        self, network: Network, objective: Objective, interleaved: bool = False
    ) -> _kernels.active.Problem:
        """For this package's own use, as is `sample`."""
        if (key := (network, objective, interleaved)) not in self._problems:
            shape = kernels.network_kernel(Layout.of(network, self.dataset), self._inputs)
            loss = kernels.objective_kernel(objective, self.sample, self.dataset.outcome)
            self._problems[key] = _kernels.active.Problem(
                shape, loss, network.decay, network._signs(self.dataset), interleaved
            )
        return self._problems[key]


def _save_runs(descent: _kernels.active.Descent, numbers: NDArray[np.int64], saved: SavedRuns) -> None:
    states = np.zeros((len(numbers), descent.state_size), np.uint8)
    for number, state in zip(numbers.tolist(), states, strict=True):
        if number in saved:
            state[:] = saved[number]
        saved[number] = state
    descent.save_in(numbers, states)
