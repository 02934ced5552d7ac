"""The teacher: a fine-tuned English encoder, whose answers on every view the student copies."""

import numpy as np
import polars as pl
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

import sitekind
from recipes.names.teacher import TOPICS
from recipes.pages.rows import KINDS, STATUSES
from sitekind.model.inputs import Inputs
from sitekind.model.spec import Field
from sitekind.training.batches import indices, mixed_batches
from sitekind.training.descent import descend
from sitekind.training.network import autocast, repeatable
from sitekind.training.pretrained import Encoder

QUESTIONS = {"topic": TOPICS, "kind": KINDS, "status": STATUSES}
WIDTHS = [len(labels) for labels in QUESTIONS.values()]

_TOKENS = Field("tokens", "tokens", 320)
_GAIN = 6  # the new layers learn at the encoder's slow rate, so their inputs are made larger
_DIRECTORY_WEIGHT = 0.4  # their labels are older and noisier than the others


class Teacher(nn.Module):
    def __init__(self, encoder: str) -> None:
        super().__init__()
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.encoder = Encoder(encoder)
        self.encoder.tokenizer.enable_truncation(_TOKENS.max_length)
        self.encoder.model.get_input_embeddings().requires_grad_(False)
        self.answers = nn.Linear(self.encoder.width, sum(WIDTHS))
        # What sets a directory's topics apart goes here, and is left out of the answers.
        self.directory = nn.Linear(self.encoder.width, len(TOPICS))
        for weight in (*self.answers.parameters(), *self.directory.parameters()):
            nn.init.zeros_(weight)
        self.to(self.device)

    def fit(self, views: pl.DataFrame, epochs: int = 3) -> None:
        """Learn from labelled views."""
        tokens = self._tokens(views)
        truths = [
            indices(views[name], labels).to(self.device) for name, labels in QUESTIONS.items()
        ]
        listed = (views["labelled_by"] == "directory").to_torch().to(self.device).float()

        def loss_of(rows: Tensor) -> Tensor:
            features = self._features(tokens[rows.numpy()])
            topic, *others = self.answers(features).split(WIDTHS, 1)
            topic = topic + self.directory(features) * listed[rows, None] * 0.5
            losses = [
                cross_entropy(logits, truth[rows], reduction="none", label_smoothing=0.02)
                for logits, truth in zip((topic, *others), truths, strict=True)
            ]
            weights = 1 - (1 - _DIRECTORY_WEIGHT) * listed[rows]
            return (losses[0] * weights + 0.7 * losses[1] + 0.5 * losses[2]).sum()

        batches = mixed_batches(torch.tensor(tokens.lengths.astype(int)), 48, epochs)
        descend(self, loss_of, batches, learning_rate=5e-5, weight_decay=0.01)

    @torch.no_grad()
    def logits(self, views: pl.DataFrame) -> Tensor:
        """Those of all the questions, side by side."""
        tokens = self._tokens(views)
        logits = torch.zeros(len(views), self.answers.out_features, device=self.device)
        for rows in torch.tensor(tokens.lengths.astype(int)).argsort(stable=True).split(256):
            logits[rows] = self.answers(self._features(tokens[rows.numpy()]))
        return logits.cpu()

    def _features(self, feed: dict[str, np.ndarray]) -> Tensor:
        with autocast(self.device):
            return (
                self.encoder(torch.from_numpy(feed[_TOKENS.name]).to(self.device)).float() * _GAIN
            )

    def _tokens(self, views: pl.DataFrame):
        parts = (
            pl.col(name).str.head(most)
            for name, most in (("title", 200), ("description", 400), ("text", 1_600))
        )
        texts = views.select(pl.concat_str(parts, separator=" | ").alias(_TOKENS.name))
        return Inputs([_TOKENS], self.encoder.tokenizer.to_str().encode()).encode(texts)


def teach_by_ngrams(views: pl.DataFrame) -> Tensor:
    """As `teach`, from linear models of words and n-grams, which make other mistakes."""
    texts = views.select(
        text=pl.concat_str("title", "description", pl.col("text").str.head(1_600), separator=" | ")
    )
    rows = texts.hstack(views.select(*QUESTIONS)).filter(
        views["to_learn"] & (views["view"] == "listed") & (views["labelled_by"] != "directory")
    )
    rows = rows.with_columns(
        split=pl.when(pl.int_range(pl.len()) % 20 == 0)
        .then(pl.lit("val"))
        .otherwise(pl.lit("train"))
    )
    parts = []
    for name, labels in QUESTIONS.items():
        model = sitekind.train(
            rows, text="text", label=name, model="ngram", ngram_sizes=[4, 5], min_class_rows=1
        )
        parts.append(
            np.nan_to_num(model.predict_proba(texts), nan=1)[
                :, [model.labels.index(each) for each in labels]
            ]
        )
    return torch.from_numpy(np.log(np.hstack(parts) + 1e-5)).half()


def teach_kinds(views: pl.DataFrame, encoders: Tensor) -> Tensor:
    """Better logits for the kinds, on which the encoders say `org` too readily.

    They are the mean of a regression on all the encoders' logits, and of an SVM on words.
    """
    known = (
        views["to_learn"] & (views["view"] == "listed") & views["kind"].is_not_null()
    ).to_numpy()
    kinds = indices(views["kind"], KINDS).numpy()[known]
    regression = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1_000))
    stacked = regression.fit(encoders.numpy()[known], kinds).predict_log_proba(encoders.numpy())
    texts = views.select(
        pl.concat_str("title", "description", pl.col("text").str.head(2_000), separator=" ")
    ).to_series()
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    svm = make_pipeline(words, LinearSVC(class_weight="balanced", random_state=0))
    margins = svm.fit(texts.filter(known).to_list(), kinds).decision_function(texts.to_list())
    return torch.from_numpy(0.6 * stacked + 2.2 * margins).float()


def teach(encoder: str, views: pl.DataFrame, seed: int) -> Tensor:
    """The logits for all the views, of a teacher fitted on those marked `to_learn`."""
    with repeatable(seed):
        teacher = Teacher(encoder)
        teacher.fit(views.filter("to_learn"))
        return teacher.logits(views).half()
