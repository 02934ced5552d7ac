"""The `wordgram` family, for text written without spaces.

The graph cuts the text into its most probable dictionary words. Their embeddings, the last word's
on its own (in a compound it is the one that counts) and those of the hashed character n-grams go
through one hidden layer, together with any categories.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from sitekind.model.inputs import Inputs, TextBytes
from sitekind.model.runtime import Model
from sitekind.model.session import open_session
from sitekind.model.spec import Field, Head, Spec
from sitekind.training import heads, splits
from sitekind.training.batches import shuffled_batches
from sitekind.training.calibration import fit_temperature, with_thresholds
from sitekind.training.descent import descend
from sitekind.training.embedding import QuantizedEmbedding, SparseEmbedding
from sitekind.training.export import export_graph
from sitekind.training.spans import Dictionary, span_graph

_NGRAM_GAIN = 0.14  # a text has many more n-grams than words
_SIDE_WEIGHT = 0.3  # of the loss of every head but the first


@dataclass(frozen=True)
class WordgramOptions:
    word_width: int = 64
    ngram_width: int = 32
    ngram_sizes: Sequence[int] = (4, 5, 6)
    ngram_bits: int = 18
    hidden_width: int = 192
    epochs: int = 2
    batch_size: int = 1024
    learning_rate: float = 3e-3
    precision: float = 0.89
    """Thresholds are set where this share of the answers on val is right."""
    seed: int = 0


class Wordgram(nn.Module):
    def __init__(self, spec: Spec, word_count: int, options: WordgramOptions) -> None:
        super().__init__()
        self.words: nn.Module = SparseEmbedding(word_count, options.word_width)
        self.ngrams: nn.Module = SparseEmbedding(2**options.ngram_bits, options.ngram_width)
        self.categories = nn.ModuleList(
            nn.Embedding(len(field.values) + 1, options.hidden_width) for field in spec.fields[1:]
        )
        for weight in self.categories.parameters():
            nn.init.zeros_(weight)
        self.hidden = nn.Linear(2 * options.word_width + options.ngram_width, options.hidden_width)
        self.heads = heads.Heads(spec, options.hidden_width)

    def features(self, word_ids: Tensor, ngram_ids: Tensor, *categories: Tensor) -> Tensor:
        pooled = [
            self.words(word_ids),
            self.words(word_ids[:1]),
            self.ngrams(ngram_ids) * _NGRAM_GAIN,
        ]
        hidden = self.hidden(torch.cat(pooled, 1))
        for embedding, places in zip(self.categories, categories, strict=True):
            hidden = hidden + embedding(places)
        return relu(hidden)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.heads.probabilities(self.heads(self.features(*inputs), None))


def train_wordgram(
    train: pl.DataFrame,
    val: pl.DataFrame,
    fields: Sequence[Field],
    outputs: Sequence[Head],
    word_shares: Mapping[str, float],
    options: WordgramOptions = WordgramOptions(),
) -> Model:
    """Fit on `train`, then calibrate and set thresholds on `val`.

    `fields` is one text and then any categories. `word_shares` gives each dictionary word's share
    of running text. `heads.targets` describes the tables' label columns.
    """
    torch.manual_seed(options.seed)
    spec = Spec("wordgram", fields, outputs, splits.RULE)
    dictionary = Dictionary(word_shares)
    front = span_graph(dictionary, options.ngram_sizes, options.ngram_bits, fields[0].max_bytes)
    network = Wordgram(spec, dictionary.size, options)

    examples = _Examples(spec, front.SerializeToString(), train)

    def loss_of(rows: Tensor) -> Tensor:
        inputs, targets = examples[rows]
        logits = network.heads(network.features(*inputs), targets)
        first, *rest = (heads.loss(head, logits[head.name], targets[head.name]) for head in outputs)
        return first + _SIDE_WEIGHT * sum(rest)

    batches = shuffled_batches(examples.lengths, options.batch_size, options.epochs)
    descend(network, loss_of, batches, options.learning_rate, weight_decay=0.01)
    for name, table in list(network.named_children()):
        if isinstance(table, SparseEmbedding):
            setattr(network, name, QuantizedEmbedding(table))

    held_out = _Examples(spec, front.SerializeToString(), val)
    with torch.no_grad():
        parts = torch.arange(len(val)).split(options.batch_size)
        features = torch.cat([network.features(*held_out[rows][0]) for rows in parts])
        logits = network.heads(features, held_out.targets)
    for head in outputs:
        temperature = fit_temperature(head, logits[head.name], held_out.targets[head.name])
        network.heads.temperatures[head.name] = temperature

    graph = export_graph(spec, front, network, held_out[torch.arange(3) % len(val)][0])
    return with_thresholds(Model(spec, graph), val, options.precision)


class _Examples:
    """A table, served as the network's inputs and targets."""

    def __init__(self, spec: Spec, front: bytes, table: pl.DataFrame) -> None:
        self._front = open_session(front)
        self._text = TextBytes(table[spec.fields[0].name], spec.fields[0].max_bytes)
        self._categories = Inputs(spec.fields).categories(table).values()
        self.lengths = torch.tensor(self._text.lengths.astype(int))
        self.targets = heads.targets(spec, table)

    def __getitem__(self, rows: Tensor) -> tuple[list[Tensor], dict[str, Tensor]]:
        picked = rows.numpy()
        arrays = self._front.run(None, {"text": self._text[picked]})
        arrays += [places[picked] for places in self._categories]
        targets = {name: target[rows] for name, target in self.targets.items()}
        return [torch.from_numpy(array) for array in arrays], targets
