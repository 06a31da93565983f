"""The arrays of one set of networks or trees in a model file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._backend import Networks, Trees
from fastboot._data import Coding, Features, Inputs, Transform
from fastboot._outcomes import Task
from fastboot.exceptions import InputError
from fastboot.network import Layout

if TYPE_CHECKING:
    from fastboot._storage.model_description import ShapeEntry


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise InputError(fault)


@dataclass(frozen=True)
class Checked:
    """Hands out arrays of the expected type and shape, and knows which have not been asked for."""

    read: Callable[[str], NDArray[Any]]
    unread: set[str]
    prefix: str = ""

    def within(self, prefix: str) -> Checked:
        return replace(self, prefix=prefix)

    def array(self, name: str, dtype: type | None, *shape: int | None) -> NDArray[Any]:
        """None stands for any type or size."""
        array = self.read(name := self.prefix + name)
        self.unread.discard(name)
        require(dtype is None or array.dtype == dtype, f"{name!r} has the wrong type, {array.dtype}")
        require(
            array.ndim == len(shape)
            and all(size in (None, got) for size, got in zip(shape, array.shape, strict=True)),
            f"{name!r} has the wrong shape, {array.shape}",
        )
        return np.ascontiguousarray(array)

    def finite(self, name: str, dtype: type, *shape: int | None) -> NDArray[Any]:
        array = self.array(name, dtype, *shape)
        require(np.isfinite(array).all(), f"{self.prefix + name!r} holds a value that is not finite")
        return array


def shape_of(ensemble: Networks | Trees) -> dict[str, Any]:
    """Its part of the description."""
    if isinstance(ensemble, Trees):
        return {}
    layout = ensemble.layout
    shape = {
        "hidden": tuple(map(int, layout.sizes[1:-1])),
        "activation": layout.activation,
        "monotone": layout.is_monotone,
    }
    if layout.inputs is None:
        return shape
    return shape | {
        "inputs": layout.inputs.kind,
        "ramps": tuple(one.n_ramps for one in layout.inputs.columns),
    }


def arrays_of(ensemble: Networks | Trees) -> dict[str, NDArray[Any]]:
    if isinstance(ensemble, Trees):
        return ensemble.arrays
    transform = ensemble.transform
    arrays: dict[str, NDArray[Any]] = {"center": transform.center[:, :-1], "scale": transform.scale[:, :-1]}
    if transform.knots is not None:
        arrays["knots"] = transform.knots
    for number, (weights, biases) in enumerate(ensemble.layout.layers(ensemble.weights)):
        arrays |= {f"weights_{number}": weights, f"biases_{number}": biases}
    if not ensemble.task.n_classes:
        arrays |= {"target_center": transform.center[:, -1], "target_scale": transform.spread[:, -1]}
    return arrays


def ensemble_from(shape: ShapeEntry, arrays: Checked, coding: Coding, task: Task) -> Networks | Trees:
    if shape.hidden is None:
        return _trees_from(arrays, coding, task)
    if shape.activation is None:
        raise InputError("its description has no valid 'activation'")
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
    layout = Layout((n_inputs, *shape.hidden, task.n_outputs), shape.activation, inputs, shape.monotone)
    transform = _transform_from(arrays, layout, task)
    return Networks.of(task, layout, _weights_from(arrays, layout, len(transform.center)), transform)


def _trees_from(arrays: Checked, coding: Coding, task: Task) -> Trees:
    splits = arrays.array("splits", np.int16, None, None, None, 4)
    n, n_trees, n_splits, _ = splits.shape
    require(splits.size, "it has no trees")
    trees = Trees(
        task,
        splits,
        arrays.finite("thresholds", np.float64, n, n_trees, n_splits),
        arrays.array("left_levels", np.int16, n, n_trees, n_splits, None),
        arrays.finite("leaves", np.float64, n, n_trees, n_splits + 1),
    )
    trees.outputs(Features.of(np.zeros((1, len(coding.columns)))))  # It refuses what is not a tree.
    return trees


def _transform_from(arrays: Checked, layout: Layout, task: Task) -> Transform:
    center = arrays.finite("center", np.float64, None, layout.sizes[0])
    n = len(center)
    require(n, "it has no networks")
    scale = arrays.array("scale", np.float64, *center.shape)
    require((scale > 0).all(), f"{arrays.prefix + 'scale'!r} holds a value that is not positive")
    transform = layout.blank_transform(n)
    transform.center[:, :-1], transform.scale[:, :-1] = center, scale
    if transform.knots is not None:
        transform.knots[:] = arrays.finite("knots", np.float64, *transform.knots.shape)
    if not task.n_classes:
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
