"""Observed over expected totals, by the levels of each column or by bands of its numbers."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from fastboot._arrays import Array, Doubles, Indices
from fastboot._data import ColumnCode, Features
from fastboot._inference import ScoredSample
from fastboot.validation._bins import quantile_edges
from fastboot.validation._subgroups import MISSING, _edge_names
from fastboot.validation._totals import BinTotals, RowTotals, quotient

_N_BANDS, _MOST_VALUES, _MOST_LEVELS = 10, 12, 20
_OTHER = "(other levels)"
# {column: its table}, the furthest off first.
LevelTables = dict[str, dict[str, Array]]


def _bands(code: ColumnCode, cells: Doubles, exposure: Doubles) -> tuple[list[str], Indices]:
    """The names of the bands, and each cell's number among them. A few values each stand alone."""
    if len(edges := np.unique(cells)) <= _MOST_VALUES:
        names = [str(bool(edge)) for edge in edges] if code.boolean else _edge_names(edges, code.time)
    else:
        texts = _edge_names(edges := quantile_edges(cells, exposure, _N_BANDS), code.time)
        names = [f"up to {texts[0]}", *(f"over {a} to {b}" for a, b in pairwise(texts)), f"over {texts[-1]}"]
    return names, edges.searchsorted(cells)


def _levels(code: ColumnCode, cells: Doubles, exposure: Doubles) -> tuple[list[str], Indices]:
    """As `_bands`. Levels that are new, too rare to name, or beyond those with most exposure, are one."""
    levels = code.levels or ()
    numbers = np.where(cells < 0, len(levels), cells).astype(np.intp)
    sizes = np.bincount(numbers, exposure, len(levels) + 1)[:-1]
    kept = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_LEVELS])
    positions = np.full(len(levels) + 1, len(kept))
    positions[kept] = np.arange(len(kept))
    return [*(levels[number] for number in kept), _OTHER], positions[numbers]


def _split(code: ColumnCode, cells: Doubles, exposure: Doubles) -> tuple[Array, Indices]:
    """As `_bands`, with missing cells last, and without the bins that hold no row."""
    is_known = ~np.isnan(cells)
    names, known = (_bands if code.levels is None else _levels)(code, cells[is_known], exposure[is_known])
    bins = np.full(len(cells), len(names))
    bins[is_known] = known
    is_used = np.bincount(bins, minlength=len(names) + 1) > 0
    return np.array([*names, MISSING], object)[is_used], (is_used.cumsum() - 1)[bins]


def _misfit(totals: BinTotals, overall_ratio: float) -> float:
    """Pearson's chi-squared about the overall ratio, as a normal deviate (Wilson and Hilferty).

    Columns of few and of many levels can so be compared, and a fault of the overall level counts against none.
    """
    expected, n_free = overall_ratio * totals.expected, len(totals.expected) - 1
    statistic = quotient((totals.observed - expected) ** 2, totals.dispersion * expected, 0).sum()
    variance = 2 / (9 * n_free)
    return float(((statistic / n_free) ** (1 / 3) - 1 + variance) / variance**0.5)


def level_tables(sample: ScoredSample, features: Features) -> LevelTables:
    """`features` are those of the sample's rows. A column that does not vary has no table."""
    assert features.coding is not None
    rows, tables, misfits = RowTotals(sample), {}, {}
    for code, cells in zip(features.coding.columns, features.values.T, strict=True):
        if code.source is not None and not code.is_cycle:
            continue
        names, bins = _split(code, cells, rows.exposure)
        if len(names) < 2:
            continue
        totals = rows.by_bin(bins)
        ratios = zip(("ratio", "low", "high"), (totals.observed, *totals.interval), strict=True)
        sums = {name: getattr(totals, name) for name in ("n_rows", "exposure", "observed", "expected")}
        tables[code.name] = (
            {"level": names} | sums | {name: quotient(x, totals.expected) for name, x in ratios}
        )
        misfits[code.name] = _misfit(totals, rows.overall_ratio)
    return {name: tables[name] for name in sorted(tables, key=lambda name: -misfits[name])}
