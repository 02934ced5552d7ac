"""A trained PyTorch network as part of an ONNX graph."""

import logging
import warnings
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sitekind.training.graphs import OPSET, Graph


def export_into(
    graph: Graph, network: nn.Module, inputs: Sequence[str], example: Sequence[Tensor]
) -> list[str]:
    """Add the network, fed with these values of the graph, and give its outputs.

    Every size of the `example` inputs must be over 1, or PyTorch takes it to be fixed.
    """
    free = [dict.fromkeys(range(tensor.ndim), torch.export.Dim.AUTO) for tensor in example]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.cpu().eval(),
            tuple(tensor.cpu() for tensor in example),
            dynamic_shapes=(tuple(free),),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    return graph.include(program.model_proto, inputs)
