"""A digest of a model's training rows, by which a table that holds them is recognised.

It is a Bloom filter with one hash, so small that a third of all possible rows match it. That one person's row matches
therefore says little, and only a whole table can match clearly more often than chance. A row that does not match was
not in training. No class goes into a row's hash, so none can be read out of it.
"""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Flags, Indices, Integers, first_field
from fastboot._data.dataset import Dataset
from fastboot.exceptions import InputError

_MATCHING = 1 / 3
# Of more distinct rows, a share is digested, which their hashes choose. That keeps it to 64 kB.
_MOST_DIGESTED = 200_000
# Fractions are hashed in steps of 2^-6 of their spread, so that a file written with fewer digits still matches.
# With few such columns the steps are finer, until rows fall together only about once in 2^10 times.
_FEWEST_BITS, _SPARE_BITS, _LARGEST_EXPONENT = 6, 10, 1000
# No short decimal lies on the border between two steps.
_OFFSET = (math.sqrt(5) - 1) / 2
# A quantity is hashed with its row only if no value is so common that a guess at it could be put to the test.
_COMMONEST_TARGET = 0.02
_SAMPLED_ROWS, _CELLS_IN_CACHE = 2_000, 2**15
# A new table is taken for an old one about so often, even if its rows fall on training's at twice the usual odds.
_FALSE_ALARM, _SHIFTED_ODDS = 1e-4, 2
# A table whose rows mostly match by chance is recognised as a whole, by a checksum too short to reveal what it held.
_MOSTLY_CHANCE, _CHECKSUM_BITS, _NO_CHECKSUM = 0.5, 14, -1
_FREQUENT = 3
_HEADER = struct.Struct("<4d2Ii?")

Keys = NDArray[np.uint64]


class Overlap(NamedTuple):
    """About this `share` of a table's distinct rows are rows of training. `is_new` (n_rows,) flags some that are not.

    `is_fair` says whether those are as good as a random sample of the new rows. They are not if the columns have few
    values, since all rows of the common kinds are then excluded.
    """

    share: float
    is_new: Flags
    is_fair: bool

    @property
    def in_words(self) -> str:
        """As in "trained on about 40% of these rows"."""
        return "all" if self.share == 1 else f"about {min(self.share, 0.99):.0%} of"


class ChanceMatches(NamedTuple):
    """How often truly new rows equal rows of training, because the columns have few values.

    At most about this `share` of them equal any, and `of_rare` equal any but the `n_frequent` that training held often.
    """

    share: float
    of_rare: float
    n_frequent: int

    def among_distinct(self, n_distinct: int, n_rows: int) -> float:
        """A frequent row counts only once, however often it comes."""
        return min(self.share, (self.of_rare * n_rows + self.n_frequent) / n_distinct)


@dataclass(frozen=True, eq=False)
class RowDigest:
    """`bits` is the filter, of the share `digested` of all hashes.

    exponents: each hashed column's step is 2 to this power. The target is the last, if it is hashed.
    effective_rows: Kish's number of training's groups, or of its rows.
    """

    bits: NDArray[np.uint8]
    exponents: NDArray[np.int16]
    digested: float
    effective_rows: float
    chance_matches: ChanceMatches
    checksum: int
    hashes_target: bool

    @classmethod
    def of(cls, dataset: Dataset) -> RowDigest:
        rows = np.flatnonzero(dataset.weights)
        cells, targets = dataset.coding.as_given(dataset.features.values), first_field(dataset.targets)[rows]
        cells = cells if len(rows) == len(cells) else cells[rows]
        if hashes_target := not dataset.outcome.is_categorical and _is_continuous(targets):
            cells = np.column_stack([cells, targets])
        groups = np.arange(len(rows)) if dataset.rows.groups is None else dataset.rows.groups[rows]
        keys = _keys(cells, exponents := _exponents(cells))
        distinct, twins = _chance_matches(keys, groups)
        least = _recombined_match_rate(cells, exponents, keys, distinct)
        chance_matches = twins._replace(share=max(twins.share, least), of_rare=max(twins.of_rare, least))
        n_bytes = math.ceil(min(len(distinct), _MOST_DIGESTED) / -math.log1p(-_MATCHING) / 8)
        sizes = np.bincount(groups, dataset.weights[rows] / dataset.weights.sum())
        digest = cls(
            np.zeros(n_bytes, np.uint8),
            exponents,
            min(_MOST_DIGESTED / len(distinct), 1),
            max(1 / float(sizes @ sizes), 1),
            chance_matches,
            _checksum(keys, targets) if chance_matches.share > _MOSTLY_CHANCE else _NO_CHECKSUM,
            hashes_target,
        )
        flags = np.zeros(8 * n_bytes, bool)
        flags[digest._bit_positions(distinct[digest._is_digested(distinct)])] = True
        return replace(digest, bits=np.packbits(flags))

    def overlap(self, given: Doubles, targets: Array) -> Overlap | None:
        """None unless clearly more rows match than chance explains. `given` is what `Coding.as_given` returns."""
        targets = first_field(targets)
        cells = np.column_stack([given, targets]) if self.hashes_target else given
        if cells.shape[1] != len(self.exponents):
            raise InputError(
                "the model's digest of its training rows is not of its columns; its file is damaged"
            )
        keys = _keys(cells, self.exponents)
        if _checksum(keys, targets) == self.checksum:
            return Overlap(1.0, np.zeros(len(keys), bool), False)
        distinct, inverse = np.unique(keys, return_inverse=True)
        flags, is_tested = np.unpackbits(self.bits).view(bool), self._is_digested(distinct)
        matches = is_tested & flags[self._bit_positions(distinct)]
        n_tested, n_matched, filled = int(is_tested.sum()), int(matches.sum()), float(flags.mean())
        usual = self.chance_matches.among_distinct(len(distinct), len(keys))
        shifted = _SHIFTED_ODDS * usual / (1 + (_SHIFTED_ODDS - 1) * usual)
        if n_matched <= n_tested * (chance := filled + (1 - filled) * shifted):
            return None
        from scipy.special import bdtrc

        if bdtrc(n_matched - 1, n_tested, chance) > _FALSE_ALARM:
            return None
        share = (n_matched / n_tested - filled) / (1 - filled)
        # Leaving chance matches out moves a score by about their share, which must be lost in its noise.
        is_new = (is_tested & ~matches)[inverse]
        return Overlap(share, is_new, bool(self.chance_matches.share**2 * is_new.sum() < 0.25))

    def _is_digested(self, keys: Keys) -> Flags:
        return (keys >> np.uint64(32)) < self.digested * 2**32

    def _bit_positions(self, keys: Keys) -> Indices:
        return ((keys & np.uint64(2**32 - 1)) % np.uint64(8 * len(self.bits))).astype(np.intp)

    def to_array(self) -> NDArray[np.uint8]:
        counts = len(self.exponents), self.checksum, self.hashes_target
        header = _HEADER.pack(self.digested, self.effective_rows, *self.chance_matches, *counts)
        return np.frombuffer(header + self.exponents.astype("<i2").tobytes() + self.bits.tobytes(), np.uint8)

    @classmethod
    def from_array(cls, array: NDArray[np.uint8]) -> RowDigest:
        content = array.tobytes()
        if len(content) > _HEADER.size:
            digested, n_rows, *by_chance, n_columns, checksum, hashes_target = _HEADER.unpack_from(content)
            end = _HEADER.size + 2 * n_columns
            has_shares = all(0 <= share <= 1 for share in (digested, *by_chance[:2]))
            if end < len(content) and has_shares and 1 <= n_rows < math.inf:
                exponents = np.frombuffer(content[_HEADER.size : end], "<i2").astype(np.int16)
                bits = np.frombuffer(content[end:], np.uint8)
                return cls(
                    bits, exponents, digested, n_rows, ChanceMatches(*by_chance), checksum, hashes_target
                )
        raise InputError("its digest of the training rows is not valid")


def _sampled(values: Array) -> Array:
    return values[:: 1 + len(values) // _SAMPLED_ROWS]


def _is_continuous(targets: Doubles) -> bool:
    counts = np.unique(_sampled(targets), return_counts=True)[1]
    return bool(counts.max() <= max(_COMMONEST_TARGET * counts.sum(), 2))


def _exponents(cells: Doubles) -> NDArray[np.int16]:
    """Whole numbers and levels are hashed as they are, since no file rounds them."""
    spreads = np.zeros(cells.shape[1])
    for index, column in enumerate(np.sort(_sampled(cells), axis=0).T):
        distinct = column[np.append(True, column[1:] != column[:-1]) & ~np.isnan(column)]
        if (distinct % 1).any():
            quarter = len(distinct) // 4
            spreads[index] = distinct[-1 - quarter] - distinct[quarter] or abs(distinct[0])
    is_fraction = spreads > 0
    bits = max(math.ceil((math.log2(len(cells)) + _SPARE_BITS) / max(is_fraction.sum(), 1)), _FEWEST_BITS)
    exponents = np.where(is_fraction, np.frexp(spreads)[1] - 1 - bits, 0)
    return exponents.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT).astype(np.int16)


def _mixed(keys: Keys) -> Keys:
    """The last step of SplitMix64, after which each bit depends on all."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))


def _keys(cells: Doubles, exponents: NDArray[np.int16]) -> Keys:
    """(n_rows,) each row's hash. Saved models depend on every step of it."""
    factors = _mixed(np.arange(1, len(exponents) + 1, dtype=np.uint64)) | np.uint64(1)
    keys, step = np.empty(len(cells), np.uint64), 1 + _CELLS_IN_CACHE // len(exponents)
    with np.errstate(over="ignore", invalid="ignore"):
        scales = np.ldexp(1.0, -exponents.astype(np.int32))
        for start in range(0, len(cells), step):
            steps = np.floor(cells[start : start + step] * scales + _OFFSET)
            steps[~(np.abs(steps) < 2.0**62)] = 2.0**62
            keys[start : start + step] = steps.astype(np.int64).view(np.uint64) @ factors
    return _mixed(keys)


def _upper_share(count: int, total: int) -> float:
    """Two standard errors above the share seen, and above 0 if that is 0."""
    return min((count + 2 * math.sqrt(count) + 1) / total, 1)


def _checksum(keys: Keys, targets: Array) -> int:
    """Of the rows with their targets, in any order."""
    with np.errstate(over="ignore"):
        bits = (targets.astype(np.float32) + 0).view(np.uint32).astype(np.uint64)
    return int(_mixed(keys + bits).sum()) >> (64 - _CHECKSUM_BITS)


def _chance_matches(keys: Keys, groups: Integers) -> tuple[Keys, ChanceMatches]:
    """The distinct keys, and how often a case equals one of another group, as Good and Turing would count."""
    order = np.argsort(keys)
    keys, groups = keys[order], groups[order]
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    is_shared = np.minimum.reduceat(groups, starts) < np.maximum.reduceat(groups, starts)
    counts = np.where(is_shared, np.diff(starts, append=len(keys)), 1)
    # Without itself, a row that is just frequent is rare.
    twins, n_cases = counts[is_shared], int(counts.sum())
    share, of_rare = (_upper_share(int(sizes.sum()), n_cases) for sizes in (twins, twins[twins <= _FREQUENT]))
    return keys[starts], ChanceMatches(share, of_rare, int(np.count_nonzero(counts >= _FREQUENT)))


def _recombined_match_rate(cells: Doubles, exponents: NDArray[np.int16], keys: Keys, distinct: Keys) -> float:
    """The share of made-up rows, with each cell from another row, that are rows of training.

    It shows the chance of a match in a table without duplicates, which were dropped or counted into weights.
    """
    n_made = min(_SAMPLED_ROWS, 1 + 4 * _CELLS_IN_CACHE // cells.shape[1])
    donors = np.random.default_rng(0).integers(len(cells), size=(n_made, cells.shape[1]))
    made = _keys(np.take_along_axis(cells, donors, axis=0), exponents)
    made = made[(made[:, None] != keys[donors]).all(axis=1)]
    matches = distinct[np.searchsorted(distinct, made) % len(distinct)] == made
    return float(matches.mean()) if len(made) else 0
