"""Phrases whose words are known, to be joined into names that the splitter learns from."""

import random
import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl
import wordfreq
from anyascii import anyascii

from recipes.names.rows import UMLAUTS

# How many names are made of random words in each language.
LANGUAGES = {
    "de": 30_000, "cs": 30_000, "sk": 20_000, "fr": 6_000, "es": 6_000, "it": 6_000, "nl": 6_000,
    "pl": 4_000, "pt": 4_000, "da": 2_000, "sv": 2_000,
}  # fmt: skip
_ENGLISH = 700_000
_TOKEN = re.compile(r"[A-Z]{2,}(?![a-z])|(?:Ma?c(?=[A-Z]))?[A-Z]?[a-z]+|[A-Z]")


def spelled(word: str, language: str) -> str:
    """A word as it would stand in a domain name."""
    return anyascii(word.translate(UMLAUTS) if language == "de" else word).lower().replace("'", "")


def gold(data: Path, split: str) -> list[str]:
    """Domain names that people cut into words."""
    table = pl.read_ndjson(data / "texts/domain_segmentation.jsonl.gz").filter(split=split)
    return table["words"].list.join(" ").to_list()


def firm_names(data: Path) -> pl.Series:
    listed = pl.read_parquet(data / "listings.parquet").filter(split="train")["name"]
    names = pl.read_parquet(data / "business_names.parquet")["name"].append(listed).drop_nulls()
    return pl.Series([anyascii(name.translate(UMLAUTS)).replace("'", "") for name in names])


def firms(names: Iterable[str], rng: random.Random) -> list[str]:
    """A few words of each name. Acronyms are spelled out in letters, as people cut them."""
    phrases = []
    for name in names:
        if not name.isupper():
            words = [
                " ".join(word) if word.isupper() and len(word) < 6 else word
                for word in _TOKEN.findall(name)
            ]
            start = rng.choice([0, 0, 0, 1]) if len(words) > 2 else 0
            phrases.append(" ".join(words[start : start + rng.choice([2, 2, 3, 3, 4])]).lower())
    return phrases


def english(data: Path, rng: random.Random) -> list[str]:
    """Runs of words from pages, half of them from where a sentence or a heading begins.

    Firms' names lack the short words of running text.
    """
    pages = pl.read_parquet(data / "pages.parquet").filter(split="train", lang="en")
    text = pl.concat_str("title", "description", "text", separator="\n").str.replace_all("['’]", "")
    chosen = []
    for first in ("(?:[A-Z][a-z]+|I|A)", "[a-z]+"):
        runs = text.str.extract_all(rf"\b{first}(?: [A-Z]?[a-z]+){{1,4}}\b")
        found = pages.select(runs).to_series().explode().drop_nulls().str.to_lowercase().unique()
        chosen += rng.sample(found.sort().to_list(), _ENGLISH // 2)
    return [" ".join(phrase.split()[: rng.choice([2, 3, 3, 4, 5])]) for phrase in chosen]


def foreign(data: Path, rng: random.Random) -> list[str]:
    """Trade terms and random words in the other languages."""
    presets = pl.read_ndjson(data / "taxonomies/osm_presets.jsonl.gz", infer_schema_length=None)
    terms = pl.concat(
        [
            presets.select("language", term=pl.concat_list("name", "terms")).explode("term"),
            pl.read_ndjson(data / "taxonomies/product_categories.jsonl.gz").select(
                language="lang", term="title"
            ),
        ]
    ).drop_nulls()
    phrases = []
    for language, count in LANGUAGES.items():
        words = [word for word in wordfreq.top_n_list(language, 40_000) if word.isalpha()]
        frequencies = wordfreq.get_frequency_dict(language)
        drawn = iter(rng.choices(words, [frequencies[word] ** 0.7 for word in words], k=3 * count))
        made = [[next(drawn) for _ in range(rng.choice([1, 2, 2, 3]))] for _ in range(count)]
        written = terms.filter(language=language)["term"].to_list()
        made += [term.split()[:3] for term in rng.sample(written, min(count // 2, len(written)))]
        texts = (spelled(" ".join(phrase), language) for phrase in made)
        phrases += [" ".join(re.findall("[a-z]+", text)) for text in texts]
    return phrases
