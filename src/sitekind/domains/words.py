"""Cutting domain names into words."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sitekind.columns import as_column, as_text
from sitekind.domains.columns import parse_names
from sitekind.domains.parse import MAX_HOST_LENGTH, SPACE, parse_name
from sitekind.model.inputs import Inputs
from sitekind.model.session import Session
from sitekind.model.spec import Field
from sitekind.parallel import map_slices

SHIPPED_SPLITTER = Path(__file__).parent.parent / "models" / "words.onnx"
NAME = Field("name", "text", MAX_HOST_LENGTH)

# Given to a bare label, so that it parses like any other name.
_ANY_SUFFIX = ".com"
NOT_BARE = "[./:@。]"
_SLICE = 5_000


class Splitter:
    """Runs a words.onnx, which gives a name's bytes with spaces between its words."""

    def __init__(self, graph: bytes) -> None:
        self._session = Session(graph)
        self._inputs = Inputs([NAME])

    def split_one(self, name: str) -> str:
        spaced = self._session(self._inputs.one({NAME.name: name}))["words"]
        return str(spaced[spaced > 0].tobytes().decode().strip())

    def split(self, names: pl.Series) -> pl.Series:
        """The words of each name, which has no suffix. A null stays null."""
        if names.is_empty():
            return names
        encoded = self._inputs.encode(names.to_frame(NAME.name))
        batches, lines = list(encoded.batches()), []
        for rows in batches:
            spaced = self._session(encoded[rows])["words"]
            ended = np.pad(spaced, ((0, 0), (0, 1)), constant_values=ord("\n"))
            lines.append(ended[ended > 0].tobytes())
        words = pl.Series([b"".join(lines).decode()]).str.split("\n").item().str.strip_chars()
        in_order: pl.Series = words.gather(np.concatenate(batches).argsort())
        return in_order.scatter(names.is_null().arg_true(), None)


@cache
def _shipped() -> Splitter:
    return Splitter(SHIPPED_SPLITTER.read_bytes())


def words_of_names(names: pl.Series, splitter: Splitter | None = None) -> pl.Series:
    """As `Splitter.split`, but an acronym is one word, which says more than its letters."""
    marked = (splitter or _shipped()).split(names).str.replace_all(r"\b[a-z]\b", "<$0>")
    return marked.str.replace_all("> <|[<>]", "")


def words_of_many(names: pl.Series) -> pl.Series:
    """`words_of_names` on every core."""
    return map_slices(lambda part: words_of_names(part).to_frame(), names, _SLICE).to_series()


def parse_labels(given: pl.Series) -> pl.DataFrame:
    """As `parse_names`, but a label with no suffix, such as `patreon`, is a name too."""
    bare = ~given.str.contains(NOT_BARE).fill_null(True) & (given.str.strip_chars(SPACE) != "")
    if not bare.any():
        return parse_names(given)
    parsed = parse_names((given.str.strip_chars(SPACE) + _ANY_SUFFIX).zip_with(bare, given))
    return parsed.with_columns(
        domain=pl.when(bare)
        .then(pl.col("domain").str.strip_suffix(_ANY_SUFFIX))
        .otherwise("domain"),
        suffix=pl.when(~bare).then("suffix"),
    )


def split_name(name: str | None) -> str | None:
    """The words of a domain name, URL or bare label, with spaces between. None if it is none."""
    given = (as_text(name) or "").strip(SPACE)
    label = parse_name(given).name or (
        not re.search(NOT_BARE, given) and parse_name(given + _ANY_SUFFIX).name
    )
    return _shipped().split_one(label) if label else None


def split_names(names: Iterable[Any]) -> pl.DataFrame:
    """A row for each name, in order, with the columns `input`, `domain`, `words` and `error`."""

    def split(given: pl.Series) -> pl.DataFrame:
        parsed = parse_labels(given)
        words = _shipped().split(parsed["name"])
        return parsed.select(given.alias("input"), "domain", words.alias("words"), "error")

    return map_slices(split, as_column(names), _SLICE)
