"""train, predict, evaluate, tune and split."""

import json
import resource
import subprocess
import sys

import pytest

import sitekind


@pytest.fixture
def table(notes, tmp_path):
    notes(600).drop("about").write_csv(tmp_path / "notes.csv")
    return "notes.csv"


@pytest.fixture
def model(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    return "model"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_train_then_evaluate(sitekind_cli, table, tmp_path):
    done = sitekind_cli(
        "train", table, "--text", "text", "--text", "both", "--label", "kind", "-o", "a/b"
    )
    assert done.returncode == 0
    assert "training ngram" in done.message
    assert all(part in done.text for part in ("ngram, since", "ECE", "95% interval", "weakest"))
    trained = json.loads((tmp_path / "a/b/report.json").read_text())

    done = sitekind_cli("evaluate", "a/b", table, "-o", "r.json", "-o", "r.html")
    assert f"{trained['training']['rows']['train']} that the model trained on" in done.text
    assert json.loads((tmp_path / "r.json").read_text())["label"] == trained["label"]
    assert "Confusion matrix" in (tmp_path / "r.html").read_text()
    assert sitekind_cli("predict", "a/b", "my new soup").rows()[0]["label"] == "food"


def test_predict_keeps_a_files_rows_and_columns(sitekind_cli, model):
    done = sitekind_cli(
        "predict", model, "--min-confidence", 0, stdin=b"label;Text\nx;=a kitten\ny;\n"
    )
    first, second = done.rows()
    assert list(first) == ["input_label", "Text", "label", "confidence", "best_guess", "outlier"]
    assert (first["Text"], first["label"]) == ("'=a kitten", "pets")
    assert (second["input_label"], second["label"], second["outlier"]) == ("y", "", "true")
    assert "1 with a label, 0 unsure, 1 outliers" in done.message


def test_predict_reads_lines_and_writes_tags(sitekind_cli, tagger, tmp_path):
    tagger.save(tmp_path / "tags")
    done = sitekind_cli(
        "predict", "tags", "--top-tags", 1, "--format", "jsonl", stdin=b"soup, please\nwheel\n"
    )
    rows = list(map(json.loads, done.text.splitlines()))
    assert [(row["input"], row["tags"]) for row in rows] == [
        ("soup, please", ["food"]),
        ("wheel", ["cars"]),
    ]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train notes.csv --text txet --label kind -o model", 'no column "txet". Its columns are'),
        ("train notes.csv --text text --label kind -o notes.csv", "not a writable folder"),
        ("train notes.csv --text text --label kind --widths 2 -o model", "is for --model cnn"),
        (
            "tune notes.csv --text text --label kind --grid filters -o model",
            "such as filters=32,64",
        ),
        ("predict model notes.csv", "use -i notes.csv"),
        ("predict model -i notes.csv -o notes.csv", "is an input"),
        ("predict nowhere soup", "not a model folder"),
        ("evaluate model notes.csv -o model/model.json", "is an input"),
        ("evaluate model notes.csv --label verdict", 'no column "verdict"'),
    ],
)
def test_bad_input_gets_one_line_and_harms_no_model(
    sitekind_cli, table, model, tmp_path, command, message
):
    before = contents(tmp_path / model)
    done = sitekind_cli(*command.split())
    assert (done.returncode, done.text) == (2, "")
    assert message in done.message
    assert done.message.count("\n") == 1
    assert contents(tmp_path / model) == before


def test_a_full_disk_leaves_the_earlier_model_whole(sitekind_cli, table, model, tmp_path):
    before = contents(tmp_path / model)
    done = sitekind_cli(
        *f"train {table} --text both --label kind -q -o {model}".split(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert "File too large" in done.message
    assert contents(tmp_path / model) == before


def test_training_without_its_extra_says_how_to_install_it(table, tmp_path):
    program = "import sys; sys.modules['onnx'] = None; from sitekind.cli import main; main()"
    arguments = f"train {table} --text text --label kind -o m".split()
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=tmp_path, capture_output=True
    )
    assert done.stderr.decode().endswith("pip install 'sitekind[train]'\n")


def test_tune_prints_its_table_and_saves_the_best(sitekind_cli, table, tmp_path):
    grid = "--grid vocabulary=3,900 --grid ngram-sizes=3,4 --grid ngram-sizes=5".split()
    done = sitekind_cli(
        "tune", table, "--text", "text", "--label", "kind", "--model", "ngram", *grid, "-o", "m"
    )
    assert [(row["vocabulary"], row["ngram_sizes"]) for row in done.rows()[:2]] == [
        ("900", "3,4"),
        ("900", "5"),
    ]
    assert sitekind.load(tmp_path / "m").model.spec.options["vocabulary"] == 900


def test_split_takes_names_or_a_file(sitekind_cli):
    assert sitekind_cli("split", "www.iamanexample.com").rows()[0]["words"] == "i am an example"
    rows = sitekind_cli("split", stdin=b"id,site\n1,catlovers.com\n2,?\n").rows()
    assert [(row["id"], row["words"], row["error"]) for row in rows] == [
        ("1", "cat lovers", ""),
        ("2", "", "not_a_name"),
    ]
    assert [
        row["words"] for row in sitekind_cli("split", stdin=b"catlovers\npatreon\n").rows()
    ] == ["cat lovers", "patreon"]
