"""Training a PyTorch network on a task, and putting it into the task's graph."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl
import torch
from torch import Tensor, nn

from sitekind.errors import InputError
from sitekind.model.inputs import Inputs
from sitekind.model.session import Session
from sitekind.model.spec import Spec
from sitekind.training import heads
from sitekind.training.batches import mixed_batches
from sitekind.training.calibration import MIN_VAL_ROWS, fit_temperature
from sitekind.training.descent import descend
from sitekind.training.export import export_into
from sitekind.training.graphs import Graph
from sitekind.training.options import TrainOptions
from sitekind.training.targets import targets
from sitekind.training.task import Task

_JUDGED_ROWS = 10_000


@dataclass(frozen=True)
class Schedule:
    """A family's habits, which the options overrule."""

    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    least_steps: int
    """A small table gets more epochs, to make up this many steps."""


class Examples:
    """A table, served as a network's inputs and targets. The inputs are values of a graph."""

    def __init__(
        self,
        spec: Spec,
        graph: Graph,
        values: Sequence[str],
        table: pl.DataFrame,
        tokenizer: bytes | None = None,
        device: str = "cpu",
    ) -> None:
        self._front = Session(graph.serialize({str(at): value for at, value in enumerate(values)}))
        self._encoded = Inputs(spec.fields, tokenizer).encode(table)
        self._device = device
        self.targets = targets(spec, table)
        self.lengths = torch.tensor(self._encoded.lengths.astype(int))

    def __getitem__(self, rows: Tensor) -> tuple[list[Tensor], dict[str, Tensor]]:
        picked = rows.numpy()
        inputs = [
            torch.from_numpy(each).to(self._device)
            for each in self._front(self._encoded[picked]).values()
        ]
        return inputs, {
            name: torch.from_numpy(each[picked]).to(self._device)
            for name, each in self.targets.items()
        }


def device_of(options: TrainOptions) -> str:
    device = options.device or ("cuda" if torch.cuda.is_available() else "cpu")
    usable = ["cpu", *(f"cuda:{at}" for at in range(torch.cuda.device_count()))]
    if device not in usable and f"{device}:0" not in usable:
        raise InputError(f'There is no device "{device}" here. Choose from: {", ".join(usable)}.')
    return device


def autocast(device: str) -> torch.autocast:
    """bfloat16, on hardware that has it. Elsewhere it is slower than float32."""
    if device == "cpu":
        abilities = torch.cpu.get_capabilities()
        return torch.autocast(
            "cpu", enabled=any(abilities.get(each) for each in ("avx512_bf16", "amx_bf16"))
        )
    return torch.autocast(
        "cuda", torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False)
    )


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Make PyTorch repeat itself exactly, and afterwards leave it as it was."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    settings: Any = torch.utils.deterministic
    before = torch.are_deterministic_algorithms_enabled(), settings.fill_uninitialized_memory
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        torch.use_deterministic_algorithms(True)
        settings.fill_uninitialized_memory = False  # which only costs time
        try:
            yield
        finally:
            torch.use_deterministic_algorithms(before[0])
            settings.fill_uninitialized_memory = before[1]


def fit_network(
    network: nn.Module,
    task: Task,
    graph: Graph,
    values: Sequence[str],
    options: TrainOptions,
    schedule: Schedule,
    tokenizer: bytes | None = None,
) -> list[str]:
    """Train a network from these values to each head's logits, and add it to the graph."""
    device, spec = device_of(options), task.spec
    network.to(device)
    train = Examples(spec, graph, values, task.train, tokenizer, device)
    size = options.batch_size or schedule.batch_size
    steps = -(-len(task.train) // size)
    epochs = options.epochs or max(schedule.epochs, -(-schedule.least_steps // steps))

    def logits_of(inputs: list[Tensor]) -> list[Tensor]:
        with autocast(device):
            return [each.float() for each in network(*inputs)]

    def loss_of(rows: Tensor) -> Tensor:
        inputs, truths = train[rows]
        losses = map(heads.loss, spec.heads, logits_of(inputs), truths.values())
        return torch.stack(list(losses)).sum()

    judge = None
    if len(task.val) >= MIN_VAL_ROWS:
        some = task.val.gather_every(1 + len(task.val) // _JUDGED_ROWS)
        val = Examples(spec, graph, values, some, tokenizer, device)
        order = val.lengths.argsort(stable=True)

        @torch.no_grad()
        def judge() -> float:
            """The loss once calibrated, so that overconfidence alone does not stop training."""
            by_head = zip(*(logits_of(val[rows][0]) for rows in order.split(48)), strict=True)
            losses = (
                fit_temperature(
                    head, torch.cat(parts).cpu().numpy(), val.targets[head.name][order.numpy()]
                )[1]
                for head, parts in zip(spec.heads, by_head, strict=True)
            )
            return sum(losses) / len(order)

    rate = options.learning_rate or schedule.learning_rate
    descend(
        network,
        loss_of,
        mixed_batches(train.lengths, size, epochs),
        rate,
        schedule.weight_decay,
        judge,
    )
    if not all(each.isfinite().all() for each in network.parameters()):
        raise InputError(f"Training diverged at the learning rate {rate}. Try a lower one.")
    # Rows of uneven length, so that the export takes no short cut for unpadded ones.
    texts = (
        pl.Series(field.name, ["a " * (length + at) for length in (5, 7, 13)])
        for at, field in enumerate(task.texts)
    )
    example = Examples(spec, graph, values, task.train[[0, 0, 0]].with_columns(texts), tokenizer)
    return export_into(graph, network, values, example[torch.arange(3)][0])
