"""The array types that recur, each named once."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Integers = NDArray[np.integer]
Doubles = NDArray[np.float64]
Weights = NDArray[np.float32]
# How often each row was drawn, as the kernels take it.
Counts = NDArray[np.int32]
# Positions in another array.
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


class Stacked:
    """A dataclass whose arrays, and those of its `Stacked` fields, have a row for each network or resample."""

    @property
    def arrays(self) -> dict[str, Array]:
        found: dict[str, Array] = {}
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray | Stacked):
                found |= value.arrays if isinstance(value, Stacked) else {name: value}
        return found

    def with_arrays(self, arrays: Mapping[str, Array]) -> Self:
        fields = {
            name: value.with_arrays(arrays) if isinstance(value, Stacked) else arrays[name]
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray | Stacked)
        }
        return dataclasses.replace(self, **fields)  # type: ignore[type-var]

    def followed_by(self, other: Self) -> Self:
        later = other.arrays
        return self.with_arrays(
            {name: np.concatenate([array, later[name]]) for name, array in self.arrays.items()}
        )

    def __getitem__(self, which: slice | list[int] | Array) -> Self:
        return self.with_arrays({name: array[which] for name, array in self.arrays.items()})
