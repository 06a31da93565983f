"""Build an ONNX graph from NumPy arrays. Only here is `onnx` imported, and only on use."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fastboot._arrays import Array, Integers
from fastboot._version import __version__
from fastboot.exceptions import InputError

ML = "ai.onnx.ml"
# Those of onnx 1.15, which runtimes have long had. A newer onnx would stamp its own, which older runtimes refuse.
_IR_VERSION, _OPSETS = 9, {"": 20, ML: 3}
# Protocol Buffers hold less than 2 GiB.
_MOST_BYTES = 2**31 - 2**20


def _operator(kind: str) -> Callable[[Value, Operand], Value]:
    return lambda left, right: left.graph(kind, left, right)


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph. Python's operators add nodes, so that formulas read as they would in NumPy."""

    graph: Graph
    name: str

    __add__, __sub__ = _operator("Add"), _operator("Sub")
    __mul__, __truediv__ = _operator("Mul"), _operator("Div")
    __matmul__, equals = _operator("MatMul"), _operator("Equal")
    __lt__, __gt__, __ge__ = _operator("Less"), _operator("Greater"), _operator("GreaterOrEqual")
    __and__, __or__ = _operator("And"), _operator("Or")

    def __floordiv__(self, divisor: float) -> Value:
        return self.graph("Floor", self / divisor)

    def __mod__(self, divisor: float) -> Value:
        return self - self // divisor * divisor

    def __abs__(self) -> Value:
        return self.graph("Abs", self)

    def cast(self, dtype: DTypeLike = np.float64) -> Value:
        return self.graph("Cast", self, to=self.graph.type_of(dtype))

    def columns(self, positions: Sequence[int] | Integers) -> Value:
        return self.graph("Gather", self, np.array(positions, np.int64), axis=1)

    def as_column(self) -> Value:
        """From (n_rows,) to (n_rows, 1)."""
        return self.graph("Unsqueeze", self, np.array([1], np.int64))

    def sum(self, axis: int) -> Value:
        return self.graph("ReduceSum", self, np.array([axis], np.int64), keepdims=0)

    def clip(self, low: Operand, high: Operand) -> Value:
        """The operator Clip would take only one pair of limits for all columns."""
        return self.graph("Min", self.graph("Max", self, low), high)

    def replaced(self, where: Value, by: Operand) -> Value:
        return self.graph("Where", where, by, self)

    def refusing(self, is_bad: Value, reason: str) -> Value:
        """The same value, but the run fails if any cell `is_bad`.

        ONNX has no assertion. An index out of range is an error, which a runtime reports with its node's name.
        """
        return self + self.graph("Gather", np.zeros(1), is_bad.cast(np.int64), name=reason)


# A value in the graph, or a constant. A Python number is taken as float64.
Operand = Value | Array | float


def _require_onnx() -> ModuleType:
    try:
        import onnx
    except ImportError:
        raise ImportError("writing ONNX needs the extra onnx: pip install onnx") from None
    return onnx


class Graph:
    """Calling it adds a node, and returns the result. No value gets one of the `reserved` names."""

    def __init__(self, reserved: Collection[str]) -> None:
        self._onnx = _require_onnx()
        self._names = (name for number in itertools.count() if (name := f"v{number}") not in reserved)
        self._proto = self._onnx.GraphProto(name="fastboot")

    def type_of(self, dtype: DTypeLike) -> int:
        dtype = np.dtype(dtype)
        return self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(object) if dtype.kind == "U" else dtype)

    def _tensor(self, array: Array, name: str = "") -> Any:
        return self._onnx.numpy_helper.from_array(
            array.astype(object) if array.dtype.kind == "U" else array, name
        )

    def _value(self, name: str, dtype: DTypeLike, shape: Sequence[int | str] | None, about: str = "") -> Any:
        return self._onnx.helper.make_tensor_value_info(name, self.type_of(dtype), shape, about)

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str] | None, about: str = "") -> Value:
        self._proto.input.append(self._value(name, dtype, shape, about))
        return Value(self, name)

    def output(
        self, name: str, value: Value, dtype: DTypeLike, shape: Sequence[int | str] | None, about: str = ""
    ) -> None:
        self._proto.node.add(op_type="Identity", input=[value.name], output=[name])
        self._proto.output.append(self._value(name, dtype, shape, about))

    def _name_of(self, operand: Operand) -> str:
        if isinstance(operand, Value):
            return operand.name
        constant = operand if isinstance(operand, np.ndarray) else np.array(operand, np.float64)
        self._proto.initializer.append(self._tensor(constant, name := next(self._names)))
        return name

    def __call__(
        self, kind: str, *operands: Operand, domain: str = "", name: str = "", **attributes: Any
    ) -> Value:
        """An attribute that is an array becomes a list or, if it is float64, a tensor: a list would be float32."""
        inputs, kinds = [self._name_of(operand) for operand in operands], self._onnx.AttributeProto
        node = self._proto.node.add(
            op_type=kind, input=inputs, output=[next(self._names)], domain=domain, name=name
        )
        for key, value in attributes.items():
            if not isinstance(value, np.ndarray):
                node.attribute.append(self._onnx.helper.make_attribute(key, value))
            elif value.dtype == np.float64:
                node.attribute.add(name=key, type=kinds.TENSOR, t=self._tensor(value))
            elif value.dtype == np.float32:
                node.attribute.add(name=key, type=kinds.FLOATS, floats=value.tolist())
            elif value.dtype.kind in "OS":
                node.attribute.add(name=key, type=kinds.STRINGS, strings=value.tolist())
            else:
                node.attribute.add(name=key, type=kinds.INTS, ints=value.astype(np.int64).tolist())
        return Value(self, node.output[0])

    def each(self, arrays: Mapping[str, Array], body: Callable[[dict[str, Value]], Value]) -> Value:
        """Stack what `body` makes of each row of the `arrays`, which it gets as float64 under the same keys.

        It is a loop, so that neither the nodes nor the working memory grow with the number of rows of the arrays.
        """
        outer, self._proto = self._proto, self._onnx.GraphProto(name="fastboot")
        rows = {
            key: self.input(next(self._names), array.dtype, array.shape[1:]) for key, array in arrays.items()
        }
        rows |= {key: rows[key].cast() for key, array in arrays.items() if array.dtype != np.float64}
        self.output(next(self._names), body(rows), np.float64, None)
        loop, self._proto = self._proto, outer
        return self("Scan", *arrays.values(), body=loop, num_scan_inputs=len(arrays))

    def serialised(self, about: str, metadata: Mapping[str, str]) -> bytes:
        parts = (*self._proto.initializer, *self._proto.node)
        if (n_bytes := sum(part.ByteSize() for part in parts)) > _MOST_BYTES:
            raise InputError(
                f"this model takes {n_bytes / 2**30:.1f} GiB as ONNX, and a file holds less than 2; "
                "tune with fewer resamples or fewer columns"
            )
        helper = self._onnx.helper
        model = helper.make_model(
            self._proto,
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(*pair) for pair in _OPSETS.items()],
            producer_name="fastboot",
            producer_version=__version__,
            doc_string=about,
        )
        helper.set_model_props(model, dict(metadata))
        return model.SerializeToString()
