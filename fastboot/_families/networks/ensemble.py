"""Fitted networks, with their parts of a model file and of an ONNX graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import MAX_VALUE, Doubles
from fastboot._backend import LevelTerm, Networks, NetworkTerms, NumberTerm, column_terms
from fastboot._data import Coding, Inputs, Transform
from fastboot._families.protocol import Ensemble
from fastboot._npz import Arrays, Checked, require
from fastboot._onnx import Value
from fastboot._outcomes import Outcome
from fastboot.network import Layout

_ONNX_ACTIVATIONS = {"tanh": "Tanh", "logistic": "Sigmoid", "relu": "Relu"}


class NetworkEnsemble(Networks, Ensemble):
    noun = "networks"
    has_centred_terms = True

    @classmethod
    def around(cls, networks: Networks) -> Self:
        """The arrays that the back end and the trainers make, which know nothing of families, with no copy."""
        return cls(**vars(networks))

    @property
    def n_parameters(self) -> float:
        return self.layout.n_weights

    @property
    def target_spread(self) -> float:
        return float(self.transform.spread[:, -1].max())

    @property
    def networks(self) -> Self:
        return self

    def terms(self, coding: Coding, background: Callable[[], Doubles]) -> list[NetworkTerms]:
        return list(NetworkTerms.of_each(self, coding))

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
        return cls.of(outcome, layout, weights, transform)

    def onnx_outputs(self, coding: Coding, values: Value) -> Value:
        """They run in float64, so that the graph differs from the model by the model's own rounding alone.

        Weights are stored as float32, as they were trained.
        """
        graph, terms = values.graph, list(column_terms(self, coding))
        numbers = {position: term for position, term in enumerate(terms) if isinstance(term, NumberTerm)}
        categories = {position: term for position, term in enumerate(terms) if isinstance(term, LevelTerm)}
        (_, biases), *later = self.layout.layers(self.weights)
        arrays: Arrays = {"biases": sum((term.base for term in numbers.values()), biases.astype(np.float64))}
        for depth, (weights, biases) in enumerate(later):
            arrays |= {f"weights_{depth}": weights, f"biases_{depth}": biases}
        if numbers:
            arrays |= _number_arrays(list(numbers.values()))
            cells = values.columns(list(numbers))
            is_missing = graph("IsNaN", cells)
            # Below every knot, a missing cell climbs no ramp.
            cells, marks = cells.replaced(is_missing, -2 * MAX_VALUE), is_missing.cast()
            present = graph("Sub", 1.0, marks)
        if "rises" in arrays:
            n_ramps = [term.rises.shape[1] for term in numbers.values()]
            ramp_cells = cells.columns(np.arange(len(numbers)).repeat(n_ramps))
        if categories:
            arrays["entries"] = np.hstack([term.entries for term in categories.values()], dtype=np.float32)
            entries = _entry_numbers(values, categories)
        if self.outcome.is_standardised:
            arrays |= _target_arrays(self)

        def outputs(fit: dict[str, Value]) -> Value:
            parts = []
            if numbers:
                standardised = (cells.clip(fit["low"], fit["high"]) - fit["center"]) * present / fit["scale"]
                parts += [standardised @ fit["weights"], marks @ fit["missing"]]
            if "rises" in fit:
                parts.append(graph("Clip", (ramp_cells - fit["starts"]) / fit["widths"], 0, 1) @ fit["rises"])
            if categories:
                parts.append(graph("Gather", fit["entries"], entries).sum(axis=1))
            units = graph("Sum", *parts, fit["biases"])
            for depth in range(len(later)):
                units = graph(_ONNX_ACTIVATIONS[self.layout.activation], units)
                units = units @ fit[f"weights_{depth}"] + fit[f"biases_{depth}"]
            if "target_center" in fit:
                units = units * fit["target_scale"] + fit["target_center"]
            return units.clip(fit["target_low"], fit["target_high"]) if "target_low" in fit else units

        return graph.each(arrays, outputs)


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


def _number_arrays(terms: list[NumberTerm]) -> Arrays:
    arrays = {
        name: np.stack([getattr(term, name) for term in terms], axis=1)
        for name in ("low", "high", "center", "scale")
    }
    arrays["weights"] = np.stack([term.weights for term in terms], axis=1, dtype=np.float32)
    # The biases hold each term's base, which a missing cell does not get.
    arrays["missing"] = np.stack([term.missing - term.base for term in terms], axis=1, dtype=np.float32)
    if (rises := np.hstack([term.rises for term in terms], dtype=np.float32)).size:
        arrays["starts"] = np.hstack([term.ends[:, :-1] for term in terms])
        arrays |= {"widths": np.hstack([term.widths for term in terms]), "rises": rises}
    return arrays


def _entry_numbers(values: Value, categories: dict[int, LevelTerm]) -> Value:
    """(n_rows, n_categories) where each cell's entry lies among those of all the categories."""
    sizes = np.array([term.entries.shape[1] for term in categories.values()], np.float64)
    level_numbers = values.columns(list(categories))
    level_numbers = level_numbers.replaced(level_numbers < 0, sizes - 2)
    level_numbers = level_numbers.replaced(level_numbers.graph("IsNaN", level_numbers), sizes - 1)
    return (level_numbers + (sizes.cumsum() - sizes)).cast(np.int64)


def _target_arrays(networks: Networks) -> Arrays:
    transform = networks.transform
    arrays = {"target_center": transform.center[:, -1:], "target_scale": transform.spread[:, -1:]}
    if transform.knots is not None:
        arrays |= {"target_low": transform.knots[:, -2:-1], "target_high": transform.knots[:, -1:]}
    return {name: np.broadcast_to(array, (len(networks.weights), 1)) for name, array in arrays.items()}
