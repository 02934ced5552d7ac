"""Pages out of saved files and folders."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from sitekind.columns import as_text
from sitekind.errors import InputError
from sitekind.pages.extract import MAX_BYTES
from sitekind.pages.page import Page
from sitekind.pages.warc import archived_pages
from sitekind.tables.read import STDIN, Source, opened

_BLOCK_BYTES = 64 << 10
_UNIT_BYTES = 16 << 20  # for one task of a cluster
_PAGE_ENDING = re.compile(r"(?i)(?:\.(?:[xs]?html?|txt))?(?:\.gz)?$")
# What a browser saves beside a page, and other files that are none.
_OTHER_ENDING = re.compile(r"(?i)\.(?:css|m?js|json|svg|png|jpe?g|gif|webp|ico|woff2?|pdf)$")
_TABLE_ENDING = re.compile(r"(?i)\.(?:csv|tsv|jsonl|ndjson|parquet|xlsx)(?:\.gz)?$")


def is_table_path(path: str | Path) -> bool:
    """Whether a file is a table. Its content could be taken for a page of plain text."""
    return bool(_TABLE_ENDING.search(str(path))) and not Path(path).is_dir()


def files_in(path: str) -> Iterator[str]:
    """The path itself, or the files at any depth in a folder, but for hidden ones and tables."""
    if path == STDIN or not Path(path).is_dir():
        yield path
        return

    def stop(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error

    for folder, inner, names in os.walk(path, onerror=stop):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        shown = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        # Reading a pipe or a socket could wait for ever.
        special = (Path.is_fifo, Path.is_socket, Path.is_char_device, is_table_path)
        yield from (str(file) for file in shown if not any(test(file) for test in special))


def pages_in(path: str, encoding: str | None) -> Iterator[Page]:
    """A file's page, or an archive's pages. A fault gives a page with an error, and ends it."""
    name = _PAGE_ENDING.sub("", Path(path).name, count=1)
    shown = as_text(path)  # a file's name need not be valid text
    if _OTHER_ENDING.search(path):
        yield Page(shown, error="not_html")
        return
    try:
        with opened(Source(path)) as (stream, _):
            if stream.peek(5).startswith(b"WARC/"):
                yield from archived_pages(stream, shown)
            else:
                yield Page(
                    shown,
                    _start_of(stream),
                    name,
                    encoding and f"text/html; charset={encoding}",
                )
    except InputError:
        yield Page(shown, url=name, error="unreadable")


def _start_of(stream: BinaryIO) -> bytes:
    """Up to just past the limit. Asking for that much at once would strand memory for each page."""
    blocks = iter(lambda: stream.read(_BLOCK_BYTES), b"")
    return b"".join(islice(blocks, MAX_BYTES // _BLOCK_BYTES + 1))


def units_of(sources: Sequence[Source]) -> list[list[tuple[str, Source]]]:
    """Files by their full paths, in lists that are each worth a task. There is at least one."""
    units: list[list[tuple[str, Source]]] = [[]]
    size = 0
    for source in sources:
        if source.path == STDIN:
            raise InputError("With --ray, pages are read from files, which every worker can open.")
        for path in files_in(str(source.path)):
            if size > _UNIT_BYTES:
                units.append([])
                size = 0
            units[-1].append((str(Path(path).absolute()), replace(source, path=path)))
            size += Path(path).stat().st_size if Path(path).exists() else 0
    return units


def pages_of_unit(files: list[tuple[str, Source]]) -> Iterator[Page]:
    """Shown under the paths that the user gave."""
    for path, given in files:
        for page in pages_in(path, given.encoding):
            yield replace(page, input=as_text(given.path)) if page.input == as_text(path) else page
