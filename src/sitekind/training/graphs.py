"""Putting an ONNX graph together from single operators and from whole graphs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from sitekind.model.spec import Field

OPSET = 20
END = 2**62
"""As the end of a slice."""

_ML = "ai.onnx.ml"
_ML_OPERATORS = ("LabelEncoder", "TreeEnsembleRegressor")
_FIELD_TYPES = {
    "text": TensorProto.UINT8,
    "letters": TensorProto.INT32,
    "tokens": TensorProto.INT64,
    "category": TensorProto.INT64,
    "tags": TensorProto.INT64,
    "number": TensorProto.FLOAT,
    "vector": TensorProto.FLOAT,
}


class Graph:
    """`graph("Add", a, b)` adds a node, and gives the name of its output.

    An input that is not a name becomes a constant: Python's integers as int64 and its floats as
    float32.
    """

    def __init__(self, fields: Sequence[Field] = (), prefix: str = "") -> None:
        self._proto = onnx.GraphProto(name=prefix or "sitekind")
        self.fields = fields
        self._prefix = prefix
        self._count = 0
        self._constants: dict[tuple[Any, ...], str] = {}
        for field in fields:
            shape = (
                ["rows", f"{field.name}_length"]
                if field.kind not in ("category", "number")
                else ["rows"]
            )
            info = helper.make_tensor_value_info(field.name, _FIELD_TYPES[field.kind], shape)
            self._proto.input.append(info)

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """A node with `count` outputs."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [self._name(operator) for _ in range(count)]
        domain = _ML if operator in _ML_OPERATORS else None
        node = self._proto.node.add()
        node.CopyFrom(helper.make_node(operator, names, outputs, domain=domain))
        for name, value in attributes.items():
            if isinstance(value, np.ndarray):  # too long to be checked item by item
                node.attribute.append(_array_attribute(name, value))
            else:
                node.attribute.append(helper.make_attribute(name, value))
        return outputs

    def input(self, kind: int) -> str:
        """An input of a loop's body."""
        self._proto.input.append(helper.make_tensor_value_info(self._name("input"), kind, None))
        return str(self._proto.input[-1].name)

    def cut(self, value: str, start: int, end: int = END) -> str:
        """`value[start:end]`."""
        return self("Slice", value, [start], [end])

    def lookup(self, table: NDArray[Any], places: str) -> str:
        """`table[places]` for a flat table, in the way that ONNX Runtime does fastest."""
        found = self("GatherElements", table, self("Reshape", places, [-1]))
        return self("Reshape", found, self("Shape", places), allowzero=1)

    def include(self, other: onnx.ModelProto, inputs: Sequence[str]) -> list[str]:
        """Add all of another graph, fed with these values, and give its outputs."""
        prefix = self._name("part") + "/"
        part = onnx.compose.add_prefix_graph(other.graph, prefix, inplace=True)
        for value, given in zip(part.input, inputs, strict=True):
            self._proto.node.append(helper.make_node("Identity", [given], [value.name]))
        # PyTorch notes a stack trace, with the paths of this machine, on every node.
        noted: list[Any] = [*part.node, *part.initializer]
        for each in noted:
            del each.metadata_props[:]
        self._proto.node.extend(part.node)
        self._proto.initializer.extend(part.initializer)
        return [output.name for output in part.output]

    def body(self, outputs: Sequence[tuple[str, int]]) -> onnx.GraphProto:
        """This graph as the body of a loop, with these outputs and their types."""
        for value, kind in outputs:
            name = self("Identity", value)
            self._proto.output.append(helper.make_tensor_value_info(name, kind, None))
        return self._proto

    def serialize(
        self, outputs: Mapping[str, str], kinds: Sequence[onnx.ValueInfoProto] = ()
    ) -> bytes:
        """What these values need of the graph so far, with them as its named outputs.

        A graph that is stored states its outputs' `kinds`, which some runtimes need.
        """
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(_ML, 4)]
        needed, nodes = set(outputs.values()), []
        for node in reversed(self._proto.node):
            if not needed.isdisjoint(node.output):
                needed.update(_read_by(node))
                nodes.append(node)
        constants = [each for each in self._proto.initializer if each.name in needed]
        graph = helper.make_graph(nodes[::-1], self._proto.name, self._proto.input, [], constants)
        model = helper.make_model(graph, ir_version=9, opset_imports=opsets)
        for name, value in outputs.items():
            model.graph.node.append(helper.make_node("Identity", [value], [name]))
        model.graph.output.extend(kinds or [onnx.ValueInfoProto(name=name) for name in outputs])
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        key = (array.dtype, array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = self._name("constant")
            self._proto.initializer.append(numpy_helper.from_array(array, self._constants[key]))
        return self._constants[key]

    def _name(self, stem: str) -> str:
        self._count += 1
        return f"{self._prefix}{stem}.{self._count}"


def _read_by(node: onnx.NodeProto) -> Iterator[str]:
    """A loop's body may read the values around it."""
    yield from node.input
    for inner in (each for attribute in node.attribute for each in attribute.g.node):
        yield from _read_by(inner)


def _array_attribute(name: str, values: NDArray[Any]) -> onnx.AttributeProto:
    kinds = onnx.AttributeProto
    if values.dtype.kind == "f":
        return kinds(name=name, type=kinds.FLOATS, floats=values.tolist())
    if values.dtype.kind == "S":
        return kinds(name=name, type=kinds.STRINGS, strings=values.tolist())
    return kinds(name=name, type=kinds.INTS, ints=values.tolist())
