"""Rolling-origin evaluation: each fit is judged on later rows than it was trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Flags, Indices
from fastboot._checks import listing
from fastboot._data import Rows
from fastboot.exceptions import InputError
from fastboot.resampling._plan import Plan
from fastboot.resampling._scheme import Scheme

_N_FOLDS = 8


@dataclass(frozen=True, eq=False)
class RollingOriginFolds(Plan):
    """Resample b holds out the `times` from `edges[b + 1]` up to `edges[b]`, and draws those before.

    The latest come first, as a search uses only the first resamples, and those are most like the delivered model.
    A group that has a held-out row gives no row to train on.
    """

    times: NDArray[np.int32]
    edges: Indices
    groups: NDArray[np.int32] | None

    @property
    def settings(self) -> dict[str, Any]:
        return {"kind": "forward", "times": self.times, "edges": self.edges}

    def held_out(self, start: int, stop: int) -> Flags:
        edges = self.edges[start : stop + 1, None]
        return (self.times >= edges[1:]) & (self.times < edges[:-1])

    def counts(self, start: int, stop: int) -> NDArray[np.int32]:
        drawn = self.times < self.edges[start + 1 : stop + 1, None]
        if self.groups is not None:
            for is_drawn, held_out in zip(drawn, self.held_out(start, stop), strict=True):
                is_drawn &= ~np.isin(self.groups, self.groups[held_out])
        return drawn.astype(np.int32)


@dataclass(frozen=True, repr=False)
class RollingOrigin(Scheme):
    """The later half of the rows in up to 8 runs of whole times, each judged by a fit to all rows before it."""

    def __repr__(self) -> str:
        return "the later half in time, each part by a fit to the rows before it"

    def _plan(self, rows: Rows, seed: int) -> Plan:
        assert rows.times is not None
        share_before = np.bincount(rows.times).cumsum()[:-1] / rows.n_rows
        wanted = 0.5 + np.arange(_N_FOLDS) / (2 * _N_FOLDS)
        starts = np.unique([1 + np.abs(share_before - share).argmin() for share in wanted])
        edges, n_folds = np.append(starts, len(share_before) + 1)[::-1], len(starts)
        plan = RollingOriginFolds(n_folds, rows.n_rows, rows.times, edges, rows.groups, n_folds=n_folds)
        for number in range(n_folds):
            _require_enough(rows, rows.targets[plan.counts(number, number + 1)[0] > 0])
        return plan


def _require_enough(rows: Rows, drawn: Array) -> None:
    if not len(drawn):
        raise InputError(
            "with both time and groups, a fit may train only on groups that it is not judged on, which leaves no "
            "rows; leave out groups to judge on later rows of the same groups"
        )
    if rows.outcome.is_categorical and (drawn == drawn[0]).all():
        raise InputError(
            f"by time, the {len(drawn):,} earliest rows are all {listing(rows.outcome.decode(drawn[:1]))}, so nothing "
            "can be learnt from them; is the time known before the target is?"
        )
