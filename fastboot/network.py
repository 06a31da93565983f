"""The shape of a network."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._checks import choice, real_number, whole_number
from fastboot._data.limits import MAX_LAYERS, MAX_WEIGHTS

__all__ = ["Network"]

ACTIVATIONS = ("tanh", "logistic", "relu")


@dataclass(frozen=True)
class Network:
    """A feed-forward network.

    hidden: the units in each hidden layer; `()` is a linear model.
    activation: "tanh", "logistic" or "relu".
    decay: training minimises n x (mean objective) + decay / 2 x |W|^2, for n draws. Biases are not penalised.
    """

    hidden: tuple[int, ...] = (8,)
    activation: str = "tanh"
    decay: float = 1.0

    def __post_init__(self) -> None:
        given: Any = (self.hidden,) if isinstance(self.hidden, numbers.Integral) else self.hidden
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise TypeError(
                f"hidden must be the sizes of the hidden layers, such as (8,) or (), got {given!r}"
            )
        hidden = tuple(whole_number("each size in hidden", size, 1, MAX_WEIGHTS) for size in given)
        if len(hidden) > MAX_LAYERS:
            raise ValueError(f"hidden has {len(hidden)} layers; the limit is {MAX_LAYERS}")
        choice("activation", self.activation, ACTIVATIONS)
        object.__setattr__(self, "hidden", hidden)
        object.__setattr__(self, "decay", real_number("decay", self.decay, at_least=0, at_most=1e12))


@dataclass(frozen=True)
class Layout:
    """A network's shape on one table: `sizes` runs from the inputs to the outputs.

    Weights are one float32 array: layer by layer, unit by unit, each unit's bias after its weights.
    """

    sizes: tuple[int, ...]
    activation: str

    def __post_init__(self) -> None:
        if self.n_weights > MAX_WEIGHTS:
            raise ValueError(
                f"hidden={self.sizes[1:-1]} on {self.sizes[0]} inputs makes {self.n_weights:,} weights; "
                f"the limit is {MAX_WEIGHTS:,}"
            )

    @classmethod
    def of(cls, network: Network, n_inputs: int, n_outputs: int) -> Layout:
        return cls((n_inputs, *network.hidden, n_outputs), network.activation)

    @property
    def n_weights(self) -> int:
        return sum((n_inputs + 1) * n_units for n_inputs, n_units in pairwise(self.sizes))

    def layers(self, weights: NDArray[Any]) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """View (..., n_weights) as each layer's weights (..., n_inputs, n_units) and biases (..., n_units)."""
        layers, start = [], 0
        for n_inputs, n_units in pairwise(self.sizes):
            stop = start + (n_inputs + 1) * n_units
            units = weights[..., start:stop].reshape(*weights.shape[:-1], n_units, n_inputs + 1)
            layers.append((units[..., :-1].swapaxes(-1, -2), units[..., -1]))
            start = stop
        return layers

    def kernel(self) -> _kernels.active.Network:
        return _kernels.active.Network(self.sizes, _kernels.active.Activation[self.activation.upper()])
