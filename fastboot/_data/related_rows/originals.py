"""Tell duplicates of one original row from different cases that match by chance, as they do if columns have few values.

Columns depend on each other, so the product of their values' frequencies is far too low a guess of that chance. But
discrete columns that repeat a row also make rows that nearly repeat it, and duplication makes none. So the chance is
estimated from the nearest different rows: each might have been a repeat, had it agreed in the cells where it differs.

Each class is tested by itself, as oversampling duplicates some and not others. bench/copies.py checks the result.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles, Flags, Indices
from fastboot._data.divergence import divergence
from fastboot._primitives import find_copies

# Real tables have a few true duplicates. Below this share of a class's rows they bias a score too little to be worth
# a warning, unless each comes so often that together they add the larger share.
_LEAST_DUPLICATED, _LEAST_ADDED, _FEWEST_HEAVY = 0.06, 0.2, 10
_FEWEST_DUPLICATED, _FEWEST_ORIGINALS = 3, 10
# Minus the log of a p-value: needed to find duplicates at all, and then to believe it of each class.
_STRONG_EVIDENCE, _WEAK_EVIDENCE = 9, 3
# The expected repeats are rough, so they are multiplied by a safety factor; a larger one if other classes set them.
_SAFETY, _CONTROL_SAFETY, _FEWEST_CONTROLLED = 2, 3, 30
# The rows least likely to repeat are the most informative, so the rows below each of these chances are tested in turn.
_CHANCES, _LEAST_TESTED = (0.6, 0.15, 0.02), 0.1
_SAMPLED, _MOST_NEIGHBOURS = 120, 500


class _Repeats(NamedTuple):
    """A sample of distinct rows, with an entry for each in every array.

    sizes: how often it occurs.
    expected: how often it should repeat by chance, going by its nearest different rows.
    floor: a lower bound on its chance of repeating, which does not rest on those.
    weights: how many distinct rows it stands for.
    """

    sizes: Indices
    expected: Doubles
    floor: Doubles
    weights: Doubles

    @classmethod
    def of(cls, values: Doubles, sizes: Indices, floor: Doubles, occupancies: Doubles) -> _Repeats:
        """Sample one class's distinct rows. The commonest are among them, to show how often one original can occur."""
        by_size = np.argsort(sizes, kind="stable")
        strata = [rows for rows in np.split(by_size, [np.count_nonzero(sizes == 1)]) if len(rows)]
        n_each = [min(len(rows), _SAMPLED) for rows in strata]
        at = np.concatenate([_evenly_spaced(*pair) for pair in zip(strata, n_each, strict=True)])
        weights = np.repeat(np.divide([*map(len, strata)], n_each), n_each)
        by_neighbours, if_independent = _expected_repeats(values, at, occupancies)
        return cls(sizes[at], by_neighbours, np.maximum(_SAFETY * if_independent, floor[at]), weights)

    @classmethod
    def joined(cls, parts: list[_Repeats]) -> _Repeats:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def controlled_by(self, others: _Repeats) -> _Repeats:
        """A row with no more neighbours than other classes' rows have should repeat about as seldom as they do."""
        if min(self.weights.sum(), others.weights.sum()) < _FEWEST_CONTROLLED:
            return self
        usual = np.average(others.expected, weights=others.weights)
        rate = (others.weights @ (others.sizes > 1) + 1) / others.weights.sum()
        most = np.where(self.expected <= usual, _CONTROL_SAFETY * rate / _SAFETY, np.inf)
        return self._replace(expected=np.minimum(self.expected, most))

    def excessive(self, evidence: float) -> Flags | None:
        """The largest set of rows that repeat significantly more than chance explains, if there is one.

        With strong `evidence`, the excess must also be large enough to matter.
        """
        chances, repeats = np.minimum(np.maximum(_SAFETY * self.expected, self.floor), 1), self.sizes > 1
        for tested in (chances <= limit for limit in _CHANCES):
            n_rows, n_repeated = self.weights[tested].sum(), np.count_nonzero(tested & repeats)
            if not n_repeated or n_rows < _LEAST_TESTED * self.weights.sum():
                continue
            seen, expected = (self.weights[tested] @ part[tested] / n_rows for part in (repeats, chances))
            excess, n_added = seen - expected, np.median(self.sizes[tested & repeats]) - 1
            is_significant = excess > 0 and n_repeated / seen * divergence(seen, expected) > evidence
            are_heavy = n_repeated >= _FEWEST_HEAVY and excess * n_added >= _LEAST_ADDED
            are_enough = n_repeated >= np.clip(n_rows, 2, _FEWEST_DUPLICATED)
            matters = are_enough and (excess >= _LEAST_DUPLICATED or are_heavy)
            if is_significant and (matters or evidence < _STRONG_EVIDENCE):
                return tested
        return None


def count_originals(values: Doubles, targets: Array, strata: Array, sizes: Indices) -> Indices:
    """For distinct rows that each occur `sizes` times, how many different cases each stands for."""
    strata = np.unique(strata, return_inverse=True)[1]
    n_distinct, n_added = np.bincount(strata), np.bincount(strata, sizes - 1)
    if len(sizes) < _FEWEST_ORIGINALS or (n_added < _LEAST_DUPLICATED * n_distinct).all():
        return sizes
    classes = np.split(np.argsort(strata, kind="stable"), n_distinct.cumsum()[:-1])
    factors = [max(_common_factor(sizes[rows]), _common_factor(sizes)) for rows in classes]
    originals = sizes // np.array(factors)[strata]

    floors, occupancies = _floors(values, targets, strata), np.array([*map(_occupancy, values.T)])
    samples = [_Repeats.of(values[rows], originals[rows], floors[rows], occupancies) for rows in classes]
    if len(samples) > 1:
        controls = [_Repeats.joined(samples[:i] + samples[i + 1 :]) for i in range(len(samples))]
        samples = list(map(_Repeats.controlled_by, samples, controls))
    tests = (sample.excessive(_STRONG_EVIDENCE) for sample in [*samples, _Repeats.joined(samples)])
    if max(factors) == 1 and all(tested is None for tested in tests):
        return originals
    for rows, sample in zip(classes, samples, strict=True):
        if (tested := sample.excessive(_WEAK_EVIDENCE)) is not None:
            # A row that occurs more often than any that cannot repeat by chance has several originals.
            seen, times = sample.sizes[tested], originals[rows]
            several = np.rint(times / np.average(seen, weights=sample.weights[tested]))
            originals[rows] = np.where(times > seen.max(), several, 1)
    return originals


def _evenly_spaced(rows: Indices, n_rows: int) -> Indices:
    return rows[np.linspace(0, len(rows) - 1, n_rows).astype(np.intp)]


def _common_factor(sizes: Indices) -> int:
    """The number that divides all of them, if chance cannot explain it; otherwise 1."""
    common = int(np.gcd.reduce(sizes))
    is_significant = len(sizes) >= _FEWEST_ORIGINALS and len(sizes) * math.log(common) > _STRONG_EVIDENCE
    return common if is_significant else 1


def _occupancy(column: Array) -> float:
    """How much of the column's grid its values fill: 1 for levels or ages, and nearly 0 for a measurement."""
    gaps = np.diff(np.unique(column[~np.isnan(column)]))
    return float(gaps.min() / np.median(gaps)) if len(gaps) else 1.0


def _floors(values: Doubles, targets: Array, strata: Indices) -> Doubles:
    """The least chance that each distinct row repeats, going by its twins: rows that differ in the target only."""
    firsts = find_copies(values, np.zeros(len(values)))
    has_twin = np.bincount(firsts)[firsts] > 1
    _, numbers, counts = np.unique(targets, return_inverse=True, return_counts=True)
    floors = has_twin * np.where(counts[numbers] > 1, 1, _SAFETY * _occupancy(targets.astype(np.float64)))
    # If most rows of the other classes have twins, a class's own rows may match by chance too.
    twins, totals = np.bincount(strata, has_twin), np.bincount(strata)
    return np.maximum(floors, (2 * (twins.sum() - twins) > totals.sum() - totals)[strata])


def _expected_repeats(values: Doubles, at: Indices, occupancies: Doubles) -> tuple[Doubles, Doubles]:
    """For the rows `at` of the distinct rows `values`: by their neighbours, and if columns were independent.

    The first adds up the estimates of all the nearest rows, and so errs high, the more so the more columns there are.
    """
    n_rows, codes, shares = len(values), [], []
    for column, occupancy in zip(values.T, occupancies, strict=True):
        _, numbers, counts = np.unique(column, return_inverse=True, return_counts=True)
        codes.append(numbers.astype(np.min_scalar_type(len(counts))))
        # A value that no other row has may still come again, if there are few others that it could be.
        shares.append(np.maximum(counts[numbers[at]] - 1, occupancy) / max(n_rows - 1, 1))
    logs, table, expected = np.log(np.maximum(shares, 1e-300)).T, np.array(codes), np.zeros(len(at))
    for index, row in enumerate(at):
        differs = table != table[:, [row]]
        distances = differs.sum(axis=0, dtype=np.min_scalar_type(len(table)))
        if distances.any():
            nearest = np.flatnonzero(distances == distances[distances > 0].min())
            sampled = differs[:, nearest[:: 1 + len(nearest) // _MOST_NEIGHBOURS]]
            expected[index] = len(nearest) * np.exp((logs[index, :, None] * sampled).sum(axis=0)).mean()
    return expected, n_rows * np.exp(logs.sum(axis=1))
