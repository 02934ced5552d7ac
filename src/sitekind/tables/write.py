"""Writing batches to a file or to standard output."""

import io
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl

from sitekind.atomic import replacing
from sitekind.errors import OutputError
from sitekind.tables.cells import flat, inert, is_risky
from sitekind.tables.destination import Format
from sitekind.tables.parquet import rows_that_fit
from sitekind.tables.spool import Spool
from sitekind.tables.terminal import write_aligned
from sitekind.tables.xlsx import write_xlsx

Batches = Iterator[pl.DataFrame]

_GROUP_ROWS = 125_000


def write_batches(batches: Batches, path: Path | None, form: Format) -> None:
    """Write to `path`, which changes only once all is written, or else to standard output."""
    if path is not None:
        with replacing(path) as file:
            _WRITERS[form](batches, file)
        return
    try:
        _WRITERS[form](batches, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"Cannot write the output: {error.strerror or error}.") from error


def _delimited(batches: Batches, file: BinaryIO, separator: str) -> None:
    for at, batch in enumerate(batches):
        if at == 0:
            header = pl.DataFrame([batch.columns], orient="row").select(inert(pl.all()))
            file.write(header.write_csv(include_header=False, separator=separator).encode())
        cells = flat(batch)
        risky = [column.name for column in cells if is_risky(column)]
        buffer = io.BytesIO()
        cells.with_columns(inert(pl.col(risky))).write_csv(
            buffer, include_header=False, separator=separator
        )
        file.write(buffer.getbuffer())


def _jsonl(batches: Batches, file: BinaryIO) -> None:
    for batch in batches:
        buffer = io.BytesIO()
        batch.with_columns(pl.col(pl.Binary).bin.encode("hex")).write_ndjson(buffer)
        file.write(buffer.getbuffer())


def _parquet(batches: Batches, file: BinaryIO) -> None:
    # Polars cannot append to Parquet, so the batches wait on disk and it joins them as a stream.
    with tempfile.TemporaryDirectory(prefix="sitekind-") as scratch:
        spool, count, size = Spool(Path(scratch)), 0, 0.0
        for batch in batches:
            spool.add(batch)
            count, size = count + len(batch), size + batch.estimated_size()
        source = pl.io.plugins.register_io_source(lambda *_: iter(spool), schema=batch.schema)
        try:
            source.sink_parquet(file, row_group_size=rows_that_fit(count, size, _GROUP_ROWS))
        except pl.exceptions.ComputeError as error:  # its name for a full disk
            raise OSError(str(error)) from error


_WRITERS: dict[Format, Callable[[Batches, BinaryIO], None]] = {
    Format.CSV: lambda batches, file: _delimited(batches, file, ","),
    Format.TSV: lambda batches, file: _delimited(batches, file, "\t"),
    Format.JSONL: _jsonl,
    Format.PARQUET: _parquet,
    Format.XLSX: lambda batches, file: write_xlsx(map(flat, batches), file),
    Format.TABLE: write_aligned,
}
