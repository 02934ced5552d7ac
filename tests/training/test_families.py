"""What every family must do alike, and then what is particular to each."""

import gzip
import pickle
import random
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import sitekind
from sitekind import InputError

SMALL_CNN = {"model": "cnn", "dimensions": 16, "filters": 16, "dense": [16], "epochs": 4}
ODD_TEXTS = [
    "my kitten",
    "",
    None,
    "soup",
    "THE  old\nEngine!",
    "žluťoučký 🐈 猫 puppy",
    "a wheel " * 9000,
]


@pytest.fixture(scope="module", params=["ngram", "forest", "cnn", "encoder", "attention"])
def trained(request, notes, tiny_encoder):
    """Options and a model with every kind of input and output. A high price means `cars`."""
    rng = random.Random(0)
    table = notes(1500).with_columns(
        title=pl.Series(rng.choices(["note", "a note", None], k=1500)),
        price=pl.Series(
            [rng.choice([None, rng.random(), 900 + rng.random()]) for _ in range(1500)]
        ),
        shop=pl.Series(rng.choices(["North", "South", None], k=1500)),
    )
    table = table.with_columns(
        kind=pl.when(pl.col("price") > 500).then(pl.lit("cars")).otherwise("kind")
    ).with_columns(
        about=pl.concat_list("kind", pl.when(shop="North").then(pl.lit("north"))).list.drop_nulls(),
    )
    options = {
        "text": ["text", "title"],
        "feature": ["price", "shop"],
        "label": "kind",
        "tags": "about",
        "quiet": True,
        "model": request.param,
    } | {
        "forest": {"trees": 10},
        "cnn": SMALL_CNN | {"recurrent": 8, "widths": [1, 2], "epochs": 10, "learning_rate": 0.01},
        "attention": {"vectors": tiny_encoder},
        "encoder": {"encoder": tiny_encoder, "learning_rate": 0.003, "epochs": 12},
    }.get(request.param, {})
    return table, options, sitekind.train(table, **options)


def test_it_learns_from_texts_numbers_and_categories(trained):
    model = trained[2]
    assert model.report.label.accuracy > 0.9
    assert model.report.tags.micro_f1 > 0.9
    row = {"text": "the new kitten for today", "title": "note", "price": 0.5, "shop": "south"}
    assert model.predict_one(row).label == "pets"
    answer = model.predict_one(row | {"price": "900,5", "shop": " NORTH"})
    assert (answer.label, set(answer.tags)) == ("cars", {"cars", "north"})


def test_an_answer_does_not_depend_on_its_batch(trained):
    model = trained[2]
    together = model.predict_proba(ODD_TEXTS)
    alone = [model.predict_proba([text])[0] for text in ODD_TEXTS]
    np.testing.assert_allclose(together, alone, atol=1e-5)
    for text, row in zip(ODD_TEXTS, model.predict(ODD_TEXTS).to_dicts(), strict=True):
        one = model.predict_one(text)
        assert (one.best_guess, list(one.tags)) == (row["best_guess"], row["tags"])
        assert one.confidence == pytest.approx(row["confidence"], abs=2e-4)


def test_empty_and_unfamiliar_texts_get_no_answer(trained):
    texts = ["", " \n", None, "?!", "xqzv wkjp", "Привет, мир.", "你好世界"]
    answers = trained[2].predict(texts, min_confidence=0, top_tags=2, floor=0)
    assert answers.unique().rows() == [(None, None, None, [], [], [], True)]


def test_the_deciding_word_or_value_is_the_reason(trained):
    model = trained[2]
    row = {"text": "the  new Kitten for today", "title": "note", "price": 0.5, "shop": "south"}
    answer = model.predict_one(row, explain=True)
    assert answer.reason == "Kitten"
    words = [span for span in answer.explanation if span.column == "text"]
    assert [row["text"][span.start : span.end] for span in words] == row["text"].split()
    reasons = model.predict([row | {"price": 900}, dict.fromkeys(row)], explain=True)["reason"]
    assert reasons.to_list() == ["900", None]


def test_a_known_tag_is_never_given(trained):
    row = {"text": "the new kitten for today", "title": "note", "price": 0.5, "shop": "north"}
    assert trained[2].predict_one(row, known_tags=["Pets"]).tags == ("north",)
    assert set(trained[2].predict_one(row, known_tags="pets|north", top_tags=4).tags) == {
        "cars",
        "food",
    }


def test_java_gives_the_same_answers(trained, java_check, odd_texts, tmp_path):
    rng, table = random.Random(0), trained[0]
    rows = [
        {
            "text": f"{text} {odd}",
            "title": rng.choice([None, "note", odd]),
            "price": rng.choice([None, 0.5, 900, 1e99]),
            "shop": rng.choice([None, " NORTH", "South", "İ"]),
            "known_tags": rng.choice([None, ["PETS"], ["north", "unheard of"]]),
        }
        for text, odd in zip(table["text"], odd_texts[::2], strict=False)
    ]
    inputs = [*rows, *odd_texts[1::2], "", None]
    assert sitekind.export(trained[2], tmp_path, inputs) == len(inputs) > 1000
    assert java_check(tmp_path) == [len(inputs)]


def test_a_seed_repeats_exactly(trained):
    table, options, model = trained
    assert sitekind.train(table, **options).model.files == model.model.files


def test_a_saved_model_predicts_and_evaluates_without_the_training_libraries(trained, tmp_path):
    table, _, model = trained
    model.save(tmp_path / "model")
    table.write_parquet(tmp_path / "table.parquet")
    program = (
        "import sys; sys.modules.update(dict.fromkeys("
        "['torch', 'sklearn', 'scipy', 'onnx', 'transformers'])); import sitekind;"
        "model = sitekind.load('model'); print(model.evaluate('table.parquet').label.accuracy);"
        "print(model.predict_one('my kitten').confidence)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    expected = [model.report.label.accuracy, model.predict_one("my kitten").confidence]
    assert list(map(float, done.stdout.split())) == expected, done.stderr
    for path in (tmp_path / "model").iterdir():
        assert b"site-packages" not in path.read_bytes()
        assert str(tmp_path.parent).encode() not in path.read_bytes()


def test_it_can_be_sent_to_another_process(trained):
    model = trained[2]
    assert pickle.loads(pickle.dumps(model)).predict(ODD_TEXTS).equals(model.predict(ODD_TEXTS))


def test_the_default_picks_the_forest_where_a_linear_model_cannot_do(notes):
    rng = random.Random(0)
    table = notes(1500).with_columns(flag=pl.Series(rng.choices(["on", "off"], k=1500)))
    table = table.with_columns(same=pl.col("text").str.contains("the") == (pl.col("flag") == "on"))
    model = sitekind.train(table, text="text", feature="flag", label="same", quiet=True)
    assert model.family == "forest"
    assert model.report.label.accuracy > 0.9
    assert "for ngram and" in model.report.training.choice


def test_the_default_keeps_the_faster_family_otherwise(classifier):
    assert classifier.family == "ngram"
    assert "ngram, since accuracy on val" in str(classifier.report)


def test_ngram_reads_word_order_and_parts_of_words(notes):
    table = notes(600).select("text", order=pl.int_range(600) % 2)
    phrase = pl.when(order=0).then(pl.lit(" dog bites ")).otherwise(pl.lit(" bites dog "))
    model = sitekind.train(
        table.with_columns(pl.col("text") + phrase), text="text", label="order", quiet=True
    )
    assert model.predict(["dog bites", "bites dog"])["best_guess"].to_list() == ["0", "1"]
    model = sitekind.train(notes(600), text="text", label="kind", model="ngram", quiet=True)
    assert model.predict(["kittens", "ＰＡＳＴＡ", "bumpers"])["label"].to_list() == [
        "pets",
        "food",
        "cars",
    ]


def test_typeset_punctuation_is_plain_punctuation(notes):
    table = notes(300).with_columns(pl.col("text").str.replace("kitten", 'it\'s "so" - so'))
    model = sitekind.train(table, text="text", label="kind", model="ngram", quiet=True)
    assert model.predict_one("it’s “so” – so") == model.predict_one('it\'s "so" - so')


def test_ngram_tells_many_classes_apart():
    rows = [{"text": f"item{n} copy {m}", "label": f"c{n}"} for n in range(150) for m in range(8)]
    model = sitekind.train(rows, text="text", label="label", quiet=True)
    assert model.report.label.accuracy > 0.95
    assert "only family that is quick" in model.report.training.choice


@pytest.mark.parametrize("header", ["", "19 3\n"], ids=["glove", "word2vec"])
def test_cnn_knows_words_from_its_vectors_that_the_table_lacks(notes, tmp_path, header):
    table = notes(600)
    words = table.select(pl.col("text").str.split(" ").alias("word"), "kind").explode("word")
    own = words.group_by("word").agg(pl.col("kind").unique()).filter(pl.col("kind").list.len() == 1)
    vectors = {"food": "1 0 0", "pets": "0 1 0", "cars": "0 0 1"}
    lines = [f"{word} {vectors[kinds[0]]} \n" for word, kinds in own.sort("word").rows()]
    path = tmp_path / "vectors.txt.gz"
    path.write_bytes(gzip.compress((header + "".join(lines) + "Ferret 0 1 0\n").encode()))
    options = SMALL_CNN | {
        "dimensions": None,
        "vectors": path,
        "freeze": True,
        "learning_rate": 0.02,
    }
    model = sitekind.train(table, text="text", label="kind", quiet=True, **options)
    assert model.predict_one("my new ferret for today").best_guess == "pets"


def test_cnn_takes_its_vectors_from_an_encoder(notes, tiny_encoder):
    table = notes(600).filter(~pl.col("text").str.contains("rabbit"))
    options = SMALL_CNN | {"vectors": tiny_encoder, "learning_rate": 0.02}
    model = sitekind.train(table, text="text", label="kind", quiet=True, **options)
    assert model.report.label.accuracy > 0.9
    assert model.predict(["rabbit", "ferret"])["outlier"].to_list() == [False, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"soup 1 2\nbread 1\n", 'line of "bread" does not have 2 numbers'),
        (b"zebra 1 2\n", "none of the table's words"),
        (b"2 2\nsoup \xff\xfe\x00\x80", "not utf-8 text"),
    ],
)
def test_a_bad_file_of_vectors_is_named(notes, tmp_path, content, message):
    (tmp_path / "v.vec").write_bytes(content)
    with pytest.raises(InputError, match=message):
        sitekind.train(
            notes(200), text="text", label="kind", model="cnn", vectors=tmp_path / "v.vec"
        )


def test_a_folder_that_is_no_encoder_is_named(notes, tmp_path):
    with pytest.raises(InputError, match=r"Cannot load .* as a Hugging Face encoder"):
        sitekind.train(notes(200), text="text", label="kind", model="encoder", encoder=tmp_path)


def test_a_network_stops_early_when_it_only_memorises(notes, capsys):
    options = SMALL_CNN | {"epochs": 48, "learning_rate": 0.03, "dropout": 0, "filters": 64}
    sitekind.train(notes(400, noise=0.5), text="text", label="kind", **options)
    assert "stopping early" in capsys.readouterr().err


@pytest.mark.parametrize("family", ["ngram", "forest"])
def test_domain_names_are_split_by_site_and_read_as_words(family, tmp_path):
    towns = "london paris boston berlin denver dallas sydney oxford austin prague".split()
    trades = {"bakery": "food", "pizza": "food", "lawyer": "law", "attorney": "law"}
    rows = [
        {"site": f"{host}{first}{town}{trade}.co.uk", "trade": kind}
        for first in "best my north new little city".split()
        for town in towns
        for trade, kind in trades.items()
        for host in ("https://www.", "shop.")
    ]
    model = sitekind.train(rows, domain="site", label="trade", model=family, quiet=True)
    assert all(count % 2 == 0 for count in model.report.training.rows.values())
    assert model.report.left_out == {}
    model.save(tmp_path)
    answers = sitekind.load(tmp_path).predict(["info@smithbakery.com", "joneslawyer", "10.0.0.1"])
    assert answers["best_guess"].to_list() == ["food", "law", None]
    assert (tmp_path / "words.onnx").exists() == (family == "forest")
    relatives = [each | {"site": "blog." + each["site"].split(".", 1)[1]} for each in rows]
    assert model.evaluate(relatives).rows == model.report.rows
