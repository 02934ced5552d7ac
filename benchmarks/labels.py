"""Finding planted label errors, and winning back what they cost. It uses every core."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.svm import LinearSVC

import sitekind
from benchmarks import peers
from benchmarks.commands import SITEKIND, measured
from benchmarks.report import data_folder, show
from benchmarks.sets import NOISES, text_set, twenty_classes, with_noise

OPTIONS = {"text": "text", "label": "label", "quiet": True}
# Choices were made on seeds 1 and 2.
PLANTINGS = [
    *(("Stack Overflow", NOISES[0], seed) for seed in (0, 3, 4)),
    *(("Stack Overflow", how, 0) for how in NOISES[1:]),
    *((name, NOISES[0], 0) for name in ("stackexchange_titles", "trec")),
]


def found_by_each(table: pl.DataFrame, folder: Path) -> list[object]:
    """The share of the planted errors among that many first rows."""
    is_planted = (table["label"] != table["truth"]).to_numpy()
    features = peers.tfidf_features().fit_transform(table["text"].to_list())
    labels, rows = (
        np.unique(table["label"].to_numpy(), return_inverse=True)[1],
        np.arange(len(table)),
    )
    with warnings.catch_warnings(action="ignore"):  # of classes with very few rows
        margins = cross_val_predict(LinearSVC(C=0.3), features, labels, method="decision_function")
        regression = LogisticRegression(C=3, solver="sag", tol=1e-2, random_state=0)
        probabilities = cross_val_predict(regression, features, labels, method="predict_proba")
    own = margins[rows, labels]
    margins[rows, labels] = -np.inf

    table.write_parquet(given := folder / "table.parquet")
    columns = "--text text --label label -q -o".split()
    seconds = measured(SITEKIND, "audit", given, *columns, folder / "audit.parquet")[0]
    orders = [
        (own - margins.max(1)).argsort(),
        get_label_quality_scores(labels, probabilities).argsort(),
        pl.read_parquet(folder / "audit.parquet")["row"].to_numpy() - 1,
    ]
    count = is_planted.sum()
    return [*(float(is_planted[order[:count]].sum() / count) for order in orders), f"{seconds:.0f}"]


def won_back(table: pl.DataFrame) -> list[object]:
    """The loop chooses its round on val, with true labels. The accuracies are on test."""
    train, val, test = (table.filter(split=each) for each in ("train", "val", "test"))
    if val.is_empty():
        train, val = train[500:], train[:500]
    clean, benchmark = train.select("text", "label"), val.select("text", "label")
    noisy = with_noise(clean, 0.3, seed=0).drop("truth")
    refined = sitekind.refine(noisy, benchmark=benchmark, unattended=True, rounds=2, **OPTIONS)
    tables = (each.with_columns(split=pl.lit("train")) for each in (clean, noisy))
    models = [sitekind.train(each, min_class_rows=1, **OPTIONS) for each in tables]
    best, worst, won = (
        model.predict(test)["best_guess"].eq_missing(test["label"]).mean()
        for model in (*models, refined.model)
    )
    changes = refined.changes.filter("kept").unique("row", keep="last")
    right = (changes["new_label"] == clean["label"][changes["row"] - 1]).mean()
    kept = refined.rounds.filter("kept")["round"].item()
    return [best, worst, won, f"{(won - worst) / (best - worst):.0%}", kept, len(changes), right]


def main() -> None:
    data = data_folder(__doc__)
    sets = {"Stack Overflow": twenty_classes(data)}
    sets |= {name: text_set(data, name) for name in ("stackexchange_titles", "trec")}
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            [name, how, seed, *found_by_each(noisy, Path(scratch))]
            for name, how, seed in PLANTINGS
            for noisy in [with_noise(sets[name].select("text", "label"), 0.1, seed, how)]
        ]
    show(
        ["10% wrong", "wrong labels are", "seed", "SVM's margin", "cleanlab", "`audit`", "seconds"],
        rows,
    )
    rows = [[name, *won_back(table)] for name, table in sets.items()]
    show(
        [
            "30% wrong",
            "true labels",
            "noisy labels",
            "after the loop",
            "won back",
            "round kept",
            "changes",
            "right",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
