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

from fastboot._arrays import MAX_LAYERS, MAX_WEIGHTS, Array, Flags, Indices
from fastboot._checks import choice, real_number, whole_number
from fastboot._choices import ACTIVATIONS, DEFAULT_ACTIVATION, DEFAULT_DECAY, DEFAULT_HIDDEN
from fastboot._data import INPUTS, Coding, Dataset, Inputs, Monotone, Transform, directions, read_monotone
from fastboot.exceptions import InputError, InputTypeError

__all__ = ["Network"]


class ReceptiveFields(ABC):
    """A rule that gives a layer's mask once the table is known."""

    @abstractmethod
    def _mask(self, n_sources: int, n_units: int, names: Sequence[str] | None) -> Flags:
        """(n_sources, n_units). The sources are the columns `names`, or else the units of the layer below."""


Mask = ArrayLike | ReceptiveFields | None


@dataclass(frozen=True)
class Network:
    """The shape of a feed-forward network, its weight decay, and how columns become its inputs.

    It holds no weights and never changes. Put it in a `Learner` to train it. The numbers of inputs and outputs follow
    from the table.

    Parameters
    ----------
    hidden : int or tuple of int, default (8,)
        The number of units in each hidden layer. ``()`` is a linear model.
    activation : {"tanh", "logistic", "relu"}, default "tanh"
        The hidden units' activation function.
    decay : float, default 1.0
        The weight decay, which is the strength of an L2 penalty. Training minimises
        ``n * mean objective + decay / 2 * sum of squared weights``, where n is the number of rows drawn, each times its
        `sample_weight`. Biases are not penalised. `trainers.AdamW` instead divides the weights by
        ``1 + learning_rate * decay`` at each step.
    masks : list, default ()
        Which connections exist, with one entry for each layer from the first; later layers may be left out. An entry is
        None for all connections, `structure.Windows`, `structure.ColumnGroups`, or a 0/1 matrix of shape
        (n_sources, n_units) with 0 for a connection that is absent. The first layer's matrix has a row for each input,
        or for each column of `X`, which then stands for all of that column's inputs. Every trainer holds the absent
        connections at 0, and the searches for a structure keep within the rest.
    inputs : {"standard", "robust", "curves"}, default "standard"
        How columns become inputs. "standard" standardises them. "robust" first holds each number within limits that
        ignore outliers, pools rare levels, and keeps a predicted quantity near the range of its targets. "curves" adds
        to that a piecewise-linear curve of each number, so that ``hidden=()`` is an additive model.
    monotone : dict, optional
        ``{column: 1 or -1}``. The positive class's probability, or the prediction, never falls (1) or never rises (-1)
        as that numeric or date column grows. It needs two classes or a quantity, and an objective that has a gradient.
        The trainer must be `LBFGS`, `ConjugateGradient`, `Backprop` or `AdamW`, alone or in `EarlyStopping`.

    See Also
    --------
    fastboot.Learner : A network with its trainer, objective and decision rule.
    fastboot.structure : Masks, and searches that choose, grow or prune a network.

    Notes
    -----
    **Outputs.** Two classes share one output, which is the logit of the later class in sorted order. More classes have
    a softmax. A quantity is standardised, and its squared error is half the squared residual. So a linear network is
    scikit-learn's ``Ridge(alpha=decay)`` or ``LogisticRegression(C=1 / decay)`` on the standardised inputs.

    **Standard inputs.** A numeric column is one input. A categorical column has a 0/1 input for each level, or a single
    one if it has two levels. A column with missing cells in training gets a further input that marks them.

    Each network standardises its inputs by its own training rows, so nothing leaks from held-out rows. It does so in
    float64, so that a column near 1e9 keeps its digits. A 0/1 input is centred but not scaled, since scaling would let
    a rare level escape the decay. A missing cell, and a level never seen in training, stand at the mean. An input that
    was constant in the training rows has no effect.

    **Robust inputs and curves.** These too are learnt from each network's own training rows. With "robust", a number is
    held within two limits and then standardised. With "curves", it also gives its standardised rank, and up to 48
    ramps, each of which rises from 0 to 1 between two knots. With either, a category of more than two levels has a
    centred 0/1 input for each level, one for all the levels drawn fewer than 3 times, and one for a missing cell.

    Limits
        The bulk of a column lies between its 10% and 90% quantiles, with no one value counting for more than half. The
        last 5 distinct values at either end, or 2% of them if that is more, are outliers if they lie over 3 widths of
        the bulk outside it, and beyond a gap as wide as everything before it. The limits lie beyond the other values
        by the length of their tail, and by at least 0.75 of a width. So outliers cannot flatten a column, and no new
        value has more effect than one at a limit. The price is that a true line is not followed far beyond the training
        rows, as it is with standard inputs.
    A predicted quantity
        It may pass the range of the training targets by 35% of that range, or by the length of a longer tail.
    Knots
        They are training values, at quantiles in which no value counts for more than one ramp's share (after Gorishniy
        et al. 2022). A column of few values has a knot at each. On a short table a column gets 1.25 times the square
        root of the number of rows as ramps, and a wide table gets about 800 in all, but neither rule cuts a column
        below 8.
    Time
        A row looks up two entries of a table for a curve, and one for a category of many levels, so the time follows
        the number of columns, and not that of the knots or levels.

    `structure.Pruning` needs standard inputs. So do the measures of the borders between classes, on a table with
    categories or missing cells.

    **Monotone effects.** They hold by construction, for every value of every column, and so also for any average or
    blend of such networks. The hidden units are set to rise and to fall with the output in turn, since ReLUs that all
    rose could make only convex effects. Every weight on a path from a monotone column to the output, each ramp of its
    curve included, keeps the one sign that this implies; the weights from other columns are free. After each step of
    training, a weight that has crossed 0 is set to 0. Such a network predicts with slower arithmetic, whose float32
    rounding cannot reverse an effect. A missing cell is neither high nor low, and may have any effect. If the data go
    against the stated direction, the effect comes out flat.

    References
    ----------
    Gorishniy, Y., Rubachev, I. and Babenko, A. (2022). On embeddings for numerical features in tabular deep learning.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> network = fb.Network(hidden=(6, 3), activation="relu", monotone={"debt_ratio": 1})
    >>> model = fb.fit(loans.X[["age", "debt_ratio"]], loans.y, fb.Learner(network))
    >>> [weights.shape for weights, biases in model.layers]
    [(1, 2, 6), (1, 6, 3), (1, 3, 1)]

    More debt never lowers the probability of a default, which is the first class:

    >>> low, high = (model.predict_proba({"age": 40, "debt_ratio": debt})[0, 0] for debt in (0.2, 0.5))
    >>> bool(low <= high)
    True
    """

    hidden: tuple[int, ...] = DEFAULT_HIDDEN
    activation: str = DEFAULT_ACTIVATION
    decay: float = DEFAULT_DECAY
    masks: Sequence[Mask] = field(default=(), kw_only=True)
    inputs: str = field(default="standard", kw_only=True)
    monotone: Monotone = field(default=None, kw_only=True, hash=False)

    def __post_init__(self) -> None:
        given: Any = self.hidden
        if isinstance(given, numbers.Integral):
            given = (given,) if given else ()
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise InputTypeError(
                f"hidden must be the sizes of the hidden layers, such as (8,) or (), got {given!r}"
            )
        hidden = tuple(whole_number("each size in hidden", size, 1, MAX_WEIGHTS) for size in given)
        if len(hidden) > MAX_LAYERS:
            raise InputError(f"hidden has {len(hidden)} layers; the limit is {MAX_LAYERS}")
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
        below[(layout.inputs or coding).missing_indicators] = 0
        for depth, (weights, biases) in enumerate(layout.layers(signs)):
            units = np.resize(np.array([1, -1], np.int8), len(biases))
            units = dataset.outcome.effect_signs if depth == len(self.hidden) else units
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
        if self.monotone or not self.hidden:
            # Hazards are then proportional: an effect that changed over time would have no one ratio or direction.
            layout.layers(connections)[-1][0][:, dataset.outcome.effect_signs == 0] = 0
        coding = dataset.coding
        # The cycles of a date would make a monotone effect rise and fall.
        is_left_out = [code.is_cycle and code.source in (self.monotone or ()) for code in coding.columns]
        if any(is_left_out):
            layout.layers(connections)[0][0][np.take(is_left_out, (layout.inputs or coding).owners)] = 0
        return connections


def _frozen_masks(masks: Any, hidden: tuple[int, ...]) -> tuple[Mask, ...]:
    """Matrices become tuples, so that a network can be hashed and is compared by value."""
    if not isinstance(masks, list | tuple):
        raise InputTypeError(f"masks must be a list with one entry per layer, such as [mask], got {masks!r}")
    if len(masks) > len(hidden) + 1:
        raise InputError(f"masks has {len(masks)} entries, but hidden={hidden} allows {len(hidden) + 1}")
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
        raise InputError(f"{name} must be a matrix (n_sources, n_units), got the shape {matrix.shape}")
    if (invalid := (matrix != 0) & (matrix != 1)).any():
        raise InputError(f"{name} must hold only 0 and 1, got {matrix[invalid][0]!r}")
    return tuple(map(tuple, matrix.astype(int).tolist()))


def _layer_mask(
    mask: Mask, depth: int, shape: tuple[int, ...], coding: Coding, inputs: Inputs | None
) -> Array:
    """A column's row of the first mask serves all of that column's inputs, and those derived from it."""
    names = None if depth else coding.names
    expected = (shape[0] if names is None else len(names), shape[1])
    matrix = mask._mask(*expected, names) if isinstance(mask, ReceptiveFields) else np.array(mask)
    if matrix.shape == shape and (inputs is None or matrix.shape != expected or depth):
        return matrix
    owners = (inputs or coding).owners
    is_given = owners < len(coding.names)
    if not depth and matrix.shape != expected and matrix.shape == (is_given.sum(), shape[1]):
        # It has a row for each input of the user's own columns, and a derived one follows its source's first.
        firsts = np.unique(owners[is_given], return_index=True)
        rows = firsts[1][firsts[0].searchsorted(coding.sources[owners])]
        rows[is_given] = np.arange(len(matrix))
        return matrix[rows]
    if matrix.shape != expected:
        by_input = "" if expected == shape else f", or {shape} with a row per input"
        raise InputError(
            f"masks[{depth}] has the shape {matrix.shape}, but its layer needs {expected}{by_input}"
        )
    return matrix[coding.sources[owners]]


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
            raise InputError(
                f"hidden={self.sizes[1:-1]} on {self.sizes[0]} inputs makes {self.n_weights:,} weights; "
                f"the limit is {MAX_WEIGHTS:,}"
            )

    @classmethod
    def of(cls, network: Network, dataset: Dataset) -> Layout:
        inputs = dataset.inputs_of(network.inputs)
        n_inputs = dataset.n_inputs if inputs is None else len(inputs.owners)
        sizes = (n_inputs, *network.hidden, dataset.outcome.n_outputs)
        is_monotone = bool(network.monotone and directions(network.monotone, dataset).any())
        return cls(sizes, network.activation, inputs, is_monotone)

    def blank_transform(self, n: int) -> Transform:
        return Transform.identity(n, self.sizes[0], self.inputs.n_knots if self.inputs else 0)

    @property
    def n_weights(self) -> int:
        return sum((n_inputs + 1) * n_units for n_inputs, n_units in pairwise(self.sizes))

    def layers(self, weights: Array) -> list[tuple[Array, Array]]:
        """View (..., n_weights) as each layer's weights (..., n_inputs, n_units) and biases (..., n_units)."""
        layers, start = [], 0
        for n_inputs, n_units in pairwise(self.sizes):
            stop = start + (n_inputs + 1) * n_units
            units = weights[..., start:stop].reshape(*weights.shape[:-1], n_units, n_inputs + 1)
            layers.append((units[..., :-1].swapaxes(-1, -2), units[..., -1]))
            start = stop
        return layers

    def n_connections(self, weights: Array) -> Indices:
        """Count the entries of each (..., n_weights) that are not 0, biases apart: the measure `size`."""
        return np.sum([np.count_nonzero(layer, axis=(-2, -1)) for layer, _ in self.layers(weights)], axis=0)
