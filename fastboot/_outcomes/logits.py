"""The logit link, and its inverse. Two classes share one output: the log-odds of the later one."""

import numpy as np

from fastboot._arrays import Array, Doubles

_FEW_CLASSES = 16


def probabilities(logits: Array) -> Doubles:
    """From (..., n_outputs) to (..., n_classes)."""
    logits = logits.astype(np.float64, copy=False)
    if logits.shape[-1] > _FEW_CLASSES:
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)
    if logits.shape[-1] == 1:
        odds = np.exp(logits.clip(-700, 700))
        return np.concatenate([1 / (1 + odds), odds / (1 + odds)], axis=-1)
    # NumPy is slow along a short last axis, so the classes go first.
    odds = logits.reshape(-1, logits.shape[-1]).T.copy()
    np.exp(odds - odds.max(axis=0), out=odds)
    return (odds / sum(odds[1:], odds[0])).T.copy().reshape(logits.shape)


def as_outputs(logs: Doubles) -> Doubles:
    """Turn (..., n_classes) terms of the log-probabilities into terms of the outputs."""
    return logs[..., 1:] - logs[..., :1] if logs.shape[-1] == 2 else logs


def logits_of(scores: Doubles) -> Doubles:
    """From (..., n_classes) to (..., n_outputs); finite even where a probability is 0."""
    return as_outputs(np.log(np.maximum(scores, 1e-300)))
