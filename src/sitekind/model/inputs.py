"""Columns and single values as the arrays that a graph takes."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind.columns import place_among
from sitekind.model.batches import Arrays, Encoded, Ragged
from sitekind.model.spec import Field

if TYPE_CHECKING:
    from tokenizers import Tokenizer


_LETTERS_PER_TOKEN = 32  # more is cut off unread
NO_TOKEN = -1
_UNITS = {"text": "u1", "letters": "<i4", "tokens": "i8", "tags": "i8"}  # of rows of uneven length
_LETTERS = "utf-32-le"
_FEW = 500  # rows, which Python encodes before Polars has planned its queries


class Inputs:
    """Encodes a model's fields."""

    def __init__(self, fields: Sequence[Field], tokenizer: bytes | None = None) -> None:
        self._fields = fields
        self._tokenizer_json = tokenizer or b""
        self._places = {
            field.name: {value: place for place, value in enumerate(field.values, 1)}
            for field in fields
            if field.kind in ("category", "tags")
        }

    def one(self, row: Mapping[str, Any]) -> Arrays:
        """A batch of one row."""
        batch = {}
        for field in self._fields:
            if kind := _UNITS.get(field.kind):
                units = np.frombuffer(self._packed(field, row.get(field.name)), kind)[None]
                batch[field.name] = units if units.size else np.array([[_padding(field)]], kind)
            else:
                batch[field.name] = self._plain(field, [row.get(field.name)])
        return batch

    def few(self, rows: Sequence[Mapping[str, Any]]) -> Arrays:
        """A batch of one row or more, for which a table would cost too much."""
        if len(rows) == 1:
            return self.one(rows[0])
        every = np.arange(len(rows))
        return {
            field.name: self._listed(field, [row.get(field.name) for row in rows])[every]
            for field in self._fields
        }

    def encode(self, table: pl.DataFrame) -> Encoded:
        """All the rows of a table that has a column for each field, or for each but the tags."""
        columns: list[Ragged | NDArray[Any]] = []
        for field in self._fields:
            if field.kind == "tags" and field.name not in table:
                columns.append(Ragged(np.zeros(0, np.int64), np.zeros(len(table)), 1))
            elif len(table) <= _FEW and field.kind != "tokens":
                columns.append(self._listed(field, table[field.name].to_list()))
            else:
                columns.append(self._column(field, table[field.name]))
        return Encoded(self._fields, columns)

    def _listed(self, field: Field, values: Sequence[Any]) -> Ragged | NDArray[Any]:
        if not (kind := _UNITS.get(field.kind)):
            return self._plain(field, values)
        packed = [self._packed(field, value) for value in values]
        units = np.frombuffer(b"".join(packed), kind)
        sizes = np.fromiter(map(len, packed), np.int64, len(packed)) // units.itemsize
        return Ragged(units, sizes, field.max_length, _padding(field))

    def _plain(self, field: Field, values: Sequence[Any]) -> NDArray[Any]:
        """For the kinds of which every row has as many numbers."""
        if field.kind == "category":
            places = self._places[field.name]
            return np.array([places.get(value, 0) for value in values], np.int64)
        if field.kind == "number":
            return np.array(values, np.float32)  # in which None is NaN
        blank = [0] * len(field.values)
        rows = np.array([blank if value is None else value for value in values], np.float32)
        return np.where(np.isnan(rows), 0, rows)

    def _packed(self, field: Field, value: Any) -> bytes:
        """For the other kinds, a value's numbers."""
        most = field.max_length
        match field.kind:
            case "text":
                return (value or "").encode()[:most]
            case "letters":
                return unicodedata.normalize("NFKC", (value or "")[:most])[:most].encode(_LETTERS)
            case "tags":
                numbers = [self._places[field.name].get(tag, 0) for tag in value or ()][:most]
            case _:
                numbers = self._tokenizer.encode((value or "")[: most * _LETTERS_PER_TOKEN]).ids
        return np.array(numbers, np.int64).tobytes()

    def _column(self, field: Field, column: pl.Series) -> Ragged | NDArray[Any]:
        if field.kind == "category":
            return self._numbered(field, column)
        if field.kind == "tags":
            sizes = column.list.len().fill_null(0)
            flat = self._numbered(field, column.filter(sizes > 0).explode())
            return Ragged(flat, sizes.to_numpy(), field.max_length)
        if field.kind == "number":
            return column.cast(pl.Float32).fill_null(math.nan).to_numpy()
        if field.kind == "vector":
            return np.asarray(np.nan_to_num(column.to_numpy()), np.float32)
        column, limit = column.fill_null("") if column.has_nulls() else column, field.max_length
        if field.kind == "text":
            joined = np.frombuffer(column.str.join("").cast(pl.Binary).item(), np.uint8)
            return Ragged(joined, column.str.len_bytes().to_numpy(), limit)
        if field.kind == "letters":
            column = _normalised(column.str.head(limit))
            letters = np.frombuffer(column.str.join("").item().encode(_LETTERS), _UNITS["letters"])
            return Ragged(letters, column.str.len_chars().to_numpy(), limit)
        texts = column.str.head(limit * _LETTERS_PER_TOKEN).to_list()
        ids = [each.ids for each in self._tokenizer.encode_batch_fast(texts)]
        flat = np.fromiter(chain.from_iterable(ids), np.int64)
        return Ragged(flat, np.array([len(each) for each in ids]), limit, NO_TOKEN)

    def _numbered(self, field: Field, values: pl.Series) -> NDArray[Any]:
        places = values.to_frame().select(self._finders[field.name]).to_series()
        return np.asarray(np.fmax(places.to_numpy() + 1.0, 0), np.int64)  # a null comes as NaN

    @cached_property
    def _finders(self) -> dict[str, pl.Expr]:
        return {name: place_among(places, pl.first()) for name, places in self._places.items()}

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        tokenizer: Tokenizer = Tokenizer.from_buffer(self._tokenizer_json)
        return tokenizer


def _normalised(column: pl.Series) -> pl.Series:
    """In NFKC form, which plain ASCII already is."""
    others = (column.str.len_bytes() != column.str.len_chars()).arg_true()
    return column.scatter(others, column[others].str.normalize("NFKC")) if len(others) else column


def _padding(field: Field) -> int:
    return NO_TOKEN if field.kind == "tokens" else 0
