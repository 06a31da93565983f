"""Optimal Brain Damage (Khalid 2008, section 5.2.2)."""

import math
from dataclasses import KW_ONLY, dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fastboot._backend import Workspace
from fastboot._checks import real_number
from fastboot._data import Weights
from fastboot.network import Layout, Network
from fastboot.structure._connections import live
from fastboot.structure._search import Exploration, StructureSearch
from fastboot.trainers import are_biases


@dataclass(frozen=True)
class Pruning(StructureSearch):
    """Optimal Brain Damage, after LeCun, Denker & Solla (1990).

    It trains the learner's network, removes the least salient connections, trains on, and repeats until
    none is left. The measure chooses among all these networks.

    step: the share of the remaining connections to remove each time, rounded up.

    The other settings are those of `UnitChoice`.
    """

    _: KW_ONLY
    step: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number("step", self.step, above=0, below=1)

    def _check_network(self, network: Network) -> None:
        super()._check_network(network)
        if network.inputs != "standard":
            raise ValueError(f"Pruning needs a network with inputs='standard', got {network.inputs!r}")

    def _explore(self, search: Exploration) -> None:
        mask, removable = search.allowed, ~are_biases(search.layout)
        trained = search.train(mask)
        while search.enter(mask, trained) and len(present := np.flatnonzero(mask * removable)):
            order = saliencies(search.workspace, search.network, trained.weights)[present].argsort(
                kind="stable"
            )
            mask = thinned(search.layout, mask, present[order], math.ceil(self.step * len(present)))
            trained = search.train(mask, trained.weights)


def thinned(layout: Layout, mask: Weights, places: NDArray[np.intp], n_cut: int) -> Weights:
    """Remove the first `n_cut` connections of `places`, and those that then lead nowhere.

    If that would cut every path, only the first one that does not is removed: otherwise the loss of a
    narrow layer would skip all the small networks.
    """
    for cut in chain([places[:n_cut]], places):
        smaller = mask.copy()
        smaller[cut] = 0
        if layout.n_connections(smaller := live(layout, smaller)):
            break
    return smaller


def saliencies(workspace: Workspace, network: Network, weights: Weights) -> Weights:
    """(n_weights,) h w^2 / 2: the rise in the penalised loss if a weight at its minimum is set to 0."""
    return workspace.curvatures(network, weights) * (weights * weights / np.float32(2))
