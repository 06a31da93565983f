"""Fitted networks, and their part of a model file."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Doubles
from fastboot._backend import Networks, NetworksOnRows, NetworkTerms
from fastboot._data import Coding, Features, Inputs, Transform
from fastboot._families.networks.onnx import network_outputs
from fastboot._families.protocol import Ensemble
from fastboot._families.stored_arrays import Arrays, Checked, require
from fastboot._onnx import Value
from fastboot._outcomes import Outcome
from fastboot.measures import Rule
from fastboot.network import Layout


class NetworkEnsemble(Networks, Ensemble):
    noun = "networks"
    has_centred_terms = True

    @property
    def n_parameters(self) -> float:
        return self.layout.n_weights

    @property
    def target_spread(self) -> float:
        return float(self.transform.spread[:, -1].max())

    @property
    def interactions(self) -> str | None:
        return "hidden layers" if len(self.layout.sizes) > 2 else None

    @property
    def networks(self) -> Self:
        return self

    def view(self, rule: Rule, features: Features) -> NetworksOnRows:
        return NetworksOnRows(self, rule, features)

    def terms(self, coding: Coding, background: Callable[[], Doubles]) -> list[NetworkTerms]:
        return list(NetworkTerms.of_each(self, coding))

    def onnx_outputs(self, coding: Coding, values: Value) -> Value:
        return network_outputs(self, coding, values)

    def to_file(self) -> tuple[dict[str, Any], Arrays]:
        layout, transform = self.layout, self.transform
        shape = {
            "hidden": tuple(map(int, layout.sizes[1:-1])),
            "activation": layout.activation,
            "monotone": layout.is_monotone,
        }
        if layout.inputs is not None:
            ramps = tuple(column.n_ramps for column in layout.inputs.columns)
            shape |= {"inputs": layout.inputs.kind, "ramps": ramps}
        arrays: Arrays = {"center": transform.center[:, :-1], "scale": transform.scale[:, :-1]}
        if transform.knots is not None:
            arrays["knots"] = transform.knots
        for number, (weights, biases) in enumerate(layout.layers(self.weights)):
            arrays |= {f"weights_{number}": weights, f"biases_{number}": biases}
        if self.outcome.is_standardised:
            arrays |= {"target_center": transform.center[:, -1], "target_scale": transform.spread[:, -1]}
        return shape, arrays

    @classmethod
    def from_file(cls, shape: Any, arrays: Checked, coding: Coding, outcome: Outcome) -> Self:
        require(shape.activation is not None, "its description has no valid 'activation'")
        inputs = None
        if shape.inputs != "standard":
            ramps_fit = len(shape.ramps) == len(coding.columns) and not any(
                n_ramps and code.levels is not None
                for n_ramps, code in zip(shape.ramps, coding.columns, strict=True)
            )
            require(ramps_fit, "its description has no valid 'ramps'")
            inputs = Inputs.of(shape.inputs, coding, shape.ramps)
        n_inputs = coding.n_inputs if inputs is None else len(inputs.owners)
        require(n_inputs, "it has no inputs")
        layout = Layout(
            (n_inputs, *shape.hidden, outcome.n_outputs), shape.activation, inputs, shape.monotone
        )
        transform = _transform_from(arrays, layout, outcome)
        weights = _weights_from(arrays, layout, len(transform.center))
        return cls.around(Networks.of(outcome, layout, weights, transform))


def _transform_from(arrays: Checked, layout: Layout, outcome: Outcome) -> Transform:
    center = arrays.finite("center", np.float64, None, layout.sizes[0])
    n = len(center)
    require(n, "it has no networks")
    scale = arrays.array("scale", np.float64, *center.shape)
    require((scale > 0).all(), f"{arrays.prefix + 'scale'!r} holds a value that is not positive")
    transform = layout.blank_transform(n)
    transform.center[:, :-1], transform.scale[:, :-1] = center, scale
    if transform.knots is not None:
        transform.knots[:] = arrays.finite("knots", np.float64, *transform.knots.shape)
    if outcome.is_standardised:
        transform.center[:, -1] = arrays.finite("target_center", np.float64, n)
        spread = arrays.finite("target_scale", np.float64, n)
        require((spread >= 0).all(), "'target_scale' holds a negative value")
        transform.scale[:, -1] = np.where(spread > 0, spread, np.inf)
    return transform


def _weights_from(arrays: Checked, layout: Layout, n: int) -> NDArray[np.float32]:
    # All are read before room is made, so that the sizes in the description are known to be real.
    stored = [
        (
            arrays.finite(f"weights_{number}", np.float32, n, layout.sizes[number], n_units),
            arrays.finite(f"biases_{number}", np.float32, n, n_units),
        )
        for number, n_units in enumerate(layout.sizes[1:])
    ]
    packed = np.empty((n, layout.n_weights), np.float32)
    for (weights, biases), layer in zip(layout.layers(packed), stored, strict=True):
        weights[...], biases[...] = layer
    return packed
