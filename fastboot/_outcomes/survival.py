"""A censored time to an event, with any competing events, and a decision on the risk at a horizon.

Targets are records of a `time`, its `event` (0 if it is censored) and the row's `stratum` of censoring. Predictions are
the probabilities of `Hazards`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Indices, Integers, VectorLike
from fastboot._checks import real_number
from fastboot._npz import Checked, require
from fastboot._outcomes.classification import Classification
from fastboot._outcomes.costs import Costs, cost_matrix
from fastboot._outcomes.decision import Decision
from fastboot._outcomes.event_words import names_censoring
from fastboot._outcomes.events import MOST_CAUSES, EventCodes, coding_warnings, competing_labels, read_events
from fastboot._outcomes.follow_up import Surv, as_days, as_surv
from fastboot._outcomes.hazards import HazardCalibration, Hazards
from fastboot._outcomes.horizon import (
    FEW_AT_HORIZON,
    Horizon,
    default_horizon,
    read_horizon,
    require_event_free,
    require_follow_up,
)
from fastboot._outcomes.logits import logits_of
from fastboot._outcomes.new_events import read_new_events
from fastboot._outcomes.outcome import MeasureUse, Outcome, Wording
from fastboot._outcomes.recalibration import CalibrationFit, Prior, Recalibration
from fastboot._outcomes.time_scale import TimeScale
from fastboot._text import Serious
from fastboot.exceptions import InputError

_RECORD = [("time", np.float64), ("event", np.int32), ("stratum", np.int32)]
_REPORTED = (
    "c_index",
    "uno_c",
    "auc",
    "brier",
    "integrated_brier",
    "observed_over_expected",
    "calibration_slope",
)


def _records(times: Doubles, events: Integers) -> Array:
    targets = np.zeros(len(times), _RECORD)
    targets["time"], targets["event"] = times, events
    return targets


def _days(y: Surv, origin: float | None) -> Doubles:
    days = as_days(y["time"])
    if not y._holds_dates:
        return days
    if origin is None:
        raise InputError(
            f"{y._time_name} holds dates, but the model's times were none; give Surv each row's start="
        )
    if len(early := np.flatnonzero(days < origin)):
        raise InputError(
            f"{y._time_name} is before the start of follow-up in row {early[0]} (counting from 0)"
        )
    return days - origin


@dataclass(frozen=True, eq=False)
class Survival(Outcome):
    """The `decision` is between 0 and 1, for whether the event has happened by the `horizon`.

    origin: if times were given as dates, the first of them, in days from 1970.
    in_days: whether they were dates or durations. The unit of plain numbers is not known.
    is_named_for_censoring: whether the events' column had a name such as "censored".
    """

    decision: Decision = field()
    horizon: float
    scale: TimeScale
    hazards: Hazards
    event_codes: EventCodes
    origin: float | None = None
    in_days: bool = False
    is_named_for_censoring: bool = False

    task = "survival"
    measured_as = frozenset({"survival", "classification"})
    is_categorical = is_standardised = False
    link, loss = "hazard", "hazard"
    words = Wording(
        noun="a time to an event",
        prediction="risk",
        null_model="the overall risk",
        loss="negative log-likelihood",
        agreement="Calibration",
        agreement_question="Can I believe its risks?",
        ratio="hazard ratio",
    )
    plots = ("kaplan_meier", "roc_curve", "decision_curve", "calibration_curve")
    skill = ("c_index", 0.5)
    is_noisy = True

    @classmethod
    def read(
        cls,
        values: Array,
        horizon: Horizon = None,
        costs: Costs = None,
        positive: Any = None,
        weights: Doubles | None = None,
    ) -> tuple[Self, Array]:
        y = as_surv(values)
        origin = float(as_days(y["time"]).min()) if y._holds_dates else None
        events, codes = read_events(y._event_name, y["event"], positive)
        targets, weights = _records(_days(y, origin), events), np.ones(len(y)) if weights is None else weights
        counted, weights = targets[weights > 0], weights[weights > 0]
        times, events = counted["time"], counted["event"]
        if not (events == 1).any():
            why = "the event is 1, and every row is censored" + " or has a competing event" * bool(
                events.any()
            )
            raise InputError(f"{y._event_name} has no events: {why}")
        if not times.any():
            raise InputError(f"{y._time_name} is 0 in every row, so there is no follow-up")
        if horizon is None:
            horizon = default_horizon(times, events)
        horizon = real_number("horizon", read_horizon(horizon, origin, y._in_days), above=0)
        require_follow_up(counted, horizon, y._time_name)
        if horizon < (first := times[events == 1].min()):
            raise InputError(
                f"there are no events by the horizon of {horizon:g}, as the first is at {first:g} in {y._time_name}; "
                "give a later horizon, in the same unit"
            )
        require_event_free(times, events, horizon, y._time_name)
        scale = TimeScale.of(times, events > 0, weights, horizon)
        at_horizon, end = scale.at(np.array([horizon, scale.end]))
        hazards = Hazards.of(scale.at(times), events, at_horizon, end)
        if isinstance(costs, Mapping):
            words = {label: int(code == 1) for label, code in codes.items() if not label.isdigit()}
            costs = {words.get(key, key): cost for key, cost in costs.items()}
        decision = Decision(np.arange(2), cost_matrix(costs, np.arange(2)), 1)
        about_y = origin, y._in_days, names_censoring(y._event_name)
        return cls(decision, horizon, scale, hazards, codes, *about_y), targets

    def encode(self, y: VectorLike, n_rows: int, exposure: VectorLike | None = None) -> Array:
        return self.read_new(y, n_rows)[0]

    def read_new(self, y: VectorLike, n_rows: int, positive: Any = None) -> tuple[Array, tuple[str, ...]]:
        """As `encode`, with warnings. `positive` names the event, if these rows are not coded as in training."""
        given = as_surv(y, n_rows)
        events, warnings = read_new_events(
            given._event_name, given["event"], self.event_codes, self.is_named_for_censoring, positive
        )
        if given._in_days and not self.in_days:
            unit = (
                "but the model's times were plain numbers. If those were not days, give numbers in their unit"
            )
            warnings += (Serious(f"{given._time_name} is in days, {unit}"),)
        return _records(_days(given, self.origin), events), warnings

    def decode(self, targets: Array) -> Array:
        """The events, by which a splitter may stratify."""
        return targets["event"]

    def warnings(self, targets: Array) -> Iterator[str]:
        yield from coding_warnings(self.event_codes)
        if self.origin is not None:
            first = np.datetime64(int(self.origin), "D")
            yield Serious(
                f"the times are dates, and were counted in days from the first, {first}. If the rows began at "
                "different dates, give those as Surv's start= (--start)"
            )
        n_followed = np.count_nonzero(targets["time"] >= self.horizon)
        if n_followed < FEW_AT_HORIZON and (targets["event"][targets["time"] < self.horizon] == 0).any():
            yield f"only {n_followed} of the rows are followed to the horizon, so its risks and scores are rough"
        if (n_events := int(self.strata(targets).sum())) < FEW_AT_HORIZON:
            yield f"with only {n_events} of the events by the horizon, scores are rough and may be optimistic"

    def at_horizon(self, horizon: Horizon) -> Self:
        """The same fits, judged at another time."""
        return (
            self
            if horizon is None
            else replace(self, horizon=float(self.within_follow_up("horizon", [horizon])[0]))
        )

    def within_follow_up(self, name: str, times: Any) -> Doubles:
        found = np.array(
            [
                read_horizon(time, self.origin, self.in_days, name)
                for time in (np.ravel(times) if np.ndim(times) != 1 else times)
            ]
        )
        if found.max(initial=0) > self.scale.end:
            raise InputError(
                f"{name} reaches {found.max():g}, which is beyond follow-up: the rows of training end at "
                f"{self.scale.end:g}, and say nothing of later times"
            )
        return found

    def rows_by_class(self, targets: Array) -> dict[Any, int]:
        """By whether they are known to have had the event by the horizon."""
        return self.decision.by_label(np.bincount(self.strata(targets), minlength=2))

    def screened(self, targets: Array) -> Doubles:
        """Log-rank scores: the event, less the cumulative hazard. Censoring does not move their mean."""
        return (targets["event"] == 1) - np.exp(self.hazards.levels[0]) * self._times(targets)

    def observed(self, targets: Array) -> Doubles:
        return self.screened(targets)

    def parts(self, targets: Array) -> list[tuple[Array, bool]]:
        return [(targets["time"], False), (np.ascontiguousarray(targets["event"]), True)]

    def as_trained(self, targets: Array, weights: Doubles) -> tuple[Doubles, Doubles]:
        """As src_c/losses/hazard.pxi reads them. An event stays within its period when it is rounded to float32."""
        periods, shares = self.hazards.places(self._times(targets))
        shares = np.where(targets["event"] > 0, np.maximum(shares, 1e-3), shares)
        return periods + shares + (self.hazards.n_periods + 1) * targets["event"], weights

    def _times(self, targets: Array) -> Doubles:
        return self.scale.of_rows(targets["time"], targets["event"] > 0)

    def strata(self, targets: Array) -> NDArray[np.int32]:
        return ((targets["event"] == 1) & (targets["time"] <= self.horizon)).astype(np.int32)

    def group_strata(self, targets: Array, groups: Integers) -> Indices:
        """By whether each has the event by the horizon, else a later one, else a competing one, or none."""
        kinds = np.select([self.strata(targets) > 0, targets["event"] == 1, targets["event"] > 1], [3, 2, 1])
        strata = np.zeros(int(groups.max()) + 1, np.intp)
        np.maximum.at(strata, groups, kinds)
        # A stratum of one group would be drawn every time, and never held out.
        return np.where(np.bincount(strata)[strata] > 1, strata, np.bincount(strata).argmax())

    @property
    def n_outputs(self) -> int:
        return self.hazards.n_causes * self.hazards.n_terms

    @property
    def n_logits(self) -> int:
        return 1

    @property
    def effect_signs(self) -> NDArray[np.int8]:
        """The risk rises with its own cause's level, and falls with those of competing ones."""
        signs = np.zeros((self.hazards.n_causes, self.hazards.n_terms), np.int8)
        signs[0, 0], signs[1:, 0] = 1, -1
        return signs.ravel()

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        return (self.hazards.null_logs.size + 1,)

    def predictions(self, outputs: Array) -> Doubles:
        return self.hazards.probabilities(self.hazards.log_ratios(outputs))

    def outputs(self, predictions: Doubles) -> Doubles:
        """The nearest ones: an average of fits need not be as smooth in time as each."""
        return self.hazards.nearest_outputs(self.hazards.implied_log_ratios(predictions))

    def survival(self, predictions: Doubles, times: Doubles) -> Doubles:
        return self.hazards.survival(predictions, self.scale.at(times))

    def risks(self, predictions: Doubles, times: Doubles, cause: int = 1) -> Doubles:
        return self.hazards.incidence(predictions, self.scale.at(times), cause)

    @cached_property
    def n_periods_to_horizon(self) -> int | None:
        """None if the horizon is no period's end, as it is in training."""
        [period], [share] = self.hazards.places(self.scale.at(np.array([self.horizon])))
        return int(period) + 1 if share == 1 else None

    def headline(self, predictions: Doubles) -> Doubles:
        """The risk at the horizon."""
        if (n_periods := self.n_periods_to_horizon) is None:
            return self.risks(predictions, np.array([self.horizon]))[..., 0]
        return np.minimum(sum((predictions[..., k] for k in range(1, n_periods)), predictions[..., 0]), 1)

    @property
    def of_horizon_alone(self) -> Self:
        """With one period, which ends at the horizon. Its predictions are a risk, and 1 less that."""
        ends = np.array([0.0, 1.0])
        return replace(
            self,
            scale=TimeScale(self.horizon * ends, ends, ends),
            hazards=Hazards(ends, np.ones((1, 1)), np.zeros(1)),
        )

    def probabilities(self, predictions: Doubles) -> Doubles:
        risks = self.headline(predictions)
        return np.stack([1 - risks, risks], axis=-1)

    def reported(self, predictions: Doubles, targets: Array) -> Doubles:
        return self.probabilities(predictions)

    def logits(self, outputs: Array) -> Doubles:
        return logits_of(self.probabilities(self.predictions(outputs)))

    def loss_inputs(self, predictions: Doubles, targets: Array) -> Doubles:
        """Each row's likelihood."""
        # Rows that are judged may have causes that training did not.
        events = np.where(targets["event"] > self.hazards.n_causes, 0, targets["event"])
        return self.hazards.likelihoods(predictions, self._times(targets), events)

    def row_losses(self, loss_inputs: Doubles, targets: Array) -> Doubles:
        return -np.log(np.maximum(loss_inputs, 1e-12))

    def null_prediction(self, targets: Array, weights: Doubles) -> Doubles:
        """Occurrences over exposure in each period, which is as good as Kaplan-Meier's or Aalen-Johansen's estimate."""
        weights = weights / weights[weights > 0].mean()
        observed, expected = (
            (cells * weights).sum(axis=2)
            for cells in self.hazards.occurrences(self._times(targets), targets["event"])
        )
        return self.hazards.probabilities(np.log((observed + 0.1) / (expected + 0.1)))

    def dispersion(self, targets: Array, weights: Doubles) -> float:
        return float(weights.sum() / max(weights[targets["event"] > 0].sum(), 1e-300))

    def fit_recalibration(
        self,
        predictions: Doubles,
        targets: Array,
        weights: Doubles,
        units: Integers,
        prior: Prior,
        log_slope_so_far: float = 0.0,
    ) -> CalibrationFit:
        observed, expected = self.hazards.occurrences(self._times(targets), targets["event"])
        exposures, logs, events = (
            cells.reshape(-1, len(targets))
            for cells in (expected, self.hazards.implied_log_ratios(predictions), observed)
        )
        return HazardCalibration(
            self.hazards, exposures, logs, events, weights, units, prior, log_slope_so_far
        )

    def recalibrated(self, predictions: Doubles, recalibration: Recalibration) -> Doubles:
        logs = recalibration.slope * self.hazards.implied_log_ratios(predictions)
        return self.hazards.probabilities(logs + self.hazards.log_ratios(recalibration.intercepts)[..., None])

    @property
    def default_measures(self) -> Mapping[MeasureUse, tuple[str, ...]]:
        cost = () if self.decision.has_equal_costs else ("cost",)
        return {
            "tune": (*cost, "brier"),
            "assess": (*cost, "c_index", "brier"),
            "study": (*cost, "c_index"),
            "loss": ("integrated_brier",),
            "headline": ("c_index", "auc", "brier"),
            "report": (*cost, *_REPORTED),
        }

    @property
    def prediction_name(self) -> str:
        return f"risk by time {self.horizon:g}"

    @property
    def summary(self) -> str:
        labels = competing_labels(self.event_codes)
        competing = f", allowing for competing events ({labels})" * bool(labels)
        return f"risk of the event by time {self.horizon:g}{competing}"

    def stored(self) -> tuple[dict[str, Any], dict[str, Array]]:
        fields, arrays = Classification(self.decision).stored()
        fields |= {"horizon": self.horizon, "event_codes": dict(self.event_codes), "origin": self.origin}
        fields |= {"in_days": self.in_days, "is_named_for_censoring": self.is_named_for_censoring}
        arrays |= {"time_scale": np.array([self.scale.times, self.scale.before, self.scale.after])}
        return fields, arrays | {
            "periods": self.hazards.edges,
            "basis": self.hazards.basis,
            "causes": self.hazards.levels,
        }

    @classmethod
    def from_stored(cls, fields: Mapping[str, Any], arrays: Checked, version: int) -> Self:
        decision = Classification.from_stored(fields, arrays, version).decision
        require(decision.classes.tolist() == [0, 1] and decision.positive == 1, "its classes are not 0 and 1")
        scale = TimeScale(*arrays.finite("time_scale", np.float64, 3, None))
        is_rising = (np.diff(scale.times) > 0).all() and (
            np.diff(np.c_[scale.before, scale.after].ravel()) >= 0
        ).all()
        require(
            len(scale.times) > 1 and scale.times[0] == scale.before[0] == 0 and is_rising,
            "its time scale is not valid",
        )
        basis, levels = (
            arrays.finite("basis", np.float64, None, None),
            arrays.finite("causes", np.float64, None),
        )
        edges = arrays.finite("periods", np.float64, len(basis) + 1)
        require(
            basis.size and (basis[:, 0] == 1).all() and 0 < len(levels) <= MOST_CAUSES,
            "its hazards are not valid",
        )
        require(edges[0] == 0 and (np.diff(edges) > 0).all(), "its periods are not valid")
        horizon, codes = fields["horizon"], fields["event_codes"]
        require(horizon and 0 < horizon <= scale.end, "its description has no valid 'horizon'")
        require(
            all(0 <= code <= MOST_CAUSES for code in codes.values()),
            "its description has no valid 'event_codes'",
        )
        require(1 in codes.values(), "its 'event_codes' have no event")
        about_y = fields["origin"], fields["in_days"], fields["is_named_for_censoring"]
        outcome = cls(decision, horizon, scale, Hazards(edges, basis, levels), codes, *about_y)
        require(outcome.n_periods_to_horizon, "no period ends at its horizon")
        return outcome
