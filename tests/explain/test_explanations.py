import json
import math
import os
import pty
import random

import polars as pl
import pytest

import sitekind


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("getfitwithraina.net", "fit"),
        ("https://fit@www.GetFitWithRaina.net/fit", "Fit"),
        ("Nejlepší-Květiny.cz", "Květiny"),
    ],
)
def test_a_names_spans_are_of_what_was_typed(name, reason):
    result = sitekind.classify_name(name, explain=True)
    assert result.reason == reason
    assert all(name[span.start : span.end] == span.text for span in result.explanation)
    assert name.startswith(".", result.explanation[-2].end)
    row = sitekind.classify_names([name], explain=True).row(0, named=True)
    assert tuple(sitekind.Span(**span) for span in row["explanation"]) == result.explanation


def test_an_error_or_an_override_has_no_reason():
    rows = sitekind.classify_names(["?", "cats.com"], explain=True, overrides={"cats.com": "legal"})
    assert rows["reason", "explanation"].rows() == [(None, []), (None, [])]
    assert sitekind.classify_names([], explain=True).columns == rows.columns


def test_a_live_page_is_explained_by_its_words_and_a_dead_one_by_its_name():
    html = "<title>Hale and Hart</title><p>Welcome. Our attorneys are here for you every day."
    result = sitekind.classify_page(html, "hh.com", explain=True)
    assert result.reason == "attorneys"
    assert {span.column for span in result.explanation} == {"title", "text", "domain"}
    parked = sitekind.classify_page("This domain is for sale", "smithveterinary.com", explain=True)
    assert parked.reason == "veterinary"


def test_an_importance_is_the_fall_in_log_odds(classifier):
    answer = classifier.predict_one("kitten soup Kitten", explain=True)
    place = classifier.labels.index("pets")
    whole, left = classifier.predict_proba(["kitten soup Kitten", "soup"])[:, place]
    first, soup, second = answer.explanation
    fall = math.log(whole / (1 - whole)) - math.log(left / (1 - left))
    assert first.importance == second.importance == pytest.approx(fall, abs=0.002)
    assert soup.importance < 0


def test_a_long_text_has_a_span_for_every_word(classifier):
    text = " ".join(f"w{n}" for n in range(1500)) + " hamster"
    spans = classifier.predict_one(text, explain=True).explanation
    assert [span.text for span in spans] == text.split()
    assert abs(spans[-1].importance) == max(abs(span.importance) for span in spans)


@pytest.mark.parametrize("family", ["ngram", "forest"])
def test_a_trained_models_domain_is_explained_by_its_words(family):
    rng, kinds = random.Random(0), {"bakery": "food", "garage": "cars"}
    towns = "north south green river lake hill park city star royal best first".split()
    names = [(f"{a}{rng.choice(list(kinds))}{b}") for a in towns for b in towns]
    table = pl.DataFrame({"site": [f"{name}.com" for name in names]})
    table = table.with_columns(kind=pl.col("site").str.contains("bakery"))
    model = sitekind.train(table, domain="site", label="kind", model=family, quiet=True)
    assert model.predict_one("http://RoyalBakeryPark.org/", explain=True).reason == "Bakery"


def test_a_terminal_gets_highlights_and_a_pipe_gets_json(sitekind_cli):
    row = sitekind_cli("names", "getfitwithraina.net", "--explain").rows()[0]
    assert [span["text"] for span in json.loads(row["explanation"])][:2] == ["get", "fit"]
    ours, theirs = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    sitekind_cli("names", "getfitwithraina.net", "--explain", stdout=theirs, env=env)
    assert b"\x1b[1;32mfit\x1b[0m" in os.read(ours, 10_000)
