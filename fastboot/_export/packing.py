"""A graph as compact data for `templates/graph.js`: its nodes as JSON, and its arrays as compressed bytes."""

from __future__ import annotations

import base64
import zlib
from typing import Any

import numpy as np

from fastboot._arrays import Array
from fastboot._export.forest import Forest
from fastboot._onnx import Body

# Each is a typed array of JavaScript. The first that holds an array exactly is taken.
_TYPES = ("Uint8", "Int16", "Int32", "Float32", "Float64")


def packed(body: Body) -> dict[str, Any]:
    """Under "bytes" are all the arrays. Elsewhere each is its `type`, its `shape` and where its bytes `start`."""
    content = bytearray()

    def pack(value: Any) -> Any:
        if isinstance(value, Body):
            return {
                "inputs": [port.name for port in value.inputs],
                "constants": pack(value.constants),
                "nodes": [node._replace(attributes=pack(node.attributes))._asdict() for node in value.nodes],
                "outputs": [port.name for port in value.outputs],
            }
        if isinstance(value, dict):
            parts = Forest.of(value)._asdict() if "nodes_modes" in value else value
            return {name: pack(part) for name, part in parts.items()} | {
                name: part for name, part in value.items() if isinstance(part, int)
            }
        if not isinstance(value, np.ndarray):
            return value.name if isinstance(value, np.dtype) else value
        kind, array = _narrowest(value)
        start = len(content)
        # The first byte of every number, then the second, and so on: like bytes compress better side by side.
        content.extend(array.reshape(-1, 1).view(np.uint8).T.tobytes())
        return {"type": kind, "shape": value.shape, "start": start}

    return {"body": pack(body), "bytes": base64.b64encode(zlib.compress(content)).decode()}


def _narrowest(array: Array) -> tuple[str, Array]:
    with np.errstate(all="ignore"):
        casts = ((kind, array.astype(np.dtype(kind.lower()).newbyteorder("<"))) for kind in _TYPES)
        return next((kind, cast) for kind, cast in casts if np.array_equal(cast, array, equal_nan=True))
