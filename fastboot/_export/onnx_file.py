"""A model as an ONNX file, as `Model.to_onnx` specifies it."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from fastboot._checks import listing
from fastboot._export.model_graph import (
    PREDICTION,
    PROBABILITIES,
    TAKES_EXPOSURE,
    model_graph,
    require_unicode,
)
from fastboot._faults import warn
from fastboot._files import PathLike, atomic_write, path_text
from fastboot._onnx import input_names, read_raw, serialised, what_it_takes
from fastboot._outcomes import Survival
from fastboot._storage import StoredModel
from fastboot.exceptions import FastbootWarning

_ONLY_RANKS = "scores that rank the rows, and are not probabilities"


def write_onnx(path: PathLike, model: StoredModel) -> dict[str, Any]:
    """Return what the file's metadata says of its inputs and outputs."""
    path, rule, decision = path_text("path", path), model.rule, model.rule.outcome.decision
    require_unicode(model, "ONNX")
    if blank := [code.name for code in model.coding.given if "" in (code.levels or ())]:
        warn(
            f'the empty text is a level of {listing(blank)}, but the ONNX graph takes "" as missing, and so '
            "differs from the model on such rows; train it again, as blank text is now missing there too",
            FastbootWarning,
        )
    outputs = [PREDICTION, PROBABILITIES] if decision else [PREDICTION]
    names = input_names(model.coding, outputs)
    graph, _, prediction, scores, exposure = model_graph(model, names, read_raw)
    if decision and scores:
        labels = graph("Gather", decision.classes, prediction)
        graph.output(PREDICTION, labels, decision.classes.dtype, ["n"], "the class decided")
        about = "in the order of the metadata's classes" if rule.probabilistic else _ONLY_RANKS
        graph.output(PROBABILITIES, scores, np.float64, ["n", decision.n_classes], about)
        if not rule.probabilistic:
            warn(f"for this model the ONNX output {PROBABILITIES!r} holds {_ONLY_RANKS}", FastbootWarning)
    else:
        graph.output(PREDICTION, prediction, np.float64, ["n"])
    metadata: dict[str, Any] = _metadata(model, names) | {"outputs": outputs}
    if exposure and exposure[0] not in names:
        metadata["inputs"].append({"name": exposure[0], "column": exposure[1], "takes": TAKES_EXPOSURE})
    about = "A fastboot model, from a table's columns to its prediction. Each value of the metadata is JSON."
    atomic_write(path, serialised(graph, about, {key: json.dumps(value) for key, value in metadata.items()}))
    return metadata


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
