"""Masks as arrays (..., n_weights), laid out as the weights are: 1 for present, and 0 for absent."""

from typing import Any

import numpy as np

from fastboot._arrays import Array, Weights
from fastboot.network import Layout


def live(layout: Layout, masks: Array) -> Weights:
    """Keep only the connections on a path from an input to an output, and the biases of their units."""
    masks = masks.astype(bool)
    layers = layout.layers(masks)
    fed: Any = np.ones(layout.sizes[0], dtype=bool)
    for connections, _ in layers:
        connections &= fed[..., :, None]
        fed = connections.any(axis=-2)
    needed: Any = np.ones(layout.sizes[-1], dtype=bool)
    for connections, biases in reversed(layers):
        connections &= needed[..., None, :]
        biases[:] = needed
        needed = connections.any(axis=-1)
    return masks.astype(np.float32)


def first_units(layout: Layout, allowed: Weights, n_units: int) -> Weights:
    """What is left of the mask `allowed` if each hidden layer has only its first `n_units`."""
    mask = allowed.copy()
    for connections, _ in layout.layers(mask)[:-1]:
        connections[:, n_units:] = 0
    return live(layout, mask)
