"""The rules that keep dead pages and held-out templates out of what teaches a topic."""

import polars as pl
import torch
from torch.nn.functional import pad

from recipes.pages import abroad, rows
from recipes.pages.lessons import lessons
from recipes.pages.network import PageNetwork, repeats_of
from recipes.pages.student import Sequences
from recipes.pages.teacher import TOPICS, WIDTHS
from sitekind.training.letters import word_hashes
from sitekind.training.words import FIRST_WORD

CASINO = "play the best slots and table games at {} with fast payouts and a big welcome bonus for every new player who joins us today"


def pages(*texts_and_statuses):
    table = pl.DataFrame(
        [
            (f"site{at}.com", "", "", text, status)
            for at, (text, status) in enumerate(texts_and_statuses)
        ],
        ["domain", "title", "description", "text", "status"],
        orient="row",
    )
    return table.with_columns(rows.templates(table))


def test_a_live_template_of_a_held_out_page_is_not_learned_from():
    held_out = pages((CASINO.format("site0.com 777"), "live"), ("403 Forbidden", "blocked"))
    train = pages(
        ("fresh bread daily", "live"),
        (CASINO.format("site1.com 888"), None),
        ("403 Forbidden", "blocked"),
    )
    assert rows.apart_from(train, held_out)["text"].to_list() == [
        "fresh bread daily",
        "403 Forbidden",
    ]


def test_a_dead_page_teaches_no_topic_even_if_it_is_listed_under_one():
    views = pl.DataFrame(
        {
            "status": ["parked", None, "live"],
            "topic": "health",
            "labelled_by": "directory",
            "text": "pills",
            "description": "",
        }
    ).with_columns(
        view=pl.lit("listed"),
        lang=pl.lit("en"),
        kind=None,
        subtopic=None,
        risks=pl.lit(None, pl.List(pl.String)),
    )
    taught = torch.zeros(3, sum(WIDTHS))
    taught[1, -len(rows.STATUSES) + rows.STATUSES.index("parked")] = 9
    assert (lessons(views, taught)["topic"].sum(1) > 0).tolist() == [False, False, True]


def test_the_network_learns_and_padding_changes_nothing():
    torch.manual_seed(0)
    network = PageNetwork(torch.randn(50, 8), torch.arange(50))
    words, slots = torch.randint(2, 50, (4, 9)), torch.full((4, 9), 30)
    network.features(network.pooled(words, slots, repeats_of(words))).sum().backward()
    assert network.words.inner.weight.grad.any()
    assert network.pairs.table.any()

    network.eval()
    padded = pad(words, (0, 5))
    short = network.pooled(words, slots, repeats_of(words))
    long = network.pooled(padded, pad(slots, (0, 5)), repeats_of(padded))
    assert torch.allclose(short, long, atol=0.02)  # the word vectors pass through bfloat16


def test_correcting_one_language_leaves_the_others_as_they_were():
    torch.manual_seed(0)
    words = pl.DataFrame({"word": ["bread", "chleba", "roti", "猫"]})
    keys = words.with_row_index("place").with_columns(hash=word_hashes(words["word"]), length=5)
    network = PageNetwork(torch.randn(FIRST_WORD + 4, 8), torch.arange(FIRST_WORD + 4)).eval()
    movable = abroad.movable_words(words, keys, FIRST_WORD + 4)
    assert movable[FIRST_WORD:].tolist() == [False, False, True, True]

    views = pl.DataFrame({"text": ["bread chleba", "猫"]}).with_columns(
        *(pl.lit("").alias(name) for name in ("domain", "title", "description", "outline")),
        *(pl.lit(None, pl.String).alias(name) for name in (*rows.LABELS[:-1], "labelled_by")),
        risks=pl.lit([], pl.List(pl.String)),
        view=pl.lit("made_up"),
    )

    def pets():
        ids, slots = Sequences(views, keys)[torch.arange(2)]
        features = network.features(network.pooled(ids, slots, repeats_of(ids)))
        return network.heads(features, None)["topic"].softmax(1)[:, TOPICS.index("pets")]

    before, made = pets(), pl.concat([views.with_columns(topic=pl.lit("pets"))] * 2_000)
    abroad.correct(network, keys, movable, views[:1], made)
    assert pets()[0] == before[0]
    assert pets()[1] > before[1]
