"""Labels in the shape of a head's output."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from sitekind.model.spec import Head, Spec


class Targets:
    """A matrix with a row for each value of a column, of which slices are made on demand.

    The column holds labels (lists of them for a multi head), or a teacher's probabilities as
    arrays. For a nested head the parent's label means "none of them". A null gives zeros.
    """

    def __init__(self, spec: Spec, head: Head, column: pl.Series) -> None:
        self.matrix: Any
        if isinstance(column.dtype, pl.Array):
            self.matrix = column.to_numpy()
            return
        places, width = {label: at for at, label in enumerate(head.labels)}, len(head.labels)
        if head.kind == "nested":
            slots = spec.slots(head)
            places = {label: place for row in slots for place, label in enumerate(row) if label}
            places |= dict.fromkeys(spec.head(head.parent).labels, 0)
            width = len(slots[0])
        pairs = column.alias("label").to_frame().with_row_index()
        pairs = pairs.explode("label") if head.kind == "multi" else pairs
        place = (
            pl.col("label")
            .cast(pl.String)
            .replace_strict(places, default=None, return_dtype=pl.UInt32)
        )
        rows, columns = pairs.with_columns(place).drop_nulls().to_numpy().T
        ones = np.ones(len(rows), np.float32)
        self.matrix = sparse.csr_array((ones, (rows, columns)), (len(column), width))

    def __getitem__(self, index: Any) -> NDArray[np.float32]:
        part = self.matrix[index]
        return np.array(part.toarray() if sparse.issparse(part) else part, np.float32, order="C")


def targets(spec: Spec, table: pl.DataFrame) -> dict[str, Targets]:
    """Those of each head, from the column of its name."""
    return {head.name: Targets(spec, head, table[head.name]) for head in spec.heads}
