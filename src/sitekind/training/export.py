"""Joining a front graph and a trained network into model.onnx."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from sitekind.model.spec import Spec


def export_graph(
    spec: Spec, front: onnx.ModelProto, network: nn.Module, example: Sequence[Tensor]
) -> bytes:
    """A graph from the spec's fields to its heads.

    `front` reads the first field. The network takes the front's outputs, then the other fields.
    """
    joints = [output.name for output in front.graph.output]
    free = [dict.fromkeys(range(tensor.ndim), torch.export.Dim.AUTO) for tensor in example]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            tuple(example),
            input_names=[*joints, *(field.name for field in spec.fields[1:])],
            output_names=[head.name for head in spec.heads],
            dynamic_shapes=(tuple(free),),
            opset_version=front.opset_import[0].version,
            verbose=False,
        )
    assert program is not None
    back = program.model_proto
    front = onnx.compose.add_prefix(front, "front/")
    text, text_name = front.graph.input[0], spec.fields[0].name
    front.graph.node.insert(0, onnx.helper.make_node("Identity", [text_name], [text.name]))
    text.name = text_name
    back.ir_version = front.ir_version
    whole = onnx.compose.merge_models(front, back, [(f"front/{name}", name) for name in joints])
    # The exporter notes a stack trace, with the paths of this machine, on every node.
    del whole.graph.value_info[:]
    ends = [*whole.graph.input, *whole.graph.output]
    parts: list[Any] = [whole, whole.graph, *whole.graph.node, *whole.graph.initializer, *ends]
    for part in parts:
        del part.metadata_props[:]
    for value in ends:
        value.type.tensor_type.shape.dim[0].dim_param = "rows"
    return bytes(whole.SerializeToString())
