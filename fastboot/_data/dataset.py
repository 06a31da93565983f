"""A table that has been checked and coded once, at the public entry."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Integers, group_numbers, target_keys
from fastboot._checks import listing
from fastboot._data.coding.coding import Coding
from fastboot._data.coding.network_inputs import Inputs, most_ramps
from fastboot._data.features import Features
from fastboot._data.related_rows.time_order import time_ranks
from fastboot._data.rows import Rows
from fastboot._outcomes import Outcome
from fastboot._primitives import find_copies
from fastboot.exceptions import InputError


@dataclass(frozen=True, eq=False)
class Dataset:
    """`weights` (n_rows,) is how many rows each counts for.

    `copies` (n_rows,) is the first row identical to each: duplicates are trained on as one row with more weight.
    `warnings` are the texts of the warnings that reading it gave, and `left_out` is {column: screening's reason}.
    It `is_judged` unless a low-level call read it, whose resamples are then taken just as they are listed.
    """

    rows: Rows
    coding: Coding
    features: Features
    weights: Doubles
    copies: NDArray[np.int32]
    warnings: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    is_judged: bool = False

    @classmethod
    def of(cls, rows: Rows, coding: Coding, features: Features, weights: Doubles) -> Dataset:
        return cls(rows, coding, features, weights, find_copies(features.values, target_keys(rows.targets)))

    def take(self, rows: Integers) -> Dataset:
        """Return some of the rows, with the same outcome and coding."""
        groups = None if self.rows.groups is None else group_numbers(self.rows.groups[rows], len(rows))
        times = None if self.rows.times is None else time_ranks(self.rows.times[rows], len(rows))
        duplicates = self.rows.duplicates and self.rows.duplicates.take(rows)
        taken = Rows(self.outcome, self.targets[rows], groups, times, duplicates, self.rows.related)
        dataset = Dataset.of(taken, self.coding, self.features.take(rows), self.weights[rows])
        return replace(dataset, is_judged=self.is_judged)

    @property
    def inputs(self) -> Doubles:
        return self.features.inputs

    @property
    def outcome(self) -> Outcome:
        return self.rows.outcome

    @property
    def targets(self) -> Array:
        return self.rows.targets

    @property
    def n_rows(self) -> int:
        return self.rows.n_rows

    @property
    def is_weighted(self) -> bool:
        """Whether the rows that count at all count differently."""
        return bool((self.weights[self.weights > 0] != 1).any())

    @cached_property
    def as_trained(self) -> tuple[Doubles, Doubles]:
        """As `Outcome.as_trained`."""
        return self.outcome.as_trained(self.targets, self.weights)

    @cached_property
    def null_prediction(self) -> Doubles:
        return self.outcome.null_prediction(self.targets, self.weights)

    def require_each_class(self) -> None:
        """A class with no weight can be neither learnt nor judged."""
        if self.outcome.is_categorical and len(absent := self.outcome.classes[self.class_weights == 0]):
            raise InputError(f"sample_weight is 0 for every row of the class {listing(absent)}")

    @cached_property
    def row_costs(self) -> Doubles | None:
        """As `Features.costs`."""
        return self.features.costs(self.outcome)

    def costs_of(self, rows: Integers) -> Doubles | None:
        return None if self.row_costs is None else self.row_costs[rows]

    @cached_property
    def class_weights(self) -> Array:
        """(n_classes,) the weight of each class's rows."""
        return np.bincount(self.targets, self.weights, len(self.outcome.classes))

    @property
    def n_inputs(self) -> int:
        return self.coding.n_inputs

    def inputs_of(self, kind: str) -> Inputs | None:
        """What a `Network` with these `inputs` sees; None for standard ones. A column of two values needs no curve."""
        if kind == "standard":
            return None

        def make() -> Inputs:
            gaps = [
                n - 1
                if kind == "curves" and code.levels is None and (n := self.features.n_distinct[j]) > 2
                else 0
                for j, code in enumerate(self.coding.columns)
            ]
            most = most_ramps(self.n_rows, sum(n > 8 for n in gaps))
            return Inputs.of(kind, self.coding, [min(n, most) for n in gaps])

        return self.features._derive(kind, make)
