"""Batches set aside on disk, for the formats that need a second pass."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl


class Spool:
    """Takes batches, and gives them back in order."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: list[Path] = []

    def add(self, batch: pl.DataFrame) -> None:
        self._parts.append(self._folder / f"{len(self._parts)}.arrow")
        batch.write_ipc(self._parts[-1], compression="lz4")

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (pl.read_ipc(part.read_bytes()) for part in self._parts)
