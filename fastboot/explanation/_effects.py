"""Each column's effect: the partial dependence of the model's prediction, and how far its fits disagree on it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from fastboot._arrays import Array, Doubles, Flags
from fastboot._codes import StopFlag
from fastboot._data import ColumnCode, Features
from fastboot._model import Model, decoded
from fastboot._parallel import Execution

AVERAGED_ROWS, _RANKED_ROWS = 200, 4000
# Fixed, so that threads cannot change the order of a sum.
# Trees are quicker on more rows at once, as far as their predictions stay within so many cells.
_ROWS_PER_SUM, _CELLS_PER_SUM = (25, 128), 2**20
_QUANTILES = np.concatenate([[0.01], np.arange(1, 20) / 20, [0.99]])
_MOST_LEVELS = _N_BARS = 30


@dataclass(frozen=True, eq=False)
class _Distribution:
    """The distribution of one column.

    values: the grid on which its effect is computed.
    places, shares: its histogram, as the middle of each bar and the bar's share of the rows.
    n_left_out: the number of levels that were too rare to show.
    special_codes: such as -9 for "no record". They are no amounts, and so stand apart from the grid.
    """

    values: Array
    places: Array
    shares: Doubles
    missing_share: float
    n_left_out: int
    special_codes: Doubles
    special_shares: Doubles


@dataclass(frozen=True, eq=False)
class Effect(_Distribution):
    """`curves` is (3, n_values, n_curves): the effect, and the low and high ends of its band, at each of `values`.

    There is a curve for each of many classes, and else one. `special_curves` are the same at the `special_codes`.
    `missing` is (3, n_curves), if some cells are missing. `cycles` are the parts of a date that the model reads, such
    as its weekday.
    """

    curves: Doubles
    special_curves: Doubles
    missing: Doubles | None
    cycles: tuple[str, ...]

    @property
    def is_category(self) -> bool:
        return self.values.dtype.kind in "Ob"


def _frequencies(cells: Doubles, shares: Doubles, is_counted: Flags) -> tuple[Doubles, Doubles]:
    """The distinct values of the counted cells, and each one's share of all rows."""
    values, which = np.unique(cells[is_counted], return_inverse=True)
    return values, np.bincount(which, shares[is_counted]).astype(float)


def _distribution(code: ColumnCode, cells: Doubles, weights: Doubles) -> _Distribution:
    """In coded values."""
    row_shares, is_number = weights / weights.sum(), code.levels is None
    is_special = np.isin(cells, code.spelling.special_codes if is_number else ())
    is_ordinary = ~(np.isnan(cells) | is_special) if is_number else cells >= 0
    values, shares = _frequencies(cells, row_shares, is_ordinary)
    grid = places = values
    if not is_number:
        common = np.sort(np.argsort(-shares, kind="stable")[:_MOST_LEVELS])
        grid, places, shares = values[common], values[common], shares[common]
    elif len(values) > len(_QUANTILES):
        grid = _quantiles(values, shares)
        shares, edges = _histogram(values, shares, grid[0], grid[-1])
        places = (edges[1:] + edges[:-1]) / 2
    missing_share = float(row_shares[np.isnan(cells)].sum())
    n_left_out = 0 if is_number else len(values) - len(grid)
    special = _frequencies(cells, row_shares, is_special)
    return _Distribution(grid, places, shares, missing_share, n_left_out, *special)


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


def typical_rows(
    model: Model, features: Features, weights: Doubles, n_rows: int = AVERAGED_ROWS
) -> tuple[Features, Doubles]:
    """Rows at evenly spaced ranks of the model's prediction, which stand for the table better than a random few."""
    if len(features) <= n_rows:
        return features, weights / weights.sum()
    if np.ptp(weights) == 0:
        features, weights = features.take(slice(_RANKED_ROWS)), weights[:_RANKED_ROWS]
    scores = model._rule.outcome.probabilities(model._scores(features))
    # Probabilities are ordered by the likeliest class, and then by how likely it is.
    keys = scores.argmax(axis=1) + scores.max(axis=1) if model._rule.outcome.decision else scores
    order = np.argsort(keys, kind="stable")
    ranks = (np.arange(n_rows) + 0.5) / n_rows * weights.sum()
    rows = order[np.cumsum(weights[order]).searchsorted(ranks)]
    return features.take(rows), np.full(n_rows, 1 / n_rows)


def _curves(
    model: Model, features: Features, weights: Doubles, grids: dict[int, Doubles], execution: Execution
) -> Doubles:
    """(3, n_values, n_curves) for each column's values in turn."""
    perturber = model._perturber
    decision = model._rule.outcome.decision
    values = np.concatenate([*grids.values()])
    columns = np.array([*grids], np.int32).repeat([len(grid) for grid in grids.values()])
    n_rows = int(np.clip(_CELLS_PER_SUM // (len(values) * model._rule.outcome.n_outputs + 1), *_ROWS_PER_SUM))

    def work(start: int, stop: int, flag: StopFlag) -> Doubles:
        rows = slice(start * n_rows, stop * n_rows)
        batch, row_weights = features.take(rows), weights[rows, None, None]
        by_fit = perturber.swapped(batch, columns, np.tile(values, (len(batch), 1)), flag)
        return np.array(
            [
                (np.atleast_3d(model._rule.outcome.probabilities(scores))[:, 1:] * row_weights).sum(axis=0)
                for _, scores in by_fit
            ]
        )

    sums = execution.each_batch(work, -(-len(features) // n_rows), 1)
    of_fits = sum((part for _, _, part in sums), np.zeros(()))
    if decision and decision.is_binary:
        of_fits = of_fits[..., [decision.positive]]
    shares = np.array([fit.share for fit in perturber.fits])[:, None, None]
    mean = (shares * of_fits).sum(axis=0)
    sd = np.sqrt((shares * (of_fits - mean) ** 2).sum(axis=0))
    curves = np.array([mean, mean - 2 * sd, mean + 2 * sd])
    return curves.clip(0, 1) if decision else curves


def effects_of(
    model: Model, features: Features, weights: Doubles, execution: Execution, names: Collection[str]
) -> dict[str, Effect]:
    """The effects of the columns with these `names`. The rows must be in random order."""
    coding, names = model._coding, set(names)
    codes = {j: code for j, code in enumerate(coding.given) if code.name in names}
    given, distributions, grids = coding.as_given(features.values), {}, {}
    for j, code in codes.items():
        if code.pooled and model._blend.needs_source:
            # A pipeline tells the pooled levels apart, so they have no one effect to show.
            given[given[:, j] == len(code.levels or ()), j] = -1
        column = distributions[j] = _distribution(code, given[:, j], weights)
        if_missing = [np.nan] if column.missing_share else []
        grids[j] = np.concatenate([column.values, column.special_codes, if_missing])
    typical = typical_rows(model, model._perturber.unpooled(features), weights)
    ends = np.cumsum([len(grid) for grid in grids.values()])
    all_curves, effects = np.split(_curves(model, *typical, grids, execution), ends[:-1], axis=1), {}
    cycles = [code for code in coding.columns if code.is_cycle]
    for code, column, curves in zip(codes.values(), distributions.values(), all_curves, strict=True):
        n_values = len(column.values)
        as_given = replace(column, values=decoded(code, column.values), places=decoded(code, column.places))
        effects[code.name] = Effect(
            **vars(as_given),
            curves=curves[:, :n_values],
            special_curves=curves[:, n_values : n_values + len(column.special_codes)],
            missing=curves[:, -1] if column.missing_share else None,
            cycles=tuple(str(cycle.part) for cycle in cycles if cycle.source == code.name),
        )
    return effects
