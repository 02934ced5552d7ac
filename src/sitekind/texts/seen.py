"""Knowing a row again, so that a model is never scored on what it learned from."""

import hashlib
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind.domains.words import parse_labels
from sitekind.model.spec import Field
from sitekind.texts.fields import columns_of
from sitekind.texts.labels import as_cells, folded


def identify(table: pl.DataFrame, fields: Sequence[Field], group: str | None) -> pl.DataFrame:
    """For each row, the `key` that decides its split, and hashes of its `content` and `group`.

    The content is its text, or failing that its host or its features. It is null if there is none.
    The group is the user's, or else the registrable domain.
    """
    plain = [field for field in fields if not field.part]
    text = _joined(table, [field for field in plain if field.is_text])
    content, groups = text, pl.Series(dtype=pl.String).clear(len(table))
    for name in columns_of(field for field in fields if field.part):
        parsed = parse_labels(as_cells(table[name]))
        content = content.fill_null(parsed["domain"])
        suffix = ("." + parsed["suffix"]).fill_null("")
        groups = parsed["domain"].str.strip_suffix(suffix).str.extract(r"([^.]*)$") + suffix
    if content.has_nulls():
        content = content.fill_null(_joined(table, [field for field in plain if not field.is_text]))
    if group in table.columns:
        groups = as_cells(table[group]).fill_null(groups)
    return pl.DataFrame(
        {
            "key": groups.fill_null(content),
            "content": _hashes(folded(content)),
            "group": _hashes("\0" + folded(groups)),
        }
    )


def _joined(table: pl.DataFrame, fields: Sequence[Field]) -> pl.Series:
    cells = [as_cells(table[name]) for name in columns_of(fields)]
    if not cells:
        return pl.Series(dtype=pl.String).clear(len(table))
    joined = pl.select(pl.concat_str(cells, separator=" ", ignore_nulls=True))
    return joined.to_series().replace("", None)


def _hashes(values: pl.Series) -> pl.Series:
    digests = (hashlib.sha256(value.encode()).digest()[:8] for value in values.drop_nulls())
    found = np.frombuffer(b"".join(digests), "<u8") >> np.uint64(1)
    hashes = pl.Series(dtype=pl.UInt64).clear(len(values))
    return hashes.scatter(values.is_not_null().arg_true(), pl.Series(found))


class Seen:
    """seen.bin: sorted 64-bit numbers, each twice a hash, plus 1 if it was only used to choose."""

    def __init__(self, stored: bytes = b"") -> None:
        self._marks: NDArray[np.uint64] = np.frombuffer(stored, "<u8")

    def __bytes__(self) -> bytes:
        return self._marks.astype("<u8").tobytes()

    def __or__(self, other: "Seen") -> "Seen":
        return Seen(np.union1d(self._marks, other._marks).astype("<u8").tobytes())

    @classmethod
    def of(cls, rows: pl.DataFrame, chosen_on: bool = False) -> "Seen":
        """Of identified rows."""
        hashes = pl.concat([rows["content"], rows["group"]]).drop_nulls().unique().sort()
        return cls((hashes.to_numpy() * 2 + chosen_on).astype("<u8").tobytes())

    def has(self, rows: pl.DataFrame, chosen_on: bool = False) -> pl.Series:
        """Which identified rows were learned from or, with `chosen_on`, used to choose."""
        hashes = pl.Series(self._marks[self._marks % 2 == chosen_on] // 2).implode()
        return (rows["content"].is_in(hashes) | rows["group"].is_in(hashes)).fill_null(False)
