"""Which rows are for learning, for choosing and for reporting."""

import hashlib
from typing import Literal

import polars as pl

from sitekind.errors import InputError
from sitekind.texts.labels import as_cells, folded

Split = Literal["train", "val", "test"]

RULE = "sha256(key)[:4] big-endian mod 100: train under 80, val under 90, else test"
SPLITS = ("train", "val", "test")

_SPELLINGS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def split_of(key: str) -> Split:
    """The split of a key. It depends on nothing else, so a row never changes sides."""
    digest = hashlib.sha256(key.strip().lower().encode()).digest()
    bucket = int.from_bytes(digest[:4], "big") % 100
    return "train" if bucket < 80 else "val" if bucket < 90 else "test"


def assign(keys: pl.Series, own: pl.Series | None) -> pl.Series:
    """Each row's split: the one in the table's `own` column, or else its key's.

    If that column has no val rows, the rule takes some out of its train rows.
    """
    by_rule = pl.Series("split", [key and split_of(key) for key in keys], pl.String)
    if own is None:
        return by_rule
    if not (own == "val").any():
        own = own.set(((own == "train") & (by_rule == "val")).fill_null(False), "val")
    return own.fill_null(by_rule)


def own_splits(column: pl.Series) -> pl.Series | None:
    """A column titled `split` as train, val and test, unless it is about something else."""
    given = folded(as_cells(column))
    splits = given.replace_strict(_SPELLINGS, default=None, return_dtype=pl.String)
    if len(odd := given.filter(splits.is_null()).drop_nulls()) and splits.count():
        raise InputError(
            f'The column {column.name} has the value "{odd[0]}". It may hold train, val and test, '
            "or be empty. Correct it, or rename the column."
        )
    return splits if splits.count() else None
