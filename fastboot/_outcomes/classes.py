"""Arguments that speak of classes by label: costs, proportions and the positive class."""

from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._cells import TRUTHS, tidy, word_key
from fastboot._checks import listing, offers, plain, real_number
from fastboot.exceptions import InputError, InputTypeError

Costs = Mapping[Any, float | str] | ArrayLike | None
Proportions = Mapping[Any, float] | Sequence[float] | NDArray[np.floating]
Classes = Sequence[Any] | NDArray[Any]

# Shares typed to six decimals, such as 0.333333, still count as summing to 1.
_SUM_TOLERANCE = 1e-5


def _number(label: Any) -> Decimal | None:
    """A float would confuse long codes that differ in their last digits."""
    try:
        number = Decimal(str(plain(label)))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _truth(label: Any) -> float | None:
    number = _number(label)
    return float(number) if number is not None and number in (0, 1) else TRUTHS.get(word_key(str(label)))


def class_number(name: str, label: Any, classes: Classes) -> int:
    """Return the position of `label` in `classes`; `name` is the argument that held it.

    A number and its text are one label. So are 1, True and yes, if there are just two classes of that kind.
    """
    for number, known in enumerate(classes):
        if plain(known) == plain(label):
            return number
    if isinstance(label, str):
        # Stray spaces and case count for nothing, unless they are all that tells two classes apart.
        for key in (tidy, word_key):
            alike = [
                i for i, known in enumerate(classes) if isinstance(known, str) and key(known) == key(label)
            ]
            if len(alike) == 1:
                return alike[0]
    meanings = [_number(known) for known in classes]
    if (own := _number(label)) is not None and meanings.count(own) == 1:
        return meanings.index(own)
    truths = [_truth(known) for known in classes]
    if len(truths) == 2 and set(truths) == {0, 1} and (truth := _truth(label)) is not None:
        return truths.index(truth)
    raise InputError(
        f"{name} names {plain(label)!r}, which is not a class; the classes are {listing(classes)}"
    )


def _in_class_order(costs: Any, classes: Classes) -> Any:
    """A data frame's labels say which cost is which, unless it has none but its row and column numbers."""
    if not offers(costs, "index", "columns"):
        return costs
    labels, axes = [plain(label) for label in classes], (list(costs.index), list(costs.columns))
    if all(len(axis) == len(labels) and set(axis) == set(labels) for axis in axes):
        return costs.reindex(index=labels, columns=labels)
    if any(axis != list(range(len(axis))) for axis in axes):
        raise InputError(
            f"costs has the rows {listing(axes[0])} and the columns {listing(axes[1])}, "
            f"but the classes are {listing(classes)}"
        )
    return costs


def cost_matrix(costs: Costs, classes: Classes) -> NDArray[np.float64]:
    """Return costs as (n_classes, n_classes), true classes as rows.

    A mapping's key is a label (any mistake on that class) or a (true, predicted) pair, which wins.
    Mistakes that it leaves out cost 1.
    """
    n_classes = len(classes)
    matrix = 1 - np.eye(n_classes)
    if isinstance(costs, Mapping):
        for key in sorted(costs, key=lambda key: isinstance(key, tuple)):
            cost = real_number(f"costs[{key!r}]", costs[key], at_least=0)
            if isinstance(key, tuple) and len(key) == 2:
                matrix[class_number("costs", key[0], classes), class_number("costs", key[1], classes)] = cost
            else:
                true = class_number("costs", key, classes)
                matrix[true, np.arange(n_classes) != true] = cost
    elif costs is not None:
        costs = _in_class_order(costs, classes)
        try:
            matrix = np.array(costs, dtype=np.float64)
        except (TypeError, ValueError):
            raise InputTypeError(
                f"costs must be {{label: cost}} or a matrix of numbers, got {costs!r}"
            ) from None
        if matrix.shape != (n_classes, n_classes):
            raise InputError(
                f"costs must be {{label: cost}} or a {n_classes} x {n_classes} matrix for the classes "
                f"{listing(classes)}, got shape {matrix.shape}"
            )
        bad = matrix[~(np.isfinite(matrix) & (matrix >= 0))]
        if bad.size:
            raise InputError(f"costs must be finite and not negative, got {bad[0]}")
    if not matrix.any():
        raise InputError("costs are all 0, so no decision is better than another")
    return matrix


def class_shares(
    name: str, proportions: Proportions, classes: Classes, natural: NDArray[Any]
) -> NDArray[np.float64]:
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


def whole_counts(shares: NDArray[np.float64], size: int) -> NDArray[np.int64]:
    """Round `shares * size` to whole numbers that sum to `size`, by largest remainder."""
    # 0.29 * 100 is 28.999999999999996 in binary, and must count as 29.
    exact = np.round(shares * size, 6)
    counts = np.floor(exact).astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: size - counts.sum()]] += 1
    return counts
