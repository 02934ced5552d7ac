"""Time and memory of the commands on every core: a cold start, training, and file to file."""

import gzip
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.report import data_folder, show, timed
from benchmarks.sets import text_set
from recipes.pages.rows import saved_pages

SITEKIND = str(Path(sys.executable).with_name("sitekind"))
COMMAND = [SITEKIND, "names", "--quiet"]
ROWS = 10_000_000
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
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


def measured(*command: object) -> tuple[float, str, str]:
    """A command's seconds, its busy cores and its peak megabytes."""
    printed, wall = timed(subprocess.check_output, [sys.executable, "-c", _MEASURE, *command])
    megabytes, busy = map(float, printed.split())
    return wall, f"{busy / wall:.1f}", f"{megabytes:.0f}"


def file_to_file(source: Path, target: Path) -> tuple[str, ...]:
    zone = ["--zone"] * (source.suffix == ".zone")
    wall, *rest = measured(*COMMAND, *zone, "-i", source, "-o", target)
    target.unlink()
    return f"{source.suffix} to {target.suffix}", f"{wall:.1f}", f"{ROWS / wall:,.0f}", *rest


def show_names(data: Path, folder: Path) -> None:
    names = pl.read_parquet(data / "names.parquet")
    starts = [timed(subprocess.check_output, [*COMMAND, name])[1] for name in names["domain"][:21]]
    print(f"With one name, `names` takes {statistics.median(starts) * 1e3:.0f} ms.\n")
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


def show_texts(data: Path, folder: Path) -> None:
    """The default model through the command, from the start of its process to the end."""
    table, model, rows = folder / "table.csv", folder / "model", []
    runs = {
        "nsi_brands": ("label", 20_000),
        "stackoverflow_tags": ("tags", 20_000),
        "tweet_rationales": ("label", 20_000),
        "davidson_offensive": ("label", 2_000),
        "stackexchange_titles": ("label", 20_000),
    }
    for name, (target, count) in runs.items():
        some = text_set(data, name).sample(fraction=1, shuffle=True, seed=0).head(count)
        labels = pl.col(target).list.join("|") if target == "tags" else target
        some.select("text", labels).write_csv(table)
        figures = measured(
            SITEKIND, "train", table, "--text", "text", f"--{target}", target, "-qo", model
        )
        rows.append((f"`train` on {len(some):,} rows of {name}", *figures))
    texts = text_set(data, "stackoverflow_tags")["text"]
    for count in (100_000, 1_000_000):
        texts.sample(count, with_replacement=True, seed=0).to_frame().with_row_index().write_csv(
            table
        )
        figures = measured(SITEKIND, "predict", model, "-i", table, "-qo", folder / "out.csv")
        rows.append((f"`predict` on {count:,} titles, CSV to CSV", *figures))
    show(
        ["command", "seconds", "cores busy", "peak MB"],
        [(title, f"{wall:.1f}", *rest) for title, wall, *rest in rows],
    )


def show_pages(data: Path, folder: Path) -> None:
    """The homepages of 2023, five times over. Memory is that of the largest process."""
    saved, archive = folder / "saved", folder / "crawl.warc.gz"
    saved.mkdir()
    pages = list(saved_pages(data, "homepages-2023"))
    with archive.open("wb") as file:
        for name, html in pages:
            (saved / name).write_bytes(html)
            response = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + html
            headers = f"WARC-Type: response\r\nWARC-Target-URI: http://{name[:-5]}/\r\n"
            headers += f"Content-Length: {len(response)}\r\n"
            file.write(
                gzip.compress(f"WARC/1.1\r\n{headers}\r\n".encode() + response + b"\r\n\r\n", 1)
            )
    runs = {
        "one file": [saved / pages[0][0]],
        f"{5 * len(pages):,} files": [saved] * 5,
        "the same in WARC": [archive] * 5,
    }
    rows = []
    for title, paths in runs.items():
        wall, *rest = measured(SITEKIND, "pages", *paths, "-qo", folder / "out.csv")
        rows.append((title, f"{wall:.1f}", *rest))
    show(["`sitekind pages`", "seconds", "cores busy", "peak MB"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (show_pages, show_texts, show_names):
            part(data_folder(__doc__), Path(scratch))
