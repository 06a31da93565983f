"""Which identical rows are copies of one original, and not different cases that look alike.

Each class is judged by itself, as oversampling copies some and not others. bench/copies.py checks the outcome.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Flags, Places
from fastboot._data.divergence import divergence
from fastboot._data.related_rows.coarseness import expected_repeats, occupancy
from fastboot._primitives import find_copies

# Real tables have a few true duplicates. Below this share of a class's rows they flatter a score too little to
# be worth a warning, unless each comes so often that they add the larger share.
_LEAST_COPIED, _LEAST_ADDED, _FEWEST_HEAVY = 0.06, 0.2, 10
_FEWEST_COPIED, _FEWEST_ORIGINALS = 3, 10
# Minus the log of the chance of seeing as much by luck: to find copies, and to believe it of one more class.
_PROOF, _HINT = 9, 3
# The expected repeats are rough, so they count for so many times more; and more again if set by other classes.
_SAFETY, _CONTROL_SAFETY, _FEWEST_CONTROLLED = 2, 3, 30
# The rows least likely to repeat tell most, so evidence is sought among those below each of these chances.
_CHANCES, _LEAST_WITNESSES = (0.02, 0.15, 0.6), 0.1
_SAMPLED = 120


@dataclass(frozen=True, eq=False)
class _Witnesses:
    """Some distinct rows: how often each comes, its chance of repeating, and how many distinct rows it stands for.

    `near` is its expected repeats by its neighbours, and `floor` the part of its chance that does not rest on them.
    """

    sizes: Places
    near: Doubles
    floor: Doubles
    weights: Doubles

    @classmethod
    def joined(cls, parts: list[_Witnesses]) -> _Witnesses:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def chances(self) -> Doubles:
        return np.minimum(np.maximum(_SAFETY * self.near, self.floor), 1)

    def beside(self, others: _Witnesses) -> _Witnesses:
        """A row with no more neighbours than other classes' rows have should repeat about as seldom as they do."""
        if min(self.weights.sum(), others.weights.sum()) < _FEWEST_CONTROLLED:
            return self
        usual = np.average(others.near, weights=others.weights)
        rate = (others.weights @ (others.sizes > 1) + 1) / others.weights.sum()
        most = np.where(self.near <= usual, _CONTROL_SAFETY * rate / _SAFETY, np.inf)
        return replace(self, near=np.minimum(self.near, most))

    def copied_among(self, proof: float) -> Flags | None:
        """The most rows that repeat clearly more than they should. With full `proof`, by enough to matter as well."""
        chances, copied = self.chances, self.sizes > 1
        for limit in reversed(_CHANCES):
            some = chances <= limit
            n_rows, n_copied = self.weights[some].sum(), np.count_nonzero(some & copied)
            if not n_copied or n_rows < _LEAST_WITNESSES * self.weights.sum():
                continue
            seen, expected = (self.weights[some] @ part[some] / n_rows for part in (copied, chances))
            excess, added = seen - expected, np.median(self.sizes[some & copied]) - 1
            matters = n_copied >= np.clip(n_rows, 2, _FEWEST_COPIED) and (
                excess >= _LEAST_COPIED or (n_copied >= _FEWEST_HEAVY and excess * added >= _LEAST_ADDED)
            )
            if (
                excess > 0
                and n_copied / seen * divergence(seen, expected) > proof
                and (matters or proof < _PROOF)
            ):
                return some
        return None


def _spread_over(rows: Places) -> Places:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLED)).astype(np.intp)]


def _witnesses(values: Doubles, sizes: Places, floor: Doubles, occupancies: Doubles) -> _Witnesses:
    """Of one class's distinct rows. The commonest are among them, to show how often one original can come."""
    by_size = np.argsort(sizes, kind="stable")
    parts = [part for part in np.split(by_size, [np.count_nonzero(sizes == 1)]) if len(part)]
    samples = list(map(_spread_over, parts))
    weights = [np.full(len(some), len(part) / len(some)) for part, some in zip(parts, samples, strict=True)]
    at = np.concatenate(samples)
    near, independent = expected_repeats(values, at, occupancies)
    return _Witnesses(sizes[at], near, np.maximum(_SAFETY * independent, floor[at]), np.concatenate(weights))


def _floors(values: Doubles, targets: NDArray[Any], strata: Places) -> Doubles:
    """The least chance that each distinct row repeats, going by the rows that differ in the target only."""
    firsts = find_copies(values, np.zeros(len(values)))
    has_twin = np.bincount(firsts)[firsts] > 1
    _, numbers, counts = np.unique(targets, return_inverse=True, return_counts=True)
    floors = has_twin * np.where(counts[numbers] > 1, 1, _SAFETY * occupancy(targets.astype(np.float64)))
    # If most rows of the other classes fall on the inputs of some row, so may a class's own.
    twins, totals = np.bincount(strata, has_twin), np.bincount(strata)
    return np.maximum(floors, (2 * (twins.sum() - twins) > totals.sum() - totals)[strata])


def _multiple(sizes: Places) -> int:
    """The number that divides all of them, if luck cannot explain it; otherwise 1."""
    common = int(np.gcd.reduce(sizes))
    return common if len(sizes) >= _FEWEST_ORIGINALS and len(sizes) * math.log(common) > _PROOF else 1


def count_originals(values: Doubles, targets: NDArray[Any], is_categorical: bool, sizes: Places) -> Places:
    """For distinct rows that each come `sizes` times, how many different cases each stands for."""
    strata = np.unique(targets, return_inverse=True)[1] if is_categorical else np.zeros(len(sizes), np.intp)
    if (
        len(sizes) < _FEWEST_ORIGINALS
        or (np.bincount(strata, sizes - 1) < _LEAST_COPIED * np.bincount(strata)).all()
    ):
        return sizes
    classes = np.split(np.argsort(strata, kind="stable"), np.bincount(strata).cumsum()[:-1])
    multiples = [max(_multiple(sizes[own]), _multiple(sizes)) for own in classes]
    originals = sizes // np.array(multiples)[strata]

    floors, occupancies = _floors(values, targets, strata), np.array([*map(occupancy, values.T)])
    each = [_witnesses(values[own], originals[own], floors[own], occupancies) for own in classes]
    if len(each) > 1:
        each = [one.beside(_Witnesses.joined(each[:i] + each[i + 1 :])) for i, one in enumerate(each)]
    if max(multiples) == 1 and all(
        one.copied_among(_PROOF) is None for one in [*each, _Witnesses.joined(each)]
    ):
        return originals
    for own, witnesses in zip(classes, each, strict=True):
        if (some := witnesses.copied_among(_HINT)) is not None:
            # A row that comes more often than any that cannot repeat by chance has several originals.
            seen, times = witnesses.sizes[some], originals[own]
            several = np.rint(times / np.average(seen, weights=witnesses.weights[some]))
            originals[own] = np.where(times > seen.max(), several, 1)
    return originals
