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

from sitekind.model.runtime import Model
from sitekind.model.spec import Field, Head, Spec
from sitekind.training import heads, splits
from sitekind.training.batches import shuffled_batches
from sitekind.training.calibration import calibrate
from sitekind.training.descent import descend
from sitekind.training.embedding import SparseEmbedding
from sitekind.training.export import export_into
from sitekind.training.graphs import Graph
from sitekind.training.network import Examples
from sitekind.training.quantized import quantize
from sitekind.training.spans import Dictionary, span_graph
from sitekind.training.task import Draft

_NGRAM_GAIN = 0.14  # a text has many more n-grams than words
_RANGE_ROWS = 20_000
_SIDE_WEIGHT = 0.3  # of the loss of every head but the first


@dataclass(frozen=True)
class WordgramOptions:
    word_width: int = 72
    ngram_width: int = 32
    ngram_sizes: Sequence[int] = (4, 6)
    ngram_bits: int = 18
    category_width: int = 32
    hidden_width: int = 256
    epochs: int = 3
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
            SparseEmbedding(len(field.values) + 1, options.category_width)
            for field in spec.fields[1:]
        )
        width = 2 * options.word_width + options.ngram_width
        width += len(self.categories) * options.category_width
        self.hidden = nn.Linear(width, options.hidden_width)
        self.heads = heads.Heads(spec, options.hidden_width)

    def features(self, word_ids: Tensor, ngram_ids: Tensor, *categories: Tensor) -> Tensor:
        pooled = [
            self.words(word_ids),
            self.words(word_ids[:1]),
            self.ngrams(ngram_ids) * _NGRAM_GAIN,
        ]
        pooled += [each(at[None]) for each, at in zip(self.categories, categories, strict=True)]
        return relu(self.hidden(torch.cat(pooled, 1)))

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.heads(self.features(*inputs), None).values())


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
    of running text. `Targets` describes the tables' label columns.
    """
    torch.manual_seed(options.seed)
    spec = Spec("wordgram", fields, outputs, splits.RULE)
    dictionary = Dictionary(word_shares)
    front = span_graph(dictionary, options.ngram_sizes, options.ngram_bits, fields[0].max_length)
    network = Wordgram(spec, dictionary.size, options)

    graph = Graph(fields)
    values = [*graph.include(front, [fields[0].name]), *(field.name for field in fields[1:])]
    examples = Examples(spec, graph, values, train)

    def loss_of(rows: Tensor) -> Tensor:
        inputs, targets = examples[rows]
        logits = network.heads(network.features(*inputs), targets)
        first, *rest = (heads.loss(head, logits[head.name], targets[head.name]) for head in outputs)
        return first + _SIDE_WEIGHT * sum(rest)

    batches = shuffled_batches(examples.lengths, options.batch_size, options.epochs)
    descend(network, loss_of, batches, options.learning_rate, weight_decay=0.01)
    quantize(network, examples[torch.randperm(len(train))[:_RANGE_ROWS]][0])

    logits = export_into(graph, network, values, examples[torch.arange(3)][0])
    return calibrate(Draft(spec, graph, logits), val, options.precision)[0]
