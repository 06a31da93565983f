"""The classes' shares in training, and the correction of probabilities that undoes them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._checks import listing, plain, real_number
from fastboot._outcomes.labels import Labels, class_number
from fastboot._outcomes.logits import as_outputs
from fastboot.exceptions import InputError

Proportions = Mapping[Any, float] | Sequence[float] | NDArray[np.floating]

# Shares typed to six decimals, such as 0.333333, still count as summing to 1.
_SUM_TOLERANCE = 1e-5


def class_shares(name: str, proportions: Proportions, classes: Labels, natural: Array) -> Doubles:
    """Return one share per class, summing to 1.

    Classes that a mapping leaves out divide the rest in the ratio of their `natural` counts.
    """
    shares = np.full(len(classes), np.nan)
    if isinstance(proportions, Mapping):
        given = {class_number(name, label, classes): share for label, share in proportions.items()}
    elif isinstance(proportions, Sequence | np.ndarray) and np.shape(proportions) == shares.shape:
        given = dict(enumerate(proportions))
    else:
        raise InputError(
            f"{name} must be {{label: share}} or one share for each of {listing(classes)}, got {proportions!r}"
        )
    for number, share in given.items():
        shares[number] = real_number(f"{name}[{plain(classes[number])!r}]", share, at_least=0, at_most=1)
    left_out = np.isnan(shares)
    rest = 1 - np.nansum(shares)
    if rest < -_SUM_TOLERANCE or (rest > _SUM_TOLERANCE and not left_out.any()):
        raise InputError(f"{name} must sum to 1, got {proportions!r}, which sums to {1 - rest:g}")
    if left_out.any():
        shares[left_out] = max(rest, 0) * natural[left_out] / natural[left_out].sum()
    return shares / shares.sum()


def whole_counts(shares: Doubles, size: int) -> NDArray[np.int64]:
    """Round `shares * size` to whole numbers that sum to `size`, by largest remainder."""
    # 0.29 * 100 is 28.999999999999996 in binary, and must count as 29.
    exact = np.round(shares * size, 6)
    counts = np.floor(exact).astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: size - counts.sum()]] += 1
    return counts


def prior_offsets(trained: Doubles, in_use: Doubles) -> Doubles:
    """What to add to outputs learnt with class totals `trained`, for use where the totals are `in_use`.

    By Bayes' rule (Dupret & Koda 2000, Eq 7) that is the log of the ratio of the priors.
    """
    trained, in_use = (totals / totals.sum(axis=-1, keepdims=True) for totals in (trained, in_use))
    known = (trained > 0) & (in_use > 0)
    return as_outputs(np.log(np.divide(in_use, trained, out=np.ones(known.shape), where=known)))
