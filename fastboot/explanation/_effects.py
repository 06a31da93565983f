"""Each column's effect: the partial dependence of the model's answer, and how far its fits disagree on it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles
from fastboot._codes import StopFlag
from fastboot._data import ColumnCode, Features
from fastboot._model import Model, decoded, needs_source
from fastboot._parallel import Execution

AVERAGED_ROWS, _RANKED_ROWS = 200, 4000
# Fixed, so that threads cannot change the order of a sum.
_ROWS_PER_SUM = 25
_QUANTILES = np.concatenate([[0.01], np.arange(1, 20) / 20, [0.99]])
_MOST_LEVELS = _N_BARS = 30


@dataclass(frozen=True, eq=False)
class Effect:
    """`curves` is (3, n_values, n_curves): the effect, and the low and high ends of its band, at each of `values`.

    There is a curve for each of many classes, and else one. `missing` is (3, n_curves), if some cells are missing.
    `shares` of the rows lie at or around `places`. `n_left_out` levels were too rare to show.
    `special_codes` are no amounts, and so stand apart from `values`, with `special_curves` and `special_shares`.
    `cycles` are those of a date that the model reads, such as its weekday.
    """

    values: NDArray[Any]
    curves: Doubles
    missing: Doubles | None
    places: NDArray[Any]
    shares: Doubles
    missing_share: float
    n_left_out: int
    special_codes: Doubles
    special_curves: Doubles
    special_shares: Doubles
    cycles: tuple[str, ...]

    @property
    def is_category(self) -> bool:
        return self.values.dtype.kind in "Ob"


@dataclass(frozen=True, eq=False)
class _Spread:
    """How one column's cells lie, in coded values. Its special `codes` are apart from the others' `grid`."""

    grid: Doubles
    places: Doubles
    shares: Doubles
    missing_share: float
    n_left_out: int
    codes: Doubles
    code_shares: Doubles

    @property
    def tried(self) -> Doubles:
        return np.concatenate([self.grid, self.codes, [np.nan] * (self.missing_share > 0)])

    @classmethod
    def of(cls, code: ColumnCode, cells: Doubles, weights: Doubles) -> _Spread:
        shares = weights / weights.sum()
        is_code = np.isin(cells, code.spelling.special_codes if code.levels is None else ())
        codes, which = np.unique(cells[is_code], return_inverse=True)
        code_shares = np.bincount(which, shares[is_code]).astype(float)
        known = ~(np.isnan(cells) | is_code) if code.levels is None else cells >= 0
        values, which = np.unique(cells[known], return_inverse=True)
        missing, shares = (
            float(shares[np.isnan(cells)].sum()),
            np.bincount(which, shares[known]).astype(float),
        )
        grid, places, n_left_out = values, values, 0
        if code.levels is not None:
            common = np.sort(np.argsort(-shares, kind="stable")[:_MOST_LEVELS])
            grid, places, shares, n_left_out = (
                values[common],
                values[common],
                shares[common],
                len(values) - len(common),
            )
        elif len(values) > len(_QUANTILES):
            grid = _quantiles(values, shares)
            shares, edges = _histogram(values, shares, grid[0], grid[-1])
            places = (edges[1:] + edges[:-1]) / 2
        return cls(grid, places, shares, missing, n_left_out, codes, code_shares)


def _quantiles(values: Doubles, shares: Doubles) -> Doubles:
    """No value counts for more than a step between quantiles, or a column of mostly zeros would get no others."""
    capped = shares
    for _ in range(4):
        capped = np.minimum(shares, capped.sum() / len(_QUANTILES))
    return np.unique(values[np.cumsum(capped).searchsorted(_QUANTILES * capped.sum())])


def _histogram(values: Doubles, shares: Doubles, low: float, high: float) -> tuple[Doubles, Doubles]:
    """Bars of whole numbers each hold equally many, or they would make a comb."""
    width = (high - low) / _N_BARS
    if (values == np.round(values)).all():
        width, low, high = np.ceil(width), low - 0.5, high + 0.5
    edges = low + width * np.arange(1 + (np.ceil((high - low) / width) if width else 1))
    return np.histogram(values, edges, weights=shares)[0], edges


def _typical_rows(model: Model, features: Features, weights: Doubles) -> tuple[Features, Doubles]:
    """Rows at evenly spaced ranks of the model's answer, which stand for the table better than a random few."""
    if len(features) <= AVERAGED_ROWS:
        return features, weights / weights.sum()
    if np.ptp(weights) == 0:
        features, weights = features.take(slice(_RANKED_ROWS)), weights[:_RANKED_ROWS]
    scores = model._scores(features)
    order = np.argsort(
        scores if scores.ndim == 1 else scores.argmax(axis=1) + scores.max(axis=1), kind="stable"
    )
    ranks = (np.arange(AVERAGED_ROWS) + 0.5) / AVERAGED_ROWS * weights.sum()
    return features.take(order[np.cumsum(weights[order]).searchsorted(ranks)]), np.full(
        len(ranks), 1 / len(ranks)
    )


def _curves(
    model: Model, features: Features, weights: Doubles, grids: dict[int, Doubles], execution: Execution
) -> Doubles:
    """(3, n_values, n_curves) for each column's values in turn."""
    versions, task, values = model._versions, model._rule.task, np.concatenate([*grids.values()])
    columns = np.array([*grids], np.int32).repeat([len(grid) for grid in grids.values()])

    def work(start: int, stop: int, flag: StopFlag) -> Doubles:
        rows = slice(start * _ROWS_PER_SUM, stop * _ROWS_PER_SUM)
        some = features.take(rows)
        each = versions.swapped(some, columns, np.tile(values, (len(some), 1)), flag)
        return np.array(
            [(np.atleast_3d(scores)[:, 1:] * weights[rows, None, None]).sum(axis=0) for _, scores in each]
        )

    sums = execution.each_batch(work, -(-len(features) // _ROWS_PER_SUM), 1)
    of_fits = sum((part for _, _, part in sums), np.zeros(()))
    if task.n_classes == 2:
        of_fits = of_fits[..., [task.positive]]
    shares = np.array([fit.share for fit in versions.fits])[:, None, None]
    mean = (shares * of_fits).sum(axis=0)
    half = 2 * np.sqrt((shares * (of_fits - mean) ** 2).sum(axis=0))
    curves = np.array([mean, mean - half, mean + half])
    return curves.clip(0, 1) if task.n_classes else curves


def effects_of(
    model: Model,
    features: Features,
    weights: Doubles,
    execution: Execution,
    only: Collection[str] | None = None,
) -> dict[str, Effect]:
    """The rows must be in random order. `only` names the columns that are wanted, if not all are."""
    codes = {j: code for j, code in enumerate(model._coding.given) if only is None or code.name in only}
    given = model._coding.as_given(features.values)
    for j, code in codes.items():
        if code.pooled and needs_source(model._fitted):
            # To a pipeline the pooled levels are not one, and so have no one effect to show.
            given[given[:, j] == len(code.levels or ()), j] = -1
    spreads = {j: _Spread.of(code, given[:, j], weights) for j, code in codes.items()}
    grids = {j: spread.tried for j, spread in spreads.items()}
    curves = _curves(
        model, *_typical_rows(model, model._versions.unpooled(features), weights), grids, execution
    )
    found, parts = {}, np.split(curves, np.cumsum([*map(len, grids.values())])[:-1], axis=1)
    for code, spread, own in zip(codes.values(), spreads.values(), parts, strict=True):
        n = len(spread.grid)
        found[code.name] = Effect(
            decoded(code, spread.grid),
            own[:, :n],
            own[:, -1] if spread.missing_share else None,
            decoded(code, spread.places),
            spread.shares,
            spread.missing_share,
            spread.n_left_out,
            spread.codes,
            own[:, n : n + len(spread.codes)],
            spread.code_shares,
            tuple(
                str(derived.part)
                for derived in model._coding.columns
                if derived.is_cycle and derived.source == code.name
            ),
        )
    return found
