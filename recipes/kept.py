"""What the recipes share: their command line, and stages that are kept on disk."""

import argparse
import logging
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeVar

import polars as pl
import torch

from sitekind.atomic import replacing

T = TypeVar("T")
log = logging.getLogger(__name__)


def arguments_of(recipe: str, description: str | None, shipped: Path) -> argparse.Namespace:
    """`data`, `output` and `work`. Progress is shown from here on."""
    parser = argparse.ArgumentParser(prog=f"scripts/build {recipe}", description=description)
    parser.add_argument("data", type=Path, help="the folder with names.parquet and the rest")
    parser.add_argument("-o", "--output", type=Path, default=shipped)
    parser.add_argument(
        "--work",
        type=Path,
        default=Path("build", recipe),
        help="where finished stages are kept; empty it when the data or the recipe changes",
    )
    arguments = parser.parse_args()
    if not (arguments.data / "names.parquet").exists():
        parser.error(f"{arguments.data} has no names.parquet")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    for package in ("recipes", "sitekind"):
        logging.getLogger(package).setLevel(logging.INFO)
    return arguments


class Kept:
    """Makes each stage once, so that a stopped run goes on where it was."""

    def __init__(self, data: Path, work: Path) -> None:
        self._data = data
        self._work = work
        work.mkdir(parents=True, exist_ok=True)

    def _table(self, name: str, make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        return pl.read_parquet(self._kept(f"{name}.parquet", lambda to: make().write_parquet(to)))

    def _tensors(self, name: str, make: Callable[[], T]) -> T:
        return torch.load(self._kept(f"{name}.pt", lambda to: torch.save(make(), to)))

    def _kept(self, name: str, write: Callable[[BinaryIO], None]) -> Path:
        path = self._work / name
        if not path.exists():
            log.info("making %s", name)
            with replacing(path) as file:
                write(file)
        return path
