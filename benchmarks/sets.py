"""The short-text sets, each with a `split` column that all the models share."""

from pathlib import Path

import polars as pl

from sitekind.training.splits import split_of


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
