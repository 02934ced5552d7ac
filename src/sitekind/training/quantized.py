"""Trained layers at one byte a weight, which are smaller and which ONNX Runtime runs faster."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from sitekind.training.embedding import SparseEmbedding

# Without VNNI, x86 adds two products in 16 bits, which weights of 8 bits would overflow.
_MOST_WEIGHT = 63
_KEPT = 0.9999  # of a table's rows or a layer's inputs. Clipping the rest leaves finer steps


def quantize(network: nn.Module, inputs: Sequence[Tensor]) -> None:
    """Replace its sparse tables and linear layers. `inputs` are typical, and set their ranges."""
    seen: dict[nn.Module, Tensor] = {}
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_pre_hook(lambda own, given: seen.update({own: given[0]}))
    with torch.no_grad():
        network(*inputs)
        for name, layer in list(network.named_modules()):
            if isinstance(layer, SparseEmbedding):
                network.set_submodule(name, QuantizedEmbedding(layer))
            elif isinstance(layer, nn.Linear):
                network.set_submodule(name, QuantizedLinear(layer, seen[layer]))


class Stored(nn.Module):
    """A trained table at one byte a number."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.steps = nn.Buffer(table.abs().amax(0).clamp(min=1e-6) / 127)
        self.table = nn.Buffer((table / self.steps).round().to(torch.int8))

    def forward(self, rows: Tensor) -> Tensor:
        return embedding(rows, self.table).float() * self.steps


class QuantizedEmbedding(nn.Module):
    """A trained `SparseEmbedding` at one byte a weight."""

    def __init__(self, trained: SparseEmbedding) -> None:
        super().__init__()
        peaks = trained.table.abs().amax(1)
        self.scale = float(peaks[peaks > 0].quantile(_KEPT)) / 127
        self.table = nn.Buffer((trained.table / self.scale).round().clamp(-127, 127).to(torch.int8))

    def forward(self, bags: Tensor) -> Tensor:
        rows = embedding(bags, self.table)
        if not torch.onnx.is_in_onnx_export():
            return rows.sum(0) * self.scale
        # ONNX Runtime adds bytes far faster as a product with ones than with Cast and ReduceSum.
        ones = torch.ones(1, bags.shape[0], dtype=torch.uint8)
        flat = rows.flatten(1)
        sums = torch.onnx.ops.symbolic(
            "MatMulInteger", (ones, flat), dtype=torch.int32, shape=(1, flat.shape[1])
        )
        return sums.view(rows.shape[1:]).float() * self.scale


class QuantizedLinear(nn.Module):
    """A linear layer that multiplies bytes, for export. A row's answer is its own in any batch."""

    def __init__(self, trained: nn.Linear, inputs: Tensor) -> None:
        super().__init__()
        self.zero = nn.Buffer(torch.tensor(128 * bool(inputs.min() < 0), dtype=torch.uint8))
        reach = inputs.abs().flatten().quantile(_KEPT)
        self.step = nn.Buffer(_rounded_up(reach / (255 - int(self.zero))))
        self.steps = nn.Buffer(_rounded_up(trained.weight.abs().amax(1) / _MOST_WEIGHT))
        self.bias_steps = nn.Buffer(self.step * self.steps)
        self.weight = nn.Buffer((trained.weight.T / self.steps).round().char().contiguous())
        self.weight_zeros = nn.Buffer(torch.zeros_like(self.weight[0]))
        self.bias = nn.Buffer((trained.bias / self.bias_steps).round().int())

    def forward(self, inputs: Tensor) -> Tensor:
        """ONNX Runtime joins all this, and the next layer's first step, into one operator."""
        scale = self.step, self.zero
        levels = torch.onnx.ops.symbolic(
            "QuantizeLinear", (inputs, *scale), dtype=torch.uint8, shape=inputs.shape
        )
        weight = _as_floats(self.weight, self.steps, self.weight_zeros)
        bias = _as_floats(self.bias, self.bias_steps)
        return torch.addmm(bias, _as_floats(levels, *scale), weight)


def _as_floats(levels: Tensor, *scale: Tensor) -> Tensor:
    return torch.onnx.ops.symbolic(
        "DequantizeLinear",
        (levels, *scale),
        {"axis": levels.ndim - 1},
        dtype=torch.float32,
        shape=levels.shape,
    )


def _rounded_up(steps: Tensor) -> Tensor:
    """To three bits. Then products are exact, and every processor rounds the next layer alike."""
    fractions, powers = steps.clamp(min=1e-9).frexp()
    return torch.ldexp((fractions * 8).ceil() / 8, powers)
