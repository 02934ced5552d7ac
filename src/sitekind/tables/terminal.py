"""Rows as a table for a person to read."""

import os
from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

from sitekind.explain.spans import SPANS, highlighted
from sitekind.tables.cells import flat

_TERMINAL_WIDTH = 48


def write_aligned(batches: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    """The columns are as wide as the first batch needs."""
    widths: list[int] = []
    colour = file.isatty() and not os.environ.get("NO_COLOR")
    for batch in batches:
        explained = [column for column in batch if column.dtype == SPANS]
        batch = batch.drop(column.name for column in explained)
        cells = flat(batch).with_columns(pl.col(pl.Float64).round(2)).cast(pl.String).fill_null("-")
        if not widths:
            cells = pl.concat([pl.DataFrame([cells.columns], cells.schema, orient="row"), cells])
        # Control characters in a cell would be commands to the terminal.
        shown = pl.all().str.replace_all(r"[\p{Cc}\p{Cf}]", " ")
        cut = shown.str.head(_TERMINAL_WIDTH - 1) + "…"
        cells = cells.select(
            pl.when(shown.str.len_chars() <= _TERMINAL_WIDTH).then(shown).otherwise(cut)
        )
        widths = widths or list(cells.select(pl.all().str.len_chars().max()).row(0))
        padded = (pl.nth(at).str.pad_end(width) for at, width in enumerate(widths))
        # Highlights have no width, so they come last and unpadded.
        titled = len(cells) > len(batch)
        last = (
            pl.Series(
                [c.name] * titled + [highlighted(s or (), colour) for s in c.to_list()],
                dtype=pl.String,
            )
            for c in explained
        )
        lines = pl.concat_str(*padded, *last, separator="  ").str.strip_chars_end() + "\n"
        file.write(cells.select(lines.str.join("")).item().encode())
