"""The short-text sets, each with a `split` column that all the models share."""

from pathlib import Path

import numpy as np
import polars as pl

from sitekind.texts.labels import distinct
from sitekind.training.splits import split_of

NOISES = ["any class", "another row's", "one for each class"]


def text_set(data: Path, name: str) -> pl.DataFrame:
    """A set by its file's name. `sib200/cs` is one language of that set."""
    file, _, language = name.partition("/")
    table = pl.read_ndjson(data / f"texts/{file}.jsonl.gz", infer_schema_length=None)
    if language:
        table = table.filter(lang=language).with_columns(label=pl.col("labels").list.first())
    if "group" in table:
        table = table.unique("group", keep="first", maintain_order=True)
    if "split" in table:
        return table.with_columns(pl.col("split").replace("dev", "val"))
    keys = table["group" if "group" in table else "text"]
    return table.with_columns(split=pl.Series([split_of(key) for key in keys]))


def twenty_classes(data: Path) -> pl.DataFrame:
    """17,000 of Stack Overflow's titles that have just one of the 20 commonest tags."""
    table = text_set(data, "stackoverflow_tags")
    commonest = distinct(table["tags"])["label"][:20].to_list()
    table = table.with_columns(label=pl.col("tags").list.set_intersection(commonest))
    table = table.filter(pl.col("label").list.len() == 1).sample(17_000, seed=0)
    return table.select("text", pl.col("label").list.first(), "split")


def with_noise(
    table: pl.DataFrame, share: float, seed: int, how: str = "any class"
) -> pl.DataFrame:
    """A share of the rows get a wrong label, in one of the ways of `NOISES`. `truth` is right."""
    rng, truth = np.random.default_rng(seed), table["label"].to_numpy()
    labels, left = truth.copy(), rng.permutation(len(truth))[: round(share * len(truth))]
    classes, places = np.unique(truth, return_inverse=True)
    if how == "one for each class":
        labels[left] = classes[places[left] - 1]
    while len(left := left[labels[left] == truth[left]]):
        labels[left] = rng.choice(classes if how == "any class" else truth, len(left))
    return table.with_columns(truth="label", label=pl.Series(labels, dtype=pl.String))
