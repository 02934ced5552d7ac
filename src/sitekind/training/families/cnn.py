"""The `cnn` family: Kim's TextCNN, with a branch for each text.

A branch embeds its words, slides filters of several widths along them, and keeps each filter's
strongest response. An optional GRU reads the same embeddings. The branches and the features are
joined, and pass through dropout and dense layers. The heads also see what goes into those layers,
which steadies training on small tables.
"""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

from sitekind.model.spec import Spec
from sitekind.training.features import Features
from sitekind.training.graphs import Graph
from sitekind.training.heads import Heads
from sitekind.training.network import Schedule, fit_network, repeatable
from sitekind.training.options import RANDOM, TrainOptions
from sitekind.training.task import Draft, Task
from sitekind.training.words import FIRST_WORD, PADDING, WordFields

_DIMENSIONS, _MOST_PRETRAINED = 128, 300
_FEATURE_WIDTH = 32
_VECTOR_DROPOUT = 0.3
_RANDOM_SPREAD, _PRETRAINED_SPREAD = 0.05, 0.2
_DENSE_GAIN = 0.3


class Recurrent(nn.Module):
    """A GRU's states, as [row, position, unit]."""

    def __init__(self, dimensions: int, units: int) -> None:
        super().__init__()
        self.gru = nn.GRU(dimensions, units, batch_first=True)

    def forward(self, words: Tensor) -> Tensor:
        if not torch.onnx.is_in_onnx_export():
            with torch.autocast(words.device.type, enabled=False):
                states: Tensor = self.gru(words)[0]
            return states
        # PyTorch would unroll it for one length. ONNX has the gates in another order.
        units = self.gru.hidden_size
        inner, outer, *biases = (
            torch.cat([each[units : 2 * units], each[:units], each[2 * units :]])[None]
            for each in self.gru.parameters()
        )
        states = torch.onnx.ops.symbolic(
            "GRU",
            (words.transpose(0, 1), inner, outer, torch.cat(biases, 1)),
            {"hidden_size": units, "linear_before_reset": 1},
            dtype=words.dtype,
            shape=(words.shape[1], 1, words.shape[0], units),
        )
        return states[:, 0].transpose(0, 1)


class Branch(nn.Module):
    def __init__(self, dimensions: int, options: TrainOptions) -> None:
        super().__init__()
        self.widths = options.widths
        self.filters = nn.ModuleList(
            nn.Linear(width * dimensions, options.filters) for width in self.widths
        )
        self.recurrent = Recurrent(dimensions, options.recurrent) if options.recurrent else None

    def forward(self, words: Tensor, present: Tensor) -> Tensor:
        """Each window is centred on a word, so padding starts none and changes no answer."""
        reach = max(self.widths) // 2
        around = pad(words, (0, 0, reach, reach))
        length = words.shape[1]
        windows = torch.cat([around[:, at : at + length] for at in range(2 * reach + 1)], 2)
        responses = [
            layer(windows.narrow(2, (reach - width // 2) * words.shape[2], width * words.shape[2]))
            for width, layer in zip(self.widths, self.filters, strict=True)
        ]
        if self.recurrent:
            responses.append(self.recurrent(words).to(responses[0].dtype) + 1)
        return relu(torch.cat([(each * present.to(each.dtype)).amax(1) for each in responses], 1))


class TextCnn(nn.Module):
    def __init__(
        self, spec: Spec, vectors: Tensor, feature_width: int, options: TrainOptions
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(vectors, options.freeze, PADDING)
        self.branches = nn.ModuleList(
            Branch(vectors.shape[1], options) for each in spec.fields if each.is_text
        )
        self.features = nn.Linear(feature_width, _FEATURE_WIDTH) if feature_width else None
        self.vector_dropout, self.dropout = nn.Dropout(_VECTOR_DROPOUT), nn.Dropout(options.dropout)
        width = len(self.branches) * (
            len(options.widths) * options.filters + (options.recurrent or 0)
        )
        width += _FEATURE_WIDTH * bool(feature_width)
        self.dense = nn.Sequential()
        for before, size in pairwise([width, *options.dense]):
            self.dense.extend([nn.Linear(before, size), nn.ReLU()])
        self.heads = Heads(spec, width + sum(options.dense[-1:]))

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        parts = []
        for branch, words in zip(self.branches, inputs, strict=False):
            vectors = self.embedding(words)
            if self.training:  # one mask for all of a row's words costs far less than one for each
                vectors = vectors * self.vector_dropout(torch.ones_like(vectors[:, :1]))
            parts.append(self.dropout(branch(vectors, (words != PADDING)[..., None])))
        if self.features:
            parts.append(self.features(inputs[-1]))
        joined = torch.cat(parts, 1)
        if len(self.dense):
            joined = torch.cat([joined, self.dense(joined) * _DENSE_GAIN], 1)
        return tuple(self.heads(joined, None).values())


def fit(task: Task, options: TrainOptions) -> Draft:
    words = WordFields(task, options)
    task = words.task
    with repeatable(options.seed):
        source = None if options.vectors == RANDOM else options.vectors
        dimensions = _MOST_PRETRAINED if source else _DIMENSIONS
        keys, vectors, pretrained = words.vocabulary(source, dimensions)
        spreads = torch.where(
            torch.arange(len(keys)) < pretrained, _PRETRAINED_SPREAD, _RANDOM_SPREAD
        )
        vectors = pad(vectors * spreads[:, None], (0, 0, FIRST_WORD, 0))
        g = Graph(task.spec.fields)
        features = Features(g, task)
        values, evidence = words.places(g, keys)
        network = TextCnn(task.spec, vectors, features.width, options)
        rows = len(task.train)
        schedule = Schedule(
            epochs=max(2, min(8, 1_000_000 // rows)),
            batch_size=max(16, min(512, 16 * round(math.sqrt(rows) / 28))),
            learning_rate=3e-3,
            weight_decay=0.1,
            least_steps=200,
        )
        logits = fit_network(network, task, g, values + features.values, options, schedule)
    return Draft(task.spec, g, logits, features.evidence + evidence)
