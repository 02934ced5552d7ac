"""Telling words from key mashing, in the languages that wordfreq knows."""

from collections.abc import Iterator

import polars as pl

from sitekind.extras import needing_extra

# How many of wordfreq's bands count for a word of each length. Band n has the words that are used
# once in 10 ** (n / 100). Many short strings are a rare word of some language.
_BANDS = {2: 350, 3: 480, 4: 600, 5: 650}
_LISTED_SCRIPTS = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}"


def has_word(texts: pl.Series, short_words: bool = True) -> pl.Series:
    """Which texts have a dictionary word. A letter of a script that has no list counts as one."""
    found = texts.str.contains(rf"[\p{{L}}&&[^{_LISTED_SCRIPTS}]]").fill_null(False)
    spaced = texts.str.normalize("NFKC").str.replace_all(r"(\p{Ll}{3})(\p{Lu})", "$1 $2")
    letters = rf"[\p{{L}}\p{{M}}]{{{2 if short_words else 3},}}"
    words = spaced.str.to_lowercase().str.extract_all(letters).to_frame("word").with_row_index()
    words = words.filter(~found).explode("word").drop_nulls()
    # As wordfreq spells them. A letter that is held down makes no word.
    words = words.with_columns(pl.col("word").str.replace_many(["ß", "ς"], ["ss", "σ"]))
    words = words.filter(pl.col("word").str.strip_chars(pl.col("word").str.head(1)) != "")
    for known in _dictionaries():
        rows = words.filter(pl.col("word").is_in(known.implode()))["index"].unique()
        found = found.scatter(rows, True)
        if (words := words.filter(~pl.col("index").is_in(rows.implode()))).is_empty():
            break
    return found


def _dictionaries() -> Iterator[pl.Series]:
    with needing_extra():
        import wordfreq

    paths = wordfreq.available_languages()
    for language in sorted(
        paths.keys() - {"ja", "ko", "zh"}, key=lambda each: (each != "en", each)
    ):
        bands = pl.Series("word", wordfreq.read_cBpack(paths[language]), pl.List(pl.String))
        words = bands.to_frame().with_row_index("band").explode("word")
        most = pl.col("word").str.len_chars().replace_strict(_BANDS, default=800)
        yield words.filter(pl.col("band") <= most)["word"]
