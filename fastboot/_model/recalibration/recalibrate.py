"""`Model.recalibrate`: read the rows, fit the line, and move all else that the model carries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Doubles, without_unit
from fastboot._checks import flag, listing, plain
from fastboot._data import (
    APART,
    Columns,
    ColumnSummary,
    Dataset,
    ErrorSummary,
    NamedColumns,
    RowDigest,
    Rows,
    TableLike,
    related_new_rows,
    summarise,
    summarise_scores,
    with_censoring_strata,
)
from fastboot._faults import warn
from fastboot._model.labelled import read_features, read_groups, read_labelled
from fastboot._model.recalibration.aim import aim_of, line_for
from fastboot._model.recalibration.horizon import calibrated_at_horizon
from fastboot._model.recalibration.level import scaled, smoothing_for
from fastboot._model.recalibration.line import FEWEST_FOR_LEVEL, FittedLine, LineFitter
from fastboot._model.recalibration.record import record_of
from fastboot._model.recalibration.rule import moved_rule, predictions_of
from fastboot._model.training_rows import Consequences, unseen_rows
from fastboot._outcomes import Proportions, Recalibration, Survival, require_follow_up
from fastboot._parallel import OverallProgress
from fastboot._storage import Provenance
from fastboot._text import Serious, counted, serious_first
from fastboot.exceptions import EstimateWarning, InputError
from fastboot.measures import Measure, stored_measure

if TYPE_CHECKING:
    from fastboot._model.model import Model

# As `validate` advises, of events and of the rows of a quantity.
_ADVISED_EVENTS, _ADVISED_ROWS = 100, 50
_OF_TRAINING_ROWS = Consequences(
    "they say little of a new population. They are used all the same",
    "it is recalibrated on",
    "they would hide any change, and a slope would make its predictions too extreme. Give only rows that it has never "
    "seen",
)
# The record of training's rows holds no class or count, so it cannot tell last year's outcomes from this year's.
_IF_RENEWED = "Give copies='apart' (--copies apart) for the same cases with later outcomes, such as renewals"


def recalibrated(
    model: Model,
    X: TableLike,
    vectors: Mapping[str, Any],
    slope: bool,
    prevalence: Proportions | None,
    positive: Any,
    copies: str,
    progress: bool,
) -> Model:
    """`vectors` are the arguments that have a value for each row."""
    flag("slope", slope)
    flag("progress", progress)
    if (only_ranks := not model._rule.probabilistic) and not slope:
        raise InputError("slope=False needs probabilities, but this model's scores only rank the rows")
    dataset, before, warnings = _read(model, X, vectors, positive, copies)
    n_events = _count_events(dataset, warnings)
    dataset = _of_new_population(dataset, prevalence)
    outcome, stored = dataset.outcome, model._provenance
    blend, tuned_for = model._blend.of_outcome(outcome), stored_measure(stored.measure)
    if aim := aim_of(stored, outcome):
        aim._check_targets(dataset.rows.screened, dataset.weights)
    smoothing: Doubles | float = 0.0
    if outcome.is_categorical and blend.is_black_box:
        smoothing = smoothing_for(before, only_ranks, dataset.null_prediction)

    with OverallProgress.shown("recalibrate", progress) as overall:

        def predict(recalibration: Recalibration) -> Doubles:
            with overall.stretch(1.0, 1, 0, may_recur=True) as advance:
                scores = model._with_fits(blend.recalibrated(recalibration))._scores(dataset.features)
                advance(1)
            return scores

        if aim and outcome.link == "identity":
            line = line_for(aim, dataset, before, predict, slope, n_events)
        else:
            line = LineFitter(dataset, before, predict, smoothing).fit(slope, n_events, only_ranks)
        if isinstance(outcome, Survival):
            line = calibrated_at_horizon(line, dataset, model._rule, predict)
    if outcome.is_balanced:
        line = scaled(line, dataset, aim)
    rule, decides = moved_rule(model._rule, tuned_for, line.recalibration, dataset, line.scores)

    warnings = serious_first([*warnings, *line.warnings, *_warnings(stored, prevalence)])
    notes = [decides, *_notes(model, dataset, line, prevalence, aim)]
    record = record_of(model._rule, rule, dataset, before, line, aim, n_events, notes, warnings)
    provenance = _provenance(stored, dataset, line.scores)._replace(
        recalibrations=(*stored.recalibrations, record), has_prevalence=prevalence is not None
    )
    for text in warnings:
        warn(text, EstimateWarning)
    return replace(model, _blend=blend.recalibrated(line.recalibration), _rule=rule, _provenance=provenance)


def _read(
    model: Model, X: TableLike, vectors: Mapping[str, Any], positive: Any, copies: str
) -> tuple[Dataset, Doubles, list[str]]:
    """The rows that count, the model's predictions of them, and any warnings."""
    outcome, columns, named = model._rule.outcome, Columns(X), NamedColumns(X, **vectors)
    if positive is not None and not isinstance(outcome, Survival):
        raise InputError("positive is for the events of a survival model; any other model has its own")
    given = named.vectors
    targets, weights, omissions = read_labelled(
        model, columns, given["y"], given["sample_weight"], vectors["exposure"], positive
    )
    if not weights.any():
        raise InputError("no row has both weight and exposure, so there is nothing to recalibrate on")
    if isinstance(outcome, Survival):
        require_follow_up(targets[weights > 0], outcome.horizon, "the time of these rows")
    features = read_features(model, columns, [*map(columns.names.index, named.names.values())])
    scores, weights, warnings = model._scores(features), without_unit(weights), list(omissions)
    targets = with_censoring_strata(outcome, targets, features, weights)
    rows = Rows(outcome, targets, read_groups(model, columns, given["groups"]))
    rows, weights = related_new_rows(rows, columns, features, weights, copies, warnings)
    dataset, used = Dataset.of(rows, model._coding, features, weights), np.flatnonzero(weights)
    if copies != APART:
        predictions = predictions_of(model._rule, dataset, scores)
        used, overlaps = unseen_rows(
            model, "the model", features, scores, predictions, used, _OF_TRAINING_ROWS
        )
        warnings += [Serious(f"{text}. {_IF_RENEWED}") for text in overlaps]
    return (dataset if len(used) == dataset.n_rows else dataset.take(used)), scores[used], warnings


def _count_events(dataset: Dataset, warnings: list[str]) -> int:
    """Kish's effective number of the rows that limit what can be learnt. Too few are refused."""
    outcome, targets, weights = dataset.outcome, dataset.targets, dataset.weights
    kinds, advised = {"": np.ones(len(targets), bool)}, _ADVISED_EVENTS
    if outcome.is_categorical:
        kinds = {
            f" of the class {plain(label)!r}": targets == number
            for number, label in enumerate(outcome.classes)
        }
    elif outcome.decision:
        kinds = {" with the event by the horizon": outcome.strata(targets) == 1}
    elif outcome.link == "log":
        kinds = {" with a total above 0": dataset.rows.screened > 0}
    else:
        advised = _ADVISED_ROWS
    counts = {
        kind: round(weights[rows].sum() ** 2 / max(np.square(weights[rows]).sum(), 1e-300))
        for kind, rows in kinds.items()
    }
    # Of many classes, those that are too rare keep their intercepts.
    usable = [kind for kind in counts if counts[kind] >= FEWEST_FOR_LEVEL]
    rarest = min(
        usable if len(usable) > 1 else sorted(counts, key=counts.__getitem__)[-2:], key=counts.__getitem__
    )
    n_rows, n_effective = int(kinds[rarest].sum()), counts[rarest]
    found = counted(n_rows, "row") + rarest
    if n_effective != n_rows:
        found += f", worth {n_effective:,} of equal weight"
    if n_effective < FEWEST_FOR_LEVEL:
        raise InputError(f"too few to recalibrate on: {found}, where at least {FEWEST_FOR_LEVEL} are needed")
    if n_effective < advised:
        warnings.append(f"the recalibration is rough: it rests on {found}, where {advised} are advised")
    # Of many classes, all but the commonest inform the one slope.
    return sum(counts.values()) - max(counts.values()) if len(counts) > 1 else n_effective


def _of_new_population(dataset: Dataset, prevalence: Proportions | None) -> Dataset:
    """With limits that suit these targets, and weighted to any `prevalence`."""
    outcome, weights = dataset.outcome.widened(dataset.targets), dataset.weights
    if prevalence is not None:
        totals = dataset.class_weights if outcome.is_categorical else weights
        shares = outcome.require_classes("prevalence").class_mix("prevalence", prevalence, totals)
        if not totals.all():
            raise InputError(
                f"prevalence needs rows of each class, but {listing(outcome.classes[totals == 0])} has none"
            )
        weights = weights * (shares * totals.sum() / totals)[dataset.targets]
    return replace(dataset, rows=replace(dataset.rows, outcome=outcome), weights=weights)


def _provenance(stored: Provenance, dataset: Dataset, scores: Doubles) -> Provenance:
    """The score that `tune` expected was of another model, on another population."""
    outcome, weights, reference = dataset.outcome, dataset.weights, summarise(dataset)
    if stored.summaries:
        reference = tuple(map(_with_span_of, stored.summaries, reference))
    errors = None
    if outcome.has_prediction_intervals:
        errors = ErrorSummary.of(dataset, outcome.reported(scores, dataset.targets), weights)
        errors = replace(errors, extrapolates=bool(stored.summaries))
    return stored._replace(
        estimate=None,
        interval=None,
        score_summary=summarise_scores(scores, weights, outcome),
        errors=errors,
        recalibration_digests=(*stored.recalibration_digests, RowDigest.of(dataset)),
        reference=reference,
    )


def _with_span_of(trained: ColumnSummary, new: ColumnSummary) -> ColumnSummary:
    """A value that training had is not unseen, however few the new rows are."""
    if not (trained.span and new.span and new.edges):
        return new
    return replace(new, span=(min(trained.span[0], new.span[0]), max(trained.span[1], new.span[1])))


def _warnings(stored: Provenance, prevalence: Proportions | None) -> Iterator[str]:
    if stored.has_prevalence and prevalence is None:
        yield Serious(
            "the model was for a stated prevalence, and is now for the class shares of these rows. If they too were "
            "sampled by class, give prevalence (--prevalence)"
        )


def _notes(
    old: Model, dataset: Dataset, line: FittedLine, prevalence: Proportions | None, aim: Measure | None
) -> Iterator[str]:
    """What else has changed."""
    outcome = dataset.outcome
    if aim:
        yield f"It was fitted for {aim.name}, as in training, and so does not aim at the mean."
    if prevalence is not None:
        yield "The rows were weighted to the prevalence that was given."
    if not old._rule.probabilistic:
        yield "Its scores only ranked the rows, and are now probabilities."
    if line.reshapes_baseline:
        yield "The shape of the baseline hazard over time was refitted too, on all follow-up."
    elif isinstance(outcome, Survival):
        yield "Hazards moved by the same ratio at all times, as follow-up to the horizon showed it."
    if outcome.bounds != old._rule.outcome.bounds:
        yield "Its predictions are no longer held at 0, as some of these targets lie beyond it."
    if outcome.summary != old._rule.outcome.summary:
        yield f"Some of these amounts are 0, so it is now judged by {outcome.summary}."
    if outcome.has_prediction_intervals:
        yield "Its prediction intervals now come from its errors on these rows."
    yield "Drift is now measured against these rows."
