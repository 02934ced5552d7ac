"""Getting a column of text out of whatever a caller holds it in."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import polars as pl

from sitekind.errors import InputError

TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD = rf"[\p{{L}}\p{{M}}\p{{N}}&&[^{_UNSPACED}]]+|\S"
"""What a model takes for a word, as a pattern for Polars."""


def as_column(values: Iterable[Any]) -> pl.Series:
    """A list, array, series or any other iterable as a column of text."""
    if isinstance(values, str | bytes) or len(getattr(values, "shape", ())) > 1:
        raise InputError(
            f"Expected one column of values, and got a {type(values).__name__}. "
            "Pass a list or a table's column, or use the call for a single value."
        )
    column = None
    if isinstance(values, pl.Series):
        column = values
    elif hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        with suppress(ImportError, TypeError, ValueError):  # pandas without Arrow, or mixed values
            column = pl.Series(values)
    else:
        values = values.tolist() if hasattr(values, "tolist") else list(values)
        with suppress(TypeError, ValueError):
            column = pl.Series(values, dtype=pl.String)
    if column is not None and column.dtype in TEXT_TYPES:
        return column.cast(pl.String)
    return pl.Series([as_text(value) for value in values], dtype=pl.String)


def place_among(values: Iterable[str], column: pl.Expr) -> pl.Expr:
    """Each cell's place among distinct values, or null.

    Keep it for reuse: it holds a hash table, which `is_in` or a new cast would build for each call.
    """
    return column.cast(pl.Enum(list(values)), strict=False).to_physical()


def as_text(value: Any) -> str | None:
    """Any value as valid text. The marks that libraries use for a missing value give None."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    return None if (text := str(value)) in ("None", "nan", "<NA>", "NaT") else text
