"""The horizon where rows are judged in order of time: those that entered a study later were followed for less long."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import ROUND_DOWN, Context

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Flags
from fastboot._outcomes import FEW_AT_HORIZON, Outcome, Survival, usual_horizon
from fastboot.exceptions import InputError


def _later_half(targets: Array, times: NDArray[np.int32], weights: Doubles) -> Array:
    """The targets that a rolling origin holds out."""
    share_before = np.bincount(times).cumsum()[:-1] / len(times)
    return targets[(times > np.abs(share_before - 0.5).argmin()) & (weights > 0)]


def _n_followed(targets: Array, horizon: float) -> int:
    return int(np.count_nonzero(targets["time"] >= horizon))


def horizon_for_later_rows(
    outcome: Survival, targets: Array, times: NDArray[np.int32], weights: Doubles
) -> float:
    """The default horizon, or an earlier one if few of the later rows are followed so far."""
    later = _later_half(targets, times, weights)
    of_events = later["time"][later["event"] == 1]
    if _n_followed(later, outcome.horizon) >= FEW_AT_HORIZON or not of_events.any():
        return outcome.horizon
    return min(usual_horizon(of_events), outcome.horizon)


def later_follow_up_warnings(
    outcome: Outcome, targets: Array, times: NDArray[np.int32] | None, weights: Doubles
) -> Iterator[str]:
    if times is None or not isinstance(outcome, Survival):
        return
    later = _later_half(targets, times, weights)
    n_followed = _n_followed(later, outcome.horizon)
    if 0 < n_followed < FEW_AT_HORIZON <= min(_n_followed(targets, outcome.horizon), len(later)):
        yield (
            f"only {n_followed} of the later rows, which are held out, are followed to the horizon, so the scores are "
            "rough; an earlier horizon makes them firmer"
        )


def reach_horizon(outcome: Outcome, targets: Array) -> bool:
    """Whether these rows can be scored at all, as far as their follow-up goes."""
    return not isinstance(outcome, Survival) or _n_followed(targets, outcome.horizon) > 0


def require_later_follow_up(outcome: Outcome, targets: Array, is_held_out: Flags) -> None:
    if not is_held_out.any() or reach_horizon(outcome, targets[is_held_out]):
        return
    assert isinstance(outcome, Survival)
    # Rounded down, so that it works as it is printed.
    longest = float(Context(4, ROUND_DOWN).create_decimal(str(targets["time"][is_held_out].max())))
    raise InputError(
        f"by time, the later rows, which are held out, are not followed to the horizon of {outcome.horizon:g}; the "
        f"longest horizon that works is {longest:g}. Give that or, for firmer scores, an earlier one, or leave out "
        "time (--time) to judge on rows of all dates"
    )
