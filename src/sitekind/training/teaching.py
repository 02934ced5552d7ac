"""Learning from another model's probabilities, as well as from the labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sitekind.errors import InputError
from sitekind.model.spec import Head, Spec
from sitekind.tables.layout import Named
from sitekind.tables.memory import as_table, is_table
from sitekind.texts.classifier import Classifier
from sitekind.texts.fields import columns_of, with_titles
from sitekind.texts.labels import respelled
from sitekind.texts.numbers import as_numbers
from sitekind.texts.seen import Seen, identify
from sitekind.training.dataset import Dataset
from sitekind.training.targets import Targets

_LABEL_WEIGHT = 0.5  # against the teacher's, where a row has a label


def taught(data: Dataset, teacher: Classifier, unlabelled: Any, group: str | None) -> Dataset:
    """The dataset with its lessons. Held-out rows that the teacher learned from are left out."""
    theirs = identify(data.table, teacher.model.spec.fields, teacher.model.spec.group)
    split = data.marks["split"]
    leaked = teacher.seen.has(theirs) & (split != "train")
    data = data.without(leaked | teacher.seen.has(theirs, True) & (split == "test"), "teacher")

    table, marks = data.part("train")
    seen, notes = teacher.seen, data.notes
    if unlabelled is not None:
        more = _unlabelled_rows(unlabelled, data, teacher, group)
        identities = identify(more, data.fields, group)
        held_out = Seen.of(data.marks.filter(pl.col("split") != "train"))
        usable = identities["content"].is_not_null() & ~held_out.has(identities)
        table = pl.concat([table, more.filter(usable)], how="diagonal_relaxed")
        seen |= Seen.of(identities.filter(usable))
        notes = [
            *notes,
            f"The teacher labelled {usable.sum():,} of {len(more):,} unlabelled rows. "
            "Any others are empty or held out.",
        ]
    spec = Spec("", data.fields, data.heads)
    lessons = [_lesson(spec, head, teacher, table, marks[head.name]) for head in data.heads]
    return replace(
        data, lessons=(table, pl.DataFrame(lessons)), inherited=data.inherited | seen, notes=notes
    )


def _unlabelled_rows(
    given: Any, data: Dataset, teacher: Classifier, group: str | None
) -> pl.DataFrame:
    titles = list(dict.fromkeys([*columns_of(data.fields), *teacher.columns]))
    if isinstance(given, str) or is_table(given):
        table, called = as_table(
            given, Named([*titles, *filter(None, [group])], or_list=len(titles) == 1)
        )
    else:
        table, called = teacher.read(given), "The unlabelled texts"
    if table.width == len(titles) == 1:
        return table.to_series().alias(titles[0]).to_frame()
    table = with_titles(table, titles, called, optional=group)
    return table.with_columns(
        as_numbers(table[f.column]) for f in data.fields if f.kind == "number"
    )


def _lesson(
    spec: Spec, head: Head, teacher: Classifier, table: pl.DataFrame, labels: pl.Series
) -> pl.Series:
    """Probabilities for the table's rows, of which the first have these labels."""
    known = teacher.labels if head.kind == "single" else teacher.tags
    places = {
        label: at
        for at, label in enumerate(respelled(pl.Series(known, dtype=pl.String), head.labels))
    }
    if missing := [label for label in head.labels if label not in places]:
        raise InputError(
            f'The teacher does not know "{missing[0]}", which is in the column {head.column}. '
            "Train the teacher on the same labels."
        )
    soft = teacher.predict_proba(table.select(teacher.columns), tags=head.kind == "multi")
    soft = soft[:, [places[label] for label in head.labels]]
    if head.kind == "single":
        soft /= np.maximum(soft.sum(1, keepdims=True), 1e-9)
    hard = Targets(spec, head, labels)[:]
    # An outlier's probabilities are NaN. It keeps its label, if it has one.
    own = soft[: len(hard)]
    mixed = np.where(np.isnan(own), hard, _LABEL_WEIGHT * hard + (1 - _LABEL_WEIGHT) * own)
    own[labels.is_not_null()] = mixed[labels.is_not_null()]
    return pl.Series(head.name, np.nan_to_num(soft))
