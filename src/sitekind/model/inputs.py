"""Columns and single values as the arrays that a graph takes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sitekind.model.spec import Field

Arrays = dict[str, NDArray[Any]]

# Large enough to hide the cost of a call, and small enough for the graph to stay in cache.
BATCH_SIZE = 512


class TextBytes:
    """A text column as one buffer, from which padded batches are cut."""

    def __init__(self, column: pl.Series, max_bytes: int) -> None:
        column = column.fill_null("")
        sizes = column.str.len_bytes().to_numpy().astype(np.int64)
        joined = column.str.join("").cast(pl.Binary).item() + bytes(max_bytes)
        self.lengths = np.minimum(sizes, max_bytes).astype(np.min_scalar_type(max_bytes))
        self._starts = sizes.cumsum() - sizes
        self._windows = sliding_window_view(np.frombuffer(joined, np.uint8), max_bytes)

    def __getitem__(self, rows: NDArray[np.intp]) -> NDArray[np.uint8]:
        lengths = self.lengths[rows]
        width = max(1, int(lengths.max()))
        block = self._windows[self._starts[rows], :width]
        if lengths.min() < width:
            block *= np.arange(width) < lengths[:, None]
        return block


class Inputs:
    """Encodes a model's fields."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self._texts = [field for field in fields if field.kind == "text"]
        self._places = {
            field.name: {value: place for place, value in enumerate(field.values, 1)}
            for field in fields
            if field.kind == "category"
        }

    def one(self, row: Mapping[str, str | None]) -> Arrays:
        """A batch of one row."""
        feed: Arrays = {}
        for field in self._texts:
            text = (row[field.name] or "").encode()[: field.max_bytes] or b"\0"
            feed[field.name] = np.frombuffer(text, np.uint8)[None]
        for name, places in self._places.items():
            feed[name] = np.array([places.get(row[name] or "", 0)], np.int64)
        return feed

    def batches(self, table: pl.DataFrame) -> tuple[NDArray[np.intp], Iterator[Arrays]]:
        """The rows by length, so as to pad little, and their arrays in that order."""
        texts = {field.name: TextBytes(table[field.name], field.max_bytes) for field in self._texts}
        columns: dict[str, TextBytes | NDArray[np.int64]] = {**texts, **self.categories(table)}
        order = np.lexsort([text.lengths for text in texts.values()])
        # A short table is cut finer, or its one long text would pad half of the rest.
        size = min(BATCH_SIZE, 6 * math.isqrt(len(order)) + 1)
        parts = (order[start : start + size] for start in range(0, len(order), size))
        return order, ({name: column[rows] for name, column in columns.items()} for rows in parts)

    def categories(self, table: pl.DataFrame) -> dict[str, NDArray[np.int64]]:
        """Each category field's places."""
        return {
            name: (table[name].cast(enum, strict=False).to_physical().cast(pl.Int64) + 1)
            .fill_null(0)
            .to_numpy()
            for name, enum in self._enums.items()
        }

    @cached_property
    def _enums(self) -> dict[str, pl.Enum]:
        return {name: pl.Enum(list(places)) for name, places in self._places.items()}
