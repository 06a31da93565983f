"""Building an ONNX graph, and its nodes that code a table's columns."""

from typing import Any

from fastboot._onnx.coding import encode, input_names, unit_of, what_it_takes
from fastboot._onnx.graph import ML, Graph


def write_onnx(path: Any, model: Any) -> Any:
    return __import__("fastboot._storage", fromlist=["write_onnx"]).write_onnx(path, model)
