"""The first layer of some networks, as what each of the user's columns adds to its units.

Standard inputs, robust ones and curves all come to these two kinds of term, so an export need know no other.
`n` is the number of networks.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._backend.networks import Networks
from fastboot._data import Coding, ColumnCode, Inputs

# As in src_c/sample.pxi: a standard input lies at most so many scales from its center.
_FARTHEST = 1e15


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
        widths = np.diff(self.ends)
        return np.where(widths > 0, widths, np.inf)


class LevelTerm(NamedTuple):
    """`entries` is (n, n_levels + 2, n_units): for each level, for any other, and for a missing cell."""

    entries: Doubles


class _Own(NamedTuple):
    """Some of the inputs: `center` and `scale` (n, n_inputs), and `weights` (n, n_inputs, n_units)."""

    center: Doubles
    scale: Doubles
    weights: Doubles

    def take(self, inputs: slice | np.ndarray) -> _Own:
        return _Own(*(array[:, inputs] for array in self))

    @property
    def slopes(self) -> Doubles:
        return self.weights / self.scale[..., None]

    @property
    def at_zero(self) -> Doubles:
        """(n, n_units) what these inputs add where all are 0."""
        return -(self.center[..., None] * self.slopes).sum(axis=1)


def column_terms(networks: Networks, coding: Coding) -> Iterator[NumberTerm | LevelTerm]:
    """One for each column. With the first layer's biases they sum to its units, before the activation."""
    weights, transform = networks.layout.layers(networks.weights)[0][0], networks.transform
    center, scale = (
        np.broadcast_to(array[:, :-1], weights.shape[:2]) for array in (transform.center, transform.scale)
    )
    inputs, whole = networks.layout.inputs, _Own(center, scale, weights.astype(np.float64))
    owners = (inputs or coding).owners
    order = np.argsort(owners, kind="stable")
    own = map(whole.take, np.split(order, owners[order].searchsorted(np.arange(1, len(coding.columns)))))
    if inputs is None or transform.knots is None:
        return map(_standard_term, coding.columns, own)
    knots = np.broadcast_to(transform.knots, (len(weights), inputs.n_knots))
    return _robust_terms(coding, inputs, own, knots)


def _marks(mark: _Own) -> tuple[Doubles, Doubles]:
    """What the column's mark, if it has one, adds for a cell that is present and for one that is missing."""
    return mark.at_zero, mark.at_zero + mark.slopes.sum(axis=1)


def _number(own: _Own, low: Doubles, high: Doubles, present: Doubles, missing: Doubles) -> NumberTerm:
    n, _, n_units = own.weights.shape
    line = own.center[:, 0], own.scale[:, 0], own.weights[:, 0]
    return NumberTerm(low, high, *line, np.zeros((n, 1)), np.zeros((n, 0, n_units)), present, missing)


def _standard_term(code: ColumnCode, own: _Own) -> NumberTerm | LevelTerm:
    n_unmarked = code.n_inputs - code.marks_missing
    present, missing = _marks(own.take(slice(n_unmarked, None)))
    if code.levels is None:
        center, reach = own.center[:, 0], _FARTHEST * own.scale[:, 0]
        return _number(own, center - reach, center + reach, present, missing)
    dummies, n_levels = own.take(slice(n_unmarked)), len(code.levels)
    entries = np.repeat(present[:, None], n_levels + 2, axis=1)
    entries[:, : n_levels + code.pooled] += dummies.at_zero[:, None]
    entries[:, n_levels - n_unmarked : n_levels] += dummies.slopes
    entries[:, -1] = missing
    return LevelTerm(entries)


def _robust_terms(
    coding: Coding, inputs: Inputs, owns: Iterator[_Own], knots: Doubles
) -> Iterator[NumberTerm | LevelTerm]:
    for code, column, own in zip(coding.columns, inputs.columns, owns, strict=True):
        if column.n_levels:
            yield _pooling_term(code, own)
            continue
        own_knots, knots = knots[:, : column.n_knots], knots[:, column.n_knots :]
        marks = _marks(own.take(slice(column.n_dense - column.marks_missing, column.n_dense)))
        term = _number(own, own_knots[:, 0], own_knots[:, 1], *marks)
        if column.n_ramps:
            # The rank is the sum of the ramps, so its weight joins each of theirs.
            rank, ramps = own.take(slice(1, 2)), own.take(slice(column.n_dense, None))
            base = term.base + rank.at_zero + ramps.at_zero
            term = term._replace(ends=own_knots[:, 2:], rises=ramps.slopes + rank.slopes, base=base)
        yield term if code.levels is None else _two_levels(term, len(code.levels))


def _two_levels(term: NumberTerm, n_levels: int) -> LevelTerm:
    """A category of up to two levels is read as the number 0 or 1."""
    held = np.clip(np.arange(n_levels), term.low[:, None], term.high[:, None])
    standardised = (held - term.center[:, None]) / term.scale[:, None]
    known = term.base[:, None] + standardised[..., None] * term.weights[:, None]
    return LevelTerm(np.concatenate([known, term.base[:, None], term.missing[:, None]], axis=1))


def _pooling_term(code: ColumnCode, own: _Own) -> LevelTerm:
    """The inputs are the levels, the rare ones together, and a missing cell, as `level_cell` reads them."""
    seen, n_levels = np.isfinite(own.scale)[..., None], len(code.levels or ())
    entries = np.where(seen, own.at_zero[:, None] + own.slopes, 0)
    entries[:, :-2] = np.where(seen[:, :-2], entries[:, :-2], entries[:, -2:-1])
    # The input after the last level is the rare one, or a stand-in for a pooled column that kept no level.
    other = entries[:, n_levels : n_levels + 1] * code.pooled
    return LevelTerm(np.concatenate([entries[:, :n_levels], other, entries[:, -1:]], axis=1))
