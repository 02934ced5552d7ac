"""Parquet files, alone or as a folder or pattern of them."""

import glob
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from sitekind.errors import InputError

BATCH_ROWS = 50_000
# Slices hold memory down, where a streaming scan reads ahead as far as it can.
_PART_ROWS, _PART_BYTES, _SAMPLE_ROWS = 10 * BATCH_ROWS, 32 << 20, 200
_FAULTS = (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException)  # damage can cause any


class Part(NamedTuple):
    """Some rows of a file."""

    path: Path
    start: int
    rows: int

    def batches(self) -> Iterator[pl.DataFrame]:
        """At least one."""
        try:
            table = pl.scan_parquet(self.path, glob=False).slice(self.start, self.rows).collect()
        except _FAULTS as error:
            raise InputError(f"Cannot read {self.path}: {error}.") from error
        return table.iter_slices(BATCH_ROWS) if len(table) else iter([table])


def rows_that_fit(count: int, size: float, most: int) -> int:
    """How many rows to hold at once, if `count` take `size` bytes. Of whole pages it is few."""
    return min(most, 1 + int(_PART_BYTES * count / max(1, size)))


def is_several(path: str | Path) -> bool:
    """Whether it is a folder, or a pattern such as `zone/*.parquet`."""
    return Path(path).is_dir() or (not Path(path).exists() and "*" in str(path))


def is_parquet(path: str | Path) -> bool:
    return is_several(path) or Path(path).suffix.lower() == ".parquet"


def parquet_files(path: str | Path) -> list[Path]:
    if not is_several(path):
        return [Path(path)]
    pattern = f"{glob.escape(str(path))}/**/*.parquet" if Path(path).is_dir() else str(path)
    if not (found := sorted(map(Path, glob.glob(pattern, recursive=True)))):  # noqa: PTH207
        raise InputError(f"Cannot read {path}: it is not a file, and holds no Parquet files.")
    return [each for each in found if each.is_file()]


def parquet_parts(paths: Iterable[str | Path], rows: int | None = None) -> Iterator[Part]:
    """In order of name. The files must have the same columns."""
    first = None
    for file in (each for path in paths for each in parquet_files(path)):
        try:
            scan = pl.scan_parquet(file.resolve(), glob=False)
            count = scan.select(pl.len()).collect().item()
            sample = scan.head(_SAMPLE_ROWS).collect()
        except _FAULTS as error:
            raise InputError(f"Cannot read {file}: {error}.") from error
        if sample.schema != (first := first or (file, sample.schema))[1]:
            raise InputError(f"{file} has other columns than {first[0]}. Run them apart.")
        step = rows_that_fit(len(sample), sample.estimated_size(), rows or _PART_ROWS)
        yield from (Part(file.resolve(), start, step) for start in range(0, max(1, count), step))
