"""The back of a network: from its features to each head's logits and loss."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, relu

from sitekind.model.spec import Head, Spec

_NESTED_WIDTH = 64


class NestedLinear(nn.Module):
    """Scores the labels under one parent label. All parents share the outputs, to stay cheap."""

    def __init__(self, width: int, slots: list[list[str | None]]) -> None:
        super().__init__()
        self.inner = nn.Linear(width, _NESTED_WIDTH)
        self.parent = nn.Embedding(len(slots), _NESTED_WIDTH)
        self.outer = nn.Linear(_NESTED_WIDTH, len(slots[0]))
        unused = [[False, *(label is None for label in row[1:])] for row in slots]
        self.closed = nn.Buffer(-1e4 * torch.tensor(unused))

    def forward(self, features: Tensor, parent: Tensor) -> Tensor:
        hidden = relu(self.inner(features) + self.parent(parent))
        logits: Tensor = self.outer(hidden) + nn.functional.embedding(parent, self.closed)
        return logits


class Heads(nn.Module):
    """All the heads of a spec. Parents come before the heads nested in them."""

    def __init__(self, spec: Spec, width: int) -> None:
        super().__init__()
        self.heads = spec.heads
        self.layers = nn.ModuleList(
            NestedLinear(width, spec.slots(head))
            if head.kind == "nested"
            else nn.Linear(width, len(head.labels))
            for head in spec.heads
        )

    def forward(self, features: Tensor, targets: Mapping[str, Tensor] | None) -> dict[str, Tensor]:
        """Logits. A nested head follows its parent's target or, without one, its best guess."""
        logits: dict[str, Tensor] = {}
        for head, layer in zip(self.heads, self.layers, strict=True):
            if head.kind != "nested" or head.parent is None:
                logits[head.name] = layer(features)
            else:
                logits[head.name] = layer(features, (targets or logits)[head.parent].argmax(1))
        return logits


def loss(head: Head, logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, summed over the rows."""
    if head.kind == "multi":
        return binary_cross_entropy_with_logits(logits, target, reduction="sum")
    return cross_entropy(logits, target, reduction="sum")
