"""Opening a file of any supported format, which is told by its content and not by its name."""

import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

import polars as pl

from sitekind.columns import TEXT_TYPES
from sitekind.errors import InputError
from sitekind.tables.delimited import delimited_batches
from sitekind.tables.jsonl import jsonl_batches
from sitekind.tables.layout import SAMPLE_ROWS, Named, Wanted, find_column
from sitekind.tables.parquet import BATCH_ROWS, is_several, parquet_parts
from sitekind.tables.text import text_blocks
from sitekind.tables.xlsx import read_xlsx
from sitekind.tables.zone import zone_batches

STDIN = "-"


@dataclass(frozen=True)
class Source:
    """A file, or `-` for standard input, and how to read it."""

    path: str | Path
    encoding: str | None = None
    sheet: str | None = None
    zone: bool = False
    origin: str | None = None

    @property
    def label(self) -> str:
        return "standard input" if self.path == STDIN else str(self.path)


@dataclass(frozen=True)
class Table:
    """An open table: its wanted column, and one or more batches with the same columns."""

    column: str
    batches: Iterator[pl.DataFrame]


@contextmanager
def open_batches(source: Source, wanted: Wanted | Named) -> Iterator[Iterator[pl.DataFrame]]:
    """One or more batches with the same columns, read as they are taken."""
    with closing(_batches(source, wanted)) as found:
        yield map(_with_plain_titles, found)


@contextmanager
def open_text(path: str) -> Iterator[Iterator[str]]:
    """Blocks of whole lines of a UTF-8 file, gzipped or not."""
    with opened(Source(path)) as (stream, _):
        yield text_blocks(stream, path, "utf-8")


@contextmanager
def open_table(source: Source, wanted: Wanted) -> Iterator[Table]:
    """Read far enough to know the table's layout. The rest is read as its batches are taken."""
    with open_batches(source, wanted) as batches:
        first = next(batches)
        sample = first.head(SAMPLE_ROWS)
        texts = (
            column.cast(pl.String).fill_null("")
            if column.dtype in TEXT_TYPES
            else [""] * len(sample)
            for column in sample
        )
        cells = list(zip(*texts, strict=True))
        yield Table(
            find_column(first.columns, cells, wanted, source.label), chain([first], batches)
        )


def _with_plain_titles(batch: pl.DataFrame) -> pl.DataFrame:
    """Polars takes the titles `*` and `^...$` for patterns, so they get a `_` after them."""
    batch.columns = [re.sub(r"^(\*|\^.*\$)$", r"\1_", title) for title in batch.columns]
    return batch


@contextmanager
def opened(source: Source) -> Iterator[tuple[io.BufferedReader, bool]]:
    """A source's bytes, unpacked, and whether they are the same as those at its path."""
    try:
        with (
            nullcontext(sys.stdin.buffer)
            if source.path == STDIN
            else Path(source.path).open("rb") as raw
        ):
            stream = cast(io.BufferedReader, raw)
            if stream.peek(2).startswith(b"\x1f\x8b"):
                yield cast(io.BufferedReader, gzip.GzipFile(fileobj=stream)), False
            else:
                yield stream, source.path != STDIN and stream.seekable()
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {source.label}: {cause}.") from error


def _batches(source: Source, wanted: Wanted | Named) -> Generator[pl.DataFrame, None, None]:
    if is_several(source.path):
        yield from _parquet_batches(source.path)
        return
    with opened(source) as (stream, is_on_disk), ExitStack() as stack:

        def scratch() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sitekind-")))

        def on_disk() -> Path:
            if is_on_disk:
                return Path(source.path)
            with (scratch() / "table").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            return Path(copy.name)

        magic = stream.peek(8)
        if re.match(rb"PAR1[\x00-\x1f]", magic):
            yield from _parquet_batches(on_disk())
        elif magic.startswith(b"PK\x03\x04"):
            table = read_xlsx(on_disk(), source.sheet, wanted, source.label)
            yield from table.iter_slices(BATCH_ROWS) if len(table) else [table]
        else:
            yield from _text_batches(stream, source, wanted, scratch)


def _parquet_batches(path: str | Path) -> Iterator[pl.DataFrame]:
    return (batch for part in parquet_parts([path]) for batch in part.batches())


def _text_batches(
    stream: BinaryIO, source: Source, wanted: Wanted | Named, scratch: Callable[[], Path]
) -> Iterator[pl.DataFrame]:
    label = source.label
    blocks = text_blocks(stream, label, source.encoding)
    head = next(blocks, "")
    blocks = chain([head], blocks)
    if source.zone or source.origin:
        return zone_batches(blocks, source.origin, label)
    if re.match(r'\s*(?:(?:#|//|```).*\n\s*)*\{\s*["}]', head[:10_000]):
        return jsonl_batches(blocks, scratch(), label)
    if re.match(r'\s*\[\s*[{"]', head):
        raise InputError(
            f"{label} is a JSON array. Save it as JSON Lines, one object on each line."
        )
    if isinstance(wanted, Wanted) and re.search(
        r"(?im)^\$ORIGIN\s|\sIN\s+(SOA|NS)\s+\S+\.", head[:10_000]
    ):
        raise InputError(f"{label} looks like a DNS zone file. Use --zone.")
    return delimited_batches(blocks, wanted, label)
