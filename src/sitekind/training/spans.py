"""The front of a graph: from bytes to dictionary words and hashed n-grams.

It holds nothing learned by descent. Training runs this same graph to get its features, so a model
sees at prediction exactly what it saw in training, in any language that has an ONNX runtime.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
import onnx.inliner
from numpy.typing import ArrayLike

from sitekind.training.perfect import LEFT_OUT, settle

MAX_WORD_BYTES = 14
MAX_WORDS = 8
"""How many words are kept, counting from the end of the text."""

_BASES = (0x2F0B4C4D, 0x61C886B3)
_COST_STEPS = 4  # to a nat. Costs are whole numbers, which leaves the fraction for a word's length.
_BYTE_COST = 16.0

# Tensors are [position, row], so that picking positions copies whole lines of memory. The hash of
# a span is a difference of prefix sums, shifted back to position 0; int32 arithmetic wraps.
_HASH = """
<domain: "sitekind", opset_import: ["": 20]>
Hash (letters, powers, inverses, span_starts, span_ends) => (hashes) {
    zero = Constant<value = int64[1] {0}>()
    axis = Constant<value = int64 {0}>()
    height = Shape<end = 1>(letters)
    used_powers = Slice(powers, zero, height)
    terms = Mul(letters, used_powers)
    sums = CumSum<exclusive = 1>(terms, axis)
    after = Gather(sums, span_ends)
    before = Gather(sums, span_starts)
    shifted = Sub(after, before)
    shifts = Gather(inverses, span_starts)
    hashes = Mul(shifted, shifts)
}
<domain: "sitekind", opset_import: ["": 20]>
Lookup (table, places) => (found) {
    flat = Constant<value = int64[1] {-1}>()
    listed = Reshape(places, flat)
    values = GatherElements(table, listed)
    shape = Shape(places)
    found = Reshape(values, shape)
}
"""

# The text gets a zero before it and two after: one marks its end, and one makes room for the sum.
_GRAPH = """
<ir_version: 9, opset_import: ["": 20, "sitekind": 1]>
spans (uint8[rows, bytes] text) => (int32[words, rows] word_ids, int32[ngrams, rows] ngram_ids) {
    width = Shape<start = 1>(text)
    upright = Transpose(text)
    numbers = Cast<to = 6>(upright)
    letters = Pad(numbers, margins)
    present = Min(numbers, int_one)
    end_0 = ReduceSum(present, zero)
    marked = Add(letters, int_one)

    ngram_count = Gather(ngram_counts, width)
    ngram_start = Slice(ngram_starts, zero, ngram_count)
    ngram_end = Slice(ngram_ends, zero, ngram_count)
    ngram_hash = sitekind.Hash(marked, powers_a, inverses_a, ngram_start, ngram_end)
    ngram_row = BitwiseAnd(ngram_hash, ngram_mask)
    ngram_reach = Slice(ngram_reaches, zero, ngram_count)
    reached = Gather(letters, ngram_reach)
    inside = Clip(reached, int_zero, int_one)
    ngram_ids = Mul(ngram_row, inside)

    span_count = Gather(span_counts, width)
    span_start = Slice(span_starts, zero, span_count)
    span_end = Slice(span_ends, zero, span_count)
    hash_a = sitekind.Hash(marked, powers_a, inverses_a, span_start, span_end)
    hash_b = sitekind.Hash(marked, powers_b, inverses_b, span_start, span_end)
    bucket = BitwiseAnd(hash_a, bucket_mask)
    displacement = sitekind.Lookup(displacements, bucket)
    displaced = Add(hash_b, displacement)
    slot = BitwiseAnd(displaced, slot_mask)
    key = sitekind.Lookup(keys, slot)
    difference = Sub(key, hash_a)
    signed_cost = Cast<to = 1>(difference)
    span_cost = Abs(signed_cost)

    ending = Slice(spans_ending, zero, width)
    costs_ending = Gather(span_cost, ending)
    choices = Add(costs_ending, length_tags)
    first_choices = Gather(choices, scalar_zero)
    state_shape = Shape(first_choices)
    start_costs = Expand(no_words_yet, state_shape)
    unused, scanned = Scan(start_costs, choices) <num_scan_inputs = 1, body =
        viterbi (float[back, rows] costs, float[back, rows] choice)
            => (float[back, rows] next_costs, float[1, rows] cheapest) {
            first = Constant<value = int64[1] {0}>()
            last = Constant<value = int64[1] {-1}>()
            totals = Add(costs, choice)
            cheapest = ReduceMin(totals, first)
            newest = Floor(cheapest)
            older = Slice(costs, first, last)
            next_costs = Concat<axis = 0>(newest, older)
        }>

    best = Squeeze(scanned, one)
    best_whole = Floor(best)
    tag = Sub(best, best_whole)
    scaled_tag = Mul(tag, sixteen)
    extra_bytes = Cast<to = 6>(scaled_tag)
    first_span = Slice(first_spans, zero, width)
    best_span = Add(first_span, extra_bytes)
    best_slot = GatherElements(slot, best_span)
    best_word = Min(best_slot, last_word)
    word_ending = Pad(best_word, top_margin)
    position = Slice(positions, zero, width)
    best_start = Sub(position, extra_bytes)
    word_start = Pad(best_start, top_margin)
    $trace
    word_ids = GatherElements(word_ending, word_ends)
}
"""
# Each word ends where the next one starts. So few steps are quicker spelled out than in a loop.
_TRACE = "".join(
    f"end_{n + 1} = GatherElements(word_start, end_{n})\n" for n in range(MAX_WORDS - 1)
)
_TRACE += f"word_ends = Concat<axis = 0>({', '.join(f'end_{n}' for n in range(MAX_WORDS))})"


class Dictionary:
    """Words in a perfect hash table, which a graph can search with two lookups.

    A word's slot is also its id. The slot holds the first hash plus the word's cost, so subtracting
    the hash leaves the cost if the word is there, and a huge number if not.
    """

    def __init__(self, shares: Mapping[str, float]) -> None:
        costs = {bytes([byte]): _BYTE_COST for byte in range(256)}
        for text, share in shares.items():
            if len(word := text.encode()) <= MAX_WORD_BYTES:
                costs[word] = -math.log(share)
        self.size = int(len(costs) * 1.02) + 64
        slot_count = 1 << self.size.bit_length()
        bucket_count = max(1024, slot_count // 4)
        self.keys = np.zeros(slot_count, np.int64)

        words: dict[tuple[int, int], bytes] = {}
        for word in sorted(costs, key=lambda word: (len(word) > 1, costs[word])):
            hashes = _hash(word, _BASES[0]) % bucket_count, _hash(word, _BASES[1]) % slot_count
            # Two words alike in both hashes cannot be told apart, and the rarer is left out.
            words.setdefault(hashes, word)
        buckets, places = np.array(list(words)).T
        free = np.zeros(slot_count, bool)
        free[1 : self.size] = True
        self.displacements, slots = settle(
            buckets, bucket_count, lambda at, shifts: (places[at] + shifts) % slot_count, free
        )
        self.words = dict(zip(slots.tolist(), words.values(), strict=True))
        self.words.pop(LEFT_OUT, None)
        for slot, word in self.words.items():
            self.keys[slot] = _hash(word, _BASES[0]) + round(costs[word] * _COST_STEPS)


def _hash(text: bytes, base: int) -> int:
    return sum((byte + 1) * base ** (at + 1) for at, byte in enumerate(text)) % 2**32


def span_graph(
    dictionary: Dictionary, ngram_sizes: Sequence[int], ngram_bits: int, max_bytes: int
) -> onnx.ModelProto:
    """A graph from `text` to `word_ids`, last word first, and `ngram_ids`. Both pad with 0."""
    widths = np.arange(max_bytes + 1)
    # Spans are listed by their end, so a text's spans are the front of the list.
    ngrams = [(e - n, e) for e in range(3, max_bytes + 3) for n in ngram_sizes if n <= e]
    if (0, 3) not in ngrams:  # so that even a text of one byte has an n-gram
        ngrams.insert(0, (0, 3))
    ngram_starts, ngram_ends = np.array(ngrams).T
    sizes = np.arange(1, MAX_WORD_BYTES + 1)
    span_starts, span_ends = np.array(
        [(e - n, e) for e in range(2, max_bytes + 2) for n in sizes if n < e]
    ).T
    first_spans = np.searchsorted(span_ends, widths[1:] + 1)
    int32s: dict[str, ArrayLike] = {
        "int_zero": 0,
        "int_one": 1,
        "ngram_mask": 2**ngram_bits - 1,
        "bucket_mask": len(dictionary.displacements) - 1,
        "slot_mask": len(dictionary.keys) - 1,
        "displacements": dictionary.displacements,
        "keys": dictionary.keys,
        "last_word": dictionary.size - 1,
        "first_spans": first_spans[:, None],
        "positions": widths[:-1, None],
    }
    for name, base in zip("ab", _BASES, strict=True):
        int32s[f"powers_{name}"] = [[pow(base, at + 1, 2**32)] for at in range(max_bytes + 3)]
        int32s[f"inverses_{name}"] = [[pow(base, -at, 2**32)] for at in range(max_bytes + 3)]
    int64s: dict[str, ArrayLike] = {
        "scalar_zero": 0,
        "zero": [0],
        "one": [1],
        "margins": [1, 0, 2, 0],
        "top_margin": [1, 0, 0, 0],
        "ngram_counts": np.searchsorted(ngram_ends, widths + 2, side="right"),
        "ngram_starts": ngram_starts,
        "ngram_ends": ngram_ends,
        # An n-gram is inside the text and its marks if its last byte but one is in the text.
        "ngram_reaches": ngram_ends - 2,
        "span_counts": np.searchsorted(span_ends, widths + 1, side="right"),
        "span_starts": span_starts,
        "span_ends": span_ends,
        "spans_ending": first_spans[:, None] + np.minimum(sizes, widths[1:, None]) - 1,
    }
    floats: dict[str, ArrayLike] = {
        "sixteen": 16,
        "length_tags": (sizes[:, None] - 1) / 16,
        "no_words_yet": np.where(sizes[:, None] == 1, 0, 1e9),
    }
    model = onnx.parser.parse_model(_GRAPH.replace("$trace", _TRACE) + _HASH)
    for constants, dtype in ((int32s, np.int32), (int64s, np.int64), (floats, np.float32)):
        model.graph.initializer.extend(
            onnx.numpy_helper.from_array(np.asarray(value).astype(dtype), name)
            for name, value in constants.items()
        )
    return onnx.inliner.inline_local_functions(model)
