"""Explaining any model by asking it again without each piece of its input."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sitekind.explain.pieces import Piece
from sitekind.explain.spans import Explanation, Span
from sitekind.model.runtime import Model
from sitekind.model.spec import Field, Head

_MOST_CELLS = 2_000_000  # letters and probabilities held at once


class Case(NamedTuple):
    """One row to explain."""

    values: dict[str, Any]
    """By field."""
    pieces: Sequence[Piece]
    answer: str | None
    """The label to explain. Without one there is no explanation."""


def explain(model: Model, head: str, cases: Iterable[Case]) -> Iterator[Explanation]:
    """An explanation for each case, in order."""
    outputs = sum(len(each.labels) for each in model.spec.heads)
    batch, cells = [], 0
    for case in cases:
        batch.append(case if case.answer is not None else case._replace(pieces=()))
        letters = sum(len(value) for value in case.values.values() if isinstance(value, str))
        cells += (1 + len(case.pieces)) * (letters + outputs)
        if cells > _MOST_CELLS:
            yield from _explain(model, model.spec.head(head), batch)
            batch, cells = [], 0
    if batch:
        yield from _explain(model, model.spec.head(head), batch)


def _explain(model: Model, head: Head, cases: list[Case]) -> Iterator[Explanation]:
    rows = [
        row
        for case in cases
        for row in (case.values, *(case.values | piece.without for piece in case.pieces))
    ]
    table = pl.DataFrame([_column(field, rows) for field in model.spec.fields])
    probabilities = model.predict_proba(table)[head.name].astype(np.float64)

    places = {label: at for at, label in enumerate(head.labels)}
    sizes = [1 + len(case.pieces) for case in cases]
    answers = np.repeat([places.get(case.answer or "", 0) for case in cases], sizes)
    own = probabilities[np.arange(len(rows)), answers]
    # The sum of the others stays exact where one minus a probability would round to 0.
    probabilities[np.arange(len(rows)), answers] = 0
    others = probabilities.sum(1) if head.kind == "single" else 1 - own + 1e-7
    odds = np.log(own + 1e-30) - np.log(others + 1e-30)

    for case, (whole, *without) in zip(cases, np.split(odds, np.cumsum(sizes)[:-1]), strict=True):
        spans = [
            Span(*place, round(float(whole - left), 3) + 0.0)
            for piece, left in zip(case.pieces, without, strict=True)
            for place in piece.places
        ]
        columns = list(dict.fromkeys(span.column for span in spans))
        yield tuple(sorted(spans, key=lambda span: (columns.index(span.column), span.start)))


def _column(field: Field, rows: list[dict[str, Any]]) -> pl.Series:
    values = [row.get(field.name) for row in rows]
    if field.kind == "vector":
        blank = np.zeros(len(field.values), np.float32)
        return pl.Series(field.name, np.stack([blank if v is None else v for v in values]))
    types = {"number": pl.Float64(), "tags": pl.List(pl.String)}
    return pl.Series(field.name, values, types.get(field.kind, pl.String()))
