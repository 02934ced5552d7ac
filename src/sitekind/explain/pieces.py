"""The pieces of an input that can be taken away: words, values and known tags."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl

from sitekind.columns import WORD

MAX_PIECES = 600
"""Of a row's texts. With more different words than this, neighbours share a piece."""

Place = tuple[str, int, int, str]
"""A column, a start, an end, and the text between them."""


class Piece(NamedTuple):
    places: Sequence[Place]
    without: dict[str, Any]
    """The fields that change when it is taken away."""


def words_of(texts: pl.Series) -> list[list[str]]:
    """Each text's words and signs, as they are written."""
    return texts.fill_null("").str.extract_all(WORD).to_list()


def word_pieces(texts: Mapping[str, tuple[str, str, Sequence[str]]]) -> list[Piece]:
    """A piece for all the uses of each word, from each field's column, text and words."""
    uses: dict[str, list[tuple[str, Place]]] = {}
    for field, (column, text, words) in texts.items():
        end = 0
        for word in words:
            end = text.index(word, end) + len(word)
            uses.setdefault(word.lower(), []).append((field, (column, end - len(word), end, word)))
    groups, step, pieces = list(uses.values()), 1 + (len(uses) - 1) // MAX_PIECES, []
    for at in range(0, len(groups), step or 1):
        group = sorted(use for each in groups[at : at + step] for use in each)
        parts: dict[str, list[str]] = {}
        ends: dict[str, int] = {}
        for field, (_, start, end, _) in group:
            parts.setdefault(field, []).append(texts[field][1][ends.get(field, 0) : start])
            ends[field] = end
        without = {f: " ".join([*each, texts[f][1][ends[f] :]]) for f, each in parts.items()}
        pieces.append(Piece([place for _, place in group], without))
    return pieces


def name_pieces(
    column: str, given: str, words: str, name: tuple[str, str], suffix: tuple[str, str | None]
) -> list[Piece]:
    """A piece for each word of a domain name, and for a suffix other than .com.

    `name` and `suffix` are each a field and its value. `given` is what the user typed.
    """
    (field, value), each_word = name, re.findall("[a-z0-9]+", words)
    pattern = re.compile(
        r"(?<![a-z0-9])"
        + "[^a-z0-9]*".join(f"({word})" for word in each_word)
        + r"(?![a-z0-9@])((?:\.[a-z0-9-]+)*)"
    )
    if not each_word or not (read := pattern.search(value)):
        return []
    plain, sources = _in_ascii(given)
    typed = pattern.search(plain)

    def place(group: int, text: str) -> Place:
        if not typed or not typed[group]:  # such as a name that was given in punycode
            return column, 0, len(given), text
        start, end = sources[typed.start(group)], sources[typed.end(group) - 1] + 1
        return column, start, end, given[start:end]

    gap = " " if value == words and " " in words else "-"
    pieces = [
        Piece([place(at, word)], {field: gap.join(filter(None, _around(value, *read.span(at))))})
        for at, word in enumerate(each_word, 1)
    ]
    if suffix[1] not in (None, "com"):
        pieces.append(Piece([place(len(each_word) + 1, f".{suffix[1]}")], {suffix[0]: "com"}))
    return pieces


def value_piece(column: str, value: object, without: dict[str, Any]) -> Piece:
    """A whole value."""
    text = f"{value:.10g}" if isinstance(value, float) else str(value)
    return Piece([(column, 0, len(text), text)], without)


def tag_pieces(field: str, tags: Sequence[str]) -> list[Piece]:
    """A piece for each known tag. Its span is in the tags joined with `|`."""
    starts = accumulate((len(tag) + 1 for tag in tags), initial=0)
    return [
        Piece([(field, start, start + len(tag), tag)], {field: [t for t in tags if t != tag]})
        for tag, start in zip(tags, starts, strict=False)
    ]


def _around(text: str, start: int, end: int) -> tuple[str, str]:
    return text[:start], text[end:]


def _in_ascii(given: str) -> tuple[str, Sequence[int]]:
    """In lower-case Latin letters, and for each of those the place that it comes from."""
    if given.isascii():
        return given.lower(), range(len(given))
    from anyascii import anyascii

    parts = [anyascii(letter).lower() for letter in given]
    return "".join(parts), [at for at, part in enumerate(parts) for _ in part]
