"""The coded columns of some rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Integers
from fastboot._data.coding.coding import Coding
from fastboot._data.frames.columns import TableLike, by_position
from fastboot._data.row_costs import costs_of_rows
from fastboot._outcomes import Outcome

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Features:
    """The columns of some rows: `values` is what `coding` makes of them or, if that is None, standard inputs.

    `source` is X as the user gave it, for a scikit-learn pipeline that does its own coding.
    """

    values: Doubles
    coding: Coding | None = None
    source: Any = None
    # Shared by the copies that `replace` makes.
    _derived: dict[str, Any] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def inputs(self) -> Doubles:
        """(n_rows, n_inputs) standard inputs, with NaN for missing. Levels make them wide, so they wait for use."""
        coding = self.coding
        return self.values if coding is None else self._derive("inputs", lambda: coding.expand(self.values))

    @property
    def order(self) -> NDArray[np.int32]:
        """(n_columns, n_rows) the rows that sort each column, with missing cells last and ties in their order."""
        return self._derive("sorted", self._sorted)[0]

    @property
    def n_distinct(self) -> list[int]:
        """The different values in each column."""
        return self._derive("sorted", self._sorted)[1]

    def _sorted(self) -> tuple[NDArray[np.int32], list[int]]:
        order, n_distinct = np.empty(self.values.T.shape, np.int32), []
        for rows, column in zip(order, map(np.ascontiguousarray, self.values.T), strict=True):
            rows[:] = np.argsort(column, kind="stable")
            n_distinct.append(1 + int(np.count_nonzero(np.diff(column[rows]) > 0)))
        return order, n_distinct

    def take(self, rows: Integers | slice) -> Features:
        source = self.source
        if source is not None:
            source = by_position(source)[rows]
        return Features(self.values[rows], self.coding, source)

    def costs(self, outcome: Outcome) -> Doubles | None:
        """(n_rows, n_classes, n_classes) each row's own costs; None unless some are read from a column."""
        if not (decision := outcome.decision) or decision.cost_columns is None:
            return None
        return costs_of_rows(decision.costs, decision.cost_columns, self.values, self.coding)

    def without_source(self) -> Features:
        return replace(self, source=None)

    def __getstate__(self) -> dict[str, Any]:
        """A worker can derive the rest sooner than it could be sent."""
        return vars(self) | {"_derived": {}}

    def _derive(self, name: str, make: Callable[[], T]) -> T:
        if name not in self._derived:
            self._derived[name] = make()
        return cast(T, self._derived[name])

    @classmethod
    def of(cls, inputs: Array) -> Features:
        return cls(np.ascontiguousarray(inputs, np.float64))

    @classmethod
    def read(cls, X: TableLike, coding: Coding) -> Features:
        return cls(coding.encode(X), coding, coding.arrange(X))
