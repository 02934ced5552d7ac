"""What a classifier says of each row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from sitekind.columns import place_among
from sitekind.errors import InputError
from sitekind.explain.spans import Explanation
from sitekind.model.batches import Arrays, Rows
from sitekind.model.decisions import lists_by_row, most_probable, ranked, rounded
from sitekind.model.runtime import Model
from sitekind.model.spec import FAMILIAR, KNOWN_TAGS
from sitekind.options import check, option

_RENAMED = {"label_confidence": "confidence", "label_best_guess": "best_guess"}


@dataclass(frozen=True, kw_only=True)
class PredictOptions:
    """What to ask of a model."""

    min_confidence: float | None = option("No label below this; 0 always guesses.", metavar="P")
    floor: float | None = option("Also list every label at least this probable.", metavar="P")
    max_labels: int | None = option("At most this many tags, or labels above the floor.")
    top_tags: int | None = option("Exactly this many tags, whatever their thresholds.")
    probabilities: bool = option("Add a column for each label's probability.", False)
    known_tags: Any = option(
        "The column of tags that rows already have, or those tags as a|b.", metavar="COL"
    )
    explain: bool = option("Say how much each word speaks for the answer.", False)

    def __post_init__(self) -> None:
        check(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Prediction:
    """The answer for one row. The fields are the columns of `Classifier.predict`."""

    label: str | None = None
    """None when the model is unsure."""
    confidence: float | None = None
    """The probability that `best_guess` is right."""
    best_guess: str | None = None
    labels: tuple[str, ...] = ()
    """Those above the floor, best first."""
    tags: tuple[str, ...] = ()
    """Best first."""
    tag_confidences: tuple[float, ...] = ()
    outlier: bool
    """Whether the row is empty or wholly unfamiliar. Then there is no answer at all."""
    reason: str | None = None
    """With `explain`, the word that speaks most for `best_guess`, or else for the first tag."""
    explanation: Explanation = ()


class Answers:
    """Turns the probabilities of a model's heads, `label` and `tags`, into answers."""

    def __init__(self, model: Model) -> None:
        self._decider = model.decider
        self._labels = {head.name: head.labels for head in model.spec.heads}
        self._series = {name: pl.Series(labels) for name, labels in self._labels.items()}

    def as_frame(self, outputs: Arrays, options: PredictOptions) -> pl.DataFrame:
        decided, listed = self._decide(outputs, options)
        columns = self._decider.as_frame(decided).rename(_RENAMED, strict=False).to_dict()
        outlier = columns.pop("outlier")
        if "label" in columns:
            columns["confidence"] = columns.pop("confidence").set(outlier, None)
            columns["best_guess"] = columns.pop("best_guess")
        for head, (rows, places) in listed.items():
            found = lists_by_row(self._series[head].gather(places), rows, len(outlier))
            columns["tags" if head == "tags" else "labels"] = found
            if head == "tags":
                confidences = pl.Series(rounded(outputs[head][rows, places]))
                columns["tag_confidences"] = lists_by_row(confidences, rows, len(outlier))
        columns["outlier"] = outlier
        answers = pl.DataFrame(columns)
        return answers.hstack(self._probabilities(outputs)) if options.probabilities else answers

    def as_row(self, outputs: Arrays, options: PredictOptions) -> Prediction:
        decided, listed = self._decide(outputs, options)
        row = {_RENAMED.get(key, key): each for key, each in self._decider.as_row(decided).items()}
        if row["outlier"]:
            return Prediction(outlier=True)
        for head, (_, places) in listed.items():
            row["tags" if head == "tags" else "labels"] = tuple(
                self._labels[head][at] for at in places
            )
            if head == "tags":
                row["tag_confidences"] = tuple(rounded(outputs[head][0, places]).tolist())
        return Prediction(**row)

    def without_known(self, outputs: Arrays, known: pl.Series) -> Arrays:
        """The outputs with the known tags marked, and at a probability of 0: none is missing."""
        pairs = known.to_frame("tag").with_row_index().explode("tag")
        rows, places = pairs.with_columns(self._tag_place).drop_nulls().to_numpy().T
        is_known = np.zeros(outputs["tags"].shape, bool)
        is_known[rows, places] = True
        tags = np.where(is_known, 0, np.maximum(outputs["tags"], 1e-30))
        return outputs | {"tags": tags, KNOWN_TAGS: is_known}

    @cached_property
    def _tag_place(self) -> pl.Expr:
        return place_among(self._labels["tags"], pl.col("tag"))

    def _decide(
        self, outputs: Arrays, options: PredictOptions
    ) -> tuple[Arrays, dict[str, tuple[Rows, Rows]]]:
        """The single values, and for each list its rows and labels, best first."""
        if options.top_tags and "tags" not in outputs:
            raise InputError("This model gives no tags. To list several labels, use --floor.")
        if options.floor is not None and "label" not in outputs:
            raise InputError("This model gives only tags, so it takes no floor. Use --top-tags.")
        digest = self._decider.digest(outputs, options.max_labels)
        decided = self._decider.decide(digest, options.min_confidence)
        chosen = {}
        if options.floor is not None:
            chosen["label"] = rounded(outputs["label"]) >= options.floor
            if options.max_labels:
                chosen["label"] &= most_probable(outputs["label"], options.max_labels)
        if "tags" in decided:
            chosen["tags"] = decided.pop("tags")
            if options.top_tags:
                chosen["tags"] = most_probable(outputs["tags"], options.top_tags)
            if KNOWN_TAGS in outputs:
                chosen["tags"] &= ~outputs[KNOWN_TAGS]
        familiar = outputs[FAMILIAR][:, None]
        return decided, {head: ranked(outputs[head], chosen[head] & familiar) for head in chosen}

    def _probabilities(self, outputs: Arrays) -> pl.DataFrame:
        parts = [
            pl.DataFrame(
                np.where(outputs[FAMILIAR][:, None], rounded(outputs[head]), np.nan),
                [f"{'tag' if head == 'tags' else 'p'}:{label}" for label in labels],
                orient="row",
                nan_to_null=True,
            )
            for head, labels in self._labels.items()
        ]
        return pl.DataFrame([column for part in parts for column in part])
