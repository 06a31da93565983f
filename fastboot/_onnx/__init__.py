"""A model as an ONNX graph."""

from fastboot._onnx.coding import unit_of
from fastboot._onnx.file import write_onnx
