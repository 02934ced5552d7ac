"""From a graph's probabilities to answers."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind.model.inputs import Arrays
from sitekind.model.spec import Spec


def rounded(probabilities: NDArray[Any]) -> NDArray[np.float64]:
    """To four places. Thresholds apply after this, so they agree with the figures shown."""
    return np.rint(probabilities.astype(np.float64) * 1e4) / 1e4


class Decider:
    """Applies each head's thresholds.

    A head named `topic` gives the column `topic`, null when unsure. A single head also gives
    `topic_best_guess` and `topic_confidence`. A nested head is null whenever its parent is.
    """

    def __init__(self, spec: Spec) -> None:
        self._heads = spec.heads
        self._thresholds = {head.name: np.array(head.thresholds) for head in spec.heads}
        # What each column's numbers stand for. 0 is no answer.
        self._labels: dict[str, list[str | None]] = {}
        for head in spec.heads:
            if head.kind == "nested":
                self._labels[head.name] = [label for row in spec.slots(head) for label in row]
            else:
                self._labels[head.name] = [None, *head.labels]
            if head.kind == "single":
                self._labels[f"{head.name}_best_guess"] = self._labels[head.name]
        self._shared = {
            head.name: np.array(
                [[label == answer for label in head.labels] for answer in self._labels[head.parent]]
            )
            for head in spec.heads
            if head.kind == "multi" and head.parent
        }

    def digest(self, outputs: Mapping[str, NDArray[Any]]) -> Arrays:
        """The little that `decide` needs of a batch's probabilities."""
        kept: Arrays = {}
        for head in self._heads:
            probabilities = outputs[head.name]
            if head.kind == "multi":
                kept[head.name] = probabilities >= self._thresholds[head.name]
            else:
                kept[head.name] = best = probabilities.argmax(1)
                kept[f"{head.name}_confidence"] = probabilities[np.arange(len(best)), best]
        return kept

    def decide(self, digest: Arrays, min_confidence: float | None) -> Arrays:
        """Each column as numbers. `min_confidence` replaces the thresholds of single heads."""
        decided: Arrays = {}
        for head in self._heads:
            best, threshold = digest[head.name], self._thresholds[head.name]
            if head.kind == "multi":
                if head.parent:
                    sure = decided[f"{head.parent}_confidence"] >= self._thresholds[head.parent]
                    answer = decided[f"{head.parent}_best_guess"] * sure
                    best = best | self._shared[head.name].take(answer, axis=0)
                decided[head.name] = best
                continue
            confidence = rounded(digest[f"{head.name}_confidence"])
            if head.parent is None:
                sure = confidence >= (threshold if min_confidence is None else min_confidence)
                decided[f"{head.name}_best_guess"] = best = best + 1
                decided[f"{head.name}_confidence"] = confidence
            else:
                parent = decided[head.parent]
                sure = (confidence >= threshold) & (parent > 0)
                slots = len(self._labels[head.name]) // (len(self._labels[head.parent]) - 1)
                best = best + (parent - 1) * slots
            decided[head.name] = best * sure
        return decided

    def as_row(self, decided: Arrays) -> dict[str, Any]:
        """The first row, with labels for numbers."""
        row = {name: values[0].tolist() for name, values in decided.items()}
        for name, labels in self._labels.items():
            if isinstance(value := row[name], list):
                row[name] = [label for label, on in zip(labels[1:], value, strict=True) if on]
            else:
                row[name] = labels[value]
        return row

    def as_frame(self, decided: Arrays) -> pl.DataFrame:
        """Every row, with labels for numbers."""
        columns = {}
        for name, values in decided.items():
            if (labels := self._label_series.get(name)) is None:
                columns[name] = pl.Series(values)
            else:
                columns[name] = (
                    labels.gather(values) if values.ndim == 1 else _lists(labels, values)
                )
        return pl.DataFrame(columns)

    @cached_property
    def _label_series(self) -> dict[str, pl.Series]:
        return {name: pl.Series(labels, dtype=pl.String) for name, labels in self._labels.items()}


def _lists(labels: pl.Series, chosen: NDArray[np.bool_]) -> pl.Series:
    """Each row's chosen labels. Most rows have none, and share one empty list."""
    rows, places = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
    pairs = pl.DataFrame({"row": rows, "label": labels.gather(places + 1)})
    lists = pairs.group_by("row").agg("label")
    index = np.zeros(len(chosen), np.uint32)
    index[lists["row"].to_numpy()] = np.arange(1, len(lists) + 1)
    return pl.Series([[]], dtype=pl.List(pl.String)).append(lists["label"]).rechunk().gather(index)
