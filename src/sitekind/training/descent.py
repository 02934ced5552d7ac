"""The training loop."""

import logging
import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from sitekind.training.embedding import SparseEmbedding

log = logging.getLogger(__name__)

_CHECKS = 12
_PATIENCE = 4
_SAMPLES = 150
_RECENCY = 4  # the average reaches back over about a quarter of the steps so far


def descend(
    network: nn.Module,
    loss_of: Callable[[Tensor], Tensor],
    batches: Sequence[Tensor],
    learning_rate: float,
    weight_decay: float,
    judge: Callable[[], float] | None = None,
) -> None:
    """Take one step on each batch of row numbers, warming up and then slowing to a stop.

    `loss_of` gives the loss of a batch, summed over its rows. `judge` gives the loss on val. With
    it, a running average of the weights is judged now and then. Training stops early once that no
    longer improves, and keeps the best.
    """
    learned = [each for each in network.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW([{"params": learned}], weight_decay=weight_decay, fused=True)
    tables = [module for module in network.modules() if isinstance(module, SparseEmbedding)]
    warm_up = max(1, min(100, len(batches) / 10))
    checks = {math.ceil(len(batches) * (at + 1) / _CHECKS) for at in range(_CHECKS)}
    checkpoints = judge and _Checkpoints(learned, judge)
    network.train()
    for step, batch in enumerate(batches, 1):
        pace = min(step / warm_up, 1 - (step - 1) / len(batches))
        optimizer.param_groups[0]["lr"] = learning_rate * pace
        for table in tables:
            table.pace = min(1, 2 * pace)
        optimizer.zero_grad()
        loss = loss_of(batch)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(learned, 2.0 * len(batch))
        optimizer.step()
        if checkpoints and (step in checks or step % max(1, len(batches) // _SAMPLES) == 0):
            checkpoints.sample()
        if step in checks and not checkpoints:
            log.info("step %d of %d, loss %.3f", step, len(batches), loss.item() / len(batch))
        elif step in checks and checkpoints:
            network.eval()
            log.info("step %d of %d, loss on val %.3f", step, len(batches), checkpoints.judge())
            network.train()
            if min(checkpoints.losses[-_PATIENCE:]) > min(checkpoints.losses):
                log.info("stopping early, with the weights that did best on val")
                break
    if checkpoints:
        _copy(checkpoints.best, learned)
    network.eval()


class _Checkpoints:
    """The running average of some weights, and the best that it has been."""

    def __init__(self, weights: Sequence[Tensor], judge: Callable[[], float]) -> None:
        self._weights, self._judge = weights, judge
        self._average = [each.detach().clone() for each in weights]
        self._count = 0
        self.best = self._average
        self.losses: list[float] = []

    def sample(self) -> None:
        self._count += 1
        for average, weight in zip(self._average, self._weights, strict=True):
            average.lerp_(weight.detach(), min(1, _RECENCY / self._count))

    def judge(self) -> float:
        current = [each.detach().clone() for each in self._weights]
        _copy(self._average, self._weights)
        self.losses.append(self._judge())
        _copy(current, self._weights)
        if self.losses[-1] <= min(self.losses):
            self.best = [each.clone() for each in self._average]
        return self.losses[-1]


@torch.no_grad()
def _copy(sources: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)
