"""Opening a file of any supported format, which is told by its content and not by its name."""

import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

import polars as pl

from sitekind.errors import InputError
from sitekind.tables.delimited import delimited_batches
from sitekind.tables.jsonl import jsonl_batches
from sitekind.tables.layout import SAMPLE_ROWS, Wanted, find_column
from sitekind.tables.text import text_blocks
from sitekind.tables.xlsx import read_xlsx
from sitekind.tables.zone import zone_batches

STDIN = "-"
BATCH_ROWS = 50_000
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)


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
def open_table(source: Source, wanted: Wanted) -> Iterator[Table]:
    """Read far enough to know the table's layout. The rest is read as its batches are taken."""
    with closing(_batches(source, wanted)) as found:
        batches = map(_with_plain_titles, found)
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


def _batches(source: Source, wanted: Wanted) -> Generator[pl.DataFrame, None, None]:
    label = source.label
    try:
        with ExitStack() as stack:
            raw = (
                sys.stdin.buffer
                if source.path == STDIN
                else stack.enter_context(Path(source.path).open("rb"))
            )
            stream = file = cast(io.BufferedReader, raw)
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = cast(io.BufferedReader, gzip.GzipFile(fileobj=stream))

            def scratch() -> Path:
                return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sitekind-")))

            def on_disk() -> Path:
                if stream is file and source.path != STDIN and stream.seekable():
                    return Path(source.path)
                with (scratch() / "table").open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
                return Path(copy.name)

            magic = stream.peek(8)
            if re.match(rb"PAR1[\x00-\x1f]", magic):
                yield from _parquet_batches(on_disk())
            elif magic.startswith(b"PK\x03\x04"):
                table = read_xlsx(on_disk(), source.sheet, wanted, label)
                yield from table.iter_slices(BATCH_ROWS) if len(table) else [table]
            else:
                yield from _text_batches(stream, source, wanted, scratch)
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {label}: {cause}.") from error


def _parquet_batches(path: Path) -> Iterator[pl.DataFrame]:
    scan = pl.scan_parquet(path.resolve(), glob=False)
    count = scan.select(pl.len()).collect().item()
    # Slices hold memory down, where a streaming scan reads ahead as far as it can.
    step = 10 * BATCH_ROWS
    for start in range(0, count, step):
        yield from scan.slice(start, step).collect().iter_slices(BATCH_ROWS)
    if not count:
        yield scan.collect()


def _text_batches(
    stream: BinaryIO, source: Source, wanted: Wanted, scratch: Callable[[], Path]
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
    if re.search(r"(?im)^\$ORIGIN\s|\sIN\s+(SOA|NS)\s+\S+\.", head[:10_000]):
        raise InputError(f"{label} looks like a DNS zone file. Use --zone.")
    return delimited_batches(blocks, wanted, label)
