"""A whole model as an ONNX file, as `Model.to_onnx` specifies it: coding, members, correction and rule."""

from __future__ import annotations

import json
import math
from typing import Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Coding
from fastboot._faults import warn
from fastboot._files import PathLike, atomic_write, path_text
from fastboot._onnx import Graph, Value, encode, input_names, what_it_takes
from fastboot._outcomes import LEAST_EXPECTED, MOST_EXPECTED, Decision, Rate, Survival
from fastboot._storage.model_file import StoredModel
from fastboot._training import Fitted
from fastboot.exceptions import FastbootWarning, InputError
from fastboot.measures import Rule

_PREDICTION, _PROBABILITIES = "prediction", "probabilities"
_ONLY_RANKS = "scores that rank the rows, and are not probabilities"


def write_onnx(path: PathLike, model: StoredModel) -> dict[str, Any]:
    """Return what the file's metadata says of its inputs and outputs."""
    path, coding, rule = path_text("path", path), model.coding, model.rule
    outcome = rule.outcome
    _require_unicode(model)
    outputs = [_PREDICTION, _PROBABILITIES] if outcome.decision else [_PREDICTION]
    names = input_names(coding, outputs)
    exposure = _exposure_input(model, [*names, *outputs])
    graph = Graph({*names, *outputs, exposure.get("name", "")})
    values = encode(graph, coding, names, model.provenance.summaries)
    parts = []
    for _, share, fitted in model.blend.members:
        predictions = _INVERSE_LINKS[outcome.link](fitted.ensemble.onnx_outputs(coding, values), fitted)
        parts.append(predictions.sum(axis=0) * (share / len(fitted)))
    scores = graph("Sum", *parts)
    if decision := outcome.decision:
        labels = graph("Gather", decision.classes, _decisions(rule, decision, coding, scores, values))
        graph.output(_PREDICTION, labels, decision.classes.dtype, ["n"], "the class decided")
        about = "in the order of the metadata's classes" if rule.probabilistic else _ONLY_RANKS
        graph.output(_PROBABILITIES, scores, np.float64, ["n", decision.n_classes], about)
        if not rule.probabilistic:
            warn(f"for this model the ONNX output {_PROBABILITIES!r} holds {_ONLY_RANKS}", FastbootWarning)
    else:
        if exposure:
            name, is_input = exposure["name"], exposure["name"] in names
            sizes = (
                Value(graph, name) if is_input else graph.input(name, np.float64, ["n"], exposure["takes"])
            )
            is_bad = graph("IsNaN", sizes) | (sizes < 0)
            scores *= sizes.refusing(is_bad, "the exposure is missing or negative").as_column()
        graph.output(_PREDICTION, graph("Squeeze", scores, np.array([1], np.int64)), np.float64, ["n"])
    metadata: dict[str, Any] = _metadata(model, names) | {"outputs": outputs}
    if exposure and exposure["name"] not in names:
        metadata["inputs"].append(exposure)
    about = "A fastboot model, from a table's columns to its prediction. Each value of the metadata is JSON."
    content = graph.serialised(about, {key: json.dumps(value) for key, value in metadata.items()})
    atomic_write(path, content)
    return metadata


def _exposure_input(model: StoredModel, taken: list[str]) -> dict[str, str]:
    """Its entry among the metadata's inputs, or nothing. It may be a column that the model also learnt from."""
    outcome, coding = model.rule.outcome, model.coding
    if not (isinstance(outcome, Rate) and outcome.has_exposure):
        return {}
    name = column = coding.exposure_column or "exposure"
    if coding.exposure_column in coding.names:
        name = taken[coding.names.index(column)]
    else:
        while name in taken:
            name += "_"
    return {"name": name, "column": column, "takes": "the exposure, a number that is not negative"}


def _require_unicode(model: StoredModel) -> None:
    texts = [text for code in model.coding.columns for text in (code.name, *(code.levels or ()))]
    for text in (*texts, *model.coding.missing, *map(str, model.rule.outcome.classes)):
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"ONNX holds only valid Unicode, and {text!r} is not; rename it") from None


def _metadata(model: StoredModel, names: list[str]) -> dict[str, Any]:
    rule, outcome = model.rule, model.rule.outcome
    return {
        "task": outcome.task,
        "target": model.coding.target,
        "classes": outcome.decided_classes.tolist(),
        "positive": outcome.positive_label,
        "threshold": rule.threshold,
        **({"horizon": outcome.horizon} if isinstance(outcome, Survival) else {}),
        "probabilistic": bool(outcome.decision and rule.probabilistic),
        "inputs": [
            {"name": name, "column": code.name, "takes": what_it_takes(code)}
            for name, code in zip(names, model.coding.given, strict=True)
        ],
    }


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
