"""model.json: what goes into a model's graph, what comes out, and when to trust it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from sitekind.errors import ModelError

FORMAT_VERSION = 1
SPEC_FILE = "model.json"
GRAPH_FILE = "model.onnx"


@dataclass(frozen=True)
class Field:
    """One input of the graph.

    A `text` goes in as rows of UTF-8 bytes, cut at `max_bytes` and padded with zeros. A `category`
    goes in as its place among `values`, counting from 1, or as 0 if it is not there.
    """

    name: str
    kind: Literal["text", "category"]
    max_bytes: int = 0
    values: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.kind not in ("text", "category"):
            raise ValueError(f"field {self.name} is of the unknown kind {self.kind!r}")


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
    scores: dict[str, Any] = field(default_factory=dict)
    graph_crc32: int = 0

    def head(self, name: str | None) -> Head:
        return next(head for head in self.heads if head.name == name)

    def slots(self, head: Head) -> list[list[str | None]]:
        """For each label of a nested head's parent, the label that each output stands for."""
        children: dict[str, list[str | None]] = {p: [None] for p in self.head(head.parent).labels}
        for label, parent in zip(head.labels, head.parent_labels, strict=True):
            children[parent].append(label)
        width = max(map(len, children.values()))
        return [row + [None] * (width - len(row)) for row in children.values()]

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1) + "\n"


def read_spec(folder: Path) -> Spec:
    """Read a folder's model.json."""
    try:
        stored = json.loads((folder / SPEC_FILE).read_bytes())
        if (version := stored.pop("format_version")) > FORMAT_VERSION:
            raise ModelError(
                f"{folder} has model format {version}, and this sitekind reads up to "
                f"{FORMAT_VERSION}. Upgrade sitekind."
            )
        stored["fields"] = [Field(**each) for each in stored["fields"]]
        stored["heads"] = [Head(**each) for each in stored["heads"]]
        return Spec(**stored)
    except OSError as error:
        raise ModelError(
            f"{folder} is not a model folder: {SPEC_FILE}: {error.strerror}."
        ) from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{folder / SPEC_FILE} is damaged ({error!r}). Copy it again.") from error
