"""From a graph's probabilities to answers."""

from collections.abc import Mapping
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind.model.batches import Arrays, Rows
from sitekind.model.spec import FAMILIAR, Spec


def rounded(probabilities: NDArray[Any]) -> NDArray[np.float64]:
    """To four places. Thresholds apply after this, so they agree with the figures shown."""
    return np.rint(probabilities.astype(np.float64) * 1e4) / 1e4


def most_probable(probabilities: NDArray[Any], count: int) -> NDArray[np.bool_]:
    """Marks `count` places in each row. Of equal ones, the first is taken."""
    left = probabilities.copy()
    for _ in range(min(count, left.shape[1])):
        left[np.arange(len(left)), left.argmax(1)] = -1
    return np.asarray(left < 0)


def ranked(probabilities: NDArray[Any], chosen: NDArray[np.bool_]) -> tuple[Rows, Rows]:
    """The row and the place of each chosen label, and within a row the most probable first."""
    rows, places = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
    order = np.lexsort((-probabilities[rows, places], rows))
    return rows[order], places[order]


class Decider:
    """Applies each head's thresholds.

    A head named `topic` gives the column `topic`, null when unsure. A single head also gives
    `topic_best_guess` and `topic_confidence`. A nested head is null whenever its parent is. A row
    that the graph does not find familiar is an `outlier`, and gets not even a best guess.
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

    def digest(self, outputs: Mapping[str, NDArray[Any]], max_labels: int | None = None) -> Arrays:
        """The little that `decide` needs of a batch's probabilities.

        `max_labels` replaces that of the multi heads.
        """
        kept: Arrays = {FAMILIAR: outputs[FAMILIAR]} if FAMILIAR in outputs else {}
        for head in self._heads:
            probabilities = outputs[head.name]
            if head.kind == "multi":
                kept[head.name] = probabilities >= self._thresholds[head.name]
                most = max_labels or head.max_labels
                if most and np.count_nonzero(kept[head.name]) > most:
                    passed = probabilities * kept[head.name]
                    kept[head.name] &= most_probable(passed, most)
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
        if (familiar := digest.get(FAMILIAR)) is not None:
            decided = {name: (values.T * familiar).T for name, values in decided.items()}
            decided["outlier"] = ~familiar
        return decided

    def as_row(self, decided: Arrays, at: int = 0) -> dict[str, Any]:
        """One row, with labels for numbers."""
        row = {name: values[at].tolist() for name, values in decided.items()}
        for name in row.keys() & self._labels.keys():
            value, labels = row[name], self._labels[name]
            if isinstance(value, list):
                row[name] = list(compress(labels[1:], value))
            else:
                row[name] = labels[value]
        return row

    def as_frame(self, decided: Arrays) -> pl.DataFrame:
        """Every row, with labels for numbers."""
        columns = {}
        for name, values in decided.items():
            if (labels := self._label_series.get(name)) is None:
                columns[name] = pl.Series(values)
            elif name in self._sets:
                columns[name] = self._sets[name][np.packbits(values, 1, "little")[:, 0]]
            elif values.ndim == 2:
                rows, places = np.divmod(np.flatnonzero(values), values.shape[1])
                columns[name] = lists_by_row(labels[places + 1], rows, len(values))
            else:
                columns[name] = labels[values]
        return pl.DataFrame([column.alias(name) for name, column in columns.items()])

    @cached_property
    def _sets(self) -> dict[str, pl.Series]:
        """For each multi head of few labels, every set of them, at the place its bits spell."""
        return {
            head.name: pl.Series(
                [
                    [label for at, label in enumerate(head.labels) if bits >> at & 1]
                    for bits in range(2 ** len(head.labels))
                ],
                dtype=pl.List(pl.String),
            )
            for head in self._heads
            if head.kind == "multi" and len(head.labels) <= 8
        }

    @cached_property
    def _label_series(self) -> dict[str, pl.Series]:
        return {name: pl.Series(labels, dtype=pl.String) for name, labels in self._labels.items()}


def lists_by_row(values: pl.Series, rows: NDArray[np.intp], count: int) -> pl.Series:
    """A list for each of `count` rows. Those that have no value share one empty list."""
    lists = pl.DataFrame({"row": rows, "value": values}).group_by("row").agg("value")
    index = np.zeros(count, np.uint32)
    index[lists["row"].to_numpy()] = np.arange(1, len(lists) + 1)
    empty = pl.Series([[]], dtype=pl.List(values.dtype))
    return empty.append(lists["value"]).rechunk().gather(index)
