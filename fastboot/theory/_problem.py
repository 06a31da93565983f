"""The checked inputs of the theory, and the cost of the minimum-assumption learner."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._checks import listing, plain, real_number, whole_number
from fastboot._outcomes import Costs, Proportions, class_shares, cost_matrix
from fastboot.exceptions import InputError, InputTypeError

ClassCounts = Mapping[Any, int] | Sequence[int] | Array

PARAMETERS = """
counts : dict or array of shape (n_classes,)
    The rows at hand of each class, as ``{label: count}`` or a list. Labels are put in sorted order; those of a list
    are 0, 1 and so on.
costs : dict or array of shape (n_classes, n_classes), optional
    ``{label: cost of misclassifying it}``, ``{(true, predicted): cost}``, or a matrix with the true classes as
    rows, in sorted order. Mistakes that a dict leaves out cost 1, as all do by default.
"""


def labelled(values: Any) -> Any:
    """Read a pandas Series by label: `value_counts` orders it by frequency, not by class."""
    return dict(values.items()) if hasattr(values, "items") else values


def _count(name: str, value: Any) -> int:
    is_whole = isinstance(value, numbers.Real) and not isinstance(value, bool) and float(value).is_integer()
    return whole_number(name, int(value) if is_whole else plain(value))


def read_counts(counts: ClassCounts, name: str = "counts") -> tuple[tuple[Any, ...], NDArray[np.int64]]:
    """Return the classes in sorted order and their counts. The classes of a list are 0, 1, ..."""
    if isinstance(counts, str | bytes | set) or not isinstance(counts, Iterable):
        raise InputTypeError(f"{name} must be a list of whole numbers or {{label: count}}, got {counts!r}")
    given = labelled(counts)
    given = given if isinstance(given, Mapping) else dict(enumerate(given))
    try:
        labels = sorted(given)
    except TypeError:
        raise InputTypeError(f"{name} has labels that cannot be sorted together: {listing(given)}") from None
    rows = [_count(f"{name}[{plain(label)!r}]", given[label]) for label in labels]
    return tuple(plain(label) for label in labels), np.array(rows, dtype=np.int64)


def read_size(size: int, available: NDArray[np.int64]) -> int:
    """Check a budget of distinct rows against the rows at hand."""
    size = whole_number("size", size, low=1)
    if size > available.sum():
        raise InputError(
            f"size must be at most the {available.sum()} rows at hand, as it counts distinct rows, got {size}"
        )
    return size


def read_shares(name: str, shares: Proportions, classes: Sequence[Any], available: Array) -> Doubles:
    """Return one share per class; classes left out divide the rest as their rows do."""
    # The offset settles 0/0 when every class left out is empty, and is lost in any other sum.
    return class_shares(name, labelled(shares), classes, available + 1e-100)


@dataclass(frozen=True, eq=False)
class MixProblem:
    """Choose `size` of the `available` rows, to do well on a `population` of rows."""

    classes: tuple[Any, ...]
    available: NDArray[np.int64]
    population: Doubles  # N q of the paper, for each class
    size: int
    costs: Doubles

    @property
    def caps(self) -> Doubles:
        """The largest proportion that each class can supply (Eq 66)."""
        return self.available / self.size

    def total_cost(self, proportions: Doubles, ability: Doubles | None = None) -> float:
        """Eq 63, or Eq 38 with `ability`. Neither a count nor a probability may fall below zero."""
        unseen = np.maximum(self.population - self.size * proportions, 0)
        guesses = proportions if ability is None else np.maximum(proportions - ability, 0)
        return float(unseen @ self.costs @ guesses)


def read_problem(
    counts: ClassCounts, size: int, costs: Costs, prevalence: Proportions | None, population: float | None
) -> MixProblem:
    """Check the arguments that the public functions share."""
    classes, available = read_counts(counts)
    if len(classes) < 2:
        raise InputError(f"counts must hold at least two classes, got {counts!r}")
    size = read_size(size, available)
    total = int(available.sum())
    n_rows = total if population is None else real_number("population", population, at_least=size)
    if prevalence is None:
        rows = available.astype(np.float64) * (n_rows / total)
    else:
        # A prevalence of 0.29 in 100 rows must be 29, or a limit that just binds would be missed.
        rows = np.round(n_rows * read_shares("prevalence", prevalence, classes, available), 10)
    return MixProblem(classes, available, rows, size, cost_matrix(labelled(costs), classes))
