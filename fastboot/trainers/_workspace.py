"""One thread's packed resample, which every learner and trainer of that resample shares."""

from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._data import Dataset
from fastboot.measures import Measure
from fastboot.network import Layout, Network
from fastboot.objectives import Objective

Weights = NDArray[np.float32]
T = TypeVar("T")


class DecisionRule(Protocol):
    """The engine's `Rule`, as a trainer that judges its own networks needs it."""

    @property
    def name(self) -> str: ...
    @property
    def shift(self) -> NDArray[np.float64]: ...
    @property
    def measure(self) -> Measure | None: ...


class Workspace:
    """After `load`: `number`, `counts` (n_rows,), `factors` (n_classes,), `center` and `scale` (n_inputs + 1,)."""

    def __init__(self, dataset: Dataset, seed: int, stop: _kernels.StopFlag) -> None:
        self.dataset, self.seed, self.stop = dataset, seed, stop
        targets = dataset.targets.astype(np.float64)
        self.sample = _kernels.active.Sample(
            dataset.inputs, targets, dataset.weights, dataset.copies, dataset.task.n_classes, stop
        )
        self.center = np.empty(dataset.n_inputs + 1)
        self.scale = np.empty(dataset.n_inputs + 1)
        self.number, self.counts, self.factors = -1, np.zeros(0, dtype=np.int32), np.zeros(0)
        # How the network in training will decide; None is by the least expected cost.
        self.rule: DecisionRule | None = None
        self._made: dict[Hashable, Any] = {}

    def load(self, number: int, counts: NDArray[np.int32], factors: NDArray[np.float64]) -> None:
        """Pack resample `number`, unless it is packed already, and weight each class's rows by its factor."""
        if not np.array_equal(counts, self.counts):
            self.sample.load(counts, self.center, self.scale)
        self.number, self.counts, self.factors = number, counts, factors
        self.sample.set_mix(factors)

    def layout(self, network: Network) -> Layout:
        return Layout.of(network, self.dataset.n_inputs, self.dataset.task.n_outputs)

    def kernel(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return `make()`, made once for each key: a kernel's buffers serve one resample after another."""
        if key not in self._made:
            self._made[key] = make()
        made: T = self._made[key]
        return made

    def problem(
        self, network: Network, objective: Objective, mask: Weights | None = None
    ) -> _kernels.active.Problem:
        """The loss on the loaded resample. `mask` (n_weights,) is 0 for each connection that is absent."""

        def make() -> _kernels.active.Problem:
            kernel = objective._kernel(self.sample, self.dataset.task)
            return _kernels.active.Problem(self.layout(network).kernel(), kernel, network.decay)

        problem = self.kernel((network, objective), make)
        problem.set_mask(self.mask(network, mask))
        return problem

    def mask(self, network: Network, mask: Weights | None = None) -> Weights:
        """(n_weights,): 1 for each weight that both the network's own masks and `mask` allow, else 0.

        `problem` applies it. A trainer that makes weights of its own must multiply them by it.
        """
        coding, n_outputs = self.dataset.coding, self.dataset.task.n_outputs
        own = self.kernel(("mask", network), lambda: network._connections(coding, n_outputs))
        return own.copy() if mask is None else own * mask

    def generator(self, purpose: int) -> np.random.Generator:
        """Random numbers for an algorithm in Python, addressed as the kernels' are."""
        return np.random.default_rng([self.seed, purpose, self.number])

    def poll(self) -> None:
        """Give up if asked to stop. A loop in Python that calls no kernel must call this."""
        if self.stop[0]:
            raise CancelledError
