"""Runs the walk-through in docs/labels.md, on SimpleGeo's listings."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.report import data_folder, timed

DOCS = Path(__file__).parent.parent / "docs"


def main() -> None:
    listings = pl.read_parquet(data_folder(__doc__) / "listings.parquet").filter(source="simplegeo")
    walk = (DOCS / "labels.md").read_text().partition("## Example")[2]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as folder:
        rows = listings.select("name", "domain", category=pl.col("source_labels").list.first())
        rows.write_parquet(Path(folder, "listings.parquet"))
        shutil.copy(DOCS / "examples/simplegeo-mapping.csv", folder)
        for command in re.findall(r"```sh\n(.*?)```", walk, re.S):
            print("$", command, flush=True)
            settings = {
                "shell": True,
                "check": True,
                "cwd": folder,
                "env": os.environ | {"PATH": path},
            }
            print(f"({timed(subprocess.run, command, **settings)[1]:.0f} s)\n")


if __name__ == "__main__":
    main()
