"""A sum of step functions, one for each column, fitted to a model's predictions.

It is a generalised additive model whose targets are the predictions, fitted by local scoring: backfitting within
iteratively reweighted least squares. Each column's smoother is the best cut into a few runs, by dynamic programming.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot.deployment._binning import Binning
from fastboot.deployment._scales import CardScale

# The least share of the rows in a bin, where a column has more slots than bins.
_LEAST_SHARE = 0.01
# A column, and each further bin, must account for this share of the weighted variance of the model's scores.
_LEAST_GAIN = 0.0005
# A turn in a number's points must account for so many times that, since a reviewer will want its cause.
_TURN = 10
# The first sweeps leave every slot free, so that no column is cut before the others have taken their part.
_FINE_SWEEPS, _MOST_SWEEPS = 3, 12
# A slot is drawn to its column's mean as if by so many more rows. It decides only for one that is all but empty.
_PRIOR_ROWS = 1.0
# Of the scores' standard deviation: the change in a sweep that ends the fit, and the longest step of a slot.
_SETTLED, _LONGEST_STEP = 0.003, 3.0


class BinnedColumn(NamedTuple):
    """`slots` are those of the rows. `direction` is 1 if the effect may only rise, -1 if only fall, and otherwise 0."""

    binning: Binning
    slots: Indices
    direction: int


def fit_effects(
    columns: Sequence[BinnedColumn], predictions: Doubles, weights: Doubles, scale: CardScale, most_bins: int
) -> list[Doubles]:
    """For each column, (n_slots,) effects on the scale of the link, with a mean of 0. A row's weight is about 1."""
    sizes = [np.bincount(column.slots, weights, column.binning.n_slots) for column in columns]
    effects = [np.zeros(len(size)) for size in sizes]
    # As in any GLM, the first working response is the link of the targets themselves.
    scores, information = scale.link(predictions), weights * scale.variance(predictions)
    intercept = np.average(scores, weights=information)
    residuals, fitted = scores - intercept, np.full(len(scores), intercept)
    spread = float(np.sqrt(np.average(residuals**2, weights=information)))
    least_gain = _LEAST_GAIN * spread**2 * information.sum()
    for sweep in range(_MOST_SWEEPS if spread > 1e-9 * abs(intercept) else 0):
        prior, before = _PRIOR_ROWS * information.sum() / weights.sum(), fitted.copy()
        for column, size, effect in zip(columns, sizes, effects, strict=True):
            totals = np.bincount(column.slots, information, len(size))
            steps = np.bincount(column.slots, information * residuals, len(size)) / np.maximum(totals, 1e-300)
            aims = effect + steps.clip(-_LONGEST_STEP * spread, _LONGEST_STEP * spread) if sweep else steps
            shares = size / size.sum()
            center = shares @ aims
            new = (aims - center) * totals / (totals + prior)
            n_bins = most_bins if sweep >= _FINE_SWEEPS else None
            new = _smoothed(column, new, totals + prior, shares, n_bins, least_gain)
            new -= shares @ new
            change = (new - effect)[column.slots]
            # The intercept moves too, so that the residuals keep a mean of 0.
            change += np.dot(information, residuals - change) / totals.sum()
            fitted += change
            residuals -= change
            effect[:] = new
        if (
            sweep > _FINE_SWEEPS
            and np.average((fitted - before) ** 2, weights=weights) < (_SETTLED * spread) ** 2
        ):
            break
        means = scale.inverse(fitted)
        variances = scale.variance(means)
        residuals, information = (predictions - means) / variances, weights * variances
    for column, size, effect in zip(columns, sizes, effects, strict=True):
        apart = slice(column.binning.n_mergeable, None)
        effect[apart][size[apart] == 0] = 0
    return effects


def _smoothed(
    column: BinnedColumn,
    aims: Doubles,
    weights: Doubles,
    shares: Doubles,
    n_bins: int | None,
    least_gain: float,
) -> Doubles:
    """The effects nearest the `aims` that keep the column's direction, and to any `n_bins`. All are (n_slots,)."""
    n_mergeable, effects = column.binning.n_mergeable, aims.copy()
    # Levels have no order, and the best groups of them are runs in the order of their aims (Fisher 1958).
    order = np.arange(n_mergeable) if column.binning.is_number else aims[:n_mergeable].argsort(kind="stable")
    if column.direction:
        effects[order] = _monotone(aims[order], weights[order], column.direction)
    if n_bins is None:
        return effects
    if n_mergeable:
        cut = _with_few_turns if column.binning.is_number else best_runs
        # A cut at a fussy number must gain twice as much.
        penalties = least_gain * (1 + column.binning.is_fussy)
        effects[order] = cut(effects[order], weights[order], shares[order], n_bins, penalties)
    gain = weights @ (effects - np.average(effects, weights=weights)) ** 2
    return effects if gain > least_gain else np.zeros(len(effects))


def _with_few_turns(
    values: Doubles, weights: Doubles, shares: Doubles, n_runs: int, penalties: Doubles
) -> Doubles:
    """As `best_runs`, but monotone, or with one peak or trough, unless further turns pay for themselves."""

    def cost(means: Doubles) -> float:
        of_steps = penalties[1:] @ (np.diff(means) != 0)
        return float(weights @ (values - means) ** 2 + of_steps + _TURN * penalties[0] * _n_turns(means))

    if not _n_turns(free := best_runs(values, weights, shares, n_runs, penalties)):
        return free
    shapes = [_monotone(values, weights, direction) for direction in (1, -1)]
    for direction in (1, -1):
        if turn := int(np.argmax(direction * free)):
            before = _monotone(values[:turn], weights[:turn], direction)
            shapes.append(np.concatenate([before, _monotone(values[turn:], weights[turn:], -direction)]))
    return min([*(best_runs(shape, weights, shares, n_runs, penalties) for shape in shapes), free], key=cost)


def _n_turns(means: Doubles) -> int:
    steps = np.diff(means)
    return int(np.count_nonzero(np.diff(steps[steps != 0] > 0)))


def _monotone(values: Doubles, weights: Doubles, direction: int) -> Doubles:
    """The nearest values in that direction, by the min-max formula. SciPy has this only from 1.12."""
    spans, sums = _of_runs(weights), _of_runs(direction * weights * values)
    means = np.divide(sums, spans, out=np.full(spans.shape, np.inf), where=spans > 0)[:-1, 1:]
    least_from = np.minimum.accumulate(means[:, ::-1], axis=1)[:, ::-1]
    return direction * np.where(np.tri(len(values), dtype=bool).T, least_from, -np.inf).max(axis=0)


def _of_runs(values: Doubles) -> Doubles:
    """[i, j] is the sum of values[i:j], where i < j."""
    running = np.concatenate([[0], values.cumsum()])
    return running - running[:, None]


def best_runs(values: Doubles, weights: Doubles, shares: Doubles, n_runs: int, penalties: Doubles) -> Doubles:
    """Each value replaced by its run's mean, in the cut with the least squared error plus each run's first penalty."""
    spans, sums = _of_runs(weights), _of_runs(weights * values)
    # A flag such as bankruptcy is rare, and must not be lost for that.
    is_allowed = _of_runs(shares) > (_LEAST_SHARE if len(values) > n_runs else 0)
    is_allowed[0, -1] = True
    gains = np.divide(sums**2, spans, out=np.full(spans.shape, -np.inf), where=is_allowed)
    gains[:-1] -= penalties[:, None]
    # best[k][j] is the most that k + 1 runs gain on the first j values, and starts[k][j] is where the last begins.
    best, starts = [gains[0]], [np.zeros(len(gains), np.intp)]
    for _ in range(min(n_runs, len(values)) - 1):
        totals = best[-1][:, None] + gains
        best.append(totals.max(axis=0))
        starts.append(totals.argmax(axis=0))
    means, stop = np.empty(len(values)), len(values)
    for start_of in starts[int(np.argmax([gain[-1] for gain in best])) :: -1]:
        start = start_of[stop]
        means[start:stop], stop = sums[start, stop] / spans[start, stop], start
    return means
