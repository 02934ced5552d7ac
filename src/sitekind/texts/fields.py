"""From the columns of a user's table to a model's fields."""

from collections.abc import Iterable, Sequence

import polars as pl

from sitekind.domains.words import Splitter, parse_labels, words_of_names
from sitekind.model.spec import Field
from sitekind.tables.layout import column_called, has_column
from sitekind.texts.labels import as_cells, folded
from sitekind.texts.numbers import as_numbers


def columns_of(fields: Iterable[Field]) -> list[str]:
    """The user's columns that these fields come from."""
    return list(dict.fromkeys(field.column for field in fields if field.column))


def with_titles(
    table: pl.DataFrame,
    columns: Iterable[str],
    label: str,
    advice: str = "",
    optional: str | None = None,
) -> pl.DataFrame:
    """Just these columns, and the optional one if it is there, under exactly these titles."""
    if optional and has_column(optional, table.columns):
        columns = [*columns, optional]
    found = {name: column_called(name, table.columns, label, advice) for name in columns}
    return pl.DataFrame([table[title].alias(name) for name, title in found.items()])


def read_fields(
    table: pl.DataFrame, fields: Sequence[Field], splitter: Splitter | None = None
) -> pl.DataFrame:
    """A column for each field, but for the known tags."""
    domains = columns_of(field for field in fields if field.part)
    parsed = {name: parse_labels(as_cells(table[name])) for name in domains}

    def read(field: Field) -> pl.Series:
        column = table[field.column]
        if field.part == "words":
            assert splitter is not None
            return words_of_names(parsed[field.column]["name"], splitter)
        if field.part:
            return parsed[field.column][field.part]
        if field.kind == "number":
            return as_numbers(column)
        if field.kind == "category":
            return folded(as_cells(column))
        return column if column.dtype == pl.String else as_cells(column)

    return pl.DataFrame([read(field).alias(field.name) for field in fields if field.column])
