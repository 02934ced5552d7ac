"""The teacher: a fine-tuned English encoder, whose answers on every view the student copies."""

import numpy as np
import polars as pl
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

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
_SHARES = {"topic": (0.75, 1.4), "kind": (0.55, 2.2), "status": (0.6, 1.8)}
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


def stacked(views: pl.DataFrame, encoders: Tensor) -> Tensor:
    """Better logits, from a regression on the encoders' and an SVM on words.

    Both learn from the model-labelled pages, of which the encoders have seen under half.
    """
    texts = views.select(
        pl.concat_str(
            "title", "title", "description", pl.col("text").str.head(1_500), separator=" "
        )
    ).to_series()
    known = ((views["view"] == "listed") & views["labelled_by"].eq_missing("model")).to_numpy()
    counter = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    words = counter.fit(texts.filter(known).to_list()).transform(texts.to_list())
    logits, parts = StandardScaler().fit(encoders.numpy()[known]).transform(encoders.numpy()), []
    for name, labels in QUESTIONS.items():
        truth = indices(views[name], labels).numpy()
        rows = known & (truth >= 0)
        regression = LogisticRegression(C=0.1, max_iter=500).fit(logits[rows], truth[rows])
        svm = LinearSVC(C=0.7, class_weight=None if name == "topic" else "balanced", random_state=0)
        margins = svm.fit(words[rows], truth[rows]).decision_function(words)
        of_regression, of_svm = _SHARES[name]
        parts.append(of_regression * regression.predict_log_proba(logits) + of_svm * margins)
    return torch.from_numpy(np.hstack(parts)).float()


def teach(encoder: str, views: pl.DataFrame, seed: int) -> Tensor:
    """The logits for all the views, of a teacher fitted on those marked `to_learn`."""
    with repeatable(seed):
        teacher = Teacher(encoder)
        teacher.fit(views.filter("to_learn"))
        return teacher.logits(views).half()
