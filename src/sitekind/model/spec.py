"""model.json: what goes into a model's graph, what comes out, and when to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

FAMILIAR = "familiar"
"""The graph's output that is false for a row in which the model knows nothing."""
ATTENTION = "attention"
"""The graph's output, if it has one, with the weight of each word and then of each known tag."""
KNOWN_TAGS = "known_tags"
"""The field, if there is one, for the tags that a row is known to have."""

FieldKind = Literal["text", "letters", "tokens", "category", "tags", "number", "vector"]


@dataclass(frozen=True)
class Field:
    """One input of the graph.

    A `text` goes in as rows of UTF-8 bytes, `letters` as code points in NFKC form, and `tokens` as
    the ids that the folder's tokenizer gives, each cut at `max_length`. A `category` goes in as
    its place among `values`, counting from 1, or as 0 if it is not there. `tags` go in as a row
    of such places, and may be left out. A missing `number` is NaN. A `vector` has a number for
    each of `values`, and is all zeros if missing.
    """

    name: str
    kind: FieldKind
    max_length: int = 0
    values: Sequence[str] = ()
    column: str = ""
    """The column of the user's table that it comes from."""
    part: Literal["name", "words", "suffix"] | None = None
    """What is taken of that column, if it holds domain names."""

    def __post_init__(self) -> None:
        if self.kind not in get_args(FieldKind):
            raise ValueError(f"field {self.name} is of the unknown kind {self.kind!r}")

    @property
    def is_text(self) -> bool:
        return self.kind in ("text", "letters", "tokens")


@dataclass(frozen=True)
class Head:
    """One output of the graph: a row of calibrated probabilities for each input.

    A `single` head picks one of its labels, and a `multi` head any number, each by its own
    threshold. A `nested` head picks among the labels that belong to the best guess of its `parent`:
    output 0 stands for none of them, and the rest for those labels in order. A `multi` head with a
    `parent` also has any of its labels that the parent gives as its answer.
    """

    name: str
    kind: Literal["single", "multi", "nested"]
    labels: Sequence[str]
    thresholds: Sequence[float] = ()
    """One for each label of a `multi` head, and otherwise one for all."""
    parent: str | None = None
    parent_labels: Sequence[str] = ()
    """For each label of a `nested` head, the parent's label that it belongs to."""
    max_labels: int | None = None
    """A `multi` head gives only this many, the most probable ones."""
    column: str = ""
    """The column of the user's table that it learned from."""

    def __post_init__(self) -> None:
        if self.kind not in ("single", "multi", "nested"):
            raise ValueError(f"head {self.name} is of the unknown kind {self.kind!r}")


@dataclass(frozen=True)
class Spec:
    """Everything about a model but its weights."""

    family: str
    fields: Sequence[Field]
    heads: Sequence[Head]
    split_rule: str = ""
    group: str | None = None
    """The column whose values kept rows together in a split."""
    options: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)

    def head(self, name: str | None) -> Head:
        return next(head for head in self.heads if head.name == name)

    def slots(self, head: Head) -> list[list[str | None]]:
        """For each label of a nested head's parent, the label that each output stands for."""
        children: dict[str, list[str | None]] = {p: [None] for p in self.head(head.parent).labels}
        for label, parent in zip(head.labels, head.parent_labels, strict=True):
            children[parent].append(label)
        width = max(map(len, children.values()))
        return [row + [None] * (width - len(row)) for row in children.values()]
