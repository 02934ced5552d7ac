"""How often each word or n-gram is in each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sitekind.training.letters import Hashes, Uses


@dataclass(frozen=True)
class Counts:
    keys: Hashes
    """Sorted."""
    matrix: sparse.csr_array
    """A line for each key, and a column for each row of the table."""

    @classmethod
    def of(cls, uses: Sequence[Uses], row_count: int) -> "Counts":
        rows, hashes = map(np.concatenate, zip(*uses, strict=True))
        # Sorting (hash, row) pairs as single integers is many times faster than an argsort.
        pairs = np.sort(hashes.astype(np.int64) << 32 | rows)
        firsts = _run_starts(pairs)
        repeats = np.diff(firsts, append=len(pairs)).astype(np.float32)
        keys, columns = (pairs[firsts] >> 32).astype(np.int32), pairs[firsts].astype(np.int32)
        starts = _run_starts(keys)
        layout = (repeats, columns, np.append(starts, len(keys)))
        return cls(keys[starts], sparse.csr_array(layout, (len(starts), row_count)))

    @property
    def rows_with(self) -> NDArray[Any]:
        """How many rows have each key."""
        return np.asarray(np.diff(self.matrix.indptr))

    def only(self, keys: Hashes) -> "Counts":
        """Those of these sorted keys, with an empty line for any that no row has."""
        places = np.searchsorted(self.keys, keys)
        places[np.append(self.keys, 0)[places] != keys] = len(self.keys)
        blank = sparse.csr_array((1, self.matrix.shape[1]), dtype=np.float32)
        return Counts(keys, sparse.vstack([self.matrix, blank], "csr")[places])


def best_keys(counts: list[Counts], merits: list[NDArray[Any]], most: int) -> list[Counts]:
    """Of all these counts together, the `most` keys of the highest merit."""
    merit = np.concatenate(merits)
    kept = np.zeros(len(merit), bool)
    kept[np.argsort(-merit, kind="stable")[:most]] = True
    masks = np.split(kept, np.cumsum([len(each) for each in merits])[:-1])
    return [each.only(each.keys[mask]) for each, mask in zip(counts, masks, strict=True)]


def _run_starts(values: NDArray[Any]) -> NDArray[np.intp]:
    return np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
