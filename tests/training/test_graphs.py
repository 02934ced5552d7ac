import numpy as np
import torch
from torch import nn

from sitekind.model.session import Session
from sitekind.model.spec import Field
from sitekind.training.export import export_into
from sitekind.training.graphs import Graph
from sitekind.training.quantized import quantize

FIELDS = [Field("given", "vector")]


def test_what_no_output_needs_is_left_out():
    g = Graph(FIELDS)
    unused, doubled = g("MatMul", "given", np.ones((2, 50_000))), g("Mul", "given", 2.0)
    graph = g.serialize({"doubled": doubled})
    assert len(graph) < 1_000 < len(g.serialize({"unused": unused}))
    assert Session(graph)({"given": np.float32([[1, 2]])})["doubled"].tolist() == [[2, 4]]


class Layers(nn.Sequential):
    def forward(self, *inputs):
        return super().forward(*inputs)


def test_layers_of_bytes_stay_close_to_the_trained_ones_in_any_batch():
    torch.manual_seed(0)
    network, inputs = Layers(nn.Linear(40, 64), nn.ReLU(), nn.Linear(64, 5)), torch.randn(500, 40)
    wanted = network(inputs).detach().numpy()
    quantize(network, [inputs])
    g = Graph(FIELDS)
    graph = g.serialize({"found": export_into(g, network, ["given"], [inputs[:3]])[0]})
    found = Session(graph)({"given": inputs.numpy()})["found"]
    assert len(graph) < 2 * (40 * 64 + 64 * 5)
    assert np.abs(found - wanted).mean() < 0.03 * wanted.std()
    assert (Session(graph)({"given": inputs[7:8].numpy()})["found"] == found[7]).all()
