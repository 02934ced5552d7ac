"""Texts as sequences of vocabulary words, for the networks that read words."""

from dataclasses import replace

import numpy as np
import polars as pl
import torch
from onnx import TensorProto
from torch import Tensor

from sitekind.errors import InputError
from sitekind.model.spec import Field
from sitekind.training.counts import Counts, best_keys
from sitekind.training.graphs import Graph
from sitekind.training.letters import MAX_LETTERS, Hashes, Letters, is_telling, words_in
from sitekind.training.network import device_of
from sitekind.training.options import TrainOptions
from sitekind.training.perfect import Lookup
from sitekind.training.task import Task
from sitekind.training.vectors import word_vectors

PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2

_VOCABULARY = 50_000
_LONGEST = 256  # words, unless asked for more
_LETTERS_PER_WORD = 20


class WordFields:
    def __init__(self, task: Task, options: TrainOptions) -> None:
        found = [words_in(task.train[field.name], field) for field in task.texts]
        self._options = options
        self._lengths = [options.length or _usual_length(rows) for rows, _ in found]
        letters = (min(MAX_LETTERS, length * _LETTERS_PER_WORD) for length in self._lengths)
        self.task = task.with_texts(
            [replace(f, max_length=n) for f, n in zip(task.texts, letters, strict=True)]
        )
        """With its texts cut to what is read."""
        self.counts = Counts.of(found, len(task.train))

    def vocabulary(
        self, source: str | None, dimensions: int, names: pl.Series | None = None
    ) -> tuple[Hashes, Tensor, int]:
        """The words' hashes, their vectors of variance 1, and how many of those are pretrained.

        The words of `names` are always among them. `dimensions` gives way to the options.
        """
        options, texts = self._options, self.task.train[[f.name for f in self.task.texts]]
        most, spelled = options.vocabulary or _VOCABULARY, texts.get_columns()
        keys = best_keys([self.counts], [self.counts.rows_with], most)[0].keys
        if names is not None:
            keys = np.union1d(keys, words_in(names, Field("name", "letters", MAX_LETTERS))[1])
            spelled.append(names)
        known, vectors = keys[:0], torch.zeros(0, options.dimensions or dimensions)
        if source is not None:
            # Pretrained words that the table lacks fill the vocabulary up.
            known, vectors = word_vectors(
                source, keys, pl.concat(spelled), most - len(keys), device_of(options)
            )
            vectors = _reduced(vectors, source, options.dimensions, dimensions)
        others = np.setdiff1d(keys, known)
        vectors = torch.cat([vectors, torch.randn(len(others), vectors.shape[1])])
        return np.append(known, others), vectors, len(known)

    def places(self, g: Graph, keys: Hashes) -> tuple[list[str], list[str]]:
        """For each text its words as [row, position], and whether it has a telling one."""
        values, evidence = [], []
        telling = np.append([0] * FIRST_WORD, is_telling(keys)).astype(np.float32)
        numbers = np.append(PADDING, np.arange(len(keys)) + FIRST_WORD)
        lookup = Lookup(np.append(np.int32(0), keys), numbers, UNKNOWN)
        for field, length in zip(self.task.texts, self._lengths, strict=True):
            found = lookup(g, g.cut(Letters(g, field).words(), 0, length))
            places = g("Cast", found, to=TensorProto.INT64)
            values.append(g("Transpose", places))
            evidence.append(g("ReduceMax", g.lookup(telling, places), [0], keepdims=0))
        return values, evidence


def _usual_length(rows: np.ndarray) -> int:
    """Enough words for nearly every text, and for a longer one than the table has."""
    return int(np.clip(2 * np.quantile(np.bincount(rows, minlength=1), 0.99), 64, _LONGEST))


def _reduced(vectors: Tensor, source: str, asked: int | None, most: int) -> Tensor:
    if asked and asked > vectors.shape[1]:
        raise InputError(f"{source} has {vectors.shape[1]} dimensions, fewer than --dimensions.")
    vectors = vectors - vectors.mean(0) * (len(vectors) > 1)
    if (dimensions := asked or most) < vectors.shape[1]:
        vectors = vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -dimensions:]
    return vectors / vectors.square().mean().sqrt().clamp(min=1e-9)
