"""A file of JSON lines that is only ever added to, and so survives a crash."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from sitekind.errors import InputError, OutputError


class Journal:
    """Its first line says what it holds, and in which format. A torn line is skipped."""

    def __init__(self, path: Path, kind: str, version: int) -> None:
        self.path = path
        self._header = {"sitekind": kind, "format_version": version}

    def entries(self) -> Iterator[dict[str, Any]]:
        """In order. There are none if there is no file."""
        try:
            with self.path.open("rb") as file:
                if first := file.readline(1_000):
                    self._check(_parsed(first))
                yield from (each for each in map(_parsed, file) if each and "sitekind" not in each)
        except FileNotFoundError:
            return
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error

    def add(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """They are on the disk when this returns."""
        try:
            with self.path.open("a+b") as file:
                start = json.dumps(self._header) + "\n"
                if size := file.tell():
                    file.seek(size - 1)
                    start = "" if file.read(1) == b"\n" else "\n"
                file.write((start + "".join(json.dumps(each) + "\n" for each in entries)).encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise OutputError(f"Cannot write {self.path}: {error.strerror}.") from error

    def _check(self, header: dict[str, Any]) -> None:
        kind, known = self._header.values()
        if header.get("sitekind") != kind:
            raise InputError(f"{self.path} is not a file of sitekind's {kind}. Choose another.")
        if (version := header.get("format_version")) != known:
            raise InputError(
                f"{self.path} has format {version}, and this sitekind reads {known}. "
                "Upgrade sitekind."
            )


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return entry if isinstance(entry, dict) else {}
