"""A text's TF-IDF vector, and the part of a graph that multiplies it by weights.

A bag's hashes come in levels, of which each implies those before it at the same position: a pair
its second word, and an n-gram its shorter starts. So a key's row holds the sum of all that it
implies, and the graph reads one row for each position.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from onnx import TensorProto
from scipy import sparse

from sitekind.training.counts import Counts
from sitekind.training.letters import Hashes, Letters, values_in
from sitekind.training.perfect import Lookup

Levels = Callable[[Letters], list[str]]


@dataclass(frozen=True)
class Bag:
    keys: Hashes
    squares: NDArray[np.int8]
    """Of each key's inverse document frequency, scaled to fill a byte."""
    levels: Levels

    @classmethod
    def of(cls, counts: Counts, levels: Levels) -> "Bag":
        rarity = np.log((1 + counts.matrix.shape[1]) / (1 + counts.rows_with)) + 1
        squares = np.ceil(127 * (rarity / rarity.max(initial=1)) ** 2)
        return cls(counts.keys, squares.astype(np.int8), levels)

    def vectors(self, counts: Counts) -> sparse.csr_array:
        matrix, squares = counts.only(self.keys).matrix, self.squares.astype(np.float32)
        matrix.data /= np.sqrt(squares @ matrix)[matrix.indices]
        matrix.data *= np.sqrt(squares).repeat(np.diff(matrix.indptr))
        return matrix

    def summed(
        self, letters: Letters, train: pl.Series, weights: NDArray[np.float32], telling: Hashes
    ) -> tuple[str, str]:
        """The bag's part of the logits, and how many of the telling keys each row has."""
        table = np.zeros((len(weights) + 1, weights.shape[1] + 2), np.float32)
        table[1:, 0] = self.squares
        table[1:, 1] = pl.Series(self.keys).is_in(pl.Series(telling).implode()).to_numpy()
        np.multiply(weights, np.sqrt(table[1:, :1]), out=table[1:, 2:])
        levels, implied = self._ancestry(letters, train)
        for level in range(1, levels.max() + 1):
            table[levels == level] += table[implied[levels == level]]
        steps = np.maximum(table.max(0), -table.min(0)).clip(1e-9) / 127
        steps[1] = 1
        # In order of level, the highest place at a position is that of its last known key.
        order = levels.argsort(kind="stable")
        rows = np.rint(np.divide(table, steps, out=table), out=table).astype(np.int8)[order]

        g = letters.graph
        places = g("Max", *self._places(letters, order.argsort()[1:]))
        # ONNX Runtime adds bytes far faster as a product with ones than with Cast and ReduceSum.
        ones = g("Expand", np.ones((1, 1), np.uint8), g("Shape", places, end=1))
        sums = g("MatMulInteger", ones, g("Flatten", g("Gather", rows, places)))
        sums = g(
            "Mul", g("Cast", g("Reshape", sums, [-1, len(steps)]), to=TensorProto.FLOAT), steps
        )
        squares, known, scores = g.several(3, "Split", sums, [1, 1, len(steps) - 2], axis=1)
        return g("Div", scores, g("Sqrt", g("Max", squares, 1.0))), g("Squeeze", known, [1])

    def _places(self, letters: Letters, of_keys: NDArray[Any]) -> list[str]:
        """For each level, the place of the key at each position, or 0."""
        g, hashes = letters.graph, self.levels(letters)
        found = Lookup(self.keys, of_keys)(g, g("Concat", *hashes, axis=0))
        return g.several(len(hashes), "Split", found, num_outputs=len(hashes))

    def _ancestry(self, letters: Letters, train: pl.Series) -> NDArray[np.intp]:
        """For each place, its level and the place of the last key that it implies."""
        found = np.zeros((2, len(self.keys) + 1), np.intp)
        counted = np.arange(1, len(self.keys) + 1)
        for last, *rest in values_in(train, letters.field, lambda e: self._places(e, counted)):
            for level, places in enumerate(rest, 1):
                found[0][places], found[1][places] = level, last
                last = np.where(places, places, last)
        found[:, 0] = 0
        return found
