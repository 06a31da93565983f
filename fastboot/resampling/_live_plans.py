"""A guard against scoring fits on rows that they were trained on.

A user who trains with ``fit_networks(..., resampling=scheme, rng=7)`` and then takes the held-out rows from
``scheme.split(X, y)`` gets the resamples of seed 0, and so scores that are far too good. To warn of that, the plan of
each `Fits` is remembered for as long as it is alive.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fastboot._arrays import Array, first_field
from fastboot._data import Rows
from fastboot._faults import warn
from fastboot.exceptions import FastbootWarning
from fastboot.resampling._plan import Plan


class _DefaultSeed(int):
    """Tells the default seed from a 0 that the user chose."""


DEFAULT_SEED = _DefaultSeed(0)


class _Origin(NamedTuple):
    scheme: str
    targets: Array
    seed: int


_origins = WeakKeyDictionary[Plan, _Origin]()


def register_plan(scheme: Any, plan: Plan, rows: Rows, seed: int) -> None:
    """Remember that `plan` is that of some fits."""
    _origins[plan] = _Origin(repr(scheme), first_field(rows.targets), seed)


def warn_if_fits_differ(scheme: Any, plan: Plan, targets: Array | None, rng: Any) -> None:
    """Warn if this scheme has made fits on these rows, and `plan` has the resamples of none of them."""
    if rng is not DEFAULT_SEED:
        return
    # `keyrefs` is a snapshot, since another thread may add to the dictionary.
    alive = [live for reference in _origins.keyrefs() if (live := reference()) is not None]
    on_same_rows = [
        live
        for live in alive
        if (_origins[live].scheme, live.n_rows) == (repr(scheme), plan.n_rows)
        and (targets is None or np.array_equal(_origins[live].targets, first_field(targets)))
    ]
    agreements = [np.array_equal(live.counts(0, 1), plan.counts(0, 1)) for live in on_same_rows]
    if agreements and not any(agreements):
        seed = _origins[on_same_rows[-1]].seed
        cause = f"rng={seed}" if seed else "groups, duplicates kept together, or strata of y"
        warn(
            f"these are not the resamples of the fits that {scheme!r} made on these rows, which had {cause}. Use "
            "fits.score, fits.held_out or fits.split() for those; to mean other resamples, give rng= here",
            FastbootWarning,
        )
