"""What a family is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from sitekind.model.spec import Field, Spec
from sitekind.training.graphs import Graph


@dataclass(frozen=True)
class Task:
    """The tables have a column for each field and for each head. `val` may have no rows."""

    spec: Spec
    train: pl.DataFrame
    val: pl.DataFrame

    @property
    def texts(self) -> list[Field]:
        return [each for each in self.spec.fields if each.is_text]

    def with_texts(self, texts: Sequence[Field]) -> "Task":
        """The same task, with these in place of the text fields of the same names."""
        new = {each.name: each for each in texts}
        fields = [new.get(each.name, each) for each in self.spec.fields]
        return replace(self, spec=replace(self.spec, fields=fields))


@dataclass(frozen=True)
class Draft:
    """A trained graph that is not yet calibrated."""

    spec: Spec
    graph: Graph
    logits: Sequence[str]
    """The graph's value for each head."""
    evidence: Sequence[str] = ()
    """Values of the shape [rows]. A row is an outlier if none of them is above 0."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    extras: Mapping[str, str] = field(default_factory=dict)
    """Other outputs of the graph, by name."""
