"""The page model: attention over a table of word vectors, and one hidden layer.

A word's row is a function of what pretrained models know of it and of its English translations,
so what is learned in English carries over. The function is worked out once, for the stored table.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, gelu, pad, relu

from recipes.pages.lessons import HEADS, ORIGINS
from sitekind.model.spec import Spec
from sitekind.training.embedding import SparseEmbedding
from sitekind.training.heads import Heads
from sitekind.training.quantized import Stored
from sitekind.training.words import PADDING

MOST_WORDS = {"domain": 12, "title": 40, "description": 140, "outline": 140, "text": 360}
_STEPS = [4, 12, 30, 80, 160, 320]  # positions at which a word's place counts as another
_WIDTH, _VIEWS, _PEAKS = 80, 4, 24
_PAIR_ROWS, _PAIR_WIDTH = 2**17, 16
_HIDDEN = 384
_KIND_GAIN, _STATUS_GAIN = 4.0, 6.0  # of the margins
_SIZES = 2 * len(MOST_WORDS)  # the last of the pooled features, which say how long each field is
_RAMPS, _POOLED_SCALE = 6, 0.015
_WORD_DROPOUT = 0.2
_OWN_RATE, _PAIR_RATE = 0.005, 0.025
_BUCKETS = 4_096
REPEAT_POWER = -0.75


def slots_of(field: int, count: int) -> np.ndarray:
    """A number for the field and the rough position of each of its first words."""
    return field * (len(_STEPS) + 1) + np.searchsorted(_STEPS, np.arange(count))


def repeats_of(words: Tensor) -> Tensor:
    """Menus repeat words, so a word that comes n times counts about once, with a little more."""
    bucket = words & (_BUCKETS - 1)
    uses = torch.zeros(words.shape[0], _BUCKETS).scatter_add(1, bucket, (words != PADDING).float())
    return (uses.gather(1, bucket).clamp(min=1).log() * REPEAT_POWER).exp()[..., None]


def is_past_name(slots: Tensor) -> Tensor:
    return slots > len(_STEPS)


def signs_of_life(pooled: Tensor) -> Tensor:
    """What the statuses' SVM reads beside the words. Ramps let it bend with each field's length."""
    lengths = 3 * pooled[:, 1 - _SIZES : -len(MOST_WORDS)]
    lengths = torch.cat([lengths, ((lengths.exp() - 1).sum(1, keepdim=True) + 1).log()], 1)
    ramps = (lengths[..., None] - torch.arange(_RAMPS)).clamp(0, 1)
    return torch.cat([ramps.flatten(1), _POOLED_SCALE * pooled[:, :-_SIZES]], 1)


class Margins(NamedTuple):
    """The weights of a linear classifier on TF-IDF."""

    words: Tensor
    """For each word its squared rarity, and then its weights."""
    others: Tensor
    bias: Tensor


class Words(nn.Module):
    """Each word's vector, followed by the attention that it draws in each view."""

    def __init__(self, facts: Tensor, english: Tensor) -> None:
        super().__init__()
        self.facts, self.english = facts, english
        self.inner = nn.Linear(facts.shape[1], 384)
        self.outer = nn.Linear(384, _WIDTH + _VIEWS)
        self.corrections = SparseEmbedding(len(facts), _WIDTH + _VIEWS, _OWN_RATE)
        self.own = SparseEmbedding(len(facts), _WIDTH + _VIEWS, _OWN_RATE)

    def forward(self, words: Tensor) -> Tensor:
        used, places = words.unique(return_inverse=True)
        with torch.autocast("cpu", torch.bfloat16):
            vectors = self.outer(gelu(self.inner(self.facts[used]))).float()
        kept = torch.rand(len(used)) > 0.3 if self.training else True
        vectors = (
            vectors
            + self.corrections((self.english[used] * kept)[None])
            + self.own((used * kept)[None])
        )
        return embedding(places, vectors * (used != PADDING)[:, None])


class Pairs(SparseEmbedding):
    def forward(self, bags: Tensor) -> Tensor:
        return super().forward(bags[None])


class PageNetwork(nn.Module):
    def __init__(self, facts: Tensor, english: Tensor) -> None:
        super().__init__()
        slots = len(MOST_WORDS) * (len(_STEPS) + 1)
        self.english = nn.Buffer(english.int())
        self.words: nn.Module = Words(facts, english)
        self.pairs: nn.Module = Pairs(_PAIR_ROWS, _PAIR_WIDTH, _PAIR_RATE)
        self.places = nn.Embedding(slots, _VIEWS)
        nn.init.normal_(self.places.weight, std=0.1)
        self.fields = nn.Buffer(torch.eye(len(MOST_WORDS)).repeat_interleave(len(_STEPS) + 1, 0))
        width = _VIEWS * (_WIDTH + _PAIR_WIDTH + 1) + _PEAKS + _PAIR_WIDTH + _SIZES
        self.hidden = nn.Linear(width, _HIDDEN)
        self.dropout = nn.Dropout(0.15)
        self.heads = Heads(Spec("", [], HEADS), _HIDDEN)
        self.origins = nn.Embedding(len(ORIGINS), len(HEADS[2].labels), padding_idx=0)
        nn.init.zeros_(self.origins.weight)
        # Set on val: how far the name model's answer counts, and shifts for the mix of classes.
        self.name_weight, self.topic_shift = (
            nn.Buffer(torch.zeros(1)),
            nn.Buffer(torch.zeros(len(HEADS[2].labels))),
        )
        self.status_shift = nn.Buffer(torch.zeros(len(HEADS[0].labels)))
        self.kind_shift = nn.Buffer(torch.zeros(len(HEADS[1].labels)))

    def pooled(self, words: Tensor, slots: Tensor, repeats: Tensor) -> Tensor:
        """From [row, position] of words, with padding between fields and anywhere else."""
        present = (words != PADDING).float()[:, None]
        counts = (present @ embedding(slots, self.fields))[:, 0]
        english = self.english.gather(0, words.flatten()).view_as(words).long()
        pairs = (pad(english, (1, -1)) * 40_503 + english) & (_PAIR_ROWS - 1)
        pairs = pairs * (words != PADDING)
        if self.training:
            present = present * (torch.rand(present.shape) > _WORD_DROPOUT)
            pairs = pairs * (torch.rand(pairs.shape) > 0.3)
        vectors, paired = self.words(words), self.pairs(pairs)
        if self.training:
            vectors, paired = (each * present.mT for each in (vectors, paired))
        drawn = (vectors[..., _WIDTH:] + 3 * self.places(slots)).mT
        weights = drawn.clamp(max=12).exp() * (present * repeats.mT)
        # The 1 in the total keeps the mean of a few weak words small.
        totals = weights.sum(2) + 1
        # In the last view evidence adds up, as in a TF-IDF vector.
        last = weights[:, -1:]
        lengths = torch.cat([totals[:, :-1], 3 * ((last * last).sum(2) + 1).sqrt()], 1)
        sums = torch.cat([(weights @ vectors)[..., :_WIDTH], weights @ paired], 2)
        peaks = torch.cat([vectors.amax(1)[:, :_PEAKS], paired.amax(1)], 1).relu()
        sizes = [totals.log() / 4, counts.log1p() / 3, counts.clamp(max=1)]
        return torch.cat([(sums / lengths[..., None]).flatten(1), peaks * 0.5, *sizes], 1)

    def features(self, pooled: Tensor) -> Tensor:
        return self.dropout(relu(self.hidden(pooled)))

    def from_name(self, probabilities: Tensor) -> Tensor:
        """What the name adds to the topics' logits. Zeros stand for no name."""
        return (
            self.name_weight * (probabilities + 0.003).log()
            + probabilities.sum(1, keepdim=True) * self.topic_shift
        )

    @torch.no_grad()
    def store(self, words: Tensor, kind: Margins, status: Margins) -> None:
        """Put the large tables in the form that is shipped, with just these words."""
        self.words = Stored(torch.cat([self.words(part) for part in words.split(20_000)]))
        self.english = nn.Buffer(self.english[words])
        self.pairs = Stored(self.pairs.table)
        self.margins = Stored(torch.cat([kind.words, status.words], 1)[words])
        self.kind_bias, self.status_bias = nn.Buffer(kind.bias), nn.Buffer(status.bias)
        self.status_signs = nn.Buffer(status.others)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """The logits of `HEADS`, and then those of each topic on its own."""
        words, slots, by_name = inputs
        pooled = self.pooled(words, slots, repeats := repeats_of(words))
        features = self.features(pooled)
        # A name says nothing of whether its page is alive.
        shares = torch.cat([repeats.mT, repeats.mT * is_past_name(slots)[:, None]], 1)
        sums, split = shares @ self.margins(words), 1 + len(self.kind_bias)
        kind, status = (
            each[:, 1:] * (each[:, :1] + 1).rsqrt()
            for each in (sums[:, 0, :split], sums[:, 1, split:])
        )
        status = status + torch.addmm(self.status_bias, signs_of_life(pooled), self.status_signs)
        topic = self.heads.layers[2](features) + self.from_name(by_name)
        logits = self.heads(features, {"topic": topic})
        logits |= {
            "topic": topic,
            "status": logits["status"] + _STATUS_GAIN * status + self.status_shift,
            "kind": logits["kind"] + _KIND_GAIN * (kind + self.kind_bias) + self.kind_shift,
        }
        shares = topic.softmax(1).clamp(1e-6, 1 - 1e-6)
        return *logits.values(), shares.log() - (1 - shares).log()
