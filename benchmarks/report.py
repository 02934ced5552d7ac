"""What the benchmarks share: their argument, their clock and their Markdown."""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with names.parquet")
    return Path(parser.parse_args().data)


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.3f}"
        return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)

    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(cell, row)), "|")
    print(flush=True)
