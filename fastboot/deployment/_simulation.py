"""Rows like those of training, made from what a model remembers of each column."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from fastboot._arrays import Doubles
from fastboot._backend import LevelTerm, NumberTerm, column_terms
from fastboot._data import Coding, ColumnCode, ColumnSummary
from fastboot._model import Model

_N_ROWS, _FEWEST_ROWS, _MOST_CELLS = 10_000, 1_000, 10_000_000
# For a model with no summaries: the share of missing cells in a column that had any, and its range in scales.
_MISSING, _REACH = 0.1, 4


def summaries_of(model: Model) -> Sequence[ColumnSummary]:
    """The model's own or, for a file that has none, what its centers and scales suggest."""
    networks = model._blend.members[0].fitted.ensemble.networks
    if model._provenance.summaries or networks is None:
        return model._provenance.summaries
    return list(map(_guessed_summary, model._coding.columns, column_terms(networks, model._coding)))


def _guessed_summary(code: ColumnCode, term: NumberTerm | LevelTerm) -> ColumnSummary:
    """Levels are equally common, and numbers normal."""
    missing = _MISSING if code.marks_missing else 0.0
    present = 1 - missing
    if isinstance(term, LevelTerm):
        n_levels = len(code.levels or ()) + code.pooled
        return ColumnSummary(missing if n_levels else 1, (present / max(n_levels, 1),) * n_levels)
    center, scale = float(term.center[0]), float(np.nan_to_num(term.scale[0], posinf=0))
    if code.boolean:
        return ColumnSummary(missing, (present * (1 - center), present * center), (0.0,), (0.0, 1.0))
    deciles = tuple(center + scale * NormalDist().inv_cdf(tenths / 10) for tenths in range(1, 10))
    span = center - _REACH * scale, center + _REACH * scale
    return ColumnSummary(missing, (present / 10,) * 10, deciles, span)


def simulated_rows(summaries: Sequence[ColumnSummary], coding: Coding) -> Doubles:
    """As `Coding.encode` gives them. The columns are independent, since nothing is known of how they go together."""
    n_rows, rng = _within_memory(_N_ROWS, len(summaries)), np.random.default_rng(0)
    values = np.full((n_rows, len(summaries)), np.nan)
    for cells, summary in zip(values.T, summaries, strict=True):
        shares = np.array([*summary.shares, summary.missing])
        bins = rng.choice(len(shares), n_rows, p=shares / shares.sum())
        present = bins < len(summary.shares)
        bins = bins[present]
        cells[present] = bins if summary.span is None else _within(bins, summary.edges, summary.span, rng)
    return coding.from_given(coding.as_given(values))


def correlated_rows(model: Model, n_rows: int) -> Doubles:
    """At most so many, whose columns go together as in training, if the model remembers how."""
    if model._provenance.summaries:
        return model._perturber.background(_within_memory(n_rows, len(model._coding.columns)), 0)
    return simulated_rows(summaries_of(model), model._coding)[:n_rows]


def _within_memory(n_rows: int, n_columns: int) -> int:
    return int(np.clip(_MOST_CELLS // n_columns, _FEWEST_ROWS, n_rows))


def _within(
    bins: np.ndarray, edges: Sequence[float], span: tuple[float, float], rng: np.random.Generator
) -> Doubles:
    """A random value within each of the `bins`, which the `edges` divide."""
    ends, fractions = np.array([span[0], *edges, span[1]]), rng.random(len(bins))
    values = ends[bins] + fractions * np.diff(ends)[bins]
    if len(edges) > 1 and (width := (edges[-1] - edges[0]) / (len(edges) - 1)):
        # A long tail thins out. Filled evenly, it would leave few rows whose probability is not 0 or 1.
        for outer, edge, end in ((0, edges[0], span[0]), (len(edges), edges[-1], span[1])):
            distances = width * np.expm1(fractions[bins == outer] * np.log1p(abs(end - edge) / width))
            values[bins == outer] = edge + np.copysign(distances, end - edge)
    # A column of whole numbers has nothing between them.
    return np.ceil(values) if (ends == ends.round()).all() else values
