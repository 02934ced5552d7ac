"""The `attention` family: a label and tags from one network, which can be told some of the tags.

A first attention pools the words and the known tags into one vector. That vector scores the
concepts, which are the tags and the labels. The tags' vectors, pooled by their scores, add to the
labels' scores. Each word also has a direct link to the few concepts whose names are most like it.

Three steps follow the network. The tags' logits are mixed with counted votes. The label's are
averaged with an `ngram` model's, which reads the spelling of unknown names. Then tags that are rare
under that label are held back.
"""

import math
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, embedding, pad, softplus

from sitekind.errors import InputError
from sitekind.model.spec import ATTENTION, KNOWN_TAGS, Field
from sitekind.training.batches import mixed_batches
from sitekind.training.concepts import Concepts
from sitekind.training.descent import descend
from sitekind.training.embedding import SparseEmbedding
from sitekind.training.export import export_into
from sitekind.training.families import ngram
from sitekind.training.features import Features
from sitekind.training.graphs import Graph
from sitekind.training.network import Examples, repeatable
from sitekind.training.options import TrainOptions
from sitekind.training.quantized import Stored
from sitekind.training.targets import targets
from sitekind.training.task import Draft, Task
from sitekind.training.votes import fourth_root, with_votes
from sitekind.training.words import UNKNOWN, WordFields

_MOST_KNOWN = 32
_MOST_PAIRS = 25_000_000  # of a label and a tag
_EPOCHS, _LEAST_STEPS = 3, 500
_TOLD_ROWS = 0.4  # the share of rows that are told about half of their tags
_WORD_DROPOUT, _OWN_DROPOUT, _DROPOUT = 0.1, 0.3, 0.2
_SHARPNESS, _PACE = 4.0, 0.3  # learned changes are scaled down, to stay near the pretrained vectors
_RANKING_WEIGHT = 0.2
_NETWORK_SHARE, _NGRAM_SHARE = 0.55, 0.55
_MOST_HELD = 5.0  # off the logit of a tag that never meets the label
_OFF = -30.0


class Words(nn.Module):
    """Each word's vector, the attention that it draws, and the weights of its links."""

    def __init__(self, concepts: Concepts) -> None:
        super().__init__()
        self.start, self.likeness = concepts.words, concepts.likeness
        self.own = SparseEmbedding(len(self.start), self.start.shape[1] + 1, learning_rate=0.05)
        self.gain = nn.Parameter(torch.ones(1))
        self.drawn = nn.Linear(self.start.shape[1], 1)
        self.link = nn.Sequential(
            nn.Linear(self.likeness.shape[2], 24), nn.ReLU(), nn.Linear(24, 1)
        )

    def forward(self, words: Tensor) -> Tensor:
        used, places = words.unique(return_inverse=True)
        kept = torch.rand(len(used)) > _OWN_DROPOUT * self.training
        own = self.own((used * kept)[None])
        vectors = self.start[used] * self.gain + own[:, 1:] * _PACE
        links = 2 * self.link(self.likeness[used])[..., 0] * (used > UNKNOWN)[:, None]
        return embedding(places, torch.cat([vectors, self.drawn(vectors) + own[:, :1], links], 1))


class Attention(nn.Module):
    def __init__(self, concepts: Concepts, tag_count: int, texts: int, features: int) -> None:
        super().__init__()
        count, self.width = concepts.vectors.shape
        self.sizes = [tag_count, count - tag_count]
        self.words: nn.Module = Words(concepts)
        self.links, self.start = nn.Buffer(concepts.links), nn.Buffer(concepts.vectors)
        self.changes = nn.Parameter(torch.zeros(count, self.width))
        self.bias = nn.Parameter(0.7 * (concepts.shares + 1e-5).log() - 1.5)
        self.gain = nn.Parameter(torch.ones(1))
        self.drawn = nn.Parameter(torch.zeros(texts + 1))  # by each text, and by a known tag
        self.told = nn.Parameter(_PACE * torch.eye(self.width))
        self.features = nn.Linear(features, self.width, bias=False) if features else None
        self.label = nn.Linear(self.width, self.sizes[1]) if self.sizes[1] else None

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """From the known tags, each text's words and any features to attention, tags and label."""
        known, *texts = inputs[: len(self.drawn)]
        words, concepts = torch.cat(texts, 1), self.start + _PACE * self.changes
        vectors, drawn, links = self.words(words).split([self.width, 1, self.links.shape[1]], 2)
        is_known, tags_at = known > 0, (known - 1).clamp(min=0)
        told = embedding(tags_at, concepts @ self.told) * is_known[..., None]

        usual = [
            (each > 0) * (self.drawn[at] - _OFF) + _OFF for at, each in enumerate((*texts, known))
        ]
        weights = (torch.cat(usual, 1) + pad(drawn[..., 0], (0, known.shape[1]))).clamp(max=8).exp()
        # With weights of unit length, and not of unit sum, evidence adds up as in TF-IDF.
        weights = weights * (weights.square().sum(1, keepdim=True) + 0.1).rsqrt()
        pooled = (weights[:, None] @ torch.cat([vectors, told], 1))[:, 0]
        if self.features:
            pooled = pooled + _PACE * self.features(inputs[-1])

        pooled = dropout(pooled, _DROPOUT, self.training) * (_SHARPNESS * self.gain)
        scores = torch.addmm(self.bias, pooled, concepts.T)
        linked = embedding(words, self.links).flatten(1)
        added = torch.cat([links.flatten(1), is_known * _OFF], 1)
        scores = scores.scatter_add(1, torch.cat([linked, tags_at], 1), added)
        if not self.label:
            return weights, scores
        tags, label = scores.split(self.sizes, 1)
        shares, meanings = tags.softmax(1).detach(), 3 * concepts[: self.sizes[0]]
        if self.sizes[1] < self.width:  # the same product, in the cheaper order
            meant = shares @ (meanings @ self.label.weight.T)
        else:
            meant = shares @ meanings @ self.label.weight.T
        return weights, tags, label + meant + self.label(told.sum(1))


def fit(task: Task, options: TrainOptions) -> Draft:
    *labels, tags = task.spec.heads
    if tags.kind != "multi":
        raise InputError("The attention family learns tags. Name their column with --tags.")
    if labels and len(labels[0].labels) * len(tags.labels) > _MOST_PAIRS:
        raise InputError(
            f"Labels times tags is over {_MOST_PAIRS:,}. Leave rare ones out with --min-class-rows."
        )
    words = WordFields(task, options)
    known = Field(KNOWN_TAGS, "tags", _MOST_KNOWN, tags.labels)
    spec = replace(words.task.spec, fields=[*words.task.spec.fields, known])
    truths = {name: each.matrix for name, each in targets(spec, task.train).items()}
    with repeatable(options.seed):
        concepts = Concepts([tags, *labels], truths, words, options)
        g = Graph(spec.fields)
        features = Features(g, task)
        texts, evidence = words.places(g, concepts.keys)
        values = [KNOWN_TAGS, *texts, *features.values]
        network = Attention(concepts, len(tags.labels), len(texts), features.width)
        examples = Examples(spec, g, values, task.train)
        _train(network, examples, options)

    with torch.no_grad():
        network.words = Stored(network.words(torch.arange(len(concepts.words))))
    shapes = [(3, 5 + at) for at in range(1 + len(texts))]
    example = [torch.ones(each, dtype=torch.long) for each in shapes]
    example += [torch.zeros(3, features.width) for _ in features.values]
    weights, tag_logits, *logits = export_into(g, network, values, example)
    tag_logits = with_votes(g, tag_logits, spec, words, concepts, truths["tags"])
    evidence += [*features.evidence, g("ReduceMax", KNOWN_TAGS, [1], keepdims=0)]
    if labels:
        of_label = replace(words.task, spec=replace(words.task.spec, heads=labels))
        spelled = ngram.add_to(g, of_label, options)
        logits = [
            g("Add", g("Mul", logits[0], _NETWORK_SHARE), g("Mul", spelled.logits[0], _NGRAM_SHARE))
        ]
        evidence += spelled.evidence
        usual = g("MatMul", g("Softmax", g("Mul", logits[0], 2.0)), _agreement(*truths.values()))
        tag_logits = g(
            "Add", tag_logits, g("Mul", g("Sub", fourth_root(g, usual), 1.0), _MOST_HELD)
        )
    return Draft(spec, g, [*logits, tag_logits], evidence, extras={ATTENTION: weights})


def _train(network: Attention, examples: Examples, options: TrainOptions) -> None:
    def loss_of(rows: Tensor) -> Tensor:
        (_, *inputs), truths = examples[rows]
        known, wanted = _hide_some(truths["tags"])
        inputs = [
            each if each.is_floating_point() else each * (torch.rand(each.shape) > _WORD_DROPOUT)
            for each in inputs
        ]
        _, tags, *label = network(known, *inputs)
        right = (tags * wanted).sum()
        ranking = wanted.sum(1) @ tags.logsumexp(1) - right
        loss = softplus(tags).sum() - right + _RANKING_WEIGHT * ranking
        return sum((cross_entropy(each, truths["label"], reduction="sum") for each in label), loss)

    count = len(examples.lengths)
    size = options.batch_size or max(16, min(512, 16 * round(math.sqrt(count) / 14)))
    epochs = options.epochs or max(_EPOCHS, round(_LEAST_STEPS / math.ceil(count / size)))
    batches = mixed_batches(examples.lengths, size, epochs)
    descend(network, loss_of, batches, options.learning_rate or 0.01, weight_decay=0.1)


def _hide_some(tags: Tensor) -> tuple[Tensor, Tensor]:
    """The tags that each row is told, counted from 1, and the target of the hidden ones."""
    rows, places = (tags > 0.5).nonzero().T
    is_told = (torch.rand(len(rows)) < 0.5) & (torch.rand(len(tags)) < _TOLD_ROWS)[rows]
    rows, places = rows[is_told], places[is_told]
    ranks = torch.arange(len(rows)) - torch.searchsorted(rows, rows)
    known = torch.zeros(len(tags), int(pad(ranks, (1, 0)).max()) + 1, dtype=torch.long)
    known[rows, ranks], tags[rows, places] = places + 1, 0
    return known, tags


def _agreement(labels: sparse.csr_array, tags: sparse.csr_array) -> np.ndarray:
    """As [label, tag], 1 if they meet as often as chance has it, and less the rarer they do."""
    together = sparse.csr_array(labels.T @ tags).toarray()
    expected = np.outer(together.sum(1), together.sum(0)) / max(1, together.sum())
    return np.asarray(np.minimum(1, (together + 0.05) / (expected + 0.05)), np.float32)
