import random
import re

import polars as pl

from sitekind.model.spec import Field
from sitekind.training.letters import hashes_in


def test_hashes_stand_one_to_one_for_words_pairs_and_ngrams():
    rng = random.Random(0)
    texts = ["".join(rng.choices("abčČ1 \n,猫🐈", k=rng.randint(0, 30))) for _ in range(300)]

    def words(text):
        return re.findall(r"[abč1]+|\S", text)

    def pairs(text):
        return (
            list(zip(["", *words(text)], [*words(text), ""], strict=True)) if text.strip() else []
        )

    def ngrams(size):
        return lambda text: [
            f" {w} "[at : at + size] for w in text.split() for at in range(len(w) + 3 - size)
        ]

    found = hashes_in(
        pl.Series(texts),
        Field("text", "letters", 100),
        lambda letters: [first := letters.words(), letters.pairs(first), *letters.ngrams([2, 5])],
    )
    for (rows, hashes), expected in zip(found, [words, pairs, ngrams(2), ngrams(5)], strict=True):
        matches = {
            match
            for row, text in enumerate(texts)
            for match in zip(expected(text.lower()), hashes[rows == row], strict=True)
        }
        assert len(matches) == len(dict(matches)) == len({each for _, each in matches}) > 10
