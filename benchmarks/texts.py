"""The default model beside TF-IDF with an SVM and fastText, on test splits and one core."""

import benchmarks.one_core  # noqa: F401  # isort: skip

from pathlib import Path

import polars as pl
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import sitekind
from benchmarks import peers
from benchmarks.report import data_folder, rates, show, timed
from benchmarks.sets import text_set

SETS = [
    *"mr subj trec sst2 davidson_offensive youtube_spam stackexchange_titles".split(),
    *"toronto_card_merchants nsi_brands yc_companies tweet_rationales clothing_reviews".split(),
    *"sib200/en sib200/cs sib200/sk".split(),
]
TIMED_ROWS = 3_000
FASTTEXT_FOR_TEXTS = {"wordNgrams": 2, "epoch": 25, "lr": 0.5, "dim": 50, "bucket": 500_000}


def for_fasttext(texts: pl.Series) -> pl.Series:
    """As its tutorial prepares them. This is left off its clock."""
    return texts.str.to_lowercase().str.replace_all(r"[^\w\s]", " $0 ").str.replace_all(r"\s+", " ")


def compare(table: pl.DataFrame) -> list[list[object]]:
    """For each contender its accuracy, macro-F1, seconds to train, texts a second and megabytes."""
    table = table.filter(pl.col("text").str.strip_chars() != "")
    train, test = table.filter(split="train"), table.filter(split="test")
    trained = [
        timed(peers.tfidf_svm, train["text"], train["label"]),
        timed(peers.fast_text, for_fasttext(train["text"]), train["label"], **FASTTEXT_FOR_TEXTS),
        timed(lambda: peers.ours(sitekind.train(table, text="text", label="label", quiet=True))),
    ]
    forms = [pl.Series.clone, for_fasttext, pl.Series.clone]
    # Rows that no model trained on, repeated where they are few.
    sample = table.filter(pl.col("split") != "train")["text"].sample(
        TIMED_ROWS, with_replacement=True, seed=0
    )
    speeds = rates(
        [
            (each.run, form(sample).to_list())
            for (each, _), form in zip(trained, forms, strict=True)
        ],
        5,
    )
    rows = []
    for (each, took), form, speed in zip(trained, forms, speeds, strict=True):
        guesses = each.predict(form(test["text"])).fill_null("")
        f1 = f1_score(
            test["label"],
            guesses,
            labels=sorted({*test["label"], *guesses} - {""}),
            average="macro",
        )
        rows.append(
            [
                f"{(guesses == test['label']).mean():.3f}",
                f"{f1:.3f}",
                f"{took:.1f}",
                f"{speed / 1e3:.0f}",
                f"{each.size / 1e6:.0f}",
            ]
        )
    return rows


def show_tags(data: Path) -> None:
    table = text_set(data, "stackoverflow_tags")
    train, test = table.filter(split="train"), table.filter(split="test")
    matrix = MultiLabelBinarizer().fit(table["tags"].to_list()).transform
    features = peers.tfidf_features().fit(train["text"].to_list())
    svm = OneVsRestClassifier(LinearSVC(C=0.3, random_state=0))
    svm.fit(features.transform(train["text"].to_list()), matrix(train["tags"].to_list()))
    given = {"TF-IDF + SVM": svm.predict(features.transform(test["text"].to_list()))}
    for family in ("ngram", "forest"):
        model = sitekind.train(table, text="text", tags="tags", model=family, quiet=True)
        given[family] = matrix(model.predict(test)["tags"].to_list())
    truth = matrix(test["tags"].to_list())
    rows = [
        (name, *(f1_score(truth, each, average=mean) for mean in ("micro", "macro")))
        for name, each in given.items()
    ]
    show(["stackoverflow_tags", "micro-F1", "macro-F1"], rows)


def main() -> None:
    data, rows = data_folder(__doc__), []
    sitekind.train(
        text_set(data, "youtube_spam"), text="text", label="label", quiet=True
    )  # imports
    for name in SETS:
        table = text_set(data, name)
        figures = zip(*compare(table), strict=True)
        rows.append(
            [name, len(table.filter(split="test")), *(" / ".join(each) for each in figures)]
        )
    print("Each cell is TF-IDF + SVM / fastText / sitekind.\n")
    show(
        [
            "set",
            "test rows",
            "accuracy",
            "macro-F1",
            "seconds to train",
            "1,000 texts a second",
            "MB",
        ],
        rows,
    )
    show_tags(data)


if __name__ == "__main__":
    main()
