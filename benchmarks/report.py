"""What the benchmarks share: their argument, their clock and their Markdown."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with names.parquet")
    return Path(parser.parse_args().data)


def timed(job: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """What a call returns, and its seconds."""
    start = time.perf_counter()
    result = job(*arguments, **options)
    return result, time.perf_counter() - start


def rates(
    jobs: Sequence[tuple[Callable[[Any], object], Sequence[Any]]], rounds: int
) -> list[float]:
    """Items a second of each call on its items. They take turns, so that a busy moment hits all."""
    times = [[timed(job, items)[1] / len(items) for job, items in jobs] for _ in range(rounds)]
    return [1 / statistics.median(each) for each in zip(*times, strict=True)]


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.3f}"
        return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)

    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(cell, row)), "|")
    print(flush=True)
