"""Reading `against`: another model, probabilities, scores, labels or predicted values, as `Predictions`."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles, as_array, as_vector
from fastboot._checks import listing
from fastboot._data import Features, target_codes
from fastboot._model import Model
from fastboot._outcomes import Decision, Outcome, Rate
from fastboot._text import joined
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import CensoredPredictions, Predictions, RatePredictions, Rule, read_predictions

# Wide enough for probabilities that were saved to three decimals.
_SUM_TOLERANCE = 5e-3
_FEW_GRADES = 10


class Comparator(NamedTuple):
    """`gives` is all that a measure may read of the `predictions`, and `lacks` says why it may read no more."""

    predictions: Predictions
    gives: frozenset[str] = frozenset({"decisions", "ranking", "probabilities", "values", "curves"})
    lacks: str = ""


def require_same_outcome(other: Model, own: Outcome) -> None:
    if (
        other.classes.tolist() != own.decided_classes.tolist()
        or other._rule.outcome.is_categorical != own.is_categorical
    ):
        theirs, ours = (
            f"the classes {listing(outcome.classes)}" if outcome.is_categorical else outcome.words.noun
            for outcome in (other._rule.outcome, own)
        )
        raise InputError(f"against predicts {theirs}, but the model predicts {ours}")


def model_as_comparator(
    other: Model, features: Features, scores: Doubles, like: Predictions, X: Any
) -> Comparator:
    """It decides by its own rule, and is scored `like` the first model: at its costs, for its positive class."""
    rule = other._rule
    if not rule.outcome.decision:
        has_exposure = isinstance(rule.outcome, Rate) and rule.outcome.has_exposure
        exposure = like.exposure if has_exposure and isinstance(like, RatePredictions) else None
        return _of_values(other._totals(scores, X, exposure), like)
    if isinstance(like, CensoredPredictions):
        rule = replace(rule, outcome=other._survival("against").at_horizon(like.outcome.horizon))
        decisions = rule.decide_by(scores[None], other._row_costs(features))
        return Comparator(like._predicting(scores[None], outcome=rule.outcome, decisions=decisions))
    logits = rule.outcome.outputs(scores)[None]
    decisions = rule.decide(logits, other._row_costs(features))
    if rule.probabilistic:
        return Comparator(like.replace(scores=scores[None], decisions=decisions, probabilistic=True))
    gives = frozenset({"decisions", "ranking"})
    return Comparator(_ranking(like, logits, decisions), gives, "its scores are not probabilities")


def _of_values(totals: Doubles, like: Predictions) -> Comparator:
    exposure = np.where(like.exposure > 0, like.exposure, 1) if isinstance(like, RatePredictions) else 1
    return Comparator(like._predicting((totals / exposure)[None]))


def array_as_comparator(values: Any, rule: Rule, like: Predictions, name: str = "against") -> Comparator:
    """`rule` and `like` are the model's own rule and predictions, and `name` is the argument's."""
    if not hasattr(values, "__len__"):
        raise InputTypeError(
            f"{name} must be a Model, or an array with a score for each row, such as X['score'] or "
            f"other.predict_proba(X); got a {type(values).__name__}"
        )
    if isinstance(like, CensoredPredictions):
        rule = replace(rule, outcome=like.outcome.of_horizon_alone)
        risks = read_predictions(name, values, rule.outcome, like._targets)[None]
        predictions = like._predicting(
            risks, outcome=rule.outcome, decisions=rule.decide_by(risks, like.row_costs)
        )
        gives = Comparator(predictions).gives - {"curves"}
        return Comparator(
            predictions, gives, "it needs whole survival curves, and there are only risks at the horizon"
        )
    given, decision = as_array(name, values), rule.outcome.decision
    columns = given.T if given.shape[1:] == (like.n_classes,) else [given]
    scores = np.column_stack([as_vector(name, column, len(like.y)) for column in columns])
    if scores.dtype.kind == "U":
        if not decision or scores.shape[1] > 1:
            raise InputTypeError(f"{name} must hold numbers, got {listing(scores[0, :1])}")
        return _of_labels(name, scores[:, 0], rule, like)
    scores = scores.astype(np.float64)
    for column in scores.T:
        require_no_codes(name, column, decision.classes if decision else like.y)
    return (
        _of_class_scores(name, scores, decision, rule, like) if decision else _of_values(scores[:, 0], like)
    )


def _of_class_scores(
    name: str, scores: Doubles, decision: Decision, rule: Rule, like: Predictions
) -> Comparator:
    """`scores` are numbers: (n_rows, 1) or (n_rows, n_classes)."""
    has_one_column = scores.shape[1] == 1
    if has_one_column and not decision.is_binary:
        if np.isin(scores, decision.classes).all():
            return _of_labels(name, scores[:, 0], rule, like)
        may_be_counts = decision.classes.dtype.kind in "iuf"
        raise InputError(
            f"{name} must have a column for each of the classes {listing(like.classes)}, but has one"
            + '; if they are counts, give task="count"' * may_be_counts
        )
    if not (scores.min() >= 0 and scores.max() <= 1):
        if not has_one_column:
            raise InputError(
                f"{name} has a column for each class, so it must hold probabilities, from 0 to 1"
            )
        ranking = _ranking(like, scores.T * rule.outcome.output_sign)
        return Comparator(ranking, frozenset({"ranking"}), "scores outside 0 to 1 only rank the rows")
    if has_one_column:
        scores = np.hstack([1 - scores, scores] if decision.positive else [scores, 1 - scores])
    if len(wrong := np.flatnonzero(np.abs(scores.sum(axis=1) - 1) > _SUM_TOLERANCE)):
        raise InputError(
            f"{name} must sum to 1 over the classes, but row {wrong[0]} sums to {scores[wrong[0]].sum():g}"
        )
    # They are decided by the model's rule or, if that is not one for probabilities, by least expected cost.
    decisions = (
        rule.decide(rule.outcome.outputs(scores)[None], like.row_costs) if like.probabilistic else None
    )
    return Comparator(like.replace(scores=scores[None], decisions=decisions, probabilistic=True))


def _ranking(like: Predictions, logits: Doubles, decisions: Any = None) -> Predictions:
    fields = {name: getattr(like, name) for name in ("weights", "positive", "costs", "row_costs", "classes")}
    return Predictions.from_logits(like.y, logits, decisions=decisions, probabilistic=False, **fields)


def _of_labels(name: str, labels: Any, rule: Rule, like: Predictions) -> Comparator:
    try:
        decisions = rule.outcome.encode(labels, len(labels))
    except ValueError as error:
        raise InputError(f"{name} must hold numbers or labels, but {str(error).removeprefix('y ')}") from None
    predictions = like.replace(scores=np.eye(like.n_classes)[decisions][None], decisions=decisions[None])
    return Comparator(predictions, frozenset({"decisions"}), "there are only its decisions")


def require_no_codes(name: str, scores: Doubles, outcomes: Array) -> None:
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
            f"{np.isin(scores, codes).sum():,} of {len(scores):,} rows, and both must be scored on the same rows; "
            "fill in what was assumed for them, or drop them"
        )
