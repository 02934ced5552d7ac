import json
import random

import numpy as np
import polars as pl
import pytest

from sitekind import InputError, Model, ModelError, NameClassifier, metrics
from sitekind.model.spec import Field, Head
from sitekind.training.families.wordgram import WordgramOptions, train_wordgram

KINDS = {"kitten": "pets", "puppy": "pets", "bread": "food", "wine": "food"}
FILLERS = ["best", "my", "smith", "north", "little", "the"]
FIELDS = [Field("text", "text", max_length=32), Field("place", "category", values=["farm", "town"])]
HEADS = [
    Head("kind", "single", ["food", "pets"]),
    Head("item", "nested", list(KINDS), parent="kind", parent_labels=list(KINDS.values())),
    Head("flags", "multi", ["alcohol", "rural"]),
]
OPTIONS = WordgramOptions(
    word_width=8, ngram_width=4, ngram_bits=8, hidden_width=32, epochs=6, batch_size=32
)


def table(count, seed):
    """Half of the rows name their item. The others say nothing of it."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        item, place = rng.choice(list(KINDS)), rng.choice(["farm", "town"])
        named = rng.random() < 0.5
        text = "".join(rng.sample(FILLERS, 2)) + item * named
        flags = ["alcohol"] * (item == "wine") + ["rural"] * (place == "farm")
        rows.append((text, place, KINDS[item], item, flags))
    return pl.DataFrame(rows, ["text", "place", "kind", "item", "flags"], orient="row")


def train():
    shares = dict.fromkeys([*KINDS, *FILLERS], 0.1)
    return train_wordgram(table(3000, 0), table(2000, 1), FIELDS, HEADS, shares, OPTIONS)


@pytest.fixture(scope="module")
def model():
    return train()


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def test_every_head_learns(model):
    row = model.predict_one({"text": "northwine", "place": "farm"})
    assert (row["kind"], row["item"], row["flags"]) == ("food", "wine", ["alcohol", "rural"])
    row = model.predict_one({"text": "mypuppy", "place": "town"})
    assert (row["kind"], row["item"], row["flags"]) == ("pets", "puppy", [])


def test_confidence_is_calibrated_and_the_threshold_keeps_its_promise(model):
    val, test = table(2000, 1), table(4000, 2)
    assert 0.89 <= (model.predict(val)["kind"] == val["kind"]).mean() < 0.93
    answers = model.predict(test)
    right = (answers["kind_best_guess"] == test["kind"]).to_numpy()
    assert metrics.calibration_error(answers["kind_confidence"].to_numpy(), right) < 0.04


def test_an_answer_does_not_depend_on_its_batch(model):
    texts = ["mywine", "", None, "x", "thebestlittlekitten" * 9, "žluťoučký🐈" * 5]
    rows = pl.DataFrame({"text": texts, "place": ["farm", None, "moon"] * 2})
    together = model.predict_proba(rows)["kind"]
    alone = [model.predict_proba(row)["kind"][0] for row in rows.iter_slices(1)]
    np.testing.assert_allclose(together, alone, atol=1e-6)
    singly = [model.predict_one(row)["kind_confidence"] for row in rows.to_dicts()]
    np.testing.assert_allclose(together.max(1), singly, atol=1e-4)


def test_a_seed_repeats_exactly(model):
    assert train().files["model.onnx"] == model.files["model.onnx"]


def test_a_saved_model_answers_the_same_and_holds_no_path(model, folder):
    rows = table(100, 3)
    assert Model.load(folder).predict(rows).equals(model.predict(rows))
    assert sorted(path.name for path in folder.iterdir()) == ["model.json", "model.onnx"]
    assert b"wordgram.py" not in model.files["model.onnx"]


def test_a_missing_field_is_named(model):
    with pytest.raises(InputError, match="place"):
        model.predict(pl.DataFrame({"text": ["a"]}))


@pytest.mark.parametrize(
    ("name", "harm", "message"),
    [
        ("model.onnx", lambda content: content[:-9], "model.onnx is damaged"),
        ("model.json", lambda content: content[:-9], "model.json is damaged"),
        ("model.json", lambda content: content.replace(b'"multi"', b'"odd"'), "unknown kind"),
        ("model.json", lambda content: content.replace(b'"food",', b"", 1), "damaged"),
        (
            "model.json",
            lambda content: json.dumps(json.loads(content) | {"format_version": 2}).encode(),
            "format 2.*Upgrade sitekind",
        ),
    ],
)
def test_a_damaged_or_newer_folder_is_refused(folder, name, harm, message):
    (folder / name).write_bytes(harm((folder / name).read_bytes()))
    with pytest.raises(ModelError, match=message):
        Model.load(folder)


def test_another_kind_of_model_cannot_classify_names(folder):
    with pytest.raises(ModelError, match="not a name model"):
        NameClassifier(model=folder)
