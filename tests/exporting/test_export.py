import json
import random
import runpy
from pathlib import Path

import onnx
import polars as pl
import pytest

import sitekind
from sitekind import InputError
from sitekind.exporting.folder import name_rules

ROOT = Path(__file__).parents[2]
WORDS = "bakery LAW İstanbul květiny straße 𠮷野家 🐈 пример".split()
WORDS += "ΟΔΟΣ ibm-usa casino ｃａｔｓ x_1 ıi".split()


@pytest.fixture(scope="module")
def names(odd_texts):
    rng, known = random.Random(0), runpy.run_path(ROOT / "tests/domains/test_parse.py")
    made = (
        rng.choice(["", "HTTPS://www.", "me@", "law.", "cdn."])
        + "".join(rng.choices(WORDS, k=2))
        + rng.choice([".com", ".CO.UK/A?b", ".cz.", ".рф", ".blogspot.com", ".nosuch", ""])
        for _ in range(900)
    )
    return [*made, *known["SPELLINGS"], *known["SITES"], *known["PROBLEMS"], *odd_texts[-100:]]


def test_an_export_stands_alone_and_tells_nothing_of_the_training_rows(
    classifier, sitekind_cli, tmp_path
):
    classifier.save(tmp_path / "model")
    assert (
        "checked on 1 " in sitekind_cli("export", "model", "-o", "out", "--example", "soup").message
    )
    assert {p.name for p in (tmp_path / "out").iterdir()} == {
        "model.json",
        "model.onnx",
        "examples.json",
    }
    [example] = json.loads((tmp_path / "out/examples.json").read_text())
    assert (example["tensors"], example["answer"]["best_guess"]) == (
        {"field_0": [list(b"soup")]},
        "food",
    )
    onnx.checker.check_model(tmp_path / "out/model.onnx")
    assert sitekind.load(tmp_path / "out").predict_one("soup") == classifier.predict_one("soup")
    for source in (tmp_path / "model", tmp_path / "out", "names"):
        with pytest.raises(InputError, match="another folder"):
            sitekind.export(source, tmp_path / "model")


def test_the_shipped_graphs_are_valid():
    graphs = list((ROOT / "src/sitekind/models").rglob("*.onnx"))
    assert len(graphs) == 3
    for graph in graphs:
        onnx.checker.check_model(graph)


def test_javas_own_tests_have_the_current_rules():
    kept = json.loads((ROOT / "java/src/test/resources/names.json").read_text())
    assert kept | {"suffixes": None} == name_rules() | {"suffixes": None}


@pytest.mark.parametrize("turkish", [True, False])
def test_java_reads_names_as_python_does(java_check, names, tmp_path, turkish):
    assert sitekind.export("names", tmp_path, names) > 1000
    assert java_check(tmp_path, turkish=turkish) == [len(names)]


@pytest.mark.parametrize("family", ["ngram", "forest"])
def test_java_runs_a_model_of_domain_names(java_check, names, tmp_path, family):
    table = pl.DataFrame({"site": names[:900]})
    table = table.with_columns(kind=pl.col("site").str.contains("bakery|ibm|UK|пример"))
    model = sitekind.train(table, domain="site", label="kind", model=family, quiet=True)
    sitekind.export(model, tmp_path, names)
    assert java_check(tmp_path) == [len(names)]


def test_java_runs_the_page_model(java_check, names, odd_texts, tmp_path):
    texts = [
        "Our attorneys handle lawsuits.",
        "This domain is for sale",
        "Pečeme chléb a koláče",
        "",
    ]
    pages = [
        {"domain": name, "title": odd * (at % 3 == 0), "text": texts[at % 4] + odd * (at % 5 == 0)}
        for at, (name, odd) in enumerate(zip(names, odd_texts[::-1], strict=False))
    ]
    pages += [{"domain": "oak-roofing-specialists.com", "title": "Oak Roofing Specialists"}]
    assert sitekind.export("pages", tmp_path, [*pages, *texts]) > 1000
    assert java_check(tmp_path) == [len(pages) + 4]


@pytest.mark.parametrize(
    "change", [{"probabilities": [[1, 0, 0]]}, {"answer": {"tags": [], "others": {}}}]
)
def test_java_notices_another_answer(java_check, classifier, tmp_path, change):
    sitekind.export(classifier, tmp_path, ["soup"])
    spec, [example] = (
        json.loads((tmp_path / f"{name}.json").read_text()) for name in ("model", "examples")
    )
    del spec["checksums"]["examples.json"]
    (tmp_path / "model.json").write_text(json.dumps(spec))
    (tmp_path / "examples.json").write_text(json.dumps([example | change]))
    assert "For soup, Python gave" in java_check(tmp_path)
