"""Fits taken apart by column, so that many versions of a row cost little more than the row."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._arrays import Doubles, Weights
from fastboot._backend.networks import Networks
from fastboot._backend.trees import Trees
from fastboot._data import Coding, ColumnCode, Transform

if TYPE_CHECKING:
    from fastboot._kernels import _terms
else:
    _WIDE = "fastboot._kernels._terms_avx2"
    _is_wide = _kernels.variant in ("avx2", "avx512") and find_spec(_WIDE)
    _terms = importlib.import_module(_WIDE if _is_wide else "fastboot._kernels._terms")

Integers = NDArray[np.int32]

# A standard input is a line, up to the limit in src_c/sample.pxi. One long piece would cost a value its digits.
_FAR = np.append(16.0 ** np.arange(1, 13), 1e15)
_STANDARD_POINTS = np.concatenate([-_FAR[::-1], [0], _FAR])
# What a column's first two entries are for: a level never seen, and a missing cell.
_ODD_CELLS = (-1.0, np.nan)


class NetworkTerms:
    """One network, whose first layer is its biases and a term for each column.

    Inputs are centred, so each term averages 0 over the rows that the network drew. It `is_additive` if it has no other
    layer.
    """

    def __init__(
        self, kernel: _terms.TabledNetwork, transform: Transform | None, n_outputs: int, is_additive: bool
    ) -> None:
        """`transform` is for a quantity, whose standardising it undoes."""
        self._kernel, self._transform, self._n_outputs = kernel, transform, n_outputs
        self.is_additive = is_additive

    @classmethod
    def of_each(cls, networks: Networks, coding: Coding) -> Iterator[NetworkTerms]:
        layout, task = networks.layout, networks.task
        (weights, biases), *later = layout.layers(networks.weights)
        tables = list(_tables(networks, coding, weights))
        starts = np.cumsum([0, *(points.shape[1] for points, _ in tables)], dtype=np.int32)
        points, entries = (np.concatenate(parts, axis=1) for parts in zip(*tables, strict=True))
        is_category = np.array([code.levels is not None for code in coding.columns], np.uint8)
        activation = _terms.Activation[layout.activation.upper()]
        for b in range(len(weights)):
            layers = [(matrix[b], vector[b]) for matrix, vector in later]
            own = np.ascontiguousarray(points[b])
            kernel = _terms.TabledNetwork(starts, is_category, own, entries[b], biases[b], layers, activation)
            transform = networks.transform[[b % len(networks.transform.center)]]
            yield cls(kernel, None if task.n_classes else transform, task.n_outputs, not later)

    def at_limits(self, outputs: Doubles) -> bool:
        """Whether any of these `outputs` was held within the limits of a quantity."""
        knots = None if self._transform is None else self._transform.knots
        return knots is not None and bool(np.isin(outputs, knots[0, -2:]).any())

    def walks(self, values: Doubles, origins: Doubles, orders: Integers) -> Doubles:
        """Outputs (n_rows, n_walks * (n_columns + 1), n_outputs) on the way from each origin to the row.

        `origins` and `orders` are (n_walks, n_columns). If there are no origins, each walk begins with no term.
        """
        out = np.empty((len(values), orders.size + len(orders), self._n_outputs))
        self._kernel.walks(values, origins, orders.ravel(), out)
        return self._in_units(out)

    def swaps(self, values: Doubles, columns: Integers, others: Doubles) -> Doubles:
        """Outputs (n_rows, 1 + len(columns), n_outputs): of the row, and then with each of its `others` put in."""
        out = np.empty((len(values), 1 + len(columns), self._n_outputs))
        self._kernel.swaps(values, columns, others, out)
        return self._in_units(out)

    def _in_units(self, outputs: Doubles) -> Doubles:
        return outputs if self._transform is None else self._transform.in_target_units(outputs)


class TreeTerms:
    """As `NetworkTerms`, for one set of trees. A column's average is taken over the `background` rows."""

    # The kernel shares out what the columns do together.
    is_additive = True

    def __init__(self, trees: Trees, b: int, background: Doubles) -> None:
        arrays = trees.splits[b], trees.thresholds[b], trees.left_levels[b], trees.leaves[b]
        self._n_outputs = trees.task.n_outputs
        self._kernel = _terms.CountedTrees(*arrays, background, self._n_outputs)

    def at_limits(self, outputs: Doubles) -> bool:
        return False

    def walks(self, values: Doubles, origins: Doubles, orders: Integers) -> Doubles:
        columns = np.ascontiguousarray(np.concatenate([values, origins]).T)
        mean, terms = np.zeros(self._n_outputs), np.zeros((self._n_outputs, *columns.shape))
        self._kernel.add_terms(columns, mean, terms)
        own, others = np.split(terms.transpose(2, 1, 0), [len(values)])
        out = np.empty((len(values), len(orders), orders.shape[1] + 1, self._n_outputs))
        for walk, order in enumerate(orders):
            origin = others[walk] if len(origins) else np.zeros(own.shape[1:])
            out[:, walk, 0] = mean + origin.cumsum(axis=0)[-1]
            out[:, walk, 1:] = own[:, order] - origin[order]
        return out.cumsum(axis=2).reshape(len(values), -1, self._n_outputs)

    def swaps(self, values: Doubles, columns: Integers, others: Doubles) -> Doubles:
        out = np.empty((len(values), 1 + len(columns), self._n_outputs))
        self._kernel.swaps(values, columns, others, out)
        return out


def _tables(networks: Networks, coding: Coding, weights: Weights) -> Iterator[tuple[Doubles, Weights]]:
    """For each column, the cells (n, n_entries) that have an entry, and their terms (n, n_entries, n_units)."""
    inputs, transform, n = networks.layout.inputs, networks.transform, len(weights)
    owners = (inputs or coding).owners
    places = np.split(
        np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners, None, len(coding.columns)))
    )
    knots = np.zeros((1, 0)) if transform.knots is None else transform.knots
    for c, code in enumerate(coding.columns):
        center, scale = (
            np.broadcast_to(one[:, places[c]], (n, len(places[c])))
            for one in (transform.center, transform.scale)
        )
        scaled = weights[:, places[c]] / scale[..., None]
        if inputs is None:
            points, terms = _standard_table(code, center, scale, scaled)
        elif inputs.columns[c].n_levels:
            points, terms = _table_of_levels(center, scale, scaled)
        else:
            own, knots = np.split(knots, [inputs.columns[c].n_knots], axis=1)
            points, terms = _table_within_limits(
                code, np.broadcast_to(own, (n, own.shape[1])), center, scaled
            )
        yield np.broadcast_to(points, terms.shape[:2]), terms.astype(np.float32)


def _with_odd_cells(points: Doubles) -> Doubles:
    return np.concatenate([np.tile(_ODD_CELLS, (len(points), 1)), points], axis=1)


def _terms_of(inputs: Doubles, center: Doubles, scaled: Doubles) -> Doubles:
    """`inputs` (n, n_entries, n_inputs) has NaN for the center. Not by BLAS, whose sums depend on its threads."""
    return np.einsum("nei,niu->neu", np.nan_to_num(inputs - center[:, None]), scaled)


def _standard_table(
    code: ColumnCode, center: Doubles, scale: Doubles, scaled: Doubles
) -> tuple[Doubles, Doubles]:
    """As `ColumnCode.write`, but without a square matrix for a column of many levels."""
    if code.levels is None:
        spread = np.where(np.isfinite(scale[:, :1]), scale[:, :1], 0)
        points = _with_odd_cells(center[:, :1] + spread * _STANDARD_POINTS)
        terms = _terms_of(points[..., None], center[:, :1], scaled[:, :1])
    else:
        points, n_dummies = _with_odd_cells(np.arange(len(code.levels) + 1.0)[None]), len(code.dummies)
        terms = np.zeros((len(center), points.shape[1], scaled.shape[2]))
        terms[:, 2:] = _terms_of(np.zeros((1, 1, n_dummies)), center[:, :n_dummies], scaled[:, :n_dummies])
        terms[:, -1 - n_dummies : -1] += scaled[:, :n_dummies]
    if code.marks_missing:
        terms += _terms_of(1.0 * np.isnan(points)[..., None], center[:, -1:], scaled[:, -1:])
    return points, terms


def _table_of_levels(center: Doubles, scale: Doubles, scaled: Doubles) -> tuple[Doubles, Doubles]:
    """As `level_cell` in src_c/inputs.pxi. The inputs are the levels, the rare ones, and a missing cell."""
    seen = np.isfinite(scale)[..., None]
    terms = np.where(seen, scaled + _terms_of(np.zeros_like(center)[:, None], center, scaled), 0)
    rare, missing = terms[:, -2:-1], terms[:, -1:]
    levels = np.where(seen[:, :-2], terms[:, :-2], rare)
    points = _with_odd_cells(np.arange(levels.shape[1] + 1.0)[None])
    return points, np.concatenate([np.zeros_like(rare), missing, levels, rare], axis=1)


def _table_within_limits(
    code: ColumnCode, knots: Doubles, center: Doubles, scaled: Doubles
) -> tuple[Doubles, Doubles]:
    """As `Inputs.pack` in src_c/inputs.pxi, for a number or a category of up to two levels."""
    if code.levels is None:
        # With a point at the center, a limit far away costs the usual values no digits.
        points = _with_odd_cells(np.sort(np.concatenate([knots, center[:, :1]], axis=1)))
    else:
        points = _with_odd_cells(np.tile([0.0, 1.0], (len(knots), 1)))
    cells = points[..., None].copy()
    cells[:, 0] = np.nan
    ends = knots[:, None, 2:]
    widths = np.diff(ends)
    ramps = (cells.clip(ends[..., :-1], ends[..., 1:]) - ends[..., :-1]) / np.where(widths > 0, widths, 1)
    inputs = [cells.clip(knots[:, None, :1], knots[:, None, 1:2])]
    inputs += [ramps.sum(axis=2, keepdims=True)] * (ramps.shape[2] > 0)
    inputs += [np.isnan(points)[..., None]] * code.marks_missing
    return points, _terms_of(np.concatenate([*inputs, ramps], axis=2), center, scaled)
