"""The name model beside fastText, on the test split and on one core."""

import os

# Before Polars is imported, which sizes its thread pool once.
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import fasttext
import polars as pl

import sitekind
from benchmarks.report import data_folder, seconds, show
from sitekind import metrics
from sitekind.names.classifier import SHIPPED_MODEL

PRECISION = 0.89
ROUNDS = 9
FASTTEXT_INPUT = pl.col("domain").str.replace(".", " .", literal=True)


def train_fasttext(train: pl.DataFrame) -> tuple[Any, int]:
    """The model and its size in bytes."""
    lines = train.sample(fraction=1, shuffle=True, seed=0).select(
        "__label__" + pl.col("topic") + " " + FASTTEXT_INPUT
    )
    with tempfile.TemporaryDirectory() as scratch:
        text, saved = Path(scratch, "train.txt"), Path(scratch, "model.bin")
        text.write_text("\n".join(lines.to_series()))
        model = fasttext.train_supervised(
            str(text), dim=48, minn=3, maxn=7, epoch=2, lr=0.8, minCount=3, thread=1, verbose=0
        )
        model.save_model(str(saved))
        return model, saved.stat().st_size


def quality(test: pl.DataFrame, guess: str, confidence: str) -> dict[str, float]:
    hits = test[guess].eq_missing(test["topic"])
    right, sure = hits.to_numpy(), test[confidence].fill_null(0).to_numpy()
    return {
        "accuracy of `best_guess`": right.mean(),
        "macro-F1": by_topic(test, guess)["f1"].to_numpy().mean(),
        "answered at 89% precision": metrics.coverage_at(PRECISION, sure, right),
        "accuracy on `readable` names": right[test["readable"].to_numpy()].mean(),
        "calibration error (ECE, 15 bins)": metrics.calibration_error(sure, right),
    }


def by_topic(test: pl.DataFrame, guess: str) -> pl.DataFrame:
    given = test.group_by(pl.col(guess).alias("topic")).len("given")
    counts = test.group_by("topic").agg(
        names=pl.len(), hits=(pl.col(guess) == pl.col("topic")).sum()
    )
    return counts.join(given, on="topic", how="left").select(
        "topic",
        "names",
        precision=pl.col("hits") / pl.col("given"),
        recall=pl.col("hits") / pl.col("names"),
        f1=2 * pl.col("hits") / (pl.col("names") + pl.col("given").fill_null(0)),
    )


def show_groups(test: pl.DataFrame, group: pl.Expr, most: int) -> None:
    table = test.group_by(group).agg(
        pl.len().alias("names"),
        pl.col("peer").eq_missing(pl.col("topic")).mean().alias("fastText"),
        pl.col("best_guess").eq_missing(pl.col("topic")).mean().alias("sitekind"),
        pl.col("answer").is_not_null().mean().alias("answered"),
        (pl.col("answer") == pl.col("topic")).mean().alias("of which right"),
    )
    show(table.columns, table.sort("names", descending=True).head(most).rows())


def show_speeds(peer: Any, test: pl.DataFrame) -> None:
    """fastText gets its input ready-made every time. sitekind's clock includes the parsing."""
    ready = test.select(FASTTEXT_INPUT).to_series().to_list()
    inputs = {
        "all test names": test["domain"],
        "the same as URLs": "https://www." + test["domain"].str.to_titlecase() + "/index.html",
        "1,000 names": test["domain"].sample(1000, seed=0),
        "100 names": test["domain"].sample(100, seed=0),
    }
    rows = []
    for title, column in inputs.items():
        jobs = [
            partial(peer.predict, ready[: len(column)]),
            partial(sitekind.classify_names, column.to_list()),
        ]
        # Turn and turn about, so that a busy moment hits both.
        rounds = [[seconds(job) for job in jobs] for _ in range(ROUNDS)]
        theirs, ours = (len(column) / statistics.median(each) for each in zip(*rounds, strict=True))
        rows.append((title, round(theirs), round(ours), f"{ours / theirs:.1f}x"))
    show(["names a second, one core", "fastText", "sitekind", "ratio"], rows)


def main() -> None:
    names = pl.read_parquet(data_folder(__doc__) / "names.parquet")
    test = names.filter(split="test")
    peer, peer_size = train_fasttext(names.filter(split="train"))
    labels, probabilities = peer.predict(test.select(FASTTEXT_INPUT).to_series().to_list())
    ours = sitekind.classify_names(test["domain"])
    test = test.with_columns(
        *ours.select("best_guess", "confidence", answer="topic"),
        peer=pl.Series([label[0].removeprefix("__label__") for label in labels]),
        peer_confidence=pl.Series([float(each[0]) for each in probabilities]),
    )

    theirs, mine = (
        quality(test, "peer", "peer_confidence"),
        quality(test, "best_guess", "confidence"),
    )
    size = sum(path.stat().st_size for path in SHIPPED_MODEL.iterdir())
    rows = [(title, theirs[title], mine[title]) for title in mine]
    sizes = ("size", f"{peer_size / 1e6:.0f} MB", f"{size / 1e6:.1f} MB")
    show([f"{len(test):,} test names", "fastText", "sitekind"], [*rows, sizes])
    show_speeds(peer, test)
    show_groups(test, pl.lit("all").alias("names from"), 1)
    show_groups(test, pl.col("source"), 20)
    show_groups(test, pl.col("domain").str.extract(r"(\..*)").alias("suffix"), 16)
    topics = by_topic(test, "best_guess").sort("f1")
    show(topics.columns, topics.rows())


if __name__ == "__main__":
    main()
