"""Encoded rows, served to a graph in batches of like length."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitekind.model.spec import Field

Arrays = dict[str, NDArray[Any]]
Rows = NDArray[np.intp]
# Large enough to hide the cost of a call, and small enough for the graph to stay in cache.
_BATCH_ROWS = 512
_BATCH_CELLS = {"text": 32_768, "letters": 16_384, "tokens": 512}


class Ragged:
    """Rows of uneven length in one buffer, from which padded batches are cut."""

    def __init__(
        self, values: NDArray[Any], sizes: NDArray[Any], max_length: int, padding: int = 0
    ) -> None:
        sizes = sizes.astype(np.int64)
        self.lengths = np.minimum(sizes, max_length).astype(np.min_scalar_type(max_length))
        self._starts = sizes.cumsum() - sizes
        self._padding = padding
        roomy = np.concatenate([values, np.zeros(max_length, values.dtype)])
        # As sliding_window_view, whose checks take longer than a short table does.
        shape = len(values) + 1, max_length
        self._windows: NDArray[Any] = np.ndarray(shape, roomy.dtype, roomy, 0, roomy.strides * 2)

    def __getitem__(self, rows: Rows) -> NDArray[Any]:
        lengths = self.lengths[rows]
        width = max(1, int(lengths.max()))
        block = self._windows[self._starts[rows], :width]
        if lengths.min() < width:
            np.copyto(block, self._padding, where=np.arange(width) >= lengths[:, None])
        return block


class Encoded:
    """A table's fields, served as a graph's inputs for any rows."""

    def __init__(self, fields: Sequence[Field], columns: Sequence[Ragged | NDArray[Any]]) -> None:
        self._columns = {field.name: each for field, each in zip(fields, columns, strict=True)}
        self._cells = min(_BATCH_CELLS[field.kind] for field in fields if field.is_text)
        first, *rest = (each.lengths for each in columns if isinstance(each, Ragged))
        self.lengths: NDArray[Any] = sum((each.astype(np.int64) for each in rest), first)

    def __getitem__(self, rows: Rows) -> Arrays:
        return {name: column[rows] for name, column in self._columns.items()}

    def batches(self) -> Iterator[Rows]:
        """Every row once, by length, so as to pad little."""
        order = self.lengths.argsort(kind="stable")
        # A short table is cut finer, or its one long text would pad half of the rest.
        most = min(_BATCH_ROWS, 6 * math.isqrt(len(order)) + 1)
        start = 0
        while start < len(order):
            rows = order[start : start + most]
            if len(rows) * int(self.lengths[rows[-1]]) > self._cells:
                cells = self.lengths[rows] * np.arange(1, len(rows) + 1)
                rows = rows[: max(1, int(cells.searchsorted(self._cells)))]
            yield rows
            start += len(rows)
