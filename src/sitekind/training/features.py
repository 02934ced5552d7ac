"""Numeric and categorical columns as one matrix, for any family."""

import numpy as np
import polars as pl
from onnx import TensorProto
from scipy import sparse

from sitekind.model.inputs import Inputs
from sitekind.model.session import Session
from sitekind.model.spec import Field
from sitekind.training.graphs import Graph
from sitekind.training.task import Task

_PIECES = 8


class Features:
    """A category is one-hot. A number is a series of ramps between its quantiles, so its scale and
    its extremes do not matter. A missing value stands at the mean of the train rows.
    """

    def __init__(self, graph: Graph, task: Task) -> None:
        self._graph, self._fields = graph, graph.fields
        self.width = 0
        self.evidence: list[str] = []
        """For each column, which rows have a value in it."""
        g, parts = graph, []
        for field in task.spec.fields:
            if field.is_text or not (given := task.train[field.name].drop_nulls()).len():
                continue
            if field.kind == "category" and not field.values:
                continue
            encode = self._number if field.kind == "number" else self._category
            known, encoded, means = encode(field, given)
            if not field.part:
                self.evidence.append(known)
            known = g("Unsqueeze", known, [1])
            parts.append(g("Where", known, encoded, means))
            self.width += len(means)
            if len(given) < len(task.train):  # then being missing may mean something
                parts.append(g("Cast", g("Not", known), to=TensorProto.FLOAT))
                self.width += 1
        self.values = [g("Concat", *parts, axis=1)] if parts else []
        """The matrix, if there is one."""

    def of(self, table: pl.DataFrame) -> sparse.csr_array:
        """The matrix for a table."""
        if not self.values or table.is_empty():
            return sparse.csr_array((len(table), self.width), dtype=np.float32)
        session = Session(self._graph.serialize({"matrix": self.values[0]}))
        blank = table.with_columns(pl.lit("").alias(f.name) for f in self._fields if f.is_text)
        parts = (Inputs(self._fields).encode(part) for part in blank.iter_slices(20_000))
        return sparse.vstack(
            [sparse.csr_array(session.over(part)["matrix"]) for part in parts], "csr"
        )

    def _number(self, field: Field, given: pl.Series) -> tuple[str, str, np.ndarray]:
        g, numbers = self._graph, given.to_numpy().astype(np.float32)
        edges = np.unique(np.quantile(numbers, np.linspace(0, 1, _PIECES + 1), method="nearest"))
        starts, spans = (
            (edges[:-1], np.diff(edges)) if len(edges) > 1 else (edges, np.ones_like(edges))
        )
        ramps = g("Div", g("Sub", g("Unsqueeze", field.name, [1]), starts), spans)
        means = np.clip((numbers[:, None] - starts) / spans, 0, 1).mean(0)
        return g("Not", g("IsNaN", field.name)), g("Clip", ramps, 0.0, 1.0), means

    def _category(self, field: Field, given: pl.Series) -> tuple[str, str, np.ndarray]:
        g, counts = self._graph, dict(given.value_counts().rows())
        matches = g("Equal", g("Unsqueeze", field.name, [1]), np.arange(1, len(field.values) + 1))
        means = np.array([counts.get(value, 0) / len(given) for value in field.values])
        # Rare values count as 0, which keeps the matrix sparse.
        return (
            g("Greater", field.name, 0),
            g("Cast", matches, to=TensorProto.FLOAT),
            means * (means > 0.02),
        )
