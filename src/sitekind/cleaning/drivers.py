"""The words that drive each class, which show a class that has learned something else."""

import numpy as np
import polars as pl

from sitekind.cleaning.folds import Judged
from sitekind.columns import WORD
from sitekind.domains.words import parse_labels, words_of_many
from sitekind.texts.labels import as_cells
from sitekind.training.options import TrainOptions

_CANDIDATES, _DRIVERS = 25, 6
_LETTERS = 2_000  # that are read of a text
_SLICE = 2_000


def drivers(judged: Judged, options: TrainOptions) -> pl.DataFrame:
    """Each `label`, its `words`, and the share of its rows that are `with_words`.

    A word drives a class if many of the class's rows have it, and the model gives that class for
    the word alone.
    """
    data, model = judged.data, judged.models[0]
    texts = [as_cells(each).str.head(_LETTERS) for each in data.columns(options.text)]
    if options.domain:
        names = parse_labels(as_cells(data.columns([options.domain]).to_series()))["name"]
        texts.append(words_of_many(names))
    words = pl.concat_str(texts, separator=" ", ignore_nulls=True).str.to_lowercase()
    uses = data.marks.select("row", "label", size=pl.len().over("label"), word=words)
    uses = uses.with_columns(pl.col("word").str.extract_all(WORD).list.unique()).explode("word")
    uses = uses.filter(pl.col("word").str.contains(r"[\w\p{So}]"))

    rows = pl.col("len")
    excess = rows * (rows / rows.sum().over("word") - pl.col("size") / len(data))
    counts = uses.group_by("label", "size", "word").len().with_columns(merit=excess)
    best = _best(counts.filter(rows > 1, pl.col("label").is_in(model.labels)), _CANDIDATES)
    places = best["label"].cast(pl.Enum(model.labels)).to_physical().to_numpy()
    alone = np.zeros(len(best))
    for start in range(0, len(best), _SLICE):
        found = model.predict_proba(best["word"].slice(start, _SLICE))
        alone[start : start + _SLICE] = found[np.arange(len(found)), places[start : start + _SLICE]]
    best = _best(best.with_columns(pl.col("merit") * np.nan_to_num(alone)), _DRIVERS)

    share = (pl.col("row").n_unique() / pl.col("size").first()).round(3)
    shares = uses.join(best, ["label", "word"], "semi").group_by("label").agg(with_words=share)
    return best.group_by("label").agg(words="word").join(shares, "label")


def _best(words: pl.DataFrame, count: int) -> pl.DataFrame:
    ranked = words.filter(pl.col("merit") > 0).sort("merit", "word", descending=[True, False])
    return ranked.filter(pl.int_range(pl.len()).over("label") < count)
