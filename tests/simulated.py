"""Small seeded tables."""

import numpy as np


def table(n_rows=200, n_columns=4, n_classes=2, seed=0):
    """Columns on different scales, and unbalanced classes (or a quantity, if `n_classes` is 0) that they explain."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(n_rows, n_columns))
    X = signal * rng.uniform(0.5, 20, n_columns) + rng.normal(0, 10, n_columns)
    if not n_classes:
        return X, 50 + 10 * (signal[:, 0] + np.sin(2 * signal[:, -1]) + rng.normal(0, 0.3, n_rows))
    logits = 2 * signal @ rng.normal(size=(n_columns, n_classes)) / np.sqrt(n_columns)
    logits[:, 0] += 1.5
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    y[:n_classes] = np.arange(n_classes)
    return X, y


def counts_of(scheme, y, **keywords):
    return np.array([np.bincount(rows, minlength=len(y)) for rows in scheme.indices(y, **keywords)])
