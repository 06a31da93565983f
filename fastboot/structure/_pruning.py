"""Optimal Brain Damage (Khalid 2008, section 5.2.2)."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from itertools import chain

import numpy as np

from fastboot._arrays import Indices, Weights
from fastboot._backend import Workspace
from fastboot._checks import real_number
from fastboot._docstrings import shared_parameters
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError
from fastboot.network import Layout, Network
from fastboot.objectives import Objective
from fastboot.structure._connections import live
from fastboot.structure._search import Candidates, StructureSearch
from fastboot.trainers import are_biases


@shared_parameters(StructureSearch)
@dataclass(frozen=True)
class Pruning(StructureSearch):
    """A trainer that removes the connections that matter least, by Optimal Brain Damage.

    It trains the learner's network, removes the least salient connections, goes on training, and repeats that until
    none is left (LeCun et al. 1990; Khalid 2008, section 5.2.2). Each of these candidates is trained on most of the
    training rows and judged on the others, and the one chosen is then trained further on all of them. The network must
    have ``inputs="standard"``.

    Parameters
    ----------
    measure, trainer, validation, tol
    step : float, default 0.1
        The share of the remaining connections to remove each time, rounded up.

    Notes
    -----
    The saliency of a weight w is ``(h + decay / n) * w**2 / 2``, which estimates the rise in the penalised loss if it
    is set to 0. Here n is the number of rows drawn, and h is the diagonal Gauss-Newton curvature of the mean
    cross-entropy, or of half the mean squared error for a quantity.

    Biases are not pruned, and a unit that is cut off from the inputs or the outputs is removed whole. Keep some weight
    decay in the network, since saturated units hide their saliency.

    References
    ----------
    LeCun, Y., Denker, J. S. and Solla, S. A. (1990). Optimal brain damage.

    Khalid, F. (2008). Measure-based learning algorithms: an analysis of back-propagated neural networks.

    Examples
    --------
    Only the first two of six columns matter, and a network of at most six connections keeps both:

    >>> import numpy as np
    >>> import fastboot as fb
    >>> X = np.random.default_rng(0).normal(size=(200, 6))
    >>> y = np.where(X[:, 0] + X[:, 1] > 0, "high", "low")
    >>> learner = fb.Learner(trainer=fb.structure.Pruning("auc, size<=6"))
    >>> found = fb.structure.sizes(fb.fit(X, y, learner))
    >>> found.weights.item() <= 6, found.uses[0, :2].tolist()
    (True, [True, True])
    """

    _: KW_ONLY
    step: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number("step", self.step, above=0, below=1)

    def _validate(self, network: Network, objective: Objective, outcome: Outcome) -> None:
        super()._validate(network, objective, outcome)
        if network.inputs != "standard":
            raise InputError(f"Pruning needs a network with inputs='standard', got {network.inputs!r}")

    def _explore(self, candidates: Candidates) -> None:
        mask, removable = candidates.allowed, ~are_biases(candidates.layout)
        trained = candidates.train(mask)
        while candidates.add(mask, trained) and len(present := np.flatnonzero(mask * removable)):
            saliency = saliencies(candidates.workspace, candidates.network, trained.weights)
            order = saliency[present].argsort(kind="stable")
            mask = thinned(candidates.layout, mask, present[order], math.ceil(self.step * len(present)))
            trained = candidates.train(mask, trained.weights)


def thinned(layout: Layout, mask: Weights, indices: Indices, n_cut: int) -> Weights:
    """Remove the first `n_cut` connections of `indices`, and those that then lead nowhere.

    If that would cut every path, only the first one that does not is removed: otherwise the loss of a
    narrow layer would skip all the small networks.
    """
    for cut in chain([indices[:n_cut]], indices):
        smaller = mask.copy()
        smaller[cut] = 0
        if layout.n_connections(smaller := live(layout, smaller)):
            break
    return smaller


def saliencies(workspace: Workspace, network: Network, weights: Weights) -> Weights:
    """(n_weights,) h w^2 / 2: the rise in the penalised loss if a weight at its minimum is set to 0."""
    return workspace.curvatures(network, weights) * (weights * weights / np.float32(2))
