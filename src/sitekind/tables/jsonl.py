"""JSON Lines."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from sitekind.errors import InputError
from sitekind.tables.spool import Spool


def jsonl_batches(blocks: Iterator[str], scratch: Path, label: str) -> Iterator[pl.DataFrame]:
    """Batches that all have every key of the file as a column.

    A key may first appear on the last line, so the batches wait on disk until all are known.
    """
    spool = Spool(scratch)
    shape = pl.DataFrame()
    line = 1
    for block in blocks:
        if block.strip():
            try:
                batch = _parse(block, line, label)
                shape = pl.concat([shape, batch.clear()], how="diagonal_relaxed")
            except pl.exceptions.PolarsError as error:
                raise InputError(f"{label}, from line {line} on: {error}.") from error
            spool.add(batch)
        line += block.count("\n")
    for batch in spool:
        yield pl.concat([shape, batch], how="diagonal_relaxed")


def _parse(block: str, first_line: int, label: str) -> pl.DataFrame:
    with suppress(pl.exceptions.PolarsError):
        return pl.read_ndjson(block.encode(), infer_schema_length=None)
    # Python's parser can name the line at fault, and takes the NaN that Python programs write.
    records = []
    for line, text in enumerate(block.split("\n"), first_line):
        try:
            if text.strip():
                record = json.loads(text, parse_constant=lambda _: None)
                records.append(json.dumps({**record}))
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{label}, line {line}: not a whole JSON object ({error}).") from error
    return pl.read_ndjson("\n".join(records).encode(), infer_schema_length=None)
