"""The shape of a network."""

from __future__ import annotations

import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._checks import choice, real_number, whole_number
from fastboot._data import (
    INPUTS,
    MAX_LAYERS,
    MAX_WEIGHTS,
    Coding,
    Dataset,
    Inputs,
    Monotone,
    Transform,
    directions,
    read_monotone,
)

__all__ = ["Network"]

ACTIVATIONS = ("tanh", "logistic", "relu")


class ReceptiveFields(ABC):
    """A rule that gives a layer's mask once the table is known."""

    @abstractmethod
    def _mask(self, n_sources: int, n_units: int, names: Sequence[str] | None) -> NDArray[np.bool_]:
        """(n_sources, n_units). The sources are the columns `names`, or else the units of the layer below."""


Mask = ArrayLike | ReceptiveFields | None


@dataclass(frozen=True)
class Network:
    """A feed-forward network.

    hidden: the units in each hidden layer; `()` is a linear model.
    activation: "tanh", "logistic" or "relu".
    decay: training minimises n x (mean objective) + decay / 2 x |W|^2, for n draws. Biases are not penalised.
        `AdamW` instead shrinks the weights by learning_rate x decay at each step.
    masks: one entry per layer, from the first; later layers may be left out. An entry is None for all
        connections, receptive fields such as `structure.Windows(3)`, or a 0/1 matrix (n_sources, n_units)
        with 0 for a connection that is absent. The first layer's has a row per column of X, or per input.
    inputs: how columns become inputs, which is learnt from each resample's own rows. "standard" standardises
        them. "robust" first holds each number within limits that ignore wild cells, pools rare levels, and keeps
        a predicted quantity near the range of its targets. "curves" adds a piecewise-linear curve of each number.
    monotone: `{column: 1 or -1}`, for two classes or a quantity. The positive class's probability, or the prediction,
        never falls (1) or never rises (-1) with that numeric column, whatever the values: each weight on a way from
        it to the output keeps one sign.
    """

    hidden: tuple[int, ...] = (8,)
    activation: str = "tanh"
    decay: float = 1.0
    masks: Sequence[Mask] = field(default=(), kw_only=True)
    inputs: str = field(default="standard", kw_only=True)
    monotone: Monotone = field(default=None, kw_only=True, hash=False)

    def __post_init__(self) -> None:
        given: Any = self.hidden
        if isinstance(given, numbers.Integral):
            given = (given,) if given else ()
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise TypeError(
                f"hidden must be the sizes of the hidden layers, such as (8,) or (), got {given!r}"
            )
        hidden = tuple(whole_number("each size in hidden", size, 1, MAX_WEIGHTS) for size in given)
        if len(hidden) > MAX_LAYERS:
            raise ValueError(f"hidden has {len(hidden)} layers; the limit is {MAX_LAYERS}")
        choice("activation", self.activation, ACTIVATIONS)
        choice("inputs", self.inputs, INPUTS)
        object.__setattr__(self, "hidden", hidden)
        object.__setattr__(self, "decay", real_number("decay", self.decay, at_least=0, at_most=1e12))
        object.__setattr__(self, "masks", _frozen_masks(self.masks, hidden))
        object.__setattr__(self, "monotone", read_monotone(self.monotone))

    def _signs(self, dataset: Dataset) -> NDArray[np.float32] | None:
        """(n_weights,): 1 or -1 for each weight that must keep that sign, and else 0. None if all are free.

        Hidden units rise and fall with the output in turn. If all rose, ReLUs could make only convex effects.
        """
        if not self.monotone:
            return None
        layout, coding = Layout.of(self, dataset), dataset.coding
        signs = np.zeros(layout.n_weights, np.float32)
        below = directions(self.monotone, dataset)[(layout.inputs or coding).owners]
        # A missing cell is neither high nor low.
        below[(layout.inputs or coding).marks] = 0
        for weights, biases in layout.layers(signs):
            units = np.resize(np.array([1, -1], np.int8), len(biases))
            weights[:], below = np.outer(below, units), units
        return signs

    def _connections(self, dataset: Dataset) -> NDArray[np.float32]:
        """(n_weights,): 0 for each connection that `masks` leave out, and 1 for the rest and for biases."""
        layout = Layout.of(self, dataset)
        connections = np.ones(layout.n_weights, dtype=np.float32)
        for depth, (mask, (present, _)) in enumerate(
            zip(self.masks, layout.layers(connections), strict=False)
        ):
            if mask is not None:
                present[:] = _layer_mask(mask, depth, present.shape, dataset.coding, layout.inputs)
        return connections


def _frozen_masks(masks: Any, hidden: tuple[int, ...]) -> tuple[Mask, ...]:
    """Matrices become tuples, so that a network can be hashed and is compared by value."""
    if not isinstance(masks, list | tuple):
        raise TypeError(f"masks must be a list with one entry per layer, such as [mask], got {masks!r}")
    if len(masks) > len(hidden) + 1:
        raise ValueError(f"masks has {len(masks)} entries, but hidden={hidden} allows {len(hidden) + 1}")
    frozen = [
        mask if isinstance(mask, ReceptiveFields | None) else _frozen_matrix(f"masks[{depth}]", mask)
        for depth, mask in enumerate(masks)
    ]
    while frozen and frozen[-1] is None:
        frozen.pop()
    return tuple(frozen)


def _frozen_matrix(name: str, mask: Any) -> Mask:
    matrix = np.asarray(mask, dtype=object)
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"{name} must be a matrix (n_sources, n_units), got the shape {matrix.shape}")
    if (odd := (matrix != 0) & (matrix != 1)).any():
        raise ValueError(f"{name} must hold only 0 and 1, got {matrix[odd][0]!r}")
    return tuple(map(tuple, matrix.astype(int).tolist()))


def _layer_mask(
    mask: Mask, depth: int, shape: tuple[int, ...], coding: Coding, inputs: Inputs | None
) -> NDArray[Any]:
    """A column's row of the first mask serves all of that column's inputs."""
    names = None if depth else [code.name for code in coding.columns]
    expected = (shape[0] if names is None else len(names), shape[1])
    matrix = mask._mask(*expected, names) if isinstance(mask, ReceptiveFields) else np.array(mask)
    if matrix.shape == shape and (inputs is None or matrix.shape != expected or depth):
        return matrix
    if matrix.shape != expected:
        by_input = "" if expected == shape else f", or {shape} with a row per input"
        raise ValueError(
            f"masks[{depth}] has the shape {matrix.shape}, but its layer needs {expected}{by_input}"
        )
    return matrix[(inputs or coding).owners]


@dataclass(frozen=True)
class Layout:
    """A network's shape on one table: `sizes` runs from the inputs to the outputs.

    Weights are one float32 array: layer by layer, unit by unit, each unit's bias after its weights.
    `inputs` is None for standard ones.
    """

    sizes: tuple[int, ...]
    activation: str
    inputs: Inputs | None = None
    is_monotone: bool = False

    def __post_init__(self) -> None:
        if self.n_weights > MAX_WEIGHTS:
            raise ValueError(
                f"hidden={self.sizes[1:-1]} on {self.sizes[0]} inputs makes {self.n_weights:,} weights; "
                f"the limit is {MAX_WEIGHTS:,}"
            )

    @classmethod
    def of(cls, network: Network, dataset: Dataset) -> Layout:
        inputs = dataset.inputs_of(network.inputs)
        n_inputs = dataset.n_inputs if inputs is None else len(inputs.owners)
        sizes = (n_inputs, *network.hidden, dataset.task.n_outputs)
        return cls(sizes, network.activation, inputs, bool(directions(network.monotone, dataset).any()))

    def blank_transform(self, n: int) -> Transform:
        return Transform.identity(n, self.sizes[0], self.inputs.n_knots if self.inputs else 0)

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

    def n_connections(self, weights: NDArray[Any]) -> NDArray[np.intp]:
        """Count the entries of each (..., n_weights) that are not 0, biases apart: the measure `size`."""
        return np.sum([np.count_nonzero(layer, axis=(-2, -1)) for layer, _ in self.layers(weights)], axis=0)
