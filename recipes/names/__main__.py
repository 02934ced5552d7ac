"""Rebuild the shipped name model from a data folder."""

import argparse
import logging
from pathlib import Path

from recipes.names.stages import Stages
from sitekind.names.classifier import SHIPPED_MODEL

parser = argparse.ArgumentParser(prog="scripts/build names", description=__doc__)
parser.add_argument("data", type=Path, help="the folder with names.parquet and listings.parquet")
parser.add_argument("-o", "--output", type=Path, default=SHIPPED_MODEL)
parser.add_argument(
    "--work",
    type=Path,
    default=Path("build/names"),
    help="where finished stages are kept; empty it when the data or the recipe changes",
)
arguments = parser.parse_args()
if not (arguments.data / "names.parquet").exists():
    parser.error(f"{arguments.data} has no names.parquet")

logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
for package in ("recipes", "sitekind"):
    logging.getLogger(package).setLevel(logging.INFO)
Stages(arguments.data, arguments.work).student().save(arguments.output)
