"""Build an ONNX graph from NumPy arrays. Only here is `onnx` imported, and only on use."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastboot._version import __version__
from fastboot.exceptions import InputError

ML = "ai.onnx.ml"
# Those of onnx 1.15, which runtimes have long had. A newer onnx would stamp its own, which older runtimes refuse.
_IR_VERSION, _OPSETS = 9, {"": 20, ML: 3}
# Protocol Buffers hold less than 2 GiB.
_MOST_BYTES = 2**31 - 2**20

# The name of a value in the graph, or a constant.
Operand = str | NDArray[Any] | float


def _require_onnx() -> ModuleType:
    try:
        import onnx
    except ImportError:
        raise ImportError("writing ONNX needs the extra onnx: pip install onnx") from None
    return onnx


class Graph:
    """Each method adds nodes, and returns the name of their result. No such name is among the `reserved` ones."""

    def __init__(self, reserved: Collection[str] = (), names: Iterator[str] | None = None) -> None:
        self._onnx = _require_onnx()
        self._names = names or (
            name for number in itertools.count() if (name := f"v{number}") not in reserved
        )
        self._proto = self._onnx.GraphProto(name="fastboot")

    def _type(self, dtype: DTypeLike) -> int:
        dtype = np.dtype(dtype)
        return self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(object) if dtype.kind == "U" else dtype)

    def _tensor(self, array: NDArray[Any], name: str = "") -> Any:
        return self._onnx.numpy_helper.from_array(
            array.astype(object) if array.dtype.kind == "U" else array, name
        )

    def _value(self, name: str, dtype: DTypeLike, shape: Sequence[int | str] | None, about: str = "") -> Any:
        return self._onnx.helper.make_tensor_value_info(name, self._type(dtype), shape, about)

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str] | None, about: str = "") -> str:
        self._proto.input.append(self._value(name, dtype, shape, about))
        return name

    def output(
        self, name: str, value: str, dtype: DTypeLike, shape: Sequence[int | str] | None, about: str = ""
    ) -> None:
        self._proto.node.add(op_type="Identity", input=[value], output=[name])
        self._proto.output.append(self._value(name, dtype, shape, about))

    def constant(self, value: Operand) -> str:
        if isinstance(value, str):
            return value
        self._proto.initializer.append(self._tensor(np.asarray(value), name := next(self._names)))
        return name

    def __call__(
        self, kind: str, *operands: Operand, domain: str = "", name: str = "", **attributes: Any
    ) -> str:
        """An attribute that is an array becomes a list or, if it is float64, a tensor: a list would be float32."""
        inputs, kinds = [self.constant(operand) for operand in operands], self._onnx.AttributeProto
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
        return node.output[0]

    def cast(self, value: Operand, dtype: DTypeLike = np.float64) -> str:
        return self("Cast", value, to=self._type(dtype))

    def columns(self, table: str, positions: Sequence[int] | NDArray[np.integer]) -> str:
        return self("Gather", table, np.array(positions, np.int64), axis=1)

    def sum(self, value: str, axis: int) -> str:
        return self("ReduceSum", value, np.array([axis], np.int64), keepdims=0)

    def held(self, value: Operand, low: Operand, high: Operand) -> str:
        """Clip would take only one pair of limits for all columns."""
        return self("Min", self("Max", value, low), high)

    def refusing(self, value: str, is_bad: str, reason: str) -> str:
        """Return `value`, but fail the run if any cell `is_bad`.

        ONNX has no assertion. An index out of range is an error, which a runtime reports with its node's name.
        """
        zeros = self("Gather", np.zeros(1), self.cast(is_bad, np.int64), name=reason)
        return self("Add", value, zeros)

    def each(self, arrays: Mapping[str, NDArray[Any]], body: Callable[[Graph, dict[str, str]], str]) -> str:
        """Stack what `body` makes of each row of the `arrays`, which it gets as float64 under the same keys.

        It is a loop, so that neither the nodes nor the working memory grow with the number of rows of the arrays.
        """
        inner = Graph(names=self._names)
        rows = {
            key: inner.input(next(self._names), array.dtype, array.shape[1:]) for key, array in arrays.items()
        }
        rows |= {key: inner.cast(rows[key]) for key, array in arrays.items() if array.dtype != np.float64}
        inner.output(next(self._names), body(inner, rows), np.float64, None)
        return self("Scan", *arrays.values(), body=inner._proto, num_scan_inputs=len(arrays))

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
