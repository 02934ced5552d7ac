"""Where rows may be written, and in which format."""

import os
import stat
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from sitekind.errors import InputError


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
