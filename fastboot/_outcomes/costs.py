"""The argument `costs`, as a matrix."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastboot._arrays import Doubles
from fastboot._checks import listing, offers, plain, real_number
from fastboot._outcomes.labels import Labels, class_number
from fastboot.exceptions import InputError, InputTypeError

Costs = Mapping[Any, float | str] | ArrayLike | None


def _in_class_order(costs: Any, classes: Labels) -> Any:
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


def cost_matrix(costs: Costs, classes: Labels) -> Doubles:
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
