"""Networks in an ONNX graph.

They run in float64, so that the graph differs from the model by the model's own rounding alone. Weights are stored
as float32, as they were trained.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from fastboot._arrays import MAX_VALUE
from fastboot._backend import LevelTerm, Networks, NumberTerm, column_terms
from fastboot._data import Coding
from fastboot._families.stored_arrays import Arrays
from fastboot._onnx import Value

_ACTIVATIONS = {"tanh": "Tanh", "logistic": "Sigmoid", "relu": "Relu"}


def network_outputs(networks: Networks, coding: Coding, values: Value) -> Value:
    """As `Networks.outputs`, on the coded columns `values`."""
    graph, terms = values.graph, list(column_terms(networks, coding))
    numbers = {place: term for place, term in enumerate(terms) if isinstance(term, NumberTerm)}
    categories = {place: term for place, term in enumerate(terms) if isinstance(term, LevelTerm)}
    (_, biases), *later = networks.layout.layers(networks.weights)
    arrays: Arrays = {"biases": sum((term.base for term in numbers.values()), biases.astype(np.float64))}
    for depth, (weights, biases) in enumerate(later):
        arrays |= {f"weights_{depth}": weights, f"biases_{depth}": biases}
    if numbers:
        arrays |= _number_arrays(numbers.values())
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
    if networks.outcome.is_standardised:
        arrays |= _target_arrays(networks)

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
            units = graph(_ACTIVATIONS[networks.layout.activation], units)
            units = units @ fit[f"weights_{depth}"] + fit[f"biases_{depth}"]
        if "target_center" in fit:
            units = units * fit["target_scale"] + fit["target_center"]
        return units.clip(fit["target_low"], fit["target_high"]) if "target_low" in fit else units

    return graph.each(arrays, outputs)


def _number_arrays(terms: Iterable[NumberTerm]) -> Arrays:
    terms = list(terms)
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
    places = values.columns(list(categories))
    places = places.replaced(places < 0, sizes - 2)
    places = places.replaced(places.graph("IsNaN", places), sizes - 1)
    return (places + (sizes.cumsum() - sizes)).cast(np.int64)


def _target_arrays(networks: Networks) -> Arrays:
    transform = networks.transform
    arrays = {"target_center": transform.center[:, -1:], "target_scale": transform.spread[:, -1:]}
    if transform.knots is not None:
        arrays |= {"target_low": transform.knots[:, -2:-1], "target_high": transform.knots[:, -1:]}
    return {name: np.broadcast_to(array, (len(networks.weights), 1)) for name, array in arrays.items()}
