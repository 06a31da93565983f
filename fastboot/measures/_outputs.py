"""From raw outputs to the answers that measures score. The engine and the trainers must agree on these."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot import _kernels
from fastboot._data import Doubles, Task


def probabilities(logits: NDArray[Any]) -> Doubles:
    """From (..., n_outputs) to (..., n_classes)."""
    logits = logits.astype(np.float64, copy=False)
    if logits.shape[-1] == 1:
        odds = np.exp(np.clip(logits, -700, 700))
        return np.concatenate([1 / (1 + odds), odds / (1 + odds)], axis=-1)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def as_outputs(logs: Doubles) -> Doubles:
    """Turn (..., n_classes) terms of the log-probabilities into terms of the outputs."""
    return logs[..., 1:] - logs[..., :1] if logs.shape[-1] == 2 else logs


def logits_of(scores: Doubles) -> Doubles:
    """From (..., n_classes) to (..., n_outputs); finite even where a probability is 0."""
    return as_outputs(np.log(np.maximum(scores, 1e-300)))


def target_values(outputs: NDArray[Any], center: ArrayLike, scale: ArrayLike) -> Doubles:
    """Undo the standardising of a quantity. A constant one has an infinite scale, and is predicted as it was."""
    return np.asarray(center) + np.nan_to_num(scale, posinf=0) * outputs.astype(np.float64)


def decide(outputs: NDArray[Any], shifts: Doubles, costs: Doubles | None) -> NDArray[np.int32]:
    """Class numbers (n, n_rows) for `outputs` (n, n_rows, n_outputs); -1 where an output is NaN."""
    decisions = np.empty(outputs.shape[:2], dtype=np.int32)
    _kernels.active.decide(
        np.ascontiguousarray(outputs, np.float32), np.ascontiguousarray(shifts), costs, decisions
    )
    return decisions


def class_fields(task: Task, probabilistic: bool) -> dict[str, Any]:
    """The arguments of `Predictions` that describe the classes."""
    return {
        "positive": task.positive,
        "costs": task.costs,
        "classes": task.classes,
        "probabilistic": probabilistic,
    }
