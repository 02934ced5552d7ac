import dataclasses
import json
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sitekind
from sitekind.names.classifier import SHIPPED_MODEL
from sitekind.names.taxonomy import RISKS, entries

WORDS = "cat casino dental wine golf law xq smith vape porn bank tours best 24 - münchen".split()


@pytest.fixture(scope="module")
def names():
    rng = random.Random(0)
    starts, ends = (
        ["", "", "www.", "https://shop.", "jobs."],
        [".com", ".de", ".co.uk", ".pizza", ""],
    )
    return [
        rng.choice(starts) + "".join(rng.choices(WORDS, k=rng.randint(1, 7))) + rng.choice(ends)
        for _ in range(3000)
    ]


def test_the_public_names():
    assert sitekind.__all__ == [
        "Classifier",
        "Decisions",
        "InputError",
        "MissingExtraError",
        "Model",
        "ModelError",
        "NameClassifier",
        "NameResult",
        "OutputError",
        "PageClassifier",
        "PageResult",
        "Prediction",
        "SitekindError",
        "Span",
        "audit",
        "classify_name",
        "classify_names",
        "classify_page",
        "classify_pages",
        "clean",
        "draw_benchmark",
        "export",
        "fetch",
        "fetch_async",
        "load",
        "refine",
        "shape_labels",
        "split_name",
        "split_names",
        "train",
        "tune",
    ]


@pytest.mark.parametrize(
    ("name", "topic"),
    [
        ("cheesecakefactory.com", "food_drink"),
        ("catlovers.com", "pets"),
        ("travellight.net", "travel"),
        ("getfitwithraina.net", "fitness"),
        ("helpwithlaw.org", "legal"),
        ("catlovers.blogspot.com", "pets"),
        ("mail.catlovers.co.uk", "pets"),
        ("zahnärzte-am-markt.de", "health"),
    ],
)
def test_plain_names_get_their_topic(name, topic):
    assert sitekind.classify_name(name).best_guess == topic


def test_a_result_is_frozen_and_has_subtopic_and_codes():
    result = sitekind.classify_name("https://www.SmithFamilyDentistry.com/", codes=True)
    assert (result.domain, result.topic, result.subtopic) == (
        "smithfamilydentistry.com",
        "health",
        "dentist",
    )
    assert (result.iab, result.naics, result.risks, result.evidence) == (
        "316",
        "621210",
        (),
        "name",
    )
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.topic = "pets"


@pytest.mark.parametrize(
    ("name", "risks"),
    [
        ("hotpornvideos.com", ("adult",)),
        ("luckyslotscasino.com", ("gambling",)),
        ("oakhillwinery.com", ("alcohol",)),
        ("downtowncigarshop.com", ("tobacco",)),
        ("greenleafcannabis.com", ("drugs",)),
        ("smithgunsandammo.com", ("weapons",)),
        ("essexplumbing.co.uk", ()),
        ("janesmith.top", ()),
        ("janesmith.tumblr.com", ()),
    ],
)
def test_risks_follow_the_words(name, risks):
    assert sitekind.classify_name(name).risks == risks


def test_a_name_that_says_nothing_gets_only_a_best_guess():
    result = sitekind.classify_name("hendersons.com", codes=True)
    assert (result.topic, result.subtopic, result.iab, result.error) == (None, None, None, None)
    assert sitekind.classify_name("hendersons.com", min_confidence=0).topic == result.best_guess


@pytest.mark.parametrize("options", [{}, {"min_confidence": 0.9, "codes": True}])
def test_one_name_and_many_agree(names, options):
    for name, row in zip(names, sitekind.classify_names(names, **options).to_dicts(), strict=True):
        one = dataclasses.asdict(sitekind.classify_name(name, **options))
        row |= {
            "risks": tuple(row["risks"]),
            "confidence": pytest.approx(row["confidence"], abs=2e-4),
        }
        assert {key: one[key] for key in row} == row


def test_the_columns_agree_with_each_other(names):
    rows = sitekind.classify_names(names).filter(pl.col("error").is_null())
    threshold = json.loads((SHIPPED_MODEL / "model.json").read_text())["heads"][0]["thresholds"][0]
    assert rows["subtopic"].count() > 100
    for row in rows.to_dicts():
        assert row["topic"] == (row["best_guess"] if row["confidence"] >= threshold else None)
        assert row["subtopic"] is None or entries()[row["subtopic"]].topic == row["topic"]
        assert row["topic"] not in RISKS or row["topic"] in row["risks"]


def test_a_long_list_keeps_its_order(names):
    short = sitekind.classify_names(names).drop("confidence")
    assert sitekind.classify_names(names * 40).drop("confidence").equals(pl.concat([short] * 40))


@pytest.mark.parametrize(
    "holder",
    [
        tuple,
        iter,
        pl.Series,
        pa.array,
        pd.Series,
        pd.Index,
        lambda values: pa.chunked_array([values[:1], values[1:]]),
        lambda values: pd.Series(values, dtype=object).fillna(np.nan),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pl.Series(values, dtype=pl.Categorical),
        lambda values: np.array(values, dtype=object),
        lambda values: [value and value.encode() for value in values],
    ],
)
def test_any_kind_of_column_is_taken(holder):
    values = ["catlovers.com", None, "192.0.2.1"]
    assert sitekind.classify_names(holder(values)).equals(sitekind.classify_names(values))


def test_bad_values_get_a_row_with_an_error():
    values = [float("nan"), 7, "\ud800.com", "192.0.2.1"]
    for holder in (list, pd.Series):
        rows = sitekind.classify_names(holder(values))
        assert rows["error"].to_list() == ["empty", "not_a_name", "not_a_name", "ip_address"]
        answers = rows.select("domain", "topic", "confidence", "best_guess", "evidence", "risks")
        assert answers.rows() == [(None, None, None, None, None, [])] * 4


def test_no_names_give_the_usual_columns():
    assert sitekind.classify_names([]).schema == sitekind.classify_names(np.array(["a.com"])).schema


@pytest.mark.parametrize("names", ["catlovers.com", pl.DataFrame({"a": ["a.com"]})])
def test_what_is_not_one_column_is_refused(names):
    with pytest.raises(sitekind.InputError, match="one column"):
        sitekind.classify_names(names)


@pytest.mark.parametrize("value", [-0.1, 89, float("nan")])
def test_a_minimum_confidence_is_a_probability(value):
    with pytest.raises(sitekind.InputError, match="from 0 to 1"):
        sitekind.classify_name("a.com", min_confidence=value)


def test_the_shipped_model_matches_the_taxonomy():
    topic, subtopic, risks = sitekind.Model.load(SHIPPED_MODEL).spec.heads
    assert (len(topic.labels), tuple(risks.labels)) == (38, RISKS)
    assert len(subtopic.labels) >= 120
    assert sorted([*topic.labels, *subtopic.labels]) == sorted(entries())
    assert [entries()[label].topic for label in subtopic.labels] == subtopic.parent_labels
    assert sum(path.stat().st_size for path in SHIPPED_MODEL.iterdir()) <= 25_000_000
