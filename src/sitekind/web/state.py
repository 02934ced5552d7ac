"""What a run has fetched so far, so that a killed one goes on where it was."""

import gzip
import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from sitekind.domains.parse import parse_name
from sitekind.errors import InputError, OutputError
from sitekind.pages.extract import PageText
from sitekind.pages.warc import record_of
from sitekind.web.client import Response
from sitekind.web.options import FetchOptions
from sitekind.web.visit import Visit

FORMAT_VERSION = 1

_APPLICATION = 0x73697465
_TABLES = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE visits (input TEXT, rendering INTEGER, visit BLOB, PRIMARY KEY (input, rendering));
CREATE TABLE archives (path TEXT PRIMARY KEY, size INTEGER);
COMMIT;
"""


class State:
    """An SQLite file of the pages' texts, and the WARC file that is kept in step with it.

    It holds no answers, so a run may go on with other thresholds or another model.
    """

    def __init__(self, options: FetchOptions, stack: ExitStack) -> None:
        self._path, self._rendering = options.state, options.render
        self._archive: BinaryIO | None = None
        with self._writing():
            self._base = stack.enter_context(
                closing(sqlite3.connect(self._path or ":memory:", 0, check_same_thread=False))
            )
            self._prepare()
            if options.save_warc:
                self._open_archive(Path(options.save_warc), stack)

    def find(self, given: str | None) -> Visit | None:
        query = "SELECT visit FROM visits WHERE input = ? AND rendering = ?"
        if not self._path or not (
            row := self._base.execute(query, (given, self._rendering)).fetchone()
        ):
            return None
        url, status, texts, *rest = json.loads(zlib.decompress(row[0]))
        return Visit(url, status, PageText(*texts), *rest)

    def keep(self, given: str | None, visit: Visit, response: Response | None) -> None:
        """A failure is not kept, so the next run tries again."""
        with self._writing(), self._base:
            if self._archive and response:
                status = None if response.is_rendered else response.status
                record = record_of(
                    str(response.url),
                    parse_name(given).domain,
                    status,
                    response.headers,
                    response.body,
                )
                self._archive.write(gzip.compress(record, 1))
                self._archive.flush()
                self._note_size()
            if self._path and visit.texts and visit.error == visit.texts.error:
                packed = zlib.compress(json.dumps(visit).encode(), 1)
                self._base.execute(
                    "REPLACE INTO visits VALUES (?, ?, ?)", (given, self._rendering, packed)
                )

    def _prepare(self) -> None:
        self._base.execute("PRAGMA locking_mode = EXCLUSIVE")
        application, version, tables = self._base.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != _APPLICATION:
            raise InputError(f"{self._path} is not the state of a fetch. Choose another file.")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self._path} has format {version}, and this sitekind reads up to "
                f"{FORMAT_VERSION}. Upgrade sitekind."
            )
        self._base.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        self._base.executescript("BEGIN EXCLUSIVE; COMMIT;" if tables else _TABLES)

    def _open_archive(self, path: Path, stack: ExitStack) -> None:
        self._archive_name = str(path.resolve())
        query = "SELECT size FROM archives WHERE path = ?"
        known = self._base.execute(query, [self._archive_name]).fetchone()
        size = path.stat().st_size if path.exists() else 0
        if size and not known:
            raise OutputError(f"{path} exists, and is not of this run. Choose another name.")
        self._archive = stack.enter_context(path.open("ab"))
        with self._base:
            if not known or size < known[0]:  # the kept pages are not in it, and must be
                self._base.execute("DELETE FROM visits")
            self._archive.truncate(known[0] if known and size >= known[0] else 0)
            self._archive.seek(0, 2)
            self._note_size()

    def _note_size(self) -> None:
        assert self._archive is not None
        self._base.execute(
            "REPLACE INTO archives VALUES (?, ?)", (self._archive_name, self._archive.tell())
        )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            cause = "another run is using it" if "locked" in str(error) else error
            raise OutputError(f"Cannot keep the state in {self._path}: {cause}.") from error
        except OSError as error:
            raise OutputError(f"Cannot write the WARC file: {error.strerror}.") from error
