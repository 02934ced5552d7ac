"""Rows of uneven length, served as rectangular batches."""

import polars as pl
import torch
from torch import Tensor

from sitekind.columns import place_among

UNKNOWN = -100
"""The index of a missing label. PyTorch's losses skip it."""


class Sequences:
    """A column of integer lists, held flat."""

    def __init__(self, values: Tensor, lengths: Tensor) -> None:
        self.values = values
        self.lengths = lengths.long()
        self._starts = self.lengths.cumsum(0) - self.lengths

    @classmethod
    def of(cls, lists: pl.Series) -> "Sequences":
        return cls(lists.explode().drop_nulls().to_torch(), lists.list.len().to_torch())

    def __getitem__(self, rows: Tensor) -> Tensor:
        """A matrix of these rows, which are of one length."""
        return self.values[self._starts[rows, None] + torch.arange(int(self.lengths[rows[0]]))]


def shuffled_batches(lengths: Tensor, size: int, epochs: int = 1) -> list[Tensor]:
    """Row numbers in random batches. Each batch holds one length, so that nothing is padded."""
    batches = []
    for _ in range(epochs):
        rows = torch.randperm(len(lengths))
        ordered, order = lengths[rows].sort(stable=True)
        groups = rows[order].split(ordered.unique_consecutive(return_counts=True)[1].tolist())
        epoch = [batch for group in groups for batch in group.split(size)]
        batches += [epoch[at] for at in torch.randperm(len(epoch))]
    return batches


def mixed_batches(lengths: Tensor, size: int, epochs: int, pool: int = 8) -> list[Tensor]:
    """Row numbers in full random batches, sorted by length within each `pool` of batches.

    A larger pool pads less, and makes the rows of a batch more alike.
    """
    batches = []
    for _ in range(epochs):
        pools = torch.randperm(len(lengths)).split(size * pool)
        ordered = (rows[lengths[rows].argsort(stable=True)] for rows in pools)
        epoch = [batch for rows in ordered for batch in rows.split(size)]
        batches += [epoch[at] for at in torch.randperm(len(epoch))]
    return batches


def indices(column: pl.Series, labels: list[str], default: int = UNKNOWN) -> Tensor:
    """Each value's place among `labels`."""
    places = column.to_frame().select(place_among(labels, pl.first())).to_series()
    return places.cast(pl.Int64).fill_null(default).to_torch()
