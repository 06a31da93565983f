"""Scoring plain labels and scores in one call."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._arrays import Array, Doubles, as_array, as_vector, described, is_missing, row_weights
from fastboot._checks import choice, listing, plain
from fastboot._data import aligned
from fastboot._faults import warn
from fastboot._outcomes import (
    AMOUNT,
    COUNT,
    RATES_JUDGED,
    Costs,
    Horizon,
    Labels,
    Outcome,
    Survival,
    class_number,
    default_positive,
    is_censored,
    quantities,
    read_targets,
)
from fastboot.exceptions import DataWarning, InputError, InputTypeError
from fastboot.measures._arrays import checked_weights, numbers
from fastboot.measures._measure import FOR_RATES, Measure
from fastboot.measures._parse import MeasureLike, get_measure
from fastboot.measures._predictions import Predictions
from fastboot.measures._rule import Rule


def score(
    measure: MeasureLike,
    y_true: ArrayLike,
    y_score: ArrayLike | None = None,
    *,
    y_pred: ArrayLike | None = None,
    positive: Any = None,
    sample_weight: ArrayLike | None = None,
    costs: Costs = None,
    classes: Labels | None = None,
    task: str = "auto",
    exposure: ArrayLike | None = None,
    horizon: Horizon = None,
) -> float:
    """Compute a measure from the true targets and one model's scores or predictions.

    Parameters
    ----------
    measure : str, callable or Measure
        What to compute, such as "auc", "f1", "0.7*auc + 0.3*f1" or a function ``f(y_true, y_score)``.
    y_true : array of shape (n_rows,)
        Each row's class label, of any type, or its quantity, or a `Surv` of times and events.
    y_score : array of shape (n_rows,) or (n_rows, n_classes), optional
        The scores of the positive class, a column of probabilities for each class in sorted order, or the predicted
        quantities. If a single column of class scores has a value outside [0, 1], it only ranks the rows, and those
        above 0 are predicted positive.
    y_pred : array of shape (n_rows,), optional
        The predicted labels. By default they are those of the least expected cost under `y_score`. It can be given
        alone for a measure of decisions, or hold the predicted quantities of a regression.
    positive : label, optional
        The positive one of two classes. The default is 1, true or yes, and of other labels the rarer. A single column
        of scores needs it named, unless the labels are 0 and 1, -1 and 1, or booleans.
    sample_weight : array of shape (n_rows,), optional
        How much each row counts. A weight of 0 leaves a row out.
    costs : dict or array of shape (n_classes, n_classes), optional
        ``{label: cost of misclassifying it}``, ``{(true, predicted): cost}``, or a matrix with the true classes as
        rows. Mistakes that a dict leaves out cost 1.
    classes : list of labels, optional
        The labels of the columns of `y_score` and of a cost matrix, if they are not in sorted order or some do not
        occur in these rows.
    task : {"auto", "count", "amount"}, default "auto"
        Which deviance and Gini are meant. With "auto", whole numbers are counts if there is an `exposure` or the
        measure is a deviance.
    exposure : array of shape (n_rows,), optional
        That of each count or amount. `y_score` then holds the expected totals.
    horizon : float, optional
        For a `Surv`, the time by which `y_score` gives the risks.

    Returns
    -------
    float
        The value, or NaN if the measure is undefined on these rows.

    Raises
    ------
    ValueError, TypeError
        For bad input, or a measure that needs more than was given, such as "brier" with scores that only rank.

    Notes
    -----
    The rows of pandas arguments are paired by their index labels.

    "mse", "rmse" and a bare function of your own suit both classes and quantities. For them, `y_true` is read as a
    quantity unless it is text, `y_score` has several columns, or `positive`, `costs` or `classes` is given.

    Examples
    --------
    >>> from fastboot.measures import score
    >>> y = ["cancer", "healthy", "cancer", "healthy"]
    >>> p_cancer = [0.9, 0.2, 0.6, 0.7]
    >>> score("auc", y, p_cancer, positive="cancer")
    0.75
    >>> round(score("0.7*auc + 0.3*f1", y, p_cancer, positive="cancer"), 3)
    0.765

    One missed cancer at a cost of 5 and one false alarm at a cost of 1, over four rows:

    >>> score("cost", y, y_pred=["healthy", "healthy", "cancer", "cancer"], costs={"cancer": 5})
    1.5
    """
    measure = get_measure(measure)
    is_rate = choice("task", task, ("auto", COUNT, AMOUNT)) != "auto" or exposure is not None
    if is_rate or measure.tasks <= FOR_RATES or is_censored(y_true):
        given = aligned(
            y_true, y_score=y_pred if y_score is None else y_score, weights=sample_weight, exposure=exposure
        )
        outcome, targets = read_targets(
            y_true,
            task=task,
            costs=costs,
            positive=positive,
            implied=RATES_JUDGED,
            exposure=given["exposure"],
            horizon=horizon,
        )
        if is_censored(y_true) and horizon is None:
            raise InputError("horizon must say by what time y_score gives the risks, got None")
        return _score_of_outcome(
            measure, outcome, targets, given["y_score"], row_weights(given["weights"], len(targets))
        )
    y_true = _column("y_true", y_true)
    if y_score is None and y_pred is None:
        raise InputError("y_score or y_pred must be given, got neither")
    y_score, y_pred, sample_weight = aligned(
        y_true, y_score=y_score, y_pred=y_pred, sample_weight=sample_weight
    ).values()
    scores = None if y_score is None else numbers("y_score", y_score)
    if scores is not None and (scores.ndim not in (1, 2) or len(scores) != len(y_true)):
        raise InputError(f"y_score must have {len(y_true)} rows, as y_true has, got shape {scores.shape}")
    if scores is not None and scores.shape[1:] == (1,):
        scores = scores[:, 0]
    decided = None if y_pred is None else _column("y_pred", y_pred, len(y_true))
    weights = None
    if sample_weight is not None:
        weights = checked_weights("sample_weight", _column("sample_weight", sample_weight), len(y_true))
    speaks_of_classes = (
        any(argument is not None for argument in (positive, costs, classes))
        or (scores is not None and scores.ndim == 2)
        or isinstance(y_true[0], str)
    )
    if measure.tasks == {"regression"} or ("regression" in measure.tasks and not speaks_of_classes):
        values = scores if scores is not None else numbers("y_pred", np.asarray(decided))
        measure.check("regression" if values.ndim == 1 else "classification")
        return float(measure(Predictions(numbers("y_true", y_true), values[None], weights=weights))[0])
    labels = _classes(y_true, decided, classes, positive)
    predictions = _classified(measure, y_true, scores, decided, labels, positive)
    return float(measure(predictions.replace(weights=weights, costs=costs))[0])


def _score_of_outcome(
    measure: Measure, outcome: Outcome, targets: Array, y_score: Any, weights: Doubles
) -> float:
    if "curves" in measure.needs:
        raise InputError(f"measure {measure.name!r} needs whole survival curves; give validate a model")
    for text in outcome.warnings(targets):
        warn(text, DataWarning)
    outcome = outcome.of_horizon_alone if isinstance(outcome, Survival) else outcome
    scores, rule = read_predictions("y_score", y_score, outcome, targets), Rule.of("auto", outcome, True)
    return float(
        measure(rule.averaged(targets, scores[None], weights * outcome.is_informative(targets), None))[0]
    )


def read_predictions(name: str, values: Any, outcome: Outcome, targets: Array) -> Doubles:
    """From anyone's risks at the horizon, or expected totals, to predictions as the `outcome` has them.

    A survival outcome must be `of_horizon_alone`.
    """
    name, given = described(name, values), as_array(name, values)
    if isinstance(outcome, Survival) and given.shape[1:] == (2,):
        values = given[:, 1]  # as from predict_proba
    numbers = quantities(name, as_vector(name, values, len(targets)))
    if isinstance(outcome, Survival):
        if len(rows := np.flatnonzero((numbers < 0) | (numbers > 1))):
            raise InputError(
                f"{name} must hold risks by the horizon, from 0 to 1, but is {numbers[rows[0]]:g} in row {rows[0]} "
                "(counting from 0); of a Cox model, give 1 less its survival function there"
            )
        return np.column_stack([numbers, 1 - numbers])
    exposures = targets["exposure"]
    return numbers / np.where(exposures > 0, exposures, 1)


def _column(name: str, values: ArrayLike, n_rows: int | None = None) -> Array:
    # A list goes through objects, since NumPy would turn a NaN among strings into the label "nan".
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.ndim != 1 or not array.size or n_rows not in (None, len(array)):
        raise InputError(f"{name} must have one entry for each row, got shape {array.shape}")
    missing = [is_missing(value) for value in array] if array.dtype == object else array != array
    if np.any(missing):
        raise InputError(f"{name} is missing in row {np.argmax(missing)}")
    return array


def _classes(y_true: Array, decided: Array | None, classes: Labels | None, positive: Any) -> list[Any]:
    if classes is not None:
        given = [plain(label) for label in classes]
        if not 2 <= len(given) == len(set(given)):
            raise InputError(f"classes must be two or more different labels, got {listing(given)}")
        return given
    found = {plain(label) for label in {*y_true.tolist(), *([] if decided is None else decided.tolist())}}
    if len(found) == 1 and found <= {0, 1}:
        found = {0, 1}
    elif len(found) == 1 and positive is not None:
        found.add(plain(positive))
    try:
        labels = sorted(found)
    except TypeError:
        raise InputTypeError(f"labels must be of one type, got {listing(sorted(found, key=repr))}") from None
    if len(labels) < 2:
        raise InputError(f"y_true holds only {listing(labels)}; name all the labels with classes=")
    return labels


def _class_numbers(name: str, values: Array, labels: list[Any]) -> NDArray[np.int32]:
    known = {label: number for number, label in enumerate(labels)}
    return np.array(
        [known[label] if label in known else class_number(name, label, labels) for label in values.tolist()],
        dtype=np.int32,
    )


def _default_positive(y: NDArray[np.int32], labels: list[Any]) -> int | None:
    """It does not depend on the order of the columns."""
    if len(labels) > 2:
        return None
    order = np.argsort(labels)
    return int(order[default_positive(np.array(labels)[order], np.bincount(y, minlength=2)[order])])


def _classified(
    measure: Measure,
    y_true: Array,
    scores: Array | None,
    decided: Array | None,
    labels: list[Any],
    positive: Any,
) -> Predictions:
    if positive is not None and len(labels) > 2:
        raise InputError(f"positive is for two classes, got {positive!r} with the classes {listing(labels)}")
    y = _class_numbers("y_true", y_true, labels)
    if positive is None and set(labels) in ({0, 1}, {-1, 1}):
        positive = 1
    number = _default_positive(y, labels) if positive is None else class_number("positive", positive, labels)
    fields: dict[str, Any] = {
        "classes": labels,
        "positive": number,
        "decisions": None if decided is None else _class_numbers("y_pred", decided, labels)[None],
    }
    if scores is None:
        if measure.needs - {"decisions", "networks"}:
            raise InputError(f"measure {measure.name!r} needs y_score, got only y_pred")
        return Predictions(y, np.broadcast_to(1 / len(labels), (1, len(y), len(labels))), **fields)
    if scores.shape[1:] != (len(labels),) and (scores.ndim == 2 or len(labels) > 2):
        raise InputError(
            f"y_score must have a column for each of the classes {listing(labels)}, got shape {scores.shape}"
        )
    if scores.ndim == 2:
        return Predictions(y, scores[None], **fields)
    if positive is None:
        raise InputError(f"positive must say which of {listing(labels)} y_score is the score of, got None")
    if ((scores < 0) | (scores > 1)).any():
        logits = scores if number else -scores
        return Predictions.from_logits(y, logits[None], probabilistic=False, **fields)
    pair = np.stack([1 - scores.astype(np.float64), scores], axis=1)
    return Predictions(y, (pair if number else pair[:, ::-1])[None], **fields)
