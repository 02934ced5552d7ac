"""The `encoder` family: a pretrained transformer, fine-tuned.

It reads each text on its own. The means of their last states, and the features, go to the heads.
"""

from dataclasses import replace

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from sitekind.errors import InputError
from sitekind.model.folder import TOKENIZER_FILE
from sitekind.model.spec import Spec
from sitekind.training.features import Features
from sitekind.training.graphs import Graph
from sitekind.training.heads import Heads
from sitekind.training.network import Schedule, fit_network, repeatable
from sitekind.training.options import TrainOptions
from sitekind.training.pretrained import Encoder
from sitekind.training.task import Draft, Task

_LENGTH = 128
_MOST_WEIGHTS = 500_000_000  # an ONNX file holds 2 GB
# The new layers learn at the encoder's slow rate, so their inputs are made larger.
_TEXT_GAIN, _FEATURE_GAIN = 4.0, 10.0


class FineTuned(nn.Module):
    def __init__(self, spec: Spec, encoder: Encoder, feature_width: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.text_count = sum(field.is_text for field in spec.fields)
        self.heads = Heads(spec, self.text_count * encoder.width + feature_width)
        for weight in self.heads.parameters():
            nn.init.zeros_(weight)
        # A small table would move only its own words, away from their neighbours.
        encoder.model.get_input_embeddings().requires_grad_(False)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        texts = [self.encoder(tokens) * _TEXT_GAIN for tokens in inputs[: self.text_count]]
        features = [each * _FEATURE_GAIN for each in inputs[self.text_count :]]
        return tuple(self.heads(torch.cat(texts + features, 1), None).values())


def fit(task: Task, options: TrainOptions) -> Draft:
    with repeatable(options.seed):
        encoder = Encoder(options.encoder)
        if sum(each.numel() for each in encoder.parameters()) > _MOST_WEIGHTS:
            raise InputError(
                f"{options.encoder} has over {_MOST_WEIGHTS:,} weights. Choose a smaller one."
            )
        length = max(4, min(options.length or _LENGTH, encoder.max_length))
        encoder.tokenizer.enable_truncation(length)
        tokenizer = encoder.tokenizer.to_str().encode()
        task = task.with_texts(
            [replace(each, kind="tokens", max_length=length) for each in task.texts]
        )

        g = Graph(task.spec.fields)
        features = Features(g, task)
        texts = [field.name for field in task.texts]
        telling = _telling_tokens(encoder, pl.concat(task.train[texts].get_columns()))
        evidence = [g("ReduceMax", g.lookup(telling, name), [1], keepdims=0) for name in texts]
        schedule = Schedule(
            epochs=3 if len(task.train) < 100_000 else 1,
            batch_size=32,
            learning_rate=0.03 / encoder.width,
            weight_decay=0.01,
            least_steps=60,
        )
        network = FineTuned(task.spec, encoder, features.width)
        logits = fit_network(
            network, task, g, texts + features.values, options, schedule, tokenizer
        )
    return Draft(task.spec, g, logits, evidence + features.evidence, {TOKENIZER_FILE: tokenizer})


def _telling_tokens(encoder: Encoder, texts: pl.Series) -> np.ndarray:
    """Which tokens are more than scraps of an unknown word. The last entry is for padding.

    An encoder knows words that the table lacks, so any long piece counts. So does a short one
    that is a whole word in the table.
    """
    pieces = pl.Series(encoder.pieces()).str.to_lowercase()
    short = (
        texts.str.to_lowercase().str.extract_all(r"\b\w\w\b|\p{So}").explode().drop_nulls().unique()
    )
    long = (
        (pieces.str.len_chars() >= 4)
        | pieces.str.contains(r"[\p{Han}\p{Hangul}]")
        | pieces.str.contains(r"^[a-z]{3}$")
    )
    telling = long & pieces.str.contains(r"\p{L}") | pieces.is_in(short.implode())
    return np.append(telling.to_numpy(), False).astype(np.float32)
