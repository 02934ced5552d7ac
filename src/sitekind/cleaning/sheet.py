"""The sheet of rows to review, which an audit writes and a reviewer reads or fills in."""

import json
from typing import Any

import polars as pl

from sitekind.cleaning.rows import Labelled
from sitekind.errors import InputError
from sitekind.tables.answered import beside
from sitekind.tables.cells import as_written
from sitekind.tables.layout import Named, has_column
from sitekind.tables.memory import as_table
from sitekind.texts.fields import with_titles
from sitekind.texts.labels import as_cells

KEY = r"^k[0-9a-f]{16}$"

_NEEDED = ["key", "text", "label", "decision"]
_OPTIONAL = ["suggested", "confidence", "explanation"]


def sheet_of(data: Labelled, answers: pl.DataFrame | None = None) -> pl.DataFrame:
    """What a reviewer needs comes first, and then the table's other columns."""
    columns = data.marks.select("row", "text", "label").get_columns()
    columns += answers.get_columns() if answers is not None else []
    columns.insert(min(4, len(columns)), data.labels.clear(len(data)).alias("decision"))
    sheet = pl.DataFrame([*columns, data.keys()])
    repeated = {data.title} & {"label"} | ({"text"} if list(data.shown) == ["text"] else set())
    whole = beside(data.table.drop(repeated, strict=False), sheet)
    return whole.select(*sheet.columns, pl.exclude(sheet.columns))


def read_sheet(given: Any) -> pl.DataFrame:
    """Its own columns as text, with null for those that it lacks, and `explanation` as JSON."""
    named = Named([*_NEEDED, *_OPTIONAL])
    table, called = as_table(given, named, whole=True)
    present = [name for name in _OPTIONAL if has_column(name, table.columns)]
    advice = " Give the file that sitekind audit wrote."
    sheet = with_titles(table, _NEEDED + present, called, advice)
    if "explanation" in sheet and sheet["explanation"].dtype == pl.List:
        spans = map(json.dumps, sheet["explanation"].to_list())
        sheet = sheet.with_columns(pl.Series("explanation", spans, pl.String))
    sheet = pl.DataFrame([as_written(as_cells(each)) for each in sheet])
    sheet = sheet.with_columns(
        pl.col("key").str.strip_chars().str.to_lowercase(),
        pl.col("label", "decision").str.strip_chars(),
        *(pl.lit(None, pl.String).alias(name) for name in _OPTIONAL if name not in present),
    )
    is_bad = ~pl.col("key").str.contains(KEY).fill_null(False)
    if len(bad := sheet.filter(is_bad & pl.col("decision").is_not_null())):
        raise InputError(
            f'In {called}, the row "{(bad["text"][0] or "")[:60]}" has a decision and no key. '
            "Leave the column key as it was."
        )
    return sheet.filter(~is_bad)
