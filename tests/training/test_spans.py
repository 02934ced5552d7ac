import math
import random
from functools import cache

import numpy as np
import polars as pl

from sitekind.model.inputs import Inputs
from sitekind.model.session import Session
from sitekind.model.spec import Field
from sitekind.training.spans import MAX_WORDS, Dictionary, span_graph


def run(dictionary, texts):
    session = Session(span_graph(dictionary, (4, 6), 20, 40).SerializeToString())
    encoded = Inputs([Field("text", "text", 40)]).encode(pl.DataFrame({"text": texts}))
    word_ids, ngram_ids = session(encoded[np.arange(len(texts))]).values()
    words = [[dictionary.words[at].decode() for at in row[::-1] if at] for row in word_ids.T]
    return words, [row[row > 0].tolist() for row in ngram_ids.T]


def test_the_likeliest_words_win_over_the_longest():
    dictionary = Dictionary({"cat": 0.1, "cats": 0.1, "shop": 0.1, "hop": 0.001, "love": 0.1})
    words, _ = run(dictionary, ["catshop", "love-catsx", "", "a" * 20 + "shop"])
    assert words == [["cat", "shop"], ["love", "-", "cats", "x"], [], ["a"] * 7 + ["shop"]]


def test_a_large_dictionary_gives_the_cheapest_cut():
    rng = random.Random(0)
    costs = {
        "".join(rng.choices("abcdef", k=rng.randint(1, 14))): rng.randint(4, 15)
        for _ in range(9000)
    }
    dictionary = Dictionary({word: math.exp(-cost) for word, cost in costs.items()})
    kept = {word.decode("latin-1") for word in dictionary.words.values()}
    assert len(kept & costs.keys()) > 0.99 * len(costs)

    @cache
    def cheapest(text):
        cuts = [at for at in range(1, len(text) + 1) if text[:at] in kept]
        return min((costs[text[:at]] + cheapest(text[at:]) for at in cuts), default=0)

    texts = ["".join(rng.sample(list(costs), 2)) for _ in range(500)]
    for text, words in zip(texts, run(dictionary, texts)[0], strict=True):
        if len(words) < MAX_WORDS:
            assert ("".join(words), sum(map(costs.get, words))) == (text, cheapest(text))


def test_ngrams_ignore_padding_and_position():
    dictionary = Dictionary({})
    (alone,) = run(dictionary, ["kitten"])[1]
    padded, moved = run(dictionary, ["kitten", "thelittlekitten"])[1]
    assert padded == alone
    assert len(alone) == 1 + 5 + 3  # of ^kitten$: its start, its fours and its sixes
    assert len(set(alone) & set(moved)) == 4 + 2  # those without the ^
