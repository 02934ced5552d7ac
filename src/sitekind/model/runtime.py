"""Running a model folder on ONNX Runtime."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from sitekind.errors import InputError, ModelError
from sitekind.model.batches import Arrays
from sitekind.model.decisions import Decider
from sitekind.model.folder import GRAPH_FILE, TOKENIZER_FILE, read_folder, write_folder
from sitekind.model.inputs import Inputs
from sitekind.model.session import Session
from sitekind.model.spec import ATTENTION, Spec


class Model:
    """A trained graph of any family, with its fields and heads. Threads may share one."""

    def __init__(self, spec: Spec, files: Mapping[str, bytes], graph: Path | None = None) -> None:
        self.spec = spec
        self.files = files
        self.decider = Decider(spec)
        self._session = Session(graph or files[GRAPH_FILE], without=[ATTENTION])
        self.inputs = Inputs(spec.fields, files.get(TOKENIZER_FILE))

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.spec, self.files)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], keep_graph: bool = True) -> "Model":
        """Open a model folder. It holds only data, so nothing in it is run as code.

        Without `keep_graph` it takes half the memory, and cannot be saved.
        """
        spec, files = read_folder(Path(folder), keep_graph)
        if not keep_graph:
            files.pop(GRAPH_FILE, None)
        try:
            model = cls(spec, files, None if keep_graph else Path(folder, GRAPH_FILE))
            model._check()
        except Exception as error:  # ONNX Runtime's errors have no base of their own
            raise ModelError(f"{folder} is damaged: its files do not agree ({error!r}).") from error
        return model

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model's files. An earlier model's stay until all the new ones are complete."""
        write_folder(Path(folder), self.spec, self.files)

    def predict(self, table: pl.DataFrame, min_confidence: float | None = None) -> pl.DataFrame:
        """The answers for a table that has a column for each field."""
        decided = self.decider.decide(self._run(table, self.decider.digest), min_confidence)
        return self.decider.as_frame(decided)

    def predict_one(
        self, row: Mapping[str, Any], min_confidence: float | None = None
    ) -> dict[str, Any]:
        """The same as `predict` for one row, without the cost of a table."""
        return self.predict_few([row], min_confidence)[0]

    def predict_few(
        self, rows: Sequence[Mapping[str, Any]], min_confidence: float | None = None
    ) -> list[dict[str, Any]]:
        """The same for some short rows, in one batch."""
        if not rows:
            return []
        digest = self.decider.digest(self._session(self.inputs.few(rows)))
        decided = self.decider.decide(digest, min_confidence)
        return [self.decider.as_row(decided, at) for at in range(len(rows))]

    def predict_proba(self, table: pl.DataFrame) -> Arrays:
        """Each head's calibrated probabilities, a row for each row of the table."""
        return self._run(table, dict)

    def predict_proba_one(self, row: Mapping[str, Any]) -> Arrays:
        """The same as `predict_proba` for one row. A field that it lacks is empty."""
        return self._session(self.inputs.one(row))

    def _check(self) -> None:
        """Answer a blank row, to see that the graph takes the fields and gives the heads."""
        outputs = self.predict_proba_one({})
        for head in self.spec.heads:
            width = len(self.spec.slots(head)[0] if head.kind == "nested" else head.labels)
            if outputs[head.name].shape != (1, width):
                raise ValueError(f"the labels of {head.name} are not the graph's")
            if len(head.thresholds) != (width if head.kind == "multi" else 1):
                raise ValueError(f"the thresholds of {head.name} do not match its labels")
        self.decider.decide(self.decider.digest(outputs), None)

    def _run(self, table: pl.DataFrame, keep: Callable[[Arrays], Arrays]) -> Arrays:
        needed = (field.name for field in self.spec.fields if field.kind != "tags")
        if missing := [name for name in needed if name not in table]:
            raise InputError(f"The model needs the columns {missing}, and got {table.columns}.")
        # An empty table still needs its columns, and one blank row shows their shapes.
        kept = self._session.over(self.inputs.encode(table if len(table) else table.clear(1)), keep)
        return {name: values[: len(table)] for name, values in kept.items()}
