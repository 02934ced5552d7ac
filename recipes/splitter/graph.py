"""What surrounds the network in words.onnx: finding the spans' words, and taking the best cut."""

import numpy as np
import polars as pl
from onnx import TensorProto

from recipes.splitter.dictionary import MAX_WORD
from recipes.splitter.network import CONTEXTS, NEVER
from sitekind.domains.words import NAME
from sitekind.model.inputs import Inputs
from sitekind.model.session import Session
from sitekind.training.graphs import Graph
from sitekind.training.letters import rolling_hashes

# A name has over a hundred spans, so 32 bits would take one for a word too often.
_HASH_MASK = 2**42 - 1
_FLOAT, _INT64 = TensorProto.FLOAT, TensorProto.INT64
_KINDS = np.zeros(256, np.int64)  # 1 for letters and 2 for digits
_KINDS[ord("a") : ord("z") + 1], _KINDS[ord("0") : ord("9") + 1] = 1, 2


def spans(g: Graph, dictionary: pl.Series) -> list[str]:
    """The network's inputs."""
    letters, hashes = _hashes(g)
    # `Lookup` takes only 32 bits.
    words = g(
        "LabelEncoder",
        hashes,
        keys_int64s=_keys(dictionary),
        values_int64s=np.arange(1, len(dictionary) + 1),
        default_int64=0,
    )
    # How far the letters go on from each position, in steps that double.
    room = g("Min", letters, 1)
    for step in (1, 2, 4, 8, 16):
        further = g.cut(g("Pad", room, [0, 0, step, 0]), step)
        room = g("Add", room, g("Where", g("Equal", room, step), further, 0))
    fitting = g("Cast", g("Unsqueeze", g("Max", room, 1), [2]), to=_FLOAT)
    whole = g("Greater", fitting, np.arange(MAX_WORD, dtype=float))
    return [letters, words, whole, _contexts(g, letters)]


def _contexts(g: Graph, letters: str) -> str:
    """Hashes of the two, three and four letters on each side of a cut, as [side, position, row]."""
    hashes = rolling_hashes(g, g("Pad", letters, [4, 0, 3, 0]), 8, np.int64)
    height = g("Shape", letters, end=1)
    around = (g("Slice", g.cut(hashes[2 * side - 1], 4 - side), [0], height) for side in (2, 3, 4))
    stacked = g("Concat", *(g("Unsqueeze", each, [0]) for each in around), axis=0)
    return g("BitwiseAnd", stacked, CONTEXTS - 1)


def _hashes(g: Graph) -> tuple[str, str]:
    codes = _bytes(g)
    letters = g.lookup((np.arange(256) - ord("a") + 1) * (_KINDS == 1), codes)
    padded = g("Pad", letters, [0, 0, MAX_WORD, 0])
    height = g("Shape", letters, end=1)
    by_length = [
        g("Unsqueeze", g("Slice", each, [0], height), [0])
        for each in rolling_hashes(g, padded, MAX_WORD, np.int64)
    ]
    hashes = g("Transpose", g("Concat", *by_length, axis=0), perm=[1, 2, 0])
    return letters, g("BitwiseAnd", hashes, _HASH_MASK)


def _bytes(g: Graph) -> str:
    return g("Cast", g("Transpose", NAME.name), to=_INT64)


def _keys(words: pl.Series) -> np.ndarray:
    g = Graph([NAME])
    session = Session(g.serialize({"hashes": g("Gather", _hashes(g)[1], 0)}))
    by_length = session.over(Inputs([NAME]).encode(words.to_frame(NAME.name)))["hashes"]
    return by_length[np.arange(len(words)), words.str.len_bytes().to_numpy() - 1]


def spaced(g: Graph, scores: str) -> str:
    """The name's letters and digits, each after a space if it starts a word and a 0 if not."""
    step = Graph(prefix="best/")
    rest, choices = step.input(_FLOAT), step.input(_FLOAT)
    totals = step("Add", rest, choices)
    older = step("Slice", rest, [0], [-1], [1])
    best = step("Concat", step("ReduceMax", totals, [1]), older, axis=1)
    body = step.body([(best, _FLOAT), (step("ArgMax", totals, axis=1, keepdims=0), _INT64)])
    at_end = g("Expand", [0.0] + [NEVER] * (MAX_WORD - 1), g("Shape", scores, start=1))
    backward = {"scan_input_directions": [1], "scan_output_directions": [1]}
    _, extents = g.several(2, "Scan", at_end, scores, body=body, num_scan_inputs=1, **backward)

    step = Graph(prefix="follow/")
    left, extent = step.input(_INT64), step.input(_INT64)
    body = step.body(
        [
            (step("Where", step("Equal", left, 0), extent, step("Sub", left, 1)), _INT64),
            (left, _INT64),
        ]
    )
    at_start = g("Expand", 0, g("Shape", extents, start=1))
    _, lefts = g.several(2, "Scan", at_start, extents, body=body, num_scan_inputs=1)

    codes = _bytes(g)
    kinds = g.lookup(_KINDS, codes)
    in_number = g("Equal", g("Add", kinds, g.cut(g("Pad", kinds, [1, 0, 0, 0]), 0, -1)), 4)
    kept = g("Min", kinds, 1)
    starts = g("And", g("Equal", lefts, 0), g("Not", in_number))
    pairs = [g("Where", starts, ord(" "), 0), codes]
    lines = [g("Unsqueeze", g("Transpose", g("Mul", each, kept)), [2]) for each in pairs]
    return g("Cast", g("Flatten", g("Concat", *lines, axis=2)), to=TensorProto.UINT8)
