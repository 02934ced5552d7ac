"""The training loop."""

import logging
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from sitekind.training.embedding import SparseEmbedding

log = logging.getLogger(__name__)


def descend(
    network: nn.Module,
    loss_of: Callable[[Tensor], Tensor],
    batches: Sequence[Tensor],
    learning_rate: float,
    weight_decay: float,
) -> None:
    """Take one step on each batch of row numbers, warming up and then slowing to a stop.

    `loss_of` gives the loss of a batch, summed over its rows.
    """
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=weight_decay, fused=True)
    tables = [module for module in network.modules() if isinstance(module, SparseEmbedding)]
    warm_up = min(100, len(batches) / 10)
    network.train()
    for step, batch in enumerate(batches):
        pace = min((step + 1) / warm_up, 1 - step / len(batches))
        optimizer.param_groups[0]["lr"] = learning_rate * pace
        for table in tables:
            table.pace = min(1, 2 * pace)
        optimizer.zero_grad()
        loss = loss_of(batch)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 2.0 * len(batch))
        optimizer.step()
        if step % max(1, len(batches) // 10) == 0:
            log.info("step %d of %d, loss %.3f", step, len(batches), loss.item() / len(batch))
    network.eval()
