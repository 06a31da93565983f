"""A computation on tensors, as plain data in ONNX's operators. It is written as ONNX, as SQL or as a calculator."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from fastboot._arrays import Array, Integers

ML = "ai.onnx.ml"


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
        return self.graph("Cast", self, to=np.dtype(dtype))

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

    def as_levels(self, n_levels: int) -> Value:
        """The same, known to hold only NaN and whole numbers from -1 to `n_levels`. SQL can then tabulate it."""
        return self.graph("Identity", self, n_levels=n_levels)

    def refusing(self, is_bad: Value, reason: str) -> Value:
        """The same value, but the run fails if any cell `is_bad`.

        ONNX has no assertion. An index out of range is an error, which a runtime reports with its node's name.
        """
        return self + self.graph("Gather", np.zeros(1), is_bad.cast(np.int64), refusal=reason)


# A value in the graph, or a constant. A Python number is taken as float64.
Operand = Value | Array | float


class Node(NamedTuple):
    """`refusal` is the reason to give if it fails, as `Value.refusing` arranges."""

    kind: str
    operands: list[str]
    result: str
    attributes: dict[str, Any]
    domain: str = ""
    refusal: str = ""


class Port(NamedTuple):
    """An input or an output."""

    name: str
    dtype: DTypeLike
    shape: Sequence[int | str] | None
    about: str


class Body:
    """The contents of a graph, or of a loop in it, which may read what came before. The nodes are in running order."""

    def __init__(self) -> None:
        self.inputs: list[Port] = []
        self.constants: dict[str, Array] = {}
        self.nodes: list[Node] = []
        self.outputs: list[Port] = []


class Graph:
    """Calling it adds a node, and returns the result. No value gets one of the `reserved` names."""

    def __init__(self, reserved: Collection[str]) -> None:
        self._names = (name for number in itertools.count() if (name := f"v{number}") not in reserved)
        self.body = Body()

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str] | None, about: str = "") -> Value:
        self.body.inputs.append(Port(name, dtype, shape, about))
        return Value(self, name)

    def output(
        self, name: str, value: Value, dtype: DTypeLike, shape: Sequence[int | str] | None, about: str = ""
    ) -> None:
        self.body.nodes.append(Node("Identity", [value.name], name, {}))
        self.body.outputs.append(Port(name, dtype, shape, about))

    def _name_of(self, operand: Operand) -> str:
        if isinstance(operand, Value):
            return operand.name
        constant = operand if isinstance(operand, np.ndarray) else np.array(operand, np.float64)
        self.body.constants[name := next(self._names)] = constant
        return name

    def __call__(
        self, kind: str, *operands: Operand, domain: str = "", refusal: str = "", **attributes: Any
    ) -> Value:
        names = [self._name_of(operand) for operand in operands]
        self.body.nodes.append(node := Node(kind, names, next(self._names), attributes, domain, refusal))
        return Value(self, node.result)

    def each(self, arrays: Mapping[str, Array], body: Callable[[dict[str, Value]], Value]) -> Value:
        """Stack what `body` makes of each row of the `arrays`, which it gets as float64 under the same keys.

        It is a loop, so that neither the nodes nor the working memory grow with the number of rows of the arrays.
        """
        outer, self.body = self.body, Body()
        rows = {
            key: self.input(next(self._names), array.dtype, array.shape[1:]) for key, array in arrays.items()
        }
        rows |= {key: rows[key].cast() for key, array in arrays.items() if array.dtype != np.float64}
        self.output(next(self._names), body(rows), np.float64, None)
        loop, self.body = self.body, outer
        return self("Scan", *arrays.values(), body=loop, num_scan_inputs=len(arrays))
