"""Each family on the sets of Kim (2014), with columns as features, and taught by another."""

import benchmarks.one_core  # noqa: F401  # isort: skip

from pathlib import Path

import polars as pl

import sitekind
from benchmarks import peers
from benchmarks.report import data_folder, rates, show, timed
from benchmarks.sets import text_set

KIM = ["mr", "subj", "trec"]
RUNS = {
    "`ngram`": {"model": "ngram"},
    "`forest`": {"model": "forest"},
    "`cnn`, random vectors": {"model": "cnn"},
    "`cnn`, vectors from all-MiniLM-L6-v2": {
        "model": "cnn",
        "vectors": "sentence-transformers/all-MiniLM-L6-v2",
    },
    "`encoder`": {"model": "encoder"},
}
COLUMNS = ["age", "positive_feedback_count", "division", "department", "class"]
INPUTS = {
    "body": {"text": "text"},
    "title, body and columns": {"text": ["title", "text"], "feature": COLUMNS},
    "the same with `rating`": {"text": ["title", "text"], "feature": [*COLUMNS, "rating"]},
}


def accuracy(model: sitekind.Classifier, table: pl.DataFrame) -> float:
    test = table.filter(split="test")
    return float(model.predict(test)["best_guess"].eq_missing(test["label"]).mean())


def show_kim(data: Path) -> None:
    tables, rows = [text_set(data, name) for name in KIM], []
    for title, options in RUNS.items():
        runs = [
            timed(sitekind.train, each, text="text", label="label", quiet=True, **options)
            for each in tables
        ]
        scores = [accuracy(model, table) for (model, _), table in zip(runs, tables, strict=True)]
        first = peers.ours(runs[0][0])
        [speed] = rates(
            [(first.run, tables[0].filter(pl.col("split") != "train")["text"].to_list())], 3
        )
        rows.append(
            [title, *scores, round(runs[0][1]), int(round(speed, -2)), round(first.size / 1e6)]
        )
    show(["accuracy", *KIM, "seconds to train on mr", "texts a second", "MB"], rows)
    show_teaching(tables[0], runs[0][0], text_set(data, "subj")["text"])


def show_teaching(table: pl.DataFrame, teacher: sitekind.Classifier, unlabelled: pl.Series) -> None:
    """The student has a tenth of mr's labels, as if the teacher had come from elsewhere."""
    train = pl.col("split") == "train"
    few = table.filter(~train | (pl.int_range(pl.len()) % 10 == 0))
    runs = {
        "a tenth of the labels": (few, {}),
        "the same, with the encoder labelling the other train rows": (
            few,
            {"teacher": teacher, "unlabelled": table.filter(train)["text"]},
        ),
        "all the labels": (table, {}),
        "the same, with the encoder labelling subj's sentences too": (
            table,
            {"teacher": teacher, "unlabelled": unlabelled},
        ),
    }
    rows = [
        (
            title,
            accuracy(
                sitekind.train(each, text="text", label="label", model="ngram", quiet=True, **more),
                table,
            ),
        )
        for title, (each, more) in runs.items()
    ]
    show(["`ngram` on mr", "accuracy"], rows)


def show_columns(data: Path) -> None:
    table = text_set(data, "clothing_reviews").filter(pl.col("text") != "")
    rows = []
    for title, inputs in INPUTS.items():
        models = (
            sitekind.train(table, label="label", model=each, quiet=True, **inputs)
            for each in ("ngram", "cnn")
        )
        rows.append([title, *(accuracy(model, table) for model in models)])
    show(["clothing_reviews, accuracy", "`ngram`", "`cnn`"], rows)


if __name__ == "__main__":
    folder = data_folder(__doc__)
    show_columns(folder)
    show_kim(folder)
