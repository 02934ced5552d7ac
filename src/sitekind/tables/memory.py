"""A whole table in memory, from a file or from whatever a caller holds it in."""

import os
from collections.abc import Mapping
from typing import Any

import polars as pl

from sitekind.columns import as_column, as_text
from sitekind.errors import InputError
from sitekind.tables.layout import Named
from sitekind.tables.read import Source, open_batches


def is_table(given: Any) -> bool:
    """Whether this has named columns, where a plain list or a series has not."""
    if isinstance(given, list | tuple):
        return bool(given) and isinstance(given[0], Mapping)
    return isinstance(given, Mapping | pl.LazyFrame) or hasattr(given, "columns")


def by_column(given: Any) -> Any:
    """A list of rows as a mapping of columns, and any other table as it is."""
    if not isinstance(given, list | tuple):
        return given
    titles = dict.fromkeys(title for row in given for title in row)
    return {title: [row.get(title) for row in given] for title in titles}


def as_table(given: Any, named: Named, whole: bool = False) -> tuple[pl.DataFrame, str]:
    """The table, and what to call it in a message.

    It is a path, a Polars, pandas or Arrow table, a mapping of columns or a list of rows. Columns
    that are not named keep only their titles, unless the `whole` table is wanted.
    """
    if isinstance(given, str | os.PathLike):
        given = Source(os.fspath(given))
    if isinstance(given, Source):
        with open_batches(given, named) as batches:
            return pl.concat(b if whole else _narrowed(b, named) for b in batches), given.label
    if not is_table(given):
        raise InputError(f"Expected a table or its path, and got a {type(given).__name__}.")
    given = by_column(given)
    try:
        if hasattr(given, "items"):
            columns = {str(title): values for title, values in given.items()}
            read = [title for title in columns if named.fits(title) or len(columns) == 1]
            table = pl.DataFrame([_series(title, columns[title]) for title in read])
            others = (
                pl.Series(title, list(columns[title]), strict=False)
                if whole
                else pl.lit(None).alias(title)
                for title in columns
                if title not in table
            )
            table = table.with_columns(others)
            return pl.DataFrame([table[title] for title in columns]), "The table"
        table = given.collect() if isinstance(given, pl.LazyFrame) else pl.DataFrame(given)
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise InputError(f"Cannot read the table: {error}") from error
    return table, "The table"


def _narrowed(batch: pl.DataFrame, named: Named) -> pl.DataFrame:
    unread = [title for title in batch.columns if not named.fits(title) and batch.width > 1]
    return batch.with_columns(pl.lit(None).alias(title) for title in unread)


def _series(title: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(title)
    if isinstance(values, str):
        raise TypeError(f"the column {title} is one text, and not a list of them.")
    cells = values.tolist() if hasattr(values, "tolist") else list(values)
    several = [hasattr(cell, "__len__") and not isinstance(cell, str | bytes) for cell in cells]
    if any(several):
        lists = (cell if many else [cell] for cell, many in zip(cells, several, strict=True))
        return pl.Series(title, [list(map(as_text, each)) for each in lists], pl.List(pl.String))
    return as_column(cells).alias(title)
