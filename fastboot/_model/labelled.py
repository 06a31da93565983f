"""The outcomes, weights and groups of new rows, read for a finished model as training read its own."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles, Flags, as_vector, group_numbers, row_weights
from fastboot._data import Columns, Features, by_position, exposure_of, remembered_column, target_codes
from fastboot._outcomes import Survival, class_number
from fastboot._text import Serious, counted, joined
from fastboot.exceptions import InputError

if TYPE_CHECKING:
    from fastboot._model.model import Model

# The largest error of training is only a rough bound on those of new rows.
_SLACK = 1.25


class Labelled(NamedTuple):
    """(n_rows,) class numbers or values, and weights. A row without an outcome has a stand-in, and no weight."""

    targets: Array
    weights: Doubles
    warnings: tuple[str, ...]


def read_labelled(
    model: Model, columns: Columns, y: Any, sample_weight: Any, exposure: Any = None, positive: Any = None
) -> Labelled:
    """`positive` is the label of a survival model's event in these rows."""
    outcome, weights = model._rule.outcome, read_weights(model, columns, sample_weight)
    exposure = exposure_of(columns.source, exposure, model._coding, outcome)
    if isinstance(outcome, Survival):
        targets, warnings = outcome.read_new(y, columns.n_rows, positive)
        return Labelled(targets, weights * outcome.is_informative(targets), warnings)
    values = None if exposure is not None else as_vector("y", y, columns.n_rows)
    if values is None or not (is_coded := coded_outcomes(model, values)).any():
        targets = outcome.encode(y, columns.n_rows, exposure)
        return Labelled(targets, weights * outcome.is_informative(targets), ())
    codes = joined(f"{code:.10g}" for code in np.unique(values[is_coded].astype(np.float64)))
    if not weights[~is_coded].any():
        raise InputError(f"y is {codes}, a code for no value, in every row that has any weight")
    message = f"y is {codes} in {counted(int(is_coded.sum()), 'row')}, taken for no value and left out of every score"
    values = np.where(is_coded, values[is_coded.argmin()], values)
    return Labelled(outcome.encode(values, len(values)), weights * ~is_coded, (Serious(message),))


def read_weights(model: Model, columns: Columns, sample_weight: Any) -> Doubles:
    """Those that are given, or else the column that weighted training, if the rows have it."""
    name = model._coding.weight_column
    if sample_weight is not None or (cells := remembered_column(columns, name)) is None:
        return row_weights(sample_weight, columns.n_rows)
    try:
        return row_weights(cells, columns.n_rows)
    except (TypeError, ValueError) as error:
        raise type(error)(f"the column {name!r} weights the rows, as in training, but {error}") from None


def read_features(model: Model, columns: Columns, extra: Collection[int]) -> Features:
    """A model that was fitted to an array takes columns by position, so those in `extra` may have to go."""
    X = columns.source
    if columns.n_columns > len(model.columns) and not (columns.is_frame and model._coding.by_name):
        if columns.is_frame and set(model.columns) <= set(columns.names):
            kept = [columns.names.index(name) for name in model.columns]
        else:
            kept = [position for position in range(columns.n_columns) if position not in extra]
        if len(kept) == len(model.columns):
            X = by_position(X)[:, kept]
    return model._features(X)


def read_groups(model: Model | None, columns: Columns, groups: Any) -> NDArray[np.int32] | None:
    """Those that are given, or else training's column of subjects, if it tells these rows apart."""
    if groups is None and model is not None:
        with suppress(TypeError, ValueError):
            return group_numbers(remembered_column(columns, model._coding.group_column), columns.n_rows)
    return group_numbers(groups, columns.n_rows)


def coded_outcomes(model: Model, y: Array) -> Flags:
    """(n_rows,) whether each is a code for no value, such as -999, and nothing that the model has learnt."""
    if y.dtype.kind != "U" and not model._rule.outcome.is_categorical:
        numbers = y.astype(np.float64)
    else:
        labels, label_numbers = np.unique(y, return_inverse=True)
        numbers = np.array([_as_number(model, label) for label in labels])[label_numbers]
    low, high = _known_range(model)
    return np.isin(
        numbers, [code for code in target_codes(numbers[np.isfinite(numbers)]) if not low <= code <= high]
    )


def _as_number(model: Model, label: Any) -> float:
    """A class's own number, or else the number that the label spells, or else NaN."""
    if model._rule.outcome.is_categorical:
        with suppress(ValueError):
            return class_number("y", label, model.classes)
    try:
        return float(label)
    except ValueError:
        return np.nan


def _known_range(model: Model) -> tuple[float, float]:
    """The range of the targets in training, as its predictions and errors show it. A code within it is a real value."""
    if model._rule.outcome.is_categorical:
        return 0, len(model.classes) - 1
    scores, errors = model._provenance.score_summary, model._provenance.errors
    low, high = scores.span if scores and scores.span else (np.inf, -np.inf)
    if errors is not None:
        scale = _SLACK * float(np.median(errors.scales))
        low -= scale * (errors.lower_multiples or errors.multiples)[-1]
        high += scale * errors.multiples[-1]
    floor, ceiling = model._rule.outcome.bounds
    return max(low, floor), min(high, ceiling)
