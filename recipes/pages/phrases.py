"""Short phrases with a topic or a risk, from which pages are made up."""

from pathlib import Path

import polars as pl

import sitekind
from recipes.names import labels, rows, terms
from recipes.names.rows import in_ascii
from sitekind.training.letters import spellings

LANGUAGES = ["en", "de", "cs", "sk", "other"]
COLUMNS = ["phrase", "language", "topic", "subtopic", "risks"]

_SUFFIXES = {
    "com": "en",
    "org": "en",
    "net": "en",
    "co.uk": "en",
    "de": "de",
    "at": "de",
    "cz": "cs",
    "sk": "sk",
}
_MOST_OF_A_KIND = 400


def written(name: str) -> pl.DataFrame:
    """Each `phrase` of one of the text files here, with its `heading` and `language`."""
    found, heading = [], None
    for line in Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif line and not line.startswith("#"):
            language, _, phrases = line.partition(" ")
            found += [(heading, language, phrase) for phrase in phrases.split(", ")]
    return pl.DataFrame(found, ["heading", "language", "phrase"], orient="row")


def all_written() -> pl.DataFrame:
    return pl.concat(map(written, ("topics", "risks", "statuses")))


def topic_phrases(data: Path, sites: pl.DataFrame) -> pl.DataFrame:
    """Taxonomy terms, firms' names, and the words of those listed names that show their topic."""
    train = sites.filter(split="train")
    named = _sampled(train.filter(pl.col("topic").is_not_null()), 4)
    named = named.filter(sitekind.classify_names(named["domain"])["topic"] == named["topic"])
    parts = [
        terms.taxonomy_terms(data, train),
        terms.written_terms().drop_nulls("topic"),
        _sampled(rows.businesses(data, sites).drop_nulls("topic"), 1),
        named.with_columns(name=sitekind.split_names(named["domain"])["words"]),
    ]
    table = pl.concat(_with_language(part).select(COLUMNS) for part in parts)
    return refined(table.drop_nulls("phrase"), "phrase")


def refined(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """With the subtopic whose term is in a column, since the sources' categories are coarse."""
    named = terms.written_terms().with_columns(words=pl.concat_list("name"))
    worded = table.with_columns(words=spellings(in_ascii(table[column])))
    return labels.refine_by_name(worded, named).drop("words")


def _with_language(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        phrase=pl.col("name").str.replace_all("-", " "),
        language=pl.col("suffix").replace_strict(_SUFFIXES, default="other"),
    )


def _sampled(table: pl.DataFrame, times: int) -> pl.DataFrame:
    shuffled = _with_language(table).sample(fraction=1, shuffle=True, seed=0)
    return shuffled.filter(
        pl.int_range(pl.len()).over("language", "topic", "subtopic") < times * _MOST_OF_A_KIND
    )
