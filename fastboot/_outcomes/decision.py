"""The choice of a class for each row: its costs, the class mix that is trained on, and the threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._checks import plain
from fastboot._outcomes.class_mix import Proportions, class_shares
from fastboot._outcomes.logits import as_outputs, probabilities
from fastboot.exceptions import InputError

# A shift that no output can overcome, for a rule that always gives the same class.
_ALWAYS = 1e30


@dataclass(frozen=True, eq=False)
class Decision:
    """`classes` are the labels in sorted order, and `positive` is the number of one of them.

    `costs` is (n_classes, n_classes), with the true classes as rows. `cost_columns` is shaped likewise, if any cost is
    read from a column: that column's position, or else -1. Such a cell of `costs` holds the column's mean in training,
    which serves the theory of class mixes and never a score.
    """

    classes: Array
    costs: Doubles
    positive: int
    cost_columns: NDArray[np.int32] | None = None

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def is_binary(self) -> bool:
        return self.n_classes == 2

    @property
    def positive_label(self) -> Any:
        """Of many classes, that of the rarest."""
        return plain(self.classes[self.positive])

    @property
    def has_equal_costs(self) -> bool:
        return self.cost_columns is None and np.array_equal(self.costs, 1 - np.eye(self.n_classes))

    def by_label(self, values: Array) -> dict[Any, Any]:
        """From (n_classes,) to {label: value}."""
        return dict(zip(self.classes.tolist(), values.tolist(), strict=True))

    def class_mix(self, name: str, given: Proportions, class_counts: Array) -> Doubles:
        """(n_classes,) shares, of which none is 0, from the argument `name`."""
        shares = class_shares(name, given, self.classes, class_counts)
        if not shares.all():
            raise InputError(
                f"{name}={given!r} leaves no share for the class {plain(self.classes[shares.argmin()])!r}"
            )
        return shares

    def shift_for_costs(self) -> float:
        """What to add to the logit of two classes, so that its sign gives the one of least expected cost."""
        (true_negative, false_positive), (false_negative, true_positive) = self.costs
        return _log_ratio(false_negative - true_positive, false_positive - true_negative)

    def shift_for_threshold(self, threshold: float) -> float:
        """Likewise, so that the positive class is decided where its probability is above `threshold`."""
        return _log_ratio(1 - threshold, threshold) if self.positive else _log_ratio(threshold, 1 - threshold)

    def expected_gains(self, logits: Doubles, row_costs: Doubles | None) -> Doubles:
        """Minus the expected cost of deciding each class, shaped as `logits` (n, n_rows, n_outputs).

        `row_costs` (..., n_rows, n_classes, n_classes) are needed where costs are read from a column.
        """
        if self.cost_columns is None:
            return -np.einsum("nri,ij->nrj", probabilities(logits), self.costs)
        if row_costs is None:
            raise InputError("costs from a column decide rows of the table, and not points between them")
        return as_outputs(-np.einsum("...i,...ij->...j", probabilities(logits), row_costs))


def _log_ratio(miss: float, false_alarm: float) -> float:
    """The shift of the logit that decides class 1 when p x `miss` > (1 - p) x `false_alarm`."""
    if miss <= 0 and false_alarm <= 0 and min(miss, false_alarm) < 0:
        raise InputError(
            "costs make each wrong decision at most as dear as the right one; true classes are rows"
        )
    if min(miss, false_alarm) <= 0:
        return _ALWAYS if miss > 0 else -_ALWAYS
    return float(np.log(miss) - np.log(false_alarm))
