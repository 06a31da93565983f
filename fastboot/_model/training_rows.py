"""What becomes of rows that a model was trained on, on which its score is optimistic."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles, Indices
from fastboot._confidence import Z
from fastboot._data import Features, Overlap
from fastboot._outcomes import Outcome
from fastboot._text import Serious, counted
from fastboot.exceptions import InputError
from fastboot.measures import Predictions

if TYPE_CHECKING:
    from fastboot._model.model import Model

# Beyond this share, the rows that do not match may well be old ones too, which were edited or rounded.
_MOSTLY = 0.85
# To leave the rest out, so many rows must remain, and this share of all that seem new.
_FEWEST_NEW, _LEAST_SHARE_OF_NEW = 30, 0.4
# A closer fit shows its optimism no less, as its standard error shrinks with it.
_MOST_EXPLAINED = 0.5
# The heuristic shrinkage factor from which a clinical model is by custom not called overfitted.
_LEAST_SHRINKAGE = 0.9


class Consequences(NamedTuple):
    """What a job says if rows of training are all `kept`, are `left_out`, or are `refused`."""

    kept: str
    left_out: str
    refused: str


_FOR_SCORES = Consequences(
    "this is no test on new rows. They are scored all the same",
    "it is judged on",
    "its score would be optimistic. Give only rows that it has never seen; for a fair score from the rows of training, "
    "read tune's own scores or use assess",
)


def _explained(scores: Doubles, y: Array, weights: Doubles, outcome: Outcome) -> float:
    """The squared correlation of the scores with `y`; with classes, about its sum over all but one."""
    pairs, shares, share_counted = [(scores, y)], weights / weights.sum(), 1.0
    if decision := outcome.decision:
        pairs = [(scores[:, number], y == number) for number in range(decision.n_classes)]
        share_counted = 1 - 1 / decision.n_classes
    total = 0.0
    for pair in pairs:
        predicted, observed = (side - shares @ side for side in pair)
        if scale := np.sqrt(shares @ predicted**2) * np.sqrt(shares @ observed**2):
            total += max(float(shares @ (predicted * observed)) / scale, 0) ** 2
    return min(total * share_counted, _MOST_EXPLAINED)


def _optimism(explained: float, n_parameters: float, n_trained: float) -> float:
    """At most about how much higher the correlation with the outcome is on rows of training than on new ones.

    By Akaike's and Mallows' argument, each parameter adds 2 / n to the share explained.
    """
    if (optimism := 2 * n_parameters / n_trained) > explained:
        return float(np.sqrt(optimism))
    return float(np.sqrt(explained) - np.sqrt(explained - optimism))


def unseen_rows(
    model: Model,
    name: str,
    features: Features,
    scores: Doubles,
    predictions: Predictions,
    rows: Indices,
    says: Consequences = _FOR_SCORES,
) -> tuple[Indices, list[str]]:
    """Those of the `rows` that can test the model, which gave the `scores`, and any warning, which uses its `name`.

    All can if the optimism is less than a standard error, which for a correlation is 1 / sqrt(rows). If the model is
    not overfitted, it is enough that the optimism lies within the interval.
    """
    digest, y, outcome = model._provenance.digest, predictions.y[rows], model._rule.outcome
    if (
        digest is None
        or (
            overlap := digest.overlap(
                model._coding.as_given(features.values[rows]), predictions._targets[rows]
            )
        )
        is None
    ):
        return rows, []
    found = f"{name} was trained on {overlap.in_words} these rows"
    explained = _explained(outcome.probabilities(scores[rows]), y, predictions._weights[0, rows], outcome)
    # An average has no more degrees of freedom than one of its fits.
    n_parameters = sum(share * fitted.ensemble.n_parameters for _, share, fitted in model._blend.members)
    n_errors = overlap.share * _optimism(explained, n_parameters, digest.effective_rows) * np.sqrt(len(rows))
    is_overfitted = n_parameters > (1 - _LEAST_SHRINKAGE) * explained * digest.effective_rows
    if n_errors < (1 if is_overfitted else Z):
        result = (
            f"so {says.kept}, since so simple a model's score is only "
            f"slightly optimistic, by up to about {max(n_errors, 0.1):.1f} standard errors"
        )
        return rows, [Serious(f"{found}, {result}")]
    if (new := _surely_new(overlap, outcome, predictions._targets, rows)) is not None:
        return new, [_left_out(found, says, new, "training")]
    raise InputError(
        f"{found}, so {says.refused}. If these are different cases that only look the same, or the same cases with "
        "later outcomes, give copies='apart' (--copies apart)"
    )


def not_recalibrated_on(
    model: Model, name: str, features: Features, targets: Array, rows: Indices
) -> tuple[Indices, list[str], bool]:
    """As `unseen_rows`, for the rows of each recalibration. Also return whether such rows had to be kept.

    A line hardly flatters how a model ranks its rows, so they are never refused.
    """
    warnings, are_kept = list[str](), False
    for digest in model._provenance.recalibration_digests:
        if (overlap := digest.overlap(model._coding.as_given(features.values[rows]), targets[rows])) is None:
            continue
        found = f"{name} was recalibrated on {overlap.in_words} these rows"
        if (new := _surely_new(overlap, model._rule.outcome, targets, rows)) is not None:
            rows, warnings = new, [*warnings, _left_out(found, _FOR_SCORES, new, "recalibration")]
            continue
        result = (
            "so this is no test on new rows: its calibration here is right by construction, and any threshold or "
            "interval that was set on them is optimistic"
        )
        warnings, are_kept = [*warnings, Serious(f"{found}, {result}")], True
    return rows, warnings, are_kept


def _surely_new(overlap: Overlap, outcome: Outcome, targets: Array, rows: Indices) -> Indices | None:
    """None unless they are enough, and a fair sample of the new rows."""
    new = rows[overlap.is_new]
    n_needed = max(_FEWEST_NEW, _LEAST_SHARE_OF_NEW * (1 - overlap.share) * len(rows))
    # Rows of just one class are no sample of new cases, and may be those that SMOTE made of the old.
    is_one_class = outcome.is_categorical and len(np.unique(targets[new])) < 2
    is_fair = overlap.is_fair and not is_one_class and overlap.share < _MOSTLY
    return new if is_fair and len(new) >= n_needed else None


def _left_out(found: str, says: Consequences, new: Indices, seen_in: str) -> str:
    return Serious(
        f"{found}, so {says.left_out} {counted(len(new), 'row')} that it surely never saw, a random part of the new "
        f"ones. To have all of those count, give them without the rows of {seen_in}"
    )
