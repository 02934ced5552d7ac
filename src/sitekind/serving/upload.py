"""Labelling a spreadsheet that was dropped on the page."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from fastapi import HTTPException

from sitekind.errors import InputError, OutputError
from sitekind.names.classifier import NameClassifier
from sitekind.names.column import name_column
from sitekind.tables.answered import answered
from sitekind.tables.destination import Format
from sitekind.tables.read import Source, open_table
from sitekind.tables.write import write_batches

MAX_ROWS, MAX_UNPACKED_BYTES = 1_000_000, 512 << 20


def labelled_file(
    content: bytes, classifier: NameClassifier, form: Format, column: str | None, sheet: str | None
) -> tuple[bytes, Counter[str]]:
    """The file with its answers, and how many rows have each topic, are unsure or are no name."""
    segments: Counter[str] = Counter()

    def limited(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        rows = size = 0
        for batch in batches:
            rows, size = rows + len(batch), size + int(batch.estimated_size())
            if rows > MAX_ROWS or size > MAX_UNPACKED_BYTES:
                limits = f"{MAX_ROWS:,} rows or {MAX_UNPACKED_BYTES >> 20} MB unpacked"
                raise HTTPException(413, f"The file has over {limits}. Use sitekind names.")
            yield batch

    def counted(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        rest = (
            pl.when(pl.col("error").is_null()).then(pl.lit("unsure")).otherwise(pl.lit("no name"))
        )
        for batch in batches:
            segments.update(
                dict(batch.select(pl.coalesce("topic", rest))[:, 0].value_counts().rows())
            )
            yield batch

    with tempfile.TemporaryDirectory(prefix="sitekind-") as scratch:
        given, made = Path(scratch, "The file"), Path(scratch, "the answer")
        given.write_bytes(content)
        try:
            with open_table(Source(given, sheet=sheet), name_column(column)) as table:
                name = table.column
                rows = answered(
                    limited(table.batches), lambda b: classifier.classify_names(b[name]), name
                )
                write_batches(counted(rows), made, form)
        except (InputError, OutputError) as error:
            raise InputError(str(error).replace(str(given.parent / "x")[:-1], "")) from error
        return made.read_bytes(), segments
