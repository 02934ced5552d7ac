"""The back of a network: from its features to each head's logits, loss and probabilities."""

from collections.abc import Mapping

import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, relu

from sitekind.model.spec import Head, Spec
from sitekind.training.batches import UNKNOWN, indices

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
        self.temperatures = dict.fromkeys((head.name for head in spec.heads), 1.0)

    def forward(self, features: Tensor, targets: Mapping[str, Tensor] | None) -> dict[str, Tensor]:
        """Logits. A nested head follows its parent's target or, without one, its best guess."""
        logits: dict[str, Tensor] = {}
        for head, layer in zip(self.heads, self.layers, strict=True):
            if head.kind != "nested" or head.parent is None:
                logits[head.name] = layer(features)
            else:
                logits[head.name] = layer(features, (targets or logits)[head.parent].argmax(1))
        return logits

    def probabilities(self, logits: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        scaled = [
            (head, logits[head.name] * (1 / self.temperatures[head.name])) for head in self.heads
        ]
        return tuple(x.sigmoid() if head.kind == "multi" else x.softmax(1) for head, x in scaled)


def loss(head: Head, logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, summed over the rows."""
    if head.kind == "multi":
        return binary_cross_entropy_with_logits(logits, target.float(), reduction="sum")
    return cross_entropy(logits, target.float(), reduction="sum")


def targets(spec: Spec, table: pl.DataFrame) -> dict[str, Tensor]:
    """Each head's column in the shape of the head's output.

    A column holds labels (lists of them for a multi head), or a teacher's probabilities as arrays.
    For a nested head the parent's label means "none of them". A null gives zeros, and so no loss.
    """
    return {head.name: _target(spec, head, table[head.name]) for head in spec.heads}


def _target(spec: Spec, head: Head, column: pl.Series) -> Tensor:
    if isinstance(column.dtype, pl.Array):
        return column.to_torch()
    if head.kind == "multi":
        found = [column.list.contains(label).fill_null(False).to_torch() for label in head.labels]
        return torch.stack(found, 1).half()
    if head.kind == "single":
        places, width = indices(column, list(head.labels)), len(head.labels)
    else:
        slots = spec.slots(head)
        known = {label: place for row in slots for place, label in enumerate(row) if label}
        known |= dict.fromkeys(spec.head(head.parent).labels, 0)
        places = column.replace_strict(known, default=UNKNOWN).fill_null(UNKNOWN).to_torch()
        width = len(slots[0])
    return (places[:, None] == torch.arange(width)).half()
