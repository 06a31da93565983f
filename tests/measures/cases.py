"""Random predictions with ties, weights and rows left out."""

import numpy as np
from hypothesis import strategies as st

from fastboot.measures import Predictions

seeds = st.integers(0, 2**32 - 1)


def random_weights(rng, shape):
    """None, counts or fractions; the first four rows, which hold every class, always have weight."""
    kind = rng.integers(3)
    if kind == 0:
        return None
    weights = rng.poisson(1.0, shape) * (1.0 if kind == 1 else rng.uniform(0.1, 2, shape))
    weights[..., :4] += 1
    return weights


def classified(seed, n_classes=2, n_networks=2, most_rows=90, **fields):
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(8, most_rows)
    y = rng.choice(n_classes, n_rows, p=rng.dirichlet(np.full(n_classes, 4)))
    y[:n_classes] = np.arange(n_classes)
    logits = rng.normal(size=(n_networks, n_rows, n_classes)) + np.eye(n_classes)[y]
    odds = np.exp(logits.round() if rng.integers(2) else logits)
    defaults = {"weights": random_weights(rng, (n_networks, n_rows)), "positive": int(rng.integers(2))}
    return Predictions(y, odds / odds.sum(axis=2, keepdims=True), **defaults | fields)


def regressed(seed, n_networks=2):
    rng = np.random.default_rng(seed)
    y = rng.normal(size=rng.integers(8, 90))
    scores = y + rng.normal(size=(n_networks, len(y)))
    return Predictions(y, scores, weights=random_weights(rng, scores.shape))


def weights_of(predictions):
    weights = 1.0 if predictions.weights is None else predictions.weights
    return np.broadcast_to(weights, (predictions.n_networks, len(predictions.y)))
