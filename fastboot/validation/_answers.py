"""The model's answers to the rows, and those that it is held against, in the form that measures take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, as_array, as_vector
from fastboot._checks import listing
from fastboot._data import Columns, Features, by_position, target_codes
from fastboot._model import Model
from fastboot._text import joined
from fastboot._training import averaged_outputs
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import Predictions

# Wide enough for probabilities that were saved to three decimals.
_SUM_TOLERANCE = 5e-3
_FEW_GRADES = 10


class Other(NamedTuple):
    """`gives` is all that the measures may read of the `answers`, and `lacks` says why they may read no more.

    `read` is the rows as another model read them, with its scores.
    """

    answers: Predictions
    gives: frozenset[str] = frozenset({"decisions", "ranking", "probabilities", "values"})
    lacks: str = ""
    read: tuple[Features, Doubles] | None = None


def read_features(model: Model, columns: Columns, extra: list[int]) -> Features:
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


def own_answers(
    model: Model, features: Features, scores: Doubles, targets: Any, weights: Doubles
) -> Predictions:
    task = model._rule.task
    answers = model._rule.predictions(targets, averaged_outputs(scores), weights, features.costs(task))
    # The probabilities as `predict_proba` gives them, to the last bit, unless only their logits keep their order.
    return answers.replace(scores=scores[None]) if model._rule.probabilistic else answers


def _of_model(other: Model, own: Predictions, columns: Columns, extra: list[int]) -> Other:
    """It decides by its own rule, and is judged at the first model's costs, for the same positive class."""
    if other.classes.tolist() != own.classes.tolist():
        theirs, ours = (
            f"the classes {listing(one)}" if len(one) else "a quantity"
            for one in (other.classes, own.classes)
        )
        raise InputError(f"against predicts {theirs}, but the model predicts {ours}")
    try:
        features = read_features(other, columns, extra)
    except ValueError as error:
        raise InputError(f"for against, {error}") from None
    scores = other._scores(features)
    if not own.n_classes:
        return Other(own.replace(scores=scores[None]), read=(features, scores))
    decisions = other._rule.decide(averaged_outputs(scores), other._row_costs(features))
    if other._rule.probabilistic:
        answers = own.replace(scores=scores[None], decisions=decisions, probabilistic=True)
        return Other(answers, read=(features, scores))
    answers = _of_logits(own, averaged_outputs(scores), decisions)
    return Other(
        answers, frozenset({"decisions", "ranking"}), "its scores are not probabilities", (features, scores)
    )


def _of_logits(own: Predictions, logits: Doubles, decisions: Any = None) -> Predictions:
    fields = {name: getattr(own, name) for name in ("weights", "positive", "costs", "row_costs", "classes")}
    return Predictions.from_logits(own.y, logits, decisions=decisions, probabilistic=False, **fields)


def _of_probabilities(model: Model, own: Predictions, scores: Doubles) -> Other:
    """They are decided by the model's rule or, if that is not one for probabilities, by least expected cost."""
    if len(wrong := np.flatnonzero(np.abs(scores.sum(axis=1) - 1) > _SUM_TOLERANCE)):
        raise InputError(
            f"against must sum to 1 over the classes, but row {wrong[0]} sums to {scores[wrong[0]].sum():g}"
        )
    decisions = model._rule.decide(averaged_outputs(scores), own.row_costs) if own.probabilistic else None
    return Other(own.replace(scores=scores[None], decisions=decisions, probabilistic=True))


def _of_labels(model: Model, own: Predictions, labels: Any) -> Other:
    try:
        decisions = model._rule.task.encode(labels, len(labels))
    except ValueError as error:
        raise InputError(
            f"against must hold numbers or labels, but {str(error).removeprefix('y ')}"
        ) from None
    answers = own.replace(scores=np.eye(own.n_classes)[decisions][None], decisions=decisions[None])
    return Other(answers, frozenset({"decisions"}), "there are only its decisions")


def require_no_codes(name: str, scores: Doubles, outcomes: NDArray[Any]) -> None:
    """A code such as 9999 is a missing score, unless it lies within the range of the `outcomes`."""
    distinct, counts = np.unique(scores, return_counts=True)
    # Unlike a target, a score may be lacking in most rows, so each heap is cut down to a small share.
    thinned = np.repeat(distinct, np.minimum(counts, max(3, (len(scores) - counts.max()) // 8)))
    codes = list(target_codes(thinned))
    if len(distinct) > _FEW_GRADES and distinct[0] == -1 and 0 <= distinct[1] < distinct[-1] <= 1:
        codes.append(-1)  # among probabilities
    if outcomes.dtype.kind in "iuf":
        codes = [code for code in codes if not outcomes.min() <= code <= outcomes.max()]
    if codes:
        raise InputError(
            f"{name} is {joined(f'{code:.10g}' for code in codes)}, a code for no score, in "
            f"{np.isin(scores, codes).sum():,} of {len(scores):,} rows, and both must be judged on the same rows; "
            "fill in what was assumed for them, or drop them"
        )


def other_answers(against: Any, model: Model, own: Predictions, columns: Columns, extra: list[int]) -> Other:
    if isinstance(against, Model):
        return _of_model(against, own, columns, extra)
    if isinstance(against, str) or not hasattr(against, "__len__"):
        raise InputTypeError(
            "against must be a Model, or an array with a score for each row, such as X['score'] or "
            f"other.predict_proba(X); got a {type(against).__name__}"
        )
    given, n_rows, n_classes = as_array("against", against), len(own.y), own.n_classes
    parts = given.T if given.ndim == 2 and given.shape[1] == n_classes else [given]
    scores = np.column_stack([as_vector("against", part, n_rows) for part in parts])
    if scores.dtype.kind == "U":
        if not n_classes or scores.shape[1] > 1:
            raise InputTypeError(f"against must hold numbers, got {listing(scores[0, :1])}")
        return _of_labels(model, own, scores[:, 0])
    scores = scores.astype(np.float64)
    for column in scores.T:
        require_no_codes("against", column, own.y if not n_classes else own.classes)
    if not n_classes:
        return Other(own.replace(scores=scores.T))
    if scores.shape[1] == 1 and n_classes > 2:
        if np.isin(scores, own.classes).all():
            return _of_labels(model, own, scores[:, 0])
        raise InputError(
            f"against must have a column for each of the classes {listing(own.classes)}, but has one"
        )
    if scores.min() >= 0 and scores.max() <= 1:
        if scores.shape[1] == 1:
            scores = np.hstack([1 - scores, scores] if own.positive else [scores, 1 - scores])
        return _of_probabilities(model, own, scores)
    if scores.shape[1] > 1:
        raise InputError("against has a column for each class, so it must hold probabilities, from 0 to 1")
    answers = _of_logits(own, scores.T * (1 if own.positive else -1))
    return Other(answers, frozenset({"ranking"}), "scores outside 0 to 1 only rank the rows")
