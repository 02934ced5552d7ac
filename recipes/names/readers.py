"""Two ways for a teacher to read a name. They make different mistakes, so their mean is better."""

import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

from sitekind.model.session import Session
from sitekind.training.batches import Sequences
from sitekind.training.embedding import SparseEmbedding
from sitekind.training.spans import Dictionary, span_graph

MAX_NAME_BYTES = 64


class WordReader(nn.Module):
    """A convolution over pretrained word vectors, each with a learned correction."""

    batch_size = 1024
    learning_rate = 2e-3
    context_width = 256
    width = 512

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        inner = self.context_width
        self.vectors = vectors
        self.project = nn.Linear(vectors.shape[1], inner)
        self.refine = nn.Linear(inner, inner)
        self.corrections = SparseEmbedding(len(vectors), inner, learning_rate=0.07)
        self.norm = nn.LayerNorm(inner)
        self.window = nn.Linear(3 * inner, self.width)
        self.mix = nn.Linear(self.width + inner, self.width)

    def tokens(self, rows: pl.DataFrame) -> Sequences:
        return Sequences.of(rows["words"].list.head(8))

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        words = self.project(self.vectors[tokens])
        corrected = tokens * (torch.rand(tokens.shape) > 0.3) if self.training else tokens
        words = words + self.refine(relu(words)) + self.corrections(corrected[None])
        words = self.norm(words + context[:, None])
        if self.training:
            words = words * (torch.rand_like(words[:, :1]) > 0.1) / 0.9
        around = pad(words, (0, 0, 1, 1))
        windows = self.window(torch.cat([around[:, :-2], words, around[:, 2:]], 2))
        return relu(self.mix(torch.cat([relu(windows.amax(1)), words.mean(1)], 1)))


class NgramReader(nn.Module):
    """A linear model on character n-grams, in a table so large that it remembers rare ones."""

    batch_size = 1024
    learning_rate = 3e-3
    context_width = width = 44

    def __init__(self, bits: int) -> None:
        super().__init__()
        graph = span_graph(Dictionary({}), range(3, 8), bits, MAX_NAME_BYTES)
        self.spans = Session(graph.SerializeToString())
        self.ngrams = SparseEmbedding(2**bits, self.width)

    def tokens(self, rows: pl.DataFrame) -> Sequences:
        names = rows["name"].str.head(MAX_NAME_BYTES)
        letters = bytearray(names.str.join("").item().encode())
        lengths = names.str.len_bytes().cast(pl.Int64).to_torch()
        return Sequences(torch.frombuffer(letters, dtype=torch.uint8), lengths)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        ngrams = torch.from_numpy(self.spans({"text": tokens.numpy()})["ngram_ids"])
        kept = (
            ngrams[torch.rand(len(ngrams)).argsort()[len(ngrams) // 4 :]]
            if self.training
            else ngrams
        )
        return self.ngrams(kept) * (0.14 * len(ngrams) / len(kept)) + context
