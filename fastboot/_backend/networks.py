"""Networks as arrays, and the one call that runs them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._arrays import Array, Counts, Doubles, Stacked, Weights
from fastboot._backend.kernels import network_kernel
from fastboot._codes import StopFlag, stop_flag
from fastboot._data import Dataset, Features, Transform, column_means
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError
from fastboot.measures import Rule
from fastboot.network import Layout, Network


@dataclass(frozen=True, eq=False)
class Networks(Stacked):
    """weights: (n, n_weights), as `layout` says. transform: what each learnt from its rows, or one row for all.
    status, n_iter, loss: (n,), how training ended.
    """

    outcome: Outcome
    layout: Layout
    weights: Weights
    transform: Transform
    status: NDArray[np.int8]
    n_iter: NDArray[np.int32]
    loss: Doubles

    @classmethod
    def of(cls, outcome: Outcome, layout: Layout, weights: Weights, transform: Transform) -> Self:
        """Networks with no record of their training."""
        status, n_iter = np.zeros(len(weights), np.int8), np.zeros(len(weights), np.int32)
        return cls(outcome, layout, weights, transform, status, n_iter, np.full(len(weights), np.nan))

    @classmethod
    def blank(cls, network: Network, dataset: Dataset, n: int) -> Self:
        layout = Layout.of(network, dataset)
        weights = np.zeros((n, layout.n_weights), np.float32)
        return cls.of(dataset.outcome, layout, weights, layout.blank_transform(n))

    def outputs(
        self, features: Features, counts: Counts | None = None, stop: StopFlag | None = None
    ) -> Array:
        """Raw logits, or predicted values: (n, n_rows, n_outputs). Rows whose `counts` are 0 are skipped."""
        table = features.inputs if self.layout.inputs is None else features.values
        scorer = self._scorer(table, stop_flag() if stop is None else stop)
        outputs = np.zeros((len(self.weights), len(features), self.outcome.n_outputs), dtype=np.float32)
        scorer.outputs(np.ones((1, len(features)), np.int32) if counts is None else counts, outputs)
        return self.transform.in_target_units(outputs) if self.outcome.is_standardised else outputs

    def rescaled(self, slope: float, intercepts: Doubles) -> Self:
        """Networks whose outputs are `slope` times these, plus `intercepts` (n or 1, n_outputs)."""
        if self.outcome.is_standardised:
            transform = self.transform.with_target_rescaled(slope, float(intercepts[0, 0]))
            return replace(self, transform=transform)
        weights = self.weights.copy()
        last, biases = self.layout.layers(weights)[-1]
        last *= slope
        biases[:] = slope * biases + intercepts
        return replace(self, weights=weights)

    def row_scorer(self) -> _kernels.active.RowScorer:
        """Slow to make, and then quick on each single row."""
        n_columns = self.layout.sizes[0] if self.layout.inputs is None else len(self.layout.inputs.columns)
        return _kernels.active.RowScorer(self._scorer(np.empty((0, n_columns)), stop_flag()))

    def _scorer(self, table: Doubles, stop: StopFlag) -> _kernels.active.Scorer:
        network, transform = network_kernel(self.layout, in_order=self.layout.is_monotone), self.transform
        return _kernels.active.Scorer(
            network, self.weights, transform.center, transform.scale, table, stop, transform.knots
        )


@dataclass(frozen=True, eq=False)
class NetworksOnRows:
    """The `NetworkView` of networks that `rule` reads, on a table's inputs.

    Networks that come with `rows` belong together, and their transform fills those rows' missing cells. Others
    share a batch by chance, which must not change a result, so the table's own means fill them.
    """

    networks: Networks
    rule: Rule
    features: Features
    rows: Array | slice | None = None

    @property
    def n_weights(self) -> Array:
        return self.networks.layout.n_connections(self.networks.weights)

    @property
    def inputs(self) -> Doubles:
        if self.networks.layout.inputs and self.features.coding and not self.features.coding.is_plain:
            raise InputError(
                "a measure of the borders between classes needs inputs='standard' where X has categories or "
                "missing cells"
            )
        table = self.features.inputs
        if self.rows is not None and self.networks.layout.inputs is None:
            return self.networks.transform.filled(table[self.rows])
        filled = np.where(np.isnan(table), column_means(table), table)
        return filled if self.rows is None else filled[self.rows]

    def decide(self, points: Doubles) -> NDArray[np.int32]:
        return self.rule.decide(self.networks.outputs(Features.of(points)))
