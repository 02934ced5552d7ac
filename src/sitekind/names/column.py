"""Getting a column of names out of a file, or out of whatever a caller holds them in."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import polars as pl

from sitekind.domains.parse import parse_name
from sitekind.errors import InputError
from sitekind.tables.layout import Wanted
from sitekind.tables.read import TEXT_TYPES

_TITLES = re.compile(
    r"(?!\W*(?:no[nt]?|bad|invalid|missing|unknown|kein|local))"  # a value such as "no website"
    r"\W*(?:[^\W_]+[ _-]?)?"
    r"(?:dom(?:ain|äne|éna|ena|aine|inio|ein)|url|site|seite|host|fqdn|web|homepage|link|e-?mail)"
    r"[sn]?(?:[ _-]?(?:names?|address|adresse|list))?\W*|\W*(?:names?|input|address|adresa)\W*"
)


def name_column(column: str | None) -> Wanted:
    """How to know the column of names in a table."""

    @lru_cache(maxsize=20_000)
    def fits(cell: str) -> bool:
        return "." in cell and parse_name(cell).error is None

    return Wanted("domain names", fits, _TITLES, column)


def as_column(names: Iterable[Any]) -> pl.Series:
    """A list, array, series or any other iterable as a column of text."""
    if isinstance(names, str | bytes) or len(getattr(names, "shape", ())) > 1:
        raise InputError(
            f"Expected one column of names, and got a {type(names).__name__}. "
            "Pass a list or a table's column, or use classify_name for a single name."
        )
    column = None
    if isinstance(names, pl.Series):
        column = names
    elif hasattr(names, "__arrow_c_stream__") or hasattr(names, "__arrow_c_array__"):
        with suppress(ImportError, TypeError, ValueError):  # pandas without Arrow, or mixed values
            column = pl.Series(names)
    else:
        names = names.tolist() if hasattr(names, "tolist") else list(names)
        with suppress(TypeError, ValueError):
            column = pl.Series(names, dtype=pl.String)
    if column is not None and column.dtype in TEXT_TYPES:
        return column.cast(pl.String)
    return pl.Series([as_text(name) for name in names], dtype=pl.String)


def as_text(name: Any) -> str | None:
    """Any value as valid text. The marks that libraries use for a missing value give None."""
    if isinstance(name, bytes):
        return name.decode(errors="replace")
    if isinstance(name, str):
        return name if name.isascii() else name.encode(errors="replace").decode()
    return None if (text := str(name)) in ("None", "nan", "<NA>", "NaT") else text
