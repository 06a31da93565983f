"""The plans of the `Fits` that are alive, so that a scheme can tell when it is about to give other resamples."""

from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fastboot._data import Rows
from fastboot._faults import warn
from fastboot.exceptions import FastbootWarning

if TYPE_CHECKING:
    from fastboot.resampling._scheme import Plan


class _Unstated(int):
    """The default seed, told apart from a 0 that the user chose."""


UNSTATED_SEED = _Unstated(0)


class _Use(NamedTuple):
    scheme: str
    rows: Rows
    seed: int


_uses: "WeakKeyDictionary[Plan, _Use]" = WeakKeyDictionary()


def note_use(scheme: Any, plan: "Plan", rows: Rows, seed: int) -> None:
    _uses[plan] = _Use(repr(scheme), rows, seed)


def check_agreement(scheme: Any, plan: "Plan", rows: Rows, rng: Any, has_targets: bool = True) -> None:
    """Warn if this scheme has made fits on these rows, and `plan` has the resamples of none of them."""
    if rng is not UNSTATED_SEED:
        return
    # A list of the references, since another thread may add to them.
    alive = [(one, _uses[one]) for one in (ref() for ref in _uses.keyrefs()) if one is not None]
    alike = [
        (one, use)
        for one, use in alive
        if (use.scheme, one.n_rows) == (repr(scheme), plan.n_rows)
        and (not has_targets or np.array_equal(use.rows.targets, rows.targets))
    ]
    if alike and not any(np.array_equal(one.counts(0, 1), plan.counts(0, 1)) for one, _ in alike):
        use = alike[-1][1]
        cause = f"rng={use.seed}" if use.seed else "groups, copies kept together, or strata of y"
        warn(
            f"these are not the resamples of the fits that {scheme!r} made on these rows, which had {cause}. Use "
            "fits.score, fits.held_out or fits.split() for those; to mean other resamples, give rng= here",
            FastbootWarning,
        )
