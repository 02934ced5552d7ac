"""The unattended loop on the shipped models' training data, with an `ngram` model scored on val."""

import polars as pl

import sitekind
from benchmarks.report import data_folder, show

NAMES = 50_000
OPTIONS = {"label": "topic", "unattended": True, "rounds": 1, "folds": 2, "quiet": True}


def main() -> None:
    data = data_folder(__doc__)
    names = pl.read_parquet(data / "names.parquet")
    pages = pl.read_parquet(data / "pages.parquet").drop_nulls("topic")
    text = pl.concat_str("title", "description", "text", separator=" ", ignore_nulls=True)
    pages = pages.with_columns(text=text.str.head(300))
    jobs = {
        f"{NAMES:,} names": (
            names.filter(split="train").sample(NAMES, seed=0),
            names.filter(split="val").sample(20_000, seed=0),
            {"domain": "domain"},
        ),
        "pages with a topic": (
            pages.filter(split="train"),
            pages.filter(split="val", labelled_by="model"),
            {"text": "text"},
        ),
    }
    rows = []
    for title, (train, val, columns) in jobs.items():
        rounds = sitekind.refine(train, benchmark=val, **columns, **OPTIONS).rounds
        rows.append([title, rounds["changed"].sum(), *rounds["accuracy"]])
    show(["training data", "labels changed", "accuracy on val before", "after"], rows)


if __name__ == "__main__":
    main()
