"""The `attention` family on test splits. It trains on every core, and predicts on one."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import sitekind
from benchmarks import peers
from benchmarks.commands import SITEKIND, measured
from benchmarks.report import data_folder, show
from benchmarks.sets import text_set
from sitekind.scoring.scores import score_tags

OPTIONS = {"text": "text", "model": "attention", "quiet": True}
_RATE = """
import benchmarks.one_core, sys, polars, sitekind
from benchmarks.report import rates
model, texts = sitekind.load(sys.argv[1]), polars.read_parquet(sys.argv[2])["text"].to_list()
print(rates([(model.predict, texts)], 5)[0])
"""


def ranking(truth: pl.Series, ranked: pl.Series) -> tuple[float, float]:
    """P@1 and R@5."""
    rows = pl.DataFrame({"truth": truth, "tags": ranked, "top_tags": ranked, "outlier": False})
    scores = score_tags(rows, 1)
    return scores.precision_at_1, scores.recall_at_5


def scores_of(model: sitekind.Classifier, test: pl.DataFrame, **options: object) -> list[float]:
    answers = model.predict(test, top_tags=5, **options)
    right = answers["best_guess"].eq_missing(test["label"]).mean()
    return [right, *ranking(test["tags"], answers["tags"])]


def show_sets(data: Path, folder: Path) -> None:
    rows = []
    for name in ("toronto_card_merchants", "nsi_brands", "stackexchange_titles"):
        table = text_set(data, name).select("text", "label", "tags", "split")
        table.write_parquet(path := folder / "table.parquet")
        columns = "--text text --label label --tags tags --model attention -q".split()
        seconds = measured(SITEKIND, "train", path, *columns, "-o", folder / "model")[0]
        rate = subprocess.check_output([sys.executable, "-c", _RATE, folder / "model", path])
        train, test = table.filter(split="train"), table.filter(split="test")
        svm = peers.tfidf_svm(train["text"], train["label"]).predict(test["text"])
        scores = scores_of(sitekind.load(folder / "model"), test)
        baseline = (svm == test["label"]).mean()
        rows.append([name, baseline, *scores, f"{seconds:.0f}", int(round(float(rate), -2))])
    show(["set", "SVM", "accuracy", "P@1", "R@5", "seconds to train", "texts a second"], rows)


def show_known_tags(model: sitekind.Classifier, test: pl.DataFrame) -> None:
    """Without being told, the model's ranking is scored with the known tags taken out of it."""
    rng, tags = np.random.default_rng(0), pl.col("tags")
    test = test.filter(tags.list.len() > 1)
    known = [rng.permutation(each)[: len(each) // 2].tolist() for each in test["tags"].to_list()]
    test = test.with_columns(known=pl.Series(known)).with_columns(tags.list.set_difference("known"))
    untold = model.predict(test, top_tags=10)
    left = [[t for t in a if t not in k][:5] for a, k in zip(untold["tags"], known, strict=True)]
    right = untold["best_guess"].eq_missing(test["label"]).mean()
    show(
        [f"{len(test):,} titles with two tags or more", "accuracy", "P@1", "R@5"],
        [
            ["the title", right, *ranking(test["tags"], pl.Series(left))],
            ["and half of its tags", *scores_of(model, test, known_tags="known")],
        ],
    )


def show_agreement(model: sitekind.Classifier, table: pl.DataFrame) -> None:
    """A tag contradicts a label if no train row has both."""
    test, joint = table.filter(split="test"), model.predict(table.filter(split="test"), top_tags=5)
    labels = sitekind.train(table, **OPTIONS | {"model": "ngram"}, label="label").predict(test)
    tags = sitekind.train(table, **OPTIONS, tags="tags").predict(test, top_tags=5)
    seen = table.filter(split="train").select("tags", best_guess="label").explode("tags")
    rows = []
    for name, answers in (("one model", joint), ("two models", labels.hstack([tags["tags"]]))):
        pairs = answers.select("best_guess", "tags").explode("tags").drop_nulls()
        rows.append([name, len(pairs.join(seen, seen.columns, "anti")) / len(pairs)])
    show(["stackexchange_titles", "top five tags that contradict the label"], rows)


def main() -> None:
    data = data_folder(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        show_sets(data, Path(scratch))
        model = sitekind.load(Path(scratch, "model"))
    table = text_set(data, "stackexchange_titles")
    show_known_tags(model, table.filter(split="test"))
    show_agreement(model, table)


if __name__ == "__main__":
    main()
