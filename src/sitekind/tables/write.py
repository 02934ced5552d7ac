"""Writing batches to a file or to standard output."""

import io
import os
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO

import polars as pl

from sitekind.atomic import replacing
from sitekind.errors import InputError, OutputError
from sitekind.explain.spans import SPANS, highlighted
from sitekind.tables.parquet import rows_that_fit
from sitekind.tables.spool import Spool
from sitekind.tables.xlsx import write_xlsx

Batches = Iterator[pl.DataFrame]

LIST_SEPARATOR = "|"
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?$"
_TERMINAL_WIDTH = 48
_GROUP_ROWS = 125_000


class Format(StrEnum):
    CSV = "csv"
    TSV = "tsv"
    JSONL = "jsonl"
    PARQUET = "parquet"
    XLSX = "xlsx"
    TABLE = "table"


def choose_format(path: Path | None, asked: Format | None) -> Format:
    """The format asked for, or the extension's, or a table for a terminal and CSV for a pipe."""
    if path is None:
        if sys.stdout.isatty() and asked in (Format.PARQUET, Format.XLSX):
            raise InputError(f"A terminal cannot show {asked}. Write it to a file with -o.")
        return asked or (Format.TABLE if sys.stdout.isatty() else Format.CSV)
    try:
        return asked or Format(path.suffix.lower()[1:])
    except ValueError:
        raise InputError(
            f"The extension of {path} names no format. Use .csv, .tsv, .jsonl, .parquet or .xlsx, "
            "or give --format."
        ) from None


def refuse_overwrite(output: Path | None, source: Path | None) -> None:
    """Stop if the output is this input under any name. None is a standard stream."""
    with suppress(OSError):
        written = output.stat() if output else os.fstat(sys.stdout.fileno())
        read = source.stat() if source else os.fstat(sys.stdin.fileno())
        if stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
            raise InputError(f"{output or source} is an input. Write the output to another file.")


def refuse_shared(*outputs: Path | None) -> None:
    """Stop if one output would replace another."""
    paths = [path.resolve() for path in outputs if path]
    if shared := [path for path in paths if paths.count(path) > 1]:
        raise InputError(f"Two outputs would go to {shared[0].name}. Give each a file of its own.")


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
            header = pl.DataFrame([batch.columns], orient="row").select(_inert(pl.all()))
            file.write(header.write_csv(include_header=False, separator=separator).encode())
        cells = _flat(batch)
        risky = [
            column.name
            for column in cells
            if column.dtype == pl.String and column.str.contains(_FORMULA).any()
        ]
        buffer = io.BytesIO()
        cells.with_columns(_inert(pl.col(risky))).write_csv(
            buffer, include_header=False, separator=separator
        )
        file.write(buffer.getbuffer())


def _inert(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(runs).then(text.str.replace("^", "'")).otherwise(text)


def as_written(cells: pl.Series) -> pl.Series:
    """Cells of a file that sitekind wrote, without the apostrophes that it added."""
    return cells.str.replace(f"^'({_FORMULA[1:]})", "$1")


def _flat(batch: pl.DataFrame) -> pl.DataFrame:
    """The batch with only what a spreadsheet cell can hold."""
    columns = []
    for name, dtype in batch.schema.items():
        column = pl.col(name)
        if dtype == pl.List(pl.String):
            column = column.list.join(LIST_SEPARATOR).replace("", None)
        elif dtype.is_nested():
            encoded = pl.struct(column.alias("v")).struct.json_encode()
            column = pl.when(column.is_not_null()).then(encoded.str.slice(5).str.head(-1))
        elif dtype == pl.Binary:
            column = column.bin.encode("hex")
        elif dtype == pl.Duration:
            column = column.dt.to_string()
        elif dtype in (pl.Categorical, pl.Enum):
            column = column.cast(pl.String)
        columns.append(column.alias(name))
    return batch.select(columns)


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


def _table(batches: Batches, file: BinaryIO) -> None:
    """Aligned columns for a person to read, as wide as the first batch needs."""
    widths: list[int] = []
    colour = file.isatty() and not os.environ.get("NO_COLOR")
    for batch in batches:
        explained = [column for column in batch if column.dtype == SPANS]
        batch = batch.drop(column.name for column in explained)
        cells = (
            _flat(batch).with_columns(pl.col(pl.Float64).round(2)).cast(pl.String).fill_null("-")
        )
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


_WRITERS: dict[Format, Callable[[Batches, BinaryIO], None]] = {
    Format.CSV: lambda batches, file: _delimited(batches, file, ","),
    Format.TSV: lambda batches, file: _delimited(batches, file, "\t"),
    Format.JSONL: _jsonl,
    Format.PARQUET: _parquet,
    Format.XLSX: lambda batches, file: write_xlsx(map(_flat, batches), file),
    Format.TABLE: _table,
}
