"""Reading a file's arrays, each with a check of its type and shape."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastboot._arrays import Array
from fastboot.exceptions import InputError

Arrays = dict[str, Array]


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise InputError(fault)


@dataclass(frozen=True)
class Checked:
    """Hands out arrays of the expected type and shape, and knows which have not been asked for."""

    read: Callable[[str], Array]
    unread: set[str]
    prefix: str = ""

    def within(self, prefix: str) -> Checked:
        return replace(self, prefix=prefix)

    def array(self, name: str, dtype: type | None, *shape: int | None) -> Array:
        """None stands for any type or size."""
        array = self.read(name := self.prefix + name)
        self.unread.discard(name)
        require(dtype is None or array.dtype == dtype, f"{name!r} has the wrong type, {array.dtype}")
        require(
            array.ndim == len(shape)
            and all(size in (None, got) for size, got in zip(shape, array.shape, strict=True)),
            f"{name!r} has the wrong shape, {array.shape}",
        )
        return np.ascontiguousarray(array)

    def finite(self, name: str, dtype: type, *shape: int | None) -> Array:
        array = self.array(name, dtype, *shape)
        require(np.isfinite(array).all(), f"{self.prefix + name!r} holds a value that is not finite")
        return array
