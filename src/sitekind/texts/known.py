"""The tags that rows are already known to have."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from sitekind.errors import InputError
from sitekind.model.spec import KNOWN_TAGS
from sitekind.tables.layout import Named, column_called, has_column
from sitekind.tables.memory import as_table
from sitekind.texts.labels import as_lists, respelled


def known_tags(
    given: Any, table: pl.DataFrame, tags: Sequence[str], separator: str | None
) -> pl.Series:
    """A list for each row of the table, spelled as the model's `tags` are.

    `given` is a column's title, or the tags of all the rows as one text, or each row's tags.
    """
    if not tags:
        raise InputError("This model gives no tags, so it takes no known ones.")
    is_for_all = isinstance(given, str) and not has_column(given, table.columns)
    if isinstance(given, str) and not is_for_all:
        column = table[column_called(given, table.columns, "The table")]
    else:
        cells = {KNOWN_TAGS: [given] if is_for_all else given}
        column = as_table(cells, Named([KNOWN_TAGS]))[0].to_series()
    lists = respelled(as_lists(column, separator), tags).alias(KNOWN_TAGS)
    if is_for_all:
        if unknown := [tag for tag in lists[0] if tag not in tags]:
            raise InputError(
                f'"{unknown[0]}" is neither one of the model\'s tags nor a column. '
                f"The columns are: {', '.join(table.columns)}."
            )
        return lists.new_from_index(0, len(table))
    if len(lists) != len(table):
        raise InputError(f"There are {len(table):,} rows, and known tags for {len(lists):,}.")
    return lists
