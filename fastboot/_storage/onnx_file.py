"""A whole model as an ONNX file, as `Model.to_onnx` specifies it: coding, members, correction and rule."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._checks import plain
from fastboot._data import Coding
from fastboot._faults import warn
from fastboot._files import PathLike, atomic_write, path_text
from fastboot._onnx import Graph, encode, input_names, what_it_takes
from fastboot._storage.model_file import StoredMember, StoredModel
from fastboot.exceptions import FastbootWarning, InputError
from fastboot.measures import Rule

_PREDICTION, _PROBABILITIES = "prediction", "probabilities"
_ONLY_RANKS = "scores that rank the rows, and are not probabilities"


def write_onnx(path: PathLike, model: StoredModel) -> dict[str, Any]:
    """Return what the file's metadata says of its inputs and outputs."""
    path, coding, rule = path_text("path", path), model.coding, model.rule
    _require_unicode(model)
    outputs = [_PREDICTION, _PROBABILITIES] if rule.task.n_classes else [_PREDICTION]
    names = input_names(coding, outputs)
    graph = Graph({*names, *outputs})
    values = encode(graph, coding, names, model.provenance.summaries)
    scores = graph("Sum", *(_share_of_scores(graph, member, coding, values) for member in model.members))
    if classes := rule.task.classes.tolist():
        labels = graph("Gather", rule.task.classes, _decisions(graph, rule, coding, scores, values))
        graph.output(_PREDICTION, labels, rule.task.classes.dtype, ["n"], "the class decided")
        about = "in the order of the metadata's classes" if rule.probabilistic else _ONLY_RANKS
        graph.output(_PROBABILITIES, scores, np.float64, ["n", len(classes)], about)
        if not rule.probabilistic:
            warn(f"for this model the ONNX output {_PROBABILITIES!r} holds {_ONLY_RANKS}", FastbootWarning)
    else:
        graph.output(_PREDICTION, graph("Squeeze", scores, np.array([1], np.int64)), np.float64, ["n"])
    metadata = _metadata(model, names) | {"outputs": outputs}
    about = "A fastboot model, from a table's columns to its prediction. Each value of the metadata is JSON."
    content = graph.serialised(about, {key: json.dumps(value) for key, value in metadata.items()})
    atomic_write(path, content)
    return metadata


def _require_unicode(model: StoredModel) -> None:
    texts = [text for code in model.coding.columns for text in (code.name, *(code.levels or ()))]
    for text in (*texts, *model.coding.missing, *map(str, model.rule.task.classes)):
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"ONNX holds only valid Unicode, and {text!r} is not; rename it") from None


def _metadata(model: StoredModel, names: list[str]) -> dict[str, Any]:
    rule, task = model.rule, model.rule.task
    return {
        "task": task.name,
        "target": model.coding.target,
        "classes": task.classes.tolist(),
        "positive": plain(task.classes[task.positive]) if task.n_classes == 2 else None,
        "threshold": rule.threshold,
        "probabilistic": bool(task.n_classes and rule.probabilistic),
        "inputs": [
            {"name": name, "column": code.name, "takes": what_it_takes(code)}
            for name, code in zip(names, model.coding.given, strict=True)
        ],
    }


def _for_each_class(terms: Doubles) -> Doubles:
    """The one output of two classes is the later's, and the earlier has 0."""
    return np.concatenate([np.zeros_like(terms), terms], axis=-1) if terms.shape[-1] == 1 else terms


def _share_of_scores(graph: Graph, member: StoredMember, coding: Coding, values: str) -> str:
    """The member's share of its `Fitted.average`: (n_rows, n_classes), or (n_rows, 1) for a quantity."""
    ensemble, n_classes = member.ensemble, member.ensemble.task.n_classes
    scores = ensemble.onnx_outputs(graph, coding, values)
    if n_classes == 2:
        scores = graph("Mul", scores, np.array([0.0, 1.0]))
    if n_classes:
        scores = graph("Softmax", graph("Add", scores, _for_each_class(member.offsets)[:, None]), axis=-1)
    elif 0 in (bounds := ensemble.task.bounds):
        scores = graph("Max" if bounds[0] == 0 else "Min", scores, 0.0)
    return graph("Mul", graph.sum(scores, axis=0), member.share / len(ensemble.status))


def _decisions(graph: Graph, rule: Rule, coding: Coding, scores: str, values: str) -> str:
    """As `Rule.decide` on `logits_of` the scores. Both operators give a tie to the earlier class."""
    margins = graph("Add", graph("Log", graph("Max", scores, 1e-300)), _for_each_class(rule.shifts))
    if not rule.by_risk:
        return graph("ArgMax", margins, axis=1, keepdims=0)
    chances, costs, columns = graph("Softmax", margins, axis=-1), rule.task.costs, rule.task.cost_columns
    columns = np.full(costs.shape, -1) if columns is None else columns
    risks = [graph("MatMul", chances, np.where(columns < 0, costs, 0.0))]
    for column in np.unique(columns[columns >= 0]).tolist():
        amounts = graph.columns(values, [column])
        is_bad = graph("Or", graph("IsNaN", amounts), graph("Less", amounts, 0.0))
        reason = f"column {coding.columns[column].name!r} holds costs, but is missing or negative"
        at_stake = graph("MatMul", chances, (columns == column).astype(np.float64))
        risks.append(graph("Mul", at_stake, graph.refusing(amounts, is_bad, reason)))
    return graph("ArgMin", graph("Sum", *risks), axis=1, keepdims=0)
