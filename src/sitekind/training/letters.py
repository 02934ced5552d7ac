"""The front of a graph for written text: from letters to hashes of words and n-grams.

Training runs these same operators to get its features, so a model sees at prediction exactly what
it saw in training, and no other language has a tokeniser to port.

Tensors are int32 [position, row], so that picking positions copies whole lines of memory. Their
arithmetic wraps, and 0 stands for nothing.
"""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from onnx import TensorProto

from sitekind.columns import WORD
from sitekind.model.inputs import Inputs
from sitekind.model.session import Session
from sitekind.model.spec import Field
from sitekind.parallel import map_in_order
from sitekind.training.graphs import Graph

MAX_LETTERS = 10_000
Hashes = NDArray[np.int32]
Uses = tuple[NDArray[np.int32], Hashes]
"""The row and the hash of each use of a word or n-gram."""

_BASE = 0x2F0B4C4D
_OTHER_BASE = 0x61C886B3
_LAST_LISTED = 0xFFFF  # the letters past this are emoji and rare ideographs
# In scripts that are written without spaces, each letter counts as a word.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_TYPESET = {"'": "‘’‚ʼ", '"': "“”„«»", "-": "‐‑‒–—−"}
_ZERO, _ONE = np.int32(0), np.int32(1)


class Letters:
    """A field in lower case, with 0 for white space and before and after it."""

    def __init__(self, graph: Graph, field: Field) -> None:
        self.graph = g = graph
        self.field = field
        given = g("Pad", g("Transpose", field.name), [1, 0, 1, 0])
        self._listed = g("Clip", given, _ZERO, np.int32(_LAST_LISTED))
        self._letters = g("Add", given, g.lookup(_tables()[0], self._listed))
        self.filled = g("Clip", self._letters, _ZERO, _ONE)

    def words(self) -> str:
        """A hash for each run of letters and each other sign, in order, and then at least one 0."""
        g = self.graph
        joins = g("Cast", g.lookup(_tables()[1], self._listed), to=TensorProto.INT32)
        starting = g("Sub", self.filled, g("Mul", joins, self._moved_down(joins)))
        count = g("CumSum", starting, 0)

        height = g("Shape", self._letters, end=1)
        positions = np.arange(self.field.max_length + 2, dtype=np.int32)
        position = g("Slice", positions[:, None], [0], height)
        most = g("Cast", g("ReduceMax", count, keepdims=0), to=TensorProto.INT64)
        shape = g("Concat", g("Add", most, [3]), g("Shape", count, start=1), axis=0)
        # Line n gets the start of word n, and line 0 takes the positions that start none.
        starts = g(
            "ScatterElements",
            g("Expand", g.cut(position, -1), shape),
            g("Mul", count, starting),
            g("Expand", position, g("Shape", count)),
            reduction="min",
        )

        # Spaces add nothing, so a word is a difference of prefix sums, shifted back to position 0.
        powers = g("Slice", _powers(_BASE, len(positions))[:, None], [0], height)
        sums = g("CumSum", g("Mul", self._letters, powers), 0, exclusive=1)
        before = g("GatherElements", sums, starts)
        self._count = count
        self._sums, self._starts, self._after = sums, g.cut(starts, 1, -1), g.cut(before, 2)
        return g("Mul", g("Sub", self._after, g.cut(before, 1, -1)), self._shifts(self._starts))

    def parts(self, places: str, rows: str, cuts: NDArray[np.int32]) -> str:
        """Some of `words`, each cut in two after each count of letters, as a flat tensor.

        Its order is by word, part and cut. A cut at or past a word's end gives zeros.
        """
        g = self.graph
        places, rows = (g("Unsqueeze", each, [1]) for each in (places, rows))
        width = g("Shape", self._sums, start=1)

        def taken(value: str, lines: str) -> str:
            return g("Gather", g("Reshape", value, [-1]), g("Add", g("Mul", lines, width), rows))

        start = g("Cast", taken(self._starts, places), to=TensorProto.INT64)
        last = g("Squeeze", g("Sub", g("Shape", self._sums, end=1), 1))
        cut = g("Clip", g("Add", start, cuts.astype(np.int64)), 0, last)
        middle = taken(self._sums, cut)
        first = g("Mul", g("Sub", middle, taken(self._sums, start)), self._shifts(start))
        second = g("Mul", g("Sub", taken(self._after, places), middle), self._shifts(cut))
        is_inside = g("Equal", taken(self._count, cut), taken(self._count, start))
        inside = g("Mul", g("Cast", is_inside, to=TensorProto.INT32), taken(self.filled, cut))
        parts = (g("Mul", each, inside) for each in (first, second))
        return g("Reshape", g("Concat", *parts, axis=1), [-1])

    def pairs(self, words: str) -> str:
        """A hash for each two words in a row. The first and the last pair with the text's ends."""
        g = self.graph
        first = g("Mul", self._moved_down(words), np.int32(_OTHER_BASE))
        return g("Add", first, g("Mul", words, np.int32(_BASE * _BASE % 2**31)))

    def ngrams(self, sizes: Sequence[int]) -> list[str]:
        """For each size, the n-gram at each position, if it has no space but at its ends."""
        g, longest = self.graph, max(sizes)
        letters, filled = (
            g("Pad", each, [0, 0, longest, 0]) for each in (self._letters, self.filled)
        )
        kept, found = self.filled, {}
        for size, hashes in enumerate(rolling_hashes(g, letters, longest), 1):
            if size == 2:
                kept = g("Max", kept, g.cut(filled, 1, 1 - longest))
            elif size > 2:
                kept = g("Mul", kept, g.cut(filled, size - 2, size - 2 - longest))
            if size in sizes:
                found[size] = g("Mul", g.cut(hashes, 0, size - 1 - longest), kept)
        return [found[size] for size in sizes]

    def _shifts(self, starts: str) -> str:
        return self.graph.lookup(_powers(pow(_BASE, -1, 2**32), self.field.max_length + 2), starts)

    def _moved_down(self, value: str) -> str:
        return self.graph("Pad", self.graph.cut(value, 0, -1), [1, 0, 0, 0])


def rolling_hashes(
    g: Graph, letters: str, longest: int, kind: type[np.integer[Any]] = np.int32
) -> list[str]:
    """For each length from 1 on, the hashes of the spans of that length, by where they start."""
    found = [g("Add", letters, kind(_BASE))]
    for offset in range(1, longest):
        moved = g("Mul", g.cut(found[-1], 0, -1), kind(_OTHER_BASE))
        found.append(g("Add", moved, g.cut(letters, offset)))
    return found


def values_in(
    texts: pl.Series,
    field: Field,
    make: Callable[[Letters], Sequence[str]],
    keep: Callable[[NDArray[np.int32], Hashes], Any] = lambda _, block: block,
) -> Iterator[list[Any]]:
    """For each batch, what `keep` makes of its rows with each value that `make` adds."""
    graph = Graph([field])
    values = make(Letters(graph, field))
    session = Session(graph.serialize({str(at): value for at, value in enumerate(values)}))
    encoded = Inputs([field]).encode(texts.to_frame(field.name))

    def run(rows: NDArray[np.intp]) -> list[Any]:
        return [keep(rows.astype(np.int32), block.T) for block in session(encoded[rows]).values()]

    return map_in_order(run, encoded.batches())


def hashes_in(
    texts: pl.Series, field: Field, make: Callable[[Letters], Sequence[str]]
) -> list[Uses]:
    """For each value that `make` adds to a graph, the row and the hash of all that it finds."""

    def uses(rows: NDArray[np.int32], block: Hashes) -> Uses:
        return rows.repeat((block != 0).sum(1)), block[block != 0]

    by_value = zip(*values_in(texts, field, make, uses), strict=True)
    joined = (map(np.concatenate, zip(*parts, strict=True)) for parts in by_value)
    return [(rows, hashes) for rows, hashes in joined]


def words_in(texts: pl.Series, field: Field) -> Uses:
    """The row and the hash of every word."""
    return hashes_in(texts, field, lambda letters: [letters.words()])[0]


def spellings(texts: pl.Series) -> pl.Series:
    """Each text's words as a list of strings, for looking them up elsewhere."""
    return texts.str.normalize("NFKC").str.to_lowercase().str.extract_all(WORD)


def word_hashes(words: pl.Series) -> Hashes:
    """The hash of each value that is exactly one word, and 0 for the rest."""
    rows, found = words_in(words, Field("text", "letters", 100))
    hashes = np.zeros(len(words), np.int32)
    hashes[rows] = found
    hashes[np.bincount(rows, minlength=len(words)) != 1] = 0
    return hashes


def is_telling(words: Hashes) -> NDArray[np.bool_]:
    """Which words are more than a punctuation mark, which texts in any language have."""
    telling = np.ones(len(words), bool)
    # The hash of a word of one letter is its code point.
    for at in np.flatnonzero((words > 0) & (words < _LAST_LISTED)):
        telling[at] = not unicodedata.category(chr(words[at])).startswith(("P", "Sm", "Sk"))
    return telling


@cache
def _tables() -> tuple[NDArray[np.int32], NDArray[np.int8]]:
    """For each code point, what to add to fold it, and whether it joins others to a word."""
    changes, joins = np.zeros(_LAST_LISTED + 1, np.int32), np.zeros(_LAST_LISTED + 1, np.int8)
    for code in range(_LAST_LISTED):
        letter = chr(code)
        category = unicodedata.category(letter)
        if category[0] == "Z" or category in ("Cc", "Cf"):
            changes[code] = -code
        elif category[0] in "LMN" and letter not in _TYPESET["'"]:
            changes[code] = ord(letter.lower().replace("ς", "σ")[0]) - code
            joins[code] = not unicodedata.name(letter, "").startswith(_UNSPACED)
    for plain, others in _TYPESET.items():
        changes[list(map(ord, others))] = [ord(plain) - ord(other) for other in others]
    return changes, joins


def _powers(base: int, count: int) -> NDArray[Any]:
    return np.full(count, base, np.uint32).cumprod(dtype=np.uint32).view(np.int32)
