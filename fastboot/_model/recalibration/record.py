"""The figures of a `RecalibrationRecord`: the line, and the predictions before and after it beside the outcomes."""

from collections.abc import Iterable

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._confidence import Z
from fastboot._data import Dataset, RecalibrationRecord
from fastboot._model.recalibration.line import FittedLine
from fastboot._model.recalibration.rule import predictions_of
from fastboot._outcomes import Outcome
from fastboot._text import Interval
from fastboot.measures import Measure, Rule, default_measures
from fastboot.resampling import unit_numbers

_MOST_BINS, _ROWS_PER_BIN = 10, 20


def record_of(
    old: Rule,
    new: Rule,
    dataset: Dataset,
    before: Doubles,
    line: FittedLine,
    aim: Measure | None,
    n_events: int,
    notes: Iterable[str],
    warnings: Iterable[str],
) -> RecalibrationRecord:
    outcome, after = dataset.outcome, line.scores
    is_many = len(outcome.classes) > 2
    was, now = predictions_of(old, dataset, before), predictions_of(new, dataset, after)
    # Rows count by their exposure, and censoring moves the weight of an unknown outcome to those that are known.
    weights = known = dataset.weights * (dataset.targets["exposure"] if outcome.link == "log" else 1)
    observed = outcome.observed(dataset.targets)
    if outcome.link == "hazard":
        observed, known = now.y, now._weights[0]
    elif is_many:
        observed = after.argmax(axis=1) == dataset.targets
        before_top = before[np.arange(len(before)), after.argmax(axis=1)]
    points = observed, before_top if is_many else outcome.headline(before), outcome.headline(after)

    def means(rows: Indices | slice) -> tuple[float, float, float]:
        first, *others = (
            float(values[rows] @ by[rows] / by[rows].sum())
            for values, by in zip(points, (known, weights, weights), strict=True)
        )
        return first, others[0], others[1]

    n_bins = int(np.clip(dataset.n_rows // _ROWS_PER_BIN, 1, _MOST_BINS))
    bins = np.searchsorted(np.quantile(points[2], np.arange(1, n_bins) / n_bins), points[2])
    by_bin = [np.flatnonzero(bins == number) for number in range(n_bins)]
    intercepts, ends = line.recalibration.intercepts, line.slope_interval
    intercept: float | tuple[float, ...] = float(outcome.output_sign * intercepts[0])
    levels: list[float | tuple[float, ...]] = list(means(slice(None)))
    if is_many:
        intercept = tuple((intercepts - intercepts.mean()).tolist())
        shares = dataset.null_prediction, *(np.average(each, 0, weights) for each in (before, after))
        levels = [tuple(each.tolist()) for each in shares]
    factor = _factor(outcome, line)
    loss = aim or default_measures(outcome, "loss", True)[0]
    losses = [loss(was)[0] if old.probabilistic else np.nan, loss(now)[0]]
    loss_before, loss_after = (float(value) if np.isfinite(value) else None for value in losses)
    return RecalibrationRecord(
        n_rows=dataset.n_rows,
        n_events=n_events if outcome.decision and not is_many else None,
        scale=_scale(outcome),
        intercept=intercept,
        slope=float(line.recalibration.slope),
        slope_interval=ends and (float(ends[0]), float(ends[1])),
        factor=factor,
        factor_interval=_factor_interval(factor, dataset, after)
        if factor and outcome.is_balanced and not aim
        else None,
        classes=tuple(map(str, outcome.classes)) if is_many else (),
        prediction=outcome.headline_name,
        observed=levels[0],
        mean_before=levels[1],
        mean_after=levels[2],
        measure=loss.name,
        loss_before=loss_before,
        loss_after=loss_after,
        threshold_before=old.threshold,
        threshold_after=new.threshold,
        changed_decisions=(
            float(np.average(was.decisions[0] != now.decisions[0], weights=weights))
            if outcome.decision
            else None
        ),
        calibration=tuple(means(rows) for rows in by_bin if len(rows) > 2 and known[rows].any()),
        changes=tuple(filter(None, notes)),
        warnings=tuple(warnings),
    )


def _factor(outcome: Outcome, line: FittedLine) -> float | None:
    slope, intercept = float(line.recalibration.slope), float(line.recalibration.intercepts[0])
    if outcome.link == "log" and slope == 1:
        return float(np.exp(intercept))
    return slope if outcome.link == "identity" and intercept == 0 and not line.slope_interval else None


def _factor_interval(factor: float, dataset: Dataset, after: Doubles) -> Interval:
    """Of observed over expected. The error is the sandwich's, so it allows for overdispersion and for groups."""
    totals, weights = dataset.rows.screened, dataset.weights
    residuals = weights * (totals - dataset.outcome.reported(after, dataset.targets))
    margin = Z * np.linalg.norm(np.bincount(unit_numbers(dataset.rows), residuals)) / (weights @ totals)
    return factor * float(np.exp(-margin)), factor * float(np.exp(margin))


def _scale(outcome: Outcome) -> str:
    if outcome.link == "logit":
        return (
            "log probability"
            if outcome.positive_label is None
            else f"log odds of class {outcome.positive_label!r}"
        )
    scales = {"log": f"log {outcome.prediction_name}", "hazard": "log hazard ratio"}
    return scales.get(outcome.link, outcome.prediction_name)
