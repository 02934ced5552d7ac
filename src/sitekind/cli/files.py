"""What a command reads, and where it may write."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sitekind.errors import InputError
from sitekind.tables.destination import Format, choose_format, refuse_overwrite
from sitekind.tables.parquet import parquet_files
from sitekind.tables.read import STDIN, Source


def source_of(noun: str, values: Sequence[str], file: str | None, **reading: Any) -> Source | None:
    """The file to read, unless the values are on the command line."""
    if values and (file or any(reading.values())):
        raise InputError(f"Give either {noun}, or a file with -i and its options, not both.")
    if not values and file is None and sys.stdin.isatty():
        raise InputError(f"Give some {noun}, or a file with -i. See --help.")
    reading.pop("column", None)
    return None if values else Source(STDIN if file is None else file, **reading)


def destination(
    output: Path | None, form: Format | None, *sources: Source | Path | None
) -> tuple[Path | None, Format]:
    """Where and how to write rows. None is standard output."""
    output = None if str(output) == "-" else output
    form = choose_format(output, form)
    for source in filter(None, sources):
        path = source.path if isinstance(source, Source) else source
        is_folder = isinstance(source, Source) and output and output.exists()
        for file in parquet_files(path) if is_folder else [Path(path)]:
            refuse_overwrite(output, None if path == STDIN else file)
    return output, form
