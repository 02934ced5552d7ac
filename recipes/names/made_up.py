"""Made-up names for the teachers to label. They carry what the teachers know to the student."""

import numpy as np
import polars as pl

from sitekind.domains.suffixes import suffixes


class NameMaker:
    """Recombines the words of real names. Each method gives rows of `name` and `suffix`."""

    def __init__(self, sites: pl.DataFrame, dictionary: pl.DataFrame, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._dictionary = dictionary["word"][1:]
        spelled = pl.element().replace_strict(dict(enumerate(dictionary["word"])))
        self._sites = sites.filter(pl.col("words").list.len().is_between(1, 6)).select(
            "suffix",
            "topic",
            pl.col("words").list.eval(spelled),
            hyphens=pl.col("name").str.contains("-", literal=True),
        )

    def crossed(self, count: int, alike_in: list[str]) -> pl.DataFrame:
        """The start of one name and the end of another that is alike in these columns."""
        rows = self._draw(count)
        other = pl.col("words").shuffle(self._seed()).over(alike_in)
        start = pl.col("words").list.head(self._part(pl.col("words"), count))
        return _join(rows.with_columns(other=other), start, self._end("other", count))

    def around(self, phrases: pl.DataFrame, times: int) -> pl.DataFrame:
        """Each phrase before the last word of a real name, or after its first."""
        count = len(phrases) * times
        repeated = pl.concat([phrases] * times)
        rows = self._draw(count).with_columns(phrase=repeated["name"].str.split("-"))
        if "suffix" in repeated:
            rows = rows.with_columns(repeated["suffix"])
        leads = pl.Series(self._random.random(count) < 0.5)
        start = pl.when(leads).then("phrase").otherwise(pl.col("words").list.head(1))
        end = pl.when(leads).then(pl.col("words").list.tail(1)).otherwise("phrase")
        return _join(rows, start, end)

    def with_each_word(self, times: int) -> pl.DataFrame:
        """Names for every dictionary word, many of which are in no listed name."""
        return self.around(self._dictionary.to_frame("name"), times)

    def under_word_suffixes(self, known: list[str], times: int) -> pl.DataFrame:
        """Names such as `smith.dental`, with a `reading` of `smith-dental` for the teachers."""
        endings = self._dictionary.filter(self._dictionary.is_in(list(suffixes() - set(known))))
        endings = pl.concat([endings.filter(endings.str.len_bytes() > 2)] * times)
        rows = self._draw(len(endings))
        start = pl.col("words").list.head(self._part(pl.col("words"), len(endings)))
        names = _join(rows, start).with_columns(suffix=endings)
        return names.with_columns(reading=pl.col("name") + "-" + pl.col("suffix"))

    def _draw(self, count: int) -> pl.DataFrame:
        return self._sites.sample(count, with_replacement=True, shuffle=True, seed=self._seed())

    def _end(self, column: str, count: int) -> pl.Expr:
        return pl.col(column).list.tail(self._part(pl.col(column), count).clip(1, 2))

    def _part(self, words: pl.Expr, count: int) -> pl.Expr:
        """A random number of words, at least one and if possible not all."""
        spare = (words.list.len() - 1).clip(1)
        return (spare * pl.Series(self._random.random(count))).cast(pl.Int32) + 1

    def _seed(self) -> int:
        return int(self._random.integers(2**31))


def _join(rows: pl.DataFrame, *parts: pl.Expr) -> pl.DataFrame:
    words = pl.col("words")
    name = pl.when("hyphens").then(words.list.join("-")).otherwise(words.list.join(""))
    return rows.with_columns(words=pl.concat_list(parts)).select("suffix", name=name)
