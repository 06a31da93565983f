"""The model file, as docs/formats.md specifies it. Version 1 must stay readable for good."""

import io
import json
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._backend import Networks
from fastboot._checks import listing
from fastboot._data import (
    CLASSIFICATION,
    MAX_CLASSES,
    MAX_COLUMNS,
    MAX_INPUTS,
    MAX_LAYERS,
    MAX_LEVELS,
    REGRESSION,
    Coding,
    ColumnCode,
    Doubles,
    Task,
    Transform,
)
from fastboot._files import PathLike, atomic_write, path_text
from fastboot._storage.npz import Archive
from fastboot._version import __version__
from fastboot.measures import Rule
from fastboot.network import ACTIVATIONS, Layout

FORMAT, VERSION = "fastboot-model", 1

Read = Callable[[str], NDArray[Any]]


class StoredModel(NamedTuple):
    """`offsets` (n, n_outputs) correct each network for its mix, and `rule` reads their average."""

    networks: Networks
    offsets: Doubles
    rule: Rule
    coding: Coding
    seed: int


def write_model(path: PathLike, model: StoredModel) -> None:
    path = path_text("path", path)
    arrays = _arrays_of(*model)
    try:
        _model_from(_Checked(arrays.__getitem__, arrays))
    except ValueError as fault:
        raise ValueError(f"this model could not be loaded again, so it was not saved: {fault}") from None
    members: dict[str, Any] = {"format": np.array(FORMAT), "version": np.array(VERSION, np.int64), **arrays}
    with atomic_write(path) as file:
        np.savez(file, **members)


def read_model(path: PathLike) -> StoredModel:
    path = path_text("path", path)
    with open(path, "rb") as file:
        archive, version = _open(path, file if file.seekable() else io.BytesIO(file.read()))
        if version > VERSION:
            raise ValueError(
                f"{path} is a model of format version {version}, from a newer fastboot; this one, {__version__}, "
                f"reads up to version {VERSION}. Upgrade with: pip install --upgrade fastboot-nn"
            )
        try:
            return _model_from(_Checked(archive.read, set(archive.names) - {"format", "version"}))
        except ValueError as fault:
            raise ValueError(f"{path} is a damaged model file: {fault}") from None


def _open(path: str, file: BinaryIO) -> tuple[Archive, int]:
    try:
        archive = Archive(file)
        _require(archive.read("format").tolist() == FORMAT, f"its format is not {FORMAT!r}")
        version = archive.read("version").tolist()
        _require(type(version) is int and version >= 1, "its version is not a whole number from 1")
    except ValueError as fault:
        raise ValueError(f"{path} is not a fastboot model, or is damaged: {fault}") from None
    return archive, version


def _arrays_of(
    networks: Networks, offsets: Doubles, rule: Rule, coding: Coding, seed: int
) -> dict[str, NDArray[Any]]:
    task, transform = networks.task, networks.transform
    description: dict[str, Any] = {
        "written_by": __version__,
        "seed": int(seed),
        "task": task.name,
        "hidden": [int(size) for size in networks.layout.sizes[1:-1]],
        "activation": networks.layout.activation,
        "match_by_name": coding.by_name,
        "target": coding.target,
        "missing": coding.missing,
        "columns": [
            {
                "name": code.name,
                "levels": code.levels,
                "marks_missing": code.marks_missing,
                "boolean": code.boolean,
            }
            for code in coding.columns
        ],
    }
    arrays: dict[str, NDArray[Any]] = {"center": transform.center[:, :-1], "scale": transform.scale[:, :-1]}
    for number, (weights, biases) in enumerate(networks.layout.layers(networks.weights)):
        arrays |= {f"weights_{number}": weights, f"biases_{number}": biases}
    if task.n_classes:
        description |= {
            "positive": int(task.positive),
            "probabilities": bool(rule.probabilistic),
            "decision": "least_cost" if rule.by_risk else "largest",
        }
        arrays |= {"classes": task.classes, "offsets": offsets, "shift": rule.shifts[0]}
        if rule.by_risk:
            arrays["costs"] = rule.task.costs
    else:
        arrays |= {"target_center": transform.center[:, -1], "target_scale": transform.spread[:, -1]}
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


class _Checked:
    """Hands out arrays of the expected type and shape, and knows which have not been asked for."""

    def __init__(self, read: Read, names: Collection[str]) -> None:
        self._read, self.unread = read, set(names)

    def array(self, name: str, dtype: type | None, *shape: int | None) -> NDArray[Any]:
        """None stands for any type or size."""
        array = self._read(name)
        self.unread.discard(name)
        _require(dtype is None or array.dtype == dtype, f"{name!r} has the wrong type, {array.dtype}")
        _require(
            array.ndim == len(shape)
            and all(size in (None, got) for size, got in zip(shape, array.shape, strict=True)),
            f"{name!r} has the wrong shape, {array.shape}",
        )
        return array

    def finite(self, name: str, dtype: type, *shape: int | None) -> NDArray[Any]:
        array = self.array(name, dtype, *shape)
        _require(np.isfinite(array).all(), f"{name!r} holds a value that is not finite")
        return array


def _field(fields: Any, name: str, kind: type, choices: Collection[Any] | None = None) -> Any:
    value = fields.get(name) if isinstance(fields, dict) else None
    valid = type(value) is kind and (choices is None or value in choices)
    _require(valid, f"its description has no valid {name!r}")
    return value


def _words(fields: Any, name: str) -> tuple[str, ...]:
    words = tuple(_field(fields, name, list))
    _require(all(type(word) is str for word in words), f"its description has no valid {name!r}")
    return words


def _is_null(fields: dict[str, Any], name: str) -> bool:
    return name in fields and fields[name] is None


def _model_from(arrays: _Checked) -> StoredModel:
    text = arrays.array("description", np.uint8, None).tobytes()
    try:
        description = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("its description is not JSON") from None
    coding, task = _coding_from(description), _task_from(description, arrays)
    hidden = _field(description, "hidden", list)
    valid = len(hidden) <= MAX_LAYERS and all(type(size) is int and size > 0 for size in hidden)
    _require(valid, "its description has no valid 'hidden'")
    activation = _field(description, "activation", str, ACTIVATIONS)
    layout = Layout((coding.n_inputs, *hidden, task.n_outputs), activation)

    transform = _transform_from(arrays, coding.n_inputs, task)
    n = len(transform.center)
    offsets, rule = np.zeros((n, 1)), Rule.plain(task, True)
    if task.n_classes:
        offsets = arrays.finite("offsets", np.float64, n, task.n_outputs)
        rule = _rule_from(description, arrays, task)
    networks = Networks.of(task, layout, _weights_from(arrays, layout, n), transform)
    _require(not arrays.unread, f"it has arrays that do not belong: {listing(sorted(arrays.unread))}")
    return StoredModel(networks, offsets, rule, coding, _field(description, "seed", int, range(2**64)))


def _coding_from(description: Any) -> Coding:
    columns = _field(description, "columns", list)
    _require(0 < len(columns) <= MAX_COLUMNS, f"it has {len(columns):,} columns")
    codes = tuple(map(_code_from, columns))
    _require(len({code.name for code in codes}) == len(codes), "two of its columns have one name")
    target = None if _is_null(description, "target") else _field(description, "target", str)
    coding = Coding(codes, _field(description, "match_by_name", bool), target, _words(description, "missing"))
    _require(0 < coding.n_inputs <= MAX_INPUTS, f"it has {coding.n_inputs:,} inputs")
    return coding


def _code_from(column: Any) -> ColumnCode:
    name, levels = _field(column, "name", str), None
    if not _is_null(column, "levels"):
        levels = _words(column, "levels")
        _require(
            len(set(levels)) == len(levels) <= MAX_LEVELS, f"the levels of its column {name!r} are not valid"
        )
    return ColumnCode(name, levels, _field(column, "marks_missing", bool), _field(column, "boolean", bool))


def _task_from(description: Any, arrays: _Checked) -> Task:
    if _field(description, "task", str, (CLASSIFICATION, REGRESSION)) == REGRESSION:
        return Task(np.empty(0), np.empty((0, 0)), 0)
    classes = arrays.array("classes", None, None)
    _require(2 <= len(classes) <= MAX_CLASSES, f"it has {len(classes):,} classes")
    finite = classes.dtype.kind != "f" or np.isfinite(classes).all()
    _require(finite and (classes[:-1] < classes[1:]).all(), "its classes are not distinct and in order")
    return Task(classes, 1 - np.eye(len(classes)), _field(description, "positive", int, range(len(classes))))


def _rule_from(description: Any, arrays: _Checked, task: Task) -> Rule:
    shift = arrays.finite("shift", np.float64, task.n_outputs)
    rule = Rule.plain(task, _field(description, "probabilities", bool)).shifted(shift)
    if _field(description, "decision", str, ("largest", "least_cost")) == "largest":
        return replace(rule, name="threshold")
    costs = arrays.finite("costs", np.float64, task.n_classes, task.n_classes)
    _require(task.n_classes > 2 and (costs >= 0).all() and costs.any(), "its costs are not valid")
    return replace(rule, task=replace(task, costs=costs), name="min_risk", by_risk=True)


def _transform_from(arrays: _Checked, n_inputs: int, task: Task) -> Transform:
    center = arrays.finite("center", np.float64, None, n_inputs)
    n = len(center)
    _require(n, "it has no networks")
    scale = arrays.array("scale", np.float64, n, n_inputs)
    _require((scale > 0).all(), "'scale' holds a value that is not positive")
    transform = Transform.identity(n, n_inputs)
    transform.center[:, :-1], transform.scale[:, :-1] = center, scale
    if not task.n_classes:
        transform.center[:, -1] = arrays.finite("target_center", np.float64, n)
        spread = arrays.finite("target_scale", np.float64, n)
        _require((spread >= 0).all(), "'target_scale' holds a negative value")
        transform.scale[:, -1] = np.where(spread > 0, spread, np.inf)
    return transform


def _weights_from(arrays: _Checked, layout: Layout, n: int) -> NDArray[np.float32]:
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
