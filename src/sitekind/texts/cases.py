"""A trained classifier's rows, cut into the pieces that explain them."""

from collections.abc import Iterator, Sequence

import polars as pl

from sitekind.domains.words import words_of_names
from sitekind.explain import pieces
from sitekind.explain.occlusion import Case
from sitekind.model.spec import Field
from sitekind.texts.labels import as_cells

_LETTERS_PER_TOKEN = 8  # more than an encoder gets through


def cases_of(
    table: pl.DataFrame, read: pl.DataFrame, fields: Sequence[Field], answers: pl.Series
) -> Iterator[Case]:
    """From the user's columns, and the same rows by field."""
    texts = [each for each in fields if each.is_text and not each.part]
    read = read.with_columns(
        pl.col(f.name).str.head(f.max_length * (_LETTERS_PER_TOKEN if f.kind == "tokens" else 1))
        for f in texts
    )
    words = {each.name: pieces.words_of(read[each.name]) for each in texts}
    parts = {each.part: each for each in fields if each.part}
    if name := parts.get("name") or parts.get("words"):
        typed = as_cells(table[name.column]).to_list()
        cut = (
            read[name.name] if name.part == "words" else words_of_names(read[name.name])
        ).to_list()
    for at, (row, answer) in enumerate(zip(read.iter_rows(named=True), answers, strict=True)):
        found = pieces.word_pieces(
            {f.name: (f.column, row[f.name] or "", words[f.name][at]) for f in texts}
        )
        if name and cut[at]:
            ending = parts["suffix"].name
            found += pieces.name_pieces(
                name.column, typed[at], cut[at], (name.name, row[name.name]), (ending, row[ending])
            )
        for field in fields:
            if field.is_text or field.part or (value := row.get(field.name)) is None:
                continue
            if field.kind == "tags":
                found += pieces.tag_pieces(field.name, value[: field.max_length])
            else:
                found.append(pieces.value_piece(field.column, value, {field.name: None}))
        yield Case(row, found, answer)
