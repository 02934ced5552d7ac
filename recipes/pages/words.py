"""The words that the page model knows, and what pretrained models know of each."""

from collections import Counter

import numpy as np
import polars as pl
import torch
import wordfreq
from torch import Tensor
from torch.nn.functional import normalize, pad

from recipes.names.rows import in_ascii
from recipes.names.words import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, reduced_vectors
from recipes.pages import glossary
from sitekind import Model
from sitekind.names.classifier import SHIPPED_MODEL
from sitekind.training.letters import spellings, word_hashes

# How many of each language's commonest words are known. Czech and Slovak inflect the most.
LANGUAGES = {
    "en": 40_000, "cs": 65_000, "sk": 50_000, "de": 55_000, "fr": 10_000, "es": 10_000,
    "it": 8_000, "pt": 8_000, "nl": 8_000, "pl": 10_000, "ru": 10_000, "tr": 4_000, "id": 4_000,
    "vi": 3_000, "sv": 3_000, "da": 3_000,
}  # fmt: skip
IS_ENGLISH = (pl.col("language") == "en") | (pl.col("uses") >= 40)
IS_STORED = (pl.col("language") == "en") | (pl.col("uses") >= 2) | (pl.col("share") >= 2e-6)
"""Rarer words only help training. The model reads them by their known parts."""

_NEIGHBOURS = 4
_GLOSSARY_WEIGHT = 0.7


def build_vocabulary(pages: pl.DataFrame, written: pl.DataFrame) -> pl.DataFrame:
    """Each `word` and its `hash`, the most used first.

    `uses` counts the pages that have it, and `share` is its frequency in its main `language`.
    """
    texts = pages.filter(view="listed").select(
        word=pl.concat_str("title", "description", "text", separator=" ")
    )
    used = spellings(texts["word"]).list.unique().explode().drop_nulls().value_counts(name="uses")
    shares: dict[str, Counter[str]] = {}
    for language, count in LANGUAGES.items():
        frequencies = wordfreq.get_frequency_dict(language)
        for word in wordfreq.top_n_list(language, count):
            shares.setdefault(word, Counter())[language] = frequencies[word]
    general = [(word, *each.most_common(1)[0]) for word, each in shares.items()]
    sources = [
        pl.DataFrame(general, ["word", "language", "share"], orient="row"),
        written.select("language", word=spellings(written["phrase"])).explode("word"),
        used.filter(pl.col("uses") >= 4).select("word", language=pl.lit("en")),
    ]
    words = pl.concat(sources, how="diagonal").unique("word", keep="first", maintain_order=True)
    words = (
        words.join(used, "word", "left").fill_null(0).sort("uses", "share", "word", descending=True)
    )
    words = words.with_columns(hash=word_hashes(words["word"]))
    return words.filter(pl.col("hash") != 0).unique("hash", keep="first", maintain_order=True)


def keys_of(vocabulary: pl.DataFrame) -> pl.DataFrame:
    """Each `hash` that the graph knows, with its `length` and its word's `place`.

    A glossary word that the vocabulary lacks stands for its sense. Accents may be left off.
    """
    words = vocabulary.with_row_index("place").filter(IS_STORED)
    words = words.sort("share", descending=True, maintain_order=True)
    words = pl.concat(each["word", "place"] for each in (words, _glossary(vocabulary)))
    accented = words.filter(pl.col("word").str.contains(r"^\p{Latin}{4,}$"))
    keys = pl.concat([words, accented.with_columns(word=in_ascii(accented["word"]))])
    keys = keys.select(
        "place", length=pl.col("word").str.len_chars(), hash=word_hashes(keys["word"])
    )
    return keys.filter(pl.col("hash") != 0).unique("hash", keep="first", maintain_order=True)


def _glossary(vocabulary: pl.DataFrame) -> pl.DataFrame:
    return glossary.entries(vocabulary.with_row_index("place").filter(IS_ENGLISH))


def multilingual_vectors(vocabulary: pl.DataFrame) -> Tensor:
    return reduced_vectors(MULTILINGUAL_ENCODER, vocabulary["word"], 320)


def english_vectors(vocabulary: pl.DataFrame) -> Tensor:
    """Of the English words alone."""
    return reduced_vectors(ENGLISH_ENCODER, vocabulary.filter(IS_ENGLISH)["word"], 192)


def translations(vocabulary: pl.DataFrame, vectors: Tensor) -> tuple[Tensor, Tensor]:
    """For each word, the places of the nearest English words and their weights.

    An English word is its own, and a sense in the glossary comes first. Nearness is discounted for
    words that are near to everything.
    """
    english = vocabulary.select(IS_ENGLISH).to_series().to_torch()
    # A word that only pages have may be of any language.
    is_common = (pl.col("uses") >= 40) | ((pl.col("uses") >= 3) & (pl.col("share") > 0))
    common = vocabulary.select(IS_ENGLISH & is_common).to_series().to_torch().nonzero()[:, 0]
    units = normalize(vectors.float()).bfloat16()
    targets, others = units[common], units[~english]
    crowding = torch.cat(
        [(part @ others[::4].T).topk(10).values.float().mean(1) for part in targets.split(2_000)]
    )
    bonus = 0.01 * vocabulary["uses"].to_torch()[common].float().log() - 0.5 * crowding
    found = [((part @ targets.T) + bonus).topk(_NEIGHBOURS) for part in others.split(2_000)]
    places = torch.arange(len(vectors))[:, None].repeat(1, _NEIGHBOURS)
    weights = torch.full(places.shape, 1 / _NEIGHBOURS)
    places[~english] = common[torch.cat([each.indices for each in found])]
    weights[~english] = (torch.cat([each.values for each in found]) * 20).softmax(1)
    senses = (
        glossary.senses(vocabulary, _glossary(vocabulary)).cast(pl.Int64).fill_null(-1).to_torch()
    )
    listed = (senses >= 0) & ~english
    places[listed] = torch.cat([senses[:, None], places[:, :-1]], 1)[listed]
    rest = normalize(weights[listed, :-1], p=1) * (1 - _GLOSSARY_WEIGHT)
    weights[listed] = pad(rest, (1, 0), value=_GLOSSARY_WEIGHT)
    return places, weights


def name_answers(vocabulary: pl.DataFrame) -> Tensor:
    """What the name model, which has read two million names, makes of each word as a name."""
    suffixes = {"cs": "cz", "sk": "cz", "de": "de", "fr": "fr", "it": "it", "es": "es", "nl": "nl"}
    names = vocabulary.select(
        name=in_ascii(vocabulary["word"]),
        suffix=pl.col("language").replace_strict(suffixes, default="com"),
    )
    answers = Model.load(SHIPPED_MODEL).predict_proba(names)
    return torch.from_numpy(np.sqrt(np.hstack([answers["topic"], answers["risks"]]))).bfloat16()
