"""The kernels again, in plain float64 NumPy."""

from itertools import pairwise

import numpy as np

ACTIVATIONS = {
    "tanh": (np.tanh, lambda h: 1 - h**2),
    "logistic": (lambda z: 0.5 + 0.5 * np.tanh(z / 2), lambda h: h * (1 - h)),
    "relu": (lambda z: np.maximum(z, 0), lambda h: (h > 0).astype(float)),
}


def standardise(X, weights):
    """Centre and scale by the weighted rows; 0/1 columns keep their scale, and missing cells become 0."""
    out = np.zeros(X.shape)
    for j, column in enumerate(X.T):
        used = (weights > 0) & ~np.isnan(column)
        if used.any() and np.ptp(column[used]) > 0:
            mean = np.average(column[used], weights=weights[used])
            sd = np.sqrt(np.average((column[used] - mean) ** 2, weights=weights[used]))
            out[:, j] = np.nan_to_num((column - mean) / (1 if np.isin(column[used], [0, 1]).all() else sd))
    return out


def unpack(sizes, flat):
    """Each layer as (n_units, n_inputs + 1), the bias last."""
    ends = np.cumsum([(a + 1) * b for a, b in pairwise(sizes)])
    return [
        part.reshape(n, -1)
        for part, n in zip(np.split(np.asarray(flat, float), ends[:-1]), sizes[1:], strict=True)
    ]


def forward(layers, activation, inputs):
    values = [inputs]
    for layer in layers:
        net = values[-1] @ layer[:, :-1].T + layer[:, -1]
        values.append(net if layer is layers[-1] else ACTIVATIONS[activation][0](net))
    return values


def row_losses(outputs, targets, n_classes, objective):
    """Each row's loss, and its derivatives by the outputs."""
    if not n_classes:
        gap = outputs - targets[:, None]
        return gap[:, 0] ** 2 / 2, gap
    logits = np.hstack([np.zeros_like(outputs), outputs]) if n_classes == 2 else outputs
    logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    p, y_true = np.exp(logs), np.eye(n_classes)[targets]
    kept = slice(1, None) if n_classes == 2 else slice(None)
    if objective == "cross_entropy":
        return -(logs * y_true).sum(axis=1), (p - y_true)[:, kept]
    gap = (p - y_true) * (np.arange(n_classes) >= (n_classes == 2))
    return (gap**2).sum(axis=1) / 2, (p * (gap - (p * gap).sum(axis=1, keepdims=True)))[:, kept]


def loss_and_gradient(flat, sizes, activation, inputs, targets, weights, n_classes, objective, decay):
    """(sum of weighted losses + decay / 2 |W|^2) / sum of weights."""
    layers = unpack(sizes, flat)
    values = forward(layers, activation, inputs)
    losses, deltas = row_losses(values[-1], targets, n_classes, objective)
    deltas = deltas * weights[:, None]
    gradients = []
    for layer, below in zip(layers[::-1], values[-2::-1], strict=True):
        gradients.append(
            np.column_stack([deltas.T @ below + decay * layer[:, :-1], deltas.sum(axis=0)]).ravel()
        )
        deltas = deltas @ layer[:, :-1] * ACTIVATIONS[activation][1](below)
    penalty = decay / 2 * sum((layer[:, :-1] ** 2).sum() for layer in layers)
    return (losses @ weights + penalty) / weights.sum(), np.concatenate(gradients[::-1]) / weights.sum()


def philox(key, counter):
    """One block of Philox4x32-10, in Python's integers."""
    (k0, k1), (a, b, c, d) = key, counter
    for _ in range(10):
        (high0, low0), (high1, low1) = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
        a, b, c, d = high1 ^ b ^ k0, low1, high0 ^ d ^ k1, low0
        k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
    return [a, b, c, d]
