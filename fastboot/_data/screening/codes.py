"""Find missing-value codes such as -999: customary numbers that lie apart from the rest, or on which rows heap."""

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._cells import CUSTOMARY_CODES

_LONG_NINES = [10.0**digits - 1 for digits in range(3, 10)]
# As float32, since a file may have stored -99.9 in either precision.
_CODES = frozenset(np.array(CUSTOMARY_CODES, np.float32).tolist())
# A code in this share of the rows need not lie as far from the rest.
_OFTEN, _SAMPLED = 0.02, 5000
_MOST_OF_A_TARGET = 0.3
_STEPS_OF_A_SCALE, _VALUES_OF_AN_AMOUNT = 7, 10


def _is_customary(value: float) -> bool:
    return abs(value) < 1e10 and float(np.float32(value)) in _CODES


def _n_customary(distinct: Doubles) -> int:
    """How many of the first values are customary codes."""
    return next((i for i, value in enumerate(distinct) if not _is_customary(value)), len(distinct))


def _lie_far_out(codes: Doubles, n_coded: int, rest: Doubles, n_rows: int) -> bool:
    """Whether the `codes`, which `n_coded` rows hold, are too far from the `rest` of the distinct values to be true."""
    size, gap = np.abs(codes).max(), max(codes.min() - rest[-1], rest[0] - codes.max())
    steps, width = np.diff(rest), np.ptp(rest)
    # Prices such as 19, 49 and 99 are steps of one scale.
    if gap <= 2 * steps.max() and not (n_coded > 2 and gap > width):
        return False
    is_uneven = len(rest) <= _VALUES_OF_AN_AMOUNT and steps.max() > 1.5 * steps.min()
    if (np.abs(rest) % 10 >= 9).all() or (is_uneven and codes[0] > 0 and gap < 10 * width):
        return False
    is_often, is_far = n_coded >= max(3, _OFTEN * n_rows), gap > 2 * width
    if size <= 9:
        is_scale = len(rest) <= _STEPS_OF_A_SCALE and not (rest % 1).any()
        return bool(is_scale and size == 9 and gap > 2 and (is_often or (is_far and n_coded > 2)))
    return bool((is_often and gap > max(3, width / 4)) or (is_far and (n_coded > 1 or size > 900)))


def _are_only_negatives(codes: Doubles, n_each: Array, rest: Doubles, n_rest: Array) -> bool:
    """Whether they are the only negative values of a count or an amount, and no thin tail of it."""
    if codes[-1] >= 0 or rest[0] < 0 or len(rest) <= _VALUES_OF_AN_AMOUNT:
        return False
    is_heap = n_each.mean() > 3 * np.median(n_rest[:3]) + 1
    is_gap = rest[0] - codes[-1] > max(2, 2 * np.median(np.diff(rest[:_VALUES_OF_AN_AMOUNT])))
    return bool(codes[-1] < -9 or (n_each.sum() > 2 and (is_heap or is_gap)))


def _heaps(sampled: Doubles, span: tuple[float, float]) -> tuple[float, ...]:
    """Values that many rows hold where few others repeat: long nines anywhere, or any number far beyond the rest."""
    if max(map(abs, span)) < 999:
        return ()
    distinct, counts = np.unique(sampled[~np.isnan(sampled)], return_counts=True)
    is_heap = (counts >= max(5, _OFTEN / 2 * len(sampled))) & (np.abs(distinct) >= 99)
    if len(distinct) == 2 and len(negative_nines := distinct[np.isin(-distinct, _LONG_NINES)]) == 1:
        return (float(negative_nines[0]),)
    if len(distinct) <= 2 * _VALUES_OF_AN_AMOUNT or not is_heap.any():
        return ()
    is_nines = is_heap & np.isin(np.abs(distinct), _LONG_NINES)
    is_code = is_nines & (counts >= 5 * counts[~is_nines & (distinct != 0)].max())
    gaps, width = np.diff(distinct), distinct[-2] - distinct[1]
    is_code[[0, -1]] |= is_heap[[0, -1]] & (gaps[[0, -1]] > 3 * width) & (np.abs(distinct[[0, -1]]) >= 999)
    return tuple(distinct[is_code].tolist())


def find_codes(values: Doubles, span: tuple[float, float]) -> tuple[float, ...]:
    """Return the codes among (n_rows,) `values`, whose least and greatest are `span`."""
    return tuple(sorted({*_at_the_ends(values, span), *_heaps(values[:: 1 + len(values) // _SAMPLED], span)}))


def _at_the_ends(values: Doubles, span: tuple[float, float]) -> tuple[float, ...]:
    """The longest runs of customary codes, at the low end and at the high end, that lie apart from the rest."""
    if not any(map(_is_customary, span)):
        return ()
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    # Each end is judged without the other's likely codes, which would stretch the range of the true values.
    likely_low = _n_customary(distinct[distinct < -900])
    likely_high = _n_customary(distinct[distinct > 900][::-1])

    def are_low_codes(n_codes: int) -> bool:
        codes, rest = distinct[:n_codes], distinct[n_codes : len(distinct) - likely_high]
        if len(rest) < 2 or codes[-1] >= 0:
            return False
        is_far = _lie_far_out(codes, counts[:n_codes].sum(), rest, counts.sum())
        return is_far or _are_only_negatives(codes, counts[:n_codes], rest, counts[n_codes:])

    def are_high_codes(n_codes: int) -> bool:
        codes, rest = distinct[-n_codes:], distinct[max(n_low, likely_low) : -n_codes]
        n_coded = counts[-n_codes:].sum()
        return len(rest) > 1 and codes[0] > 0 and _lie_far_out(codes, n_coded, rest, counts.sum())

    n_low = next(filter(are_low_codes, range(_n_customary(distinct), 0, -1)), 0)
    n_high = next(filter(are_high_codes, range(_n_customary(distinct[::-1]), 0, -1)), 0)
    return (*distinct[:n_low].tolist(), *distinct[len(distinct) - n_high :].tolist())


def target_codes(y: Array, are_classes: bool = False) -> tuple[float, ...]:
    """The codes among a target's values. Small ones may well be classes, the more so if the user says they are."""
    if y.dtype.kind not in "iuf" or not len(y):
        return ()
    codes = find_codes(y.astype(np.float64), (float(y.min()), float(y.max())))
    low, high = (-90, 900) if are_classes else (-7, 90)
    codes = tuple(code for code in codes if not low < code < high)
    return codes if np.isin(y, codes).mean() < _MOST_OF_A_TARGET else ()


def are_special(codes: tuple[float, ...], values: Doubles, y_scores: Doubles) -> bool:
    """Whether each code needs an effect of its own, as a credit bureau's -7, -8 and -9 do.

    Longer codes need one if their rows differ in outcome, by the `values` (n_rows,) and `y_scores` of a `Sample`.
    """
    if len(codes) < 2 or -9 <= min(codes) <= max(codes) < 0:
        return len(codes) > 1
    by_code = [scores for code in codes if len(scores := y_scores[values == code])]
    if len(by_code) < 2:
        return False
    mean = np.concatenate(by_code).mean(axis=0)
    chi_square = sum(len(scores) * ((scores.mean(axis=0) - mean) ** 2).sum() for scores in by_code)
    return bool(chi_square > len(by_code) + 10)
