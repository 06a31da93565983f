"""Building a graph of ONNX's operators, and its nodes that code a table's columns."""

from fastboot._onnx.coding import Reading, encode, input_names, read_parsed, read_raw, unit_of, what_it_takes
from fastboot._onnx.graph import ML, Body, Graph, Node, Value
from fastboot._onnx.levels import exact_numbers
from fastboot._onnx.protobuf import serialised
