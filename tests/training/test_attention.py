import random

import polars as pl
import pytest

import sitekind
from sitekind import InputError

KINDS = {"cafe": ["coffee", "take-away"], "garage": ["tyres", "fuel"], "bank": ["loans", "atm"]}
OPTIONS = {"text": "name", "label": "kind", "tags": "tags", "model": "attention", "quiet": True}


@pytest.fixture(scope="module")
def shops():
    """Half of the names say nothing. Some rows lack a label or tags."""
    rng, rows = random.Random(0), []
    for number in range(1500):
        kind = rng.choice(list(KINDS))
        owner, tags = f"{rng.choice(['Joan', 'Omar', 'Li'])} {number}", KINDS[kind]
        name = f"{owner} {kind}" if number % 2 else f"{owner} and sons"
        if number % 5 == 0:
            name, tags = f"{name} brand{number % 400}", [*tags, f"brand{number % 400}"]
        rows.append((name, kind if number % 7 else None, "; ".join(tags) if number % 11 else ""))
    return pl.DataFrame(rows, ["name", "kind", "tags"], orient="row")


@pytest.fixture(scope="module")
def model(shops):
    return sitekind.train(shops, vectors="random", **OPTIONS)


def test_it_gives_a_label_and_tags_that_agree(model):
    answer = model.predict_one("Joan's cafe")
    assert (answer.label, set(answer.tags)) == ("cafe", {"coffee", "take-away"})


def test_a_known_tag_settles_the_label_and_the_other_tags(model):
    assert model.predict_one("Li and sons").confidence < 0.6
    answer = model.predict_one("Li and sons", known_tags=["tyres"], explain=True)
    assert (answer.label, answer.tags, answer.reason) == ("garage", ("fuel",), "tyres")


def test_a_tag_that_no_text_had_is_found_by_its_name(shops):
    rare = pl.DataFrame(
        {"name": "Li 0 and sons", "kind": "cafe", "tags": "vegan", "split": "train"}
    )
    model = sitekind.train(pl.concat([shops, rare], how="diagonal"), vectors="random", **OPTIONS)
    assert "vegan" in model.predict_one("Omar vegan cafe", top_tags=3).tags


def test_the_tags_of_a_table_are_read_only_when_asked_for(model, tmp_path, sitekind_cli):
    model.save(tmp_path / "model")
    (tmp_path / "new.csv").write_text("name;Tags\nLi and sons;ATM\nLi and sons;\n")
    told = sitekind_cli(
        "predict", "model", "-i", "new.csv", "--known-tags", "tags", "--top-tags", 1
    )
    assert (told.rows()[0]["label"], told.rows()[0]["tags"]) == ("bank", "loans")
    plain = sitekind_cli("predict", "model", "-i", "new.csv").rows()
    assert plain[0]["confidence"] == plain[1]["confidence"] == told.rows()[1]["confidence"]
    assert (
        sitekind_cli("predict", "model", "Li", "--known-tags", "atm").rows()[0]["label"] == "bank"
    )


def test_mistakes_are_named(model, shops, classifier):
    with pytest.raises(InputError, match='"tgas" is neither one of the model'):
        model.predict(shops, known_tags="tgas")
    with pytest.raises(InputError, match="2 rows, and known tags for 1"):
        model.predict(["a", "b"], known_tags=[["atm"]])
    with pytest.raises(InputError, match="gives no tags"):
        classifier.predict(["a"], known_tags="atm")
    with pytest.raises(InputError, match="with --tags"):
        sitekind.train(shops, **OPTIONS | {"tags": None})


def test_it_learns_tags_with_no_label(shops):
    model = sitekind.train(shops, vectors="random", **OPTIONS | {"label": None})
    answer = model.predict_one("Omar's bank", explain=True)
    assert (set(answer.tags), answer.reason) == ({"loans", "atm"}, "bank")


def test_counts_find_tags_that_a_narrow_network_cannot_hold():
    rng = random.Random(0)
    pairs = [(rng.randrange(20), rng.randrange(20), n) for n in range(4000)]
    rows = [{"name": f"a{a} b{b} row {n}", "tags": [f"t{a * 20 + b}"]} for a, b, n in pairs]
    options = OPTIONS | {"label": None, "vectors": "random", "dimensions": 2, "epochs": 3}
    answers = sitekind.train(rows, **options).predict(
        [f"a{at // 20} b{at % 20} row" for at in range(400)], top_tags=1
    )
    assert (answers["tags"].list.first() == pl.Series(f"t{at}" for at in range(400))).mean() > 0.7
