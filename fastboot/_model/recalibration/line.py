"""The maximum-likelihood intercepts and slope of a finished model on new rows.

The line is first fitted to the model's predictions, which is the textbook's regression. A model of many fits builds it
into each fit and then averages, which is not quite the same. So it predicts again, and the line is corrected until the
regression on its new predictions finds nothing to change.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles, Flags
from fastboot._checks import listing
from fastboot._confidence import Z
from fastboot._data import Dataset
from fastboot._outcomes import CalibrationFit, Prior, Recalibration, Survival
from fastboot._text import Interval, Serious
from fastboot.exceptions import InputError
from fastboot.resampling import unit_numbers

# The events that a level needs, and those that a slope needs.
FEWEST_FOR_LEVEL, FEWEST_FOR_SLOPE = 5, 10
# The events of a cause for each term of its baseline hazard beyond the level.
_EVENTS_PER_TERM = 50
# Standard deviations of priors that leave a parameter to the rows, and that hold it as it is.
_FREE, _HELD = 1e3, 1e-12
# Gains in log-likelihood, of steps of 0.0001, 0.2 and 1 standard error.
_EXACT, _SETTLED, _UNSETTLED = 5e-9, 0.02, 0.5
_MOST_ROUNDS = 12
# The factor by which the slope of each fit may differ from that which their average asks for.
_MOST_CORRECTION = 1.5
# In standard errors. The slope is fitted by its logarithm, so a negative one ends up as next to 0.
_NEXT_TO_0 = 0.05
NOT_POSITIVE = (
    "the calibration slope is not positive: on these rows, higher predictions do not go with higher outcomes. Check "
    "that the outcome and the columns are coded as in training; if so, train a new model"
)

Predict = Callable[[Recalibration], Doubles]


class FittedLine(NamedTuple):
    """`scores` are the model's predictions under the `recalibration`. A slope that was not fitted has no interval."""

    recalibration: Recalibration
    scores: Doubles
    slope_interval: Interval | None
    reshapes_baseline: bool
    warnings: list[str]

    def followed_by(self, step: Recalibration, scores: Doubles) -> "FittedLine":
        """With the `scores` that the further `step` gives."""
        ends = self.slope_interval and (
            step.slope * self.slope_interval[0],
            step.slope * self.slope_interval[1],
        )
        return self._replace(
            recalibration=self.recalibration.followed_by(step), scores=scores, slope_interval=ends
        )


class _Stage(NamedTuple):
    """One regression, of these `targets`. `is_free` (n_outputs,) says which intercepts it moves."""

    targets: Array
    is_free: Flags
    has_slope: bool


class _Settled(NamedTuple):
    """`fit` is that of the step which would come next."""

    recalibration: Recalibration
    scores: Doubles
    fit: CalibrationFit


class LineFitter:
    """All rows of the `dataset` count. `scores` are the old model's, and `predict` gives a recalibrated one's."""

    def __init__(
        self, dataset: Dataset, scores: Doubles, predict: Predict, smoothing: Doubles | float
    ) -> None:
        self._dataset, self._outcome, self._scores, self._predict = dataset, dataset.outcome, scores, predict
        self._start = Recalibration(1.0, np.zeros(dataset.outcome.n_outputs), smoothing)
        self._units, self._warnings = unit_numbers(dataset.rows), list[str]()

    def fit(self, slope: bool, n_events: int, only_ranks: bool) -> FittedLine:
        """Scores that only rank the rows have no slope to fall back on."""
        of_level = self._level_stage()
        levelled = self._settle(self._on_average, self._start, of_level, _EXACT).recalibration
        doubt = ""
        if slope:
            found = self._with_slope(levelled, of_level, n_events, only_ranks)
            if isinstance(found, FittedLine):
                return found
            if only_ranks:
                raise InputError(f"the model's scores only rank the rows, so it needs a slope, but {found}")
            doubt = Serious(f"only the level was moved: {found}")
        line, scores, _ = self._of_model(levelled, of_level)
        return FittedLine(line, scores, None, False, [*filter(None, [doubt]), *self._warnings])

    def _with_slope(
        self, levelled: Recalibration, of_level: _Stage, n_events: int, only_ranks: bool
    ) -> FittedLine | str:
        """The line, or why there can be none."""
        if n_events < FEWEST_FOR_SLOPE:
            return f"a slope needs at least {FEWEST_FOR_SLOPE} events, or rows of a quantity"
        stage, start = of_level._replace(has_slope=True), levelled
        if self._outcome.link == "identity" and 0 in self._outcome.bounds:
            # A level alone may hold most predictions at 0, where they tell nothing of a slope.
            totals = [
                abs(float(self._dataset.weights @ each)) for each in (self._dataset.targets, self._scores)
            ]
            start = self._outcome.scaling(totals[0] / totals[1]) if all(totals) else levelled
        line, _, fit = self._settle(self._on_average, start, stage, _EXACT)
        relative_error = fit.log_slope_error(self._units)
        if doubt := self._doubt(line.slope, relative_error, only_ranks):
            return doubt
        of_baseline = self._baseline_stage()
        for each in (of_baseline, stage) if of_baseline else ():
            line = self._settle(self._on_average, line, each, _EXACT).recalibration
        of_average, (line, scores, last) = line, self._of_model(line, stage)
        if (
            last.gain > _UNSETTLED
            or not 1 / _MOST_CORRECTION < line.slope / of_average.slope < _MOST_CORRECTION
        ):
            # Where the fits disagree, their average stays moderate however steep each becomes.
            line, scores, _ = self._of_model(of_average, of_level)
            if self._loss(scores) > self._loss(self._on_average(levelled)):
                return (
                    "the model's fits differ so much on these rows that no one slope calibrates their average"
                )
            self._warnings.append(
                "the model's fits differ so much on these rows that its slope is only partly corrected"
            )
        interval = line.slope * (1 - Z * relative_error), line.slope * (1 + Z * relative_error)
        return FittedLine(line, scores, interval, of_baseline is not None, self._warnings)

    def _of_model(self, line: Recalibration, stage: _Stage) -> _Settled:
        """Correct the `line` of the average for its being built into each fit."""
        line, scores, last = self._settle(self._predict, line, stage, _SETTLED)
        if last.gain > _SETTLED:
            return _Settled(line, scores, last)
        # So small a step does to the average what it does to each fit, and the model need not predict again.
        step = self._step(last, stage)
        return _Settled(line.followed_by(step), self._outcome.recalibrated(scores, step), last)

    def _loss(self, scores: Doubles) -> float:
        outcome, targets = self._outcome, self._dataset.targets
        return float(
            self._dataset.weights @ outcome.row_losses(outcome.loss_inputs(scores, targets), targets)
        )

    def _step(self, fit: CalibrationFit, stage: _Stage) -> Recalibration:
        """The slope turns about the rows' mean. For a hazard that is a curve, which is known only within follow-up."""
        step = fit.recalibration
        return (
            replace(step, intercepts=step.intercepts * stage.is_free)
            if self._outcome.link == "hazard"
            else step
        )

    def _doubt(self, slope: float, relative_error: float, only_ranks: bool) -> str:
        """Why the slope is not to be used, if it is not. A model that is of no use on these rows is refused."""
        margin = Z * slope * relative_error
        if slope <= margin and (only_ranks or abs(slope - 1) <= margin):
            return (
                "these rows cannot tell the slope from 0, as they are too few, or the predictions hardly vary or "
                "separate the outcomes completely"
            )
        if relative_error > 1 / _NEXT_TO_0:
            raise InputError(NOT_POSITIVE)
        if slope <= margin:
            self._warnings.append(
                Serious(
                    "the slope is not clearly above 0, so the model may be of no use on these rows, and its "
                    "predictions are now nearly flat; consider training a new one"
                )
            )
        return ""

    def _on_average(self, recalibration: Recalibration) -> Doubles:
        return self._outcome.recalibrated(self._scores, recalibration)

    def _settle(self, predict: Predict, line: Recalibration, stage: _Stage, tolerance: float) -> _Settled:
        """Step on from the `line` while the steps shrink."""
        best, least = None, np.inf
        for _ in range(_MOST_ROUNDS):
            fit = self._regression(scores := predict(line), stage)
            if (gain := fit.gain) >= least and least < _UNSETTLED:
                break
            if best is None or gain < least:
                best, least = _Settled(line, scores, fit), gain
            if gain <= tolerance:
                break
            line = line.followed_by(self._step(fit, stage))
        assert best is not None
        return best

    def _regression(self, scores: Doubles, stage: _Stage) -> CalibrationFit:
        of_intercepts = _FREE if stage.is_free.all() else np.where(stage.is_free, _FREE, _HELD)
        prior = Prior(_FREE if stage.has_slope else _HELD, of_intercepts)
        scores = np.maximum(scores, 1e-300) if self._outcome.is_categorical else scores
        fit = self._outcome.fit_recalibration(
            scores, stage.targets, self._dataset.weights, self._units, prior
        )
        fit.maximise(_EXACT)
        return fit

    def _level_stage(self) -> _Stage:
        """A survival model gives and is judged by its risk at the horizon, so follow-up is cut there."""
        outcome, targets = self._outcome, self._dataset.targets
        if not isinstance(outcome, Survival):
            return _Stage(
                targets, self._free_classes() if len(outcome.classes) > 2 else np.ones(1, bool), False
            )
        targets, hazards = _censored_at(targets, outcome.horizon), outcome.hazards
        has_enough = _events_by_cause(targets, outcome) >= FEWEST_FOR_LEVEL
        if not has_enough.all():
            self._warnings.append(
                f"a competing event has under {FEWEST_FOR_LEVEL} cases by the horizon, so its level was not refitted"
            )
        return _Stage(targets, (has_enough[:, None] & (np.arange(hazards.n_terms) == 0)).ravel(), False)

    def _free_classes(self) -> Flags:
        """Intercepts count only against each other, so a rare class's is held together with the commonest's."""
        counts = self._dataset.rows.class_counts
        if (is_free := counts >= FEWEST_FOR_LEVEL).all():
            return is_free
        self._warnings.append(
            f"there are under {FEWEST_FOR_LEVEL} rows of {listing(self._outcome.classes[~is_free])}, so their odds "
            "against the commonest class were not refitted"
        )
        return is_free & (np.arange(len(counts)) != counts.argmax())

    def _baseline_stage(self) -> _Stage | None:
        """A baseline hazard's trend needs events in the later half of the periods, and its bend in the last."""
        if not isinstance(outcome := self._outcome, Survival):
            return None
        targets, hazards = _censored_at(self._dataset.targets, outcome.scale.end), outcome.hazards
        periods = hazards.places(outcome.scale.at(targets["time"]))[0]
        firsts = (0, hazards.n_periods // 2, hazards.n_periods - 1)[: hazards.n_terms]
        counts = np.column_stack([_events_by_cause(targets[periods >= first], outcome) for first in firsts])
        is_free = (counts >= FEWEST_FOR_LEVEL) & (counts[:, :1] >= _EVENTS_PER_TERM * np.arange(len(firsts)))
        return _Stage(targets, is_free.ravel(), False) if is_free[:, 1:].any() else None


def _censored_at(targets: Array, time: float) -> Array:
    cut = targets.copy()
    cut["event"][targets["time"] > time] = 0
    cut["time"] = np.minimum(targets["time"], time)
    return cut


def _events_by_cause(targets: Array, outcome: Survival) -> Array:
    n_causes = outcome.hazards.n_causes
    return np.bincount(targets["event"], minlength=n_causes + 1)[1 : n_causes + 1]
