"""A plan is the resamples of one table. It computes any of them from its number, so that none need be stored."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Flags, Indices
from fastboot._data import require_memory

RowLists = NDArray[np.int32] | list[NDArray[np.int32]]


@dataclass(frozen=True, eq=False)
class Plan(ABC):
    """The resamples of one table. Each depends only on the seed and its own number.

    changes_mix: whether classes are drawn out of proportion on purpose, so that probabilities need correcting.
    n_folds: the resamples come in runs of this many, within which no row is held out twice.
    """

    n_resamples: int
    n_rows: int
    changes_mix: bool = field(default=False, kw_only=True)
    n_folds: int = field(default=1, kw_only=True)

    @property
    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What decides its resamples, beside the data and the seed. Checkpoints store it, so it must not change."""

    @abstractmethod
    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        """How often each row is drawn: (stop - start, n_rows), in C order."""

    def held_out(self, start: int, stop: int) -> Flags:
        """Which rows test each resample: (stop - start, n_rows). A row may be neither drawn nor held out."""
        return self.counts(start, stop) == 0

    def reference_counts(self, start: int, stop: int) -> NDArray[np.int32]:
        """If it `changes_mix`, counts (stop - start or 1, n_rows) with the mix that probabilities are corrected to."""
        return np.ones((1, self.n_rows), dtype=np.int32)

    def split(self) -> Iterator[tuple[Indices, Indices]]:
        for b in range(self.n_resamples):
            drawn = np.repeat(np.arange(self.n_rows), self.counts(b, b + 1)[0])
            yield drawn, np.flatnonzero(self.held_out(b, b + 1)[0])

    def indices(self) -> RowLists:
        self._require_memory(self.n_rows)
        rows = np.arange(self.n_rows, dtype=np.int32)
        drawn = [np.repeat(rows, self.counts(b, b + 1)[0]) for b in range(self.n_resamples)]
        return np.stack(drawn) if len(set(map(len, drawn))) == 1 else drawn

    def _require_memory(self, n_draws: int) -> None:
        require_memory(4 * self.n_resamples * n_draws, f"the row numbers of {self.n_resamples:,} resamples")


@dataclass(frozen=True, eq=False)
class AllRows(Plan):
    """Every row once, and none held out."""

    @property
    def settings(self) -> dict[str, Any]:
        return {"kind": "all rows"}

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        return np.ones((stop - start, self.n_rows), dtype=np.int32)
