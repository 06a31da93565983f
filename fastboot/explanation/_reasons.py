"""Reason codes: the columns that most raise a row's risk of the unwelcome outcome."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._choices import HIGHER, LOWER
from fastboot._data import Features
from fastboot._model import Model
from fastboot._outcomes import favourable_class, severity_of
from fastboot._parallel import Execution


class Reasons(NamedTuple):
    """`places` (n_rows, at most n_reasons) are in `model.columns`, the strongest first, and -1 once none is left.

    `outcomes` has for each row a list of the classes that its reasons push towards, or of `HIGHER` or `LOWER`.
    """

    places: Indices
    outcomes: list[list[object]]


def reasons_of(
    model: Model, features: Features, scores: Doubles, n_reasons: int, towards: int | str | None = None
) -> Reasons:
    """`towards` is a class's number, or `HIGHER` or `LOWER`.

    By default it is the unfavourable one of two classes, or the costly ones of more. Where none is known, it is the
    class decided, or a prediction's side of the baseline, so that whichever is unwelcome gets the reasons for it.
    """
    if (decision := model._rule.outcome.decision) is None:
        is_lower = (
            model._rule.outcome.outputs(scores)[:, 0] < model.baseline
            if towards is None
            else np.full(len(scores), towards == LOWER)
        )
        contributions = model._contributions(features, scores) * np.where(is_lower, -1, 1)[:, None]
        return _strongest(contributions, n_reasons, np.where(is_lower, LOWER, HIGHER)[:, None].tolist())
    if towards is None and decision.is_binary:
        towards = 1 - favourable_class(model._rule.outcome, model._outcome_name())
    severity = severity_of(decision) if towards is None else np.eye(decision.n_classes)[int(towards)]
    if severity is None:
        decided = model._decided(scores, features)
        return _strongest(model._contributions(features, scores), n_reasons, decided[:, None].tolist())
    contributions = model._shapley.of_risk(severity, features, scores, Execution(model._n_threads))
    return _strongest(contributions, n_reasons, [decision.classes[severity > 0].tolist()] * len(scores))


def _strongest(contributions: Doubles, n_reasons: int, outcomes: list[list[object]]) -> Reasons:
    return Reasons(strongest(contributions, n_reasons), outcomes)


def strongest(contributions: Doubles, n_reasons: int) -> Indices:
    """The columns with each row's largest contributions above 0, as `Reasons.places`. Ties keep their order."""
    order = np.argsort(-contributions, axis=1, kind="stable")[:, :n_reasons]
    return np.where(np.take_along_axis(contributions, order, axis=1) > 0, order, -1)
