"""Run a graph on one row whose cells are SQL expressions, and so get its results as expressions.

A tensor is a NumPy array of objects, which does the broadcasting and indexing. Whatever depends only on constants, or
on one column's level, is worked out here.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from fastboot._arrays import Array
from fastboot._export.forest import Forest
from fastboot._export.sql.expressions import (
    ByLevel,
    Expression,
    Scalar,
    clipped,
    condition,
    dot,
    exponential,
    formula,
    indicator,
    is_constant,
    total,
)
from fastboot._export.sql.trees import tree_sums
from fastboot._onnx import Body, Node

_FEW_WEIGHTS = 500


def evaluate(body: Body, tensors: dict[str, Array], refusals: list[Scalar]) -> None:
    """Add each node's result to the `tensors`, which hold the inputs. Add to `refusals` what is 1 for no answer."""
    tensors |= {name: array.astype(object) for name, array in body.constants.items()}
    for node in body.nodes:
        operands = [tensors[name] for name in node.operands]
        if node.refusal:
            refusals += operands[1].ravel().tolist()
            result = np.zeros(operands[1].shape)
        elif node.kind == "Scan":
            loop, rows = node.attributes["body"], []
            for fit in range(len(operands[0])):
                tensors |= {
                    port.name: array[fit, ...] for port, array in zip(loop.inputs, operands, strict=True)
                }
                evaluate(loop, tensors, refusals)
                rows.append(tensors[loop.outputs[0].name])
            result = np.stack(rows)
        else:
            result = _apply(node, operands)
        tensors[node.result] = np.asarray(result, object)


def _apply(node: Node, operands: list[Array]) -> Any:
    first, last, options = operands[0], operands[-1], node.attributes
    match node.kind:
        case "Identity":
            return _each(partial(_by_level, **options), first) if options else first
        case "Cast":
            return _each(_Single if options["to"] == np.float32 else _as_number, first)
        case "Unsqueeze":
            return np.expand_dims(first, last.item())
        case "Squeeze":
            return first.squeeze(last.item())
        case "Reshape":
            return first.reshape(last.tolist())
        case "Transpose":
            return first.transpose(options["perm"])
        case "Concat":
            return np.concatenate(operands, options["axis"])
        case "Gather":
            return _gather(first, last, options.get("axis", 0))
        case "Sum":
            return _each(lambda *terms: total(terms), *operands)
        case "ReduceSum":
            return _along(lambda terms: [total(terms)], first, last.item()).squeeze(last.item())
        case "MatMul":
            columns, are_many = last.T.tolist(), last.size > _FEW_WEIGHTS
            return _along(lambda row: [dot(row, column, are_many) for column in columns], first, -1)
        case "Softmax":
            return _along(_softmax, first, options["axis"])
        case "ArgMax" | "ArgMin":
            best = partial(_first_best, "Max" if node.kind == "ArgMax" else "Min")
            return _along(lambda row: [best(row)], first, options["axis"]).squeeze(options["axis"])
        case "TreeEnsembleRegressor":
            return _along(partial(tree_sums, Forest.of(options), options["n_targets"]), first, 1)
    return _each(partial(_scalar, node.kind), *operands)


def _each(function: Callable[..., Any], *operands: Array) -> Any:
    with np.errstate(all="ignore"):
        return np.frompyfunc(function, len(operands), 1)(*operands)


def _along(function: Callable[[list[Any]], Sequence[Scalar]], tensor: Array, axis: int) -> Array:
    return np.apply_along_axis(lambda row: np.array(function(row.tolist()), object), axis, tensor)


def _by_level(level: Scalar, n_levels: int) -> ByLevel:
    key = formula("CAST(coalesce({0} + 2, 0) AS INTEGER)", level, is_number=False)
    return ByLevel(key, (math.nan, *map(float, range(-1, n_levels + 1))))


def _tabulated(key: Expression, values: list[Any]) -> Scalar:
    return values[0] if all(value == values[0] for value in values) else ByLevel(key, tuple(values))


def _gather(table: Array, places: Array, axis: int) -> Array:
    if all(map(is_constant, places.flat)):
        return table.take(places.astype(np.intp), axis)
    entries = np.empty((*places.shape, *table.shape[1:]), object)
    for index, place in np.ndenumerate(places):
        if is_constant(place):
            entries[index] = table[int(place)]
            continue
        rows = table[np.array(place.values, np.intp)]
        entries[index] = _along(lambda values, key=place.key: [_tabulated(key, values)], rows, 0)[0]  # type: ignore[misc]
    return entries


class _Single:
    """A number rounded to float32, which SQLite lacks. It can only be compared with a constant."""

    def __init__(self, number: Scalar) -> None:
        self.number = number

    def equals(self, constant: float) -> Expression:
        below, above = np.nextafter(np.float32(constant), np.array([-np.inf, np.inf], np.float32)).tolist()
        # A tie goes to the float whose last bit is 0.
        sign = "<" if np.float32(constant).view(np.uint32) % 2 else "<="
        ends = (below + constant) / 2, (constant + above) / 2
        return condition(f"{{1}} {sign} {{0}} AND {{0}} {sign} {{2}}", self.number, *ends)


def _as_number(value: Any) -> Scalar:
    if isinstance(value, ByLevel):
        return ByLevel(value.key, tuple(map(float, value.values)))
    if isinstance(value, Expression):
        return value if value.is_number else indicator(value)
    return float(value)


def _logistic(value: Any) -> Scalar:
    return _scalar("Div", 1.0, _scalar("Add", 1.0, _scalar("Exp", _scalar("Sub", 0.0, value))))


def _best(kind: str, values: Sequence[Scalar]) -> Scalar:
    """By halves, since each comparison is a step of the query."""
    if len(values) == 1:
        return values[0]
    return _scalar(kind, _best(kind, values[::2]), _best(kind, values[1::2]))


def _softmax(logits: list[Scalar]) -> list[Scalar]:
    if len(logits) == 2:
        later = _logistic(_scalar("Sub", logits[1], logits[0]))
        return [_scalar("Sub", 1.0, later), later]
    largest = _best("Max", logits)
    odds = [_scalar("Exp", _scalar("Sub", logit, largest)) for logit in logits]
    return [_scalar("Div", share, total(odds)) for share in odds]


def _first_best(kind: str, values: list[Scalar]) -> Scalar:
    best = _best(kind, values)
    cases = (formula(f" WHEN {{0}} = {{1}} THEN {place}", value, best) for place, value in enumerate(values))
    return Expression.of(
        ["CASE", *(piece for case in cases for piece in case.parts), " END"], is_number=False
    )


def _number(template: str) -> Callable[..., Scalar]:
    return partial(formula, template)


# For each operator on single cells: what it makes of constants, and of expressions.
_SCALARS: dict[str, tuple[Callable[..., Any], Callable[..., Scalar]]] = {
    "Add": (np.add, _number("({0} + {1})")),
    "Sub": (np.subtract, _number("({0} - {1})")),
    "Mul": (np.multiply, _number("({0} * {1})")),
    "Div": (np.divide, _number("({0} / {1})")),
    "Abs": (np.abs, _number("abs({0})")),
    "Floor": (np.floor, _number("floor({0})")),
    "Round": (np.round, _number("floor({0} + 0.5e0)")),
    "Log": (np.log, _number("ln({0})")),
    "Exp": (np.exp, exponential),
    "Tanh": (np.tanh, _number("tanh({0})")),
    "Sigmoid": (lambda value: 1 / (1 + np.exp(-value)), _logistic),
    "Relu": (partial(np.maximum, 0.0), _number("CASE WHEN {0} > 0 THEN {0} ELSE 0e0 END")),
    "Max": (np.maximum, _number("CASE WHEN {0} < {1} THEN {1} ELSE {0} END")),
    "Min": (np.minimum, _number("CASE WHEN {0} > {1} THEN {1} ELSE {0} END")),
    "Clip": (np.clip, clipped),
    "Where": (np.where, _number("CASE WHEN {0} THEN {1} ELSE {2} END")),
    "IsNaN": (np.isnan, partial(condition, "{0} IS NULL")),
    "Equal": (np.equal, partial(condition, "{0} = {1}")),
    "Less": (np.less, partial(condition, "{0} < {1}")),
    "Greater": (np.greater, partial(condition, "{0} > {1}")),
    "GreaterOrEqual": (np.greater_equal, partial(condition, "{0} >= {1}")),
    "And": (np.logical_and, partial(condition, "{0} AND {1}")),
    "Or": (np.logical_or, partial(condition, "{0} OR {1}")),
}
# The second operand that leaves the first as it is, and that which settles the result, with that result.
_NEUTRAL = {
    "Add": 0,
    "Sub": 0,
    "Mul": 1,
    "Div": 1,
    "Max": -math.inf,
    "Min": math.inf,
    "And": True,
    "Or": False,
}
_ABSORBING = {("Mul", 0): 0.0, ("Div", math.inf): 0.0, ("And", False): False, ("Or", True): True}


def _scalar(kind: str, *operands: Any) -> Scalar:
    on_constants, on_expressions = _SCALARS[kind]
    first, last = operands[0], operands[-1]
    if isinstance(first, _Single):
        return first.equals(last)
    if kind == "Where" and is_constant(first):
        return operands[1] if first else last
    keys = {operand.key for operand in operands if isinstance(operand, ByLevel)}
    if len(keys) < 2 and not any(isinstance(operand, Expression) for operand in operands):
        with np.errstate(all="ignore"):
            values = on_constants(*(np.array(getattr(operand, "values", operand)) for operand in operands))
        return _tabulated(keys.pop(), values.tolist()) if keys else values.tolist()
    if len(operands) == 2 and is_constant(last):
        if _NEUTRAL.get(kind) == last:
            return first
        if (kind, last) in _ABSORBING:
            return _ABSORBING[kind, last]
    return on_expressions(*operands)
