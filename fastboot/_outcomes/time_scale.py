"""The scale of time on which hazards are constant within periods: the Kaplan-Meier cumulative hazard of all rows.

On it the overall hazard is 1 throughout, so a few periods follow any baseline, tied times included. It is the same for
every row, and so cannot rank them. Each fit learns its own level and shape on top of it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Array, Doubles, Flags

_EVENTS_PER_KNOT, _FEWEST_KNOTS, _MOST_KNOTS = 10, 4, 100
# So many events at one time are a step of the curve. Fewer may be tied by chance.
_HEAP = 3


@dataclass(frozen=True, eq=False)
class TimeScale:
    """At each of the rising `times`, the cumulative hazard steps from `before` to `after`. It is linear in between.

    The first time is 0, and the last is the end of follow-up.
    """

    times: Doubles
    before: Doubles
    after: Doubles

    @classmethod
    def of(cls, times: Doubles, has_event: Flags, weights: Doubles, horizon: float) -> TimeScale:
        """It is exact at the `horizon`. All rows have weight."""
        distinct, numbers = np.unique(times, return_inverse=True)
        at_risk = np.bincount(numbers, weights)[::-1].cumsum()[::-1]
        events, n_events = np.bincount(numbers, weights * has_event), np.bincount(numbers, has_event)
        # Where the last rows all have the event, half a row is taken to outlive them.
        survivors = np.maximum(
            at_risk - events, events / np.maximum(n_events, 1) / 2 * (at_risk - events < 1e-9 * at_risk)
        )
        totals = np.append(0, np.log1p(events / survivors).cumsum())
        n_knots = int(np.clip(n_events.sum() // _EVENTS_PER_KNOT, _FEWEST_KNOTS, _MOST_KNOTS))
        quantiles = np.quantile(times[has_event], np.arange(1, n_knots + 1) / n_knots, method="inverted_cdf")
        heaps = distinct[n_events >= _HEAP]
        knots = np.unique(
            np.r_[0, quantiles, heaps[: _MOST_KNOTS * (len(heaps) <= _MOST_KNOTS)], horizon, distinct[-1]]
        )
        before, after = (totals[distinct.searchsorted(knots, side)] for side in ("left", "right"))
        return cls(knots, np.where(np.isin(knots, np.append(heaps, 0)), before, after), after)

    @property
    def end(self) -> float:
        return float(self.times[-1])

    def at(self, times: Array) -> Doubles:
        """The cumulative hazard, with any step at these very times. It stays level after the end of follow-up."""
        last = np.minimum(self.times.searchsorted(times, "right"), len(self.times) - 1) - 1
        shares = (times - self.times[last]) / np.diff(self.times)[last]
        between = self.after[last] + shares * (self.before[last + 1] - self.after[last])
        return np.where(times >= self.end, self.after[-1], between)

    def of_rows(self, times: Doubles, has_event: Flags) -> Doubles:
        """As `at`. An event at a step lies within it, where it would on average if the tie were broken."""
        knots = np.minimum(self.times.searchsorted(times), len(self.times) - 1)
        steps = np.maximum(self.after - self.before, 1e-300)
        within = np.where(
            steps > 1e-6, self.before + 1 - steps / np.expm1(steps), (self.before + self.after) / 2
        )
        return np.where(has_event & (self.times[knots] == times), within[knots], self.at(times))
