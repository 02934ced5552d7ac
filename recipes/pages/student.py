"""Training the page model."""

from collections.abc import Mapping

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from recipes.pages.front import TEXTS, front
from recipes.pages.network import PageNetwork, is_past_name, repeats_of
from sitekind.model.batches import Ragged
from sitekind.model.inputs import Inputs
from sitekind.model.session import Session
from sitekind.training.batches import mixed_batches
from sitekind.training.descent import descend
from sitekind.training.graphs import Graph
from sitekind.training.words import FIRST_WORD

_TRANSLATED = 0.35  # of the rows, which are put word by word into another language
_WEIGHTS = {"topic": 1, "subtopic": 0.3, "kind": 1.2, "status": 1}
_MIXED_WEIGHTS = {"topic": 1, "kind": 1}
_CHOICES = 8
_NAMED = 0.6  # of the rows, which keep their domain name


class Sequences:
    """Each view's words and their slots, as the graph gives them, with each gap made short."""

    def __init__(self, views: pl.DataFrame, keys: pl.DataFrame) -> None:
        g = Graph(TEXTS)
        session = Session(g.serialize(dict(zip(("words", "slots"), front(g, keys), strict=True))))
        encoded, parts = Inputs(TEXTS).encode(views), []
        for rows in encoded.batches():
            words, slots = session(encoded[rows]).values()
            kept = (words != 0) | (np.roll(words, 1, 1) != 0)
            parts.append(np.int32([rows.repeat(kept.sum(1)), words[kept], slots[kept]]))
        rows, *columns = np.concatenate(parts, 1)
        order, sizes = rows.argsort(kind="stable"), np.bincount(rows, minlength=len(views))
        self._columns = [Ragged(each[order], sizes, sizes.max()) for each in columns]
        self.lengths = torch.tensor(sizes)

    def __getitem__(self, rows: Tensor) -> list[Tensor]:
        return [torch.from_numpy(each[rows.numpy()]).long() for each in self._columns]


def translators(vocabulary: pl.DataFrame, english: Tensor) -> Tensor:
    """As [language, word, choice], words of other languages to put in an English word's place."""
    words = vocabulary.with_row_index("own", FIRST_WORD).with_columns(
        english=english[FIRST_WORD:].numpy()
    )
    tables, rng = [], np.random.default_rng(0)
    for languages in (
        ["de"],
        ["cs"],
        ["sk", "cs"],
        ["fr", "es", "it", "pt"],
        ["de"],
        ["cs", "sk"],
        ["pl", "ru", "nl"],
    ):
        table = torch.arange(len(english))[:, None].repeat(1, _CHOICES)
        foreign = words.filter(
            pl.col("language").is_in(languages), pl.col("own") != pl.col("english")
        )
        for choice in range(_CHOICES):
            luck = (pl.col("share") + 1e-6).log() + pl.Series(rng.gumbel(size=len(foreign)))
            drawn = foreign.sort(luck).unique("english", keep="last")
            table[drawn["english"].to_torch(), choice] = drawn["own"].cast(pl.Int64).to_torch()
        tables.append(table)
    return torch.stack(tables)


def fit(
    network: PageNetwork,
    views: Sequences,
    lessons: Mapping[str, Tensor],
    order: Tensor,
    translator: Tensor,
) -> None:
    """Learn from the rows of `order`, each as often as it is there."""

    def loss_of(batch: Tensor) -> Tensor:
        rows = order[batch]
        words, slots = views[rows]
        wanted = {name: each[rows] for name, each in lessons.items()}
        has_name = torch.rand(len(rows), 1) < _NAMED
        words = words * (has_name | is_past_name(slots))
        language = torch.randint(len(translator), (len(rows), 1))
        translated = translator[language, words, torch.randint(_CHOICES, words.shape)]
        chosen = (torch.rand(len(rows)) < _TRANSLATED) & (wanted["origin"] < 2)
        words = torch.where(chosen[:, None], translated, words)
        pooled = network.pooled(words, slots, repeats_of(words))
        logits = network.heads(network.features(pooled), wanted)
        origin = 10 * network.origins(wanted["origin"])
        logits["topic"] = logits["topic"] + origin
        risks = binary_cross_entropy_with_logits(
            logits["risks"], wanted["risks"], wanted["risks_known"], reduction="sum"
        )
        # Mixtures of two pages keep it from learning the labelled ones by heart.
        other, share = torch.randperm(len(rows)), torch.rand(len(rows), 1)
        mixed = network.heads(network.features(pooled.lerp(pooled[other], share)), wanted)
        mixed["topic"] = mixed["topic"] + origin.lerp(origin[other], share)
        losses = [(_WEIGHTS[name], logits[name], wanted[name]) for name in _WEIGHTS] + [
            (_MIXED_WEIGHTS[name], mixed[name], wanted[name].lerp(wanted[name][other], share))
            for name in _MIXED_WEIGHTS
        ]
        return risks + sum(
            weight * cross_entropy(found, target, reduction="sum")
            for weight, found, target in losses
        )

    descend(
        network,
        loss_of,
        mixed_batches(views.lengths[order], 192, 1, pool=64),
        2e-3,
        weight_decay=0.05,
    )
