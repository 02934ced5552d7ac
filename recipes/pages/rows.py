"""The real pages: which may be learned from, and the views of them that are."""

import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from recipes.names import labels
from sitekind.pages.extract import LENGTHS, extract

FIELDS = list(LENGTHS)
LABELS = ["status", "topic", "subtopic", "kind", "risks"]
STATUSES = ["live", "parked", "unavailable", "blocked", "empty"]
KINDS = "org shop news blog forum social reference directory streaming downloads tool".split()

_BANDS, _BAND_ROWS = 8, 4  # texts that share 70% of their word triples match nine times in ten


def saved_pages(data: Path, name: str) -> Iterator[tuple[str, bytes]]:
    """The file names and bytes in one of the archives under html/."""
    with tarfile.open(data / f"html/{name}.tar.xz") as archive:
        for member in archive:
            if file := archive.extractfile(member):
                yield member.name.removeprefix("./"), file.read()


def listed_pages(data: Path, sites: pl.DataFrame) -> pl.DataFrame:
    """Every row of pages.parquet, with its subtopic where a directory gives one."""
    pages = pl.read_parquet(data / "pages.parquet").with_row_index("page")
    pages = pages.with_columns(
        pl.col("title", "description", "text").fill_null(""), outline=pl.lit("")
    )
    paths = pages.select("topic", category=pl.col("source_labels").list.first().fill_null(""))
    by_path = labels.label(paths.with_columns(pl.col("topic").fill_null("")))
    listed = sites.drop_nulls("subtopic").unique(
        ["domain", "topic"], keep="first", maintain_order=True
    )
    by_name = pages.join(listed, ["domain", "topic"], "left", maintain_order="left")
    from_directory = pl.col("source").str.starts_with("dmoz") & pl.col("topic").is_not_null()
    return pages.with_columns(
        subtopic=pl.when(from_directory).then(by_path["subtopic"]).fill_null(by_name["subtopic"])
    )


def templates(pages: pl.DataFrame) -> pl.Series:
    """For each page, MinHash keys of which a near-duplicate has at least one too."""
    seeds = np.random.default_rng(0).integers(1, 2**63, _BANDS * _BAND_ROWS, dtype=np.uint64) | 1
    keys = []
    for domain, *texts in pages.select("domain", "title", "description", "text").iter_rows():
        text = " ".join(texts)[:1_500].lower().replace(domain or "\0", "")
        words = re.findall(r"[^\W\d]+", text)
        triples = {" ".join(words[at : at + 3]) for at in range(max(1, len(words) - 2))}
        hashes = np.array([zlib.crc32(each.encode()) + 1 for each in triples], np.uint64)
        keys.append((hashes[:, None] * seeds).min(0).reshape(_BANDS, -1).sum(1))
    return pl.Series("template", np.array(keys)).arr.to_list()


def repeats(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """Which rows are a near-duplicate of one of the others. Both tables have `template`."""
    taken = others["template"].explode().unique().implode()
    return rows["template"].list.eval(pl.element().is_in(taken)).list.any()


def apart_from(rows: pl.DataFrame, held_out: pl.DataFrame) -> pl.DataFrame:
    """The rows, less any that could teach the topic or kind of a held-out page by its template.

    Dead pages stay. They teach only their status, and a model must know the stock ones.
    """
    return rows.filter(~repeats(rows, held_out) | (pl.col("status").fill_null("live") != "live"))


def training_pages(data: Path, pages: pl.DataFrame) -> pl.DataFrame:
    """Train pages, each `view` once: as `listed`, and as sitekind reads its saved `html`."""
    train = apart_from(pages.filter(split="train"), pages.filter(pl.col("split") != "train"))
    # A template counts only a few times, however many sites use it.
    train = train.filter(pl.int_range(pl.len()).over(pl.col("template").list.first()) < 3)
    parts = [train.with_columns(view=pl.lit("listed"))]
    for archive, source in (("homepages-2023", "companies"), ("homepages-2013", "dmoz-2013")):
        own = train.filter(source=source).drop(FIELDS)
        wanted = set(own["domain"])
        read = [
            (domain, *extract(html, url=f"http://{domain}/")[:4])
            for name, html in saved_pages(data, archive)
            if (domain := name.removesuffix(".html")) in wanted
        ]
        read = pl.DataFrame(read, ["domain", *FIELDS], orient="row")
        parts.append(
            own.join(read, "domain", maintain_order="left").with_columns(view=pl.lit("html"))
        )
    return pl.concat(parts, how="diagonal").select(
        "page", "domain", "view", "lang", "labelled_by", *FIELDS, *LABELS
    )


def with_added_labels(views: pl.DataFrame, file: str = "labels.txt") -> pl.DataFrame:
    """The labels of a file here, in place of those that the views' pages had."""
    lines = Path(__file__).with_name(file).read_text(encoding="utf-8").splitlines()
    rows = [
        (int(page), *(None if label == "-" else label for label in cells[:3]))
        for cells in (line.split() for line in lines if not line.startswith("#"))
        for page in cells[3:]
    ]
    schema = {"page": pl.UInt32} | dict.fromkeys(("status", "topic", "risks"), pl.String)
    added = pl.DataFrame(rows, schema, orient="row").with_columns(
        pl.col("risks").str.split(",").fill_null([]),
        labelled_by=pl.lit("model"),
    )
    updated = views.update(added, "page", include_nulls=True)
    return updated.with_columns(
        subtopic=pl.when(pl.col("topic") == views["topic"]).then("subtopic")
    )


def with_a_status(train: pl.DataFrame) -> pl.DataFrame:
    """The train pages whose status is known, and the written ones."""
    real = with_added_labels(with_added_labels(train), "status_labels.txt").drop_nulls("status")
    written = pl.read_csv(
        Path(__file__).with_name("short_pages.tsv"),
        separator="\t",
        comment_prefix="#",
        quote_char=None,
        has_header=False,
        new_columns=["status", "title", "text"],
    )
    names = real["domain"].sample(len(written), seed=0)
    texts = pl.col("title", "text").fill_null("").str.split("NAME").list.join(pl.lit(names))
    pages = pl.concat([real, written.with_columns(texts)], how="diagonal")
    return pages.select("status", pl.col(FIELDS).fill_null(""))


def excerpts(pages: pl.DataFrame) -> pl.DataFrame:
    """More views, for the teacher to label: each page's head alone, and stretches of its text."""
    whole = pages.filter(pl.col("status").fill_null("live") == "live", view="listed")
    length, blank = pl.col("text").str.len_chars(), pl.lit("")
    parts = [
        whole.filter(length > 0, pl.col("description") != "").with_columns(
            text=blank, view=pl.lit("head")
        )
    ]
    for start in (0, 700, 1_400, 2_400, 3_600):
        stretch = pl.col("text").str.slice(start, 900).str.replace(r"^\S*\s" if start else "^", "")
        part = whole.filter(length > start + 400)
        parts.append(
            part.with_columns(title=blank, description=blank, text=stretch, view=pl.lit("stretch"))
        )
    return pl.concat(parts)
