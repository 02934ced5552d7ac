"""Time and memory of one call, of a cold start and of ten million names from file to file."""

import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import sitekind
from benchmarks.report import data_folder, seconds, show

COMMAND = [str(Path(sys.executable).with_name("sitekind")), "names", "--quiet"]
ROWS = 10_000_000
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime)
"""


def write_inputs(names: pl.Series, folder: Path) -> None:
    """The same distinct names in each format. Later copies of a name begin with a letter more."""
    copies = [letter + names for letter in ["", *"abcdefghijklmnop"][: ROWS // len(names) + 2]]
    table = pl.concat(copies).unique(maintain_order=True).head(ROWS).to_frame("domain")
    table.write_csv(folder / "names.txt", include_header=False)
    records = [pl.col("domain") + f".\t3600\tin\tns\tns{n}.host.example." for n in (1, 2)]
    zone = table.select(pl.concat_list(records).explode())
    zone.write_csv(folder / "names.zone", include_header=False)
    table = table.with_row_index("id").with_columns(
        company="Smith, " + pl.col("domain").str.head(6)
    )
    table.write_csv(folder / "names.csv")
    table.write_parquet(folder / "names.parquet")
    table.write_ndjson(folder / "names.jsonl")


def file_to_file(source: Path, target: Path) -> tuple[str, ...]:
    zone = ["--zone"] * (source.suffix == ".zone")
    command = [sys.executable, "-c", _MEASURE, *COMMAND, *zone, "-i", source, "-o", target]
    printed: list[bytes] = []
    wall = seconds(lambda: printed.append(subprocess.check_output(command)))
    megabytes, busy = map(float, printed[0].split())
    target.unlink()
    title = f"{source.suffix} to {target.suffix}"
    return title, f"{wall:.1f}", f"{ROWS / wall:,.0f}", f"{busy / wall:.1f}", f"{megabytes:.0f}"


def main() -> None:
    names = pl.read_parquet(data_folder(__doc__) / "names.parquet")
    sample = names.filter(split="test")["domain"].sample(10_000, seed=0)
    sitekind.classify_name("example.com")
    calls = [seconds(partial(sitekind.classify_name, name)) for name in sample]
    starts = [seconds(partial(subprocess.check_output, [*COMMAND, name])) for name in sample[:20]]
    show(
        ["one name", "median", "95th percentile"],
        [
            (title, *(f"{statistics.quantiles(times, n=20)[at] * 1e3:.3g} ms" for at in (9, 18)))
            for title, times in (("`classify_name`", calls), ("the command, a new process", starts))
        ],
    )

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(names["domain"], folder)
        pairs = [
            ("txt", "csv"),
            ("csv", "csv"),
            ("parquet", "parquet"),
            ("jsonl", "jsonl"),
            ("zone", "parquet"),
        ]
        rows = [file_to_file(folder / f"names.{a}", folder / f"out.{b}") for a, b in pairs]
    show([f"{ROWS:,} names", "seconds", "names a second", "cores busy", "peak MB"], rows)


if __name__ == "__main__":
    main()
