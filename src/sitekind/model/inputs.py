"""Columns and single values as the arrays that a graph takes."""

import math
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sitekind.model.spec import Field

if TYPE_CHECKING:
    from tokenizers import Tokenizer

Arrays = dict[str, NDArray[Any]]
Rows = NDArray[np.intp]

# Large enough to hide the cost of a call, and small enough for the graph to stay in cache.
_BATCH_ROWS = 512
_BATCH_CELLS = {"text": 32_768, "letters": 8_192, "tokens": 512}
_LETTERS_PER_TOKEN = 32  # more is cut off unread
NO_TOKEN = -1


class Ragged:
    """Rows of uneven length in one buffer, from which padded batches are cut."""

    def __init__(
        self, values: NDArray[Any], sizes: NDArray[Any], max_length: int, padding: int = 0
    ) -> None:
        sizes = sizes.astype(np.int64)
        self.lengths = np.minimum(sizes, max_length).astype(np.min_scalar_type(max_length))
        self._starts = sizes.cumsum() - sizes
        self._padding = padding
        room = np.zeros(max_length, values.dtype)
        self._windows = sliding_window_view(np.concatenate([values, room]), max_length)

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
        return {field.name: self._value(field, row.get(field.name)) for field in self._fields}

    def few(self, rows: Sequence[Mapping[str, Any]]) -> Arrays:
        """A batch of one row or more, for which a table would cost too much."""
        if len(rows) == 1:
            return self.one(rows[0])
        batch = {}
        for field in self._fields:
            values = [self._value(field, row.get(field.name)) for row in rows]
            if values[0].ndim == 1:
                batch[field.name] = np.concatenate(values)
                continue
            shape = len(rows), max(each.size for each in values)
            batch[field.name] = np.full(shape, NO_TOKEN * (field.kind == "tokens"), values[0].dtype)
            for line, each in zip(batch[field.name], values, strict=True):
                line[: each.size] = each
        return batch

    def encode(self, table: pl.DataFrame) -> Encoded:
        """All the rows of a table that has a column for each field."""
        columns = (
            self._tags(each, table) if each.kind == "tags" else self._column(each, table[each.name])
            for each in self._fields
        )
        return Encoded(self._fields, list(columns))

    def _value(self, field: Field, value: Any) -> NDArray[Any]:
        match field.kind:
            case "category":
                return np.array([self._places[field.name].get(value, 0)], np.int64)
            case "tags":
                places = [self._places[field.name].get(tag, 0) for tag in value or [None]]
                return np.array([places[: field.max_length]], np.int64)
            case "number":
                return np.array([math.nan if value is None else value], np.float32)
            case "vector":
                return np.array([[0] * len(field.values) if value is None else value], np.float32)
            case "text":
                text = (value or "").encode()[: field.max_length] or b"\0"
                return np.frombuffer(text, np.uint8)[None]
            case "letters":
                letters = unicodedata.normalize("NFKC", (value or "")[: field.max_length])
                return _code_points(letters[: field.max_length] or "\0")[None]
            case "tokens":
                text = (value or "")[: field.max_length * _LETTERS_PER_TOKEN]
                return np.array([self._tokenizer.encode(text).ids or [NO_TOKEN]], np.int64)

    def _column(self, field: Field, column: pl.Series) -> Ragged | NDArray[Any]:
        if field.kind == "category":
            return self._numbered(field, column)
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
            letters = _code_points(column.str.join("").item())
            return Ragged(letters, column.str.len_chars().to_numpy(), limit)
        texts = column.str.head(limit * _LETTERS_PER_TOKEN).to_list()
        ids = [each.ids for each in self._tokenizer.encode_batch_fast(texts)]
        flat = np.fromiter(chain.from_iterable(ids), np.int64)
        return Ragged(flat, np.array([len(each) for each in ids]), limit, NO_TOKEN)

    def _tags(self, field: Field, table: pl.DataFrame) -> Ragged:
        if field.name not in table:
            return Ragged(np.zeros(0, np.int64), np.zeros(len(table)), field.max_length)
        sizes = table[field.name].list.len().fill_null(0)
        flat = self._numbered(field, table[field.name].filter(sizes > 0).explode())
        return Ragged(flat, sizes.to_numpy(), field.max_length)

    def _numbered(self, field: Field, values: pl.Series) -> NDArray[Any]:
        places = values.cast(self._enums[field.name], strict=False).to_physical()
        return np.asarray(np.fmax(places.to_numpy() + 1.0, 0), np.int64)  # a null comes as NaN

    @cached_property
    def _enums(self) -> dict[str, pl.Enum]:
        return {name: pl.Enum(list(places)) for name, places in self._places.items()}

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        tokenizer: Tokenizer = Tokenizer.from_buffer(self._tokenizer_json)
        return tokenizer


def _normalised(column: pl.Series) -> pl.Series:
    """In NFKC form, which plain ASCII already is."""
    others = (column.str.len_bytes() != column.str.len_chars()).arg_true()
    return column.scatter(others, column[others].str.normalize("NFKC")) if len(others) else column


def _code_points(text: str) -> NDArray[np.int32]:
    return np.frombuffer(text.encode("utf-32-le"), "<i4")
