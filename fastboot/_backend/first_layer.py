"""The first layer of some networks, as what each of the user's columns adds to its units: the column's term.

The training kernel defines the inputs, in src_c/network/inputs.pxi and src_c/sampling/sample.pxi. `column_inputs` is
the one account of them outside it, and tests/kernels/test_first_layer.py holds it to the kernel.

A column's inputs give its term as a `formula`, for exports, and as a `table`, for contributions. Those add up the same
products in different orders, which each must keep for its results to keep their last bit.

`n` is the number of networks.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._backend.networks import Networks
from fastboot._data import Coding, ColumnCode

# A standard input is a line, up to 1e15 scales from its center. One long piece would cost a value its digits.
_DISTANCES = np.append(16.0 ** np.arange(1, 13), 1e15)
_STANDARD_POINTS = np.concatenate([-_DISTANCES[::-1], [0], _DISTANCES])
# Every table begins with these cells: a level never seen, and a missing cell.
_FIRST_CELLS = (-1.0, np.nan)
# In the place of the dummy that is 1: all are 0, or all stand at their means.
_ALL_ZERO, _ALL_AT_MEAN = -2, -1


class NumberTerm(NamedTuple):
    """`base + weights * (value held within low and high - center) / scale`, plus each ramp times its `rises`.

    low, high, center, scale: (n,). base, weights: (n, n_units). missing: (n, n_units), the term of a missing cell.
    ends: (n, n_ramps + 1). rises: (n, n_ramps, n_units).
    """

    low: Doubles
    high: Doubles
    center: Doubles
    scale: Doubles
    weights: Doubles
    ends: Doubles
    rises: Doubles
    base: Doubles
    missing: Doubles

    @property
    def widths(self) -> Doubles:
        """(n, n_ramps), and infinite for a spare ramp, which then stays at 0."""
        return _widths(self.ends)


class LevelTerm(NamedTuple):
    """`entries` is (n, n_levels + 2, n_units): for each level, for any other, and for a missing cell."""

    entries: Doubles


class _Block(NamedTuple):
    """Some inputs: `center` and `scale` (n, n_inputs), `weights` and their unscaled `slopes` (n, n_inputs, n_units)."""

    center: Doubles
    scale: Doubles
    weights: Doubles
    slopes: Doubles

    def part(self, start: int, stop: int | None = None) -> _Block:
        return _Block(*(array[:, start:stop] for array in self))

    def at(self, inputs: Doubles) -> Doubles:
        """(n, n_cells, n_units) what they add at `inputs` (n, n_cells, n_inputs), in which NaN is the center."""
        # Not by BLAS, whose sums depend on its threads.
        return np.einsum("nei,niu->neu", np.nan_to_num(inputs - self.center[:, None]), self.slopes)

    @property
    def at_zero(self) -> Doubles:
        return -(self.center[..., None] * self.slopes).sum(axis=1)

    @property
    def at_one(self) -> Doubles:
        return self.at_zero + self.slopes.sum(axis=1)


class NumberInputs(NamedTuple):
    """The inputs of a number, in the `block`'s order: the value within its `limits` (n, 2), its rank if it has ramps,
    any mark of a missing cell, and the ramps between its `ends` (n, n_ramps + 1). The rank is the sum of the ramps.

    The term is a straight line between the `points` (n, n_points). A category of up to two levels may be read as the
    number 0 or 1.
    """

    code: ColumnCode
    block: _Block
    limits: Doubles
    ends: Doubles
    points: Doubles

    def formula(self) -> NumberTerm | LevelTerm:
        block, n_ranks = self.block, int(self.ends.shape[1] > 1)
        first_ramp = 1 + n_ranks + self.code.marks_missing
        rank = block.part(1, 1 + n_ranks)
        mark = block.part(1 + n_ranks, first_ramp)
        ramps = block.part(first_ramp)
        (low, high), line = self.limits.T, (block.center[:, 0], block.scale[:, 0], block.weights[:, 0])
        base = mark.at_zero + rank.at_zero + ramps.at_zero
        if self.code.levels is None:
            rises = ramps.slopes + rank.slopes
            return NumberTerm(low, high, *line, self.ends, rises, base, mark.at_one)
        levels = np.arange(len(self.code.levels)).clip(low[:, None], high[:, None])
        known = base[:, None] + (levels - block.center[:, :1])[..., None] * block.slopes[:, :1]
        return LevelTerm(np.concatenate([known, base[:, None], mark.at_one[:, None]], axis=1))

    def table(self) -> tuple[Doubles, Doubles]:
        """The cells (n, n_cells) that have an entry, and their terms (n, n_cells, n_units)."""
        cells = np.hstack([np.tile(_FIRST_CELLS, (len(self.points), 1)), self.points])
        values, limits, ends = cells[..., None].copy(), self.limits[:, None], self.ends[:, None]
        values[:, 0] = np.nan
        ramps = (values.clip(ends[..., :-1], ends[..., 1:]) - ends[..., :-1]) / _widths(ends)
        inputs = [values.clip(limits[..., :1], limits[..., 1:])]
        if ramps.size:
            inputs.append(ramps.sum(axis=2, keepdims=True))
        if self.code.marks_missing:
            inputs.append(np.isnan(cells)[..., None])
        return cells, self.block.at(np.concatenate([*inputs, ramps], axis=2))


class LevelInputs(NamedTuple):
    """The inputs of a category: its `dummies`, and any `mark` of a missing cell that is not among them.

    `chosen` (n or 1, n_cells) is the dummy that is 1 for each of the `cells` (1, n_cells).
    """

    code: ColumnCode
    dummies: _Block
    mark: _Block
    cells: Doubles
    chosen: Indices

    def formula(self) -> LevelTerm:
        present = self.mark.at_zero[:, None]
        entries = self._look_up(present + self.dummies.at_zero[:, None], present)
        if self.mark.center.size:
            entries[:, 1] = self.mark.at_one
        after_levels = len(_FIRST_CELLS) + len(self.code.levels or ())
        other = after_levels if self.code.pooled else 0
        return LevelTerm(entries[:, [*range(len(_FIRST_CELLS), after_levels), other, 1]])

    def table(self) -> tuple[Doubles, Doubles]:
        """As `NumberInputs.table`, with no square matrix for a column of many levels."""
        at_zero = self.dummies.at(np.zeros_like(self.dummies.center)[:, None])
        terms = self._look_up(at_zero, np.zeros_like(at_zero))
        terms += self.mark.at(1.0 * np.isnan(self.cells)[..., None])
        return np.broadcast_to(self.cells, terms.shape[:2]), terms

    def _look_up(self, at_zero: Doubles, at_mean: Doubles) -> Doubles:
        terms = np.concatenate([at_zero + self.dummies.slopes, at_zero, at_mean], axis=1)
        return terms[np.arange(len(terms))[:, None], self.chosen]


def column_terms(networks: Networks, coding: Coding) -> Iterator[NumberTerm | LevelTerm]:
    """One for each column. With the first layer's biases they sum to its units, before the activation."""
    return (inputs.formula() for inputs in column_inputs(networks, coding))


def column_inputs(networks: Networks, coding: Coding) -> Iterator[NumberInputs | LevelInputs]:
    inputs, blocks = networks.layout.inputs, _blocks(networks, coding)
    if inputs is None or networks.transform.knots is None:
        yield from map(_standard_inputs, coding.columns, blocks)
        return
    all_knots = np.broadcast_to(networks.transform.knots, (len(networks.weights), inputs.n_knots))
    column_knots = np.split(all_knots, np.cumsum([column.n_knots for column in inputs.columns]), axis=1)
    for code, column, block, knots in zip(coding.columns, inputs.columns, blocks, column_knots, strict=False):
        yield _robust_levels(code, block) if column.n_levels else _robust_number(code, block, knots)


def _blocks(networks: Networks, coding: Coding) -> Iterator[_Block]:
    """Each column's inputs."""
    weights, transform = networks.layout.layers(networks.weights)[0][0].astype(np.float64), networks.transform
    center, scale = (
        np.broadcast_to(array[:, :-1], weights.shape[:2]) for array in (transform.center, transform.scale)
    )
    owners = (networks.layout.inputs or coding).owners
    order = np.argsort(owners, kind="stable")
    for inputs in np.split(order, owners[order].searchsorted(np.arange(1, len(coding.columns)))):
        slopes = weights[:, inputs] / scale[:, inputs, None]
        yield _Block(center[:, inputs], scale[:, inputs], weights[:, inputs], slopes)


def _standard_inputs(code: ColumnCode, block: _Block) -> NumberInputs | LevelInputs:
    """As `ColumnCode.write`, and the kernel's `pack_tile`."""
    if code.levels is None:
        center, scale = block.center[:, :1], block.scale[:, :1]
        points = center + np.where(np.isfinite(scale), scale, 0) * _STANDARD_POINTS
        return NumberInputs(
            code, block, center + scale * _STANDARD_POINTS[[0, -1]], np.zeros(center.shape), points
        )
    n_levels, n_dummies = len(code.levels), len(code.dummies)
    # The first of two levels has no dummy, and nor have the pooled levels, which come last.
    chosen = np.full((1, n_levels + 3), _ALL_ZERO)
    chosen[:, :2], chosen[:, -1 - n_dummies : -1] = _ALL_AT_MEAN, np.arange(n_dummies)
    return LevelInputs(code, block.part(0, n_dummies), block.part(n_dummies), _level_cells(n_levels), chosen)


def _robust_number(code: ColumnCode, block: _Block, knots: Doubles) -> NumberInputs:
    """As the kernel's `Inputs.pack`."""
    if code.levels is None:
        # With a point at the center, a limit far away costs the usual values no digits.
        points = np.sort(np.hstack([knots, block.center[:, :1]]))
    else:
        points = np.tile([0.0, 1.0], (len(knots), 1))
    ends = knots[:, 2:] if knots.shape[1] > 2 else np.zeros((len(knots), 1))
    return NumberInputs(code, block, knots[:, :2], ends, points)


def _robust_levels(code: ColumnCode, block: _Block) -> LevelInputs:
    """As the kernel's `level_cell`. There is a dummy for each level, for the rare ones, and for a missing cell."""
    is_seen, n_dummies = np.isfinite(block.scale), block.scale.shape[1]
    chosen = np.where(is_seen, np.arange(n_dummies), _ALL_AT_MEAN)
    rare, missing = chosen[:, -2:-1], chosen[:, -1:]
    levels = np.where(is_seen[:, :-2], chosen[:, :-2], rare)
    chosen = np.hstack([np.full_like(rare, _ALL_AT_MEAN), missing, levels, rare])
    return LevelInputs(code, block, block.part(n_dummies), _level_cells(n_dummies - 2), chosen)


def _level_cells(n_levels: int) -> Doubles:
    """The last stands for the pooled levels."""
    return np.append(_FIRST_CELLS, np.arange(n_levels + 1))[None]


def _widths(ends: Doubles) -> Doubles:
    widths = np.diff(ends)
    return np.where(widths > 0, widths, np.inf)
