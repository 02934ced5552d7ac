"""The words that the splitter knows, and what is known of each."""

from collections import Counter
from pathlib import Path

import polars as pl
import wordfreq

from recipes.splitter.phrases import LANGUAGES, spelled

MAX_WORD = 18
SIZE = 400_000
# How much a use in each source counts toward a place in the dictionary.
_WEIGHTS = {
    "en": 1,
    "de": 0.12,
    "cs": 0.05,
    "other": 0.01,
    "firms": 0.1,
    "pages": 0.1,
    "hosts": 0.05,
}


def build_dictionary(data: Path, firms: pl.Series) -> pl.DataFrame:
    """Each `word`, commonest first, with its share of each source and how it is capitalised."""
    pages = pl.read_parquet(data / "pages.parquet").filter(split="train")
    page_words = _words(pages.select(pl.concat_str("title", "description", "text", separator=" ")))
    hosts = pl.read_parquet(data / "listings.parquet").filter(split="train")["domain"].unique()
    labels = hosts.str.extract(r"^([^.]*-[^.]*)\.")
    firm_words = _words(firms.to_frame())
    cases = (
        pl.concat([page_words, firm_words])
        .group_by(pl.col("word").str.to_lowercase().alias("lower"))
        .agg(
            upper=pl.col("word").str.contains("^[A-Z]+$").sum() / (pl.len() + 1),
            title=pl.col("word").str.contains("^[A-Z][a-z]+$").sum() / (pl.len() + 1),
            camel=pl.col("word").str.contains("[a-z][A-Z]").sum() / (pl.len() + 1),
        )
        .rename({"lower": "word"})
    )
    others = [language for language in LANGUAGES if language not in ("de", "cs", "sk")]
    shares = {
        "en": _general(["en"]),
        "de": _general(["de"]),
        "cs": _general(["cs", "sk"]),
        "other": _general(others),
        "firms": _shares(firm_words),
        "pages": _shares(page_words),
        "hosts": _shares(_words(labels.to_frame())),
    }
    table = pl.concat([each.rename({"share": name}) for name, each in shares.items()], how="align")
    table = table.filter(pl.col("word").str.contains(f"^[a-z]{{1,{MAX_WORD}}}$"))
    merit = pl.sum_horizontal(pl.col(name) * weight for name, weight in _WEIGHTS.items())
    table = table.sort(merit, "word", descending=True).head(SIZE)
    # How often the same letters are written as two words.
    for name, words in (("firms_apart", firm_words), ("pages_apart", page_words)):
        pairs = _shares(words.select(pl.col("word") + pl.col("word").shift(-1)).drop_nulls(), 2)
        table = table.join(pairs.rename({"share": name}), "word", "left", maintain_order="left")
    return (
        table.join(cases, on="word", how="left", maintain_order="left")
        .with_columns(((pl.col(*_WEIGHTS, "^.*_apart$") * 1e9).log10() / 4).clip(0))
        .fill_null(0)
    )


def _words(texts: pl.DataFrame) -> pl.DataFrame:
    words = pl.first().str.replace_all("['’]", "").str.extract_all(r"\p{L}+")
    return texts.select(word=words).explode("word").drop_nulls()


def _shares(words: pl.DataFrame, least: int = 3) -> pl.DataFrame:
    counts = words["word"].str.to_lowercase().value_counts().filter(pl.col("count") >= least)
    return counts.select("word", share=pl.col("count") / len(words))


def _general(languages: list[str]) -> pl.DataFrame:
    shares: Counter[str] = Counter()
    for language in languages:
        frequencies = wordfreq.get_frequency_dict(language)
        for word in wordfreq.top_n_list(language, 330_000 if len(languages) < 3 else 50_000):
            shares[spelled(word, language)] += frequencies[word]
    return pl.DataFrame({"word": list(shares), "share": list(shares.values())})
