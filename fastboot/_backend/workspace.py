"""All that a search driven from Python can ask of the back end."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fastboot import _kernels
from fastboot._arrays import Array, Counts, Doubles, Weights
from fastboot._backend.kernels import network_kernel, packed_rows
from fastboot._backend.networks import Networks
from fastboot._backend.training import Backend, Resamples
from fastboot._codes import Purpose
from fastboot._data import Transform
from fastboot.measures import Rule
from fastboot.network import Layout, Network
from fastboot.objectives import Objective, usual_loss


class Workspace:
    """Resample `b` of `resamples`. A population is (n, n_weights), with one `network`'s weights in each row.

    Each method packs the rows, unless they are packed already. To train, give `backend` a `Spec` of `resample`.

    rule: how the network in training will decide, for a trainer that judges it; None is by the least expected cost.
    transform: what is learnt from the drawn rows.
    rows: (n_packed,) the numbers of the distinct drawn rows. One row stands for all its copies.
    """

    def __init__(self, backend: Backend, resamples: Resamples, b: int = 0, rule: Rule | None = None) -> None:
        self.backend, self.dataset, self.rule = backend, backend.dataset, rule
        self.resample, self.number = resamples[b : b + 1], int(resamples.numbers[b])
        self.counts, self.factors = resamples.counts[b], resamples.factors[b]
        self.transform = Transform.identity(1, backend.sample.n_inputs, backend.sample.n_knots)
        self.rows = packed_rows(self._sample())[0]

    def with_rows(self, counts: Counts, factors: Doubles) -> Workspace:
        """The same resample, with other counts (n_rows,) and factors (n_classes,).

        A network cannot be carried over to other knots, so inputs that have them keep this transform.
        """
        bases = self.resample.bases
        if bases is None and self.backend.inputs:
            bases = self.resample.counts
        resample = replace(self.resample, counts=counts[None], factors=factors[None], bases=bases)
        return Workspace(self.backend, resample, rule=self.rule)

    def layout(self, network: Network) -> Layout:
        return Layout.of(network, self.dataset)

    def mask(self, network: Network, mask: Weights | None = None) -> Weights:
        """(n_weights,): 1 where both the network and `mask` allow a weight. Weights made by a search must obey it."""
        return self.backend.connections(network) * (1 if mask is None else mask)

    def generator(self) -> np.random.Generator:
        """Random numbers for a search, addressed as the kernels' are."""
        return np.random.default_rng([self.backend.seed, Purpose.SEARCH, self.number])

    def networks(self, network: Network, population: Weights) -> Networks:
        """The population, to be run on any other rows."""
        weights = np.ascontiguousarray(population)
        return Networks.of(self.dataset.outcome, self.layout(network), weights, self.transform)

    def outputs(self, network: Network, population: Weights) -> Array:
        """As `Networks.outputs`, on `rows`. They are packed once for the whole population."""
        outcome = self.dataset.outcome
        outputs = np.empty((len(population), self._sample().n_rows, outcome.n_outputs), dtype=np.float32)
        self.backend.problem(network, usual_loss(outcome)).outputs(np.ascontiguousarray(population), outputs)
        return self.transform.in_target_units(outputs) if outcome.is_standardised else outputs

    def losses(self, network: Network, objective: Objective, population: Weights) -> Doubles:
        """(n,) what a gradient trainer minimises: the mean objective, and the decay."""
        losses, rate = np.empty(len(population)), self._decay_per_row(network) / 2
        problem = self.backend.problem(network, objective)
        _kernels.active.population_losses(problem, np.ascontiguousarray(population), losses)
        for weights, _ in self.layout(network).layers(population):
            losses += rate * np.square(weights, dtype=float).sum(axis=(1, 2))
        return losses

    def curvatures(self, network: Network, weights: Weights) -> Weights:
        """(n_weights,) second derivatives of the usual loss and the decay, as in src_c/network/saliency.pxi."""
        curvatures, sample = np.empty_like(weights), self._sample()
        _kernels.active.curvatures(network_kernel(self.layout(network)), sample, weights, curvatures)
        return curvatures + np.float32(self._decay_per_row(network))

    def _decay_per_row(self, network: Network) -> float:
        sample = self._sample()
        return network.decay * sample.dispersion / sample.total

    def _sample(self) -> _kernels.active.Sample:
        learnt = {name: array[0] for name, array in self.transform.arrays.items()}
        basis = None if self.resample.bases is None else self.resample.bases[0]
        self.backend.sample.load(self.counts, self.factors, **learnt, basis=basis)
        return self.backend.sample
