"""German, Czech and Slovak words for the English words that say most about a topic."""

from pathlib import Path

import polars as pl

_LANGUAGES = ("de", "cs", "sk")
_VOWELS = "[aeiouyáéíýě]+$"
_SHORTEST_STEM = 4
_GERMAN_ENDINGS = "e en er es em s n ern ns".split()
_SLAVIC_ENDINGS = """
    a e i o u y á é í ý ě ů ú ia ie iu ou em om ov och ám ách ami ech iach iam ím ích ími ům ého ému
    ém ej ých ým ými ího ímu ovi ové mi
""".split()


def entries(english: pl.DataFrame) -> pl.DataFrame:
    """Each `word` and stem, with the `place` of its likeliest sense among these English words.

    `is_stem` marks those that take endings, and `is_german` says which.
    """
    lines = Path(__file__).with_name("glossary.txt").read_text(encoding="utf-8").splitlines()
    rows = [
        (word, meaning, rank, language == "de")
        for meaning, *cells in (line.split("|") for line in lines if not line.startswith("#"))
        for language, cell in zip(_LANGUAGES, cells, strict=True)
        for rank, word in enumerate(cell.split())
    ]
    words = pl.DataFrame(rows, ["word", "meaning", "rank", "is_german"], orient="row")
    words = words.join(english.select("place", meaning="word"), "meaning")
    words = words.sort("rank", "place", "word", "is_german").select("word", "place", "is_german")
    stems = words.with_columns(pl.col("word").str.replace(_VOWELS, ""), is_stem=True)
    stems = stems.filter(pl.col("word").str.len_chars() >= _SHORTEST_STEM)
    return pl.concat([words.with_columns(is_stem=False), stems])


def senses(words: pl.DataFrame, known: pl.DataFrame) -> pl.Series:
    """For each `word` of a `language`, the place of its sense, if it is a form of a known entry."""
    endings = pl.DataFrame(
        [(each, True) for each in _GERMAN_ENDINGS] + [(each, False) for each in _SLAVIC_ENDINGS],
        ["ending", "is_german"],
        orient="row",
    )
    forms = known.filter("is_stem").join(endings, "is_german", maintain_order="left")
    forms = pl.concat([known, forms.select(pl.col("word") + pl.col("ending"), *known.columns[1:])])
    forms = forms.unique(["word", "is_german"], keep="first", maintain_order=True)
    language = pl.col("language")
    words = words.select(
        "word", is_german=pl.when(language.is_in(_LANGUAGES)).then(language == "de")
    )
    return words.join(forms, ["word", "is_german"], "left", maintain_order="left")["place"]
