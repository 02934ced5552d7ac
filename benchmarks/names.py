"""The name model beside fastText and the `cnn` family, on the test split and on one core."""

import benchmarks.one_core  # noqa: F401  # isort: skip

import polars as pl

import sitekind
from benchmarks import peers
from benchmarks.report import data_folder, rates, show, timed
from sitekind import metrics
from sitekind.names.classifier import SHIPPED_MODEL

PRECISION = 0.89
ROUNDS = 9
FASTTEXT = {"dim": 48, "minn": 3, "maxn": 7, "epoch": 2, "lr": 0.8, "minCount": 3}
FASTTEXT_INPUT = pl.col("domain").str.replace(".", " .", literal=True)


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


def show_speeds(peer: peers.Contender, cnn: peers.Contender, test: pl.DataFrame) -> None:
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
        given = column.to_list()
        jobs = [(peer.run, ready[: len(given)]), (cnn.run, given), (sitekind.classify_names, given)]
        speeds = rates(jobs, ROUNDS)
        rows.append((title, *map(round, speeds), f"{speeds[-1] / speeds[0]:.1f}x"))
    show(["names a second, one core", "fastText", "`cnn`", "sitekind", "ratio"], rows)


def main() -> None:
    names = pl.read_parquet(data_folder(__doc__) / "names.parquet")
    test = names.filter(split="test")
    train = names.filter(split="train")
    peer = peers.fast_text(train.select(FASTTEXT_INPUT).to_series(), train["topic"], **FASTTEXT)
    found = peer.run(test.select(FASTTEXT_INPUT).to_series().to_list())
    trained, took = timed(
        sitekind.train, names, domain="domain", label="topic", model="cnn", quiet=True
    )
    cnn = peers.ours(trained)
    ours = sitekind.classify_names(test["domain"])
    test = test.with_columns(
        *ours.select("best_guess", "confidence", answer="topic"),
        *cnn.run(test["domain"]).select(cnn="best_guess", cnn_confidence="confidence"),
        peer=pl.Series(peer.guesses(found)),
        peer_confidence=pl.Series([float(each[0]) for each in found[1]]),
    )

    answers = [("peer", "peer_confidence"), ("cnn", "cnn_confidence"), ("best_guess", "confidence")]
    figures = [quality(test, *each) for each in answers]
    rows = [(title, *(each[title] for each in figures)) for title in figures[0]]
    size = sum(path.stat().st_size for path in SHIPPED_MODEL.iterdir())
    rows.append(("size", *(f"{each / 1e6:.1f} MB" for each in (peer.size, cnn.size, size))))
    show([f"{len(test):,} test names", "fastText", "`cnn`", "sitekind"], rows)
    print(f"`cnn` trained in {took:.0f} s.\n")
    show_speeds(peer, cnn, test)
    show_groups(test, pl.lit("all").alias("names from"), 1)
    show_groups(test, pl.col("source"), 20)
    show_groups(test, pl.col("domain").str.extract(r"(\..*)").alias("suffix"), 16)
    topics = by_topic(test, "best_guess").sort("f1")
    show(topics.columns, topics.rows())


if __name__ == "__main__":
    main()
