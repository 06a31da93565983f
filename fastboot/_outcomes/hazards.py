"""Hazards that are constant within each of a few periods, for one cause of an event or for several.

Time is that of a `TimeScale`. `probabilities` (..., n_causes * n_periods + 1) are those of each cause's event in each
period in turn, and last that of outliving them all. They can be averaged, and imply constant hazards again.
NumPy is slow along a short last axis, so the work is done with the causes and periods first.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastboot._arrays import Array, Doubles, Indices, Integers
from fastboot._outcomes.recalibration import CalibrationFit

_MOST_PERIODS, _EVENTS_PER_PERIOD = 8, 5
# The root mean squares of a cause's terms: its level, and a trend and a bend over time. A weight decay holds back the
# effects on a smaller term more.
_TERM_SIZES = 1.0, 0.5, 0.25
# The expected events in one period. Beyond these, probabilities would underflow.
LEAST_EXPECTED, MOST_EXPECTED = 1e-15, 30.0


@dataclass(frozen=True, eq=False)
class Hazards:
    """edges: (n_periods + 1,) rising from 0. levels: (n_causes,) the logarithm of each cause's share of the events.

    basis: (n_periods, n_terms). A cause has an output for each term, and its log hazard is its level plus their sum.
    """

    edges: Doubles
    basis: Doubles
    levels: Doubles

    @classmethod
    def of(cls, times: Doubles, events: Integers, horizon: float, end: float) -> Hazards:
        """Periods hold equally many events, except that one ends at the `horizon`.

        The `times` of tied events must be the end of their step, so that no period ends within one.
        """
        of_events = np.sort(times[events > 0])
        n_periods = int(np.clip(len(of_events) // _EVENTS_PER_PERIOD, 1, _MOST_PERIODS))
        shares = np.arange(1, n_periods) / n_periods
        at_horizon = of_events.searchsorted(horizon, "right") / len(of_events)
        inner = np.quantile(of_events, shares[np.abs(shares - at_horizon) > 0.5 / n_periods])
        edges = np.unique(np.r_[0, inner, horizon, end])
        passed = of_events.searchsorted(edges, "right") / len(of_events)
        terms = np.polynomial.legendre.legvander(passed[1:] + passed[:-1] - 1, len(_TERM_SIZES) - 1)
        basis = (terms * np.sqrt(2 * np.arange(len(_TERM_SIZES)) + 1) * _TERM_SIZES)[:, : len(edges) - 1]
        counts = np.maximum(np.bincount(events)[1:], 0.5)
        return cls(edges, np.ascontiguousarray(basis), np.log(counts / counts.sum()))

    @property
    def n_causes(self) -> int:
        return len(self.levels)

    @property
    def n_periods(self) -> int:
        return len(self.basis)

    @property
    def n_terms(self) -> int:
        return self.basis.shape[1]

    @cached_property
    def widths(self) -> Doubles:
        return np.diff(self.edges)

    @cached_property
    def null_logs(self) -> Doubles:
        """(n_causes, n_periods) the logarithm of the expected events where all outputs are 0."""
        return self.levels[:, None] + np.log(self.widths)

    def log_ratios(self, outputs: Array) -> Doubles:
        """From (..., n_outputs) to (n_causes, n_periods, ...) log hazards, less the levels."""
        terms = np.array(outputs.reshape(-1, outputs.shape[-1]).T, np.float64, order="C")
        terms = terms.reshape(self.n_causes, self.n_terms, 1, -1)
        sums = sum(
            (self.basis[:, j, None] * terms[:, j] for j in range(1, self.n_terms)),
            self.basis[:, :1] * terms[:, 0],
        )
        return sums.reshape(*self.null_logs.shape, *outputs.shape[:-1])

    def nearest_outputs(self, log_ratios: Doubles) -> Doubles:
        """Undo `log_ratios`, by least squares."""
        outputs = np.einsum("jk,ck...->...cj", np.linalg.pinv(self.basis), log_ratios)
        return outputs.reshape(*outputs.shape[:-2], -1)

    def probabilities(self, log_ratios: Doubles) -> Doubles:
        logs = log_ratios.reshape(*self.null_logs.shape, -1) + self.null_logs[..., None]
        expected = np.exp(logs.clip(np.log(LEAST_EXPECTED), np.log(MOST_EXPECTED)))
        cells, alive = np.empty((self.null_logs.size + 1, logs.shape[-1])), np.ones(logs.shape[-1])
        for k in range(self.n_periods):
            total = sum(expected[1:, k], expected[0, k])
            capped = -np.minimum(total, MOST_EXPECTED)
            cells[k : -1 : self.n_periods] = expected[:, k] * (alive * np.expm1(capped) / -total)
            alive = alive * np.exp(capped)
        cells[-1] = alive
        return np.ascontiguousarray(cells.T).reshape(*log_ratios.shape[2:], -1)

    def _parts(self, probabilities: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """By cause and period (n_causes, n_periods, n); and (n_periods, n) survival to its end, and its hazard."""
        cells = np.ascontiguousarray(probabilities.reshape(-1, probabilities.shape[-1]).T)
        by_cause = cells[:-1].reshape(*self.null_logs.shape, -1)
        ended = np.maximum(sum(by_cause[1:], by_cause[0]), 1e-300)
        alive = np.maximum(np.vstack([cells[-1], ended[:0:-1]]).cumsum(axis=0)[::-1], 1e-300)
        return by_cause, alive, np.log1p(ended / alive)

    def implied_log_ratios(self, probabilities: Doubles) -> Doubles:
        """Undo `probabilities`."""
        by_cause, alive, totals = self._parts(probabilities)
        expected = np.maximum(by_cause * totals / (alive * np.expm1(totals)), LEAST_EXPECTED)
        return (np.log(expected) - self.null_logs[..., None]).reshape(
            *self.null_logs.shape, *probabilities.shape[:-1]
        )

    def places(self, times: Doubles) -> tuple[Indices, Doubles]:
        """The period of each time, which includes its end, and the share of it that has passed."""
        periods = (self.edges.searchsorted(times) - 1).clip(0, self.n_periods - 1)
        return periods, ((times - self.edges[periods]) / self.widths[periods]).clip(0, 1)

    def survival(self, probabilities: Doubles, times: Doubles) -> Doubles:
        """(..., n_times) the chance of no event of any cause."""
        (periods, shares), (_, _, totals) = self.places(times), self._parts(probabilities)
        earlier = np.vstack([0 * totals[0], totals[:-1].cumsum(axis=0)])
        curves = np.exp(-earlier[periods] - shares[:, None] * totals[periods])
        return np.ascontiguousarray(curves.T).reshape(*probabilities.shape[:-1], -1)

    def incidence(self, probabilities: Doubles, times: Doubles, cause: int = 1) -> Doubles:
        """(..., n_times) the cumulative incidence of one cause."""
        (periods, shares), (by_cause, _, totals) = self.places(times), self._parts(probabilities)
        own = by_cause[cause - 1]
        earlier = np.vstack([0 * own[0], own[:-1].cumsum(axis=0)])
        passed = np.expm1(totals[periods] * -shares[:, None]) / np.expm1(-totals)[periods]
        curves = earlier[periods] + own[periods] * passed
        return np.ascontiguousarray(np.minimum(curves, 1).T).reshape(*probabilities.shape[:-1], -1)

    def likelihoods(self, probabilities: Doubles, times: Doubles, events: Integers) -> Doubles:
        """(n_rows,) survival to each row's time, times its event's hazard in events per period."""
        (periods, shares), (by_cause, alive, totals) = self.places(times), self._parts(probabilities)
        rows = np.arange(len(times))
        hazard, at_end = totals[periods, rows], alive[periods, rows]
        of_cause = by_cause[np.maximum(events - 1, 0), periods, rows] / (at_end * np.expm1(hazard))
        return at_end * np.exp(hazard * (1 - shares)) * np.where(events > 0, hazard * of_cause, 1)

    def occurrences(self, times: Doubles, events: Integers) -> tuple[Doubles, Doubles]:
        """(n_causes, n_periods, n_rows) each row's events, and those that are expected where all outputs are 0."""
        periods, shares = self.places(times)
        numbers = np.arange(self.n_periods)[:, None]
        observed = (events == np.arange(1, self.n_causes + 1)[:, None, None]) & (periods == numbers)
        return observed.astype(np.float64), np.exp(self.null_logs)[..., None] * (
            periods + shares - numbers
        ).clip(0, 1)


class HazardCalibration(CalibrationFit):
    """A Poisson regression of each period's events on its log hazard. The intercepts are those of the outputs."""

    def __init__(self, hazards: Hazards, exposures: Doubles, *arguments: Any) -> None:
        self._hazards, self._exposures = hazards, exposures
        self._design = np.kron(np.eye(hazards.n_causes), hazards.basis).astype(np.float64)
        super().__init__(*arguments)

    def _inverse_link(self, outputs: Doubles) -> Doubles:
        return np.exp(outputs.clip(-100, 100))

    def _row_losses(self, means: Doubles) -> Doubles:
        return (self._exposures * means - self._targets * np.log(means)).sum(axis=0)

    def _residuals(self, means: Doubles, rows: Indices | slice) -> Doubles:
        return self._targets[:, rows] - self._exposures[:, rows] * means

    def _working_terms(
        self, means: Doubles, rows: Indices | slice, covariate: Doubles, residuals: Doubles
    ) -> tuple[Doubles, Doubles, Doubles, Doubles]:
        variances = self._weights[rows] * self._exposures[:, rows] * means
        return variances, covariate, residuals, np.diag(variances.sum(axis=1))

    def _set_pivots(self) -> None:
        """Rows count by their expected events, and the pivots must be a curve that the outputs can follow."""
        variances = self._weights * self._exposures * self._inverse_link(self._outputs)
        information = self._gathered(self._gathered(np.diag(variances.sum(axis=1))).T)
        sums = self._gathered((variances * self._outputs).sum(axis=1, keepdims=True))
        self._pivots = np.linalg.solve(information + 1e-9 * np.eye(len(sums)), sums)
        self._centred = self._outputs - self._spread(self._pivots)

    def _as_predictions(self, means: Doubles) -> Doubles:
        return self._hazards.probabilities(np.log(means).reshape(*self._hazards.null_logs.shape, -1))
