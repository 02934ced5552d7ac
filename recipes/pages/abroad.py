"""Correcting the words of languages that the data knows mostly from gambling spam.

Five in six labelled Thai pages are casinos, which says where the data came from, and not what a new
Thai page is. So made-up ordinary pages move the rows of such languages' own words. Nothing else
learns, and other languages' answers stay as they are.
"""

import random
from collections import defaultdict
from pathlib import Path

import polars as pl
import torch
import wordfreq
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from recipes.names.terms import presets
from recipes.pages.lessons import lessons
from recipes.pages.network import PageNetwork, repeats_of
from recipes.pages.phrases import written
from recipes.pages.student import Sequences
from recipes.pages.words import LANGUAGES
from sitekind.training.batches import mixed_batches
from sitekind.training.descent import descend
from sitekind.training.embedding import SparseEmbedding
from sitekind.training.letters import word_hashes
from sitekind.training.words import FIRST_WORD

_AT_HOME = LANGUAGES.keys() - {"id", "vi"}
_ABROAD = sorted(wordfreq.available_languages("small").keys() - _AT_HOME | {"th"})
_UNSPACED = ("zh", "ja", "th")
_PAGES, _REAL_REPEATS = 40_000, 12
_COMMON_WORDS = 8_000


class Corrected(nn.Module):
    """A table of words, with a correction for those of `movable`."""

    def __init__(self, words: nn.Module, movable: Tensor) -> None:
        super().__init__()
        self.words, self.movable = words, movable
        self.changes = SparseEmbedding(len(movable), words(movable[:1].long()).shape[1], 0.05)

    def forward(self, words: Tensor) -> Tensor:
        return self.words(words) + self.changes((words * self.movable[words])[None])


def made_up_pages(data: Path, seed: int) -> pl.DataFrame:
    """Common words and menus, alone or among the terms of one topic or of all."""
    rng = random.Random(seed)
    phrases: dict[tuple[str, str], list[str]] = defaultdict(list)
    terms = presets(data).drop_nulls("phrase").filter(pl.col("topic") != "gambling")
    terms = terms.select("topic", pl.col("language").str.extract("^([a-z]+)"), "phrase")
    for heading, language, phrase in (*written("abroad").rows(), *terms.rows()):
        phrases[heading, language].append(phrase)
    for language, phrase in terms["language", "phrase"].rows():
        phrases["any", language].append(phrase)
    for language in set(_ABROAD) - {"th"}:
        phrases["common", language] = wordfreq.top_n_list(language, _COMMON_WORDS, "small")
    topics = terms["topic"].unique().sort().to_list()
    languages = _ABROAD + [each for each in _ABROAD if phrases["menu", each]] * 3 + [*_UNSPACED] * 8

    def page() -> dict[str, object]:
        language = rng.choice(languages)
        topic = rng.choices([None, "gambling", rng.choice(topics)], [15, 4, 15])[0]
        own, common = phrases[topic or "", language], phrases["common", language]
        if len(own) < 5:
            topic, own = None, rng.choice([[], phrases["any", language]])
        rarity = rng.choice([1, 2, 4, 8, 12])

        def text(count: int) -> str:
            parts = [common[int(len(common) ** rng.random()) - 1] for _ in range(count)]
            for more, every in ((own, rarity), (phrases["menu", language], rng.randint(4, 12))):
                parts += rng.choices(more, k=1 + count // every) if more else []
            rng.shuffle(parts)
            return rng.choice(["", " "] if language in _UNSPACED else [" "]).join(parts)

        return {
            "title": text(2) * (rng.random() < 0.7),
            "description": text(12) * (rng.random() < 0.5),
            "text": text(rng.choice([10, 30, 80, 200])),
            "topic": topic,
            "risks": [topic] if topic in ("adult", "gambling") else [],
        }

    return pl.DataFrame([page() for _ in range(_PAGES)], infer_schema_length=None).with_columns(
        domain=pl.lit(""), outline=pl.lit(""), view=pl.lit("made_up")
    )


def movable_words(vocabulary: pl.DataFrame, keys: pl.DataFrame, count: int) -> Tensor:
    """Which of the network's `count` rows are of words that are far commoner abroad."""
    shares = pl.concat(
        pl.DataFrame(
            list(wordfreq.get_frequency_dict(language, "small").items()),
            ["word", "share"],
            orient="row",
        ).with_columns(is_home=language in _AT_HOME)
        for language in wordfreq.available_languages("small")
    )
    share, is_home = pl.col("share"), pl.col("is_home")
    shares = shares.group_by("word").agg(
        is_abroad=share.filter(~is_home).max() > 5 * share.filter(is_home).max().fill_null(0)
    )
    words = vocabulary["word"]
    is_listed = words.is_in(shares.filter("is_abroad")["word"].implode())
    is_other_script = words.str.contains(r"^[\p{L}\p{M}&&[^\p{Latin}\p{Cyrillic}]]")
    hashes = word_hashes(words.filter(is_listed | is_other_script))
    places = keys.filter(pl.col("hash").is_in(hashes.tolist()))["place"].cast(pl.Int64).to_torch()
    return torch.zeros(count, dtype=torch.bool).index_fill(0, places + FIRST_WORD, True)


def correct(
    network: PageNetwork,
    keys: pl.DataFrame,
    movable: Tensor,
    real: pl.DataFrame,
    made: pl.DataFrame,
) -> None:
    """Learn the topics and risks of the made-up pages, and of the real ones that are abroad."""
    network.eval().requires_grad_(False)
    views = Sequences(real, keys)
    shares = [
        movable[words].sum(1) / (words >= FIRST_WORD).sum(1)
        for words, _ in map(views.__getitem__, torch.arange(len(real)).split(512))
    ]
    real = real.filter(pl.Series((torch.cat(shares) > 0.2).numpy()))
    pages = pl.concat([*[real] * _REAL_REPEATS, made], how="diagonal_relaxed")
    views, wanted = Sequences(pages, keys), lessons(pages, None)
    is_vague = (pages["view"] == "made_up").to_torch() & ~wanted["topic"].any(1)
    wanted["topic"][is_vague] = 1 / wanted["topic"].shape[1]
    wanted["risks_known"] *= pages["topic"].is_not_null().to_torch()[:, None] | is_vague[:, None]
    before = network.words
    corrected = Corrected(before, movable)

    def loss_of(rows: Tensor) -> Tensor:
        words, slots = views[rows]
        answers = []
        for network.words in (before, corrected):
            pooled = network.pooled(words, slots, repeats_of(words))
            answers.append(network.heads(network.features(pooled), None))
        old, new = answers
        kept = {name: old[name].softmax(1) for name in ("status", "kind")}
        risks = binary_cross_entropy_with_logits(
            new["risks"], wanted["risks"][rows], wanted["risks_known"][rows], reduction="sum"
        )
        return risks + sum(
            cross_entropy(new[name], target, reduction="sum")
            for name, target in (kept | {"topic": wanted["topic"][rows]}).items()
        )

    descend(corrected.changes, loss_of, mixed_batches(views.lengths, 128, 1, pool=64), 0, 0)
