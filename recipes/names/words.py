"""A dictionary that cuts names into words, and what pretrained encoders know of each word."""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import torch
import wordfreq
from anyascii import anyascii
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from recipes.names.rows import UMLAUTS, in_ascii
from sitekind.training.pretrained import Encoder
from sitekind.training.vectors import encode_words

# Each language's share of the dictionary, roughly its share of the listings.
LANGUAGES = {
    "en": 0.6, "de": 0.15, "fr": 0.04, "it": 0.04, "es": 0.04, "da": 0.02, "cs": 0.03, "nl": 0.02,
    "pt": 0.01, "sk": 0.01, "pl": 0.01, "sv": 0.005, "ru": 0.01, "tr": 0.005, "id": 0.005,
}  # fmt: skip
ENGLISH_ENCODER = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
DICTIONARY_SIZE = 200_000
VECTOR_WIDTHS = {ENGLISH_ENCODER: 256, MULTILINGUAL_ENCODER: 384}
ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789"


def segmenter(dictionary: pl.DataFrame) -> Tokenizer:
    """Cut text into its most probable words. A word's id is its row; row 0 is padding."""
    pieces = dictionary.select("word", pl.col("share").log()).rows()
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=0))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("[^a-z0-9]+"), "removed")
    return tokenizer


def word_ids(tokenizer: Tokenizer, texts: pl.Series) -> pl.Series:
    """The dictionary rows of each text's words."""
    parts = [
        pl.Series(
            [each.ids for each in tokenizer.encode_batch_fast(texts.slice(at, 50_000).to_list())],
            dtype=pl.List(pl.Int32),
        )
        for at in range(0, len(texts), 50_000)
    ]
    return pl.concat(parts).alias("words")


def build_dictionary(data: Path) -> pl.DataFrame:
    """Words with their `spelling` and `share`: general frequencies, pulled toward use in names."""
    listings = pl.read_parquet(data / "listings.parquet").filter(split="train")
    names = listings["domain"].str.extract(r"^([^.]*)").unique().sort()
    firms = pl.read_parquet(data / "business_names.parquet")["name"].append(listings["name"])
    phrases = (
        in_ascii(firms.drop_nulls())
        .str.replace_all("'", "")
        .append(names.filter(names.str.contains("-")))
    )
    prior = _general_words(phrases)
    dictionary = prior
    for _ in range(2):
        used = word_ids(segmenter(dictionary), names).explode().drop_nulls().to_numpy()
        counts = np.bincount(used, minlength=len(prior))
        dictionary = prior.with_columns(share=0.5 * pl.col("share") + 0.5 * counts / counts.sum())
    kept = (pl.col("word").str.len_bytes() == 1) | (
        pl.col("share").rank("ordinal", descending=True) <= DICTIONARY_SIZE
    )
    return dictionary.filter(kept)


def _general_words(phrases: pl.Series) -> pl.DataFrame:
    """The words of general language and of `phrases`, spelled as in a domain name."""
    shares: Counter[tuple[str, str]] = Counter()
    for language, weight in LANGUAGES.items():
        frequencies = wordfreq.get_frequency_dict(language)
        for spelling in wordfreq.top_n_list(language, int(weight**0.5 * 330_000)):
            word = anyascii(spelling.translate(UMLAUTS) if language == "de" else spelling).lower()
            shares[word, spelling] += weight * frequencies[spelling]
    written = phrases.str.extract_all("[a-z]{3,}").explode().drop_nulls()
    for word, count in written.value_counts().filter(pl.col("count") >= 3).rows():
        shares[word, word] += 0.3 * count / len(written)
    for letter in ALPHABET:
        shares[letter, letter] += 1e-4
    words = (
        pl.DataFrame(
            [(*key, share) for key, share in shares.items()],
            schema=["word", "spelling", "share"],
            orient="row",
        )
        .filter(pl.col("word").str.contains("^([a-z]+|[0-9])$"))
        .sort("share", "spelling", descending=True)
        .group_by("word", maintain_order=True)
        .agg(pl.col("spelling").first(), pl.col("share").sum())
    )
    return pl.concat([pl.DataFrame({"word": "-", "spelling": "-", "share": 1e-9}), words])


def word_vectors(dictionary: pl.DataFrame) -> torch.Tensor:
    """Both encoders' embeddings of each word, joined."""
    spellings = dictionary["spelling"]
    return torch.cat([reduced_vectors(e, spellings, n) for e, n in VECTOR_WIDTHS.items()], 1)


def reduced_vectors(encoder: str, words: pl.Series, width: int) -> torch.Tensor:
    """The main components of an encoder's embeddings."""
    vectors = encode_words(Encoder(encoder), words)
    vectors -= vectors.mean(0)
    variances, axes = torch.linalg.eigh(vectors.T @ vectors)
    # Half-way whitening: the strongest axes describe spelling more than meaning.
    reduced = vectors @ axes[:, -width:] / variances[-width:] ** 0.25
    return (reduced / reduced.std()).bfloat16()
