"""The front of the page model's graph: from the letters of its fields to one line of words."""

import numpy as np
import polars as pl
from onnx import TensorProto

from recipes.pages.network import MOST_WORDS, slots_of
from sitekind.model.spec import Field
from sitekind.pages.extract import LENGTHS
from sitekind.training.graphs import Graph
from sitekind.training.letters import Letters
from sitekind.training.perfect import Lookup
from sitekind.training.words import FIRST_WORD, UNKNOWN

TEXTS = [Field(name, "letters", length) for name, length in {"domain": 100, **LENGTHS}.items()]
LONGEST = sum(MOST_WORDS.values()) + len(MOST_WORDS)
"""How many words are read. Each may give two."""

_BORDER = 0x110000  # between fields. It is past Unicode, so no text has it, and it is its own hash
_CUTS = np.arange(3, 16, dtype=np.int32)  # the letters after which an unknown word may be cut
_SHORTEST_START, _SHORTEST_END = 4, 5
_WORD_BITS = 2**18 - 1
_IS_LONG = _WORD_BITS + 1  # the bit of a key's value that lets it be the end of a compound


def front(g: Graph, keys: pl.DataFrame) -> list[str]:
    """The words of all the fields and their slots, as [row, position]. One pass beats five."""
    border = g(
        "Expand", np.int32(_BORDER), g("Concat", g("Shape", TEXTS[0].name, end=1), [1], axis=0)
    )
    joined = g("Concat", *(part for field in TEXTS for part in (border, field.name)), axis=1)
    letters = Letters(g, Field(joined, "letters", sum(field.max_length + 1 for field in TEXTS)))
    hashes = g("Transpose", letters.words())
    slots, kept = _slots(g, hashes)

    values = keys["place"].to_numpy() + FIRST_WORD
    assert values.max() <= _WORD_BITS
    values = values + _IS_LONG * (keys["length"].to_numpy() >= _SHORTEST_END)
    lookup = Lookup(keys["hash"].to_numpy(), values)
    hashes = g("Reshape", g("Mul", hashes, kept), [-1])
    words = g("BitwiseAnd", lookup(g, hashes), np.int32(_WORD_BITS))
    is_unknown = g("And", g("Equal", words, np.int32(0)), g("Cast", hashes, to=TensorProto.BOOL))
    unknown = g("Reshape", g("NonZero", is_unknown), [-1])

    # An unknown word gives way to its longest known start. Its longest known end joins the line.
    shape, width = g("Shape", slots), g("Shape", slots, start=1)
    rows = g("Div", unknown, width)
    start, end = _known_parts(
        g,
        g(
            "Reshape",
            lookup(g, letters.parts(g("Mod", unknown, width), rows, _CUTS)),
            [-1, 2, len(_CUTS)],
        ),
    )
    words = g("ScatterElements", words, unknown, g("Clip", start, np.int32(UNKNOWN)))
    counted = g("CumSum", g("Cast", g("Reshape", is_unknown, shape), to=TensorProto.INT64), 1)
    most = g("ReduceMax", counted, keepdims=0)
    rank = g("Sub", g("GatherElements", g("Reshape", counted, [-1]), unknown), 1)
    places = g("Concat", *(g("Unsqueeze", each, [1]) for each in (rows, rank)), axis=1)
    blank = g("Expand", np.int32(0), g("Concat", g.cut(shape, 0, 1), g("Add", most, [1]), axis=0))
    end_slots = g("GatherElements", g("Reshape", slots, [-1]), unknown)
    lines = (
        g("Concat", line, g("ScatterND", blank, places, added), axis=1)
        for line, added in ((g("Reshape", words, shape), end), (slots, end_slots))
    )
    return [g("Cast", line, to=TensorProto.INT64) for line in lines]


def _slots(g: Graph, hashes: str) -> list[str]:
    """Each word's slot, and 1 if it is read."""
    # Each word's field, counted from 1, and its position there, where the border is 0.
    fields = g("CumSum", g("Cast", g("Equal", hashes, np.int32(_BORDER)), to=TensorProto.INT64), 1)
    fields = g("Clip", fields, 0, len(TEXTS))
    width = g("Squeeze", g("Shape", hashes, start=1))
    at = g("Expand", g("Range", 0, width, 1), g("Shape", hashes))
    far = g("Expand", width, g("Concat", g("Shape", hashes, end=1), [len(TEXTS) + 1], axis=0))
    starts = g("ScatterElements", far, fields, at, axis=1, reduction="min")
    positions = g("Clip", g("Sub", at, g("GatherElements", starts, fields, axis=1)), 0, LONGEST)

    slots, kept = np.zeros((2, len(TEXTS) + 1, LONGEST + 1), np.int32)
    for number, most in enumerate(MOST_WORDS.values()):
        slots[number + 1, 1 : most + 1], kept[number + 1, 1 : most + 1] = slots_of(number, most), 1
    cell = g("Add", g("Mul", fields, LONGEST + 1), positions)
    return [g.lookup(slots.ravel(), cell), g.lookup(kept.ravel(), cell)]


def _known_parts(g: Graph, found: str) -> list[str]:
    """The longest start and end of each word, or 0, from values as [word, start or end, cut]."""
    counting = np.stack([_WORD_BITS * (_CUTS >= _SHORTEST_START), np.full_like(_CUTS, _IS_LONG)])
    counts = g("Clip", g("BitwiseAnd", found, counting.astype(np.int32)), np.int32(0), np.int32(1))
    ranked = g("Mul", g("Add", found, np.stack([_CUTS, _CUTS[::-1]]) * 2 * _IS_LONG), counts)
    best = g("BitwiseAnd", g("ReduceMax", ranked, [2], keepdims=0), np.int32(_WORD_BITS))
    return [g("Gather", best, side, axis=1) for side in (0, 1)]
