"""How far the columns and the score have moved since training, by the population stability index (PSI)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Flags, Indices, Integers
from fastboot._data import DATE, Coding, ColumnSummary, deviance_between
from fastboot._model import Model

# The customary marks of credit scoring.
MODERATE_DRIFT, STRONG_DRIFT = 0.1, 0.25
# An empty bin would make the index infinite, so each holds at least this share, and half a row.
_LEAST_SHARE = 1e-4
# How often chance may pass for drift: in one column, and in any of many.
_FALSE_ALARM, _ANY_FALSE_ALARM = 0.01, 0.05
_N_PERMUTATIONS = 400
# A file of format 2 does not say how many rows it was trained on, so their shares are taken as exact.
_EXACT_N_ROWS = 1e9
_TIED_SHARE = 0.01
# Gaps are news if their share has doubled or has risen by the first of these, and has risen by the second.
_MANY_MORE_GAPS, _FEWEST_MORE_GAPS = 0.1, 0.01


class Drift(NamedTuple):
    """`psi` is the `raw` index less its mean under no drift. `noise` is its critical value, which chance seldom passes.

    `missing` is the share of missing cells, then and now. `outside` is the share of rows beyond the range of
    training, or with a level that it lacked. `shares` are each bin's, then and now.
    """

    psi: float
    noise: float
    raw: float
    missing: tuple[float, float] = (0, 0)
    outside: float = 0
    has_new_gaps: bool = False
    shares: tuple[tuple[float, float], ...] = ()

    @property
    def is_clear(self) -> bool:
        return self.psi > max(MODERATE_DRIFT, self.noise)

    @property
    def is_strong(self) -> bool:
        return self.is_clear and self.psi > STRONG_DRIFT


class _Rows(NamedTuple):
    """`shares` (n_rows,) sum to 1. `false_alarm` is how often one index of these rows may pass its critical value."""

    shares: Doubles
    groups: Integers | None
    false_alarm: float

    @classmethod
    def of(cls, weights: Doubles, groups: Integers | None, n_indices: int) -> "_Rows":
        return cls(weights / weights.sum(), groups, min(_FALSE_ALARM, _ANY_FALSE_ALARM / n_indices))


def _n_tests(model: Model, n_periods: int, if_alone: int) -> int:
    """Those that share the chance of a false alarm. Over periods, each column's index and gaps and the score all do."""
    return if_alone if n_periods == 1 else n_periods * (2 * len(model.columns) + 1)


def reference_name(model: Model) -> str:
    """When the rows were seen that drift is measured against."""
    return "recalibration" if model._provenance.reference else "training"


def reference_summaries(model: Model) -> tuple[ColumnSummary, ...]:
    return model._provenance.reference or model._provenance.summaries


def _psi(then: Doubles, now: Doubles, least: float) -> Doubles:
    """Of counts or shares along the last axis."""
    before, after = (
        np.maximum(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300), least)
        for counts in (then, now)
    )
    return np.sum((after - before) * np.log(after / before), axis=-1)


def _beyond_chance(then: Doubles, now: Doubles, false_alarm: float) -> Drift:
    """`then` and `now` are each bin's effective rows.

    Chance gives about chi-square x (1 / rows then + 1 / rows now), but not where bins hold few rows. So its mean and
    variance are found by permuting the rows between the two, and its tail is that of a gamma distribution with those.
    """
    from scipy.special import gammainccinv

    used = then + now > 0
    then, now, n_then, n_now = then[used], now[used], then.sum(), now.sum()
    if len(then) < 2 or not (n_then and n_now):
        return Drift(0.0, 0.0, 0.0)
    least = max(_LEAST_SHARE, 0.5 / max(min(n_then, n_now), 2 * len(then)))
    pooled = np.maximum(np.round(then + now), 1).astype(np.int64)
    permuted = np.random.default_rng(0).binomial(
        pooled, n_now / (n_then + n_now), (_N_PERMUTATIONS, len(pooled))
    )
    by_chance = _psi((pooled - permuted).astype(np.float64), permuted.astype(np.float64), least)
    raw, mean, variance = float(_psi(then, now, least)), float(by_chance.mean()), float(by_chance.var())
    critical = float(gammainccinv(mean**2 / variance, false_alarm)) * variance / mean if variance else mean
    return Drift(max(raw - mean, 0.0), max(critical - mean, 0.0), raw)


def _compare(
    then: Doubles, now: Doubles, sizes: tuple[float, float], false_alarm: float, *, is_number: bool
) -> Drift:
    """`then` and `now` are shares, of so many effective rows.

    Where most cells of a number are one value or missing, the index of all is blind to the others, however far they
    move. So if theirs is clearly beyond chance and is the larger, it stands for the column.
    """
    before, after = then * sizes[0], now * sizes[1]
    shares = tuple(zip(then.tolist(), now.tolist(), strict=True))
    whole = _beyond_chance(before, after, false_alarm)._replace(shares=shares)
    if not is_number or then.max() <= 0.5:
        return whole
    rest = _beyond_chance(np.delete(before, then.argmax()), np.delete(after, then.argmax()), false_alarm)
    return rest._replace(shares=shares) if rest.is_clear and rest.psi > whole.psi else whole


def _bins(summary: ColumnSummary, values: Doubles, *, levels: bool) -> tuple[Indices, Flags]:
    """Each row's bin, and whether it is unlike any of training. After training's bins come those, and then gaps."""
    absent, n_bins = np.isnan(values), len(summary.shares)
    if levels:
        outside = values < 0
        bins = np.where(outside | absent, n_bins, values).astype(np.intp)
    else:
        low, high = summary.span or (np.inf, -np.inf)
        outside = (values < low) | (values > high)
        # The outer bins are open, but a column that held one value has no order to place others in.
        bins = np.where(outside & (n_bins < 2), n_bins, np.searchsorted(summary.edges, values))
    return np.where(absent, n_bins + 1, bins), outside


def _has_moved_later(summary: ColumnSummary, days: Doubles) -> bool:
    days = days[~np.isnan(days)]
    if not (len(days) and summary.shares):
        return False
    middle = np.searchsorted(np.cumsum(summary.shares), sum(summary.shares) / 2)
    return bool(np.searchsorted(summary.edges, np.median(days)) >= middle)


def _has_new_gaps(then: float, now: float, sizes: tuple[float, float], false_alarm: float) -> bool:
    from scipy.special import chdtri

    if now - then < max(min(then, _MANY_MORE_GAPS), _FEWEST_MORE_GAPS):
        return False
    return bool(deviance_between(then, sizes[0], now, sizes[1]) > chdtri(1, false_alarm))


def _of_column(
    coding: Coding, summaries: tuple[ColumnSummary, ...], index: int, values: Doubles, rows: _Rows
) -> Drift:
    """`values` are all coded columns. Each of a column's special codes is one more bin."""
    code, summary, cells = coding.columns[index], summaries[index], values[:, index]
    if code.time == DATE and _has_moved_later(summary, cells):
        # Time passes, which is no news. Only the gaps can tell of a change.
        summary = replace(summary, shares=(sum(summary.shares),), edges=(), span=(-np.inf, np.inf))
    bins, outside = _bins(summary, cells, levels=code.levels is not None)
    if code.time == DATE and summary.span:
        outside &= cells < summary.span[0]
    unknown = max(0.0, round(1 - sum(summary.shares) - summary.missing, 9))
    then, gap = np.array([*summary.shares, unknown, summary.missing]), len(summary.shares) + 1
    for other, derived in enumerate(coding.columns):
        if derived.source == code.name and not derived.is_cycle:
            then = np.append(then, summaries[other].shares[1:])
            then[gap] = max(then[gap] - then[gap + 1 :].sum(), 0) * code.marks_missing
            bins = bins + values[:, other].astype(np.intp)
    shares, groups, false_alarm = rows
    now = np.bincount(bins, shares, len(then)).astype(np.float64)
    sizes = (
        summary.effective_rows or _EXACT_N_ROWS,
        ColumnSummary.effective_rows_of(bins, shares, groups),
    )
    found = _compare(then, now, sizes, false_alarm, is_number=code.levels is None)
    missing = float(then[gap]), float(now[gap])
    has_new_gaps = _has_new_gaps(*missing, sizes, false_alarm)
    return found._replace(missing=missing, outside=float(shares[outside].sum()), has_new_gaps=has_new_gaps)


def column_drifts(
    model: Model, values: Doubles, weights: Doubles, groups: Integers | None, n_periods: int = 1
) -> dict[str, Drift]:
    """Of the user's own columns, from their coded `values`. Critical values allow for there being `n_periods`."""
    coding, summaries = model._coding, reference_summaries(model)
    rows = _Rows.of(weights, groups, _n_tests(model, n_periods, len(coding.names)))
    names = coding.names if summaries else []
    return {name: _of_column(coding, summaries, index, values, rows) for index, name in enumerate(names)}


def _with_ties_split(summary: ColumnSummary, scores: Doubles, shares: Doubles, now: Doubles) -> Doubles:
    """Held-out scores scatter about the few values that a model of discrete columns gives, and edges cut them.

    So the rows with the value nearest to an edge may lie on either side of it, in whatever parts training had.
    """
    distinct, value_numbers = np.unique(scores, return_inverse=True)
    totals, n_edges = np.bincount(value_numbers, shares), len(summary.edges)
    nearest = np.searchsorted((distinct[1:] + distinct[:-1]) / 2, summary.edges)
    is_tied = (totals[nearest] > _TIED_SHARE) & (np.bincount(value_numbers)[nearest] > 1)
    most = np.cumsum(totals)[nearest]
    split = np.clip(np.cumsum(summary.shares)[:n_edges], most - totals[nearest], most)
    below = np.maximum.accumulate(np.where(is_tied, split, np.cumsum(now)[:n_edges]))
    return np.append(np.maximum(np.diff(below, prepend=0, append=1), 0), [0, 0]) if is_tied.any() else now


def score_drift(
    model: Model, scores: Doubles, weights: Doubles, groups: Integers | None, n_periods: int = 1
) -> Drift | None:
    """`scores` (n_rows,) are the rows' `Outcome.headline`."""
    stored = model._provenance
    if (summary := stored.score_summary) is None:
        return None
    shares, _, false_alarm = _Rows.of(weights, groups, _n_tests(model, n_periods, 1))
    bins, outside = _bins(summary, scores, levels=False)
    then = np.array([*summary.shares, 0, 0])
    now = np.bincount(bins, shares, len(then)).astype(np.float64)
    if stored.measure is not None:
        now = _with_ties_split(summary, scores, shares, now)
    # The score was summed up without the groups, and varies with them no more than the most clustered column does.
    n_then = min(part.effective_rows or _EXACT_N_ROWS for part in (summary, *reference_summaries(model)))
    sizes = n_then, ColumnSummary.effective_rows_of(bins, shares, groups)
    found = _compare(then, now, sizes, false_alarm, is_number=False)
    return found._replace(outside=float(shares[outside].sum()))
