"""Each column's contrasts, as odds, hazard or rate ratios, or as differences for a quantity."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, weighted_quantiles
from fastboot._checks import listing
from fastboot._codes import StopFlag
from fastboot._data import ColumnCode, ColumnSummary, Dataset, Features
from fastboot._model import Model, decoded
from fastboot._outcomes import Outcome, Survival
from fastboot._parallel import Execution, batch_limit
from fastboot.deployment import reference_level
from fastboot.experiments._repeats import Repeats
from fastboot.explanation import typical_rows

# A contrast is averaged over so many rows. In a linear or additive model it is the same in each.
AVERAGED_ROWS = 32
_MOST_LEVELS, _FEW_EVENTS = 30, 5


class Contrast(NamedTuple):
    """The user's column number `position` at the coded `value`, against the `reference`."""

    position: int
    value: float
    reference: float


class Ratio(NamedTuple):
    """A line of the table. With more than two classes, the odds are those of `label` against the commonest class."""

    column: str
    value: str
    reference: str
    estimate: float
    low: float
    high: float
    label: object = None


def ratio_name(outcome: Outcome) -> str:
    return outcome.words.ratio or ("odds ratio" if outcome.link == "logit" else "difference")


def _of_levels(code: ColumnCode, summary: ColumnSummary) -> list[tuple[float, float]]:
    """Levels that were too rare to name are pooled, and are no reference."""
    shares = summary.shares[: len(code.levels or ())]
    reference = reference_level(code, ColumnSummary(summary.missing, shares))
    commonest = np.argsort(np.negative(shares), kind="stable")[:_MOST_LEVELS].tolist()
    return [(level, reference) for level in sorted(commonest) if level != reference and shares[level]]


def _of_number(cells: Doubles, weights: Doubles) -> list[tuple[float, float]]:
    """Where one value is both quartiles, as 0 often is, it goes against the median of the others."""
    cells, weights = (array[~np.isnan(cells) & (weights > 0)] for array in (cells, weights))
    if not len(cells) or cells.min() == cells.max():
        return []
    lower, upper = weighted_quantiles(cells, weights, (0.25, 0.75))
    if lower == upper:
        [upper] = weighted_quantiles(cells[cells != lower], weights[cells != lower], (0.5,))
    return [(max(lower, upper), min(lower, upper))]


def _contrasts(model: Model, dataset: Dataset) -> Iterator[Contrast]:
    for position, code in enumerate(dataset.coding.given):
        if code.levels is None:
            pairs = _of_number(dataset.features.values[:, position], dataset.weights)
        else:
            pairs = _of_levels(code, model._provenance.summaries[position])
        yield from (Contrast(position, *pair) for pair in pairs)


def _in_words(code: ColumnCode, contrast: Contrast) -> tuple[str, str]:
    """Its value, and its reference."""
    _, value, reference = contrast
    cells = decoded(code, np.array([value, reference], np.float64))
    if cells.dtype.kind == "M":
        cells = np.datetime_as_string(cells, "auto")
    if cells.dtype.kind in "ObU":
        return str(cells[0]), str(cells[1])
    # As few digits as tell the two apart well.
    size = max(abs(value), abs(reference))
    digits = max(3 + int(np.log10(size / (value - reference))), len(f"{size:.0f}"), 4)
    return f"{value:.{digits}g}", f"{reference:.{digits}g}" + " days" * bool(code.time)


def sparse_data_warnings(model: Model, dataset: Dataset) -> Iterator[str]:
    """No resample can hold an event that the table lacks, so a level with hardly any seems surer than it is."""
    outcome, counted, names = dataset.outcome, dataset.weights > 0, []
    kinds, n_kinds, noun = outcome.strata(dataset.targets), max(len(outcome.classes), 1), "rows of some class"
    if outcome.link in ("hazard", "log"):
        events = dataset.targets["event"] == 1 if outcome.link == "hazard" else dataset.rows.screened > 0
        kinds, counted, noun = 0 * kinds, counted & events, "events"
    elif not outcome.is_categorical:
        noun = "rows"
    for contrast in _contrasts(model, dataset):
        code, cells = dataset.coding.columns[contrast.position], dataset.features.values[:, contrast.position]
        if code.levels is not None or np.isin(cells[~np.isnan(cells)], contrast[1:]).all():
            for cell, name in zip(contrast[1:], _in_words(code, contrast), strict=True):
                if np.bincount(kinds[counted & (cells == cell)], minlength=n_kinds).min() < _FEW_EVENTS:
                    names.append(f"{code.name}={name}")
    if names:
        yield (
            f"there are under {_FEW_EVENTS} {noun} where {listing(dict.fromkeys(names))}, so the intervals of those "
            "contrasts and rows may be far too narrow"
        )


def _compared_classes(dataset: Dataset) -> tuple[list[int], int]:
    """Those whose odds are taken, and the class that they are taken against."""
    decision = dataset.outcome.require_classes("an odds ratio")
    reference = 1 - decision.positive if decision.is_binary else int(dataset.class_weights.argmax())
    return [number for number in range(decision.n_classes) if number != reference], reference


def _on_link_scale(dataset: Dataset, predictions: Doubles) -> Doubles:
    """(n_rows, n_ratios) log odds, log rates, log cumulative hazards of the event by the horizon, or the values."""
    outcome = dataset.outcome
    if isinstance(outcome, Survival):
        logs = outcome.hazards.implied_log_ratios(predictions)[0] + outcome.hazards.null_logs[0, :, None]
        return np.log(np.exp(logs[: outcome.n_periods_to_horizon]).sum(axis=0))[:, None]
    if outcome.is_categorical:
        (classes, reference), logs = _compared_classes(dataset), np.log(np.maximum(predictions, 1e-300))
        return logs[:, classes] - logs[:, [reference]]
    return outcome.outputs(predictions)


def _altered(model: Model, rows: Features, contrasts: list[Contrast]) -> Features:
    """For each contrast, the `rows` at its value and then at its reference."""
    coding = model._coding
    given = np.tile(coding.as_given(rows.values), (len(contrasts), 2, 1, 1))
    for cells, (position, *pair) in zip(given, contrasts, strict=True):
        cells[..., position] = np.array(pair)[:, None]
    values = coding.from_given(given.reshape(-1, given.shape[-1]))
    # A date's contrast is of its trend, and not of the weekdays on which its quartiles happen to fall.
    cycles = [position for position, code in enumerate(coding.columns) if code.is_cycle]
    values[:, cycles] = np.tile(rows.values[:, cycles], (2 * len(contrasts), 1))
    return model._perturber.features(values, rows)


def ratio_table(
    model: Model, repeats: Repeats, dataset: Dataset, shuffled: Dataset, execution: Execution
) -> list[Ratio]:
    """`shuffled` is some of the dataset's rows, in random order."""
    outcome, contrasts = dataset.outcome, [*_contrasts(model, dataset)]
    if not contrasts:
        return []
    unpooled = model._perturber.unpooled(shuffled.features)
    rows, shares = typical_rows(model, unpooled, shuffled.weights, AVERAGED_ROWS)

    def differences(predictions: Doubles) -> Doubles:
        effects = _on_link_scale(dataset, predictions)
        effects = effects.reshape(-1, 2, len(rows), effects.shape[1])
        # Row by row: the order in which NumPy sums an axis depends on the array's shape.
        return np.cumsum((effects[:, 0] - effects[:, 1]) * shares[:, None], axis=1)[:, -1]

    def work(start: int, stop: int, flag: StopFlag) -> Doubles:
        features = _altered(model, rows, contrasts[start:stop])
        estimates = differences(model._blend.average(features, flag))
        by_repeat = [[*map(differences, both)] for both in repeats.predictions(features, flag)]
        ends = repeats.interval(estimates, np.swapaxes(by_repeat, 0, 1))
        return np.concatenate([estimates[..., None], ends], axis=-1)

    limit = batch_limit(64 * len(rows) * max(rows.values.shape[1] // 16, outcome.n_outputs))
    figures = execution.gather(work, len(contrasts), limit)
    if outcome.link != "identity":
        figures = np.exp(figures.clip(-700, 700))
    labels = [None]
    if len(outcome.classes) > 2:
        labels = outcome.classes[_compared_classes(dataset)[0]].tolist()
    codes = [dataset.coding.columns[contrast.position] for contrast in contrasts]
    return [
        Ratio(code.name, *_in_words(code, contrast), estimate, low, high, label)
        for code, contrast, by_label in zip(codes, contrasts, figures.tolist(), strict=True)
        for label, (estimate, low, high) in zip(labels, by_label, strict=True)
    ]
