"""A semi-Markov model: every span of a name gets a score as a word, and the best cut wins.

A span's score joins what the dictionary knows of it with what a convolution makes of the letters
around its start, such as their language, or that they spell an acronym.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad, relu

from recipes.splitter.dictionary import MAX_WORD
from sitekind.training.quantized import Stored

NEVER = -1e4
CONTEXTS = 2**18
_WIDTH = 48
_TRAITS = 4
_COMMON_WORDS = 8_000  # which learn traits of their own


class Traits(nn.Module):
    """A few numbers for each dictionary word. Word 0 is any other span."""

    def __init__(self, facts: Tensor) -> None:
        super().__init__()
        self.facts = pad(facts, (0, 0, 1, 0))
        self.layers = nn.Sequential(
            nn.Linear(facts.shape[1], 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(),
            nn.Linear(64, _TRAITS),
        )  # fmt: skip
        self.own = nn.Embedding(_COMMON_WORDS, _TRAITS, padding_idx=0)
        nn.init.zeros_(self.own.weight)

    def forward(self, words: Tensor) -> Tensor:
        used, places = words.unique(return_inverse=True)
        traits = self.layers(self.facts[used]) + self.own(used * (used < _COMMON_WORDS))
        return embedding(places, traits * (used > 0)[:, None])


class Scorer(nn.Module):
    def __init__(self, facts: Tensor) -> None:
        super().__init__()
        self.traits: nn.Module = Traits(facts)
        self.pairs = nn.Embedding(27 * 27, _WIDTH)
        self.contexts: nn.Module = nn.Embedding(CONTEXTS, 2)
        self.from_contexts = nn.Linear(2, _WIDTH, bias=False)
        self.style = nn.Parameter(torch.zeros(_WIDTH))
        self.windows = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in range(2))
        self.lengths = nn.Linear(_WIDTH, MAX_WORD)
        self.gates = nn.Linear(_WIDTH, _TRAITS)
        nn.init.normal_(self.pairs.weight, std=0.3)
        nn.init.zeros_(self.contexts.weight)
        nn.init.ones_(self.gates.bias)

    @torch.no_grad()
    def store(self) -> None:
        """Put the large tables in the form that is shipped."""
        self.traits = Stored(self.traits(torch.arange(len(self.traits.facts))))
        self.contexts = Stored(self.contexts.weight)

    def forward(self, *inputs: Tensor) -> Tensor:
        """Scores as [start, row, length].

        The inputs are letters from 1 to 26 as [position, row], the spans' words, which spans hold
        only letters, and the contexts. Training adds which rows are firms' names, which have
        habits of their own, and which are repeated.
        """
        letters, words, whole, contexts, *origins = inputs
        present = (letters > 0)[..., None].float()
        hidden = self.pairs(letters * 27 + pad(letters, (0, 0, 0, 1))[1:])
        recalled = self.contexts(contexts).sum(0)
        if origins:
            is_firm, is_repeated = (each[:, None] for each in origins)
            hidden = hidden + is_firm * self.style
            # The few real names come many times, and so large a table would learn them by heart.
            recalled = torch.where(is_repeated, recalled.detach(), recalled)
        hidden = hidden + self.from_contexts(recalled)
        for reach, window in zip((1, 3), self.windows, strict=True):
            around = pad(hidden * present, (0, 0, 0, 0, reach, reach))
            seen = torch.cat([around[: -2 * reach], hidden, around[2 * reach :]], 2)
            hidden = hidden + relu(window(seen))
        gates = self.gates(hidden)
        scores = self.lengths(hidden) + (self.traits(words) @ gates[..., None])[..., 0]
        return torch.where(whole, scores * present, NEVER)


def loss(scores: Tensor, lengths: Tensor) -> Tensor:
    """How unlikely the given cuts are. `lengths` has each word's length at its start, else 0."""
    given = scores.gather(2, (lengths - 1).clamp(min=0)[..., None])[..., 0] * (lengths > 0)
    rest = pad(torch.zeros(scores.shape[1], 1), (0, MAX_WORD - 1), value=NEVER)
    for spans in reversed(scores.unbind()):
        rest = torch.cat([(spans + rest).logsumexp(1, keepdim=True), rest[:, :-1]], 1)
    return rest[:, 0].sum() - given.sum()
