"""A whole model as one graph, from which every export is written: coding, members, correction and rule."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Coding
from fastboot._onnx import Graph, Reading, Value, encode
from fastboot._outcomes import LEAST_EXPECTED, MOST_EXPECTED, Decision, Rate, Survival
from fastboot._storage import StoredModel
from fastboot._training import Fitted
from fastboot.exceptions import InputError
from fastboot.measures import Rule

PREDICTION, PROBABILITIES = "prediction", "probabilities"
TAKES_EXPOSURE = "the exposure, a number that is not negative"


class ModelGraph(NamedTuple):
    """values: (n_rows, n_columns), the coded columns.
    prediction: (n_rows,), the value, or the position of the class decided.
    scores: (n_rows, n_classes), if there is a decision.
    exposure: the names of its input and of its column, if there is one. The model may also have learnt from it.
    """

    graph: Graph
    values: Value
    prediction: Value
    scores: Value | None = None
    exposure: tuple[str, str] | None = None


def model_graph(model: StoredModel, names: list[str], read: Reading) -> ModelGraph:
    """`names` are those of the columns' inputs."""
    coding, rule = model.coding, model.rule
    taken = [*names, PREDICTION, PROBABILITIES]
    exposure = _exposure_input(model, taken)
    graph = Graph({*taken, *(exposure or ())})
    values = encode(graph, coding, names, model.provenance.summaries, read)
    parts = []
    for _, share, fitted in model.blend.members:
        predictions = _INVERSE_LINKS[rule.outcome.link](fitted.ensemble.onnx_outputs(coding, values), fitted)
        parts.append(predictions.sum(axis=0) * (share / len(fitted)))
    scores = graph("Sum", *parts)
    if decision := rule.outcome.decision:
        return ModelGraph(graph, values, _decisions(rule, decision, coding, scores, values), scores)
    if exposure:
        name = exposure[0]
        sizes = Value(graph, name) if name in names else graph.input(name, np.float64, ["n"], TAKES_EXPOSURE)
        is_bad = graph("IsNaN", sizes) | (sizes < 0)
        scores *= sizes.refusing(is_bad, "the exposure is missing or negative").as_column()
    return ModelGraph(graph, values, graph("Squeeze", scores, np.array([1], np.int64)), exposure=exposure)


def _exposure_input(model: StoredModel, taken: list[str]) -> tuple[str, str] | None:
    outcome, coding = model.rule.outcome, model.coding
    if not (isinstance(outcome, Rate) and outcome.has_exposure):
        return None
    name = column = coding.exposure_column or "exposure"
    if coding.exposure_column in coding.names:
        return taken[coding.names.index(column)], column
    while name in taken:
        name += "_"
    return name, column


def require_unicode(model: StoredModel, export: str) -> None:
    texts = [text for code in model.coding.columns for text in (code.name, *(code.levels or ()))]
    for text in (*texts, *model.coding.missing, *map(str, model.rule.outcome.classes)):
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"{export} holds only valid Unicode, and {text!r} is not; rename it") from None


def _for_each_class(terms: Doubles) -> Doubles:
    """The one output of two classes is the later's, and the earlier has 0."""
    return np.concatenate([np.zeros_like(terms), terms], axis=-1) if terms.shape[-1] == 1 else terms


def _probabilities(logits: Value, fitted: Fitted) -> Value:
    if fitted.outcome.n_outputs == 1:
        logits *= np.array([0.0, 1.0])
    return logits.graph("Softmax", logits + _for_each_class(fitted.rule.offsets)[:, None], axis=-1)


def _within_bounds(outputs: Value, fitted: Fitted) -> Value:
    return outputs.clip(*fitted.outcome.bounds) if np.isfinite(fitted.outcome.bounds).any() else outputs


def _rates(outputs: Value, fitted: Fitted) -> Value:
    assert isinstance(fitted.outcome, Rate)
    return outputs.graph("Exp", outputs.clip(*map(math.log, fitted.outcome.limits)))


def _risks(outputs: Value, fitted: Fitted) -> Value:
    """1 less the risk at the horizon, and that risk, as `Hazards.probabilities` gives them."""
    assert isinstance(fitted.outcome, Survival)
    graph, hazards, n = outputs.graph, fitted.outcome.hazards, fitted.outcome.n_periods_to_horizon or 0
    logs = outputs @ np.kron(np.eye(hazards.n_causes), hazards.basis[:n].T) + hazards.null_logs[:, :n].ravel()
    expected = graph("Exp", logs.clip(math.log(LEAST_EXPECTED), math.log(MOST_EXPECTED)))
    totals = expected @ np.tile(np.eye(n), (hazards.n_causes, 1))
    capped = graph("Min", totals, MOST_EXPECTED)
    alive = graph("Exp", capped @ -np.tri(n, k=-1).T)
    ended = alive - alive / graph("Exp", capped)
    risks = (ended * (expected @ np.eye(hazards.n_causes * n, n)) / totals) @ np.ones((n, 1))
    return risks * np.array([-1.0, 1.0]) + np.array([1.0, 0.0])


# For each link, the nodes from the fits' outputs (n, n_rows, n_outputs) to their predictions or probabilities.
_INVERSE_LINKS = {"logit": _probabilities, "identity": _within_bounds, "log": _rates, "hazard": _risks}


def _decisions(rule: Rule, decision: Decision, coding: Coding, scores: Value, values: Value) -> Value:
    """As `Rule.decide` on the logits of the scores. Both operators give a tie to the earlier class."""
    graph, costs = scores.graph, decision.costs
    margins = graph("Log", graph("Max", scores, 1e-300)) + _for_each_class(rule.shifts)
    if not rule.by_risk:
        return graph("ArgMax", margins, axis=1, keepdims=0)
    probabilities = graph("Softmax", margins, axis=-1)
    columns = np.full(costs.shape, -1) if decision.cost_columns is None else decision.cost_columns
    risks = probabilities @ np.where(columns < 0, costs, 0.0)
    for column in np.unique(columns[columns >= 0]).tolist():
        amounts = values.columns([column])
        reason = f"column {coding.columns[column].name!r} holds costs, but is missing or negative"
        amounts = amounts.refusing(graph("IsNaN", amounts) | (amounts < 0), reason)
        risks += (probabilities @ (columns == column).astype(np.float64)) * amounts
    return graph("ArgMin", risks, axis=1, keepdims=0)
