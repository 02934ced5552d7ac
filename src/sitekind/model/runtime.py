"""Running a model folder on ONNX Runtime."""

import os
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sitekind.atomic import replacing
from sitekind.errors import InputError, ModelError
from sitekind.model.decisions import Decider
from sitekind.model.inputs import Arrays, Inputs
from sitekind.model.session import open_session
from sitekind.model.spec import GRAPH_FILE, SPEC_FILE, Spec, read_spec


class Model:
    """A trained classifier of any family. Threads may share one."""

    def __init__(self, spec: Spec, graph: bytes) -> None:
        self.spec = spec
        self.graph = graph
        self._session = open_session(graph)
        self._inputs = Inputs(spec.fields)
        self._decider = Decider(spec)
        self._outputs = [head.name for head in spec.heads]

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Model":
        """Open a model folder. It holds only data, so nothing in it is run as code."""
        folder = Path(folder)
        spec = read_spec(folder)
        path = folder / GRAPH_FILE
        try:
            graph = path.read_bytes()
        except OSError as error:
            raise ModelError(f"Cannot read {path}: {error.strerror}.") from error
        if zlib.crc32(graph) != spec.graph_crc32:
            raise ModelError(f"{path} is damaged, or belongs to another model. Copy it again.")
        try:
            model = cls(spec, graph)
            model._check()
        except Exception as error:  # ONNX Runtime's errors have no base of their own
            raise ModelError(f"{folder} is damaged: its files do not agree ({error!r}).") from error
        return model

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model's files. An earlier model's stay until both new ones are complete."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        spec = replace(self.spec, graph_crc32=zlib.crc32(self.graph))
        with (
            replacing(folder / SPEC_FILE) as spec_file,
            replacing(folder / GRAPH_FILE) as graph_file,
        ):
            spec_file.write(spec.to_json().encode())
            spec_file.flush()
            graph_file.write(self.graph)

    def predict(self, table: pl.DataFrame, min_confidence: float | None = None) -> pl.DataFrame:
        """The answers for a table that has a column for each field."""
        decided = self._decider.decide(self._run(table, self._decider.digest), min_confidence)
        return self._decider.as_frame(decided)

    def predict_one(
        self, row: Mapping[str, str | None], min_confidence: float | None = None
    ) -> dict[str, Any]:
        """The same as `predict` for one row, without the cost of a table."""
        outputs = self._call(self._inputs.one(row))
        return self._decider.as_row(
            self._decider.decide(self._decider.digest(outputs), min_confidence)
        )

    def predict_proba(self, table: pl.DataFrame) -> Arrays:
        """Each head's calibrated probabilities, a row for each row of the table."""
        return self._run(table, dict)

    def _check(self) -> None:
        """Answer a blank row, to see that the graph takes the fields and gives the heads."""
        outputs = self._call(self._inputs.one({field.name: None for field in self.spec.fields}))
        for head in self.spec.heads:
            width = len(self.spec.slots(head)[0] if head.kind == "nested" else head.labels)
            if outputs[head.name].shape != (1, width):
                raise ValueError(f"the labels of {head.name} are not the graph's")
        self._decider.decide(self._decider.digest(outputs), None)

    def _run(self, table: pl.DataFrame, keep: Callable[[Arrays], Arrays]) -> Arrays:
        """What `keep` takes from each batch's outputs, in the order of the table."""
        if missing := [field.name for field in self.spec.fields if field.name not in table]:
            raise InputError(f"The model needs the columns {missing}, and got {table.columns}.")
        # An empty table still needs its columns, and one blank row shows their shapes.
        order, feeds = self._inputs.batches(table if len(table) else table.clear(1))
        parts = [keep(self._call(feed)) for feed in feeds]
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return {
            name: np.concatenate([part[name] for part in parts]).take(places[: len(table)], axis=0)
            for name in parts[0]
        }

    def _call(self, feed: Arrays) -> Arrays:
        return dict(zip(self._outputs, self._session.run(self._outputs, feed), strict=True))
