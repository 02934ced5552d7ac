"""The models that sitekind is measured against."""

import pickle
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fasttext
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import sitekind


@dataclass(frozen=True)
class Contender:
    run: Callable[[list[str]], Any]
    """The call that is timed."""
    guesses: Callable[[Any], Sequence[str | None]]
    """The best guesses in what it returns."""
    size: int

    def predict(self, texts: pl.Series) -> pl.Series:
        return pl.Series(self.guesses(self.run(texts.to_list())), dtype=pl.String)


def tfidf_features() -> Any:
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2),
    )


def tfidf_svm(texts: pl.Series, labels: pl.Series) -> Contender:
    model = make_pipeline(tfidf_features(), LinearSVC(C=0.3, random_state=0))
    model.fit(texts.to_list(), labels.to_list())
    return Contender(model.predict, lambda found: found.tolist(), len(pickle.dumps(model)))


def fast_text(texts: pl.Series, labels: pl.Series, **options: Any) -> Contender:
    """The texts must be one line each."""
    lines = "__label__" + labels.str.replace_all(" ", "~") + " " + texts
    with tempfile.TemporaryDirectory() as scratch:
        text, saved = Path(scratch, "train.txt"), Path(scratch, "model.bin")
        text.write_text("\n".join(lines.sample(fraction=1, shuffle=True, seed=0)))
        model = fasttext.train_supervised(str(text), thread=1, verbose=0, **options)
        model.save_model(str(saved))
        size = saved.stat().st_size

    def guesses(found: Any) -> list[str | None]:
        return [
            each[0].removeprefix("__label__").replace("~", " ") if each else None
            for each in found[0]
        ]

    return Contender(model.predict, guesses, size)


def ours(model: sitekind.Classifier) -> Contender:
    size = sum(map(len, model.model.files.values()))
    return Contender(model.predict, lambda found: found["best_guess"], size)
