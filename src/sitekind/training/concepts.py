"""Where the `attention` family starts: vectors for words, tags and labels, and links by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import torch
from torch.nn.functional import normalize, pad

from sitekind.model.spec import Field, Head
from sitekind.training.counts import Counts
from sitekind.training.letters import words_in
from sitekind.training.options import RANDOM, TrainOptions
from sitekind.training.svm import Matrix
from sitekind.training.words import FIRST_WORD, WordFields

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_DIMENSIONS = 160
_LINKS = 6


class Concepts:
    """A concept starts at the mean of the words in its name, so a rare one works at once."""

    def __init__(
        self,
        heads: Sequence[Head],
        truths: Mapping[str, Any],
        words: WordFields,
        options: TrainOptions,
    ) -> None:
        names = pl.Series([label for head in heads for label in head.labels])
        names = names.str.replace_all(r"[-_=/:&,()]", " ")
        in_names = Counts.of([words_in(names, Field("name", "letters", 200))], len(names))
        source = None if options.vectors == RANDOM else options.vectors or ENCODER
        self.keys, vectors, _ = words.vocabulary(source, _DIMENSIONS, names)
        spelled = in_names.only(self.keys).matrix.sign()
        self.spelled = spelled
        """As [word, concept], 1 where the word is in the concept's name."""
        lengths = torch.from_numpy(spelled.sum(axis=0)).clamp(min=1)

        self.words = pad(normalize(vectors), (0, 0, FIRST_WORD, 0))
        self.vectors = normalize(Matrix(spelled.T.tocsr()) @ self.words[FIRST_WORD:])
        shares = np.concatenate([truths[head.name].mean(axis=0) for head in heads])
        self.shares = torch.from_numpy(shares).float()
        """Of the rows that have each concept."""

        links, likeness = [], []
        uses = torch.from_numpy(words.counts.only(self.keys).rows_with).log1p() / 5
        for part in torch.arange(len(self.keys)).split(2_048):
            is_in_name = torch.from_numpy(spelled[part.numpy()].toarray())
            cosines = self.words[part + FIRST_WORD] @ self.vectors.T
            best = (cosines + 0.3 * is_in_name).topk(min(_LINKS, len(names))).indices
            cosine, named = cosines.gather(1, best), is_in_name.gather(1, best)
            facts = [
                2 * cosine,
                2 * (cosine - cosine[:, :1]),
                named,
                named / lengths[best],
                1 / lengths[best],
                uses[part, None].expand(best.shape),
                (self.shares[best] * len(words.task.train)).log1p() / 5,
                best >= len(heads[0].labels),
            ]
            links.append(best)
            likeness.append(torch.stack(facts, 2).float())
        self.links = pad(torch.cat(links), (0, 0, FIRST_WORD, 0))
        """For each word, the concepts whose names are most like it."""
        self.likeness = pad(torch.cat(likeness), (0, 0, 0, 0, FIRST_WORD, 0))
        """For each link, the figures from which its weight is learned."""
