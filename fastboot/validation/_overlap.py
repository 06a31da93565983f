"""What becomes of rows that a model was trained on, which would flatter it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles, Places
from fastboot._data import Features
from fastboot._inference import Z
from fastboot._model import Blend, Model
from fastboot._text import Serious, counted
from fastboot.exceptions import InputError
from fastboot.measures import Predictions

# Beyond this share, the rows that do not match may well be old ones too, which were edited or rounded.
_MOSTLY = 0.85
# To leave the rest out, so many rows must remain, and this share of all that seem new.
_FEWEST_NEW, _LEAST_SHARE_OF_NEW = 30, 0.4
# A closer fit shows its flattery no less, as its standard error shrinks with it.
_MOST_EXPLAINED = 0.5
# The heuristic shrinkage factor from which a clinical model is by custom not called overfitted.
_LEAST_SHRINKAGE = 0.9


class Unseen(NamedTuple):
    """The `rows` to score, and what must be said first."""

    rows: Places
    warnings: tuple[str, ...] = ()


def _explained(scores: Doubles, answers: Predictions, rows: Places) -> float:
    """The squared correlation of the scores with the outcomes; with classes, about its sum over all but one."""
    weights, y = answers._weights[0, rows], answers.y[rows]
    n_classes, shares = answers.n_classes, weights / weights.sum()
    pairs: list[tuple[Doubles, NDArray[np.number | np.bool_]]] = [(scores[rows], y)]
    if n_classes:
        pairs = [(scores[rows, number], y == number) for number in range(n_classes)]
    total = 0.0
    for pair in pairs:
        said, seen = (side - shares @ side for side in pair)
        if scale := np.sqrt(shares @ said**2) * np.sqrt(shares @ seen**2):
            total += max(float(shares @ (said * seen)) / scale, 0) ** 2
    return min(total * (1 - 1 / n_classes if n_classes else 1), _MOST_EXPLAINED)


def _flattery(explained: float, n_parameters: float, n_trained: float) -> float:
    """At most about how much higher the correlation with the outcome is on rows of training than on new ones.

    By Akaike's and Mallows' argument, each parameter adds 2 / n to the share explained.
    """
    if (optimism := 2 * n_parameters / n_trained) > explained:
        return float(np.sqrt(optimism))
    return float(np.sqrt(explained) - np.sqrt(explained - optimism))


def unseen_rows(
    model: Model, whose: str, features: Features, scores: Doubles, answers: Predictions, rows: Places
) -> Unseen:
    """Of the `rows`, those that can judge the model, which gave the `scores`. `whose` is what to call it.

    All can if they flatter it by less than a standard error, which for a correlation is 1 / sqrt(rows). If it is not
    overfitted, it is enough that the flattery lies within the reach of the interval.
    """
    if (digest := model._provenance.digest) is None:
        return Unseen(rows)
    overlap = digest.overlap(model._coding.as_given(features.values[rows]), answers.y[rows])
    if overlap is None:
        return Unseen(rows)
    how_many = "all" if overlap.share == 1 else f"about {min(overlap.share, 0.99):.0%} of"
    found = f"{whose} was trained on {how_many} these rows"
    explained, n_parameters, new = (
        _explained(scores, answers, rows),
        _n_parameters(model),
        rows[overlap.is_new],
    )
    n_errors = overlap.share * _flattery(explained, n_parameters, digest.effective_rows) * np.sqrt(len(rows))
    is_overfitted = n_parameters > (1 - _LEAST_SHRINKAGE) * explained * digest.effective_rows
    if n_errors < (1 if is_overfitted else Z):
        outcome = (
            "so this is no test on new rows. They are scored all the same, since so simple a model is flattered only "
            f"slightly, by up to about {max(n_errors, 0.1):.1f} standard errors"
        )
        return Unseen(rows, (Serious(f"{found}, {outcome}"),))
    n_needed = max(_FEWEST_NEW, _LEAST_SHARE_OF_NEW * (1 - overlap.share) * len(rows))
    # Rows of just one class are no sample of new cases, and may be those that SMOTE made of the old.
    has_classes = not answers.n_classes or len(np.unique(answers.y[new])) > 1
    if overlap.is_fair and has_classes and overlap.share < _MOSTLY and len(new) >= n_needed:
        outcome = (
            f"so it is judged on {counted(len(new), 'row')} that it surely never saw, a random part of the new ones. "
            "To have all of those count, give them without the rows of training"
        )
        return Unseen(new, (Serious(f"{found}, {outcome}"),))
    raise InputError(
        f"{found}, which would flatter it. Give only rows that it has never seen; for a fair score from the rows of "
        "training, read tune's own scores or use assess. If these are different cases that only look the same, give "
        "copies='apart' (--copies apart)"
    )


def _n_parameters(model: Model) -> float:
    """An average has no more degrees of freedom than one of its fits. Trees and most estimators have no bound."""
    total = 0.0
    for _, share, fitted in Blend.of(model._fitted).members:
        if layout := getattr(fitted.ensemble, "layout", None):
            total += share * layout.n_weights
            continue
        [estimator, *_] = getattr(fitted.ensemble, "estimators", [None])
        last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        total += share * (np.size(last.coef_) + 1 if hasattr(last, "coef_") else np.inf)
    return total
