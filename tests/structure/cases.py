"""Tables, and a float64 twin of a network, for the tests of this folder."""

import itertools

import numpy as np


def symmetry():
    X = np.array(list(itertools.product([0.0, 1.0], repeat=6)))
    return X, (X[:, ::-1] == X).all(axis=1).astype(int)


def table(n_classes, n_rows=150, n_noise=2, seed=0):
    """Two columns that matter, then `n_noise` that do not. No classes is a regression."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 2 + n_noise))
    value = 2 * X[:, 0] + 2 * np.tanh(2 * X[:, 1]) + rng.normal(size=n_rows)
    if not n_classes:
        return X, 100 + 10 * value
    return X, np.digitize(value, np.quantile(value, np.arange(1, n_classes) / n_classes))


def random_weights(workspace, network, seed=0):
    return np.random.default_rng(seed).normal(0, 0.6, workspace.layout(network).n_weights).astype(np.float32)
