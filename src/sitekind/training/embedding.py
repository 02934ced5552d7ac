"""Embedding tables too large for a dense optimiser."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

_EPSILON = 3e-3


class SparseEmbedding(nn.Module):
    """Sums rows of a table, and updates them by row-wise Adagrad as the gradient passes.

    Row 0 stays zero, for padding. The step expects a loss that is summed over the batch.
    """

    def __init__(self, rows: int, width: int, learning_rate: float = 0.1) -> None:
        super().__init__()
        self.table = nn.Buffer(torch.zeros(rows, width))
        self.learning_rate = learning_rate
        self.pace = 1.0
        self._squares = torch.zeros(rows)

    def forward(self, bags: Tensor) -> Tensor:
        """The sum over the first axis of `bags`."""
        flat = bags.flatten(1).T.contiguous()
        sums = embedding_bag(flat, self.table, mode="sum")
        if self.training:
            sums.requires_grad_().register_hook(lambda gradient: self._update(flat, gradient))
        return sums.view(*bags.shape[1:], -1)

    @torch.no_grad()
    def _update(self, bags: Tensor, gradient: Tensor) -> None:
        # Sorting (row, bag) pairs as single integers is several times faster than a sparse tensor.
        pairs = np.sort((bags.long() << 32 | torch.arange(len(bags))[:, None]).numpy(), axis=None)
        pairs = pairs[np.searchsorted(pairs, 1 << 32) :]
        starts = np.flatnonzero(np.diff(pairs >> 32, prepend=0))
        rows = torch.from_numpy(pairs[starts] >> 32)
        users = torch.from_numpy(pairs & 0xFFFFFFFF)
        total = embedding_bag(users, gradient, torch.from_numpy(starts), mode="sum")
        squares = self._squares[rows] + torch.linalg.vector_norm(total, dim=1) ** 2 / total.shape[1]
        self._squares[rows] = squares
        steps = -self.learning_rate * self.pace * (squares + _EPSILON).rsqrt()
        self.table.index_add_(0, rows, total.mul_(steps[:, None]))
