"""Proportional hazards: from the logarithms of hazard ratios, and a baseline, to the risk by the horizon."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastboot._arrays import Doubles
from fastboot._outcomes import Survival


@dataclass(frozen=True, eq=False)
class Baseline:
    """The cumulative `hazards` (n_times, n_causes) of the reference row, at rising `times` that include the horizon."""

    times: Doubles
    hazards: Doubles
    horizon: float

    @classmethod
    def of(cls, outcome: Survival, outputs: Doubles) -> Baseline:
        """From the reference row's `outputs`, at about the end of each period, within which no hazard changes."""
        scale, hazards = outcome.scale, outcome.hazards
        steps = np.column_stack([scale.before, scale.after]).ravel()
        ends = np.interp(hazards.edges[1:-1], steps, scale.times.repeat(2))
        ends = np.delete(ends, np.flatnonzero(hazards.edges[1:-1] == scale.at(np.array([outcome.horizon]))))
        rounded = [float(f"{time:.3g}") for time in ends]
        times = np.unique([*(time for time in rounded if time < scale.end), outcome.horizon, scale.end])
        periods, shares = hazards.places(scale.at(times))
        passed = ((periods + shares)[:, None] - np.arange(hazards.n_periods)).clip(0, 1)
        totals = passed @ np.exp(hazards.log_ratios(outputs) + hazards.null_logs).T
        return cls(times, np.array([[float(f"{x:.6g}") for x in row] for row in totals]), outcome.horizon)

    @property
    def at_horizon(self) -> Doubles:
        return self.hazards[self.times.searchsorted(self.horizon)]

    def risks(self, totals: Doubles) -> Doubles:
        """(n_rows,) of the first cause by the horizon, from the log hazard ratios (n_rows, n_causes)."""
        ratios, risks, survival = np.exp(totals.clip(-300, 300)), np.zeros(len(totals)), np.ones(len(totals))
        for rises in np.diff(self.hazards[self.times <= self.horizon], axis=0, prepend=0):
            of_any = np.maximum(ratios @ rises, 1e-300)
            risks += survival * -np.expm1(-of_any) * ratios[:, 0] * rises[0] / of_any
            survival *= np.exp(-of_any)
        return risks

    def total_at(self, risk: float) -> float | None:
        """That at which the risk by the horizon is `risk`. Where events compete, no one total decides it."""
        if self.hazards.shape[1] > 1 or not (0 < risk < 1 and self.at_horizon[0]):
            return None
        return float(np.log(-np.log1p(-risk) / self.at_horizon[0]))
