"""Building an ONNX graph, and its nodes that code a table's columns."""

from fastboot._onnx.coding import encode, input_names, unit_of, what_it_takes
from fastboot._onnx.graph import ML, Graph, Value
