"""Rebuild the shipped word splitter from a data folder."""

import argparse
import logging
from pathlib import Path

import torch

from recipes.splitter.training import train_splitter
from sitekind.atomic import replacing
from sitekind.domains.words import SHIPPED_SPLITTER

parser = argparse.ArgumentParser(prog="scripts/build splitter", description=__doc__)
parser.add_argument("data", type=Path, help="the folder with texts/ and listings.parquet")
parser.add_argument("-o", "--output", type=Path, default=SHIPPED_SPLITTER)
arguments = parser.parse_args()

logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
logging.getLogger("sitekind").setLevel(logging.INFO)
torch.set_num_threads(1)  # so that the result does not depend on the number of cores
with replacing(arguments.output) as file:
    file.write(train_splitter(arguments.data))
