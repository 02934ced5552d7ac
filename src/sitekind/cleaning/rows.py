"""A user's labelled table, with all its own columns."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from sitekind.errors import InputError
from sitekind.tables.layout import Named, column_called
from sitekind.tables.memory import as_table
from sitekind.texts.fields import with_titles
from sitekind.texts.labels import as_cells, as_labels, folded, spelled_like

BETWEEN_TEXTS = " | "


@dataclass(frozen=True)
class Labelled:
    table: pl.DataFrame
    """As it was given."""
    called: str
    title: str
    """Of its column of labels."""
    marks: pl.DataFrame
    """Each row's number in `row`, its `label`, and in `text` its texts, which are `shown`."""
    shown: Sequence[str]

    def __len__(self) -> int:
        return len(self.table)

    @property
    def labels(self) -> pl.Series:
        return self.marks["label"]

    def filter(self, rows: pl.Series) -> "Labelled":
        return replace(self, table=self.table.filter(rows), marks=self.marks.filter(rows))

    def take(self, places: pl.Series) -> "Labelled":
        return replace(self, table=self.table[places], marks=self.marks[places])

    def relabelled(self, labels: pl.Series) -> "Labelled":
        return replace(self, marks=self.marks.with_columns(label=labels))

    def as_table(self) -> pl.DataFrame:
        """With the labels as they now are. A column of whole numbers stays one if it can."""
        labels, given = self.labels.alias(self.title), self.table[self.title]
        if given.dtype.is_integer():
            numbers = labels.cast(given.dtype, strict=False)
            labels = numbers if numbers.cast(pl.String).equals(labels) else labels
        return self.table.with_columns(labels)

    def columns(self, titles: Sequence[str]) -> pl.DataFrame:
        return with_titles(self.table, titles, self.called)

    def keys(self) -> pl.Series:
        """What a decision knows each row by."""
        pairs = zip(folded(self.marks["text"]), folded(self.labels), strict=True)
        return pl.Series("key", [key_of(*pair) for pair in pairs], pl.String)


def key_of(text: str | None, label: str | None) -> str:
    """Of a folded text and label. The letter keeps a spreadsheet from taking it for a number."""
    return "k" + hashlib.sha256(f"{text or ''}\0{label or ''}".encode()).hexdigest()[:16]


def read_labelled(
    given: Any, label: str | None, shown: Sequence[str], others: Sequence[str | None] = ()
) -> Labelled:
    """Labels that differ only in case or spaces take their commonest spelling."""
    if not label:
        raise InputError("Name the column of labels, with --label.")
    table, called = as_table(given, Named([label, *shown, *filter(None, others)]), whole=True)
    if table.is_empty():
        raise InputError(f"{called} has no rows.")
    title = column_called(label, table.columns, called)
    labels = as_labels(table[title]).str.strip_chars()
    cells = [as_cells(each).fill_null("") for each in with_titles(table, shown, called)]
    marks = pl.DataFrame({"label": spelled_like(labels, labels)})
    text = pl.concat_str(cells or [pl.lit("")], separator=BETWEEN_TEXTS)
    marks = marks.with_columns(text=text).with_row_index("row", 1)
    return Labelled(table, called, title, marks, shown)


def has_text(data: Labelled) -> pl.Series:
    return data.marks["text"] != BETWEEN_TEXTS * (len(data.shown) - 1)
