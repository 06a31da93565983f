"""A graph as the bytes of an ONNX file. Only here is `onnx` imported, and only on use."""

from __future__ import annotations

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fastboot._arrays import Array
from fastboot._onnx.graph import ML, Body, Graph
from fastboot._version import __version__
from fastboot.exceptions import InputError

# Those of onnx 1.15, which runtimes have long had. A newer onnx would stamp its own, which older runtimes refuse.
_IR_VERSION, _OPSETS = 9, {"": 20, ML: 3}
# Protocol Buffers hold less than 2 GiB.
_MOST_BYTES = 2**31 - 2**20


def serialised(graph: Graph, about: str, metadata: Mapping[str, str]) -> bytes:
    helper, proto = _onnx().helper, _graph(graph.body)
    if (n_bytes := sum(part.ByteSize() for part in (*proto.initializer, *proto.node))) > _MOST_BYTES:
        raise InputError(
            f"this model takes {n_bytes / 2**30:.1f} GiB as ONNX, and a file holds less than 2; "
            "tune with fewer resamples or fewer columns"
        )
    model = helper.make_model(
        proto,
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid(*pair) for pair in _OPSETS.items()],
        producer_name="fastboot",
        producer_version=__version__,
        doc_string=about,
    )
    helper.set_model_props(model, dict(metadata))
    return model.SerializeToString()


def _onnx() -> ModuleType:
    try:
        import onnx
    except ImportError:
        raise ImportError("writing ONNX needs the extra onnx: pip install onnx") from None
    return onnx


def _graph(body: Body) -> Any:
    proto, describe = _onnx().GraphProto(name="fastboot"), _onnx().helper.make_tensor_value_info
    for field, ports in ((proto.input, body.inputs), (proto.output, body.outputs)):
        field.extend(describe(name, _type_of(dtype), shape, about) for name, dtype, shape, about in ports)
    proto.initializer.extend(_tensor(array, name) for name, array in body.constants.items())
    for kind, operands, result, attributes, domain, refusal in body.nodes:
        node = proto.node.add(op_type=kind, input=operands, output=[result], domain=domain, name=refusal)
        # ONNX's Identity has no attributes, and no use for what `Value.as_levels` notes.
        if kind != "Identity":
            node.attribute.extend(_attribute(*pair) for pair in attributes.items())
    return proto


def _attribute(name: str, value: Any) -> Any:
    """An array becomes a list or, if it is float64, a tensor: a list would be float32."""
    make, attribute = _onnx().helper.make_attribute, _onnx().AttributeProto
    if isinstance(value, Body):
        return make(name, _graph(value))
    if not isinstance(value, np.ndarray):
        return make(name, _type_of(value) if isinstance(value, np.dtype) else value)
    if value.dtype == np.float64:
        return attribute(name=name, type=attribute.TENSOR, t=_tensor(value))
    if value.dtype == np.float32:
        return attribute(name=name, type=attribute.FLOATS, floats=value.tolist())
    if value.dtype.kind in "OS":
        return attribute(name=name, type=attribute.STRINGS, strings=value.tolist())
    return attribute(name=name, type=attribute.INTS, ints=value.astype(np.int64).tolist())


def _type_of(dtype: DTypeLike) -> int:
    dtype = np.dtype(dtype)
    return _onnx().helper.np_dtype_to_tensor_dtype(np.dtype(object) if dtype.kind == "U" else dtype)


def _tensor(array: Array, name: str = "") -> Any:
    return _onnx().numpy_helper.from_array(array.astype(object) if array.dtype.kind == "U" else array, name)
