"""Checks of the arrays that make up `Predictions`."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._arrays import Array, Doubles
from fastboot.exceptions import InputError, InputTypeError

# Wide enough for float32 scores, and for probabilities that were saved to three decimals.
_SUM_TOLERANCE = 5e-3


def numbers(name: str, values: ArrayLike) -> Array:
    """Return `values` as float32 if they are, and otherwise as float64."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError
        return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputTypeError(f"{name} must be an array of numbers, got {values!r:.80}") from None


def checked_targets(y: ArrayLike, n_classes: int) -> Array:
    """Return (n,) class numbers, or finite values if `n_classes` is 0."""
    array = np.asarray(y)
    if array.ndim != 1 or not array.size:
        raise InputError(f"y must have one entry per row and at least one row, got shape {array.shape}")
    if not n_classes:
        array = numbers("y", array).astype(np.float64, copy=False)
        if not np.isfinite(array).all():
            row = int(np.argmin(np.isfinite(array)))
            raise InputError(f"y must be finite, got {array[row]} in row {row}")
        return array
    return _class_numbers("y", array, 0, n_classes)


def checked_decisions(decisions: ArrayLike, n_rows: int, n_classes: int) -> NDArray[np.int32]:
    """Return (B, n) class numbers, in which -1 stands for no decision."""
    array = np.asarray(decisions)
    if not n_classes:
        raise InputError("decisions were given, but scores of shape (B, n) are a regression's")
    if array.ndim != 2 or array.shape[1] != n_rows:
        raise InputError(f"decisions must have shape (B, {n_rows}), got {array.shape}")
    return _class_numbers("decisions", array, -1, n_classes)


def _class_numbers(name: str, array: Array, lowest: int, n_classes: int) -> NDArray[np.int32]:
    if array.dtype.kind not in "biu":
        raise InputTypeError(f"{name} must hold class numbers, got {array.dtype}")
    if array.size and not lowest <= array.min() <= array.max() < n_classes:
        bad = array.max() if array.max() >= n_classes else array.min()
        raise InputError(f"{name} must hold class numbers from 0 to {n_classes - 1}, got {bad}")
    return np.ascontiguousarray(array, dtype=np.int32)


def checked_weights(name: str, weights: ArrayLike, n_rows: int) -> Doubles:
    """Return (n,) or (B, n) finite weights, none negative."""
    array = np.ascontiguousarray(numbers(name, weights), dtype=np.float64)
    if array.ndim > 2 or array.shape[-1] != n_rows:
        raise InputError(f"{name} must have one entry for each of {n_rows} rows, got shape {array.shape}")
    if array.size and not 0 <= array.min() <= array.max() < np.inf:
        bad = array[~(np.isfinite(array) & (array >= 0))][0]
        raise InputError(f"{name} must be finite and not negative, got {bad}")
    return array


def checked_costs(row_costs: ArrayLike, n_rows: int, n_classes: int) -> Doubles:
    array, shape = np.asarray(numbers("row_costs", row_costs), np.float64), (n_rows, n_classes, n_classes)
    if array.shape != shape:
        raise InputError(f"row_costs must have shape {shape}, got {array.shape}")
    if array.size and not 0 <= array.min() <= array.max() < np.inf:
        raise InputError("row_costs must be finite and not negative")
    return array


def check_class_scores(scores: Array) -> None:
    """Refuse (B, n, n_classes) scores that are negative or do not sum to 1. NaN passes."""
    if (scores < 0).any():
        raise InputError(f"scores must lie between 0 and 1, got {np.nanmin(scores)}")
    sums = np.einsum("bnk->bn", scores)
    wrong = np.abs(sums - 1) > _SUM_TOLERANCE
    if wrong.any():
        raise InputError(f"scores must sum to 1 over the classes, got a sum of {sums[wrong][0]:g}")


def batch_size(**arrays: Array | None) -> int:
    """Return the length that the leading axes broadcast to."""
    lengths = {name: len(array) for name, array in arrays.items() if array is not None}
    sizes = set(lengths.values()) - {1}
    if len(sizes) > 1:
        raise InputError(f"each array must hold every network or just one, got lengths {lengths}")
    return sizes.pop() if sizes else 1


def some(array: Array, networks: slice) -> Array:
    """Cut the network axis, unless one entry serves all networks."""
    return array if len(array) == 1 else array[networks]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Doubles:
    """Divide, with 0 / 0 quietly NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.divide(top, bottom)
